//! What one IAM principal may do in a cluster. EKS has one entry for each.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::base::arn::{Arn, is_account_id};
use crate::base::input::check_ascii;
use crate::base::lenient;
use crate::base::words::bare;
use crate::kinds::readers;
use crate::model::types::Type;

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AccessEntry {
    #[serde(with = "lenient::Text")]
    pub principal_arn: Option<String>,
    #[serde(with = "lenient::List")]
    pub kubernetes_groups: Vec<String>,
    #[serde(with = "lenient::Text")]
    pub user_name: Option<String>,
    pub policy_associations: Vec<Association>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Association {
    #[serde(with = "lenient::RequiredText")]
    pub policy_arn: String,
    /// `cluster` or `namespace`, and set once it is clean.
    #[serde(default, rename = "type", with = "lenient::Text")]
    pub scope: Option<String>,
    #[serde(default, with = "lenient::List")]
    pub namespaces: Vec<String>,
}

pub(super) const TYPE: Type = Type::Object(&[
    Type::Text.required("principal_arn"),
    Type::Set(&Type::Text).optional("kubernetes_groups"),
    Type::Text.optional("user_name"),
    Type::List(&Type::Object(&[
        Type::Text.required("policy_arn"),
        Type::Text.optional("type"),
        Type::Set(&Type::Text).optional("namespaces"),
    ]))
    .optional("policy_associations"),
]);

/// The name that EKS gives a principal in the cluster unless it is told another.
pub fn usual_user_name(principal: &str) -> String {
    let role = Arn::parse(principal)
        .and_then(|arn| Some((arn.partition, arn.account, arn.iam_name("role")?)));
    role.map_or(principal.to_owned(), |(partition, account, name)| {
        format!("arn:{partition}:sts::{account}:assumed-role/{name}/{{{{SessionName}}}}")
    })
}

impl AccessEntry {
    /// Of a clean entry.
    pub fn of(entry: &Value) -> Self {
        Self::deserialize(entry).unwrap_or_default()
    }

    pub fn clean(mut self) -> Value {
        let usual = self.principal_arn.as_deref().map(usual_user_name);
        self.user_name
            .take_if(|it| it.is_empty() || Some(&*it) == usual.as_ref());
        self.kubernetes_groups.sort();
        self.policy_associations
            .iter_mut()
            .for_each(|it| it.namespaces.sort());
        self.policy_associations.sort();
        readers::pruned(json!(self))
    }

    /// Each thing that it gives, as it reads after "has".
    pub(super) fn rights(&self) -> Vec<String> {
        let groups = self
            .kubernetes_groups
            .iter()
            .map(|group| format!("the rights of the group {group}"));
        let user = self
            .user_name
            .iter()
            .map(|name| format!("the rights of the user {name}"));
        let policies = self.policy_associations.iter().flat_map(|it| {
            let policy = it.policy_arn.rsplit('/').next().unwrap_or_default();
            let places = it
                .namespaces
                .iter()
                .map(|name| format!("the namespace {name}"));
            let places = places.chain(
                it.namespaces
                    .is_empty()
                    .then(|| "the whole cluster".to_owned()),
            );
            places.map(move |place| format!("{policy} in {place}"))
        });
        groups.chain(user).chain(policies).collect()
    }
}

pub fn name(entry: &Value) -> String {
    bare(&entry["principal_arn"]).to_owned()
}

pub(super) fn gives_less(new: &Value, old: &Value) -> bool {
    let had = AccessEntry::of(old).rights();
    AccessEntry::of(new)
        .rights()
        .iter()
        .all(|it| had.contains(it))
}

fn read_association(it: &mut Association) -> Result<(), String> {
    it.policy_arn = it.policy_arn.trim().to_owned();
    if !Arn::parse(&it.policy_arn).is_some_and(|arn| {
        arn.service == "eks" && arn.resource.starts_with("cluster-access-policy/")
    }) {
        return Err(
            "`policy_arn` must be like arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy."
                .into(),
        );
    }
    it.namespaces = readers::sorted(&it.namespaces, |name| {
        check_ascii(name, 1..=63, "-*").map(|()| name.to_owned())
    })?;
    let scope = readers::word(
        it.scope.as_deref().unwrap_or("namespace"),
        &["cluster", "namespace"],
    )?;
    it.scope = Some(scope.to_owned());
    // A list that has turned out empty must not open the whole cluster.
    match (scope == "cluster") == it.namespaces.is_empty() {
        true => Ok(()),
        false => Err("each needs either `namespaces`, or the `type` cluster.".into()),
    }
}

pub(super) fn read(typed: &Value) -> Result<Value, String> {
    let mut entry: AccessEntry = readers::members(typed)?;
    let principal = entry
        .principal_arn
        .as_deref()
        .unwrap_or_default()
        .trim()
        .to_owned();
    let is_identity = |arn: Arn| {
        is_account_id(arn.account)
            && (arn.iam_name("role").or(arn.iam_name("user"))).is_some()
            && check_ascii(arn.resource, 1..=600, "_+=,.@-/").is_ok()
    };
    if !Arn::parse(&principal).is_some_and(is_identity) {
        return Err(
            "principal_arn: must be the ARN of an IAM role or user, and not of a session.".into(),
        );
    }
    entry.principal_arn = Some(principal);
    entry.kubernetes_groups = readers::sorted(&entry.kubernetes_groups, |group| {
        match group.starts_with("system:") {
            true => Err(format!(
                "kubernetes_groups: EKS refuses {group}. Associate an access policy instead."
            )),
            false => Ok(group.to_owned()),
        }
    })?;
    let all = &mut entry.policy_associations;
    all.iter_mut()
        .try_for_each(read_association)
        .map_err(|why| format!("policy_associations: {why}"))?;
    all.sort();
    all.dedup();
    match all
        .windows(2)
        .find(|pair| pair[0].policy_arn == pair[1].policy_arn)
    {
        Some(pair) => Err(format!(
            "policy_associations: has {} twice. Give it one list of namespaces.",
            pair[0].policy_arn
        )),
        None => Ok(entry.clean()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::role_arn;

    fn viewing(scope: Value) -> Result<Value, String> {
        let mut association = scope;
        association["policy_arn"] =
            "arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy".into();
        read(&json!({"principal_arn": role_arn("team/a"), "policy_associations": [association]}))
    }

    #[test]
    fn the_whole_cluster_is_opened_only_by_name() {
        assert!(
            viewing(json!({"namespaces": []}))
                .unwrap_err()
                .contains("the `type` cluster")
        );
        assert!(viewing(json!({"type": "cluster", "namespaces": ["a"]})).is_err());
        let rights = |scope| AccessEntry::of(&viewing(scope).unwrap()).rights();
        assert_eq!(
            rights(json!({"type": "Cluster"})),
            ["AmazonEKSViewPolicy in the whole cluster"]
        );
        assert_eq!(
            rights(json!({"namespaces": "a"})),
            ["AmazonEKSViewPolicy in the namespace a"]
        );
    }

    #[test]
    fn the_user_name_that_eks_chooses_is_no_difference() {
        let shown = json!({"principal_arn": role_arn("team/a"), "user_name": "arn:aws:sts::123456789012:assumed-role/a/{{SessionName}}"});
        assert_eq!(
            read(&shown),
            Ok(json!({"principal_arn": role_arn("team/a")}))
        );
    }
}
