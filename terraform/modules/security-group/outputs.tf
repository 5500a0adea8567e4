# Written by `ensured modules`. Edits are lost at the next run.

output "arn" {
  description = "Its ARN, which is unknown until it exists."
  value       = local.arn
  depends_on  = [data.http.ensure]
}

output "security_group_id" {
  description = "Its id, which is unknown until it exists."
  value       = try(local.planned.resource.outputs.security_group_id, null) != null ? try(local.planned.resource.outputs.security_group_id, null) : try(local.ensured.resource.outputs.security_group_id, null)
  depends_on  = [data.http.ensure]
}

output "id" {
  description = "Its id, which is unknown until it exists."
  value       = try(local.planned.resource.outputs.security_group_id, null) != null ? try(local.planned.resource.outputs.security_group_id, null) : try(local.ensured.resource.outputs.security_group_id, null)
  depends_on  = [data.http.ensure]
}
