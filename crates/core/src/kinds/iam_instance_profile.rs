//! `iam_instance_profile`: what carries one role onto an EC2 instance.

use serde_json::Value;

use super::{iam, tags};
use crate::base::arn::Arn;
use crate::base::error::{Error, Result};
use crate::base::input;
use crate::base::warning::{Warning, WarningCode};
use crate::base::words::bare;
use crate::model::account::Account;
use crate::model::change::Change;
use crate::model::guardrail;
use crate::model::guardrail::Rule;
use crate::model::identity::Identity;
use crate::model::kind::{Effect, Kind, Outputs, Reference, Sentence, Subject};
use crate::model::schema::{
    Compare, Declarers, Field, Life, Location, Schema, Takes, USUAL_LAG, fields,
};
use crate::model::terraform::Form;
use crate::model::values::Values;

pub struct InstanceProfile;

fields! {
    pub enum ProfileField {
        /// The name of the role that it holds.
        Role = Field {
            compare: Compare::IgnoreCase,
            removable: true,
            attachment: true,
            empty_is_omitted: true,
            ..Field::setting("role", Takes::Text, read_role)
        },
        /// The path, such as /shared/.
        Path = iam::PATH,
        /// Tags.
        Tags = tags::FIELD,
    }
}

pub static SCHEMA: Schema = Schema {
    kind: "iam_instance_profile",
    about: "What carries one role onto an EC2 instance.",
    named: "The profile's name.",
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
    terraform: Some(Form::new(
        "aws_iam_instance_profile",
        "iam-instance-profile",
    )),
};

/// A role's name, or its ARN.
fn read_role(typed: &Value) -> Result<Value, String> {
    let text = input::text(typed)?;
    let name = match Arn::parse(text.trim()) {
        Some(arn) => arn
            .iam_name("role")
            .ok_or("must be a role's name or a role's ARN.")?,
        None => text.trim(),
    };
    iam::read_name(name, 64).map(Value::from)
}

impl Kind for InstanceProfile {
    fn schema(&self) -> &'static Schema {
        &SCHEMA
    }

    fn read_name(&self, typed: &str) -> Result<String, String> {
        iam::read_name(typed, 128)
    }

    fn predict(&self, account: &Account, identity: &Identity, path: &str) -> Outputs {
        iam::predict(account, "instance-profile", path, &identity.name)
    }

    fn name_in(&self, arn: &Arn) -> Option<String> {
        arn.iam_name("instance-profile").map(str::to_owned)
    }

    /// Only the name is kept, which would mean this account's role of that name.
    fn check_typed(&self, account: &Account, spec: &Value) -> Result<()> {
        let spec = input::object(spec).unwrap_or_default();
        match spec
            .get("role")
            .and_then(|role| Arn::parse(role.as_str()?.trim()))
        {
            Some(arn) if arn.account != account.id => Err(Error::invalid(
                "spec.role",
                format!(
                    "is in another account; a profile holds only a role of {}.",
                    account.id
                ),
            )),
            _ => Ok(()),
        }
    }

    fn check_limits(&self, _account: &Account, values: &Values) -> Result<()> {
        tags::check_count(values)
    }

    fn effect(&self, change: &Change) -> Effect {
        Effect::narrows_if(change.is_removal() && change.field.field() != "tags")
    }

    fn guard(
        &self,
        account: &Account,
        name: &str,
        values: &Values,
        subject: Subject,
    ) -> Result<()> {
        if let Some(role) = values
            .text("role")
            .filter(|role| account.acts_as("iam_role", role))
        {
            return Err(guardrail::refusal(
                Rule::OwnRole,
                format!("{role} is the service's own role. Name another."),
            ));
        }
        account
            .guardrails
            .on(&SCHEMA, name)
            .check_path(values, subject)
    }

    fn references(&self, values: &Values) -> Vec<Reference> {
        let role = |name: &str| Reference {
            kind: "iam_role",
            account_id: None,
            name: name.to_owned(),
            passes_rights: true,
        };
        values.text("role").map(role).into_iter().collect()
    }

    fn tell(&self, change: &Change, _is_new: bool) -> Vec<Sentence> {
        match change.field.field() {
            "role" => Sentence::for_each_side(
                change,
                |role| {
                    format!(
                        "Instances with this profile gain the rights of the role {}.",
                        bare(role)
                    )
                },
                |role| {
                    format!(
                        "Instances with this profile lose the rights of the role {}.",
                        bare(role)
                    )
                },
            ),
            _ => Vec::new(),
        }
    }

    fn caution(&self, change: &Change) -> Option<Warning> {
        let message = "IAM cannot swap a profile's role in one step, so its instances are briefly without one.";
        (change.field.field() == "role" && !change.from.is_null() && !change.to.is_null())
            .then(|| WarningCode::RoleGap.saying(message))
    }
}
