//! What the kinds have in common whose resource carries a policy of its own.

use serde_json::Value;

use crate::base::arn::Arn;
use crate::base::error::{Error, Result};
use crate::model::change::Change;
use crate::model::kind::{Effect, Reference};
use crate::model::schema::{Field, Schema};
use crate::model::statements;
use crate::model::values::Values;
use crate::policy;
use crate::policy::trust;

pub const ENTRIES: &str = "policy_statements";

pub struct Limits {
    pub service: &'static str,
    pub bytes: usize,
    pub statements: usize,
}

impl Limits {
    pub fn check(&self, schema: &Schema, values: &Values) -> Result<()> {
        let document = statements::join(schema, values);
        let amounts = [
            (policy::text(&document).len(), self.bytes, "bytes"),
            (
                policy::statements(&document).len(),
                self.statements,
                "statements",
            ),
        ];
        match amounts.iter().find(|(amount, most, _)| amount > most) {
            Some((amount, most, unit)) => Err(Error::invalid(
                &format!("spec.{ENTRIES}"),
                format!(
                    "{amount} {unit} are over {}'s {most}. Shorten them, or grant access in the roles' own policies.",
                    self.service
                ),
            )),
            None => Ok(()),
        }
    }
}

/// Only the policy gives anyone rights.
pub fn effect(schema: &Schema, change: &Change) -> Effect {
    match schema.has(&change.field, Field::is_policy) {
        true => Effect::of(schema, change),
        false => Effect::Narrows,
    }
}

/// The roles that the policy lets in.
pub fn references(schema: &Schema, values: &Values) -> Vec<Reference> {
    let document = statements::join(schema, values);
    let role = |trusted: &trust::Trusted| {
        let arn = Arn::parse(&trusted.name)?;
        Some(Reference {
            name: arn.role_name()?.to_owned(),
            ..Reference::to("iam_role", &arn)
        })
    };
    trust::trusted(&document).iter().filter_map(role).collect()
}

/// AWS tells a FIFO queue or topic by its name, and cannot turn one type into the other.
pub fn check_fifo(name: &str, flag: &str, values: &Values) -> Result<()> {
    let is_fifo = name.ends_with(".fifo");
    let asks = |field: &str| *values.get(field) == Value::Bool(true);
    if is_fifo && *values.get(flag) == false {
        return Err(Error::invalid(
            &format!("spec.{flag}"),
            "must be true, as the name ends in .fifo.",
        ));
    }
    match [flag, "content_based_deduplication"]
        .into_iter()
        .find(|field| !is_fifo && asks(field))
    {
        Some(field) => Err(Error::invalid(
            &format!("spec.{field}"),
            format!("needs a name that ends in .fifo, such as {name}.fifo."),
        )),
        None => Ok(()),
    }
}
