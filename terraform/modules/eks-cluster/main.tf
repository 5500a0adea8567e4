# Written by `ensured modules`. Edits are lost at the next run.

locals {
  resource = {
    kind   = "eks_cluster"
    name   = var.name
    region = var.region
    spec = {
      role_arn                  = var.role_arn
      authentication_mode       = try(var.access_config.authentication_mode, null)
      version                   = var.kubernetes_version
      subnet_ids                = try(var.vpc_config.subnet_ids, null)
      security_group_ids        = try(var.vpc_config.security_group_ids, null)
      endpoint_private_access   = try(var.vpc_config.endpoint_private_access, null)
      endpoint_public_access    = try(var.vpc_config.endpoint_public_access, null)
      public_access_cidrs       = try(var.vpc_config.public_access_cidrs, null)
      enabled_cluster_log_types = var.enabled_cluster_log_types
      ip_family                 = try(var.kubernetes_network_config.ip_family, null)
      service_ipv4_cidr         = try(var.kubernetes_network_config.service_ipv4_cidr, null)
      encryption_key_arn        = var.encryption_key_arn
      access_entries            = var.access_entries
      node_groups               = var.node_groups
      tags                      = var.tags
    }
  }
}
