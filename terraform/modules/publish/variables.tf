# Written by `ensured modules`. Edits are lost at the next run.

variable "name" {
  description = "The name that users ask for, such as prod/database."
  type        = string

  validation {
    condition     = try(trimspace(var.name), "") != ""
    error_message = "The name is empty."
  }
}

variable "outputs" {
  description = "An object with the values to publish. They are not secret."
  type        = any
  default     = {}
  nullable    = false

  validation {
    condition     = can(keys(var.outputs))
    error_message = "The outputs must be an object."
  }
}

variable "ready_when" {
  description = "Holds users back until a probe from the registry's configuration passes. `json` is what the body must contain."
  type = object({
    probe  = string
    path   = optional(string)
    status = optional(number)
    json   = optional(any)
  })
  default = null
}

variable "take_over" {
  description = "Become the publisher in another consumer's place."
  type        = bool
  default     = false
  nullable    = false
}
