variable "name" {
  description = "The role's name."
  type        = string

  validation {
    condition     = can(regex("^[\\w+=,.@-]{1,64}$", trimspace(var.name)))
    error_message = "The name must be 1 to 64 ASCII letters, digits and _+=,.@-."
  }
}

variable "assume_role_policy" {
  description = "The whole trust policy, as JSON. Consumers that trust different principals use trust_statements instead."
  type        = string
  default     = null

  validation {
    condition     = var.assume_role_policy == null || can(jsondecode(var.assume_role_policy))
    error_message = "The assume_role_policy must be JSON, as jsonencode gives."
  }
}

variable "trust_statements" {
  description = "Statements of the trust policy as JSON, by a key of your own: one statement, or a whole policy. They are united with other consumers'."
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

  validation {
    condition     = var.path == null || can(regex("^(/|/[!-~]+/)?$", var.path))
    error_message = "The path must start and end with /."
  }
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

  validation {
    condition     = var.max_session_duration == null ? true : var.max_session_duration >= 3600 && var.max_session_duration <= 43200
    error_message = "The max_session_duration must be from 3600 to 43200 seconds."
  }
}

variable "permissions_boundary" {
  description = "The ARN of the role's permissions boundary."
  type        = string
  default     = null

  validation {
    condition     = var.permissions_boundary == null || can(regex("^(arn:[^:]+:iam::[^:]+:policy/.+)?$", var.permissions_boundary))
    error_message = "The permissions_boundary must be a policy's ARN."
  }
}

variable "inline_policies" {
  description = "Inline policies as JSON, by name. They are united with other consumers'."
  type        = map(string)
  default     = {}
  nullable    = false

  validation {
    condition     = alltrue([for policy in values(var.inline_policies) : policy == null || can(jsondecode(policy))])
    error_message = "Each inline policy must be JSON, as jsonencode gives."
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
}

variable "tags" {
  description = "Tags, which are united with other consumers'."
  type        = map(string)
  default     = {}
}
