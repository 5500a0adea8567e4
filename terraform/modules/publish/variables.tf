variable "name" {
  description = "The name that users ask for, such as prod/database."
  type        = string

  validation {
    condition     = can(regex("^[\\w./-]{1,256}$", trimspace(var.name)))
    error_message = "The name must be 1 to 256 ASCII letters, digits and _./-."
  }
}

variable "outputs" {
  description = "An object with the values to publish. They are not secret."
  type        = any
  default     = {}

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
}
