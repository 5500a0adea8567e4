module "dynamodb_access" {
  source = "../modules/dynamodb-access"

  ensured_url   = var.ensured_url
  ensured_token = var.ensured_token
  service       = "billing"
  actions       = ["dynamodb:GetItem", "dynamodb:UpdateItem"]
}

output "role_arn" {
  description = "The role for this service's tasks."
  value       = module.dynamodb_access.role_arn
}
