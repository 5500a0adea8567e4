# Written by `ensured modules`. Edits are lost at the next run.

output "arn" {
  description = "Its ARN."
  value       = local.arn
  depends_on  = [data.http.ensure]
}

output "name" {
  description = "The issuer's URL without its scheme, as condition keys start."
  value       = local.name
  depends_on  = [data.http.ensure]
}

output "unique_id" {
  description = "When it was created, as AWS gives it no id."
  value       = try(local.ensured.resource.outputs.unique_id, null)
  depends_on  = [data.http.ensure]
}
