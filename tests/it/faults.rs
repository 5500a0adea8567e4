//! Each cloud call of create, update and delete goes wrong in each way, on the real binary.

use nix::sys::signal::Signal;

use crate::harness::*;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    Outage,
    Refusal,
    Throttle,
    LostReply,
    Kill,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Operation {
    Create,
    Update,
    Delete,
}

struct Matrix {
    w: World,
    policies: [String; 2],
}

impl Matrix {
    fn request(&self, name: &str, edition: usize) -> Value {
        let (tag, inline) = (format!("tag{edition}"), format!("inline{edition}"));
        let spec = json!({"description": edition, "tags": {tag: "x"}, "inline_policies": {inline: allowing("s3:*")},
            "assume_role_policy": trusting(json!({"Service": format!("s{edition}.amazonaws.com")})),
            "permissions_boundary": self.policies[edition], "managed_policy_arns": [self.policies[edition]]});
        request("a", "iam_role", name, spec)
    }

    /// Runs the operation with its call number `index` disturbed. Gives the calls made.
    async fn case(
        &self,
        operation: Operation,
        fault: Option<(Fault, usize)>,
        needed: usize,
    ) -> Vec<proxy::Call> {
        let (w, case) = (&self.w, format!("{operation:?} {fault:?}"));
        let name: String = case.chars().filter(char::is_ascii_alphanumeric).collect();
        let edition = usize::from(operation == Operation::Update);
        let wanted = self.request(&name, edition);
        let made = if operation == Operation::Create {
            Value::Null
        } else {
            w.ensure(&self.request(&name, 0)).await.ok()
        };
        if operation == Operation::Delete {
            w.release(&wanted).await.ok();
        }
        let victim = if matches!(fault, Some((Fault::Kill, _))) {
            Some(w.replica(&[]).await)
        } else {
            None
        };
        w.aws.take_calls();
        match fault {
            Some((Fault::Outage, index)) => w.aws.after(index, "*", usize::MAX, Effect::OUTAGE),
            Some((Fault::Refusal, index)) => {
                w.aws
                    .after(index, "*", 1, Effect::Fail(403, "AccessDenied", "No"))
            }
            Some((Fault::Throttle, index)) => w.aws.after(index, "*", 2, Effect::THROTTLE),
            Some((Fault::LostReply, index)) => w.aws.after(index, "*", 1, Effect::LoseReply),
            Some((Fault::Kill, index)) => w.aws.after(
                index,
                "*",
                1,
                Effect::SignalAfter(victim.as_ref().unwrap().pid(), Signal::SIGKILL),
            ),
            None => {}
        }

        let server = victim.as_ref().unwrap_or(&w.server);
        let first = if operation == Operation::Delete {
            server.delete(&made).await
        } else {
            server.ensure(&wanted).await
        };
        let calls = w.aws.take_calls();
        w.aws.heal();
        let fault = fault.filter(|(fault, index)| *index < needed || *fault == Fault::Kill);
        let expected = fault.map_or(200, |(fault, _)| [503, 424, 200, 200, 0][fault as usize]);
        assert_eq!(first.status, expected, "{case}: {}", first.text);
        // That a claim lapses by itself has a test of its own, and need not be waited for in every case.
        w.ground
            .db
            .execute("update claims set expires_at = now()")
            .await;

        let answer = w.ensure(&wanted).await;
        assert_eq!(answer.status, 200, "{case}: {}", answer.text);
        let (cloud, resource) = (w.aws.role(&name).await, &answer.body["resource"]);
        let policy = &self.policies[edition];
        let expected = json!({"marker": resource["id"], "id": resource["outputs"]["unique_id"], "description": edition.to_string(),
            "tags": wanted["spec"]["tags"], "inline": wanted["spec"]["inline_policies"], "attached": [policy], "boundary": policy,
            "trust": wanted["spec"]["assume_role_policy"]});
        assert_eq!(cloud.clone().and(expected), cloud, "{case}");
        assert_eq!(resource["origin"], "created", "{case}");

        // Only parts that the registry knows for its own let it delete the role.
        w.release(&wanted).await.ok();
        assert_eq!(
            w.delete(&answer.body).await.body["removed_from_cloud"],
            true,
            "{case}"
        );
        calls
    }
}

async fn every_call_of(operation: Operation, faults: &[Fault]) {
    let w = World::with(
        "",
        &[(
            "ENSURED_AWS_PATIENCE",
            if faults == [Fault::Outage] {
                "100ms"
            } else {
                "5s"
            },
        )],
    )
    .await;
    let policies = [
        w.aws.make_policy("zero", allowing("s3:*")).await,
        w.aws.make_policy("one", allowing("s3:*")).await,
    ];
    let matrix = Matrix { w, policies };
    let calls = matrix.case(operation, None, 0).await;
    // The read that follows the last write may fail.
    let needed = calls.iter().rposition(proxy::Call::is_write).unwrap() + 1;
    let calls = calls.len();
    assert!(calls >= 8, "{operation:?} made only {calls} calls");
    for &fault in faults {
        for index in 0..calls {
            matrix.case(operation, Some((fault, index)), needed).await;
        }
    }
    assert_eq!(matrix.w.aws.role_names().await, NONE);
    assert_eq!(matrix.w.items("/v1/resources").await, json!([]));
}

macro_rules! matrix {
    ($($name:ident: $operation:ident $($fault:ident)+;)+) => {$(
        #[tokio::test]
        async fn $name() {
            every_call_of(Operation::$operation, &[$(Fault::$fault),+]).await;
        }
    )+};
}

matrix! {
    create_converges_after_an_outage: Create Outage;
    update_converges_after_an_outage: Update Outage;
    delete_converges_after_an_outage: Delete Outage;
    create_converges_after_a_bad_call: Create Refusal Throttle LostReply;
    update_converges_after_a_bad_call: Update Refusal Throttle LostReply;
    delete_converges_after_a_bad_call: Delete Refusal Throttle LostReply;
    create_converges_after_a_kill: Create Kill;
    update_converges_after_a_kill: Update Kill;
    delete_converges_after_a_kill: Delete Kill;
}

fn two_policies(consumer: &str) -> Value {
    role(
        consumer,
        json!({"inline_policies": {"one": allowing("s3:A"), "two": allowing("s3:B")}}),
    )
}

#[tokio::test]
async fn another_replica_takes_over_from_a_killed_one_within_five_seconds() {
    let w = World::new().await;
    let victim = w.replica(&[]).await;
    w.aws.next(
        1,
        "CreateRole",
        Effect::SignalAfter(victim.pid(), Signal::SIGKILL),
    );

    assert_eq!(victim.ensure(&two_policies("a")).await.status, 0);
    assert_eq!(
        w.ground
            .db
            .count("claims where expires_at < now() + interval '4.5 seconds'")
            .await,
        1
    );
    let answer = w.ensure(&two_policies("b")).await.does("create");

    assert_eq!(
        (
            answer["resource"]["origin"].text(),
            w.aws.count("CreateRole")
        ),
        ("created", 1)
    );
    assert_eq!(w.aws.inline_names("shared").await, ["one", "two"]);
}

#[tokio::test]
async fn the_reconciler_finishes_what_a_crash_interrupted_unless_it_was_released() {
    let w = World::new().await;
    for name in ["wanted", "abandoned"] {
        let victim = w.replica(&[]).await;
        w.aws.next(
            1,
            "PutRolePolicy",
            Effect::SignalAfter(victim.pid(), Signal::SIGKILL),
        );
        victim
            .ensure(&two_policies("a").and(json!({"name": name})))
            .await;
    }
    w.ground
        .db
        .execute("update claims set expires_at = now()")
        .await;
    w.release(&user("a").and(json!({"name": "abandoned"})))
        .await
        .ok();

    w.collect().await;

    assert_eq!(w.aws.role_names().await, ["wanted"]);
    assert_eq!(w.aws.inline_names("wanted").await, ["one", "two"]);
    assert_eq!(w.items("/v1/dependencies").await.each("name"), ["wanted"]);
}

#[tokio::test]
async fn of_a_failed_request_only_the_parts_that_were_written_are_the_registrys() {
    let w = World::with_clock("", &[]).await;
    w.ensure(&role("a", json!({}))).await.ok();
    w.aws.after(1, "PutRolePolicy", usize::MAX, Effect::OUTAGE);
    w.ensure(&two_policies("b"))
        .await
        .refused(503, "unavailable");
    w.aws.heal();
    w.reconcile().await;
    // Until then, the same policy would be the unanswered call, landing late.
    w.advance(HOUR).await;
    w.reconcile().await;
    w.aws.put_inline("shared", "two", allowing("s3:B")).await;

    let answer = w
        .ensure(&role("a", json!({})).and(json!({"refresh": true})))
        .await
        .does("none");

    assert_eq!(w.aws.inline_names("shared").await, ["two"]);
    assert_eq!(answer["warnings"].each("code"), ["foreign_parts"]);
}

#[tokio::test]
async fn a_replica_that_lost_its_claim_neither_writes_on_nor_commits() {
    let w = World::new().await;
    w.ensure(&role("a", json!({}))).await.ok();
    let frozen = w.replica(&[]).await;
    w.aws.next(
        1,
        "PutRolePolicy",
        Effect::SignalAfter(frozen.pid(), Signal::SIGSTOP),
    );
    let overtaking = async {
        w.aws.sees("PutRolePolicy").await;
        w.ensure(&role("b", json!({"description": "newer"})))
            .await
            .does("update");
        w.aws.take_writes();
        frozen.signal(Signal::SIGCONT);
    };

    let request = two_policies("a");
    let (late, ()) = tokio::join!(frozen.ensure(&request), overtaking);

    late.refused(503, "unavailable");
    assert_eq!(w.aws.take_writes(), NONE);
    w.reconcile().await;
    assert_eq!(w.aws.inline_names("shared").await, NONE);
    w.replan(&role("a", json!({}))).await.does("none");
}

#[tokio::test]
async fn a_write_that_waited_for_credentials_is_not_sent_once_the_claim_is_lost() {
    let ground = Ground::new(OTHER_ACCOUNT).await;
    ground.aws.always("AssumeRole", Effect::expiring());
    let w = World::on(ground, &[]).await;
    let request = two_policies("a").and(json!({"account": "other"}));
    w.aws.next(1, "PutRolePolicy", Effect::Hang);
    let overtaking = async {
        w.aws.sees("PutRolePolicy").await;
        w.aws.take_calls();
        w.aws.heal();
        w.aws.always("AssumeRole", Effect::Hang);
        w.aws.sees("AssumeRole").await;
        w.ground
            .db
            .execute("update claims set holder = gen_random_uuid()")
            .await;
        w.server.logs("taken over a claim").await;
        w.aws.heal();
    };

    let (late, ()) = tokio::join!(w.ensure(&request), overtaking);

    late.refused(503, "unavailable");
    assert_eq!(w.aws.take_writes(), NONE);
}

#[tokio::test(flavor = "multi_thread")]
async fn every_acknowledged_ensure_survives_a_crash_of_postgres() {
    let mut cluster = Cluster::new(true);
    let mut ground = Ground::new("").await;
    ground.db = cluster.database().await;
    let w = World::on(ground, &[]).await;
    w.ensure(&role("first", json!({}))).await.ok();
    let (acknowledged, refused) = (
        std::sync::Mutex::new(vec!["first".to_owned()]),
        std::sync::atomic::AtomicUsize::new(0),
    );
    let load = async |worker: usize| {
        for number in 0..40 {
            let consumer = format!("w{worker}-{number}");
            match w.ensure(&role(&consumer, json!({}))).await {
                reply if reply.status == 200 => acknowledged.lock().unwrap().push(consumer),
                reply => drop((
                    reply.refused(503, "unavailable"),
                    refused.fetch_add(1, std::sync::atomic::Ordering::Relaxed),
                )),
            }
        }
    };
    let crash = async {
        eventually("some load", async || {
            (acknowledged.lock().unwrap().len() > 20).then_some(())
        })
        .await;
        tokio::task::block_in_place(|| cluster.crash());
        w.get("/readyz").await.refused(503, "unavailable");
        assert_eq!(w.get("/healthz").await.status, 200);
        tokio::task::block_in_place(|| cluster.start());
    };

    tokio::join!(futures_util::future::join_all((0..6).map(load)), crash);

    assert!(refused.into_inner() > 0);
    eventually("recovery", async || {
        (w.ensure(&role("last", json!({}))).await.status == 200).then_some(())
    })
    .await;
    let recorded = w.dependents().await;
    assert!(
        acknowledged
            .into_inner()
            .unwrap()
            .iter()
            .all(|consumer| recorded.contains(consumer))
    );
}
