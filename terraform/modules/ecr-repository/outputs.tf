output "arn" {
  description = "The repository's ARN, known while planning."
  value       = local.arn
  depends_on  = [data.http.ensure]
}

output "name" {
  description = "The repository's name."
  value       = local.name
  depends_on  = [data.http.ensure]
}

output "repository_url" {
  description = "Where to push and pull."
  value       = try(coalesce(local.planned.resource.outputs.repository_url), local.ensured.resource.outputs.repository_url, null)
}
