# Starts a Postgres server, and makes a database in it. Plain `terraform apply` cannot plan this. Run:
#
#   terraform init && ensured apply
#
# It needs initdb and pg_ctl on the PATH, and no registry.

terraform {
  required_providers {
    postgresql = { source = "cyrilgdn/postgresql" }
  }
}

variable "port" {
  description = "A free port on loopback."
  type        = number
  default     = 15432
}

variable "folder" {
  description = "Where the server keeps its data. It must not exist yet, and a destroy deletes it."
  type        = string
  default     = "/tmp/staged-postgres"
}

# Stands for an instance in a cloud. Its id, which only the apply knows, is the password.
resource "terraform_data" "server" {
  triggers_replace = [var.port, var.folder]
  input            = { host = "127.0.0.1", port = var.port, folder = var.folder }

  provisioner "local-exec" {
    command     = "./server.sh start"
    environment = { FOLDER = self.input.folder, PORT = self.input.port, PASSWORD = self.id }
  }

  provisioner "local-exec" {
    when        = destroy
    command     = "./server.sh stop"
    environment = { FOLDER = self.input.folder }
  }
}

provider "postgresql" {
  host     = terraform_data.server.input.host
  port     = terraform_data.server.input.port
  username = "postgres"
  password = terraform_data.server.id
  sslmode  = "disable"
}

# Terraform reads this while it plans, so the server must be there by then.
data "postgresql_schemas" "template" {
  database = "postgres"
}

resource "postgresql_database" "app" {
  name = "app"
}

output "schemas" {
  description = "The schemas that the server came with."
  value       = data.postgresql_schemas.template.schemas
}
