variable "name" {
  description = "The profile's name."
  type        = string

  validation {
    condition     = can(regex("^[\\w+=,.@-]{1,128}$", trimspace(var.name)))
    error_message = "The name must be 1 to 128 ASCII letters, digits and _+=,.@-."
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

  validation {
    condition     = var.path == null || can(regex("^(/|/[!-~]+/)?$", var.path))
    error_message = "The path must start and end with /."
  }
}

variable "tags" {
  description = "Tags, which are united with other consumers'."
  type        = map(string)
  default     = {}
}
