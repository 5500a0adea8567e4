output "arn" {
  description = "The profile's ARN, known while planning."
  value       = module.resource.arn
}

output "name" {
  description = "The profile's name."
  value       = module.resource.name
}

output "unique_id" {
  description = "The profile's unique id. It is unknown in a plan that has work to do."
  value       = try(module.resource.outputs.unique_id, null)
}
