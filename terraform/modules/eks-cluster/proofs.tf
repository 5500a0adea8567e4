# Written by `ensured modules`. Edits are lost at the next run.

# Terraform stores each request's headers, so they carry no token. They carry a proof of it, which
# is good for that one request: the token's secret, masked by a hash of the request and the token.
# Each is a local of its own, as one request may be unknown while another is known.

locals {
  token_hash   = sha256(trimspace(var.token))
  token_secret = parseint(try(regex("^ensured_([0-9a-f]{48})$", trimspace(var.token))[0], substr(sha256("secret ${trimspace(var.token)}"), 0, 48)), 16)
  proof_form   = "Proof ${sha256(local.token_hash)} ${plantimestamp()} %066x"

  plan_proof   = format(local.proof_form, local.token_secret + parseint(sha256("${local.token_hash} ${sha256("${plantimestamp()} ${local.plan_target} ${sha256(local.plan_body)}")}"), 16))
  ensure_proof = format(local.proof_form, local.token_secret + parseint(sha256("${local.token_hash} ${sha256("${plantimestamp()} ${local.ensure_target} ${sha256(local.ensure_body)}")}"), 16))
  arn_proof    = format(local.proof_form, local.token_secret + parseint(sha256("${local.token_hash} ${sha256("${plantimestamp()} ${local.arn_target} ${sha256("")}")}"), 16))
}
