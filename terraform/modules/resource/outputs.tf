# Written by `ensured modules`. Edits are lost at the next run.

output "arn" {
  description = "The resource's ARN. It is known while planning, except for a service-linked role that does not exist yet."
  value       = local.arn
  depends_on  = [data.http.ensure]
}

output "name" {
  description = "The resource's name as AWS spells it. It is known whenever the ARN is."
  value       = local.name
  depends_on  = [data.http.ensure]
}

output "outputs" {
  description = "All of the resource's outputs. They are unknown in a plan that has work to do."
  value       = try(local.ensured.resource.outputs, {})
}

output "planned_outputs" {
  description = "The outputs as the plan saw them, with null for what could not be known then."
  value       = try(local.planned.resource.outputs, {})
  depends_on  = [data.http.ensure]
}
