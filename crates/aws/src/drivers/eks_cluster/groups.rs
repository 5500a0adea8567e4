//! A cluster's node groups as EKS has them.

use aws_sdk_eks::Client;
use aws_sdk_eks::types::{Nodegroup, NodegroupStatus};
use ensured_core::kinds::eks_cluster::node_group::{KEY_TAG, NodeGroup, Taint, check_key};
use ensured_core::kinds::eks_cluster::{NODE_GROUPS, SCHEMA};
use ensured_core::model::object::Object;
use futures_util::future::try_join_all;
use serde_json::{Value, json};

use crate::{OrMissing, Outcome, Session};

/// On a group whose entry has a `version`. Any other runs whichever it was made with.
pub const VERSION_TAG: &str = "ensured:version";

pub struct Group {
    pub name: String,
    pub key: String,
    pub entry: Value,
    pub shown: Nodegroup,
}

impl Group {
    fn new(shown: Nodegroup) -> Self {
        let tag = |name| shown.tags()?.get(name);
        let (scaling, updates) = (shown.scaling_config(), shown.update_config());
        let taints = shown.taints().iter().map(|it| Taint {
            key: it.key.clone().unwrap_or_default(),
            effect: it.effect().map(ToString::to_string).unwrap_or_default(),
            value: it.value.clone(),
        });
        let entry = NodeGroup {
            node_role_arn: shown.node_role.clone(),
            subnet_ids: shown.subnets().to_vec(),
            instance_types: shown.instance_types().to_vec(),
            ami_type: shown.ami_type().map(ToString::to_string),
            capacity_type: shown.capacity_type().map(ToString::to_string),
            disk_size: shown.disk_size.map(Into::into),
            min_size: scaling.and_then(|it| it.min_size).map(Into::into),
            max_size: scaling.and_then(|it| it.max_size).map(Into::into),
            desired_size: None,
            max_unavailable: updates.and_then(|it| it.max_unavailable).map(Into::into),
            max_unavailable_percentage: updates
                .and_then(|it| it.max_unavailable_percentage)
                .map(Into::into),
            version: tag(VERSION_TAG).and(shown.version.clone()),
            labels: shown.labels.clone().into_iter().flatten().collect(),
            taints: taints.collect(),
            other_settings: shown.launch_template.is_some() || shown.remote_access.is_some(),
            status: shown
                .status()
                .map(ToString::to_string)
                .filter(|it| it.ends_with("_FAILED")),
        };
        let name = shown.nodegroup_name.clone().unwrap_or_default();
        Self {
            key: tag(KEY_TAG)
                .filter(|it| check_key(it).is_ok())
                .unwrap_or(&name)
                .clone(),
            entry: entry.clean(),
            name,
            shown,
        }
    }

    pub fn is(&self, status: NodegroupStatus) -> bool {
        self.shown.status == Some(status)
    }

    pub fn is_tagged(&self) -> bool {
        self.shown
            .tags()
            .is_some_and(|tags| tags.contains_key(KEY_TAG))
    }

    pub fn desired_size(&self) -> Option<i64> {
        Some(self.shown.scaling_config()?.desired_size?.into())
    }

    /// For a group whose key an older one has: a successor, or one that is left over.
    pub fn second_key(&self) -> String {
        format!("{}/{}", self.key, self.name)
    }
}

pub async fn names(aws: &Session, cluster: &str) -> Outcome<Vec<String>> {
    let request = aws
        .client(Client::new)
        .list_nodegroups()
        .cluster_name(cluster);
    let send = |token| request.clone().set_next_token(token).send();
    aws.pages("eks:ListNodegroups", send, |page| {
        (page.nodegroups.unwrap_or_default(), page.next_token)
    })
    .await
}

/// The sound ones first, and of those the oldest.
pub async fn read(aws: &Session, cluster: &str, names: &[String]) -> Outcome<Vec<Group>> {
    let one = |name: &String| {
        let request = (aws.client(Client::new).describe_nodegroup())
            .cluster_name(cluster)
            .nodegroup_name(name);
        async move {
            aws.call("eks:DescribeNodegroup", || request.clone().send())
                .await
                .or_missing()
        }
    };
    let answers = try_join_all(names.iter().map(one)).await?.into_iter();
    let mut all = Vec::from_iter(answers.filter_map(|it| it?.nodegroup).map(Group::new));
    all.sort_by_key(|it| (!it.entry["status"].is_null(), it.shown.created_at));
    Ok(all)
}

pub async fn note(aws: &Session, object: &mut Object) -> Outcome<()> {
    let all = read(aws, &object.name, &names(aws, &object.name).await?).await?;
    for group in all
        .into_iter()
        .filter(|it| !it.is(NodegroupStatus::Deleting))
    {
        let is_taken = object.values.has(&format!("{NODE_GROUPS}.{}", group.key));
        let key = if is_taken {
            group.second_key()
        } else {
            group.key.clone()
        };
        let status = group.shown.status().map(NodegroupStatus::as_str);
        let details = json!({"name": group.name, "status": status, "desired_size": group.desired_size(), "version": group.shown.version});
        object.set_child(&SCHEMA, (NODE_GROUPS, &key), group.entry, details);
    }
    Ok(())
}
