variable "zone_id" {
  description = "The hosted zone's id."
  type        = string
}

variable "name" {
  description = "The record's whole name, its zone included."
  type        = string
}

variable "type" {
  description = "The record's type, such as TXT or CNAME."
  type        = string
}

variable "ttl" {
  description = "How long resolvers keep it, in seconds. A new record gets 300."
  type        = number
  default     = null
}

variable "records" {
  description = "Values, which are united with other consumers'. Text needs no quotes."
  type        = set(string)
  default     = []
}
