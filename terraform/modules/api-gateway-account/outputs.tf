# Written by `ensured modules`. Edits are lost at the next run.

output "account_id" {
  description = "The AWS account's id."
  value       = try(local.planned.resource.outputs.account_id, null) != null ? try(local.planned.resource.outputs.account_id, null) : try(local.ensured.resource.outputs.account_id, null)
  depends_on  = [data.http.ensure]
}
