# Written by `ensured modules`. Edits are lost at the next run.

locals {
  resource = {
    kind   = "log_group"
    name   = var.name
    region = var.region
    spec = {
      retention_in_days = var.retention_in_days
      kms_key_id        = var.kms_key_id
      tags              = var.tags
    }
  }
}
