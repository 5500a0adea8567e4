output "arn" {
  description = "The log group's ARN, known while planning."
  value       = module.resource.arn
}

output "name" {
  description = "The log group's name."
  value       = module.resource.name
}
