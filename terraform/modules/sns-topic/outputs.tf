# Written by `ensured modules`. Edits are lost at the next run.

output "arn" {
  description = "Its ARN."
  value       = local.arn
  depends_on  = [data.http.ensure]
}

output "name" {
  description = "Its name, as AWS spells it."
  value       = local.name
  depends_on  = [data.http.ensure]
}
