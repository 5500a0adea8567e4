variable "issuer_url" {
  description = "The issuer's URL. The aws provider calls it `url`, which here is the registry's."
  type        = string

  validation {
    condition     = !startswith(lower(var.issuer_url), "http://")
    error_message = "An issuer's URL must start with https://."
  }
}

variable "client_id_list" {
  description = "Audiences, which are united with other consumers'."
  type        = set(string)
  default     = []
}

variable "thumbprint_list" {
  description = "Certificate thumbprints. AWS fills one in if nobody gives any."
  type        = list(string)
  default     = []
  nullable    = false

  validation {
    condition     = length(var.thumbprint_list) <= 5
    error_message = "IAM takes at most five thumbprints."
  }
}

variable "tags" {
  description = "Tags, which are united with other consumers'."
  type        = map(string)
  default     = {}
}
