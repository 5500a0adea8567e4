//! A cluster as the `aws` provider writes it.

use serde_json::{Value, json};

use super::access_entry::{self, AccessEntry};
use super::node_group::{self, KEY_TAG};
use super::{ACCESS_ENTRIES, KEY_ARN, NODE_GROUPS};
use crate::base::input::is_blank;
use crate::base::words::bare;
use crate::kinds::readers::{picked, pruned};
use crate::model::terraform::{Child, Exported, Form, Part};

const GROUP: &str = "aws_eks_node_group";
const ENTRY: &str = "aws_eks_access_entry";
const ASSOCIATION: &str = "aws_eks_access_policy_association";
const AS_THEY_ARE: &str =
    "node_role_arn subnet_ids instance_types ami_type capacity_type disk_size labels";
const UNAVAILABLE: [&str; 2] = ["max_unavailable", "max_unavailable_percentage"];

pub(super) const FORM: Form = Form {
    renamed: &[
        ("authentication_mode", "access_config.authentication_mode"),
        ("subnet_ids", "vpc_config.subnet_ids"),
        ("security_group_ids", "vpc_config.security_group_ids"),
        ("public_access_cidrs", "vpc_config.public_access_cidrs"),
        (
            "endpoint_private_access",
            "vpc_config.endpoint_private_access",
        ),
        (
            "endpoint_public_access",
            "vpc_config.endpoint_public_access",
        ),
        ("ip_family", "kubernetes_network_config.ip_family"),
        (
            "service_ipv4_cidr",
            "kubernetes_network_config.service_ipv4_cidr",
        ),
    ],
    variables: &[("version", "kubernetes_version")],
    computed: &[
        "certificate_authority",
        "cluster_id",
        "cluster_security_group_id",
        "created_at",
        "endpoint",
        "identity",
        "platform_version",
        "status",
        "vpc_id",
    ],
    children: &[
        Child {
            field: ACCESS_ENTRIES,
            resources: &[ENTRY, ASSOCIATION],
            link: ("cluster_name", "name"),
            listed_in: None,
            stands_alone: true,
            to_parts: |state| Vec::from_iter(entry_in(state)),
            to_provider: exported_entry,
        },
        Child {
            field: NODE_GROUPS,
            resources: &[GROUP],
            link: ("cluster_name", "name"),
            listed_in: None,
            stands_alone: true,
            to_parts: |state| Vec::from_iter(group_in(state)),
            to_provider: exported_group,
        },
    ],
    // A difference in some of these would replace the cluster.
    unread: &[
        "access_config[0].bootstrap_cluster_creator_admin_permissions",
        "bootstrap_self_managed_addons",
        "compute_config",
        "deletion_protection",
        "kubernetes_network_config[0].elastic_load_balancing",
        "outpost_config",
        "remote_network_config",
        "storage_config",
        "upgrade_policy",
        "zonal_shift_config",
    ],
    // The key lies two blocks deep, and is exported from the other settings. An endpoint is public unless it says otherwise.
    is_implied: |field, _| field == KEY_ARN,
    ..Form::new("aws_eks_cluster", "eks-cluster")
};

/// With no version, which every state has whether or not anyone asked for it.
fn group_in(state: &Value) -> Option<(String, Value)> {
    if !is_blank(&state["launch_template"]) || !is_blank(&state["remote_access"]) {
        return None;
    }
    let mut typed = picked(state, AS_THEY_ARE);
    for member in ["min_size", "max_size"] {
        typed[member] = state["scaling_config"][0][member].clone();
    }
    for member in UNAVAILABLE {
        typed[member] = state["update_config"][0][member]
            .as_i64()
            .filter(|it| *it > 0)
            .into();
    }
    typed["taints"] = state["taint"].clone();
    let key = state["tags_all"][KEY_TAG]
        .as_str()
        .or(state["node_group_name"].as_str())?;
    Some((key.to_owned(), node_group::read(&typed).ok()?))
}

fn exported_group(
    Part {
        parent,
        value,
        details,
        ..
    }: &Part,
) -> Vec<Exported> {
    let mut attributes = picked(value, &format!("{AS_THEY_ARE} version"));
    attributes["node_group_name"] = details["name"].clone();
    attributes["scaling_config"] = json!([{"min_size": value["min_size"], "max_size": value["max_size"], "desired_size": details["desired_size"]}]);
    attributes["taint"] = value["taints"].clone();
    let updates = picked(value, &UNAVAILABLE.join(" "));
    attributes["update_config"] = (!is_blank(&updates)).then(|| json!([updates])).into();
    vec![Exported {
        resource: GROUP,
        unread: &[
            "node_repair_config",
            "scaling_config[0].desired_size",
            "tags",
        ],
        id: format!("{parent}:{}", bare(&details["name"])),
        attributes,
    }]
}

fn entry_in(state: &Value) -> Option<(String, Value)> {
    if state["type"].as_str().is_some_and(|it| it != "STANDARD") {
        return None;
    }
    let mut typed = picked(state, "principal_arn kubernetes_groups user_name");
    if let Some(policy) = state.get("policy_arn") {
        let mut association = picked(&state["access_scope"][0], "type namespaces");
        association["policy_arn"] = policy.clone();
        typed["policy_associations"] = json!([association]);
    }
    let entry = access_entry::read(&typed).ok()?;
    Some((access_entry::name(&entry), entry))
}

fn exported_entry(
    Part {
        parent, key, value, ..
    }: &Part,
) -> Vec<Exported> {
    let entry = Exported {
        resource: ENTRY,
        unread: &["tags"],
        id: format!("{parent}:{key}"),
        attributes: picked(value, "principal_arn kubernetes_groups user_name"),
    };
    let associations = AccessEntry::of(value).policy_associations.into_iter().map(|it| Exported {
        resource: ASSOCIATION,
        unread: &[],
id: format!("{parent}#{key}#{}", it.policy_arn),
        attributes: pruned(json!({"principal_arn": key, "policy_arn": it.policy_arn, "access_scope": [{"type": it.scope, "namespaces": it.namespaces}]})),
    });
    [entry].into_iter().chain(associations).collect()
}
