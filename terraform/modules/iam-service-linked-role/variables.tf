variable "aws_service_name" {
  description = "The service, such as ecs.amazonaws.com."
  type        = string

  validation {
    condition     = strcontains(var.aws_service_name, ".")
    error_message = "Give the service's full name, such as ecs.amazonaws.com."
  }
}

variable "description" {
  description = "The role's description."
  type        = string
  default     = null
}
