variable "name" {
  description = "The log group's name."
  type        = string

  validation {
    condition     = can(regex("^[\\w./#-]{1,512}$", trimspace(var.name)))
    error_message = "The name must be 1 to 512 ASCII letters, digits and _./#-."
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

  validation {
    condition     = var.retention_in_days == null ? true : var.retention_in_days >= 0 && var.retention_in_days <= 3653
    error_message = "The retention_in_days must be from 0 to 3653."
  }
}

variable "kms_key_id" {
  description = "The ARN of the key that encrypts new events."
  type        = string
  default     = null
}

variable "tags" {
  description = "Tags, which are united with other consumers'."
  type        = map(string)
  default     = {}
}
