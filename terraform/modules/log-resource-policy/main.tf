# Written by `ensured modules`. Edits are lost at the next run.

locals {
  resource = {
    kind   = "log_resource_policy"
    name   = var.policy_name
    region = var.region
    spec = {
      policy_statements = var.policy_statements
    }
  }
}
