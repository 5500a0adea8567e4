//! `sqs_queue`: a queue, whose policy its consumers share.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use super::resource_policy;
use super::resource_policy::{ENTRIES, Limits};
use super::{readers, tags};
use crate::base::arn::Arn;
use crate::base::error::{Code, Error, Result};
use crate::base::warning::{Warning, WarningCode};
use crate::base::{input, lenient};
use crate::model::account::Account;
use crate::model::change::Change;
use crate::model::documents::Document;
use crate::model::identity::Identity;
use crate::model::kind::{Effect, Kind, Outputs, Reference};
use crate::model::schema::{Declarers, Field, Life, Location, Schema, Takes, fields};
use crate::model::statements;
use crate::model::terraform::{Companion, Form};
use crate::model::values::Values;
use crate::policy::{self, Usage};

pub const KEY: &str = "kms_master_key_id";
pub const MANAGED_ENCRYPTION: &str = "sqs_managed_sse_enabled";

const LIMITS: Limits = Limits {
    service: "SQS",
    bytes: 8192,
    statements: 20,
};

const ACTIONS_IN_A_STATEMENT: usize = 7;

const POLICY: Document = Document {
    needed_actions: &[
        "sqs:GetQueueUrl",
        "sqs:GetQueueAttributes",
        "sqs:ListQueueTags",
        "sqs:SetQueueAttributes",
    ],
    ..Document::titled("queue policy")
};

pub struct SqsQueue;

fields! {
    pub enum QueueField {
        /// It must agree with the name.
        Fifo = Field { immutable: true, ..Field::setting("fifo_queue", Takes::Flag, readers::flag) },
        /// Whether FIFO tells duplicates by their body.
        Deduplication = Field::setting("content_based_deduplication", Takes::Flag, readers::flag).or("false"),
        /// How long a received message stays hidden.
        VisibilityTimeout =
            Field::setting("visibility_timeout_seconds", Takes::Integer, |typed| readers::within(typed, 0..=43_200)).or("30"),
        /// How long a message is kept. Shortening it drops messages.
        Retention =
            Field::setting("message_retention_seconds", Takes::Integer, |typed| readers::within(typed, 60..=1_209_600)).or("345600"),
        /// The largest message, in bytes.
        MessageSize = Field::setting("max_message_size", Takes::Integer, |typed| readers::within(typed, 1024..=1_048_576)).or("1048576"),
        /// How long a new message stays hidden.
        Delay = Field::setting("delay_seconds", Takes::Integer, |typed| readers::within(typed, 0..=900)).or("0"),
        /// How long a receive waits for a message.
        ReceiveWait = Field::setting("receive_wait_time_seconds", Takes::Integer, |typed| readers::within(typed, 0..=20)).or("0"),
        /// deadLetterTargetArn and maxReceiveCount.
        Redrive = Field {
            removable: true,
            empty_is_omitted: true,
            ..Field::setting("redrive_policy", Takes::Document, read_redrive)
        },
        /// The key that encrypts messages: its ARN, its id or an alias.
        Key = Field {
            removable: true,
            empty_is_omitted: true,
            ..Field::setting(KEY, Takes::Text, readers::key)
        },
        /// Whether SQS encrypts with a key of its own.
        ManagedEncryption = Field {
            written_whole: true,
            written_with: Some(KEY),
            ..Field::setting(MANAGED_ENCRYPTION, Takes::Flag, readers::flag).or("true")
        },
        Policy = statements::REST,
        /// Statements of its policy, by a key of your own.
        PolicyStatements = statements::field(ENTRIES, "policy", &POLICY, read_entry),
        /// Tags.
        Tags = tags::FIELD,
    }
}

pub static SCHEMA: Schema = Schema {
    kind: "sqs_queue",
    about: "An SQS queue, with its policy.",
    named: "The queue's name. One that ends in .fifo makes a FIFO queue.",
    outputs: &[
        ("arn", "Its ARN."),
        ("name", "Its name, as AWS spells it."),
        ("url", "Its URL, which is unknown until the queue exists."),
    ],
    location: Location::Regional,
    names_ignore_case: false,
    life: Life::Kept,
    lag: Duration::from_secs(60),
    declarers: Declarers::Many,
    fields: FIELDS,
    terraform: Some(Form {
        import_id: Some("url"),
        companions: &[Companion::policy(
            "aws_sqs_queue_policy",
            "queue_url",
            "url",
            |values| Companion::policy_of(&SCHEMA, values),
        )],
        ..Form::new("aws_sqs_queue", "sqs-queue")
    }),
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Redrive {
    #[serde(with = "lenient::RequiredText")]
    dead_letter_target_arn: String,
    #[serde(default, with = "lenient::Integer")]
    max_receive_count: Option<i64>,
}

fn read_entry(typed: &Value) -> Result<Value, String> {
    let entry = statements::read(typed, Usage::ImpliedResource)?;
    let counts = policy::statements(&entry)
        .iter()
        .map(|it| policy::texts(&it["Action"]).count());
    match counts.max().unwrap_or_default() {
        count if count > ACTIONS_IN_A_STATEMENT => Err(format!(
            "a statement has {count} actions, and SQS takes {ACTIONS_IN_A_STATEMENT}. Split it in two."
        )),
        _ => Ok(entry),
    }
}

fn read_redrive(typed: &Value) -> Result<Value, String> {
    let redrive: Redrive = readers::members(typed)?;
    let target = redrive.dead_letter_target_arn.trim();
    readers::arn_of("sqs", target).ok_or("deadLetterTargetArn: must be a queue's ARN.")?;
    let count = readers::within(&redrive.max_receive_count.unwrap_or(10).into(), 1..=1000)
        .map_err(|why| format!("maxReceiveCount: {why}"))?;
    Ok(json!({"deadLetterTargetArn": target, "maxReceiveCount": count}))
}

pub fn outputs(arn: &str, name: &str, url: Option<&str>) -> Outputs {
    Outputs::from_iter([
        ("arn".into(), json!(arn)),
        ("name".into(), json!(name)),
        ("url".into(), json!(url)),
    ])
}

impl Kind for SqsQueue {
    fn schema(&self) -> &'static Schema {
        &SCHEMA
    }

    fn read_name(&self, typed: &str) -> Result<String, String> {
        readers::messaging_name(typed, 80)
    }

    /// The URL's host depends on the endpoint that the service uses.
    fn predict(&self, account: &Account, identity: &Identity, _path: &str) -> Outputs {
        outputs(
            &account.arn("sqs", identity.region.as_deref(), &identity.name),
            &identity.name,
            None,
        )
    }

    fn name_in(&self, arn: &Arn) -> Option<String> {
        (arn.service == "sqs").then(|| arn.resource.to_owned())
    }

    fn check_typed(&self, _account: &Account, spec: &Value) -> Result<()> {
        let spec = Value::from(input::object(spec).unwrap_or_default());
        let has_key = readers::key(&spec[KEY]).is_ok();
        if has_key && input::flag(&spec[MANAGED_ENCRYPTION]) == Ok(true) {
            let why = "cannot be true beside `kms_master_key_id`, as a queue has one form of encryption. Keep one.";
            return Err(Error::invalid("spec.sqs_managed_sse_enabled", why));
        }
        Ok(())
    }

    fn check_limits(&self, _account: &Account, values: &Values) -> Result<()> {
        LIMITS.check(&SCHEMA, values)?;
        tags::check_count(values)
    }

    fn check_for_name(&self, name: &str, values: &Values) -> Result<()> {
        if values.has(KEY) && *values.get(MANAGED_ENCRYPTION) == true {
            let why = format!(
                "A queue has one form of encryption, and this one would have both `{KEY}` and `{MANAGED_ENCRYPTION}`. \
                 Leave the second out, or put the first in `remove`."
            );
            return Err(Code::SpecConflict
                .because(why)
                .with("field", MANAGED_ENCRYPTION));
        }
        resource_policy::check_fifo(name, "fifo_queue", values)
    }

    /// SQS turns one form of encryption off for the other, and never turns one on by itself.
    fn implied(&self, before: &Values, after: &Values) -> Option<(&'static str, Value)> {
        let state = |values: &Values| (values.has(KEY), *values.get(MANAGED_ENCRYPTION) == true);
        match (state(before), state(after)) {
            ((false, _), (true, _)) => Some((MANAGED_ENCRYPTION, false.into())),
            ((true, false), (true, true)) => Some((KEY, Value::Null)),
            ((true, _) | (_, true), (false, false)) => Some((MANAGED_ENCRYPTION, true.into())),
            _ => None,
        }
    }

    fn effect(&self, change: &Change) -> Effect {
        resource_policy::effect(&SCHEMA, change)
    }

    fn references(&self, values: &Values) -> Vec<Reference> {
        let target = values.get("redrive_policy")["deadLetterTargetArn"]
            .as_str()
            .and_then(Arn::parse);
        let mut all = resource_policy::references(&SCHEMA, values);
        all.extend(target.map(|arn| Reference::to("sqs_queue", &arn)));
        all.extend(readers::key_reference(values.text(KEY)));
        all
    }

    fn caution(&self, change: &Change) -> Option<Warning> {
        let is_shorter = change.field.field() == "message_retention_seconds"
            && change.to.as_i64() < change.from.as_i64();
        is_shorter.then(|| {
            WarningCode::DataLoss.saying(format!(
                "Retention gets shorter: SQS will drop the messages older than {} seconds.",
                change.to
            ))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    fn queue(consumer: &str, spec: Value) -> Job {
        job(consumer, SCHEMA.kind, 1, spec, &[])
    }

    fn encryption(world: &World) -> Value {
        json!([world.holds(KEY), world.holds(MANAGED_ENCRYPTION)])
    }

    /// As SQS makes it, and then with a key.
    fn with_a_key() -> World {
        let mut world = World::after([queue("a", json!({}))]);
        world.set_by_hand(MANAGED_ENCRYPTION, true.into());
        world
            .wait(HOUR)
            .ensure(&queue("a", json!({KEY: "alias/a"})))
            .ok();
        assert_eq!(encryption(&world), json!(["alias/a", false]));
        world
    }

    #[test]
    fn a_queue_that_loses_its_key_is_encrypted_by_sqs_in_the_same_call() {
        let removing = job("a", SCHEMA.kind, 1, json!({}), &[KEY.into()]);
        for job in [
            queue("a", json!({})),
            queue("a", json!({MANAGED_ENCRYPTION: true})),
            removing,
        ] {
            let mut world = with_a_key();
            assert_eq!(world.ensure(&job).trace.name_checks.len(), 1);
            assert_eq!(encryption(&world), json!([null, true]));
        }
        let mut world = with_a_key();
        world
            .ensure(&queue("a", json!({MANAGED_ENCRYPTION: false})))
            .ok();
        assert_eq!(encryption(&world), json!([null, false]));
    }

    #[test]
    fn a_repair_that_takes_a_key_off_leaves_the_queue_encrypted() {
        let mut world = World::after([job("a", SCHEMA.kind, 1, json!({}), &[KEY.into()])]);
        world.set_by_hand(KEY, "alias/hand".into());
        world.wait(HOUR).repair().ok();
        assert_eq!(encryption(&world), json!([null, true]));
    }

    #[test]
    fn one_consumers_key_and_anothers_managed_encryption_conflict() {
        let [key, managed] = [json!({KEY: "alias/a"}), json!({MANAGED_ENCRYPTION: true})];
        for [first, second] in [[&key, &managed], [&managed, &key]] {
            let mut world = World::after([queue("a", first.clone())]);
            let why = world
                .ensure(&queue("b", second.clone()))
                .refused(Code::SpecConflict);
            assert!(why.contains("one form of encryption"), "{why}");
        }
    }

    #[test]
    fn a_statement_needs_no_resource_and_takes_seven_actions() {
        let with = |count| {
            let actions = Vec::from_iter((0..count).map(|n| format!("sqs:Action{n}")));
            read_entry(
                &json!({"Effect": "Allow", "Principal": {"AWS": role_arn("a")}, "Action": actions}),
            )
        };
        assert!(with(7).is_ok());
        assert!(with(8).unwrap_err().contains("8 actions"));
    }

    #[test]
    fn managed_encryption_replaces_a_key_that_nobody_declares_and_outlasts_its_declaration() {
        let (mut world, managed) = (
            World::after([queue("a", json!({}))]),
            queue("a", json!({MANAGED_ENCRYPTION: true})),
        );
        let steps: [&dyn Fn(&mut World); 3] = [
            &|it| _ = it.ensure(&managed).ok(),
            &|it| _ = it.ensure(&managed).ok(),
            &|it| _ = it.repair().ok(),
        ];
        for step in steps {
            world.wait(HOUR).set_by_hand(KEY, "alias/hand".into());
            world.set_by_hand(MANAGED_ENCRYPTION, false.into());
            step(&mut world);
            assert_eq!(encryption(&world), json!([null, true]));
        }
        world.ensure(&queue("a", json!({}))).ok();
        assert_eq!(encryption(&world), json!([null, true]));
    }
}
