output "arn" {
  description = "The role's ARN. AWS chooses it, so it is unknown until the role exists."
  value       = module.resource.arn
}

output "name" {
  description = "The role's name."
  value       = module.resource.name
}

output "unique_id" {
  description = "The role's unique id. It is unknown in a plan that has work to do."
  value       = try(module.resource.outputs.unique_id, null)
}
