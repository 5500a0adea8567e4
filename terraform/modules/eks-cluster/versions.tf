# Written by `ensured modules`. Edits are lost at the next run.

terraform {
  required_version = ">= 1.11"

  required_providers {
    http = {
      source  = "hashicorp/http"
      version = ">= 3.4"
    }
  }
}
