# Starts a Kubernetes API server, installs a CRD that turns up late, and makes an object of it.
# Plain `terraform apply` cannot plan this. Run:
#
#   terraform init && ensured apply
#
# It needs etcd, kube-apiserver, openssl and curl on the PATH, and no registry.

variable "ports" {
  description = "Free ports on loopback."
  type        = object({ api = number, etcd = number, etcd_peer = number })
  default     = { api = 16443, etcd = 12379, etcd_peer = 12380 }
}

variable "folder" {
  description = "Where the cluster keeps its data. It must not exist yet, and a destroy deletes it."
  type        = string
  default     = "/tmp/staged-kubernetes"
}

# Stands for a cluster in a cloud. Its id, which only the apply knows, is its token.
resource "terraform_data" "cluster" {
  triggers_replace = [var.ports, var.folder]
  input            = { url = "https://127.0.0.1:${var.ports.api}", folder = var.folder }

  provisioner "local-exec" {
    command = "./cluster.sh start"
    environment = {
      FOLDER    = self.input.folder
      TOKEN     = self.id
      PORT      = var.ports.api
      ETCD      = "http://127.0.0.1:${var.ports.etcd}"
      PEER_ETCD = "http://127.0.0.1:${var.ports.etcd_peer}"
    }
  }

  provisioner "local-exec" {
    when        = destroy
    command     = "./cluster.sh stop"
    environment = { FOLDER = self.input.folder }
  }
}

# Stands for an operator's Helm release, which is done before the operator has installed its CRD.
resource "terraform_data" "operator" {
  triggers_replace = terraform_data.cluster.id

  provisioner "local-exec" {
    command     = "./cluster.sh operate </dev/null >/dev/null 2>&1 &"
    environment = { FOLDER = var.folder, TOKEN = terraform_data.cluster.id, PORT = var.ports.api }
  }
}

provider "kubernetes" {
  host                   = terraform_data.cluster.output.url
  token                  = terraform_data.cluster.id
  cluster_ca_certificate = file("${terraform_data.cluster.output.folder}/cert.pem")
}

resource "kubernetes_manifest" "widget" {
  manifest = {
    apiVersion = "example.com/v1"
    kind       = "Widget"
    metadata   = { name = "first", namespace = "default" }
    spec       = { size = 3 }
  }

  depends_on = [terraform_data.operator]
}
