locals {
  resource = {
    kind   = "log_group"
    name   = var.name
    region = var.region

    spec = {
      retention_in_days = var.retention_in_days
      tags              = var.tags
    }
  }
}
