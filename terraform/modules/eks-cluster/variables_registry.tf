# Written by `ensured modules`. Edits are lost at the next run.

# How to reach the registry, and as whom.

variable "url" {
  description = "The registry's URL."
  type        = string

  validation {
    condition     = can(regex("^https?://[^/?#]+[^?#]*$", trimspace(var.url)))
    error_message = "The URL must start with https:// or http://, as in https://ensured.example.com."
  }
}

variable "token" {
  description = "A registry token. It stays out of the state, though a saved plan holds it like any variable. A destroy reads it from ENSURED_TOKEN instead."
  type        = string
  sensitive   = true

  validation {
    condition     = try(trimspace(var.token), "") != ""
    error_message = "The token is empty."
  }
}

variable "consumer" {
  description = "The name of this root configuration and its state, such as prod/orders."
  type        = string

  validation {
    condition     = try(trimspace(var.consumer), "") != ""
    error_message = "The consumer is empty. Name this root configuration, as in prod/orders."
  }
}

variable "via" {
  description = "Tells apart two uses of one resource by one consumer."
  type        = string
  default     = null
}

variable "account" {
  description = "An account's name in the registry's configuration. The default is the registry's own."
  type        = string
  default     = null
}

variable "source_labels" {
  description = "Labels for the dependency report, such as owner and repository. The API calls them `source`."
  type        = map(string)
  default     = {}
}

variable "wait" {
  description = "Seconds to wait for a resource that someone else creates or publishes, or for an approval."
  type        = number
  default     = 0
  nullable    = false

  validation {
    condition     = var.wait >= 0 && var.wait <= 900 && floor(var.wait) == var.wait
    error_message = "The wait must be whole seconds from 0 to 900."
  }
}

variable "refresh" {
  description = "Has the registry look at AWS on every plan, and not reuse a recent observation."
  type        = bool
  default     = false
}

variable "ignore_warnings" {
  description = "Codes of warnings that plans need not show, such as behind."
  type        = set(string)
  default     = []
  nullable    = false
}

variable "timeout" {
  description = "Seconds that one request may take, on top of `wait`."
  type        = number
  default     = 180
  nullable    = false

  validation {
    condition     = var.timeout >= 1 && floor(var.timeout) == var.timeout
    error_message = "The timeout must be whole seconds, at least 1."
  }
}

variable "retries" {
  description = "How often to repeat a request that got no answer, a 429 or a 5xx."
  type        = number
  default     = 10
  nullable    = false

  validation {
    condition     = var.retries >= 0 && floor(var.retries) == var.retries
    error_message = "The retries must be a whole number, at least 0."
  }
}

variable "ca_cert_pem" {
  description = "The certificate authority of the registry's TLS certificate, if the system does not know it."
  type        = string
  default     = null
}
