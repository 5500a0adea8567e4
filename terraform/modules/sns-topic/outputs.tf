output "arn" {
  description = "The topic's ARN, known while planning."
  value       = local.arn
  depends_on  = [data.http.ensure]
}

output "name" {
  description = "The topic's name."
  value       = local.name
  depends_on  = [data.http.ensure]
}
