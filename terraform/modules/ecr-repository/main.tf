# Written by `ensured modules`. Edits are lost at the next run.

locals {
  resource = {
    kind   = "ecr_repository"
    name   = var.name
    region = var.region
    spec = {
      image_tag_mutability            = var.image_tag_mutability
      image_tag_mutability_exclusions = var.image_tag_mutability_exclusions
      scan_on_push                    = try(var.image_scanning_configuration.scan_on_push, null)
      lifecycle_policy                = var.lifecycle_policy
      lifecycle_rules                 = var.lifecycle_rules
      encryption_type                 = try(var.encryption_configuration.encryption_type, null)
      kms_key                         = try(var.encryption_configuration.kms_key, null)
      policy_statements               = var.policy_statements
      tags                            = var.tags
    }
  }
}
