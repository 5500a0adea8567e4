output "arn" {
  description = "The policy's ARN, known while planning."
  value       = module.resource.arn
}

output "name" {
  description = "The policy's name."
  value       = module.resource.name
}

output "policy_id" {
  description = "The policy's unique id. It is unknown in a plan that has work to do."
  value       = try(module.resource.outputs.unique_id, null)
}
