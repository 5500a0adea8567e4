# Written by `ensured modules`. Edits are lost at the next run.

variable "name" {
  description = "The repository's name."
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

variable "image_tag_mutability" {
  description = "MUTABLE or IMMUTABLE, or either with _WITH_EXCLUSION."
  type        = string
  default     = null
}

variable "image_tag_mutability_exclusions" {
  description = "Patterns such as dev-*, for the tags that a _WITH_EXCLUSION mutability treats the other way. They are united with other consumers'."
  type        = set(string)
  default     = []
  nullable    = false
}

variable "image_scanning_configuration" {
  description = "scan_on_push: Whether images are scanned when pushed."
  type = object({
    scan_on_push = optional(bool)
  })
  default = null
}

variable "lifecycle_policy" {
  description = "A whole lifecycle policy. Consumers that each have rules of their own use lifecycle_rules instead. As JSON."
  type        = string
  default     = null

  validation {
    condition     = var.lifecycle_policy == null || can(jsondecode(var.lifecycle_policy))
    error_message = "The lifecycle_policy must be JSON, as jsonencode gives."
  }
}

variable "lifecycle_rules" {
  description = "Rules of the lifecycle policy, by a key of your own. The registry numbers them. Each as JSON. They are united with other consumers'."
  type        = map(string)
  default     = {}
  nullable    = false

  validation {
    condition     = alltrue([for entry in values(var.lifecycle_rules) : entry == null || can(jsondecode(entry))])
    error_message = "Each of the lifecycle_rules must be JSON, as jsonencode gives."
  }
}

variable "encryption_configuration" {
  description = "encryption_type: AES256, KMS or KMS_DSSE. It cannot change later. kms_key: The ARN of the key that encrypts images. It cannot change later."
  type = object({
    encryption_type = optional(string)
    kms_key         = optional(string)
  })
  default = null
}

variable "policy_statements" {
  description = "Statements of its policy, by a key of your own. Each as JSON. They are united with other consumers'."
  type        = map(string)
  default     = {}
  nullable    = false

  validation {
    condition     = alltrue([for entry in values(var.policy_statements) : entry == null || can(jsondecode(entry))])
    error_message = "Each of the policy_statements must be JSON, as jsonencode gives."
  }
}

variable "tags" {
  description = "Tags. They are united with other consumers'."
  type        = map(string)
  default     = {}
  nullable    = false
}
