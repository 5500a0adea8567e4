# The module that the teams share. Each service calls it, and any may be the first.

variable "service" {
  description = "The service that needs the role."
  type        = string
}

variable "actions" {
  description = "What the service does with its own table."
  type        = list(string)
}

module "role" {
  source = "../../../../modules/iam-role"

  url           = var.ensured_url
  token         = var.ensured_token
  consumer      = "prod/${var.service}"
  source_labels = { owner = "team-${var.service}" }

  name         = "dynamodb-access"
  description  = "Lets the services reach their DynamoDB tables"
  spec_version = 1

  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Principal = { Service = "ecs-tasks.amazonaws.com" }, Action = "sts:AssumeRole" }]
  })

  inline_policies = {
    "${var.service}-table" = jsonencode({
      Version   = "2012-10-17"
      Statement = [{ Effect = "Allow", Action = var.actions, Resource = "arn:aws:dynamodb:*:*:table/${var.service}" }]
    })
  }
}

output "role_arn" {
  description = "The shared role's ARN."
  value       = module.role.arn
}
