# Written by `ensured modules`. Edits are lost at the next run.

locals {
  resource = {
    kind = "iam_role"
    name = var.name
    spec = {
      permissions_boundary = var.permissions_boundary
      assume_role_policy   = var.assume_role_policy
      trust_statements     = var.trust_statements
      path                 = var.path
      description          = var.description
      max_session_duration = var.max_session_duration
      inline_policies      = merge(var.inline_policies, { for inline in var.inline_policy : inline.name => inline.policy })
      managed_policy_arns  = var.managed_policy_arns
      tags                 = var.tags
    }
  }
}
