# One team's queue, which hears of every upload. Its subscription goes when the team does.

variable "team" {
  description = "The team's name."
  type        = string
}

locals {
  consumer = "prod/${var.team}"
  queue    = "${var.team}-uploads"
}

module "key" {
  source = "../../../../modules/use"

  url      = var.ensured_url
  token    = var.ensured_token
  consumer = local.consumer

  kind = "kms_key"
  name = "uploads"
  wait = 600
}

module "topic" {
  source = "../../../../modules/use"

  url      = var.ensured_url
  token    = var.ensured_token
  consumer = local.consumer

  kind = "sns_topic"
  name = "uploads"
  wait = 600
}

module "queue" {
  source = "../../../../modules/sqs-queue"

  url      = var.ensured_url
  token    = var.ensured_token
  consumer = local.consumer

  name              = local.queue
  kms_master_key_id = module.key.arn

  policy_statements = {
    uploads = jsonencode({
      Effect    = "Allow"
      Principal = { Service = "sns.amazonaws.com" }
      Action    = "sqs:SendMessage"
      Resource  = "arn:aws:sqs:*:*:${local.queue}"
      Condition = { ArnEquals = { "aws:SourceArn" = module.topic.arn } }
    })
  }
}

module "subscription" {
  source = "../../../../modules/sns-topic"

  url      = var.ensured_url
  token    = var.ensured_token
  consumer = local.consumer
  via      = "subscription"

  name          = module.topic.name
  subscriptions = { (var.team) = { protocol = "sqs", endpoint = module.queue.arn, raw_message_delivery = true } }
}

output "queue_url" {
  description = "Where the team hears of uploads."
  value       = module.queue.url
}
