# Written by `ensured modules`. Edits are lost at the next run.

locals {
  resource = {
    kind   = "kms_key"
    name   = var.name
    region = var.region
    spec = {
      description         = var.description
      enable_key_rotation = var.enable_key_rotation
      policy_statements   = var.policy_statements
      tags                = var.tags
    }
  }
}
