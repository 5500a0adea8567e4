# Written by `ensured modules`. Edits are lost at the next run.

locals {
  resource = {
    kind = "iam_policy"
    name = var.name
    spec = {
      policy            = var.policy
      policy_statements = var.policy_statements
      path              = var.path
      description       = var.description
      tags              = var.tags
    }
  }
}
