# Can be started before ../server: its plan waits for the address.
# The user name, password and TLS mode come from PGUSER, PGPASSWORD and PGSSLMODE.

terraform {
  required_providers {
    postgresql = { source = "cyrilgdn/postgresql" }
  }
}

module "postgres" {
  source = "../../../modules/use"

  url      = var.ensured_url
  token    = var.ensured_token
  consumer = "prod/app"

  name = "prod/postgres"
  wait = 600
}

provider "postgresql" {
  host = module.postgres.outputs.host
  port = module.postgres.outputs.port
}

resource "postgresql_database" "app" {
  name = "app"
}
