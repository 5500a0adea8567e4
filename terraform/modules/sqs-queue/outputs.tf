output "arn" {
  description = "The queue's ARN, known while planning."
  value       = local.arn
  depends_on  = [data.http.ensure]
}

output "name" {
  description = "The queue's name."
  value       = local.name
  depends_on  = [data.http.ensure]
}

output "url" {
  description = "The queue's URL, known while planning once the queue exists."
  value       = try(local.planned.resource.outputs.url, null) != null ? local.planned.resource.outputs.url : try(local.ensured.resource.outputs.url, null)
  depends_on  = [data.http.ensure]
}
