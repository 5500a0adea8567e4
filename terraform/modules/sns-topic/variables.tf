# Written by `ensured modules`. Edits are lost at the next run.

variable "name" {
  description = "The topic's name. One that ends in .fifo makes a FIFO topic."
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

variable "fifo_topic" {
  description = "It must agree with the name. It cannot change later."
  type        = bool
  default     = null
}

variable "content_based_deduplication" {
  description = "Whether FIFO tells duplicates by their body."
  type        = bool
  default     = null
}

variable "display_name" {
  description = "The sender that mail and text messages show."
  type        = string
  default     = null
}

variable "kms_master_key_id" {
  description = "The key that encrypts messages: its ARN, its id or an alias."
  type        = string
  default     = null
}

variable "signature_version" {
  description = "1 for SHA-1, or 2 for SHA-256."
  type        = number
  default     = null
}

variable "tracing_config" {
  description = "PassThrough or Active."
  type        = string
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

variable "subscriptions" {
  description = "The account's queues and functions that get its messages, by a key of your own. They are united with other consumers'."
  type = map(object({
    protocol             = string
    endpoint             = string
    raw_message_delivery = optional(bool)
    filter_policy        = optional(string)
    filter_policy_scope  = optional(string)
    redrive_policy       = optional(string)
  }))
  default  = {}
  nullable = false
}

variable "tags" {
  description = "Tags. They are united with other consumers'."
  type        = map(string)
  default     = {}
  nullable    = false
}
