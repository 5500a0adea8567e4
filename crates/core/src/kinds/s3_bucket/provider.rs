//! The resources in which the `aws` provider keeps a bucket's settings and documents.

use serde_json::{Value, json};

use super::lifecycle::{ENABLED, Rule, Transition};
use super::notification::DESTINATIONS;
use super::{BLOCKS, LIFECYCLE_RULES, NOTIFICATIONS, SCHEMA, blocking, blocks_of};
use crate::base::input::as_list;
use crate::kinds::readers::pruned;
use crate::model::terraform::{Companion, Link};
use crate::model::values::Values;

const fn companion(
    resource: &'static str,
    fields: &'static [&'static str],
    to_provider: fn(&Values) -> Value,
    to_spec: fn(&Value) -> Value,
) -> Companion {
    Companion {
        resource,
        link: Link::ToMain("bucket"),
        id: "name",
        fields,
        to_provider,
        to_spec,
    }
}

pub(super) const COMPANIONS: &[Companion] = &[
    companion(
        "aws_s3_bucket_public_access_block",
        &["block_public_access"],
        |values| match values.get("block_public_access") {
            Value::Bool(false) => Value::Null,
            blocking => BLOCKS.into_iter().zip(blocks_of(blocking)).collect(),
        },
        |state| json!({"block_public_access": blocking(BLOCKS.map(|name| state[name] == true))}),
    ),
    companion(
        "aws_s3_bucket_versioning",
        &["versioning"],
        |values| {
            json!(
                (*values.get("versioning") == true)
                    .then(|| json!({"versioning_configuration": [{"status": ENABLED}]}))
            )
        },
        |state| json!({"versioning": state["versioning_configuration"][0]["status"] == ENABLED}),
    ),
    companion(
        "aws_s3_bucket_server_side_encryption_configuration",
        &["sse_algorithm", "kms_key_id"],
        |values| {
            let default = json!({"sse_algorithm": values.get("sse_algorithm"), "kms_master_key_id": values.get("kms_key_id")});
            let is_usual = values
                .text("sse_algorithm")
                .is_none_or(|word| word == "AES256");
            json!(
                (!is_usual).then(
                    || json!({"rule": [{"apply_server_side_encryption_by_default": [default]}]})
                )
            )
        },
        |state| {
            let default = &state["rule"][0]["apply_server_side_encryption_by_default"][0];
            json!({"sse_algorithm": default["sse_algorithm"], "kms_key_id": default["kms_master_key_id"]})
        },
    ),
    Companion::policy("aws_s3_bucket_policy", "bucket", "name", |values| {
        Companion::policy_of(&SCHEMA, values)
    }),
    companion(
        "aws_s3_bucket_notification",
        &["eventbridge", NOTIFICATIONS],
        notification_blocks,
        notifications_in,
    ),
    companion(
        "aws_s3_bucket_lifecycle_configuration",
        &[LIFECYCLE_RULES],
        |values| {
            let rules: Vec<Value> = values.parts(LIFECYCLE_RULES).map(rule_block).collect();
            json!((!rules.is_empty()).then(|| json!({"rule": rules})))
        },
        |state| json!({LIFECYCLE_RULES: as_list(&state["rule"]).iter().map(rule_in).collect::<Value>()}),
    ),
];

fn block_for(member: &str) -> &str {
    member.trim_end_matches("_arn")
}

fn notification_blocks(values: &Values) -> Value {
    let mut blocks = json!({"eventbridge": values.get("eventbridge")});
    for (member, _) in DESTINATIONS {
        let entries = values
            .parts(NOTIFICATIONS)
            .filter(|(_, entry)| entry.get(member).is_some());
        let with_id = |(id, entry): (&str, &Value)| {
            let mut block = entry.clone();
            block["id"] = id.into();
            block
        };
        blocks[block_for(member)] = entries.map(with_id).collect();
    }
    pruned(blocks)
}

fn notifications_in(state: &Value) -> Value {
    let blocks = DESTINATIONS
        .iter()
        .flat_map(|(member, _)| as_list(&state[block_for(member)]));
    let keyed = blocks.filter_map(|block| {
        let mut entry = block.as_object()?.clone();
        Some((entry.remove("id")?.as_str()?.to_owned(), entry))
    });
    json!({"eventbridge": state["eventbridge"].as_bool().filter(|is_on| *is_on), NOTIFICATIONS: keyed.collect::<Value>()})
}

/// No block, or one.
fn block(attributes: Value) -> Value {
    Some(pruned(attributes))
        .into_iter()
        .filter(|block| *block != json!({}))
        .collect()
}

fn rule_block((id, entry): (&str, &Value)) -> Value {
    let rule = Rule::of(entry);
    let midnight = |date: &Option<String>| date.as_ref().map(|day| format!("{day}T00:00:00Z"));
    let mut filter = json!({
        "prefix": rule.prefix,
        "object_size_greater_than": rule.object_size_greater_than,
        "object_size_less_than": rule.object_size_less_than,
    });
    if rule.conditions() > 1 {
        filter["tags"] = json!(rule.tags);
        filter = json!({"and": [filter]});
    } else {
        filter["tag"] = rule
            .tags
            .iter()
            .map(|(key, value)| json!({"key": key, "value": value}))
            .collect();
    }
    let current = |step: &Transition| json!({"days": step.days, "date": midnight(&step.date), "storage_class": step.storage_class});
    let noncurrent = |step: &Transition| json!({"noncurrent_days": step.days, "newer_noncurrent_versions": step.newer_noncurrent_versions, "storage_class": step.storage_class});
    pruned(json!({
        "id": id,
        "status": rule.status.as_deref().unwrap_or(ENABLED),
        "filter": [filter],
        "expiration": block(json!({
            "days": rule.expiration_days,
            "date": midnight(&rule.expiration_date),
            "expired_object_delete_marker": rule.expired_object_delete_marker,
        })),
        "transition": rule.transitions.iter().map(current).collect::<Value>(),
        "noncurrent_version_expiration": block(json!({
            "noncurrent_days": rule.noncurrent_expiration_days,
            "newer_noncurrent_versions": rule.newer_noncurrent_versions,
        })),
        "noncurrent_version_transition": rule.noncurrent_transitions.iter().map(noncurrent).collect::<Value>(),
        "abort_incomplete_multipart_upload": block(json!({"days_after_initiation": rule.abort_incomplete_multipart_upload_days})),
    }))
}

fn rule_in(block: &Value) -> (String, Value) {
    // A state has 0 or "" for much that is not set.
    let set = |value: &Value| {
        Some(value.clone()).filter(|value| !value.is_null() && *value != 0 && *value != "")
    };
    let (filter, expiration) = (&block["filter"][0], &block["expiration"][0]);
    let condition = |name: &str| {
        [&filter["and"][0], filter, block]
            .into_iter()
            .find_map(|place| set(&place[name]))
    };
    let tag = |tag: &Value| Some((tag["key"].as_str()?.to_owned(), tag["value"].clone()));
    let steps = |name: &str, days: &str| -> Value {
        let step = |step: &Value| {
            let date = set(&step["date"]);
            json!({
                "days": date.is_none().then(|| &step[days]),
                "date": date,
                "storage_class": step["storage_class"],
                "newer_noncurrent_versions": set(&step["newer_noncurrent_versions"]),
            })
        };
        as_list(&block[name]).iter().map(step).collect()
    };
    let noncurrent = &block["noncurrent_version_expiration"][0];
    let rule = json!({
        "status": block["status"],
        "prefix": condition("prefix"),
        "tags": condition("tags").unwrap_or_else(|| as_list(&filter["tag"]).iter().filter_map(tag).collect()),
        "object_size_greater_than": condition("object_size_greater_than"),
        "object_size_less_than": condition("object_size_less_than"),
        "expiration_days": set(&expiration["days"]),
        "expiration_date": expiration["date"],
        "expired_object_delete_marker": expiration["expired_object_delete_marker"],
        "transitions": steps("transition", "days"),
        "noncurrent_expiration_days": set(&noncurrent["noncurrent_days"]),
        "newer_noncurrent_versions": set(&noncurrent["newer_noncurrent_versions"]),
        "noncurrent_transitions": steps("noncurrent_version_transition", "noncurrent_days"),
        "abort_incomplete_multipart_upload_days": block["abort_incomplete_multipart_upload"][0]["days_after_initiation"],
    });
    (block["id"].as_str().unwrap_or_default().to_owned(), rule)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::spec::Spec;

    #[test]
    fn what_is_exported_imports_as_the_same() {
        let spec = json!({
            "block_public_access": true, "versioning": true, "sse_algorithm": "aws:kms", "kms_key_id": "alias/a",
            "eventbridge": true,
            "notifications": {
                "q": {"queue_arn": "arn:aws:sqs:us-east-1:123456789012:q", "events": "ObjectCreated:*", "filter_prefix": "a/"},
                "f": {"lambda_function_arn": "arn:aws:lambda:us-east-1:123456789012:function:f", "events": "ObjectRemoved:*"},
            },
            "lifecycle_rules": {
                "all": {"abort_incomplete_multipart_upload_days": 1, "expired_object_delete_marker": true},
                "tag": {"tags": {"a": "b"}, "expiration_date": "2030-01-31", "status": "Disabled"},
                "and": {
                    "prefix": "p/", "tags": {"a": "b"}, "object_size_less_than": 9, "expiration_days": 400,
                    "transitions": [{"days": 0, "storage_class": "GLACIER"}],
                    "noncurrent_expiration_days": 5, "newer_noncurrent_versions": 2,
                    "noncurrent_transitions": [{"days": 1, "storage_class": "GLACIER", "newer_noncurrent_versions": 1}],
                },
            },
        });
        let values = Spec::read(&SCHEMA, &spec, &[]).unwrap().values();
        let back: Value = COMPANIONS
            .iter()
            .flat_map(|companion| {
                (companion.to_spec)(&(companion.to_provider)(&values))
                    .as_object()
                    .cloned()
                    .unwrap()
            })
            .collect();
        assert_eq!(Spec::read(&SCHEMA, &back, &[]).unwrap().values(), values);
    }
}
