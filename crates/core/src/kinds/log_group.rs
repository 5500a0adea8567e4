//! `log_group`: a CloudWatch Logs group.

use serde_json::{Value, json};

use super::{readers, tags};
use crate::base::arn::Arn;
use crate::base::error::Result;
use crate::base::input;
use crate::base::input::check_ascii;
use crate::base::warning::{Warning, WarningCode};
use crate::model::account::Account;
use crate::model::change::Change;
use crate::model::identity::Identity;
use crate::model::kind::{Kind, Outputs};
use crate::model::schema::{Declarers, Field, Life, Location, Schema, Takes, USUAL_LAG, fields};
use crate::model::terraform::Form;
use crate::model::values::Values;

const RETENTIONS: [i64; 22] = [
    1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922,
    3288, 3653,
];

pub struct LogGroup;

fields! {
    pub enum LogGroupField {
        /// How long events are kept, 0 for ever. Shortening it deletes events.
        RetentionInDays = Field {
            removable: true,
            ..Field::setting("retention_in_days", Takes::Integer, read_retention)
        },
        /// The ARN of the key that encrypts new events.
        Key = Field {
            removable: true,
            empty_is_omitted: true,
            ..Field::setting("kms_key_id", Takes::Text, readers::key_arn)
        },
        /// Tags.
        Tags = tags::FIELD,
    }
}

pub static SCHEMA: Schema = Schema {
    kind: "log_group",
    about: "A CloudWatch Logs group.",
    named: "The log group's name.",
    outputs: &[("arn", "Its ARN."), ("name", "Its name, as AWS spells it.")],
    location: Location::Regional,
    names_ignore_case: false,
    life: Life::Kept,
    lag: USUAL_LAG,
    declarers: Declarers::Many,
    fields: FIELDS,
    terraform: Some(Form::new("aws_cloudwatch_log_group", "log-group")),
};

/// 0 means for ever, as it does in the `aws` provider.
fn read_retention(typed: &Value) -> Result<Value, String> {
    match input::integer(typed)? {
        0 => Ok(Value::Null),
        days if RETENTIONS.contains(&days) => Ok(days.into()),
        days => Err(format!(
            "AWS does not offer {days} days; use 0 (for ever) or one of {RETENTIONS:?}."
        )),
    }
}

pub fn outputs(arn: &str, name: &str) -> Outputs {
    [("arn".into(), json!(arn)), ("name".into(), json!(name))]
        .into_iter()
        .collect()
}

impl Kind for LogGroup {
    fn schema(&self) -> &'static Schema {
        &SCHEMA
    }

    fn unseen_access(&self) -> Option<&'static str> {
        Some("The region's log resource policies, and subscription filters")
    }

    fn read_name(&self, typed: &str) -> Result<String, String> {
        if typed.starts_with("aws/") {
            return Err(format!(
                "must not start with aws/; did you mean `/{typed}`?"
            ));
        }
        check_ascii(typed, 1..=512, "._-/#").map(|()| typed.to_owned())
    }

    fn predict(&self, account: &Account, identity: &Identity, _path: &str) -> Outputs {
        outputs(
            &account.arn(
                "logs",
                identity.region.as_deref(),
                &format!("log-group:{}", identity.name),
            ),
            &identity.name,
        )
    }

    fn name_in(&self, arn: &Arn) -> Option<String> {
        arn.resource
            .strip_prefix("log-group:")
            .filter(|_| arn.service == "logs")?
            .split(':')
            .next()
            .map(str::to_owned)
    }

    fn check_limits(&self, _account: &Account, values: &Values) -> Result<()> {
        tags::check_count(values)
    }

    fn caution(&self, change: &Change) -> Option<Warning> {
        let days = change
            .to
            .as_i64()
            .filter(|days| change.from.as_i64().is_none_or(|before| *days < before))?;
        Some(WarningCode::DataLoss.saying(format!(
            "Retention gets shorter: AWS will delete the events older than {days} days."
        )))
    }
}
