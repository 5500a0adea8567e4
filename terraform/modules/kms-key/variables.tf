# Written by `ensured modules`. Edits are lost at the next run.

variable "name" {
  description = "The key's alias, such as alias/shared."
  type        = string

  validation {
    condition     = try(trimspace(var.name), "") != ""
    error_message = "The name is empty."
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
  description = "Statements of its policy, by a key of your own. Each as JSON. They are united with other consumers'."
  type        = map(string)
  default     = {}
  nullable    = false

  validation {
    condition     = alltrue([for entry in values(var.policy_statements) : entry == null || can(jsondecode(entry))])
    error_message = "Each of the policy_statements must be JSON, as jsonencode gives."
  }
}

variable "tags" {
  description = "Tags. They are united with other consumers'."
  type        = map(string)
  default     = {}
  nullable    = false
}
