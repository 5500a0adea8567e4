# Written by `ensured modules`. Edits are lost at the next run.

variable "aws_service_name" {
  description = "The service, such as ecs.amazonaws.com."
  type        = string

  validation {
    condition     = try(trimspace(var.aws_service_name), "") != ""
    error_message = "The aws_service_name is empty."
  }
}

variable "description" {
  description = "The role's description."
  type        = string
  default     = null
}
