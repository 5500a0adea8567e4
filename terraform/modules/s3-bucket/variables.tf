# Written by `ensured modules`. Edits are lost at the next run.

variable "bucket" {
  description = "The bucket's name."
  type        = string

  validation {
    condition     = try(trimspace(var.bucket), "") != ""
    error_message = "The bucket is empty."
  }
}

variable "region" {
  description = "The region. The default is the account's."
  type        = string
  default     = null
}

variable "block_public_access" {
  description = "All four of S3's blocks on public access."
  type        = bool
  default     = null
}

variable "versioning" {
  description = "Whether versions are kept. False suspends it."
  type        = bool
  default     = null
}

variable "sse_algorithm" {
  description = "AES256, aws:kms or aws:kms:dsse."
  type        = string
  default     = null
}

variable "kms_key_id" {
  description = "The key for aws:kms: its ARN, its id or an alias."
  type        = string
  default     = null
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

variable "eventbridge" {
  description = "Whether all events also go to EventBridge."
  type        = bool
  default     = null
}

variable "notifications" {
  description = "Where events go, by a key of your own. No event may match two. They are united with other consumers'."
  type = map(object({
    queue_arn           = optional(string)
    topic_arn           = optional(string)
    lambda_function_arn = optional(string)
    events              = set(string)
    filter_prefix       = optional(string)
    filter_suffix       = optional(string)
  }))
  default  = {}
  nullable = false
}

variable "lifecycle_rules" {
  description = "Lifecycle rules, by a key of your own. They act on other consumers' objects too. They are united with other consumers'."
  type = map(object({
    status                       = optional(string)
    prefix                       = optional(string)
    tags                         = optional(map(string))
    object_size_greater_than     = optional(number)
    object_size_less_than        = optional(number)
    expiration_days              = optional(number)
    expiration_date              = optional(string)
    expired_object_delete_marker = optional(bool)
    transitions = optional(list(object({
      days          = optional(number)
      date          = optional(string)
      storage_class = string
    })))
    noncurrent_expiration_days = optional(number)
    newer_noncurrent_versions  = optional(number)
    noncurrent_transitions = optional(list(object({
      days                      = number
      newer_noncurrent_versions = optional(number)
      storage_class             = string
    })))
    abort_incomplete_multipart_upload_days = optional(number)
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
