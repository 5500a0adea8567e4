# Written by `ensured modules`. Edits are lost at the next run.

locals {
  resource = {
    kind = "route53_record"
    name = "${trimspace(var.zone_id)}/${trimspace(var.name)}/${trimspace(var.type)}"
    spec = {
      ttl     = var.ttl
      records = var.records
    }
  }
}
