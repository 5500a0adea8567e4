output "arn" {
  description = "The provider's ARN, known while planning."
  value       = local.arn
  depends_on  = [data.http.ensure]
}

output "name" {
  description = "The issuer's URL without its scheme, as condition keys start."
  value       = local.name
  depends_on  = [data.http.ensure]
}
