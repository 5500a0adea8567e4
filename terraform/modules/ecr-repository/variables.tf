variable "name" {
  description = "The repository's name."
  type        = string

  validation {
    condition     = can(regex("^[a-z0-9][a-z0-9._/-]{1,255}$", trimspace(var.name)))
    error_message = "The name must be 2 to 256 lower-case letters, digits and ._/-."
  }
}

variable "region" {
  description = "The region. The default is the account's."
  type        = string
  default     = null
}

variable "image_tag_mutability" {
  description = "MUTABLE or IMMUTABLE, or either with _WITH_EXCLUSION."
  type        = string
  default     = null

  validation {
    condition     = var.image_tag_mutability == null || can(regex("^(?i)(IM)?MUTABLE(_WITH_EXCLUSION)?$", var.image_tag_mutability))
    error_message = "The image_tag_mutability must be MUTABLE or IMMUTABLE, or either with _WITH_EXCLUSION."
  }
}

variable "image_tag_mutability_exclusions" {
  description = "Patterns such as dev-*, for the tags that a _WITH_EXCLUSION mutability treats the other way."
  type        = set(string)
  default     = []
}

variable "image_scanning_configuration" {
  description = "Whether images are scanned when pushed."
  type        = object({ scan_on_push = bool })
  default     = null
}

variable "lifecycle_policy" {
  description = "The lifecycle policy, as JSON."
  type        = string
  default     = null

  validation {
    condition     = var.lifecycle_policy == null || can(jsondecode(var.lifecycle_policy))
    error_message = "The lifecycle_policy must be JSON, as jsonencode gives."
  }
}

variable "encryption_configuration" {
  description = "AES256, KMS or KMS_DSSE, and the key's ARN. Neither can change later."
  type        = object({ encryption_type = optional(string), kms_key = optional(string) })
  default     = null
}

variable "policy_statements" {
  description = "Statements of the repository's policy as JSON, by a key of your own: one statement, or a whole policy. They are united with other consumers'."
  type        = map(string)
  default     = {}
  nullable    = false

  validation {
    condition     = alltrue([for entry in values(var.policy_statements) : entry == null || can(jsondecode(entry))])
    error_message = "Each of the policy_statements must be JSON, as jsonencode gives."
  }
}

variable "tags" {
  description = "Tags, which are united with other consumers'."
  type        = map(string)
  default     = {}
}
