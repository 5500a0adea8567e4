# Written by `ensured modules`. Edits are lost at the next run.

output "fqdn" {
  description = "The record's name, without the last dot."
  value       = try(local.planned.resource.outputs.fqdn, null) != null ? try(local.planned.resource.outputs.fqdn, null) : try(local.ensured.resource.outputs.fqdn, null)
  depends_on  = [data.http.ensure]
}

output "type" {
  description = "Its type."
  value       = try(local.planned.resource.outputs.type, null) != null ? try(local.planned.resource.outputs.type, null) : try(local.ensured.resource.outputs.type, null)
  depends_on  = [data.http.ensure]
}

output "zone_id" {
  description = "The hosted zone's id."
  value       = try(local.planned.resource.outputs.zone_id, null) != null ? try(local.planned.resource.outputs.zone_id, null) : try(local.ensured.resource.outputs.zone_id, null)
  depends_on  = [data.http.ensure]
}
