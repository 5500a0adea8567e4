# Written by `ensured modules`. Edits are lost at the next run.

variable "listener_arn" {
  description = "The listener's ARN."
  type        = string

  validation {
    condition     = try(trimspace(var.listener_arn), "") != ""
    error_message = "The listener_arn is empty."
  }
}

variable "region" {
  description = "The region. The default is the account's."
  type        = string
  default     = null
}

variable "rules" {
  description = "Rules that forward requests to a target group, by a key of your own. The registry puts the narrower first. They are united with other consumers'."
  type = map(object({
    host_headers     = optional(set(string))
    path_patterns    = optional(set(string))
    target_group_arn = string
    priority         = optional(number)
  }))
  default  = {}
  nullable = false
}
