//! A database that is older than AWS, or empty.

use super::*;

#[tokio::test]
async fn a_restore_brings_no_old_grant_back() {
    let mut w = World::new().await;
    let document = shared_by(&w, "iam_role", &["a", "b", "c"]).await;
    let dump = back_up(&w).await;
    w.release(&document.entry("a", "a")).await.ok();
    w.ensure(&document.entry("b", "narrow")).await.ok();
    start_over(&mut w, Some(&dump)).await;

    w.ensure(&refreshing(document.entry("c", "c"))).await.ok();
    w.reconcile().await;

    assert_eq!(document.marks().await, ["c", "narrow"]);
    assert!(findings(&w).await.contains(&"drift".to_owned()));
    w.ensure(&document.entry("c", "edited")).await.ok();
    assert_eq!(document.marks().await, ["edited", "narrow"]);
}

#[tokio::test]
async fn a_consumer_that_joined_after_the_backup_can_edit_its_entry_and_leave() {
    let mut w = World::new().await;
    let document = shared_by(&w, "iam_role", &["first"]).await;
    let (dump, a) = (back_up(&w).await, document.entry("a", "a"));
    w.ensure(&a).await.ok();
    start_over(&mut w, Some(&dump)).await;
    w.ensure(&refreshing(a.clone())).await.ok();

    w.ensure(&document.entry("a", "edited")).await.ok();
    assert_eq!(document.marks().await, ["edited", "first"]);
    w.cli(&["deletions", "resume"]).await.ok();
    w.release(&a).await.ok();

    assert_eq!(document.marks().await, ["first"]);
}

#[tokio::test]
async fn one_that_leaves_with_no_apply_in_between_is_told_how_its_entry_goes() {
    let mut w = World::new().await;
    let document = shared_by(&w, "iam_role", &["first"]).await;
    let (dump, a) = (back_up(&w).await, document.entry("a", "a"));
    w.ensure(&a).await.ok();
    start_over(&mut w, Some(&dump)).await;

    assert_eq!(warned(&w.release(&a).await.ok()), ["left_behind"]);
    w.cli(&["deletions", "resume"]).await.ok();
    let prune = "prune iam_role shared --part trust_statements.a --apply";
    w.cli(&Vec::from_iter(prune.split(' '))).await.ok();

    assert_eq!(document.marks().await, ["first"]);
}

#[tokio::test]
async fn the_first_base_after_a_lost_database_leaves_the_others_entries() {
    let mut w = World::new().await;
    let document = Document::of(&w.aws, "iam_role").await;
    let requests = ["a", "b", "c"].map(|consumer| {
        let spec = document.entry(consumer, consumer)["spec"].take();
        role(consumer, spec).and(json!({"take_over": true}))
    });
    for request in &requests {
        w.ensure(request).await.ok();
    }
    start_over(&mut w, None).await;

    for request in &requests {
        w.ensure(request).await.ok();

        assert_eq!(document.marks().await, ["a", "b", "c"]);
    }
}

/// Starts again on a database that has stood still for `gap`, and in which the role looks unused.
async fn collect_after(gap: &str) -> World {
    let mut w = World::new().await;
    w.ensure(&role("early", json!({}))).await.ok();
    w.release(&user("early")).await.ok();
    w.server.stop(Signal::SIGTERM).await;
    let aging = format!("update registry set heartbeat_at = heartbeat_at - interval '{gap}'");
    w.ground.db.execute(&aging).await;
    w.server = w.replica(&[("ENSURED_GRACE", "0s")]).await;
    w.reconcile().await;
    w
}

#[tokio::test]
async fn a_copy_of_last_months_database_pauses_deletions() {
    let w = collect_after("30 days").await;

    assert_eq!(w.aws.role_names().await, ["shared"]);
    assert_eq!(w.get("/v1/deletions").await.ok()["paused"], true);
}

#[tokio::test]
async fn after_a_pause_by_hand_no_repair_brings_back_what_aws_contradicts() {
    let w = World::with_clock("", &[]).await;
    let document = shared_by(&w, "iam_role", &["a"]).await;
    let_the_lag_pass(&w).await;
    set_trust(&w, &trusting_ec2()).await;

    for change in ["pause", "resume"] {
        w.cli(&["deletions", change]).await.ok();
    }

    let repair = json!({"kind": "iam_role", "name": "shared"});
    let repaired = w.post("/v1/repair", &repair).await.ok();
    assert_eq!(warned(&repaired), ["drift"]);
    assert_eq!(document.marks().await, NONE);
    w.ensure(&document.entry("a", "a")).await.does("update");
    assert_eq!(document.marks().await, ["a"]);
}

#[tokio::test]
async fn half_an_hour_without_a_replica_is_no_restore() {
    let w = collect_after("30 minutes").await;

    assert_eq!(w.aws.role_names().await, NONE);
}

#[tokio::test]
async fn a_write_that_is_under_way_at_a_restore_does_not_go_on() {
    let w = World::new().await;
    w.ensure(&role("a", json!({}))).await.ok();
    let frozen = w.replica(&[]).await;
    let stop = Effect::SignalAfter(frozen.pid(), Signal::SIGSTOP);
    w.aws.next(1, "PutRolePolicy", stop);
    let restoring = async {
        frozen.until_stopped().await;
        let aging = "update registry set heartbeat_at = heartbeat_at - interval '1 day'";
        w.ground.db.execute(aging).await;
        frozen.signal(Signal::SIGCONT);
    };
    let policies = json!({"one": allowing("s3:A"), "two": allowing("s3:B")});
    let request = role("b", json!({"inline_policies": policies}));

    let (answer, ()) = tokio::join!(frozen.ensure(&request), restoring);

    answer.refused(503, "unavailable");
    assert_eq!(w.aws.inline_names("shared").await, ["one"]);
}
