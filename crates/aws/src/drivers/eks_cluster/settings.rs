//! A cluster's own settings.

use aws_sdk_eks::Client;
use aws_sdk_eks::types::{
    Cluster, ClusterStatus, LogSetup, Logging, UpdateAccessConfigRequest, VpcConfigRequest,
};
use ensured_core::base::input::as_list;
use ensured_core::base::words::bare;
use ensured_core::kinds::eks_cluster::{ClusterField, KEY_ARN, LOG_TYPES, MODE, SCHEMA};
use ensured_core::model::object::Object;
use ensured_core::model::values::Values;
use ensured_core::rules::writes::FieldWrite;
use serde_json::{Value, json};

use super::describe;
use super::progress::Progress;
use crate::{Outcome, Session};

fn sorted<T: AsRef<str>>(all: impl IntoIterator<Item = T>) -> Value {
    let mut all = Vec::from_iter(all.into_iter().map(|it| it.as_ref().to_owned()));
    all.sort();
    (!all.is_empty()).then_some(all).into()
}

pub fn note(object: &mut Object, cluster: &Cluster) {
    let (vpc, network) = (
        cluster.resources_vpc_config(),
        cluster.kubernetes_network_config(),
    );
    let logs = cluster
        .logging()
        .map(Logging::cluster_logging)
        .unwrap_or_default();
    let logs = logs
        .iter()
        .filter(|it| it.enabled() == Some(true))
        .flat_map(LogSetup::types);
    let mode = cluster
        .access_config()
        .and_then(|it| it.authentication_mode());
    let key = cluster
        .encryption_config()
        .iter()
        .find_map(|it| it.provider()?.key_arn());
    for (name, value) in [
        ("role_arn", json!(cluster.role_arn())),
        (MODE, json!(mode.map_or("CONFIG_MAP", |it| it.as_str()))),
        ("version", json!(cluster.version())),
        (
            "subnet_ids",
            sorted(vpc.iter().flat_map(|it| it.subnet_ids())),
        ),
        (
            "security_group_ids",
            sorted(vpc.iter().flat_map(|it| it.security_group_ids())),
        ),
        (
            "public_access_cidrs",
            sorted(vpc.iter().flat_map(|it| it.public_access_cidrs())),
        ),
        (
            "endpoint_private_access",
            json!(vpc.map(|it| it.endpoint_private_access())),
        ),
        (
            "endpoint_public_access",
            json!(vpc.map(|it| it.endpoint_public_access())),
        ),
        ("enabled_cluster_log_types", sorted(logs)),
        (
            "ip_family",
            json!(network.and_then(|it| Some(it.ip_family()?.as_str()))),
        ),
        (
            "service_ipv4_cidr",
            json!(network.and_then(|it| it.service_ipv4_cidr())),
        ),
        (KEY_ARN, json!(key)),
    ] {
        object.values.set(&SCHEMA, name, value);
    }
    let encryption =
        key.map(|key| json!([{"provider": [{"key_arn": key}], "resources": ["secrets"]}]));
    object.note_other("aws_eks_cluster.encryption_config", encryption, Value::Null);
}

pub fn texts(values: &Values, name: &str) -> Option<Vec<String>> {
    let all = as_list(values.get(name))
        .iter()
        .map(|it| bare(it).to_owned());
    values.has(name).then(|| all.collect())
}

/// A type that a call leaves out stays as it is.
pub fn logging(values: &Values) -> Logging {
    let on = texts(values, "enabled_cluster_log_types").unwrap_or_default();
    let setups = [true, false].into_iter().filter_map(|is_on| {
        let types = LOG_TYPES
            .into_iter()
            .filter(|it| on.iter().any(|on| on == it) == is_on);
        let types = Some(Vec::from_iter(types.map(Into::into))).filter(|it| !it.is_empty())?;
        Some(
            LogSetup::builder()
                .enabled(is_on)
                .set_types(Some(types))
                .build(),
        )
    });
    Logging::builder()
        .set_cluster_logging(Some(setups.collect()))
        .build()
}

/// EKS takes one sort of change in a call.
pub async fn write(aws: &Session, name: &str, write: &FieldWrite<'_>) -> Outcome<()> {
    let (mut progress, step) = (
        Progress::read(write.token),
        format!("changing `{}`", write.name()),
    );
    progress.await_update(aws, name).await?;
    if progress.has_taken(&step) {
        return Ok(());
    }
    let (cluster, mut shown) = (describe(aws, name).await?, Object::default());
    if cluster.status() == Some(&ClusterStatus::Updating) {
        return Err(progress.waiting("updating the cluster"));
    }
    note(&mut shown, &cluster);
    // EKS refuses an update that changes nothing.
    if write
        .changes
        .iter()
        .all(|it| it.shows_in(&SCHEMA, &shown.values))
    {
        return Ok(());
    }
    let (eks, wanted) = (
        aws.client(Client::new),
        shown.values.after(&SCHEMA, write.changes),
    );
    let (request, vpc) = (
        eks.update_cluster_config().name(name),
        VpcConfigRequest::builder(),
    );
    let request = match write.field() {
        ClusterField::Version => None,
        ClusterField::Mode => {
            let mode = UpdateAccessConfigRequest::builder()
                .set_authentication_mode(wanted.text(MODE).map(Into::into));
            Some(request.access_config(mode.build()))
        }
        ClusterField::Logs => Some(request.logging(logging(&wanted))),
        ClusterField::Subnets | ClusterField::SecurityGroups => {
            let groups = texts(&wanted, "security_group_ids").unwrap_or_default();
            let vpc = vpc
                .set_subnet_ids(texts(&wanted, "subnet_ids"))
                .set_security_group_ids(Some(groups));
            Some(request.resources_vpc_config(vpc.build()))
        }
        _ => {
            let vpc = (vpc.set_public_access_cidrs(texts(&wanted, "public_access_cidrs")))
                .set_endpoint_private_access(wanted.get("endpoint_private_access").as_bool())
                .set_endpoint_public_access(wanted.get("endpoint_public_access").as_bool());
            Some(request.resources_vpc_config(vpc.build()))
        }
    };
    let answer = match request {
        Some(request) => (aws
            .call_once("eks:UpdateClusterConfig", || request.clone().send())
            .await)
            .map(|it| it.update),
        None => {
            let request = eks
                .update_cluster_version()
                .name(name)
                .set_version(wanted.text("version").map(Into::into));
            (aws.call_once("eks:UpdateClusterVersion", || request.clone().send())
                .await)
                .map(|it| it.update)
        }
    };
    progress.take(&step, answer)?;
    progress.await_update(aws, name).await
}
