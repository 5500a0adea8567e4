# kubernetes_manifest needs its type to exist while planning. The cluster comes from KUBE_CONFIG_PATH.

terraform {
  required_providers {
    kubernetes = { source = "hashicorp/kubernetes" }
  }
}

module "crd" {
  source = "../../../modules/use"

  url      = var.ensured_url
  token    = var.ensured_token
  consumer = "prod/widgets"

  name = "prod/widget-crd"
  wait = 600
}

resource "kubernetes_manifest" "widget" {
  manifest = {
    # Using an output is what makes the plan wait.
    apiVersion = module.crd.outputs.api_version
    kind       = "Widget"
    metadata   = { name = "first", namespace = "default" }
    spec       = { size = 3 }
  }
}
