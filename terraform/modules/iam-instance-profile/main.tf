# Written by `ensured modules`. Edits are lost at the next run.

locals {
  resource = {
    kind = "iam_instance_profile"
    name = var.name
    spec = {
      role = var.role
      path = var.path
      tags = var.tags
    }
  }
}
