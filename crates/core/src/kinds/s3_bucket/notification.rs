//! One entry of a bucket's notifications.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::base::{lenient, words};
use crate::kinds::readers;
use crate::model::types::Type;
use crate::policy;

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
    ObjectTagging:* ObjectTagging:Put ObjectTagging:Delete ObjectAcl:Put ObjectRetention:Put \
    ObjectAnnotation:* ObjectAnnotation:Put ObjectAnnotation:Delete MultipartUpload:* MultipartUpload:Aborted \
    MultipartUpload:PartCopied MultipartUpload:PartUploaded";

/// What S3 encodes in the key of an event, apart from a space, which becomes `+`.
const ENCODED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b' ')
    .remove(b'-')
    .remove(b'.')
    .remove(b'/')
    .remove(b'_');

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

pub(super) const TYPE: Type = Type::Object(&[
    Type::Text.optional("queue_arn"),
    Type::Text.optional("topic_arn"),
    Type::Text.optional("lambda_function_arn"),
    Type::Set(&Type::Text).required("events"),
    Type::Text.optional("filter_prefix"),
    Type::Text.optional("filter_suffix"),
]);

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

/// The part of a key that a filter stands for.
pub(super) fn decoded(filter: &str) -> String {
    percent_decode_str(&filter.replace('+', " "))
        .decode_utf8_lossy()
        .into_owned()
}

/// S3 holds a filter against the encoded key, so one that is not encoded never fires.
fn read_filter(member: &str, typed: &mut Option<String>) -> Result<(), String> {
    let Some(filter) = typed else { return Ok(()) };
    let encoded = utf8_percent_encode(&decoded(filter), ENCODED).to_string();
    if filter.contains('*') || encoded.len() > 1024 {
        return Err(format!(
            "{member}: must be plain text of at most 1024 bytes once it is URL-encoded, as S3 takes no wildcard there."
        ));
    }
    *filter = encoded.replace(' ', "+");
    Ok(())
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
    read_filter("filter_prefix", &mut notification.filter_prefix)?;
    read_filter("filter_suffix", &mut notification.filter_suffix)?;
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

#[cfg(test)]
mod tests {
    use super::*;

    const QUEUE: &str = "arn:aws:sqs:us-east-1:123456789012:jobs";

    fn entry(event: &str, prefix: &str, suffix: &str) -> Value {
        read(&json!({"queue_arn": QUEUE, "events": [event], "filter_prefix": prefix, "filter_suffix": suffix})).unwrap()
    }

    #[test]
    fn what_people_type_gives_the_clean_form() {
        let typed = json!({"queue_arn": format!(" {QUEUE} "), "topic_arn": null, "filter_suffix": "", "events": ["objectcreated:put", "s3:ObjectCreated:Put"]});
        assert_eq!(
            read(&typed).unwrap(),
            json!({"queue_arn": QUEUE, "events": ["s3:ObjectCreated:Put"]})
        );
    }

    #[test]
    fn what_s3_would_refuse_is_refused_with_its_cause() {
        let events = ["s3:ObjectCreated:*"];
        for (typed, cause) in [
            (json!({"queue_arn": QUEUE}), "needs `events`"),
            (json!({"events": events}), "exactly one"),
            (
                json!({"events": events, "queue_arn": QUEUE, "topic_arn": QUEUE}),
                "exactly one",
            ),
            (json!({"events": events, "topic_arn": QUEUE}), "ARN of sns"),
            (
                json!({"events": events, "queue_arn": format!("{QUEUE}.fifo")}),
                "FIFO",
            ),
            (
                json!({"events": events, "queue_arn": QUEUE, "filter_suffix": "*.jpg"}),
                "wildcard",
            ),
            (
                json!({"events": ["s3:ObjectMade"], "queue_arn": QUEUE}),
                "events:",
            ),
        ] {
            let why = read(&typed).unwrap_err();
            assert!(why.contains(cause), "{why}");
        }
    }

    #[test]
    fn two_entries_overlap_when_one_event_could_match_both() {
        let images = entry("ObjectCreated:*", "img/", ".jpg");
        for (other, overlaps) in [
            (entry("ObjectCreated:Put", "", ""), true),
            (entry("ObjectCreated:*", "img/small/", "g"), true),
            (entry("ObjectRemoved:*", "img/", ".jpg"), false),
            (entry("ObjectCreated:*", "doc/", ".jpg"), false),
            (entry("ObjectCreated:*", "img/", ".png"), false),
        ] {
            assert_eq!(overlap(&images, &other).is_some(), overlaps, "{other}");
            assert_eq!(overlap(&other, &images).is_some(), overlaps, "{other}");
        }
    }

    #[test]
    fn a_filter_is_encoded_once() {
        for (typed, sent) in [
            ("year=2026/", "year%3D2026/"),
            ("year%3d2026/", "year%3D2026/"),
            ("my files/a+b", "my+files/a+b"),
            ("c%2B%2B/100%/", "c%2B%2B/100%25/"),
            ("grüße_1-2.x", "gr%C3%BC%C3%9Fe_1-2.x"),
        ] {
            let clean = entry("ObjectCreated:*", typed, typed);
            assert_eq!(
                [&clean["filter_prefix"], &clean["filter_suffix"]],
                [sent; 2]
            );
            assert_eq!(read(&clean).unwrap(), clean);
        }
    }

    #[test]
    fn an_encoded_filter_keeps_to_the_prefix_that_it_stands_for() {
        let keeps_to = |filter, prefix| {
            super::super::prefix::of_notification(&entry("ObjectCreated:*", filter, ""), prefix)
        };
        assert!(keeps_to("team=a/in/", "team=a/") && !keeps_to("a+b/", "a+b/"));
    }

    #[test]
    fn the_newer_events_are_known() {
        for event in [
            "s3:ObjectRetention:Put",
            "s3:ObjectAnnotation:*",
            "s3:MultipartUpload:Aborted",
        ] {
            assert_eq!(entry(event, "", "")["events"], json!([event]));
        }
    }
}
