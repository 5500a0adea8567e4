//! Bringing the groups of one key to its entry. Each step follows from what EKS shows, so any replica can take the next.

use aws_sdk_eks::Client;
use aws_sdk_eks::types::{
    self, NodegroupScalingConfig, NodegroupStatus as Status, NodegroupUpdateConfig,
    UpdateLabelsPayload, UpdateTaintsPayload,
};
use ensured_core::kinds::eks_cluster::node_group::{
    KEY_TAG, NodeGroup, Taint, USUAL_AMI, free_name, needs_successor, stem,
};
use ensured_core::rules::writes::FieldWrite;
use serde_json::Value;

use super::groups::{self, Group, VERSION_TAG};
use super::may_be_new_role;
use super::progress::{IN_USE, Progress, failure};
use crate::{OrMissing, Outcome, Session};

struct Writer<'a> {
    aws: &'a Session,
    eks: Client,
    cluster: &'a str,
    progress: Progress,
}

fn step(verb: &str, name: &str) -> String {
    format!("{verb} the node group {name}")
}

fn small(number: Option<i64>) -> Option<i32> {
    number.and_then(|it| it.try_into().ok())
}

fn some<T: IntoIterator + Clone>(all: T) -> Option<T> {
    all.clone().into_iter().next().map(|_| all)
}

fn taints<'a>(all: impl IntoIterator<Item = &'a Taint>) -> Option<Vec<types::Taint>> {
    let one = |it: &Taint| {
        types::Taint::builder()
            .key(&it.key)
            .set_value(it.value.clone())
            .effect(it.effect.as_str().into())
    };
    some(all.into_iter().map(|it| one(it).build()).collect())
}

fn scaling(wanted: &NodeGroup, desired_size: Option<i64>) -> NodegroupScalingConfig {
    let bounds = NodegroupScalingConfig::builder()
        .set_min_size(small(wanted.min_size))
        .set_max_size(small(wanted.max_size));
    bounds.set_desired_size(small(desired_size)).build()
}

fn updates(wanted: &NodeGroup) -> NodegroupUpdateConfig {
    let usual = wanted.max_unavailable_percentage.is_none().then_some(1);
    (NodegroupUpdateConfig::builder().set_max_unavailable(small(wanted.max_unavailable.or(usual))))
        .set_max_unavailable_percentage(small(wanted.max_unavailable_percentage))
        .build()
}

fn gave_up(step: &str, group: &Group) -> Outcome<()> {
    let issues = group
        .shown
        .health()
        .map(|it| it.issues())
        .unwrap_or_default();
    Err(failure(step, issues.iter().filter_map(|it| it.message())))
}

impl Writer<'_> {
    /// A successor starts as large as its predecessor is, so that every pod finds room.
    async fn create(
        &mut self,
        key: &str,
        name: &str,
        wanted: &NodeGroup,
        before: Option<&Group>,
    ) -> Outcome<()> {
        let size = wanted.fit(
            before
                .and_then(Group::desired_size)
                .max(wanted.desired_size.filter(|_| before.is_none())),
        );
        let mut tags = before
            .and_then(|it| it.shown.tags.clone())
            .unwrap_or_default();
        tags.retain(|name, _| !name.starts_with("aws:") && name != VERSION_TAG);
        tags.insert(KEY_TAG.into(), key.into());
        tags.extend(
            wanted
                .version
                .as_ref()
                .map(|_| (VERSION_TAG.into(), "declared".into())),
        );
        let request = (self
            .eks
            .create_nodegroup()
            .cluster_name(self.cluster)
            .nodegroup_name(name))
        .set_node_role(wanted.node_role_arn.clone())
        .set_subnets(Some(wanted.subnet_ids.clone()))
        .set_instance_types(some(wanted.instance_types.clone()))
        .ami_type(wanted.ami_type.as_deref().unwrap_or(USUAL_AMI).into())
        .set_capacity_type(wanted.capacity_type.as_deref().map(Into::into))
        .set_disk_size(small(wanted.disk_size))
        .scaling_config(scaling(wanted, Some(size)))
        .update_config(updates(wanted))
        .set_version(wanted.version.clone())
        .set_labels(some(wanted.labels.clone().into_iter().collect()))
        .set_taints(taints(&wanted.taints))
        .set_tags(Some(tags));
        let answer = self
            .aws
            .call_through_lag("eks:CreateNodegroup", may_be_new_role, || {
                request.clone().send()
            })
            .await;
        // An attempt whose answer was lost has made it, or the cluster is busy. The next look tells.
        let answer =
            answer
                .map(|_| None)
                .or_else(|error| match error.says(IN_USE, "already exists") {
                    true => Ok(None),
                    false => Err(error),
                });
        self.progress.take(&step("creating", name), answer)
    }

    /// Gives whether it has begun an update.
    async fn adjust(&mut self, group: &Group, wanted: &NodeGroup) -> Outcome<bool> {
        let (aws, is, name) = (self.aws, NodeGroup::of(&group.entry), &group.name);
        let resizes = (is.min_size, is.max_size) != (wanted.min_size, wanted.max_size);
        let (paces, relabels) = (updates(&is) != updates(wanted), is.labels != wanted.labels);
        let (changing, upgrading) = (step("changing", name), step("upgrading", name));
        self.progress.group = Some(name.clone());
        if (resizes || paces || relabels || is.taints != wanted.taints)
            && !self.progress.has_taken(&changing)
        {
            // The desired size is sent only where the new bounds leave it out.
            let size = Some(wanted.fit(group.desired_size()))
                .filter(|it| Some(*it) != group.desired_size());
            let gone = is
                .labels
                .keys()
                .filter(|it| !wanted.labels.contains_key(*it));
            let labels = (UpdateLabelsPayload::builder()
                .set_remove_labels(some(gone.cloned().collect())))
            .set_add_or_update_labels(some(wanted.labels.clone().into_iter().collect()));
            let stays = |old: &Taint| {
                wanted
                    .taints
                    .iter()
                    .any(|it| (&it.key, &it.effect) == (&old.key, &old.effect))
            };
            let tainting = (UpdateTaintsPayload::builder()
                .set_add_or_update_taints(taints(&wanted.taints)))
            .set_remove_taints(taints(is.taints.iter().filter(|it| !stays(it))));
            let request = (self
                .eks
                .update_nodegroup_config()
                .cluster_name(self.cluster)
                .nodegroup_name(name))
            .set_scaling_config(resizes.then(|| scaling(wanted, size)))
            .set_update_config(paces.then(|| updates(wanted)))
            .set_labels(relabels.then(|| labels.build()))
            .set_taints((is.taints != wanted.taints).then(|| tainting.build()));
            let answer = aws
                .call_once("eks:UpdateNodegroupConfig", || request.clone().send())
                .await;
            return self
                .progress
                .take(&changing, answer.map(|it| it.update))
                .map(|()| true);
        }
        if wanted.version.is_some()
            && wanted.version != group.shown.version
            && !self.progress.has_taken(&upgrading)
        {
            let request = (self
                .eks
                .update_nodegroup_version()
                .cluster_name(self.cluster)
                .nodegroup_name(name))
            .set_version(wanted.version.clone());
            let answer = aws
                .call_once("eks:UpdateNodegroupVersion", || request.clone().send())
                .await;
            return self
                .progress
                .take(&upgrading, answer.map(|it| it.update))
                .map(|()| true);
        }
        let arn = group.shown.nodegroup_arn().unwrap_or_default();
        if wanted.version.is_some() && is.version.is_none() {
            let request = self
                .eks
                .tag_resource()
                .resource_arn(arn)
                .tags(VERSION_TAG, "declared");
            aws.call("eks:TagResource", || request.clone().send())
                .await?;
        } else if wanted.version.is_none() && is.version.is_some() {
            let request = self
                .eks
                .untag_resource()
                .resource_arn(arn)
                .tag_keys(VERSION_TAG);
            aws.call("eks:UntagResource", || request.clone().send())
                .await?;
        }
        Ok(false)
    }

    async fn remove(&mut self, group: &Group) -> Outcome<()> {
        let deleting = step("deleting", &group.name);
        if group.is(Status::Deleting) {
            return Err(self.progress.waiting(&deleting));
        }
        if group.is(Status::DeleteFailed) && self.progress.has_taken(&deleting) {
            return gave_up(&deleting, group);
        }
        let request =
            (self.eks.delete_nodegroup().cluster_name(self.cluster)).nodegroup_name(&group.name);
        let answer = self
            .aws
            .call("eks:DeleteNodegroup", || request.clone().send())
            .await;
        self.progress
            .take(&deleting, answer.or_missing().map(|_| None))
    }

    /// The groups that are the key's, and the names that a new one cannot have.
    async fn groups_of(&mut self, key: &str) -> Outcome<(Vec<Group>, Vec<String>)> {
        let mut names = groups::names(self.aws, self.cluster).await?;
        names.retain(|name| name.starts_with(stem(key.rsplit('/').next().unwrap_or(key))));
        let mut all = groups::read(self.aws, self.cluster, &names).await?;
        all.retain(|it| it.key == key || it.second_key() == key);
        // A replacement leaves the key free as a name, and someone may have taken it since.
        let own = all.iter().filter(|it| it.is_tagged());
        let since = own.filter_map(|it| it.shown.created_at).min();
        let later = all
            .iter()
            .filter(|it| !it.is_tagged() && since.is_some() && it.shown.created_at > since);
        let spared = &mut self.progress.spared;
        spared.extend(later.map(|it| it.name.clone()));
        spared.dedup();
        all.retain(|it| !spared.contains(&it.name));
        Ok((all, names))
    }

    /// Fails for a group that this write has made, and that is of no use. Else one more would be made, and so on.
    fn check_made(&self, group: &Group, entry: &Value) -> Outcome<()> {
        let creating = step("creating", &group.name);
        match needs_successor(&group.entry, entry) {
            differing if differing.is_empty() || !self.progress.has_taken(&creating) => Ok(()),
            _ if group.is(Status::CreateFailed) => gave_up(&creating, group),
            differing => Err(failure(
                &creating,
                [&*format!("it shows another {}", differing.join(", "))],
            )),
        }
    }

    async fn bring(&mut self, key: &str, entry: &Value) -> Outcome<()> {
        let wanted = NodeGroup::of(entry);
        loop {
            self.progress.await_update(self.aws, self.cluster).await?;
            let (mut all, names) = self.groups_of(key).await?;
            all.iter().try_for_each(|it| self.check_made(it, entry))?;
            // Going back to a group that has failed must not take one that is sound.
            if wanted.status.is_some() {
                all.retain(|it| !it.entry["status"].is_null() || it.is(Status::Deleting));
            }
            let serves = |it: &Group| {
                !it.is(Status::Deleting) && needs_successor(&it.entry, entry).is_empty()
            };
            match all.iter().position(serves).map(|it| all.remove(it)) {
                None if entry.is_null() || wanted.status.is_some() => {}
                None => {
                    self.create(key, &free_name(key, entry, &names), &wanted, all.first())
                        .await?;
                    continue;
                }
                Some(heir) if heir.is(Status::Creating) => {
                    return Err(self.progress.waiting(&step("creating", &heir.name)));
                }
                Some(heir) if heir.is(Status::Updating) => {
                    return Err(self.progress.waiting(&step("changing", &heir.name)));
                }
                // The older one stays, as it may be the only one that works.
                Some(heir)
                    if heir.is(Status::Degraded)
                        && all.iter().any(|it| {
                            it.is(Status::Active) && it.shown.created_at < heir.shown.created_at
                        }) =>
                {
                    return gave_up(&step("creating", &heir.name), &heir);
                }
                Some(heir) => {
                    if self.adjust(&heir, &wanted).await? {
                        continue;
                    }
                }
            }
            // Beside a group that serves, one that EKS cannot delete is no reason to go back.
            let is_stuck = |it: &Group| {
                it.is(Status::DeleteFailed) && self.progress.has_taken(&step("deleting", &it.name))
            };
            match all.iter().find(|it| entry.is_null() || !is_stuck(it)) {
                Some(other) => self.remove(other).await?,
                None => return Ok(()),
            }
        }
    }
}

pub async fn write(aws: &Session, cluster: &str, write: &FieldWrite<'_>) -> Outcome<()> {
    let (eks, progress) = (aws.client(Client::new), Progress::read(write.token));
    let mut writer = Writer {
        aws,
        eks,
        cluster,
        progress,
    };
    for (key, entry) in write.parts() {
        writer.bring(key, entry).await?;
    }
    Ok(())
}
