# Written by `ensured modules`. Edits are lost at the next run.

variable "region" {
  description = "The region. The default is the account's."
  type        = string
  default     = null
}

variable "cloudwatch_role_arn" {
  description = "The ARN of the role with which API Gateway writes logs."
  type        = string
  default     = null
}
