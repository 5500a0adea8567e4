//! Whether an entry touches only the keys that start with a prefix.

use serde_json::Value;

use super::notification;
use crate::base::arn::Arn;
use crate::policy::{self, texts, trust};

/// On the bucket itself, these give its keys, as far as `s3:prefix` lets them.
const LISTING: [&str; 2] = ["s3:ListBucket", "s3:ListBucketVersions"];

/// On the bucket itself, these give nothing that is in it.
const BLIND: [&str; 9] = [
    "s3:GetBucketLocation",
    "s3:GetObject",
    "s3:GetObjectVersion",
    "s3:GetObjectTagging",
    "s3:PutObject",
    "s3:PutObjectTagging",
    "s3:DeleteObject",
    "s3:AbortMultipartUpload",
    "s3:ListMultipartUploadParts",
];

pub fn of_statements(entry: &Value, prefix: &str) -> bool {
    policy::statements(entry).iter().all(|statement| {
        let only_lists = only_lists(statement, prefix);
        let is_held = |resource: String| {
            let Some(arn) = Arn::parse(&resource) else {
                return false;
            };
            let (bucket, key) = arn.resource.split_once('/').unzip();
            // A wildcard ahead of the prefix could stand for another's folders.
            let head = &resource[..resource.len() - key.map_or(0, str::len)];
            !head.contains(['*', '?', '$'])
                && match bucket.and(key) {
                    Some(key) => key.starts_with(prefix),
                    None => only_lists,
                }
        };
        statement["NotResource"].is_null()
            && !statement["Resource"].is_null()
            && texts(&statement["Resource"]).all(is_held)
    })
}

fn only_lists(statement: &Value, prefix: &str) -> bool {
    let is_held = trust::trusted_by(statement).next().is_some_and(|it| {
        let is_exact = !statement["Condition"].to_string().contains("IgnoreCase");
        is_exact
            && it
                .held_to("s3:prefix")
                .any(|all| all.iter().all(|it| it.starts_with(prefix)))
    });
    let is_harmless = |action: String| {
        let is_among = |all: &[&str]| all.iter().any(|it| it.eq_ignore_ascii_case(&action));
        is_among(&BLIND) || (is_held && is_among(&LISTING))
    };
    statement["Effect"] == "Allow"
        && statement["NotAction"].is_null()
        && texts(&statement["Action"]).all(is_harmless)
}

fn start<'a>(entry: &'a Value, member: &str) -> &'a str {
    entry[member].as_str().unwrap_or_default()
}

pub fn of_notification(entry: &Value, prefix: &str) -> bool {
    notification::decoded(start(entry, "filter_prefix")).starts_with(prefix)
}

pub fn of_rule(entry: &Value, prefix: &str) -> bool {
    start(entry, "prefix").starts_with(prefix)
}

fn are_equal_but_for(members: &[&str], entries: [&Value; 2]) -> bool {
    let [a, b] = entries.map(|entry| {
        let mut rest = entry.as_object().cloned().unwrap_or_default();
        rest.retain(|member, _| !members.contains(&member.as_str()));
        rest
    });
    a == b
}

pub fn notifies_less(new: &Value, old: &Value) -> bool {
    let was_sent = |event: String| texts(&old["events"]).any(|it| it == event);
    are_equal_but_for(&["filter_prefix", "filter_suffix", "events"], [new, old])
        && start(new, "filter_prefix").starts_with(start(old, "filter_prefix"))
        && start(new, "filter_suffix").ends_with(start(old, "filter_suffix"))
        && texts(&new["events"]).all(was_sent)
}

pub fn expires_less(new: &Value, old: &Value) -> bool {
    let spans = ["expiration_days", "noncurrent_expiration_days"];
    let is_no_sooner = |span: &&str| match (new[*span].as_i64(), old[*span].as_i64()) {
        (Some(new), Some(old)) => new >= old,
        (new, _) => new.is_none(),
    };
    are_equal_but_for(&["prefix", spans[0], spans[1]], [new, old])
        && of_rule(new, start(old, "prefix"))
        && spans.iter().all(is_no_sooner)
}
