module "resource" {
  source = "../resource"

  kind   = "log_group"
  name   = var.name
  region = var.region

  spec = {
    retention_in_days = var.retention_in_days
    tags              = var.tags
  }

  url                = var.url
  token              = var.token
  consumer           = var.consumer
  via                = var.via
  account            = var.account
  source_labels      = var.source_labels
  wait               = var.wait
  refresh            = var.refresh
  ignore_warnings    = var.ignore_warnings
  timeout            = var.timeout
  retries            = var.retries
  ca_cert_pem        = var.ca_cert_pem
  spec_version       = var.spec_version
  remove             = var.remove
  blueprint          = var.blueprint
  take_over          = var.take_over
  create_during_plan = var.create_during_plan
}
