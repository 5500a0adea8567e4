//! An apply writes only what its own consumer declares.

use super::*;

#[tokio::test]
async fn anothers_deleted_policy_does_not_fail_an_apply() {
    let w = World::with_clock("", &[IMPATIENT]).await;
    let arn = w.aws.make_policy("reader", allowing("s3:Get*")).await;
    w.ensure(&role("a", json!({}))).await.ok();
    let attaching = role("b", json!({"managed_policy_arns": [arn]}));
    w.ensure(&attaching).await.ok();
    let_the_lag_pass(&w).await;
    let attached = json!({"RoleName": "shared", "PolicyArn": arn});
    w.aws.iam("DetachRolePolicy", attached).await;
    w.aws.iam("DeletePolicy", json!({"PolicyArn": arn})).await;

    let answer = w.ensure(&with_policy("a", "s3:*")).await.does("update");

    assert_eq!(w.aws.inline_names("shared").await, ["a"]);
    assert_eq!(warned(&answer), ["drift"]);
}

#[tokio::test]
async fn a_policy_that_was_revoked_by_hand_stays_off_until_its_own_consumer_applies() {
    let w = World::with_clock("", &[]).await;
    let [a, b] = ["a", "b"].map(|consumer| with_policy(consumer, "s3:*"));
    w.ensure(&a).await.ok();
    w.ensure(&b).await.ok();
    let_the_lag_pass(&w).await;
    delete_inline(&w, "b").await;

    let answer = w.ensure(&a).await.ok();
    w.reconcile().await;

    assert_eq!(w.aws.inline_names("shared").await, ["a"]);
    assert_eq!(answer["action"], "none");
    assert_eq!(warned(&answer), ["drift"]);
    assert_eq!(findings(&w).await, ["drift"]);

    w.ensure(&b).await.does("update");
    assert_eq!(w.aws.inline_names("shared").await, ["a", "b"]);
    assert_eq!(findings(&w).await, NONE);
}

#[tokio::test]
async fn an_entry_that_was_revoked_by_hand_stays_off_when_another_writes_the_document() {
    let w = World::with_clock("", &[]).await;
    let document = shared_by(&w, "iam_role", &["a"]).await;
    let without_b = w.aws.role("shared").await["trust"].take();
    w.ensure(&document.entry("b", "b")).await.ok();
    let_the_lag_pass(&w).await;
    set_trust(&w, &without_b).await;

    let answer = w.ensure(&document.entry("a", "edited")).await.ok();

    assert_eq!(document.marks().await, ["edited"]);
    assert_eq!(warned(&answer), ["drift"]);
    w.ensure(&document.entry("c", "c")).await.ok();
    w.release(&document.entry("a", "")).await.ok();
    assert_eq!(document.marks().await, ["c"]);
}
