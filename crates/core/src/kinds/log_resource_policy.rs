//! `log_resource_policy`: one of a region's ten policies that let AWS services write to log groups.

use serde_json::{Value, json};

use super::resource_policy::{self, ENTRIES, Limits};
use crate::base::error::Result;
use crate::base::input::check_ascii;
use crate::model::account::Account;
use crate::model::change::Change;
use crate::model::documents::Document;
use crate::model::identity::Identity;
use crate::model::kind::{Effect, Kind, Outputs};
use crate::model::schema::{Declarers, Field, Life, Location, Schema, USUAL_LAG, fields};
use crate::model::statements;
use crate::model::terraform::{Form, Home};
use crate::model::values::Values;
use crate::policy;

const LIMITS: Limits = Limits {
    service: "CloudWatch Logs",
    bytes: 51_200,
    statements: usize::MAX,
};

const POLICY: Document = Document::titled("log policy");

pub struct LogResourcePolicy;

fields! {
    pub enum LogPolicyField {
        Policy = statements::REST,
        /// Statements that let AWS services write to log groups, by a key of your own.
        PolicyStatements = Field {
            required: true,
            attachment: true,
            ..statements::field(ENTRIES, "policy", &POLICY, read_entry)
        },
    }
}

pub static SCHEMA: Schema = Schema {
    kind: "log_resource_policy",
    about: "A policy that lets AWS services write to log groups. A region has room for ten.",
    named: "The policy's name.",
    outputs: &[("name", "Its name.")],
    location: Location::Regional,
    names_ignore_case: false,
    life: Life::WithLastEntry,
    lag: USUAL_LAG,
    declarers: Declarers::Many,
    fields: FIELDS,
    terraform: Some(Form {
        name_attributes: &["policy_name"],
        renamed: &[("policy", "policy_document")],
        home: Home::State,
        ..Form::new("aws_cloudwatch_log_resource_policy", "log-resource-policy")
    }),
};

/// Logs would take any other principal, and ignore it.
fn read_entry(typed: &Value) -> Result<Value, String> {
    let entry = statements::read_for_resource(typed)?;
    let names_services = |statement: &Value| {
        let principal = statement["Principal"].as_object();
        principal.is_some_and(|it| it.keys().all(|sort| sort == "Service"))
    };
    match policy::statements(&entry).iter().all(names_services) {
        true => Ok(entry),
        false => Err(
            "only AWS services count in a log policy. Give a role its rights in its own policies."
                .into(),
        ),
    }
}

pub fn outputs(name: &str) -> Outputs {
    Outputs::from_iter([("name".into(), json!(name))])
}

impl Kind for LogResourcePolicy {
    fn schema(&self) -> &'static Schema {
        &SCHEMA
    }

    fn read_name(&self, typed: &str) -> Result<String, String> {
        check_ascii(typed, 1..=255, "_+=,.@/#-").map(|()| typed.to_owned())
    }

    fn predict(&self, _account: &Account, identity: &Identity, _path: &str) -> Outputs {
        outputs(&identity.name)
    }

    fn has_unique_id(&self) -> bool {
        false
    }

    fn check_limits(&self, _account: &Account, values: &Values) -> Result<()> {
        LIMITS.check(&SCHEMA, values)
    }

    fn effect(&self, change: &Change) -> Effect {
        resource_policy::effect(&SCHEMA, change)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    fn letting(principal: Value) -> Value {
        let condition = json!({"StringEquals": {"aws:SourceAccount": ACCOUNT.id}});
        json!({"Effect": "Allow", "Principal": principal, "Action": "logs:PutLogEvents", "Resource": "*", "Condition": condition})
    }

    #[test]
    fn a_principal_that_logs_would_ignore_is_refused() {
        assert!(read_entry(&letting(json!({"Service": "es.amazonaws.com"}))).is_ok());
        for principal in [json!({"AWS": role_arn("a")}), json!("*")] {
            assert!(
                read_entry(&letting(principal))
                    .unwrap_err()
                    .contains("only AWS services")
            );
        }
    }

    #[test]
    fn it_frees_its_place_among_the_ten_with_its_last_entry() {
        let entry = letting(json!({"Service": "es.amazonaws.com"}));
        let asks = |consumer| {
            job(
                consumer,
                SCHEMA.kind,
                1,
                json!({ENTRIES: {consumer: entry}}),
                &[],
            )
        };
        let mut world = World::after([asks("a"), asks("b")]);
        world.release("a").ok();
        assert!(world.cloud.is_some());
        world.release("b").ok();
        assert!(world.cloud.is_none() && world.record.is_none());
    }
}
