output "arn" {
  description = "The key's ARN, known while planning once the key exists."
  value       = local.arn
  depends_on  = [data.http.ensure]
}

output "key_id" {
  description = "The key's id, known while planning once the key exists."
  value       = try(local.planned.resource.outputs.key_id, null) != null ? local.planned.resource.outputs.key_id : try(local.ensured.resource.outputs.key_id, null)
  depends_on  = [data.http.ensure]
}

output "alias_arn" {
  description = "The alias's ARN, known while planning."
  value       = try(local.planned.resource.outputs.alias_arn, null) != null ? local.planned.resource.outputs.alias_arn : try(local.ensured.resource.outputs.alias_arn, null)
  depends_on  = [data.http.ensure]
}
