output "arn" {
  description = "The repository's ARN, known while planning."
  value       = module.resource.arn
}

output "name" {
  description = "The repository's name."
  value       = module.resource.name
}

output "repository_url" {
  description = "Where to push and pull."
  value       = try(coalesce(module.resource.planned_outputs.repository_url), module.resource.outputs.repository_url, null)
}
