# Written by `ensured modules`. Edits are lost at the next run.

output "arn" {
  description = "The key's ARN, which is unknown until it exists."
  value       = local.arn
  depends_on  = [data.http.ensure]
}

output "key_id" {
  description = "The key's id, which is unknown until it exists."
  value       = try(local.planned.resource.outputs.key_id, null) != null ? try(local.planned.resource.outputs.key_id, null) : try(local.ensured.resource.outputs.key_id, null)
  depends_on  = [data.http.ensure]
}

output "name" {
  description = "Its alias."
  value       = local.name
  depends_on  = [data.http.ensure]
}

output "alias_arn" {
  description = "The alias's ARN."
  value       = try(local.planned.resource.outputs.alias_arn, null) != null ? try(local.planned.resource.outputs.alias_arn, null) : try(local.ensured.resource.outputs.alias_arn, null)
  depends_on  = [data.http.ensure]
}
