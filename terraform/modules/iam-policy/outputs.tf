output "arn" {
  description = "The policy's ARN, known while planning."
  value       = local.arn
  depends_on  = [data.http.ensure]
}

output "name" {
  description = "The policy's name."
  value       = local.name
  depends_on  = [data.http.ensure]
}

output "policy_id" {
  description = "The policy's unique id. It is unknown in a plan that has work to do."
  value       = try(local.ensured.resource.outputs.unique_id, null)
}
