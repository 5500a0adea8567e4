# Written by `ensured modules`. Edits are lost at the next run.

output "arn" {
  description = "Its ARN."
  value       = local.arn
  depends_on  = [data.http.ensure]
}

output "name" {
  description = "Its name, as AWS spells it."
  value       = local.name
  depends_on  = [data.http.ensure]
}

output "repository_url" {
  description = "Where to push and pull."
  value       = try(local.planned.resource.outputs.repository_url, null) != null ? try(local.planned.resource.outputs.repository_url, null) : try(local.ensured.resource.outputs.repository_url, null)
  depends_on  = [data.http.ensure]
}
