//! What some kinds need beside them for `--live`. A kind whose flags are not given is skipped.

use anyhow::{Context, Result};

#[derive(clap::Args)]
pub struct Beside {
    /// A hosted zone in which --live may try a TXT record
    #[arg(long, requires = "live", value_name = "ID/DOMAIN")]
    zone: Option<String>,
    /// A role that --live may give API Gateway for its logs, if the region has none. A second is tried after it
    #[arg(long, requires = "live", value_name = "ARN")]
    gateway_role: Vec<String>,
    /// A VPC in which --live may try a security group
    #[arg(long, requires = "live", value_name = "ID")]
    vpc: Option<String>,
    /// A listener on which --live may try a rule, for a host that no request names
    #[arg(long, requires = "live", value_name = "ARN")]
    listener: Option<String>,
    /// The target group that this rule forwards to
    #[arg(long, requires = "listener", value_name = "ARN")]
    target_group: Option<String>,
    /// Lets --live make an EKS cluster with this role. That takes about half an hour, and costs money
    #[arg(long, requires_all = ["live", "node_role", "subnet"], value_name = "ARN")]
    cluster_role: Option<String>,
    /// The role of that cluster's node group, which starts no node
    #[arg(long, requires = "cluster_role", value_name = "ARN")]
    node_role: Option<String>,
    /// Two subnets for that cluster, in different zones
    #[arg(long, requires = "cluster_role", value_name = "ID", num_args = 2)]
    subnet: Vec<String>,
}

impl Beside {
    /// By the words that stand for them in the samples.
    pub fn words(&self) -> Result<Vec<(&'static str, &str)>> {
        let form = "--zone must be ID/DOMAIN, as in Z0123456789ABC/example.com";
        let zone = (self.zone.as_deref()).map(|zone| zone.rsplit_once('/').context(form));
        let (zone, domain) = zone.transpose()?.unzip();
        let all = [
            (
                "gateway-role",
                self.gateway_role.first().map(String::as_str),
            ),
            (
                "second-gateway-role",
                self.gateway_role.last().map(String::as_str),
            ),
            ("vpc", self.vpc.as_deref()),
            ("listener", self.listener.as_deref()),
            ("target-group", self.target_group.as_deref()),
            ("cluster-role", self.cluster_role.as_deref()),
            ("node-role", self.node_role.as_deref()),
            ("subnet", self.subnet.first().map(String::as_str)),
            ("second-subnet", self.subnet.last().map(String::as_str)),
            ("zone", zone),
            ("domain", domain),
        ];
        Ok(Vec::from_iter(
            all.into_iter()
                .filter_map(|(word, value)| Some((word, value?.trim()))),
        ))
    }
}
