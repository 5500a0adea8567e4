//! The calls for `eks_cluster`.

mod access;
mod group_writes;
mod groups;
mod progress;
mod settings;

use async_trait::async_trait;
use aws_sdk_eks::Client;
use aws_sdk_eks::types::{
    Cluster, ClusterStatus, CreateAccessConfigRequest, EncryptionConfig,
    KubernetesNetworkConfigRequest, NodegroupStatus, Provider, VpcConfigRequest,
};
use ensured_core::base::words::bare;
use ensured_core::kinds::eks_cluster::{
    ACCESS_ENTRIES, ClusterField, KEY_ARN, MODE, SCHEMA, outputs,
};
use ensured_core::model::kind::CloudUser;
use ensured_core::model::object::Object;
use ensured_core::model::values::Values;
use ensured_core::rules::writes::FieldWrite;
use serde_json::Value;

use crate::rights::{Reach, allow};
use crate::{CloudError, Driver, Fault, OrMissing, Outcome, Session, tags};
use progress::{IN_USE, Progress, failure};
use settings::texts;

const CREATING: &str = "creating the cluster";
const DELETING: &str = "deleting the cluster";

pub struct EksClusterDriver;

async fn describe(aws: &Session, name: &str) -> Outcome<Cluster> {
    let request = aws.client(Client::new).describe_cluster().name(name);
    let answer = aws
        .call("eks:DescribeCluster", || request.clone().send())
        .await?;
    Ok(answer.cluster.unwrap_or_else(|| Cluster::builder().build()))
}

async fn staying(aws: &Session, cluster: &str) -> Outcome<Vec<groups::Group>> {
    let mut all = groups::read(aws, cluster, &groups::names(aws, cluster).await?).await?;
    all.retain(|it| !it.is(NodegroupStatus::Deleting));
    Ok(all)
}

/// EKS has several ways to say that it cannot use a role, and says them of a new one too.
fn may_be_new_role(error: &CloudError) -> bool {
    error.code == "InvalidParameterException" && error.message.to_lowercase().contains("role")
}

#[async_trait]
impl Driver for EksClusterDriver {
    fn cost_of_look(&self, last: Option<&Object>) -> (&'static str, u32) {
        let parts = last.map_or(0, |it| {
            2 * (it.part_details.len() + it.values.parts(ACCESS_ENTRIES).count())
        });
        ("eks", 3 + parts as u32)
    }

    async fn observe(
        &self,
        aws: &Session,
        name: &str,
        _arn: Option<&str>,
    ) -> Outcome<Option<Object>> {
        let reading = async {
            let cluster = describe(aws, name).await?;
            let chosen = [
                cluster.endpoint(),
                cluster.certificate_authority().and_then(|it| it.data()),
                cluster.identity().and_then(|it| it.oidc()?.issuer()),
                cluster
                    .resources_vpc_config()
                    .and_then(|it| it.cluster_security_group_id()),
            ];
            let mut object = Object {
                name: name.to_owned(),
                unique_id: cluster
                    .created_at()
                    .map(ToString::to_string)
                    .unwrap_or_default(),
                outputs: outputs(cluster.arn().unwrap_or_default(), name, chosen).into(),
                not_ready: !matches!(
                    cluster.status(),
                    Some(ClusterStatus::Active | ClusterStatus::Updating)
                ),
                halt: cluster
                    .status()
                    .and_then(|it| ensured_core::kinds::eks_cluster::halt(it.as_str())),
                ..Default::default()
            };
            settings::note(&mut object, &cluster);
            tags::note(&mut object, &SCHEMA, cluster.tags().into_iter().flatten());
            if !object.not_ready {
                groups::note(aws, &mut object).await?;
                if object.values.text(MODE) != Some("CONFIG_MAP") {
                    access::note(aws, &mut object).await?;
                }
            }
            Ok(object)
        };
        reading.await.or_missing()
    }

    async fn create(&self, aws: &Session, name: &str, values: &Values) -> Outcome<()> {
        let text = |field| values.text(field).map(str::to_owned);
        let vpc = (VpcConfigRequest::builder().set_subnet_ids(texts(values, "subnet_ids")))
            .set_security_group_ids(texts(values, "security_group_ids"))
            .set_public_access_cidrs(texts(values, "public_access_cidrs"))
            .set_endpoint_private_access(values.get("endpoint_private_access").as_bool())
            .set_endpoint_public_access(values.get("endpoint_public_access").as_bool());
        let network = (KubernetesNetworkConfigRequest::builder()
            .set_service_ipv4_cidr(text("service_ipv4_cidr")))
        .set_ip_family(values.text("ip_family").map(Into::into));
        // Else the service's own role would be the cluster's administrator.
        let access = (CreateAccessConfigRequest::builder()
            .bootstrap_cluster_creator_admin_permissions(false))
        .authentication_mode(values.text(MODE).unwrap_or("API").into());
        let encryption = values.text(KEY_ARN).map(|key| {
            vec![
                EncryptionConfig::builder()
                    .provider(Provider::builder().key_arn(key).build())
                    .build(),
            ]
        });
        let request = (aws.client(Client::new).create_cluster().name(name))
            .set_role_arn(text("role_arn"))
            .set_version(text("version"))
            .resources_vpc_config(vpc.build())
            .kubernetes_network_config(network.build())
            .access_config(access.build())
            .logging(settings::logging(values))
            .set_encryption_config(encryption);
        let request =
            tags::pairs(values).fold(request, |request, (key, value)| request.tags(key, value));
        match aws
            .call_through_lag("eks:CreateCluster", may_be_new_role, || {
                request.clone().send()
            })
            .await
        {
            Err(error) if error.code == IN_USE => Err(CloudError {
                fault: Fault::Exists,
                ..error
            }),
            answer => answer.map(drop),
        }
    }

    async fn check_made(&self, aws: &Session, object: &Object) -> Outcome<()> {
        let cluster = describe(aws, &object.name).await?;
        match cluster.status() {
            Some(ClusterStatus::Active | ClusterStatus::Updating) => Ok(()),
            Some(ClusterStatus::Failed | ClusterStatus::Deleting) => {
                let issues = cluster.health().map(|it| it.issues()).unwrap_or_default();
                Err(failure(
                    CREATING,
                    issues.iter().filter_map(|it| it.message()),
                ))
            }
            _ => Err(Progress::default().waiting(CREATING)),
        }
    }

    async fn write(&self, aws: &Session, object: &Object, write: &FieldWrite<'_>) -> Outcome<()> {
        use ClusterField::*;
        let name = &object.name;
        match write.field() {
            Role | IpFamily | ServiceRange | Key => Err(CloudError::immutable(write)),
            Mode | Version | Subnets | SecurityGroups | PublicRanges | Private | Public | Logs => {
                settings::write(aws, name, write).await
            }
            AccessEntries => access::write(aws, name, write).await,
            NodeGroups => group_writes::write(aws, name, write).await,
            Tags => {
                let eks = aws.client(Client::new);
                for (key, value) in write.parts() {
                    if value.is_null() {
                        let request = eks
                            .untag_resource()
                            .resource_arn(object.arn())
                            .tag_keys(key);
                        aws.change("eks:UntagResource", || request.clone().send())
                            .await?;
                    } else {
                        let request = eks
                            .tag_resource()
                            .resource_arn(object.arn())
                            .tags(key, bare(value));
                        aws.change("eks:TagResource", || request.clone().send())
                            .await?;
                    }
                }
                Ok(())
            }
        }
    }

    /// A delete takes along only the groups that the registry has made.
    async fn users(&self, aws: &Session, object: &Object) -> Outcome<Vec<CloudUser>> {
        if object.not_ready {
            return Ok(Vec::new());
        }
        let listing = async {
            let all = staying(aws, &object.name).await?.into_iter();
            let foreign = all
                .filter(|it| !it.is_tagged())
                .map(|it| CloudUser::new("node group", it.name));
            let request = aws
                .client(Client::new)
                .list_fargate_profiles()
                .cluster_name(&object.name);
            let profiles = aws
                .call("eks:ListFargateProfiles", || request.clone().send())
                .await?;
            let profiles = profiles
                .fargate_profile_names()
                .iter()
                .map(|it| CloudUser::new("Fargate profile", it));
            Ok(foreign.chain(profiles).collect())
        };
        Ok(listing.await.or_missing()?.unwrap_or_default())
    }

    async fn delete(&self, aws: &Session, object: &Object) -> Outcome<()> {
        let (name, mut progress) = (&object.name, Progress::default());
        while let Some(cluster) = describe(aws, name).await.or_missing()? {
            // One that has been made since is somebody else's.
            if cluster
                .created_at()
                .is_some_and(|it| it.to_string() != object.unique_id)
            {
                break;
            }
            if cluster.status() == Some(&ClusterStatus::Deleting) {
                return Err(progress.waiting(DELETING));
            }
            let request = aws.client(Client::new).delete_cluster().name(name);
            match aws
                .call("eks:DeleteCluster", || request.clone().send())
                .await
                .or_missing()
            {
                // What is not on its way out would be waited for in vain.
                Err(error)
                    if error.code == IN_USE
                        && !(staying(aws, name).await?.is_empty()
                            && self.users(aws, object).await?.is_empty()) =>
                {
                    return Err(error);
                }
                answer => progress.take(DELETING, answer.map(|_| None))?,
            }
        }
        Ok(())
    }

    async fn list(&self, aws: &Session) -> Outcome<Vec<String>> {
        let eks = aws.client(Client::new);
        let send = |token| eks.list_clusters().set_next_token(token).send();
        aws.pages("eks:ListClusters", send, |page| {
            (page.clusters.unwrap_or_default(), page.next_token)
        })
        .await
    }

    fn rights(&self, reach: &Reach) -> Vec<Value> {
        let actions = "DescribeCluster DescribeUpdate UpdateClusterConfig UpdateClusterVersion DeleteCluster TagResource UntagResource \
            ListFargateProfiles ListNodegroups DescribeNodegroup CreateNodegroup UpdateNodegroupConfig UpdateNodegroupVersion \
            DeleteNodegroup ListAccessEntries DescribeAccessEntry CreateAccessEntry UpdateAccessEntry DeleteAccessEntry \
            ListAssociatedAccessPolicies AssociateAccessPolicy DisassociateAccessPolicy";
        let linked = reach.account.arn("iam", None, "role/aws-service-role/eks*");
        // EKS makes the calls to other services in its caller's name.
        vec![
            allow("ClustersAdd", "eks", "CreateCluster ListClusters", "*"),
            allow(
                "Clusters",
                "eks",
                actions,
                reach.account.arn("eks", Some("*"), "*"),
            ),
            reach.passing("ClusterRoles", "eks.amazonaws.com"),
            allow(
                "ClusterRolesRead",
                "iam",
                "GetRole ListAttachedRolePolicies",
                "*",
            ),
            allow(
                "ClusterServiceRoles",
                "iam",
                "CreateServiceLinkedRole",
                linked,
            ),
            allow("ClusterSubnets", "ec2", "DescribeSubnets", "*"),
        ]
    }
}
