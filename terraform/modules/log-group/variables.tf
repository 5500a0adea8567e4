# Written by `ensured modules`. Edits are lost at the next run.

variable "name" {
  description = "The log group's name."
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

variable "retention_in_days" {
  description = "How long events are kept, 0 for ever. Shortening it deletes events."
  type        = number
  default     = null
}

variable "kms_key_id" {
  description = "The ARN of the key that encrypts new events."
  type        = string
  default     = null
}

variable "tags" {
  description = "Tags. They are united with other consumers'."
  type        = map(string)
  default     = {}
  nullable    = false
}
