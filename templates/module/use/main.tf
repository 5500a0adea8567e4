locals {
  resource = {
    kind   = var.kind
    name   = var.name
    region = var.region
    spec   = null
  }

  options = {}
}
