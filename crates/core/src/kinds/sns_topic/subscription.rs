//! One subscription of a topic. SNS knows it by its endpoint.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::base::{input, lenient, words};
use crate::kinds::readers;
use crate::model::terraform::{Child, Exported};
use crate::model::types::Type;

pub const SUBSCRIPTIONS: &str = "subscriptions";
/// Any other waits for its receiver to confirm, and cannot be taken off meanwhile. Its endpoint may also be a secret.
pub const PROTOCOLS: [&str; 2] = ["sqs", "lambda"];
pub const BY_ATTRIBUTES: &str = "MessageAttributes";
const RESOURCE: &str = "aws_sns_topic_subscription";

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Subscription {
    #[serde(with = "lenient::Text")]
    pub protocol: Option<String>,
    #[serde(with = "lenient::Text")]
    pub endpoint: Option<String>,
    #[serde(with = "lenient::Flag")]
    pub raw_message_delivery: bool,
    /// Text that holds JSON, once it is clean.
    pub filter_policy: Value,
    #[serde(with = "lenient::Text")]
    pub filter_policy_scope: Option<String>,
    pub redrive_policy: Value,
}

pub(super) const TYPE: Type = Type::Object(&[
    Type::Text.required("protocol"),
    Type::Text.required("endpoint"),
    Type::Flag.optional("raw_message_delivery"),
    Type::Json.optional("filter_policy"),
    Type::Text.optional("filter_policy_scope"),
    Type::Json.optional("redrive_policy"),
]);

pub(super) const CHILD: Child = Child {
    field: SUBSCRIPTIONS,
    resources: &[RESOURCE],
    link: ("topic_arn", "arn"),
    listed_in: None,
    stands_alone: true,
    to_parts: |state| {
        let names = "protocol endpoint raw_message_delivery filter_policy filter_policy_scope redrive_policy";
        let entry = read(&readers::picked(state, names)).ok();
        Vec::from_iter(entry.map(|entry| (name(&entry), entry)))
    },
    to_provider: |part| {
        vec![Exported {
            resource: RESOURCE,
            unread: &[
                "confirmation_timeout_in_minutes",
                "delivery_policy",
                "endpoint_auto_confirms",
                "replay_policy",
            ],
            id: words::bare(&part.details["arn"]).to_owned(),
            attributes: part.value.clone(),
        }]
    },
};

fn document(typed: &Value) -> Result<Value, String> {
    if typed.is_null() || typed == "" {
        return Ok(Value::Null);
    }
    let members = input::object(typed)?;
    Ok((!members.is_empty())
        .then(|| Value::from(members).to_string())
        .into())
}

impl Subscription {
    /// Of a clean entry.
    pub fn of(entry: &Value) -> Self {
        Self::deserialize(entry).unwrap_or_default()
    }

    pub fn clean(mut self) -> Value {
        for typed in [&mut self.filter_policy, &mut self.redrive_policy] {
            *typed = document(typed).unwrap_or_else(|_| typed.clone());
        }
        // SNS shows a scope only beside a filter.
        let has_filter = !self.filter_policy.is_null();
        (self.filter_policy_scope).take_if(|scope| !has_filter || scope == BY_ATTRIBUTES);
        readers::pruned(json!(self))
    }
}

pub fn name(entry: &Value) -> String {
    words::bare(&entry["endpoint"]).to_owned()
}

pub(super) fn read(typed: &Value) -> Result<Value, String> {
    let mut it: Subscription = readers::members(typed)?;
    let protocol = it
        .protocol
        .as_deref()
        .ok_or("needs `protocol`: sqs or lambda.")?;
    let protocol = readers::word(protocol, &PROTOCOLS).map_err(|why| {
        format!("protocol: {why} Keep a subscription that its receiver must confirm in the `aws` provider.")
    })?;
    let endpoint = it.endpoint.as_deref().unwrap_or_default().trim().to_owned();
    if readers::arn_of(protocol, &endpoint).is_none() {
        return Err(format!(
            "endpoint: must be an ARN of {protocol}, and not a name or a URL."
        ));
    }
    if it.raw_message_delivery && protocol == "lambda" {
        return Err("raw_message_delivery: SNS does not offer it for a function.".into());
    }
    let scope = it.filter_policy_scope.as_deref();
    let scope = scope.map(|scope| readers::word(scope, &[BY_ATTRIBUTES, "MessageBody"]));
    let scope = scope
        .transpose()
        .map_err(|why| format!("filter_policy_scope: {why}"))?;
    for (member, typed) in [
        ("filter_policy", &it.filter_policy),
        ("redrive_policy", &it.redrive_policy),
    ] {
        document(typed).map_err(|why| format!("{member}: {why}"))?;
    }
    (it.protocol, it.endpoint) = (Some(protocol.into()), Some(endpoint));
    it.filter_policy_scope = scope.map(Into::into);
    Ok(it.clean())
}

/// Whether `new` only adds a filter to `old`.
pub(super) fn gets_less(new: &Value, old: &Value) -> bool {
    let unfiltered = Subscription {
        filter_policy: Value::Null,
        ..Subscription::of(new)
    };
    unfiltered.clean() == *old
}

#[cfg(test)]
mod tests {
    use super::*;

    const QUEUE: &str = "arn:aws:sqs:us-east-1:123456789012:orders";

    #[test]
    fn each_way_to_type_one_gives_the_clean_form() {
        let clean = json!({"protocol": "sqs", "endpoint": QUEUE, "filter_policy": r#"{"a":["b"],"c":[1]}"#});
        for filter in [
            json!({"c": [1], "a": ["b"]}),
            json!(r#"{ "c": [1], "a": ["b"] }"#),
        ] {
            let typed = json!({"protocol": "SQS", "endpoint": format!(" {QUEUE}"), "filter_policy": filter,
                "filter_policy_scope": "messageattributes", "raw_message_delivery": "false", "redrive_policy": ""});
            assert_eq!(read(&typed), Ok(clean.clone()));
        }
        assert_eq!(read(&clean), Ok(clean));
    }

    #[test]
    fn what_sns_would_refuse_or_leave_pending_is_refused() {
        for (typed, words) in [
            (
                json!({"protocol": "https", "endpoint": "https://a.example"}),
                "must confirm",
            ),
            (
                json!({"protocol": "lambda", "endpoint": QUEUE}),
                "an ARN of lambda",
            ),
            (
                json!({"protocol": "sqs", "endpoint": QUEUE, "filter_policy": "{"}),
                "filter_policy: is not valid JSON",
            ),
            (json!({"endpoint": QUEUE}), "needs `protocol`"),
        ] {
            assert!(read(&typed).unwrap_err().contains(words), "{typed}");
        }
    }
}
