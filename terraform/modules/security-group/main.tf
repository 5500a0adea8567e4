# Written by `ensured modules`. Edits are lost at the next run.

locals {
  resource = {
    kind   = "security_group"
    name   = "${trimspace(var.vpc_id)}/${trimspace(var.name)}"
    region = var.region
    spec = {
      description   = var.description
      ingress_rules = var.ingress_rules
      egress_rules  = var.egress_rules
      tags          = var.tags
    }
  }
}
