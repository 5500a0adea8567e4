output "name" {
  description = "The published name."
  value       = local.name
  depends_on  = [data.http.ensure]
}
