output "name" {
  description = "The published name."
  value       = module.resource.name
}
