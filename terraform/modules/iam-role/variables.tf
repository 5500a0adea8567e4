# Written by `ensured modules`. Edits are lost at the next run.

variable "name" {
  description = "The role's name."
  type        = string

  validation {
    condition     = try(trimspace(var.name), "") != ""
    error_message = "The name is empty."
  }
}

variable "permissions_boundary" {
  description = "The ARN of the role's permissions boundary."
  type        = string
  default     = null
}

variable "assume_role_policy" {
  description = "The whole trust policy. Consumers that trust different principals use trust_statements instead. As JSON."
  type        = string
  default     = null

  validation {
    condition     = var.assume_role_policy == null || can(jsondecode(var.assume_role_policy))
    error_message = "The assume_role_policy must be JSON, as jsonencode gives."
  }
}

variable "trust_statements" {
  description = "Statements of the trust policy, by a key of your own. Each as JSON. They are united with other consumers'."
  type        = map(string)
  default     = {}
  nullable    = false

  validation {
    condition     = alltrue([for entry in values(var.trust_statements) : entry == null || can(jsondecode(entry))])
    error_message = "Each of the trust_statements must be JSON, as jsonencode gives."
  }
}

variable "path" {
  description = "The path, such as /shared/. It cannot change later."
  type        = string
  default     = null
}

variable "description" {
  description = "The role's description."
  type        = string
  default     = null
}

variable "max_session_duration" {
  description = "The longest session, in seconds."
  type        = number
  default     = null
}

variable "inline_policies" {
  description = "Inline policies, by name. Each as JSON. They are united with other consumers'."
  type        = map(string)
  default     = {}
  nullable    = false

  validation {
    condition     = alltrue([for entry in values(var.inline_policies) : entry == null || can(jsondecode(entry))])
    error_message = "Each of the inline_policies must be JSON, as jsonencode gives."
  }
}

variable "inline_policy" {
  description = "More inline policies, in the shape of aws_iam_role's blocks."
  type        = list(object({ name = string, policy = string }))
  default     = []
  nullable    = false
}

variable "managed_policy_arns" {
  description = "Managed policies to attach. They are united with other consumers'."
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
