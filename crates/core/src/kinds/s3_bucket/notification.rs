//! One entry of a bucket's notifications.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::kinds::readers;
use crate::{lenient, policy, words};

/// Each member that can hold the destination, and its service.
pub(super) const DESTINATIONS: [(&str, &str); 3] = [
    ("queue_arn", "sqs"),
    ("topic_arn", "sns"),
    ("lambda_function_arn", "lambda"),
];

const EVENTS: &str = "ObjectCreated:* ObjectCreated:Put ObjectCreated:Post ObjectCreated:Copy \
    ObjectCreated:CompleteMultipartUpload ObjectRemoved:* ObjectRemoved:Delete ObjectRemoved:DeleteMarkerCreated \
    ObjectRestore:* ObjectRestore:Post ObjectRestore:Completed ObjectRestore:Delete ReducedRedundancyLostObject \
    Replication:* Replication:OperationFailedReplication Replication:OperationMissedThreshold \
    Replication:OperationReplicatedAfterThreshold Replication:OperationNotTracked LifecycleExpiration:* \
    LifecycleExpiration:Delete LifecycleExpiration:DeleteMarkerCreated LifecycleTransition IntelligentTiering \
    ObjectTagging:* ObjectTagging:Put ObjectTagging:Delete ObjectAcl:Put";

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Notification {
    #[serde(with = "lenient::Text")]
    pub queue_arn: Option<String>,
    #[serde(with = "lenient::Text")]
    pub topic_arn: Option<String>,
    #[serde(with = "lenient::Text")]
    pub lambda_function_arn: Option<String>,
    #[serde(with = "lenient::List")]
    pub events: Vec<String>,
    #[serde(with = "lenient::Text")]
    pub filter_prefix: Option<String>,
    #[serde(with = "lenient::Text")]
    pub filter_suffix: Option<String>,
}

impl Notification {
    /// Of a clean entry.
    pub fn of(entry: &Value) -> Self {
        Self::deserialize(entry).unwrap_or_default()
    }

    pub fn clean(mut self) -> Value {
        self.events.sort();
        self.events.dedup();
        for filter in [&mut self.filter_prefix, &mut self.filter_suffix] {
            filter.take_if(|text| text.is_empty());
        }
        readers::pruned(json!(self))
    }
}

fn read_event(typed: &str) -> Result<String, String> {
    let known: Vec<&str> = EVENTS.split(' ').collect();
    let name = typed.trim().trim_start_matches("s3:");
    readers::word(name, &known)
        .map(|event| format!("s3:{event}"))
        .map_err(|why| format!("events: {why}"))
}

pub(super) fn read(typed: &Value) -> Result<Value, String> {
    let mut notification: Notification = readers::members(typed)?;
    notification.events = notification
        .events
        .iter()
        .map(|event| read_event(event))
        .collect::<Result<_, _>>()?;
    if notification.events.is_empty() {
        return Err("needs `events`, such as [\"s3:ObjectCreated:*\"].".into());
    }
    let mut entry = notification.clean();
    let given: Vec<_> = DESTINATIONS
        .iter()
        .filter(|(member, _)| entry.get(member).is_some())
        .collect();
    let [(member, service)] = given[..] else {
        return Err(
            "needs exactly one of `queue_arn`, `topic_arn` and `lambda_function_arn`.".into(),
        );
    };
    let arn = entry[member].as_str().unwrap_or_default().trim().to_owned();
    if readers::arn_of(service, &arn).is_none() {
        return Err(format!(
            "{member}: {} must be an ARN of {service}.",
            words::show(&entry[member])
        ));
    }
    if arn.ends_with(".fifo") {
        return Err(format!(
            "{member}: S3 sends to no FIFO queue or topic. Set `eventbridge`, and route from there."
        ));
    }
    for filter in ["filter_prefix", "filter_suffix"] {
        if entry[filter]
            .as_str()
            .is_some_and(|text| text.contains('*') || text.len() > 1024)
        {
            return Err(format!(
                "{filter}: must be plain text of at most 1024 bytes, as S3 takes no wildcard there."
            ));
        }
    }
    entry[member] = arn.into();
    Ok(entry)
}

pub(super) fn destination(entry: &Value) -> Option<&str> {
    DESTINATIONS
        .iter()
        .find_map(|(member, _)| entry[member].as_str())
}

/// S3 refuses two entries that one event could match.
pub(super) fn overlap(a: &Value, b: &Value) -> Option<String> {
    let longer = |filter: &str, includes: fn(&str, &str) -> bool| {
        let [a, b] = [a, b].map(|entry| entry[filter].as_str().unwrap_or_default());
        [(a, b), (b, a)]
            .into_iter()
            .find(|(long, short)| includes(long, short))
            .map(|(long, _)| long)
    };
    let prefix = longer("filter_prefix", |long, short| long.starts_with(short))?;
    let suffix = longer("filter_suffix", |long, short| long.ends_with(short))?;
    let within = |narrow: &Value, wide: &Value| {
        policy::texts(&narrow["events"]).find(|event| {
            policy::texts(&wide["events"]).any(|other| {
                other == *event
                    || other
                        .strip_suffix('*')
                        .is_some_and(|family| event.starts_with(family))
            })
        })
    };
    let event = within(a, b).or_else(|| within(b, a))?;
    Some(format!(
        "both would get {event} for `{prefix}…{suffix}`, and S3 sends an event to one destination only. \
         Narrow a filter, or share the events through a topic or `eventbridge`."
    ))
}
