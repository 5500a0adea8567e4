# Written by `ensured modules`. Edits are lost at the next run.

locals {
  resource = {
    kind   = "lb_listener"
    name   = var.listener_arn
    region = var.region
    spec = {
      rules = var.rules
    }
  }
}
