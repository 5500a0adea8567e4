module "uploads" {
  source = "../modules/listener"

  ensured_url   = var.ensured_url
  ensured_token = var.ensured_token
  team          = "search"
}

output "queue_url" {
  description = "Where this team hears of uploads."
  value       = module.uploads.queue_url
}
