//! Which resources the policies of a role can act on.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{Right, field_of, source_of};
use crate::base::arn::Arn;
use crate::base::glob::{glob_covers, glob_matches, globs_meet};
use crate::model::address::Key;
use crate::model::kind::Kind;
use crate::model::schema::Field;
use crate::model::values::Item;
use crate::policy::{self, texts};
use crate::records::record::{Phase, Record};

/// In place of a service, beside the ARN of a managed policy that a role has.
pub const ATTACHED: &str = "attached";
const ATTACHMENTS: &str = "managed_policy_arns";
/// An index takes no longer ones. Cutting a pattern only widens it.
const LONGEST: usize = 400;

/// The statements that give a role rights, which are those that name no principal.
fn own_statements(kind: &dyn Kind, key: &Key, item: &Item) -> Vec<Value> {
    if item.address.field() == ATTACHMENTS
        && item
            .address
            .ends_with(":iam::aws:policy/AdministratorAccess")
    {
        return vec![json!({"Effect": "Allow", "Action": "*", "Resource": "*"})];
    }
    let all = policy::statements(&item.value)
        .iter()
        .filter(|_| kind.schema().has(key, Field::is_policy));
    all.filter(|it| {
        it["Effect"] == "Allow" && it["Principal"].is_null() && it["NotPrincipal"].is_null()
    })
    .cloned()
    .collect()
}

fn service_of(action: &str) -> String {
    match action.split_once(':') {
        Some((service, _)) if !service.contains(['*', '?']) && service.len() < LONGEST => {
            service.to_lowercase()
        }
        _ => "*".to_owned(),
    }
}

/// A variable may stand for any text.
fn as_glob(resource: &str) -> String {
    let mut pieces = resource.split("${");
    let first = pieces.next().unwrap_or_default();
    let after_each = pieces.map(|it| it.split_once('}').unwrap_or_default().1);
    let glob = Vec::from_iter([first].into_iter().chain(after_each)).join("*");
    match glob.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{}*", &glob[..end]),
        None => glob,
    }
}

/// What `member` of a statement lists, or all if it is negated.
fn listed(statement: &Value, member: &str) -> impl Iterator<Item = String> {
    texts(&statement[member]).chain(statement[member].is_null().then(|| "*".to_owned()))
}

/// Each service and pattern of resources that the record's policies allow something on, for the store to index.
pub fn reaches(kind: &dyn Kind, record: &Record) -> BTreeSet<(String, String)> {
    let (mut all, object) = (
        BTreeSet::new(),
        record.object().filter(|_| record.phase != Phase::Deleted),
    );
    for (key, item) in object.iter().flat_map(|it| it.values.iter()) {
        if item.address.field() == ATTACHMENTS {
            all.insert((ATTACHED.to_owned(), as_glob(item.address.part())));
        }
        for statement in own_statements(kind, key, item) {
            for service in
                BTreeSet::from_iter(listed(&statement, "Action").map(|it| service_of(&it)))
            {
                all.extend(
                    listed(&statement, "Resource").map(|it| (service.clone(), as_glob(&it))),
                );
            }
        }
    }
    all
}

/// The ARNs of the managed policies that a role has, and that nobody declares for it.
pub fn foreign_attachments(kind: &dyn Kind, role: &Record) -> Vec<String> {
    let all = role.object().into_iter().flat_map(|it| it.values.iter());
    let foreign = all.filter(|(key, item)| {
        item.address.field() == ATTACHMENTS && !role.vouches_for(kind.schema(), key, &item.value)
    });
    foreign
        .map(|(_, item)| item.address.part().to_owned())
        .collect()
}

/// A resource as policies name it.
pub struct Target {
    pub arn: String,
    /// Those whose actions can be on it, and `*`.
    pub services: Vec<String>,
    /// A glob for what is in it, such as a bucket's objects.
    within: Option<String>,
}

impl Target {
    pub fn of(arn: &str) -> Option<Self> {
        let parts = Arn::parse(arn)?;
        let arn = arn.trim_end_matches(":*");
        let assuming = parts.iam("role").map(|_| "sts");
        Some(Self {
            arn: arn.to_owned(),
            services: [parts.service, "*"]
                .into_iter()
                .chain(assuming)
                .map(str::to_owned)
                .collect(),
            within: match parts.service {
                "s3" => Some(format!("{arn}/*")),
                "logs" => Some(format!("{arn}:*")),
                _ => None,
            },
        })
    }

    /// How the ARNs of what is in it start.
    pub fn start_within(&self) -> Option<&str> {
        self.within.as_deref()?.strip_suffix('*')
    }

    pub fn is_met_by(&self, glob: &str) -> bool {
        glob_matches(glob, &self.arn, false)
            || self.within.as_ref().is_some_and(|it| globs_meet(glob, it))
    }

    /// What the policies of `record`, a role or a managed policy, allow on it. The principal is left to the caller.
    pub fn rights_of(&self, kind: &dyn Kind, record: &Record) -> Vec<Right> {
        let mut rights = Vec::new();
        for (key, item) in record.object().iter().flat_map(|it| it.values.iter()) {
            for statement in own_statements(kind, key, item) {
                let mut right = Right::in_statement(&statement);
                if statement["NotAction"].is_null() {
                    right
                        .actions
                        .retain(|it| self.services.contains(&service_of(it)));
                }
                let is_spared =
                    |arn: &String| texts(&statement["NotResource"]).any(|it| glob_covers(&it, arn));
                match statement["NotResource"].is_null() {
                    true => right.resources.retain(|it| self.is_met_by(&as_glob(it))),
                    false => right
                        .resources
                        .retain(|_| ![&self.arn].into_iter().chain(&self.within).all(is_spared)),
                }
                let one = json!({"Statement": statement});
                let held = if item.address.field() == ATTACHMENTS {
                    &*item.value
                } else {
                    &one
                };
                rights.extend(
                    (!right.actions.is_empty() && !right.resources.is_empty()).then(|| Right {
                        field: field_of(record, key, &item.address),
                        held_by: Some(record.identity.to_string()),
                        held_by_id: Some(record.id),
                        source: source_of(kind, record, key, held),
                        ..right
                    }),
                );
            }
        }
        rights
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    /// What a role with this statement may do on `arn`. The index must lead to the role whenever that is something.
    fn deeds(mut statement: Value, arn: &str) -> Vec<String> {
        let mut world = World::after([role("a", 1, "")]);
        statement["Effect"] = "Allow".into();
        world.set_by_hand("inline_policies.p", json!({"Statement": [statement]}));
        world.wait(HOUR).check().ok();
        let target = Target::of(arn).unwrap();
        let rights = target.rights_of(world.kind.0, world.record());
        let is_indexed = |(service, pattern): &(String, String)| {
            target.services.contains(service) && target.is_met_by(pattern)
        };
        assert!(rights.is_empty() || reaches(world.kind.0, world.record()).iter().any(is_indexed));
        rights.iter().map(|it| it.actions.join(", ")).collect()
    }

    #[test]
    fn a_role_reaches_what_its_actions_and_its_resources_both_can_match() {
        let (bucket, logs) = ("arn:aws:s3:::uploads", "arn:aws:logs:r:1:log-group:/app");
        let on = |action: Value, resource: &str| json!({"Action": action, "Resource": resource});
        for (statement, arn, expected) in [
            (
                on(json!(["S3:Get*", "sqs:*"]), "*"),
                bucket,
                Some("S3:Get*"),
            ),
            (
                on("s3:*".into(), "arn:aws:s3:::up*/a/${aws:userid}/*"),
                bucket,
                Some("s3:*"),
            ),
            (on("*".into(), bucket), bucket, Some("*")),
            (on("s3:*".into(), "arn:aws:s3:::uploads-eu/*"), bucket, None),
            (on("sqs:*".into(), "*"), bucket, None),
            (
                json!({"NotAction": "iam:*", "Resource": "*"}),
                bucket,
                Some("all but iam:*"),
            ),
            (
                json!({"Action": "s3:*", "NotResource": bucket}),
                bucket,
                Some("s3:*"),
            ),
            (
                json!({"Action": "s3:*", "NotResource": "arn:aws:s3:::up*"}),
                bucket,
                None,
            ),
            (
                on(
                    "logs:Put*".into(),
                    "arn:aws:logs:*:*:log-group:/app:log-stream:a",
                ),
                logs,
                Some("logs:Put*"),
            ),
            (
                on("sts:AssumeRole".into(), "arn:aws:iam::*:role/o*"),
                &role_arn("other"),
                Some("sts:AssumeRole"),
            ),
        ] {
            assert_eq!(
                deeds(statement.clone(), arn),
                Vec::from_iter(expected),
                "{statement}"
            );
        }
    }
}
