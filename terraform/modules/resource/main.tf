# Written by `ensured modules`. Edits are lost at the next run.

locals {
  resource = {
    kind   = var.kind
    name   = var.name
    region = var.region
    spec   = var.spec
  }
}
