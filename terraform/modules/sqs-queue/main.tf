# Written by `ensured modules`. Edits are lost at the next run.

locals {
  resource = {
    kind   = "sqs_queue"
    name   = var.name
    region = var.region
    spec = {
      fifo_queue                  = var.fifo_queue
      content_based_deduplication = var.content_based_deduplication
      visibility_timeout_seconds  = var.visibility_timeout_seconds
      message_retention_seconds   = var.message_retention_seconds
      max_message_size            = var.max_message_size
      delay_seconds               = var.delay_seconds
      receive_wait_time_seconds   = var.receive_wait_time_seconds
      redrive_policy              = var.redrive_policy
      kms_master_key_id           = var.kms_master_key_id
      sqs_managed_sse_enabled     = var.sqs_managed_sse_enabled
      policy_statements           = var.policy_statements
      tags                        = var.tags
    }
  }
}
