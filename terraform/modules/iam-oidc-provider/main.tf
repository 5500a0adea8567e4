# Written by `ensured modules`. Edits are lost at the next run.

locals {
  resource = {
    kind = "iam_oidc_provider"
    name = var.issuer_url
    spec = {
      client_ids  = var.client_id_list
      thumbprints = var.thumbprint_list
      tags        = var.tags
    }
  }
}
