output "arn" {
  description = "The role's ARN, known while planning."
  value       = local.arn
  depends_on  = [data.http.ensure]
}

output "name" {
  description = "The role's name."
  value       = local.name
  depends_on  = [data.http.ensure]
}

output "unique_id" {
  description = "The role's unique id. It is unknown in a plan that has work to do."
  value       = try(local.ensured.resource.outputs.unique_id, null)
}
