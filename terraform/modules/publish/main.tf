# Written by `ensured modules`. Edits are lost at the next run.

locals {
  resource = {
    kind = "published"
    name = var.name
    spec = {
      outputs    = var.outputs
      ready_when = var.ready_when
    }
  }
  options = { take_over = var.take_over }
}
