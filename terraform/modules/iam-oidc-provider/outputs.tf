output "arn" {
  description = "The provider's ARN, known while planning."
  value       = module.resource.arn
}

output "name" {
  description = "The issuer's URL without its scheme, as condition keys start."
  value       = module.resource.name
}
