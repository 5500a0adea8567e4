locals {
  resource = {
    kind = "iam_policy"
    name = var.name

    spec = {
      policy      = var.policy
      path        = var.path
      description = var.description
      tags        = var.tags
    }
  }
}
