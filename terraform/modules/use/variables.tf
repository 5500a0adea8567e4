# Written by `ensured modules`. Edits are lost at the next run.

variable "name" {
  description = "The name of what to use."
  type        = string

  validation {
    condition     = try(trimspace(var.name), "") != ""
    error_message = "The name is empty."
  }
}

variable "kind" {
  description = "The kind of what to use."
  type        = string
  default     = "published"
  nullable    = false
}

variable "region" {
  description = "The region, for regional kinds. The default is the account's."
  type        = string
  default     = null
}
