# Written by `ensured modules`. Edits are lost at the next run.

output "arn" {
  description = "Its ARN."
  value       = local.arn
  depends_on  = [data.http.ensure]
}

output "name" {
  description = "Its name."
  value       = local.name
  depends_on  = [data.http.ensure]
}

output "endpoint" {
  description = "The API server's URL, which is unknown until it exists."
  value       = try(local.planned.resource.outputs.endpoint, null) != null ? try(local.planned.resource.outputs.endpoint, null) : try(local.ensured.resource.outputs.endpoint, null)
  depends_on  = [data.http.ensure]
}

output "certificate_authority_data" {
  description = "The API server's certificate authority, in Base64."
  value       = try(local.planned.resource.outputs.certificate_authority_data, null) != null ? try(local.planned.resource.outputs.certificate_authority_data, null) : try(local.ensured.resource.outputs.certificate_authority_data, null)
  depends_on  = [data.http.ensure]
}

output "oidc_issuer" {
  description = "The URL that issues its service accounts' tokens."
  value       = try(local.planned.resource.outputs.oidc_issuer, null) != null ? try(local.planned.resource.outputs.oidc_issuer, null) : try(local.ensured.resource.outputs.oidc_issuer, null)
  depends_on  = [data.http.ensure]
}

output "cluster_security_group_id" {
  description = "The security group that EKS has made for it."
  value       = try(local.planned.resource.outputs.cluster_security_group_id, null) != null ? try(local.planned.resource.outputs.cluster_security_group_id, null) : try(local.ensured.resource.outputs.cluster_security_group_id, null)
  depends_on  = [data.http.ensure]
}
