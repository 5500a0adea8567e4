# Written by `ensured modules`. Edits are lost at the next run.

variable "name" {
  description = "The cluster's name."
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

variable "role_arn" {
  description = "The ARN of the role with which EKS acts for the cluster. It cannot change later."
  type        = string
  default     = null
}

variable "access_config" {
  description = "authentication_mode: API, API_AND_CONFIG_MAP or CONFIG_MAP. It only moves towards API, which a new cluster has."
  type = object({
    authentication_mode = optional(string)
  })
  default = null
}

variable "kubernetes_version" {
  description = "The version of Kubernetes. It only goes up, by one at a time."
  type        = string
  default     = null
}

variable "vpc_config" {
  description = "subnet_ids: The control plane's subnets, in at least two zones. security_group_ids: More security groups for the control plane. endpoint_private_access: Whether the API server can be reached from within its VPC. endpoint_public_access: Whether it can be reached from the internet. public_access_cidrs: The ranges that may reach the public endpoint."
  type = object({
    subnet_ids              = optional(set(string))
    security_group_ids      = optional(set(string))
    endpoint_private_access = optional(bool)
    endpoint_public_access  = optional(bool)
    public_access_cidrs     = optional(set(string))
  })
  default = null
}

variable "enabled_cluster_log_types" {
  description = "The control plane's logs that go to CloudWatch."
  type        = set(string)
  default     = null
}

variable "kubernetes_network_config" {
  description = "ip_family: ipv4 or ipv6. It cannot change later. service_ipv4_cidr: The range for the addresses of Kubernetes services. It cannot change later."
  type = object({
    ip_family         = optional(string)
    service_ipv4_cidr = optional(string)
  })
  default = null
}

variable "encryption_key_arn" {
  description = "The ARN of a KMS key of your own for the cluster's data. It cannot change later."
  type        = string
  default     = null
}

variable "access_entries" {
  description = "Who may do what in the cluster, by a key of your own. A new cluster lets nobody in. They are united with other consumers'."
  type = map(object({
    principal_arn     = string
    kubernetes_groups = optional(set(string))
    user_name         = optional(string)
    policy_associations = optional(list(object({
      policy_arn = string
      type       = optional(string)
      namespaces = optional(set(string))
    })))
  }))
  default  = {}
  nullable = false
}

variable "node_groups" {
  description = "Managed node groups, by name. One changes in place where EKS can, and is else replaced with no gap. They are united with other consumers'."
  type = map(object({
    node_role_arn              = string
    subnet_ids                 = set(string)
    instance_types             = optional(list(string))
    ami_type                   = optional(string)
    capacity_type              = optional(string)
    disk_size                  = optional(number)
    min_size                   = number
    max_size                   = number
    desired_size               = optional(number)
    max_unavailable            = optional(number)
    max_unavailable_percentage = optional(number)
    version                    = optional(string)
    labels                     = optional(map(string))
    taints = optional(list(object({
      key    = string
      value  = optional(string)
      effect = string
    })))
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
