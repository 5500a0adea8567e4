module "resource" {
  source = "../resource"

  kind   = var.kind
  name   = var.name
  region = var.region

  url             = var.url
  token           = var.token
  consumer        = var.consumer
  via             = var.via
  account         = var.account
  source_labels   = var.source_labels
  wait            = var.wait
  refresh         = var.refresh
  ignore_warnings = var.ignore_warnings
  timeout         = var.timeout
  retries         = var.retries
  ca_cert_pem     = var.ca_cert_pem
}
