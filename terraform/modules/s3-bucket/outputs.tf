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

output "bucket" {
  description = "Its name, as AWS spells it."
  value       = local.name
  depends_on  = [data.http.ensure]
}

output "region" {
  description = "Its region."
  value       = try(local.planned.resource.outputs.region, null) != null ? try(local.planned.resource.outputs.region, null) : try(local.ensured.resource.outputs.region, null)
  depends_on  = [data.http.ensure]
}
