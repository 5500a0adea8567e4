//! One suite that every kind with a cloud object passes. A new kind adds a sample in the core, and a line below.

use std::collections::BTreeSet;
use std::ops::Deref;

use ensured_core::kinds;
use ensured_core::kinds::samples;
use ensured_core::model::account::Account;
use ensured_core::model::documents;
use ensured_core::model::identity::Identity;
use ensured_core::model::schema::Life;
use futures_util::future::join_all;
use nix::sys::signal::Signal;

use crate::harness::*;

struct Sample {
    case: samples::Sample,
    create: &'static str,
    is_collected: bool,
    is_tagged: bool,
    /// Tells this test's bucket from those of others, as their names are global.
    account: String,
}

impl Deref for Sample {
    type Target = samples::Sample;

    fn deref(&self) -> &Self::Target {
        &self.case
    }
}

async fn start(kind: &str, create: &'static str) -> (World, Sample) {
    let w = World::with_clock("", &[]).await;
    for name in ["left", "right"] {
        w.aws.make_role(name, trust()).await;
    }
    let is_tagged = kinds::find(kind).unwrap().schema().has_tags();
    let mut cases = samples::all("/team/", ["left", "right"]).into_iter();
    let sample = Sample {
        case: w
            .aws
            .furnish(cases.find(|case| case.kind == kind).unwrap())
            .await,
        create,
        is_collected: is_tagged && kind.starts_with("iam_"),
        is_tagged,
        account: w.aws.account.clone(),
    };
    (w, sample)
}

impl Sample {
    /// `stage` is 0 for the first spec, and 1 for the second.
    fn asks(&self, consumer: &str, number: usize, stage: usize) -> Value {
        let name = self.name.replace('#', &format!("{}{number}", self.account));
        let kind = kinds::find(self.kind).unwrap();
        let account = Account {
            id: self.account.clone(),
            partition: "aws".into(),
            ..Account::default()
        };
        let outputs = kind.predict(
            &account,
            &Identity::new(kind, "default", Some("us-east-1"), &name).unwrap(),
            "/",
        );
        request(
            consumer,
            self.kind,
            &name,
            self.specs(outputs.get("arn").and_then(Value::as_str))[stage].take(),
        )
    }

    fn life(&self) -> Life {
        kinds::find(self.kind).unwrap().schema().life
    }

    /// It is nothing but its entries, and goes with them.
    fn is_record(&self) -> bool {
        self.life() == Life::WithLastEntry
    }

    /// Its changes are the same call as its create.
    fn creates_by_writing(&self) -> bool {
        self.is_record() || self.kind == "api_gateway_account"
    }
}

async fn is_created_once_under_a_race_and_reads_back_with_no_drift(w: World, it: Sample) {
    let replica = w.replica(&[]).await;
    let requests: Vec<Value> = (0..20).map(|n| it.asks(&format!("c{n}"), 1, 0)).collect();
    let planned = w.plan(&requests[0]).await.does("create");
    assert_eq!(w.aws.take_writes(), NONE);

    let racers = requests
        .iter()
        .zip([&w.server, &replica].into_iter().cycle());
    let answers: Vec<Value> = join_all(racers.map(|(request, server)| server.ensure(request)))
        .await
        .into_iter()
        .map(Reply::ok)
        .collect();

    assert_eq!(
        (w.aws.count(it.create), w.dependents().await.len()),
        (1, 20)
    );
    assert!(
        answers
            .iter()
            .all(|answer| answer["resource"] == answers[0]["resource"])
    );
    let predicted = &planned["resource"]["outputs"]["arn"];
    assert_eq!(
        predicted,
        if it.is_tagged && !["kms_key", "security_group"].contains(&it.kind) {
            &answers[0]["resource"]["outputs"]["arn"]
        } else {
            &Value::Null
        }
    );
    assert_eq!(
        w.replan(&requests[0]).await.does("none")["warnings"],
        json!([])
    );
    w.reconcile().await;
    assert_eq!(w.detail(&answers[0]).await["drift"], json!([]));
}

async fn is_adopted_with_no_write_and_changed_only_when_taken_over(w: World, it: Sample) {
    let (first, second) = (it.asks("a", 1, 0), it.asks("a", 1, 1));
    let other_database = Cluster::shared().database().await;
    w.replica(&[("DATABASE_URL", &other_database.url)])
        .await
        .ensure(&first)
        .await
        .does("create");
    w.aws.take_writes();

    w.ensure(&second).await.refused(409, "spec_conflict");
    assert_eq!(
        w.ensure(&first).await.does("adopt")["resource"]["origin"],
        "adopted"
    );
    assert_eq!(w.aws.take_writes(), NONE);
    w.release(&first).await.ok();
    w.collect().await;
    // By its tag, the registry made it and has lost its database. Only entries are its own again.
    let mut documents = kinds::find(it.kind).unwrap().schema().documents();
    let has_entries =
        it.is_tagged && documents.any(|field| first["spec"].get(field.name).is_some());
    assert_eq!(w.aws.take_writes().is_empty(), !has_entries);

    let taken = w
        .ensure(&second.clone().and(json!({"take_over": true})))
        .await
        .does("update");
    assert_eq!(taken["resource"]["origin"], "taken_over");
    w.replan(&second).await.does("none");
}

async fn lives_through_conflict_update_drift_release_and_delete(w: World, it: Sample) {
    let (first, rival) = (it.asks("a", 1, 0), it.asks("b", 1, 1));
    let second = rival.clone().and(json!({"spec_version": 2}));
    let made = w.ensure(&first).await.does("create");

    if let Some(contested) = it.contested {
        let refusal = w.ensure(&rival).await.refused(409, "spec_conflict");
        assert_mentions(&refusal, &[contested]);
    }
    let updated = w.ensure(&second).await.does("update");
    assert_eq!(updated["resource"]["outputs"], made["resource"]["outputs"]);
    assert_eq!(
        w.replan(&first).await.does("none")["warnings"].each("code"),
        Vec::from_iter(it.contested.map(|_| "behind"))
    );

    // Within the lag, the earlier value would pass for a stale read.
    w.advance(HOUR).await;
    let other_database = Cluster::shared().database().await;
    let stranger = w.replica(&[("DATABASE_URL", &other_database.url)]).await;
    let mut meddling = first.clone().and(json!({"take_over": true}));
    let entry = updated["changes"][0]["field"].text();
    // A stranger changes an entry only after declaring it as it is.
    if it
        .contested
        .is_none_or(|field| documents::is_entry(kinds::find(it.kind).unwrap().schema(), field))
    {
        let taking = rival
            .clone()
            .and(json!({"consumer": "a", "take_over": true}));
        stranger.ensure(&taking).await.ok();
        meddling["remove"] = json!(it.contested.is_none().then_some([entry]));
    }
    stranger.ensure(&meddling).await.does("update");
    let drifted = w.replan(&second).await.does("update");
    assert!(
        (drifted["changes"].each("field"))
            .iter()
            .any(|field| field.starts_with(it.contested.unwrap_or(entry)))
    );
    w.ensure(&second).await.does("update");
    w.replan(&second).await.does("none");

    w.delete(&made).await.refused(409, "in_use");
    w.release(&first).await.ok();
    w.release(&second).await.ok();
    w.collect().await;
    let is_gone = it.is_collected || it.is_record();
    assert_eq!(
        w.detail(&made).await["status"],
        if is_gone { "deleted" } else { "unused" }
    );
    assert_eq!(w.delete(&made).await.ok()["removed_from_cloud"], !is_gone);
    stranger.replan(&first).await.does("create");

    w.post("/v1/recover", &json!({"dry_run": true})).await.ok();
    makes_only_the_printed_calls(&w).await;
}

pub async fn makes_only_the_printed_calls(w: &World) {
    let printed = ensured(&["iam-policy"], &[]).await.ok().stdout;
    let policies: Vec<Value> = serde_json::Deserializer::from_str(&printed)
        .into_iter()
        .map(Result::unwrap)
        .collect();
    let allowed: BTreeSet<&str> = policies
        .iter()
        .flat_map(|policy| policy["Statement"].list())
        .flat_map(|statement| statement["Action"].list())
        .map(JsonExt::text)
        .collect();
    for call in w.aws.take_calls() {
        assert!(
            allowed.contains(call.right().as_str()),
            "`ensured iam-policy` lacks {}",
            call.action
        );
    }
}

async fn converges_after_a_crash_that_follows_each_write(w: World, it: Sample) {
    converges(w, it, true).await;
}

async fn converges_after_a_lost_reply_to_each_write(w: World, it: Sample) {
    converges(w, it, false).await;
}

async fn converges(w: World, it: Sample, kills: bool) {
    let steps = if it.is_record() { 3 } else { 4 };
    // Steps 0 to 3 are create, update, release and delete.
    let step = async |api: &Api, number: usize, step: usize| {
        let (first, second) = (it.asks("a", number, 0), it.asks("a", number, 1));
        match step {
            0 | 1 => api.ensure_as_modules_do([&first, &second][step]).await,
            2 => api.release(&first).await,
            _ => {
                api.delete(
                    &w.get(&format!(
                        "/v1/lookup?kind={}&name={}",
                        it.kind,
                        first["name"].text()
                    ))
                    .await
                    .ok(),
                )
                .await
            }
        }
    };
    let mut writes = Vec::new();
    for index in 0..steps {
        step(&w, 0, index).await.ok();
        writes.extend(
            w.aws
                .take_writes()
                .into_iter()
                .map(|action| (index, action)),
        );
    }

    'faults: for (done, (crashing, action)) in writes.iter().enumerate() {
        let (number, earlier) = (
            done + 1,
            writes[..done]
                .iter()
                .filter(|write| **write == writes[done])
                .count(),
        );
        for index in 0..steps {
            if index == *crashing && !kills {
                w.aws.after(earlier, action, 1, Effect::LoseReply);
            } else if index == *crashing {
                let victim = w.replica(&[]).await;
                w.aws.after(
                    earlier,
                    action,
                    1,
                    Effect::SignalAfter(victim.pid(), Signal::SIGKILL),
                );
                assert_eq!(step(&victim, number, index).await.status, 0, "{action}");
                // Spares the wait for the dead replica's claim to lapse, which another test covers.
                w.ground.db.execute("delete from claims").await;
            }
            let answer = step(&w, number, index).await.ok();
            // With no tag, a create whose reply is lost cannot be told from a stranger's.
            let origin = answer["resource"]["origin"].as_str().unwrap_or("created");
            if origin == "adopted" && !kills && it.kind == "iam_service_linked_role" {
                w.aws.take_writes();
                continue 'faults;
            }
            assert_eq!(origin, "created", "{action}");
            if index < 2 {
                w.replan(&it.asks("a", number, index)).await.does("none");
            }
        }
        w.reconcile().await;
        w.replan(&it.asks("a", number, 0)).await.does("create");
        let creates = w
            .aws
            .take_writes()
            .into_iter()
            .filter(|write| write == it.create)
            .count();
        // A create that names its object is safe to send again, and CreateKey is not.
        let may_repeat =
            it.creates_by_writing() || (!kills && action == it.create && it.kind != "kms_key");
        assert!(
            creates == 1 || may_repeat,
            "{creates} creates after {action}"
        );
    }
}

macro_rules! conforms {
    ($($kind:ident by $create:literal),+) => {
        $(mod $kind {
            conforms!(@ $kind, $create: is_created_once_under_a_race_and_reads_back_with_no_drift,
                is_adopted_with_no_write_and_changed_only_when_taken_over,
                lives_through_conflict_update_drift_release_and_delete,
                converges_after_a_crash_that_follows_each_write,
            converges_after_a_lost_reply_to_each_write);
        })+

        /// One that is found, and never made, goes through the same in `infrastructure::listener`.
        #[test]
        fn no_kind_is_left_out() {
            let all = kinds::ALL.iter().map(|kind| kind.schema());
            let made = all.filter(|it| it.is_in_aws() && it.life != Life::Found);
            assert_eq!(Vec::from_iter(made.map(|it| it.kind)), [$(stringify!($kind)),+]);
        }
    };
    (@ $kind:ident, $create:literal: $($test:ident),+) => {$(
        #[tokio::test]
        async fn $test() {
            let (w, sample) = super::start(stringify!($kind), $create).await;
            super::$test(w, sample).await;
        }
    )+};
}

conforms!(
    iam_role by "CreateRole",
    iam_policy by "CreatePolicy",
    iam_instance_profile by "CreateInstanceProfile",
    iam_oidc_provider by "CreateOpenIDConnectProvider",
    iam_service_linked_role by "CreateServiceLinkedRole",
    ecr_repository by "CreateRepository",
    log_group by "CreateLogGroup",
    s3_bucket by "CreateBucket",
    sqs_queue by "CreateQueue",
    sns_topic by "CreateTopic",
    kms_key by "CreateKey",
    route53_record by "ChangeResourceRecordSets",
    log_resource_policy by "PutResourcePolicy",
    api_gateway_account by "UpdateAccount",
    security_group by "CreateSecurityGroup",
    eks_cluster by "CreateCluster"
);
