//! The kinds, each described once. CONTRIBUTING.md says how to add one.

pub mod api_gateway_account;
pub mod ecr_repository;
pub mod eks_cluster;
pub mod iam_instance_profile;
pub mod iam_oidc_provider;
pub mod iam_policy;
pub mod iam_role;
pub mod iam_service_linked_role;
pub mod kms_key;
pub mod lb_listener;
pub mod log_group;
pub mod log_resource_policy;
pub mod published;
pub mod route53_record;
pub mod s3_bucket;
pub mod security_group;
pub mod sns_topic;
pub mod sought;
pub mod sqs_queue;

pub mod iam;
pub mod mentions;
mod passed_roles;
mod readers;
mod resource_policy;
pub mod samples;
mod secrets;
mod tags;

use crate::base::error::{Error, Result};
use crate::base::words;
use crate::model::kind::Kind;

pub static ALL: &[&dyn Kind] = &[
    &iam_role::IamRole,
    &iam_policy::IamPolicy,
    &iam_instance_profile::InstanceProfile,
    &iam_oidc_provider::OidcProvider,
    &iam_service_linked_role::ServiceLinkedRole,
    &ecr_repository::EcrRepository,
    &log_group::LogGroup,
    &s3_bucket::S3Bucket,
    &sqs_queue::SqsQueue,
    &sns_topic::SnsTopic,
    &kms_key::KmsKey,
    &route53_record::Route53Record,
    &log_resource_policy::LogResourcePolicy,
    &api_gateway_account::ApiGatewayAccount,
    &security_group::SecurityGroup,
    &lb_listener::LbListener,
    &eks_cluster::EksCluster,
    &published::Published,
];

pub fn names() -> Vec<&'static str> {
    ALL.iter().map(|kind| kind.schema().kind).collect()
}

pub fn find(typed: &str) -> Result<&'static dyn Kind> {
    let found = ALL
        .iter()
        .copied()
        .find(|kind| kind.schema().kind == typed.trim());
    found.ok_or_else(|| {
        let why = match of_provider_type(typed) {
            Some(kind) => format!(
                "unknown kind `{typed}`; did you mean `{}`?",
                kind.schema().kind
            ),
            None => words::unknown("kind", typed, names()),
        };
        Error::invalid("kind", why)
    })
}

/// The kind that the `aws` provider calls `resource_type`.
pub fn of_provider_type(resource_type: &str) -> Option<&'static dyn Kind> {
    ALL.iter().copied().find(|kind| {
        kind.schema()
            .terraform
            .as_ref()
            .is_some_and(|form| form.resource == resource_type)
    })
}
