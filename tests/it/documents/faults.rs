//! A kill, a lost reply and a stale read, at each call of an ensure and of a release.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use nix::sys::signal::Signal;

use super::*;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    Kill,
    LostReply,
    StaleRead,
}

/// A resource that was made by hand with the entry `hand`. Each entry holds its own name.
struct Shared {
    w: World,
    kind: &'static str,
    zone: String,
}

impl Shared {
    async fn start(kind: &'static str) -> Self {
        let w = World::new().await;
        let it = Self {
            zone: w.aws.make_zone("example.com").await,
            w,
            kind,
        };
        let (aws, policy) = (
            &it.w.aws,
            json!({"Version": "2012-10-17", "Statement": [it.statement("hand")]}).to_string(),
        );
        match kind {
            "iam_role" => {
                aws.make_role("shared", trusting(service("entry-hand")))
                    .await
            }
            "route53_record" => {
                aws.set_record(&it.zone, "example.com", "TXT", &["\"entry-hand\""])
                    .await
            }
            "sqs_queue" => {
                _ = aws
                    .by_hand(
                        "sqs",
                        "CreateQueue",
                        json!({"QueueName": "shared", "Attributes": {"Policy": policy}}),
                    )
                    .await
            }
            _ => {
                let queue = aws.make_queue("events").await;
                let entry = format!(
                    "<QueueConfiguration><Id>entry-hand</Id><Queue>{queue}</Queue><Event>s3:ObjectAcl:Put</Event></QueueConfiguration>"
                );
                let rule = "<Rule><ID>entry-hand</ID><Filter/><Status>Disabled</Status><Expiration><Days>9</Days></Expiration></Rule>";
                aws.put_on_bucket("", "").await;
                aws.put_on_bucket("?policy", &policy).await;
                aws.put_on_bucket(
                    "?notification",
                    &format!("<NotificationConfiguration>{entry}</NotificationConfiguration>"),
                )
                .await;
                aws.put_on_bucket(
                    "?lifecycle",
                    &format!("<LifecycleConfiguration>{rule}</LifecycleConfiguration>"),
                )
                .await;
            }
        }
        it
    }

    fn statement(&self, name: &str) -> Value {
        json!({"Effect": "Allow", "Principal": service(&format!("entry-{name}")), "Action": "*", "Resource": "*"})
    }

    fn adds(&self, name: &str) -> Value {
        let (key, statements) = (format!("entry-{name}"), json!({name: self.statement(name)}));
        match self.kind {
            "iam_role" => trusts(name, service(&key)),
            "route53_record" => request(
                name,
                self.kind,
                &format!("{}/example.com/TXT", self.zone),
                json!({"records": [key]}),
            ),
            "sqs_queue" => request(
                name,
                self.kind,
                "shared",
                json!({"policy_statements": statements}),
            ),
            _ => on_bucket(
                &self.w,
                name,
                json!({
                    "policy_statements": statements,
                    "notifications": {&key: {"queue_arn": self.w.aws.regional("sqs", "events"), "events": CREATED, "filter_prefix": format!("{name}/")}},
                    "lifecycle_rules": {&key: {"abort_incomplete_multipart_upload_days": 1}},
                }),
            ),
        }
    }

    /// The names in each of its documents, sorted.
    async fn entries(&self) -> Vec<String> {
        let aws = &self.w.aws;
        let documents = match self.kind {
            "iam_role" => vec![aws.role("shared").await["trust"].to_string()],
            "route53_record" => vec![
                aws.record_values(&self.zone, "example.com", "TXT")
                    .await
                    .concat(),
            ],
            "sqs_queue" => vec![
                aws.by_hand(
                    "sqs",
                    "GetQueueAttributes",
                    aws.queue("shared")
                        .and(json!({"AttributeNames": ["Policy"]})),
                )
                .await,
            ],
            _ => vec![
                aws.of_bucket("policy").await,
                aws.of_bucket("notification").await,
                aws.of_bucket("lifecycle").await,
            ],
        };
        let names = |document: &String| {
            let mut names: Vec<&str> = document
                .split("entry-")
                .skip(1)
                .filter_map(|rest| rest.split(|c: char| !c.is_alphabetic()).next())
                .collect();
            names.sort();
            names.join(" ")
        };
        documents.iter().map(names).collect()
    }

    /// What AWS answers now to each read, by its action.
    async fn answers(&self) -> BTreeMap<String, proxy::Answer> {
        let answers = Arc::new(Mutex::new(BTreeMap::new()));
        let noted = answers.clone();
        self.w.aws.always(
            "*",
            Effect::rewrite(move |call, answer| {
                noted
                    .lock()
                    .unwrap()
                    .insert(call.action.clone(), answer.clone());
                answer
            }),
        );
        self.w.replan(&self.adds("left")).await.ok();
        self.w.aws.heal();
        answers.lock().unwrap().clone()
    }

    async fn step(&self, api: &Api, releases: bool) -> Reply {
        if releases {
            api.release(&self.adds("b")).await
        } else {
            api.ensure_as_modules_do(&self.adds("b")).await
        }
    }
}

async fn no_fault_loses_an_entry(kind: &'static str) {
    let it = Shared::start(kind).await;
    let w = &it.w;
    w.ensure(&taking_over(&it.adds("left"))).await.ok();
    // A stale read shows an entry that has left since, and lacks those that have come.
    let stale = it.answers().await;
    w.ensure(&it.adds("a")).await.ok();
    w.release(&it.adds("left")).await.ok();
    let mut calls = Vec::new();
    for releases in [false, true] {
        w.aws.take_calls();
        it.step(w, releases).await.ok();
        let mut made = w.aws.take_calls();
        // The read that follows is left out while an earlier call may still land.
        made.truncate(made.iter().rposition(|it| it.is_write()).unwrap() + 1);
        // A bucket's reads go out together, so a call is counted among those of its own action.
        for (at, call) in made.iter().enumerate() {
            let earlier = made[..at].iter().filter(|it| it.action == call.action);
            calls.push((releases, earlier.count(), call.clone()));
        }
    }

    let mut tried = 0;
    for ((faulty, index, call), fault) in calls.iter().flat_map(|call| {
        [Fault::Kill, Fault::LostReply, Fault::StaleRead].map(|fault| (call, fault))
    }) {
        if fault == Fault::StaleRead && call.is_write() {
            continue;
        }
        let case = format!(
            "{fault:?} at {} ({index}) of {}",
            call.action,
            if *faulty { "a release" } else { "an ensure" }
        );
        let strike = |effect| w.aws.after(*index, &call.action, 1, effect);
        for releases in [false, true] {
            match Some(fault).filter(|_| releases == *faulty) {
                Some(Fault::Kill) => {
                    let victim = w.replica(&[]).await;
                    strike(Effect::SignalAfter(victim.pid(), Signal::SIGKILL));
                    assert_eq!(it.step(&victim, releases).await.status, 0, "{case}");
                    assert!(
                        it.entries()
                            .await
                            .iter()
                            .all(|names| names == "a hand" || names == "a b hand"),
                        "{case}"
                    );
                    w.ground.db.execute("delete from claims").await;
                }
                Some(Fault::LostReply) => strike(Effect::LoseReply),
                Some(Fault::StaleRead) => strike(Effect::Answer(stale[&call.action].clone())),
                None => {}
            }
            it.step(w, releases).await.ok();
            w.aws.heal();
            for names in it.entries().await {
                let kept: Vec<&str> = names
                    .split(' ')
                    .filter(|name| *name != "left" && (*name != "b" || !releases))
                    .collect();
                assert_eq!(
                    kept.join(" "),
                    if releases { "a hand" } else { "a b hand" },
                    "{case}"
                );
            }
        }
        w.reconcile().await;
        for names in it.entries().await {
            assert_eq!(names, "a hand", "{case}");
        }
        tried += 1;
    }
    println!("{kind}: {tried} faults at {} calls", calls.len());
}

#[tokio::test]
async fn in_a_trust_policy() {
    no_fault_loses_an_entry("iam_role").await;
}

#[tokio::test]
async fn in_a_buckets_three_documents() {
    no_fault_loses_an_entry("s3_bucket").await;
}

#[tokio::test]
async fn in_a_queues_policy() {
    no_fault_loses_an_entry("sqs_queue").await;
}

#[tokio::test]
async fn in_a_records_values() {
    no_fault_loses_an_entry("route53_record").await;
}
