# A bucket that tells a topic of each upload, with one key for both. Teams subscribe in their own
# configurations, beside this one. None of them needs the `aws` provider.

variable "bucket" {
  description = "The bucket's name."
  type        = string
}

locals {
  # Written out, as both policies must stand before the bucket can notify.
  bucket_arn = "arn:aws:s3:::${var.bucket}"
}

module "key" {
  source = "../../../modules/kms-key"

  url      = var.ensured_url
  token    = var.ensured_token
  consumer = "prod/platform"

  name = "uploads"

  policy_statements = {
    bucket = jsonencode({
      Effect    = "Allow"
      Principal = { Service = "s3.amazonaws.com" }
      Action    = ["kms:Decrypt", "kms:GenerateDataKey"]
      Resource  = "*"
      Condition = { ArnEquals = { "aws:SourceArn" = local.bucket_arn } }
    })
    topic = jsonencode({
      Effect    = "Allow"
      Principal = { Service = "sns.amazonaws.com" }
      Action    = ["kms:Decrypt", "kms:GenerateDataKey"]
      Resource  = "*"
      Condition = { ArnEquals = { "aws:SourceArn" = module.topic_name.arn } }
    })
  }
}

module "topic" {
  source = "../../../modules/sns-topic"

  url      = var.ensured_url
  token    = var.ensured_token
  consumer = "prod/platform"

  name              = "uploads"
  kms_master_key_id = module.key.arn

  policy_statements = {
    bucket = jsonencode({
      Effect    = "Allow"
      Principal = { Service = "s3.amazonaws.com" }
      Action    = "sns:Publish"
      Resource  = module.topic_name.arn
      Condition = { ArnEquals = { "aws:SourceArn" = local.bucket_arn } }
    })
  }
}

# The key and the topic name each other, so the topic is made first and gets its key afterwards.
module "topic_name" {
  source = "../../../modules/sns-topic"

  url      = var.ensured_url
  token    = var.ensured_token
  consumer = "prod/platform"
  via      = "name"

  name = "uploads"
}

module "bucket" {
  source = "../../../modules/s3-bucket"

  url      = var.ensured_url
  token    = var.ensured_token
  consumer = "prod/platform"

  bucket        = var.bucket
  sse_algorithm = "aws:kms"
  kms_key_id    = module.key.arn

  notifications = {
    uploads = {
      topic_arn = module.topic.arn
      events    = ["s3:ObjectCreated:*"]
    }
  }
}
