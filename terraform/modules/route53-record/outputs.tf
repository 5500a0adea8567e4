output "fqdn" {
  description = "The record's name, without the last dot."
  value       = try(local.planned.resource.outputs.fqdn, null) != null ? local.planned.resource.outputs.fqdn : try(local.ensured.resource.outputs.fqdn, null)
  depends_on  = [data.http.ensure]
}
