# Written by `ensured modules`. Edits are lost at the next run.

variable "name" {
  description = "The queue's name. One that ends in .fifo makes a FIFO queue."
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

variable "fifo_queue" {
  description = "It must agree with the name. It cannot change later."
  type        = bool
  default     = null
}

variable "content_based_deduplication" {
  description = "Whether FIFO tells duplicates by their body."
  type        = bool
  default     = null
}

variable "visibility_timeout_seconds" {
  description = "How long a received message stays hidden."
  type        = number
  default     = null
}

variable "message_retention_seconds" {
  description = "How long a message is kept. Shortening it drops messages."
  type        = number
  default     = null
}

variable "max_message_size" {
  description = "The largest message, in bytes."
  type        = number
  default     = null
}

variable "delay_seconds" {
  description = "How long a new message stays hidden."
  type        = number
  default     = null
}

variable "receive_wait_time_seconds" {
  description = "How long a receive waits for a message."
  type        = number
  default     = null
}

variable "redrive_policy" {
  description = "deadLetterTargetArn and maxReceiveCount. As JSON."
  type        = string
  default     = null

  validation {
    condition     = var.redrive_policy == null || can(jsondecode(var.redrive_policy))
    error_message = "The redrive_policy must be JSON, as jsonencode gives."
  }
}

variable "kms_master_key_id" {
  description = "The key that encrypts messages: its ARN, its id or an alias."
  type        = string
  default     = null
}

variable "sqs_managed_sse_enabled" {
  description = "Whether SQS encrypts with a key of its own."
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
