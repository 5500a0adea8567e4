//! What reaches AWS when reads lag, writes fail, people edit by hand and databases are restored.

mod lagging;
mod leaving;
mod own_keys;
mod repair;
mod restoring;
mod saved_plans;
mod settings;
mod unfinished;

use std::time::Duration;

use nix::sys::signal::Signal;

use crate::harness::*;

const DENIED: Effect = Effect::Fail(403, "AccessDenied", "Not authorized");
/// For a test that waits until the registry gives up on a call.
const IMPATIENT: (&str, &str) = ("ENSURED_AWS_PATIENCE", "300ms");

fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

/// After this, a read that shows an earlier value is believed, and the last look is too old to serve.
async fn let_the_lag_pass(w: &World) {
    w.advance(seconds(130)).await;
}

/// A document in which each of `consumers` has an entry, marked with its own name.
async fn shared_by(w: &World, kind: &'static str, consumers: &[&str]) -> Document {
    let document = Document::of(&w.aws, kind).await;
    for consumer in consumers {
        w.ensure(&document.entry(consumer, consumer)).await.ok();
    }
    document
}

/// The role `shared`, with an inline policy under the consumer's name.
fn with_policy(consumer: &str, action: &str) -> Value {
    role(
        consumer,
        json!({"inline_policies": {consumer: allowing(action)}}),
    )
}

fn refreshing(request: Value) -> Value {
    request.and(json!({"refresh": true}))
}

/// Without `shared_change`, which every change to a shared resource gets.
fn warned(answer: &Value) -> Vec<&str> {
    let mut codes = answer["warnings"].each("code");
    codes.retain(|code| *code != "shared_change");
    codes.dedup();
    codes
}

async fn findings(api: &Api) -> Vec<String> {
    let items = api.items("/v1/findings").await;
    items.each("code").into_iter().map(str::to_owned).collect()
}

async fn delete_inline(w: &World, policy: &str) {
    let which = json!({"RoleName": "shared", "PolicyName": policy});
    w.aws.iam("DeleteRolePolicy", which).await;
}

async fn set_trust(w: &World, policy: &Value) {
    let edit = json!({"RoleName": "shared", "PolicyDocument": policy});
    w.aws.iam("UpdateAssumeRolePolicy", edit).await;
}

fn trusting_ec2() -> Value {
    trusting(json!({"Service": "ec2.amazonaws.com"}))
}

/// Spares the test the wait for the claim's lapse.
async fn kill(w: &World, victim: &mut Server) {
    victim.stop(Signal::SIGKILL).await;
    w.ground.db.execute("delete from claims").await;
}

/// Gives the dump's path.
async fn back_up(w: &World) -> String {
    let dump = w.file("dump", "");
    std::fs::remove_file(&dump).unwrap();
    let from = ("DATABASE_URL", &*w.ground.db.url);
    ensured(&["backup", &dump], &[from]).await.ok();
    dump
}

/// Stops the registry, and starts it on a new database: the dump's, or an empty one.
async fn start_over(w: &mut World, dump: Option<&str>) {
    w.server.stop(Signal::SIGTERM).await;
    w.ground.db = Cluster::shared().database().await;
    if let Some(dump) = dump {
        let to = ("DATABASE_URL", &*w.ground.db.url);
        ensured(&["restore", dump], &[to]).await.ok();
    }
    w.server = w.replica(&[]).await;
}
