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

output "url" {
  description = "Its URL, which is unknown until the queue exists."
  value       = try(local.planned.resource.outputs.url, null) != null ? try(local.planned.resource.outputs.url, null) : try(local.ensured.resource.outputs.url, null)
  depends_on  = [data.http.ensure]
}
