output "arn" {
  description = "The bucket's ARN, known while planning."
  value       = local.arn
  depends_on  = [data.http.ensure]
}

output "bucket" {
  description = "The bucket's name."
  value       = local.name
  depends_on  = [data.http.ensure]
}
