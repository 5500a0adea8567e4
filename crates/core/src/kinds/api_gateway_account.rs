//! `api_gateway_account`: the one role with which all of a region's APIs write their logs.
//!
//! AWS always has the account. It counts as existing while it has a role.

use serde_json::json;

use super::passed_roles;
use crate::base::error::Result;
use crate::base::words::bare;
use crate::model::account::Account;
use crate::model::change::Change;
use crate::model::identity::{DEFAULT, Identity};
use crate::model::kind::{Kind, Outputs, Reference, Sentence, Subject};
use crate::model::schema::{Declarers, Field, Life, Location, Schema, Takes, USUAL_LAG, fields};
use crate::model::terraform::{Form, Home};
use crate::model::values::Values;

pub const ROLE: &str = "cloudwatch_role_arn";

pub struct ApiGatewayAccount;

fields! {
    pub enum GatewayField {
        /// The ARN of the role with which API Gateway writes logs.
        Role = Field {
            required: true,
            empty_is_omitted: true,
            ..Field::setting(ROLE, Takes::Text, passed_roles::read)
        },
    }
}

pub static SCHEMA: Schema = Schema {
    kind: "api_gateway_account",
    about: "The one role with which all of a region's APIs write their logs.",
    named: "Always default, as a region has one.",
    outputs: &[("account_id", "The AWS account's id.")],
    location: Location::Regional,
    names_ignore_case: true,
    life: Life::Kept,
    lag: USUAL_LAG,
    declarers: Declarers::Many,
    fields: FIELDS,
    terraform: Some(Form {
        name_attributes: &[],
        import_id: Some("account_id"),
        computed: &["api_key_version", "features", "throttle_settings"],
        home: Home::State,
        ..Form::new("aws_api_gateway_account", "api-gateway-account")
    }),
};

pub fn outputs(account: &Account) -> Outputs {
    Outputs::from_iter([("account_id".into(), json!(account.id))])
}

impl Kind for ApiGatewayAccount {
    fn schema(&self) -> &'static Schema {
        &SCHEMA
    }

    fn read_name(&self, typed: &str) -> Result<String, String> {
        match typed.eq_ignore_ascii_case(DEFAULT) {
            true => Ok(DEFAULT.into()),
            false => Err(format!(
                "must be `{DEFAULT}`, as a region has one. Choose that with `region`."
            )),
        }
    }

    fn predict(&self, account: &Account, _identity: &Identity, _path: &str) -> Outputs {
        outputs(account)
    }

    fn has_unique_id(&self) -> bool {
        false
    }

    fn guard(
        &self,
        account: &Account,
        _name: &str,
        values: &Values,
        subject: Subject,
    ) -> Result<()> {
        (values.text(ROLE)).map_or(Ok(()), |arn| {
            passed_roles::check(account, ROLE, arn, subject)
        })
    }

    fn tell(&self, change: &Change, _is_new: bool) -> Vec<Sentence> {
        Sentence::for_each_side(
            change,
            |role| {
                format!(
                    "All of the region's APIs write their logs as {}.",
                    bare(role)
                )
            },
            |role| format!("They no longer do so as {}.", bare(role)),
        )
    }

    fn references(&self, values: &Values) -> Vec<Reference> {
        Vec::from_iter(values.text(ROLE).and_then(passed_roles::reference))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    fn logging_as(consumer: &str, role: &str) -> Job {
        job(
            consumer,
            SCHEMA.kind,
            1,
            json!({super::ROLE: role_arn(role)}),
            &[],
        )
    }

    #[test]
    fn the_role_is_never_cleared_while_anyone_depends_on_it() {
        let mut world = World::after([logging_as("a", "logs"), logging_as("b", "logs")]);
        world.release("a").ok();
        world.ensure(&job("b", SCHEMA.kind, 1, json!({}), &[])).ok();
        world.wait(2 * GRACE).reconcile().ok();
        world.delete().refused(Code::InUse);
        assert_eq!(*world.holds(super::ROLE), role_arn("logs"));
    }

    #[test]
    fn the_services_own_role_is_not_handed_out() {
        let refusal = World::of(SCHEMA.kind).ensure(&logging_as("a", "ensured"));
        assert!(refusal.refused(Code::Guardrail).contains("own role"));
    }
}
