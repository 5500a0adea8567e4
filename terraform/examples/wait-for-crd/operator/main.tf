# Stands for the configuration that installs an operator, which adds its CRD some time later.
# The registry's configuration names the cluster:
#
#   [probes.cluster]
#   url        = "https://cluster.example.com:6443/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
#   ca_file    = "/etc/ensured/cluster-ca.pem"
#   token_file = "/etc/ensured/cluster-token"

module "crd" {
  source = "../../../modules/publish"

  url      = var.ensured_url
  token    = var.ensured_token
  consumer = "prod/operator"

  name    = "prod/widget-crd"
  outputs = { api_version = "example.com/v1" }

  ready_when = {
    probe = "cluster"
    path  = "widgets.example.com"
    json  = { status = { conditions = [{ type = "Established", status = "True" }] } }
  }
}
