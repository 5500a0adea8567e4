//! Many consumers own entries of one document.

mod bucket;
mod dead;
mod faults;
mod kinds;
mod moving;
mod reported;
mod terraform;
mod trust;

use crate::harness::*;

const CREATED: &str = "s3:ObjectCreated:*";

fn assumable_by(principal: Value) -> Value {
    trusting(principal)["Statement"][0].take()
}

fn service(name: &str) -> Value {
    json!({"Service": format!("{name}.amazonaws.com")})
}

/// One entry of the role `shared`, under the consumer's name.
fn trusts(consumer: &str, principal: Value) -> Value {
    request(
        consumer,
        "iam_role",
        "shared",
        json!({"trust_statements": {consumer: assumable_by(principal)}}),
    )
}

/// The last word of each principal in a policy, sorted.
fn principals(policy: &Value) -> Vec<String> {
    let trusted = ensured_core::policy::trust::trusted(policy);
    let mut names: Vec<String> = trusted
        .iter()
        .map(|it| {
            it.name
                .rsplit('/')
                .next()
                .unwrap()
                .replace(".amazonaws.com", "")
        })
        .collect();
    names.sort();
    names
}

async fn trusted(w: &World) -> Vec<String> {
    principals(&w.aws.role("shared").await["trust"])
}

fn on_bucket(w: &World, consumer: &str, spec: Value) -> Value {
    request(consumer, "s3_bucket", &w.aws.bucket_name(), spec)
}

fn reads_objects(w: &World, name: &str) -> Value {
    json!({
        "Effect": "Allow",
        "Principal": {"AWS": w.arn(&format!("role/{name}"))},
        "Action": "s3:GetObject",
        "Resource": format!("arn:aws:s3:::{}/{name}/*", w.aws.bucket_name()),
    })
}

/// A statement for the role of the consumer's name, and a notification to its queue.
fn contributes(w: &World, consumer: &str) -> Value {
    let notification = json!({"queue_arn": w.aws.regional("sqs", consumer), "events": [CREATED], "filter_prefix": format!("{consumer}/")});
    on_bucket(
        w,
        consumer,
        json!({"policy_statements": {consumer: reads_objects(w, consumer)}, "notifications": {consumer: notification}}),
    )
}

/// The ids of the bucket's notifications, sorted.
async fn notified(w: &World) -> Vec<String> {
    let mut ids: Vec<String> = xml(&w.aws.of_bucket("notification").await, "Id")
        .into_iter()
        .map(str::to_owned)
        .collect();
    ids.sort();
    ids
}

fn taking_over(request: &Value) -> Value {
    request.clone().and(json!({"take_over": true}))
}

/// Without `shared_change`, which every change to a shared resource gets.
fn warned(answer: &Value) -> Vec<&str> {
    let mut codes = answer
        .get("warnings")
        .map_or(Vec::new(), |warnings| warnings.each("code"));
    codes.retain(|code| *code != "shared_change");
    codes
}
