output "arn" {
  description = "The log group's ARN, known while planning."
  value       = local.arn
  depends_on  = [data.http.ensure]
}

output "name" {
  description = "The log group's name."
  value       = local.name
  depends_on  = [data.http.ensure]
}
