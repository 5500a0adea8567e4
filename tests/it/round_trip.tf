# One resource of every kind, with all that moto lets it set.

provider "aws" {
  s3_use_path_style = true
  default_tags {
    tags = { Default = "yes" }
  }
}

variable "zone" { type = string }
variable "bucket" { type = string }
variable "vpc" { type = string }
variable "listener" { type = string }
variable "target_group" { type = string }

locals {
  allowing = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "s3:GetObject", Resource = "*" }] })
  open_to = {
    for action in ["sqs:SendMessage", "sns:Publish", "s3:GetObject"] : action => jsonencode({
      Version   = "2012-10-17"
      Statement = [{ Sid = "Logs", Effect = "Allow", Principal = { Service = "logs.amazonaws.com" }, Action = action, Resource = action == "s3:GetObject" ? "arn:aws:s3:::${var.bucket}/*" : "*" }]
    })
  }
}

resource "aws_iam_policy" "it" {
  name        = "reader"
  path        = "/team/"
  description = "Reads"
  policy      = local.allowing
  tags        = { "a b" = "1" }
}

resource "aws_iam_role" "it" {
  name                 = "shared"
  path                 = "/team/"
  description          = "Runs $${tasks}"
  max_session_duration = 7200
  permissions_boundary = aws_iam_policy.it.arn
  assume_role_policy   = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Principal = { Service = "ec2.amazonaws.com" }, Action = "sts:AssumeRole" }] })
}

resource "aws_iam_role_policy" "it" {
  role   = aws_iam_role.it.name
  name   = "read"
  policy = local.allowing
}

resource "aws_iam_role_policy_attachment" "it" {
  role       = aws_iam_role.it.name
  policy_arn = aws_iam_policy.it.arn
}

resource "aws_iam_instance_profile" "it" {
  name = "carrier"
  path = "/team/"
  role = aws_iam_role.it.name
}

resource "aws_iam_openid_connect_provider" "it" {
  url             = "https://id.example.com"
  client_id_list  = ["a", "b"]
  thumbprint_list = ["9e99a48a9960b14926bb7f3b02e22da2b0ab7280"]
}

resource "aws_iam_service_linked_role" "it" {
  aws_service_name = "autoscaling.amazonaws.com"
  description      = "Scales"
}

resource "aws_kms_key" "it" {
  description         = "Encrypts"
  enable_key_rotation = true
  multi_region        = true
}

resource "aws_kms_alias" "it" {
  name          = "alias/shared"
  target_key_id = aws_kms_key.it.key_id
}

resource "aws_ecr_repository" "it" {
  name                 = "team/app"
  image_tag_mutability = "IMMUTABLE"
  image_scanning_configuration {
    scan_on_push = true
  }
  encryption_configuration {
    encryption_type = "KMS"
    kms_key         = aws_kms_key.it.arn
  }
}

resource "aws_ecr_lifecycle_policy" "it" {
  repository = aws_ecr_repository.it.name
  policy     = jsonencode({ rules = [{ rulePriority = 1, action = { type = "expire" }, selection = { tagStatus = "any", countType = "imageCountMoreThan", countNumber = 9 } }] })
}

resource "aws_ecr_repository_policy" "it" {
  repository = aws_ecr_repository.it.name
  policy     = jsonencode({ Version = "2012-10-17", Statement = [{ Sid = "Pull", Effect = "Allow", Principal = { Service = "lambda.amazonaws.com" }, Action = "ecr:BatchGetImage" }] })
}

resource "aws_cloudwatch_log_group" "it" {
  name              = "/app"
  retention_in_days = 7
  kms_key_id        = aws_kms_key.it.arn
}

resource "aws_sqs_queue" "it" {
  name                              = "jobs.fifo"
  fifo_queue                        = true
  content_based_deduplication       = true
  deduplication_scope               = "messageGroup"
  fifo_throughput_limit             = "perMessageGroupId"
  delay_seconds                     = 5
  max_message_size                  = 2048
  message_retention_seconds         = 600
  receive_wait_time_seconds         = 2
  visibility_timeout_seconds        = 0
  kms_master_key_id                 = aws_kms_key.it.arn
  kms_data_key_reuse_period_seconds = 600
  policy                            = local.open_to["sqs:SendMessage"]
}

resource "aws_sns_topic" "it" {
  name              = "news"
  display_name      = "News"
  kms_master_key_id = aws_kms_key.it.arn
  delivery_policy   = jsonencode({ http = { disableSubscriptionOverrides = true } })
}

resource "aws_sns_topic_policy" "it" {
  arn    = aws_sns_topic.it.arn
  policy = local.open_to["sns:Publish"]
}

resource "aws_route53_record" "it" {
  zone_id = var.zone
  name    = "www.example.com"
  type    = "TXT"
  ttl     = 60
  records = ["a b", "c"]
}

resource "aws_s3_bucket" "it" {
  bucket = var.bucket
}

resource "aws_s3_bucket_versioning" "it" {
  bucket = aws_s3_bucket.it.id
  versioning_configuration {
    status = "Enabled"
  }
}

resource "aws_s3_bucket_public_access_block" "it" {
  bucket                  = aws_s3_bucket.it.id
  block_public_acls       = true
  block_public_policy     = true
  ignore_public_acls      = true
  restrict_public_buckets = true
}

resource "aws_s3_bucket_server_side_encryption_configuration" "it" {
  bucket = aws_s3_bucket.it.id
  rule {
    bucket_key_enabled = true
    apply_server_side_encryption_by_default {
      sse_algorithm     = "aws:kms"
      kms_master_key_id = aws_kms_key.it.arn
    }
  }
}

resource "aws_s3_bucket_policy" "it" {
  bucket = aws_s3_bucket.it.id
  policy = local.open_to["s3:GetObject"]
}

resource "aws_s3_bucket_notification" "it" {
  bucket = aws_s3_bucket.it.id
  topic {
    id            = "news"
    topic_arn     = aws_sns_topic.it.arn
    events        = ["s3:ObjectCreated:*"]
    filter_prefix = "in/"
  }
}

resource "aws_s3_bucket_lifecycle_configuration" "it" {
  bucket = aws_s3_bucket.it.id
  rule {
    id     = "old"
    status = "Enabled"
    filter {
      prefix = "old/"
    }
    expiration {
      days = 9
    }
  }
}

resource "aws_sns_topic_subscription" "it" {
  topic_arn            = aws_sns_topic.it.arn
  protocol             = "sqs"
  endpoint             = replace(aws_sqs_queue.it.arn, "jobs.fifo", "news")
  raw_message_delivery = true
  filter_policy        = jsonencode({ sort = ["one"] })
}

resource "aws_cloudwatch_log_resource_policy" "it" {
  policy_name     = "delivery"
  policy_document = replace(local.open_to["sns:Publish"], "sns:Publish", "logs:PutLogEvents")
}

resource "aws_api_gateway_account" "it" {
  cloudwatch_role_arn = aws_iam_role.it.arn
}

resource "aws_security_group" "it" {
  vpc_id      = var.vpc
  name        = "databases"
  description = "Databases"
}

resource "aws_vpc_security_group_ingress_rule" "it" {
  security_group_id = aws_security_group.it.id
  ip_protocol       = "tcp"
  from_port         = 5432
  to_port           = 5432
  cidr_ipv4         = "10.0.0.0/16"
  description       = "orders"
}

resource "aws_lb_listener_rule" "it" {
  listener_arn = var.listener
  priority     = 7
  action {
    type             = "forward"
    target_group_arn = var.target_group
  }
  condition {
    path_pattern {
      values = ["/orders/*"]
    }
  }
}

resource "aws_eks_cluster" "it" {
  name                      = "main"
  role_arn                  = aws_iam_role.it.arn
  version                   = "1.32"
  enabled_cluster_log_types = ["audit"]
  access_config {
    authentication_mode = "API"
  }
  vpc_config {
    subnet_ids              = ["subnet-0a", "subnet-0b"]
    endpoint_private_access = true
    endpoint_public_access  = false
  }
  encryption_config {
    resources = ["secrets"]
    provider {
      key_arn = aws_kms_key.it.arn
    }
  }
}

resource "aws_eks_node_group" "it" {
  cluster_name    = aws_eks_cluster.it.name
  node_group_name = "web"
  node_role_arn   = aws_iam_role.it.arn
  subnet_ids      = ["subnet-0a"]
  instance_types  = ["m5.large"]
  labels          = { tier = "web" }
  scaling_config {
    min_size     = 1
    desired_size = 2
    max_size     = 3
  }
  taint {
    key    = "web"
    effect = "NO_SCHEDULE"
  }
}

resource "aws_eks_access_entry" "it" {
  cluster_name      = aws_eks_cluster.it.name
  principal_arn     = aws_iam_role.it.arn
  kubernetes_groups = ["developers"]
}

resource "aws_eks_access_policy_association" "it" {
  cluster_name  = aws_eks_cluster.it.name
  principal_arn = aws_eks_access_entry.it.principal_arn
  policy_arn    = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy"
  access_scope {
    type       = "namespace"
    namespaces = ["web"]
  }
}
