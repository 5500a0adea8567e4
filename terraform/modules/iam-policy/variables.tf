variable "name" {
  description = "The policy's name."
  type        = string

  validation {
    condition     = can(regex("^[\\w+=,.@-]{1,128}$", trimspace(var.name)))
    error_message = "The name must be 1 to 128 ASCII letters, digits and _+=,.@-."
  }
}

variable "policy" {
  description = "The document, as JSON. Some consumer must give one for the policy to be created."
  type        = string
  default     = null

  validation {
    condition     = var.policy == null || can(jsondecode(var.policy))
    error_message = "The policy must be JSON, as jsonencode gives."
  }
}

variable "path" {
  description = "The path, such as /shared/. It cannot change later."
  type        = string
  default     = null

  validation {
    condition     = var.path == null || can(regex("^(/|/[!-~]+/)?$", var.path))
    error_message = "The path must start and end with /."
  }
}

variable "description" {
  description = "The policy's description. It cannot change later."
  type        = string
  default     = null
}

variable "tags" {
  description = "Tags, which are united with other consumers'."
  type        = map(string)
  default     = {}
}
