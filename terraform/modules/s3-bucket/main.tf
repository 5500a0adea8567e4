# Written by `ensured modules`. Edits are lost at the next run.

locals {
  resource = {
    kind   = "s3_bucket"
    name   = var.bucket
    region = var.region
    spec = {
      block_public_access = var.block_public_access
      versioning          = var.versioning
      sse_algorithm       = var.sse_algorithm
      kms_key_id          = var.kms_key_id
      policy_statements   = var.policy_statements
      eventbridge         = var.eventbridge
      notifications       = var.notifications
      lifecycle_rules     = var.lifecycle_rules
      tags                = var.tags
    }
  }
}
