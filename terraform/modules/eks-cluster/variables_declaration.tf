# Written by `ensured modules`. Edits are lost at the next run.

# How a spec is merged with other consumers'.

variable "spec_version" {
  description = "Raise it to change a field that others declare too. The highest version wins."
  type        = number
  default     = null

  validation {
    condition     = var.spec_version == null ? true : var.spec_version >= 1 && floor(var.spec_version) == var.spec_version
    error_message = "The spec_version must be a whole number, at least 1."
  }
}

variable "remove" {
  description = "Fields that must be absent, such as inline_policies.admin."
  type        = set(string)
  default     = []
}

variable "blueprint" {
  description = "A reviewed spec in the registry's configuration, in place of one here."
  type        = string
  default     = null
}

variable "take_over" {
  description = "Lets the registry change a resource or a part that it found and did not make."
  type        = bool
  default     = false
}

variable "owners" {
  description = "Globs of the consumers whose consent others need. The default is the one that creates the resource or takes it over."
  type        = set(string)
  default     = null
}

variable "allow" {
  description = "What other consumers may declare without asking. It counts only from an owner."
  type        = any
  default     = null
}

variable "on_release" {
  description = "keep holds entries after a destroy, and remove takes every part off at once. By default, only entries go at once."
  type        = string
  default     = null

  validation {
    condition     = var.on_release == null || can(regex("^(?i)\\s*(keep|remove|)\\s*$", var.on_release))
    error_message = "The on_release must be keep or remove."
  }
}

variable "create_during_plan" {
  description = "Creates or changes the resource while planning, for a provider that needs it then. A plan is no longer free of effects."
  type        = bool
  default     = false
  nullable    = false
}

locals {
  options = {
    spec_version       = var.spec_version
    remove             = var.remove
    blueprint          = var.blueprint
    take_over          = var.take_over
    owners             = var.owners
    allow              = var.allow
    on_release         = var.on_release
    create_during_plan = var.create_during_plan
  }
}
