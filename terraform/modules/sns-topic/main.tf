# Written by `ensured modules`. Edits are lost at the next run.

locals {
  resource = {
    kind   = "sns_topic"
    name   = var.name
    region = var.region
    spec = {
      fifo_topic                  = var.fifo_topic
      content_based_deduplication = var.content_based_deduplication
      display_name                = var.display_name
      kms_master_key_id           = var.kms_master_key_id
      signature_version           = var.signature_version
      tracing_config              = var.tracing_config
      policy_statements           = var.policy_statements
      subscriptions               = var.subscriptions
      tags                        = var.tags
    }
  }
}
