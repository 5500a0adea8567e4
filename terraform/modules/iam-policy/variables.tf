variable "name" {
  description = "The policy's name."
  type        = string

  validation {
    condition     = can(regex("^[\\w+=,.@-]{1,128}$", trimspace(var.name)))
    error_message = "The name must be 1 to 128 ASCII letters, digits and _+=,.@-."
  }
}

variable "policy" {
  description = "The whole document, as JSON. Consumers that each add to it use policy_statements instead."
  type        = string
  default     = null

  validation {
    condition     = var.policy == null || can(jsondecode(var.policy))
    error_message = "The policy must be JSON, as jsonencode gives."
  }
}

variable "policy_statements" {
  description = "Statements of the policy as JSON, by a key of your own: one statement, or a whole policy. They are united with other consumers'."
  type        = map(string)
  default     = {}
  nullable    = false

  validation {
    condition     = alltrue([for entry in values(var.policy_statements) : entry == null || can(jsondecode(entry))])
    error_message = "Each of the policy_statements must be JSON, as jsonencode gives."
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
