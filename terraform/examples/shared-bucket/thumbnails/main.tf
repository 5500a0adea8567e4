variable "bucket" {
  description = "The shared bucket's name."
  type        = string
}

module "uploads" {
  source = "../modules/uploads"

  ensured_url   = var.ensured_url
  ensured_token = var.ensured_token
  service       = "thumbnails"
  bucket        = var.bucket
}

output "queue_url" {
  description = "Where this service hears of its new objects."
  value       = module.uploads.queue_url
}
