//! Each kind's calls to AWS.

#[cfg(feature = "apigateway")]
mod api_gateway_account;
#[cfg(feature = "ecr")]
mod ecr_repository;
#[cfg(feature = "eks")]
mod eks_cluster;
mod iam_instance_profile;
mod iam_oidc_provider;
mod iam_policy;
mod iam_role;
mod iam_service_linked_role;
#[cfg(feature = "kms")]
mod kms_key;
#[cfg(feature = "elb")]
mod lb_listener;
#[cfg(feature = "logs")]
mod log_group;
#[cfg(feature = "logs")]
mod log_resource_policy;
#[cfg(feature = "route53")]
mod route53_record;
#[cfg(feature = "s3")]
mod s3_bucket;
#[cfg(feature = "ec2")]
mod security_group;
#[cfg(feature = "sns")]
mod sns_topic;
#[cfg(feature = "sqs")]
mod sqs_queue;

use ensured_core::base::error::{Error, Result};
use ensured_core::model::kind::Kind;

use crate::Driver;

/// Fails for a kind that does not live in AWS, or whose service this build leaves out.
pub fn of(kind: &dyn Kind) -> Result<&'static dyn Driver> {
    Ok(match kind.schema().kind {
        #[cfg(feature = "ecr")]
        "ecr_repository" => &ecr_repository::EcrRepositoryDriver,
        "iam_instance_profile" => &iam_instance_profile::InstanceProfileDriver,
        "iam_oidc_provider" => &iam_oidc_provider::OidcProviderDriver,
        "iam_policy" => &iam_policy::IamPolicyDriver,
        "iam_role" => &iam_role::IamRoleDriver,
        "iam_service_linked_role" => &iam_service_linked_role::ServiceLinkedRoleDriver,
        #[cfg(feature = "logs")]
        "log_group" => &log_group::LogGroupDriver,
        #[cfg(feature = "kms")]
        "kms_key" => &kms_key::KmsKeyDriver,
        #[cfg(feature = "route53")]
        "route53_record" => &route53_record::Route53RecordDriver,
        #[cfg(feature = "s3")]
        "s3_bucket" => &s3_bucket::S3BucketDriver,
        #[cfg(feature = "sns")]
        "sns_topic" => &sns_topic::SnsTopicDriver,
        #[cfg(feature = "sqs")]
        "sqs_queue" => &sqs_queue::SqsQueueDriver,
        #[cfg(feature = "logs")]
        "log_resource_policy" => &log_resource_policy::LogResourcePolicyDriver,
        #[cfg(feature = "apigateway")]
        "api_gateway_account" => &api_gateway_account::ApiGatewayAccountDriver,
        #[cfg(feature = "ec2")]
        "security_group" => &security_group::SecurityGroupDriver,
        #[cfg(feature = "elb")]
        "lb_listener" => &lb_listener::LbListenerDriver,
        #[cfg(feature = "eks")]
        "eks_cluster" => &eks_cluster::EksClusterDriver,
        other => {
            let why = format!("this server was built without {other}. Use the default features.");
            return Err(Error::invalid("kind", why));
        }
    })
}
