//! `sns_topic`: a topic, whose policy and subscriptions its consumers share.

pub mod subscription;

use serde_json::{Value, json};

use super::resource_policy;
use super::resource_policy::{ENTRIES, Limits};
use super::{readers, tags};
use crate::base::arn::Arn;
use crate::base::error::{Error, Result};
use crate::base::input;
use crate::model::account::Account;
use crate::model::change::Change;
use crate::model::documents::Document;
use crate::model::identity::Identity;
use crate::model::kind::{Effect, Kind, Outputs, Reference, Sentence};
use crate::model::schema::{Declarers, Field, Life, Location, Schema, Takes, USUAL_LAG, fields};
use crate::model::statements;
use crate::model::terraform::{Companion, Form};
use crate::model::values::{Item, Values};
use crate::policy;
use subscription::SUBSCRIPTIONS;

const LIMITS: Limits = Limits {
    service: "SNS",
    bytes: 30_720,
    statements: 100,
};

/// All that SNS takes in a topic's policy.
const ACTIONS: &str = "AddPermission DeleteTopic GetDataProtectionPolicy GetTopicAttributes ListSubscriptionsByTopic \
    ListTagsForResource Publish PutDataProtectionPolicy Receive RemovePermission SetTopicAttributes Subscribe \
    TagResource UntagResource";

const POLICY: Document = Document {
    placeholder: Some(
        || json!({"Principal": {"AWS": "*"}, "Action": "sns:Publish", "Resource": "*"}),
    ),
    needed_actions: &[
        "sns:GetTopicAttributes",
        "sns:ListSubscriptionsByTopic",
        "sns:ListTagsForResource",
        "sns:SetTopicAttributes",
    ],
    ..Document::titled("topic policy")
};

const SUBSCRIBERS: Document = Document {
    does_less: subscription::gets_less,
    ..Document::titled("subscriptions")
};

pub struct SnsTopic;

fields! {
    pub enum TopicField {
        /// It must agree with the name.
        Fifo = Field { immutable: true, ..Field::setting("fifo_topic", Takes::Flag, readers::flag) },
        /// Whether FIFO tells duplicates by their body.
        Deduplication = Field::setting("content_based_deduplication", Takes::Flag, readers::flag).or("false"),
        /// The sender that mail and text messages show.
        DisplayName = Field { removable: true, ..Field::setting("display_name", Takes::Text, read_display_name) },
        /// The key that encrypts messages: its ARN, its id or an alias.
        Key = Field {
            removable: true,
            empty_is_omitted: true,
            ..Field::setting("kms_master_key_id", Takes::Text, readers::key)
        },
        /// 1 for SHA-1, or 2 for SHA-256.
        SignatureVersion = Field::setting("signature_version", Takes::Integer, |typed| readers::within(typed, 1..=2)).or("1"),
        /// PassThrough or Active.
        Tracing = Field {
            empty_is_omitted: true,
            ..Field::setting("tracing_config", Takes::Text, |typed| readers::one_of(typed, &["PassThrough", "Active"])).or("PassThrough")
        },
        Policy = statements::REST,
        /// Statements of its policy, by a key of your own.
        PolicyStatements = statements::field(ENTRIES, "policy", &POLICY, read_entry),
        /// The account's queues and functions that get its messages, by a key of your own.
        Subscriptions = Field {
            named_by: Some(subscription::name),
            ..Field::children(SUBSCRIPTIONS, readers::label, &subscription::TYPE, subscription::read, &SUBSCRIBERS)
        },
        /// Tags.
        Tags = tags::FIELD,
    }
}

pub static SCHEMA: Schema = Schema {
    kind: "sns_topic",
    about: "An SNS topic, with its policy and subscriptions.",
    named: "The topic's name. One that ends in .fifo makes a FIFO topic.",
    outputs: &[("arn", "Its ARN."), ("name", "Its name, as AWS spells it.")],
    location: Location::Regional,
    names_ignore_case: false,
    life: Life::Kept,
    lag: USUAL_LAG,
    declarers: Declarers::Many,
    fields: FIELDS,
    terraform: Some(Form {
        import_id: Some("arn"),
        is_implied: |field, value| match field {
            "signature_version" => *value == 1,
            "tracing_config" => *value == "PassThrough",
            _ => *value == false,
        },
        children: &[subscription::CHILD],
        companions: &[Companion::policy(
            "aws_sns_topic_policy",
            "arn",
            "arn",
            |values| Companion::policy_of(&SCHEMA, values),
        )],
        ..Form::new("aws_sns_topic", "sns-topic")
    }),
};

/// Of the patterns, only `sns:*` is known to be refused. The others are for SNS to judge.
fn read_entry(typed: &Value) -> Result<Value, String> {
    let entry = statements::read_for_resource(typed)?;
    let is_out_of_scope = |action: &String| {
        let is_known = ACTIONS
            .split(' ')
            .any(|it| action.eq_ignore_ascii_case(&format!("sns:{it}")));
        action.eq_ignore_ascii_case("sns:*") || !(is_known || action.contains(['*', '?']))
    };
    let actions = policy::statements(&entry)
        .iter()
        .flat_map(|it| policy::texts(&it["Action"]));
    match Vec::from_iter(actions.filter(is_out_of_scope)).first() {
        Some(action) => Err(format!(
            "SNS refuses `{action}` in a topic's policy. Name actions on one topic: {}.",
            ACTIONS.replace(' ', ", ")
        )),
        None => Ok(entry),
    }
}

fn read_display_name(typed: &Value) -> Result<Value, String> {
    match input::text(typed)? {
        text if text.is_empty() => Ok(Value::Null),
        text if text.chars().count() <= 100 && !text.contains(char::is_control) => Ok(text.into()),
        _ => Err("must be one line of at most 100 characters.".into()),
    }
}

fn endpoints(values: &Values) -> impl Iterator<Item = Arn<'_>> {
    values
        .parts(SUBSCRIPTIONS)
        .filter_map(|(endpoint, _)| Arn::parse(endpoint))
}

pub fn outputs(arn: &str, name: &str) -> Outputs {
    Outputs::from_iter([("arn".into(), json!(arn)), ("name".into(), json!(name))])
}

impl Kind for SnsTopic {
    fn schema(&self) -> &'static Schema {
        &SCHEMA
    }

    fn admits(&self, part: &Item) -> Option<(String, Vec<String>)> {
        (part.address.field() == SUBSCRIPTIONS).then(|| {
            (
                part.address.part().to_owned(),
                vec!["receive its messages".to_owned()],
            )
        })
    }

    fn unseen_access(&self) -> Option<&'static str> {
        Some("Subscriptions of other accounts, and those by any protocol but sqs and lambda")
    }

    fn read_name(&self, typed: &str) -> Result<String, String> {
        readers::messaging_name(typed, 256)
    }

    fn predict(&self, account: &Account, identity: &Identity, _path: &str) -> Outputs {
        outputs(
            &account.arn("sns", identity.region.as_deref(), &identity.name),
            &identity.name,
        )
    }

    /// A subscription's ARN starts with its topic's.
    fn name_in(&self, arn: &Arn) -> Option<String> {
        arn.resource
            .split(':')
            .next()
            .filter(|_| arn.service == "sns")
            .map(str::to_owned)
    }

    fn has_unique_id(&self) -> bool {
        false
    }

    fn check_limits(&self, account: &Account, values: &Values) -> Result<()> {
        if let Some(other) = endpoints(values).find(|arn| arn.account != account.id) {
            let why = format!(
                "{} is in account {}, which must subscribe it itself. Let it in `policy_statements`.",
                other.resource, other.account
            );
            return Err(Error::invalid("spec.subscriptions", why));
        }
        LIMITS.check(&SCHEMA, values)?;
        tags::check_count(values)
    }

    fn check_for_name(&self, name: &str, values: &Values) -> Result<()> {
        let fits = |arn: &Arn| match name.ends_with(".fifo") {
            true => arn.service == "sqs",
            false => !arn.resource.ends_with(".fifo"),
        };
        if let Some(Arn { resource, .. }) = endpoints(values).find(|arn| !fits(arn)) {
            let why = format!(
                "SNS cannot send to {resource}: a FIFO topic takes only queues, and no other topic a FIFO queue."
            );
            return Err(Error::invalid("spec.subscriptions", why));
        }
        resource_policy::check_fifo(name, "fifo_topic", values)
    }

    fn effect(&self, change: &Change) -> Effect {
        match change.field.field() {
            SUBSCRIPTIONS => Effect::narrows_if(change.is_removal()),
            _ => resource_policy::effect(&SCHEMA, change),
        }
    }

    fn tell(&self, change: &Change, _is_new: bool) -> Vec<Sentence> {
        let endpoint = change.field.part();
        let which = match change.to["filter_policy"].as_str() {
            Some(filter) => format!("the messages that match {filter}"),
            None => "all of the topic's messages".to_owned(),
        };
        match (
            change.field.field(),
            change.from.is_null(),
            change.is_removal(),
        ) {
            (SUBSCRIPTIONS, _, true) => vec![Sentence::taking(format!(
                "{endpoint} gets no more messages."
            ))],
            (SUBSCRIPTIONS, true, _) => vec![Sentence::giving(format!("{endpoint} gets {which}."))],
            (SUBSCRIPTIONS, ..) => vec![Sentence::taking(format!("{endpoint} now gets {which}."))],
            _ => Vec::new(),
        }
    }

    fn references(&self, values: &Values) -> Vec<Reference> {
        let mut all = resource_policy::references(&SCHEMA, values);
        let queues = endpoints(values).filter(|arn| arn.service == "sqs");
        all.extend(queues.map(|arn| Reference::to("sqs_queue", &arn)));
        all.extend(readers::key_reference(values.text("kms_master_key_id")));
        all
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    #[test]
    fn a_statement_takes_only_actions_on_one_topic() {
        for (action, is_taken) in [
            ("SNS:publish", true),
            ("sns:Get*", true),
            ("sns:*", false),
            ("sns:CreateTopic", false),
            ("sqs:SendMessage", false),
        ] {
            let statement = json!({"Effect": "Allow", "Principal": {"AWS": role_arn("a")}, "Action": [action], "Resource": "*"});
            assert_eq!(read_entry(&statement).is_ok(), is_taken, "{action}");
        }
    }

    fn subscribing(consumer: &str, label: &str, queue: &str) -> Job {
        let endpoint = format!("arn:aws:sqs:us-east-1:123456789012:{queue}");
        let all = json!({label: {"protocol": "sqs", "endpoint": endpoint}});
        team(consumer, SCHEMA.kind, json!({SUBSCRIPTIONS: all}))
    }

    #[test]
    fn another_teams_subscription_needs_consent_and_goes_with_it() {
        let mut world = World::after([subscribing("owner", "own", "own")]);
        let asking = subscribing("ads", "any", "ads");
        assert_eq!(
            world.asks(&asking),
            ["Owner Declare subscriptions.arn:aws:sqs:us-east-1:123456789012:ads"]
        );
        world.ensure_approved(&asking);
        world
            .ensure(&subscribing("ads", "renamed", "ads"))
            .does(Action::None);
        assert_eq!(world.release("ads").trace.writes.len(), 1);
    }

    #[test]
    fn a_queue_that_sns_cannot_reach_is_refused_in_the_plan() {
        let refusal = World::of(SCHEMA.kind).plan(&subscribing("a", "a", "a.fifo"));
        assert!(
            refusal
                .refused(Code::Invalid)
                .contains("cannot send to a.fifo")
        );
    }
}
