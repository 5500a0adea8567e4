//! Roles that a resource hands to an AWS service, which then acts with their rights.

use serde_json::Value;

use crate::base::arn::{Arn, is_account_id};
use crate::base::error::{Error, Result};
use crate::base::input::{self, check_ascii};
use crate::base::words;
use crate::model::account::Account;
use crate::model::guardrail::{self, Rule};
use crate::model::kind::{Reference, Subject};

pub fn read(typed: &Value) -> Result<Value, String> {
    let text = input::text(typed)?;
    let is_role = |arn: Arn| {
        is_account_id(arn.account)
            && arn.iam_name("role").is_some()
            && check_ascii(arn.resource, 1..=600, "_+=,.@-/").is_ok()
    };
    match Arn::parse(text.trim()).is_some_and(is_role) {
        true => Ok(text.trim().into()),
        false => Err(format!(
            "{} must be a role's ARN, as in arn:aws:iam::123456789012:role/NAME.",
            words::show(typed)
        )),
    }
}

pub fn reference(arn: &str) -> Option<Reference> {
    let arn = Arn::parse(arn)?;
    Some(Reference {
        name: arn.role_name()?.to_owned(),
        passes_rights: true,
        ..Reference::to("iam_role", &arn)
    })
}

/// `field` is where `arn` stands.
pub fn check(account: &Account, field: &str, arn: &str, subject: Subject) -> Result<()> {
    let Some(role) = reference(arn) else {
        return Ok(());
    };
    // A stored object is also judged where the account's id is not known.
    if subject != Subject::Result && role.account_id.as_ref() != Some(&account.id) {
        let why = format!(
            "{arn} is in another account, and AWS passes only a role of {}.",
            account.id
        );
        return Err(Error::invalid(&format!("spec.{field}"), why));
    }
    match account.acts_as(role.kind, &role.name) {
        true => Err(guardrail::refusal(
            Rule::OwnRole,
            format!("{} is the service's own role. Name another.", role.name),
        )),
        false => Ok(()),
    }
}
