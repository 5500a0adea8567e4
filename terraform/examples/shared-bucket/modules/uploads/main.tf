# One service's share of the bucket: a role that may read its prefix, and a queue that hears of new
# objects there. Any number of services can apply it, in any order.

variable "service" {
  description = "The service's name, which is also its prefix."
  type        = string
}

variable "bucket" {
  description = "The shared bucket's name."
  type        = string
}

locals {
  consumer = "prod/${var.service}"
  # Written out, as the queue's policy must stand before the bucket can notify it.
  bucket_arn = "arn:aws:s3:::${var.bucket}"
}

module "role" {
  source = "../../../../modules/iam-role"

  url      = var.ensured_url
  token    = var.ensured_token
  consumer = local.consumer

  name = var.service

  trust_statements = {
    lambda = jsonencode({ Effect = "Allow", Principal = { Service = "lambda.amazonaws.com" }, Action = "sts:AssumeRole" })
  }
}

module "queue" {
  source = "../../../../modules/sqs-queue"

  url      = var.ensured_url
  token    = var.ensured_token
  consumer = local.consumer

  name = var.service

  policy_statements = {
    uploads = jsonencode({
      Effect    = "Allow"
      Principal = { Service = "s3.amazonaws.com" }
      Action    = "sqs:SendMessage"
      Resource  = "arn:aws:sqs:*:*:${var.service}"
      Condition = { ArnEquals = { "aws:SourceArn" = local.bucket_arn } }
    })
  }
}

module "bucket" {
  source = "../../../../modules/s3-bucket"

  url      = var.ensured_url
  token    = var.ensured_token
  consumer = local.consumer

  bucket = var.bucket

  policy_statements = {
    (var.service) = jsonencode({
      Effect    = "Allow"
      Principal = { AWS = module.role.arn }
      Action    = "s3:GetObject"
      Resource  = "${local.bucket_arn}/${var.service}/*"
    })
  }

  notifications = {
    (var.service) = {
      queue_arn     = module.queue.arn
      events        = ["s3:ObjectCreated:*"]
      filter_prefix = "${var.service}/"
    }
  }
}

output "queue_url" {
  description = "Where the service hears of its new objects."
  value       = module.queue.url
}
