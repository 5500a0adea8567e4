# Written by `ensured modules`. Edits are lost at the next run.

output "outputs" {
  description = "The values, known while planning, so that they can configure a provider."
  value       = try(local.planned.resource.outputs, {})
  depends_on  = [data.http.ensure]
}

output "arn" {
  description = "A cloud resource's ARN."
  value       = local.arn
  depends_on  = [data.http.ensure]
}

output "name" {
  description = "The resource's name as AWS spells it, or the published name."
  value       = local.name
  depends_on  = [data.http.ensure]
}
