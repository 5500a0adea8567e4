# Written by `ensured modules`. Edits are lost at the next run.

variable "issuer_url" {
  description = "The issuer's URL."
  type        = string

  validation {
    condition     = try(trimspace(var.issuer_url), "") != ""
    error_message = "The issuer_url is empty."
  }
}

variable "client_id_list" {
  description = "Audiences. They are united with other consumers'."
  type        = set(string)
  default     = []
  nullable    = false
}

variable "thumbprint_list" {
  description = "Certificate thumbprints. AWS fills one in if nobody gives any. They are united with other consumers'."
  type        = set(string)
  default     = []
  nullable    = false
}

variable "tags" {
  description = "Tags. They are united with other consumers'."
  type        = map(string)
  default     = {}
  nullable    = false
}
