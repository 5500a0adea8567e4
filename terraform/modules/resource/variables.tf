# Written by `ensured modules`. Edits are lost at the next run.

variable "kind" {
  description = "The kind of resource, such as iam_role."
  type        = string

  validation {
    condition     = !startswith(var.kind, "aws_")
    error_message = "Kinds have no aws_ prefix: write iam_role, not aws_iam_role."
  }
}

variable "name" {
  description = "The resource's name."
  type        = string

  validation {
    condition     = try(trimspace(var.name), "") != ""
    error_message = "The name is empty."
  }
}

variable "region" {
  description = "The region, for regional kinds. The default is the account's."
  type        = string
  default     = null
}

variable "spec" {
  description = "An object with the kind's settings and parts. Without it this configuration only uses the resource."
  type        = any
  default     = null

  validation {
    condition     = var.spec == null || can(keys(var.spec))
    error_message = "The spec must be an object. Pass it as it is, without jsonencode."
  }
}
