# Written by `ensured modules`. Edits are lost at the next run.

variable "policy_name" {
  description = "The policy's name."
  type        = string

  validation {
    condition     = try(trimspace(var.policy_name), "") != ""
    error_message = "The policy_name is empty."
  }
}

variable "region" {
  description = "The region. The default is the account's."
  type        = string
  default     = null
}

variable "policy_statements" {
  description = "Statements that let AWS services write to log groups, by a key of your own. Each as JSON. They are united with other consumers'."
  type        = map(string)
  default     = {}
  nullable    = false

  validation {
    condition     = alltrue([for entry in values(var.policy_statements) : entry == null || can(jsondecode(entry))])
    error_message = "Each of the policy_statements must be JSON, as jsonencode gives."
  }
}
