# Stands for the configuration that creates a database server, and so learns its address only on apply.

variable "host" {
  description = "The server's host."
  type        = string
}

variable "port" {
  description = "The server's port."
  type        = number
  default     = 5432
}

resource "terraform_data" "server" {
  input = { host = var.host, port = var.port }
}

module "address" {
  source = "../../../modules/publish"

  url      = var.ensured_url
  token    = var.ensured_token
  consumer = "prod/database"

  name    = "prod/postgres"
  outputs = terraform_data.server.output
}
