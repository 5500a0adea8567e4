# Written by `ensured modules`. Edits are lost at the next run.

locals {
  resource = {
    kind   = "api_gateway_account"
    name   = "default"
    region = var.region
    spec = {
      cloudwatch_role_arn = var.cloudwatch_role_arn
    }
  }
}
