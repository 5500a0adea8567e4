# Written by `ensured modules`. Edits are lost at the next run.

output "name" {
  description = "Its name."
  value       = local.name
  depends_on  = [data.http.ensure]
}
