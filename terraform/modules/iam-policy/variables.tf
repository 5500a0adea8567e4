# Written by `ensured modules`. Edits are lost at the next run.

variable "name" {
  description = "The policy's name."
  type        = string

  validation {
    condition     = try(trimspace(var.name), "") != ""
    error_message = "The name is empty."
  }
}

variable "policy" {
  description = "The whole document. Consumers that each add to it use policy_statements instead. As JSON."
  type        = string
  default     = null

  validation {
    condition     = var.policy == null || can(jsondecode(var.policy))
    error_message = "The policy must be JSON, as jsonencode gives."
  }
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

variable "path" {
  description = "The path, such as /shared/. It cannot change later."
  type        = string
  default     = null
}

variable "description" {
  description = "The policy's description. It cannot change later."
  type        = string
  default     = null
}

variable "tags" {
  description = "Tags. They are united with other consumers'."
  type        = map(string)
  default     = {}
  nullable    = false
}
