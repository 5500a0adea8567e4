# One team's share of a cluster: its node group, its way in, and a namespace. Any number of teams
# can apply it, and the first makes the cluster. Plain `terraform apply` cannot plan this, as the
# cluster's address is unknown until it exists. Run:
#
#   terraform init && ensured apply
#
# On a real account, a cluster and its nodes cost money until `ensured delete` removes them.

variable "team" {
  description = "The team's name, which is also that of its node group and its namespace."
  type        = string
  default     = "web"
}

variable "subnet_ids" {
  description = "Subnets in at least two zones."
  type        = list(string)
}

variable "cluster_role_arn" {
  description = "The role with which EKS acts for the cluster."
  type        = string
}

variable "node_role_arn" {
  description = "The role of the team's nodes."
  type        = string
}

variable "admin_role_arn" {
  description = "The role that runs this configuration. A new cluster lets nobody else in."
  type        = string
}

variable "token_command" {
  description = "What prints a token for the cluster whose name is added to it."
  type        = list(string)
  default     = ["aws", "eks", "get-token", "--cluster-name"]
}

module "cluster" {
  source = "../../modules/eks-cluster"

  url      = var.ensured_url
  token    = var.ensured_token
  consumer = "prod/${var.team}"

  name       = "main"
  role_arn   = var.cluster_role_arn
  vpc_config = { subnet_ids = var.subnet_ids }

  node_groups = {
    (var.team) = {
      node_role_arn  = var.node_role_arn
      subnet_ids     = var.subnet_ids
      instance_types = ["m5.large"]
      min_size       = 1
      max_size       = 9
    }
  }

  access_entries = {
    deployer = {
      principal_arn       = var.admin_role_arn
      policy_associations = [{ policy_arn = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy", type = "cluster" }]
    }
  }
}

provider "kubernetes" {
  host                   = module.cluster.endpoint
  cluster_ca_certificate = base64decode(module.cluster.certificate_authority_data)

  exec {
    api_version = "client.authentication.k8s.io/v1beta1"
    command     = var.token_command[0]
    args        = concat(slice(var.token_command, 1, length(var.token_command)), [module.cluster.name])
  }
}

resource "kubernetes_manifest" "namespace" {
  manifest = {
    apiVersion = "v1"
    kind       = "Namespace"
    metadata   = { name = var.team }
  }
}
