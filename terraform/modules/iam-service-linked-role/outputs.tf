# Written by `ensured modules`. Edits are lost at the next run.

output "arn" {
  description = "Its ARN. AWS chooses it, so it is unknown until the role exists."
  value       = local.arn
  depends_on  = [data.http.ensure]
}

output "name" {
  description = "Its name, as AWS spells it."
  value       = local.name
  depends_on  = [data.http.ensure]
}

output "unique_id" {
  description = "The id that AWS gives it, which is new if it is made again."
  value       = try(local.ensured.resource.outputs.unique_id, null)
  depends_on  = [data.http.ensure]
}
