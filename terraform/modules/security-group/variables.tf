# Written by `ensured modules`. Edits are lost at the next run.

variable "vpc_id" {
  description = "The VPC's id."
  type        = string

  validation {
    condition     = try(trimspace(var.vpc_id), "") != ""
    error_message = "The vpc_id is empty."
  }
}

variable "name" {
  description = "The group's name."
  type        = string

  validation {
    condition     = try(trimspace(var.name), "") != ""
    error_message = "The name is empty."
  }
}

variable "region" {
  description = "The region. The default is the account's."
  type        = string
  default     = null
}

variable "description" {
  description = "The group's description. It cannot change later."
  type        = string
  default     = null
}

variable "ingress_rules" {
  description = "What may come in, by a key of your own. The same rule under two keys is one rule. They are united with other consumers'."
  type = map(object({
    ip_protocol                  = string
    from_port                    = optional(number)
    to_port                      = optional(number)
    cidr_ipv4                    = optional(string)
    cidr_ipv6                    = optional(string)
    referenced_security_group_id = optional(string)
    prefix_list_id               = optional(string)
    description                  = optional(string)
  }))
  default  = {}
  nullable = false
}

variable "egress_rules" {
  description = "What may go out, in the same way. A new group lets nothing out. They are united with other consumers'."
  type = map(object({
    ip_protocol                  = string
    from_port                    = optional(number)
    to_port                      = optional(number)
    cidr_ipv4                    = optional(string)
    cidr_ipv6                    = optional(string)
    referenced_security_group_id = optional(string)
    prefix_list_id               = optional(string)
    description                  = optional(string)
  }))
  default  = {}
  nullable = false
}

variable "tags" {
  description = "Tags. They are united with other consumers'."
  type        = map(string)
  default     = {}
  nullable    = false
}
