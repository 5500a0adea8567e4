//! `iam_role`: its fields, limits and guardrails.

use serde_json::{Value, json};

use super::{iam, tags};
use crate::base::arn::Arn;
use crate::base::error::{Error, Result};
use crate::base::input::check_ascii;
use crate::base::words::bare;
use crate::base::{input, words};
use crate::model::account::Account;
use crate::model::documents::{self, Document, Lends};
use crate::model::guardrail;
use crate::model::identity::Identity;
use crate::model::kind::{Effect, Kind, Outputs, Reference, Sentence, Subject};
use crate::model::schema::{
    Compare, Declarers, Field, Life, Location, Schema, Shape, Takes, USUAL_LAG, fields,
};
use crate::model::statements;
use crate::model::terraform::{Child, Exported, Form};
use crate::model::values::Values;
use crate::policy;
use crate::policy::Usage;

use crate::base::arn::is_account_id;
use crate::model::change::Change;
use crate::model::guardrail::Rule;
use crate::policy::principals::{principals, without};
use crate::policy::trust;

const MAX_INLINE_SIZE: usize = 10_240;
const TRUST: Document = Document {
    placeholder: Some(|| json!({"Principal": {"AWS": "*"}, "Action": "sts:AssumeRole"})),
    lends: Lends::ServiceTrust,
    ..Document::titled("trust policy")
};

pub struct IamRole;

fields! {
    pub enum RoleField {
        // First, so that a role is never wider than its boundary allows.
        /// The ARN of the role's permissions boundary.
        PermissionsBoundary = Field {
            compare: Compare::IgnoreCase,
            removable: true,
            empty_is_omitted: true,
            ..Field::setting("permissions_boundary", Takes::Text, read_policy_arn)
        },
        /// The whole trust policy. Consumers that trust different principals use trust_statements instead.
        AssumeRolePolicy = Field {
            compare: Compare::Policy,
            required: true,
            removable: true,
            written_whole: true,
            ..Field::setting("assume_role_policy", Takes::Document, read_trust)
        },
        /// Statements of the trust policy, by a key of your own.
        TrustStatements = statements::field("trust_statements", "assume_role_policy", &TRUST, read_trust_entry),
        /// The path, such as /shared/.
        Path = iam::PATH,
        /// The role's description.
        Description = iam::DESCRIPTION,
        /// The longest session, in seconds.
        MaxSessionDuration = Field {
            written_with: Some("description"),
            ..Field::setting("max_session_duration", Takes::Integer, read_duration).or("3600")
        },
        /// Inline policies, by name.
        InlinePolicies = Field {
            compare: Compare::Policy,
            keys_ignore_case: true,
            attachment: true,
            grants: true,
            is_open: true,
            ..Field::parts("inline_policies", Shape::Map(check_name), Takes::Document, read_inline)
        },
        /// Managed policies to attach.
        ManagedPolicyArns = Field {
            compare: Compare::IgnoreCase,
            keys_ignore_case: true,
            attachment: true,
            grants: true,
            is_open: true,
            ..Field::parts("managed_policy_arns", Shape::Set, Takes::Text, read_policy_arn)
        },
        /// Tags.
        Tags = Field {
            keys_ignore_case: true,
            ..tags::FIELD
        },
    }
}

pub static SCHEMA: Schema = Schema {
    kind: "iam_role",
    about: "An IAM role, with its policies.",
    named: "The role's name.",
    outputs: &[
        ("arn", "Its ARN."),
        ("name", "Its name, as AWS spells it."),
        (
            "unique_id",
            "The id that AWS gives it, which is new if it is made again.",
        ),
    ],
    location: Location::Global,
    names_ignore_case: true,
    life: Life::Collected,
    lag: USUAL_LAG,
    declarers: Declarers::Many,
    fields: FIELDS,
    terraform: Some(Form {
        children: &[
            Child {
                field: "inline_policies",
                resources: &["aws_iam_role_policy"],
                link: ("role", "name"),
                listed_in: Some("inline_policy"),
                stands_alone: false,
                to_parts: |it| vec![(bare(&it["name"]).to_owned(), it["policy"].clone())],
                to_provider: |part| {
                    vec![Exported {
                        resource: "aws_iam_role_policy",
                        unread: &[],
                        id: format!("{}:{}", part.parent, part.key),
                        attributes: json!({"name": part.key, "policy": part.value}),
                    }]
                },
            },
            Child {
                field: "managed_policy_arns",
                resources: &["aws_iam_role_policy_attachment"],
                link: ("role", "name"),
                listed_in: Some("managed_policy_arns"),
                stands_alone: false,
                to_parts: |it| {
                    vec![(
                        bare(it.get("policy_arn").unwrap_or(it)).to_owned(),
                        Value::Null,
                    )]
                },
                to_provider: |part| {
                    vec![Exported {
                        resource: "aws_iam_role_policy_attachment",
                        unread: &[],
                        id: format!("{}/{}", part.parent, part.key),
                        attributes: json!({"policy_arn": part.key}),
                    }]
                },
            },
        ],
        ..Form::new("aws_iam_role", "iam-role")
    }),
};

fn read_trust(typed: &Value) -> Result<Value, String> {
    policy::read(typed, Usage::Trust)
}

fn read_trust_entry(typed: &Value) -> Result<Value, String> {
    statements::read(typed, Usage::Trust)
}

fn read_inline(typed: &Value) -> Result<Value, String> {
    policy::read(typed, Usage::Permissions)
}

fn check_name(policy_name: &str) -> Result<(), String> {
    check_ascii(policy_name, 1..=128, iam::NAME_PUNCTUATION)
}

fn read_policy_arn(typed: &Value) -> Result<Value, String> {
    let text = input::text(typed)?;
    let is_policy = |arn: Arn| {
        let is_plain = |rest| {
            check_ascii(rest, 1..=640, "_+=,.@-/").is_ok() && arn.iam_name("policy").is_some()
        };
        (arn.account == "aws" || is_account_id(arn.account))
            && arn.region.is_empty()
            && arn.iam("policy").is_some_and(is_plain)
    };
    match Arn::parse(text.trim()).is_some_and(is_policy) {
        true => Ok(text.trim().into()),
        false => Err(format!(
            "{} must be a policy's ARN, such as arn:aws:iam::aws:policy/ReadOnlyAccess.",
            words::show(typed)
        )),
    }
}

fn read_duration(typed: &Value) -> Result<Value, String> {
    match input::integer(typed)? {
        seconds @ 3600..=43_200 => Ok(seconds.into()),
        seconds => Err(format!(
            "must be from 3600 to 43200 seconds, not {seconds}."
        )),
    }
}

fn attached(values: &Values) -> impl Iterator<Item = &str> {
    values.parts("managed_policy_arns").map(|(arn, _)| arn)
}

fn policy_arns(values: &Values) -> impl Iterator<Item = Arn<'_>> {
    attached(values)
        .chain(values.text("permissions_boundary"))
        .filter_map(Arn::parse)
}

impl Kind for IamRole {
    fn schema(&self) -> &'static Schema {
        &SCHEMA
    }

    fn read_name(&self, typed: &str) -> Result<String, String> {
        iam::read_name(typed, 64)
    }

    fn predict(&self, account: &Account, identity: &Identity, path: &str) -> Outputs {
        iam::predict(account, "role", path, &identity.name)
    }

    fn name_in(&self, arn: &Arn) -> Option<String> {
        arn.iam_name("role")
            .filter(|_| !arn.resource.starts_with("role/aws-service-role/"))
            .map(str::to_owned)
    }

    /// IAM refuses a principal that does not exist yet, even the role itself.
    fn for_create(&self, account: &Account, name: &str, values: &Values) -> Values {
        let is_itself = |principal: &String| {
            Arn::parse(principal).is_some_and(|arn| {
                arn.account == account.id
                    && arn
                        .role_name()
                        .is_some_and(|it| it.eq_ignore_ascii_case(name))
            })
        };
        let itself = principals(&statements::join(&SCHEMA, values))
            .filter(is_itself)
            .collect();
        let mut first = values.clone();
        for (_, item) in values
            .iter()
            .filter(|(key, _)| documents::holds_statements(&SCHEMA, key))
        {
            first.set(&SCHEMA, item.address.clone(), without(&item.value, &itself));
        }
        first
    }

    fn check_limits(&self, account: &Account, values: &Values) -> Result<()> {
        let over =
            |field: &str, amount: usize, unit: &str, most: usize, cure: &str| match amount > most {
                true => Err(Error::invalid(
                    &format!("spec.{field}"),
                    format!("{amount} {unit} are over IAM's {most}. {cure}"),
                )),
                false => Ok(()),
            };
        let quotas = account.quotas;
        let inline = values
            .parts("inline_policies")
            .map(|(_, document)| policy::size(document))
            .sum();
        over(
            "inline_policies",
            inline,
            "characters in all",
            MAX_INLINE_SIZE,
            "Move some to a managed policy.",
        )?;
        let cure =
            "Shorten it, or set the account's `quotas.trust_policy_size` if AWS has raised it.";
        over(
            if values.has("assume_role_policy") {
                "assume_role_policy"
            } else {
                "trust_statements"
            },
            statements::joined_size(&SCHEMA, values),
            "characters",
            quotas.trust_policy_size,
            cure,
        )?;
        let cure =
            "Attach fewer, or set the account's `quotas.attached_policies` if AWS allows more.";
        over(
            "managed_policy_arns",
            attached(values).count(),
            "policies",
            quotas.attached_policies,
            cure,
        )?;
        let is_foreign = |arn: &Arn| {
            arn.partition != account.partition
                || (arn.account != "aws" && arn.account != account.id)
        };
        if let Some(Arn { resource, .. }) = policy_arns(values).find(is_foreign) {
            let why = format!(
                "{resource} is in another account or partition; IAM attaches only AWS's and {}'s own.",
                account.id
            );
            return Err(Error::invalid("spec", why));
        }
        tags::check_count(values)
    }

    fn effect(&self, change: &Change) -> Effect {
        match change.field.field() {
            "permissions_boundary" if change.from.is_null() => Effect::Narrows,
            "permissions_boundary" => Effect::LiftsLimit,
            "managed_policy_arns" if change.is_removal() => Effect::Detaches,
            "max_session_duration" => Effect::narrows_if(change.to.as_i64() < change.from.as_i64()),
            _ => Effect::of(&SCHEMA, change),
        }
    }

    fn guard(
        &self,
        account: &Account,
        name: &str,
        values: &Values,
        subject: Subject,
    ) -> Result<()> {
        let guardrails = account.guardrails.on(&SCHEMA, name);
        guardrails.check_trust(&statements::join(&SCHEMA, values))?;
        guardrails.check_boundary(values, subject)?;
        guardrails.check_path(values, subject)?;
        attached(values).try_for_each(|arn| guardrails.check_managed_policy(arn))
    }

    fn protect(&self, account: &Account, name: &str) -> Result<()> {
        if account.acts_as(SCHEMA.kind, name) {
            return Err(guardrail::refusal(
                Rule::OwnRole,
                format!("{name} is the service's own role. Manage it elsewhere."),
            ));
        }
        Ok(())
    }

    fn tell(&self, change: &Change, _is_new: bool) -> Vec<Sentence> {
        let unread = "Cannot tell which actions, as that policy is not read here.";
        match change.field.field() {
            "managed_policy_arns" => Sentence::for_each_side(
                change,
                |arn| {
                    format!(
                        "The role gains what {} allows, and is bound by what it denies. {unread}",
                        bare(arn)
                    )
                },
                |arn| {
                    format!(
                        "The role loses what {} allows, and is freed of what it denies. {unread}",
                        bare(arn)
                    )
                },
            ),
            "permissions_boundary" => Sentence::for_each_side(
                &change.reversed(),
                |arn| {
                    format!(
                        "The role may gain whatever the boundary {} held back.",
                        bare(arn)
                    )
                },
                |arn| {
                    format!(
                        "The role loses whatever the boundary {} does not allow.",
                        bare(arn)
                    )
                },
            ),
            _ => Vec::new(),
        }
    }

    fn is_privileged(&self, values: &Values) -> bool {
        let is_admin_policy = |arn: &str| {
            arn.ends_with(":aws:policy/AdministratorAccess")
                || arn.ends_with(":aws:policy/IAMFullAccess")
        };
        attached(values).any(is_admin_policy)
            || values
                .parts("inline_policies")
                .any(|(_, document)| policy::allows_all_of_iam(document))
    }

    fn references(&self, values: &Values) -> Vec<Reference> {
        let reference = |kind, arn: &Arn, name: Option<&str>| {
            let (account_id, name) = (Some(arn.account.to_owned()), name?.to_owned());
            Some(Reference {
                kind,
                account_id,
                name,
                passes_rights: false,
            })
        };
        let policies = policy_arns(values)
            .filter_map(|arn| reference("iam_policy", &arn, arn.iam_name("policy")));
        let document = statements::join(&SCHEMA, values);
        let trusted = trust::trusted(&document);
        let principals = trusted
            .iter()
            .filter_map(|trusted| Arn::parse(&trusted.name))
            .filter_map(|arn| {
                let role = reference("iam_role", &arn, arn.role_name());
                role.or_else(|| reference("iam_oidc_provider", &arn, arn.iam("oidc-provider")))
            });
        policies.chain(principals).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    #[test]
    fn a_role_that_trusts_itself_is_made_first_and_trusted_then() {
        for (trusted, after) in [("shared", "shared"), ("a shared", "a shared")] {
            let mut world = World::of(SCHEMA.kind);

            let made = world.ensure(&entries("a", trusted));

            let first_write = made.trace.calls.iter().position(|it| *it == Call::Write);
            assert!(
                first_write.is_some()
                    && made.trace.name_checks == [crate::rules::writes::NameCheck::Wait]
            );
            made.does(Action::Create);
            assert_eq!(world.trusted(), after);
        }
    }
}
