variable "name" {
  description = "The key's alias, such as alias/shared."
  type        = string

  validation {
    condition     = can(regex("^[\\w/-]{1,256}$", trimspace(var.name)))
    error_message = "The name must be an alias of ASCII letters, digits and /_-."
  }
}

variable "region" {
  description = "The region. The default is the account's."
  type        = string
  default     = null
}

variable "description" {
  description = "The key's description."
  type        = string
  default     = null
}

variable "enable_key_rotation" {
  description = "Whether KMS renews the key material each year."
  type        = bool
  default     = null
}

variable "policy_statements" {
  description = "Statements of the key's policy as JSON, by a key of your own: one statement, or a whole policy. They are united with other consumers'."
  type        = map(string)
  default     = {}
  nullable    = false

  validation {
    condition     = alltrue([for entry in values(var.policy_statements) : entry == null || can(jsondecode(entry))])
    error_message = "Each of the policy_statements must be JSON, as jsonencode gives."
  }
}

variable "tags" {
  description = "Tags, which are united with other consumers'."
  type        = map(string)
  default     = {}
}
