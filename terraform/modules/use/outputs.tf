output "outputs" {
  description = "The values, known while planning, so that they can configure a provider."
  value       = module.resource.planned_outputs
}

output "arn" {
  description = "A cloud resource's ARN."
  value       = module.resource.arn
}
