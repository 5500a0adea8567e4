# What every service that deploys from GitHub needs in an account: the OIDC provider, a policy and a
# role. Any number of services can apply it, in any number of accounts, at once. With a team's token,
# the first apply asks for an admin's approval, unless the account's `allowed_issuers` names GitHub.

variable "service" {
  description = "The service that deploys."
  type        = string
}

variable "account" {
  description = "An account's name in the registry's configuration."
  type        = string
  default     = "default"
}

locals {
  consumer = "${var.account}/${var.service}"
}

module "github" {
  source = "../../modules/iam-oidc-provider"

  url      = var.ensured_url
  token    = var.ensured_token
  consumer = local.consumer
  account  = var.account

  issuer_url     = "https://token.actions.githubusercontent.com"
  client_id_list = ["sts.amazonaws.com"]
}

module "policy" {
  source = "../../modules/iam-policy"

  url      = var.ensured_url
  token    = var.ensured_token
  consumer = local.consumer
  account  = var.account

  name = "deploy"
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = ["ecs:DescribeServices", "ecs:UpdateService"], Resource = "*" }]
  })
}

module "role" {
  source = "../../modules/iam-role"

  url      = var.ensured_url
  token    = var.ensured_token
  consumer = local.consumer
  account  = var.account

  name                = "deploy"
  managed_policy_arns = [module.policy.arn]

  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Principal = { Federated = module.github.arn }
      Action    = "sts:AssumeRoleWithWebIdentity"
      Condition = {
        StringEquals = { "${module.github.name}:aud" = "sts.amazonaws.com" }
        StringLike   = { "${module.github.name}:sub" = ["repo:acme/*:ref:refs/heads/main", "repo:acme@*/*:ref:refs/heads/main"] }
      }
    }]
  })
}

output "role_arn" {
  description = "The role for the workflow to assume."
  value       = module.role.arn
}
