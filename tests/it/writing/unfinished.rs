//! Kills, outages and refusals in the middle of a write.

use super::*;

async fn key_count(w: &World) -> usize {
    let listed = w.aws.by_hand("kms", "ListKeys", json!({})).await;
    listed.matches("\"KeyId\"").count()
}

#[tokio::test]
async fn a_release_that_is_repeated_after_a_kill_takes_its_entry_off_or_says_that_it_stays() {
    let w = World::new().await;
    let document = shared_by(&w, "iam_role", &["a", "b"]).await;
    let mut victim = w.replica(&[("ENSURED_AWS_PATIENCE", "1m")]).await;
    let (api, a) = (victim.api.clone(), document.entry("a", "a"));
    w.aws.take_calls();
    w.aws.always(document.write, Effect::OUTAGE);
    tokio::join!(api.release(&a), async {
        w.aws.sees(document.write).await;
        kill(&w, &mut victim).await;
    });
    w.aws.heal();

    let answer = w.release(&a).await.ok();

    let is_off = document.marks().await == ["b"];
    assert!(is_off || warned(&answer) == ["left_behind"], "{answer}");
    w.reconcile().await;
    assert_eq!(document.marks().await, ["b"]);
}

#[tokio::test]
async fn an_undo_that_cannot_succeed_holds_up_no_other_field() {
    let w = World::with_clock("", &[IMPATIENT]).await;
    let document = shared_by(&w, "iam_role", &["a", "b"]).await;
    // A boundary is written, and so put back, before the trust policy.
    let bounding = "PutRolePermissionsBoundary";
    let old = w.aws.make_policy("old", allowing("s3:*")).await;
    let new = w.aws.make_policy("new", allowing("s3:*")).await;
    // With no trust of its own, c might rely on a's.
    let c = |spec| {
        let mut request = document.entry("c", "c");
        request["spec"] = request["spec"].take().and(spec);
        request
    };
    w.ensure(&c(json!({"permissions_boundary": old})))
        .await
        .ok();
    w.aws.after(1, bounding, usize::MAX, DENIED);
    w.aws.always("PutRolePolicy", DENIED);
    let spec = json!({"permissions_boundary": new, "inline_policies": {"c": allowing("s3:*")}});
    w.ensure(&c(spec)).await.refused(424, "cloud_refused");
    w.aws.always(document.write, Effect::OUTAGE);
    let released = w.release(&document.entry("a", "a")).await.ok();
    assert_eq!(warned(&released), ["left_behind"]);
    w.aws.heal();
    w.aws.always(bounding, DENIED);
    let_the_lag_pass(&w).await;

    w.reconcile().await;

    assert_eq!(w.aws.role("shared").await["boundary"], new);
    assert_eq!(document.marks().await, ["b", "c"]);
    w.aws.heal();
    w.reconcile().await;
    assert_eq!(w.aws.role("shared").await["boundary"], old);
}

#[tokio::test]
async fn a_failed_request_is_undone_by_the_reconciler_and_not_by_anothers_apply() {
    let w = World::with_clock("", &[IMPATIENT]).await;
    w.ensure(&role("a", json!({}))).await.ok();
    w.aws.always("PutRolePolicy", Effect::LoseReply);
    w.aws.always("DeleteRolePolicy", Effect::OUTAGE);
    w.ensure(&with_policy("b", "s3:*"))
        .await
        .refused(503, "unavailable");
    w.aws.heal();

    w.ensure(&with_policy("a", "s3:*")).await.does("update");

    assert_eq!(w.aws.inline_names("shared").await, ["a", "b"]);
    w.reconcile().await;
    assert_eq!(w.aws.inline_names("shared").await, ["a"]);
    assert_eq!(w.dependents().await, ["a"]);
}

#[tokio::test]
async fn a_grant_whose_policy_cannot_be_read_goes_once_it_can() {
    let w = World::with_clock("", &[]).await;
    let document = shared_by(&w, "ecr_repository", &["a", "b"]).await;
    let_the_lag_pass(&w).await;
    let denied = Effect::Fail(400, "AccessDeniedException", "Not authorized");
    w.aws.always(document.read, denied);
    let released = w.release(&document.entry("a", "a")).await.ok();
    let_the_lag_pass(&w).await;
    w.reconcile().await;
    w.aws.heal();

    w.reconcile().await;

    assert_eq!(document.marks().await, ["b"]);
    assert_eq!(warned(&released), ["left_behind"]);
}

#[tokio::test]
async fn a_kill_in_create_key_makes_one_key_while_the_list_lags() {
    let w = World::with("", &[IMPATIENT]).await;
    let key = request("a", "kms_key", "shared", json!({}));
    let victim = w.replica(&[]).await;
    w.aws.freeze_reads(&["ListKeys"]);
    let killing = Effect::SignalAfter(victim.pid(), Signal::SIGKILL);
    w.aws.next(1, "CreateKey", killing);
    assert_eq!(victim.ensure(&key).await.status, 0);
    w.ground.db.execute("delete from claims").await;

    let while_it_lags = w.ensure(&key).await;
    w.aws.heal();
    let made = w.ensure(&key).await.ok();

    assert_eq!(key_count(&w).await, 1);
    while_it_lags.refused(503, "unavailable");
    assert_eq!(made["resource"]["origin"], "created");
}

#[tokio::test]
async fn a_key_that_never_shows_after_a_kill_is_made_once_the_lag_has_passed() {
    let w = World::with_clock("", &[IMPATIENT]).await;
    let key = request("a", "kms_key", "shared", json!({}));
    let mut victim = w.replica(&[("ENSURED_AWS_PATIENCE", "1m")]).await;
    let api = victim.api.clone();
    w.aws.next(1, "CreateKey", Effect::OUTAGE);
    tokio::join!(api.ensure(&key), async {
        w.aws.sees("CreateKey").await;
        kill(&w, &mut victim).await;
    });

    w.ensure(&key).await.refused(503, "unavailable");
    let_the_lag_pass(&w).await;
    w.ensure(&key).await.does("create");

    assert_eq!(key_count(&w).await, 1);
}
