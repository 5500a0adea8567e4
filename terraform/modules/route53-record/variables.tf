# Written by `ensured modules`. Edits are lost at the next run.

variable "zone_id" {
  description = "The hosted zone's id."
  type        = string

  validation {
    condition     = try(trimspace(var.zone_id), "") != ""
    error_message = "The zone_id is empty."
  }
}

variable "name" {
  description = "The record's whole name, its zone included."
  type        = string

  validation {
    condition     = try(trimspace(var.name), "") != ""
    error_message = "The name is empty."
  }
}

variable "type" {
  description = "The record's type, such as TXT or CNAME."
  type        = string

  validation {
    condition     = try(trimspace(var.type), "") != ""
    error_message = "The type is empty."
  }
}

variable "ttl" {
  description = "How long resolvers keep it, in seconds. A new record gets 300."
  type        = number
  default     = null
}

variable "records" {
  description = "Its values. Text needs no quotes. They are united with other consumers'."
  type        = set(string)
  default     = []
  nullable    = false
}
