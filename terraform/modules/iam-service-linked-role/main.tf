# Written by `ensured modules`. Edits are lost at the next run.

locals {
  resource = {
    kind = "iam_service_linked_role"
    name = var.aws_service_name
    spec = {
      description = var.description
    }
  }
}
