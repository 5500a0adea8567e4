# Written by `ensured modules`. Edits are lost at the next run.

output "arn" {
  description = "Its ARN."
  value       = local.arn
  depends_on  = [data.http.ensure]
}

output "load_balancer_arn" {
  description = "Its load balancer's ARN."
  value       = try(local.planned.resource.outputs.load_balancer_arn, null) != null ? try(local.planned.resource.outputs.load_balancer_arn, null) : try(local.ensured.resource.outputs.load_balancer_arn, null)
  depends_on  = [data.http.ensure]
}
