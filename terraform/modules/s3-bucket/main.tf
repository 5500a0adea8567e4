locals {
  resource = {
    kind   = "s3_bucket"
    name   = var.bucket
    region = var.region

    spec = {
      versioning          = var.versioning
      sse_algorithm       = var.sse_algorithm
      kms_key_id          = var.kms_key_id
      block_public_access = var.block_public_access
      eventbridge         = var.eventbridge
      policy_statements   = var.policy_statements
      notifications       = var.notifications
      lifecycle_rules     = var.lifecycle_rules
      tags                = var.tags
    }
  }
}
