//! Who can reach a resource: by what it holds itself, and by the policies of registered roles.

mod consent;
mod reach;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;
use uuid::Uuid;

pub use consent::{Consent, consent};
pub use reach::{ATTACHED, Target, foreign_attachments, reaches};

use crate::base::arn::is_account_id;
use crate::model::address::Key;
use crate::model::kind::Kind;
use crate::model::schema::Field;
use crate::model::statements;
use crate::policy::{self, texts};
use crate::records::record::Record;

/// What one statement, or one part, says of one principal.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Right {
    pub principal: String,
    pub denies: bool,
    pub actions: Vec<String>,
    /// Empty for the resource as a whole.
    pub resources: Vec<String>,
    /// The registry does not work out when it holds.
    pub condition: Option<Value>,
    /// The setting or part that says so.
    pub field: String,
    /// The role or the managed policy that has this field, if it is not the resource itself.
    pub held_by: Option<String>,
    pub held_by_id: Option<Uuid>,
    pub source: Source,
    pub declarers: usize,
    /// The first few that the token may see.
    pub declared_by: Vec<String>,
    /// Who let it in, in words. Null unless it is declared.
    pub consent: Option<String>,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    /// AWS holds it, and nobody declares it.
    #[default]
    Foreign,
    /// Those who declared it have left.
    Released,
    Declared,
    AwsDefault,
}

impl Right {
    /// Such as "s3:GetObject on arn:aws:s3:::uploads/*".
    pub fn deeds(&self) -> String {
        let verb = if self.denies { "is denied " } else { "" };
        let on = if self.resources.is_empty() {
            ""
        } else {
            " on "
        };
        format!(
            "{verb}{}{on}{}",
            self.actions.join(", "),
            self.resources.join(", ")
        )
    }

    pub fn origin(&self) -> String {
        match self.source {
            Source::Foreign => "nobody (foreign)".to_owned(),
            Source::Released => "a consumer that has left".to_owned(),
            Source::Declared => crate::base::words::some_of(&self.declared_by, self.declarers),
            Source::AwsDefault => "AWS, by default".to_owned(),
        }
    }

    /// Leaves only that the role has some right, for a reader who may not see the policy that gives it.
    pub fn hide_holder(&mut self) {
        *self = Self {
            actions: vec!["what that policy allows".to_owned()],
            held_by: Some("a policy outside this token's scope".to_owned()),
            source: self.source,
            declarers: 1,
            ..Self::default()
        };
    }

    /// Whoever declares the policy has not given it to this role.
    pub fn attached_by_hand(self) -> Self {
        Self {
            source: Source::Foreign,
            declarers: 0,
            declared_by: Vec::new(),
            consent: None,
            ..self
        }
    }

    /// With no principal yet.
    fn in_statement(statement: &Value) -> Self {
        let list = |member: &str| match &statement[format!("Not{member}")] {
            Value::Null => Vec::from_iter(texts(&statement[member])),
            others => vec![format!(
                "all but {}",
                Vec::from_iter(texts(others)).join(", ")
            )],
        };
        Self {
            denies: statement["Effect"] == "Deny",
            actions: list("Action"),
            resources: list("Resource"),
            condition: statement.get("Condition").cloned(),
            ..Self::default()
        }
    }
}

/// `value` is all that AWS holds under `key`, or one statement of it.
fn source_of(kind: &dyn Kind, record: &Record, key: &Key, value: &Value) -> Source {
    let account = record.aws_id.as_deref().unwrap_or_default();
    match record
        .ledger
        .winner(key)
        .filter(|_| record.vouches_for(kind.schema(), key, value))
    {
        Some(winner) if winner.is_declared => Source::Declared,
        Some(_) => Source::Released,
        None if statements::is_aws_default(&value["Statement"], account) => Source::AwsDefault,
        None => Source::Foreign,
    }
}

/// As its declarer spells it, where AWS keeps only a `Sid`.
fn field_of(record: &Record, key: &Key, in_aws: &str) -> String {
    record
        .ledger
        .winner(key)
        .map_or(in_aws, |it| &it.opinion.address)
        .to_owned()
}

fn principals(statement: &Value) -> Vec<String> {
    let in_words = |name: String| match policy::as_account(name) {
        name if name == "*" => "Everyone".to_owned(),
        name if is_account_id(&name) => format!("The account {name}"),
        name => name,
    };
    let named = |principal: &Value| match principal {
        Value::Object(by_type) => Vec::from_iter(by_type.values().flat_map(texts).map(in_words)),
        everyone => Vec::from_iter(texts(everyone).map(in_words)),
    };
    match &statement["NotPrincipal"] {
        Value::Null => named(&statement["Principal"]),
        others => vec![format!("Everyone but {}", named(others).join(", "))],
    }
}

/// What the resource itself says, as AWS was last seen to hold it.
pub fn own_rights(kind: &dyn Kind, record: &Record) -> Vec<Right> {
    let mut rights = Vec::new();
    for (key, item) in record.object().iter().flat_map(|it| it.values.iter()) {
        let field = field_of(record, key, &item.address);
        if let Some((principal, actions)) = kind.admits(item) {
            let source = source_of(kind, record, key, &item.value);
            rights.push(Right {
                principal,
                actions,
                field,
                source,
                ..Right::default()
            });
        } else if kind.schema().has(key, Field::is_policy) {
            for statement in policy::statements(&item.value) {
                let mut right = Right {
                    field: field.clone(),
                    source: source_of(kind, record, key, &json!({"Statement": statement})),
                    ..Right::in_statement(statement)
                };
                if right.resources.iter().any(|it| it == "*") {
                    right.resources.clear();
                }
                rights.extend(principals(statement).into_iter().map(|principal| Right {
                    principal,
                    ..right.clone()
                }));
            }
        }
    }
    rights
}

/// What an answer about this kind leaves out.
pub fn unseen(kind: &dyn Kind, has_arn: bool) -> Vec<String> {
    let roles =
        (!has_arn).then_some("The own policies of all roles, as this kind has no ARN to look for");
    let always = [
        "Roles and users that are not registered, and the roles of other accounts that a listed account lets in",
        "Attached policies that are not registered, AWS's own included, but for AdministratorAccess",
        "Whether a condition, a Deny, a boundary or a policy of the organization takes a listed right away",
    ];
    roles
        .into_iter()
        .chain(always)
        .chain(kind.unseen_access())
        .map(str::to_owned)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    #[test]
    fn each_statement_is_told_apart_by_whether_anyone_declares_it() {
        let mut world = World::after([role("a", 1, "p=x")]);
        let mut all = policy::statements(&trust()).to_vec();
        all.push(json!({"Effect": "Allow", "Principal": {"AWS": ["arn:aws:iam::210987654321:root", "*"]}, "NotAction": "sts:TagSession"}));
        world.set_by_hand("assume_role_policy", json!({"Statement": all}));
        world.wait(HOUR).check().ok();

        let rights = own_rights(world.kind.0, world.record());

        assert_eq!(
            Vec::from_iter(rights.iter().map(|it| (it.source, it.deeds()))),
            [
                (Source::Declared, "sts:AssumeRole"),
                (Source::Foreign, "all but sts:TagSession"),
                (Source::Foreign, "all but sts:TagSession")
            ]
            .map(|(source, deeds)| (source, deeds.to_owned()))
        );
        assert_eq!(
            [&rights[1].principal, &rights[2].principal],
            ["The account 210987654321", "Everyone"]
        );
    }
}
