# Written by `ensured modules`. Edits are lost at the next run.

variable "name" {
  description = "The profile's name."
  type        = string

  validation {
    condition     = try(trimspace(var.name), "") != ""
    error_message = "The name is empty."
  }
}

variable "role" {
  description = "The name of the role that it holds."
  type        = string
  default     = null
}

variable "path" {
  description = "The path, such as /shared/. It cannot change later."
  type        = string
  default     = null
}

variable "tags" {
  description = "Tags. They are united with other consumers'."
  type        = map(string)
  default     = {}
  nullable    = false
}
