# Every example links to this file. Set TF_VAR_ensured_url and TF_VAR_ensured_token.

variable "ensured_url" {
  description = "The registry's URL."
  type        = string
}

variable "ensured_token" {
  description = "A registry token."
  type        = string
  sensitive   = true
}
