//! `revoke`, `freeze` and `thaw`.

use super::*;

#[tokio::test]
async fn a_revoked_grant_is_off_at_once_and_needs_consent_to_return() {
    let it = Teams::new().await;
    let (w, name) = (&it.w, it.w.aws.bucket_name());
    it.approved(&it.reading()).await.does("update");
    let revoke = [
        "revoke",
        "s3_bucket",
        &name,
        "--part",
        "policy_statements.ads",
    ];
    it.ads.cli(&revoke).await.exits(5);
    w.aws.take_writes();
    let preview = it
        .payments
        .cli(&[&revoke[..], &["--dry-run"]].concat())
        .await;
    assert_mentions(
        &preview.ok().stdout,
        &["would revoke", "loses s3:GetObject"],
    );
    assert_eq!(w.aws.take_writes(), NONE);

    it.payments.cli(&revoke).await.ok();

    assert_eq!(w.aws.take_writes(), ["DeleteBucketPolicy"]);
    assert_eq!(w.items("/v1/events").await[0]["action"], "revoke");
    assert_mentions(
        &it.page(&it.payments).await,
        &["Revoked", "policy_statements.ads"],
    );
    w.ensure(&it.reading()).await.refused(403, "needs_approval");
    w.cli(&["repair", "s3_bucket", &name, "--apply"]).await.ok();
    assert_eq!(w.aws.take_writes(), NONE);
    it.approved(&it.reading()).await.does("update");
}

#[tokio::test]
async fn a_revocation_that_aws_does_not_take_is_finished_later() {
    let it = Teams::new().await;
    it.approved(&it.reading()).await.ok();
    it.w.aws.always(
        "DeleteBucketPolicy",
        Effect::Fail(500, "InternalError", "Try again"),
    );
    let revoke = json!({"kind": "s3_bucket", "name": it.w.aws.bucket_name(), "parts": "policy_statements.ads"});
    it.payments
        .post("/v1/revoke", &revoke)
        .await
        .refused(503, "unavailable");

    it.w.aws.heal();
    it.w.reconcile().await;

    assert!(!it.w.aws.of_bucket("policy").await.contains("AdsViaEnsured"));
}

#[tokio::test]
async fn a_freeze_refuses_every_write_with_its_reason_until_the_thaw() {
    let it = Teams::new().await;
    let (w, name) = (&it.w, it.w.aws.bucket_name());
    it.approved(&it.reading()).await.ok();
    it.ads
        .cli(&["freeze", "s3_bucket", &name, "--reason", "x"])
        .await
        .exits(5);
    it.payments
        .cli(&["freeze", "s3_bucket", &name, "--reason", "a <leaked> key"])
        .await
        .ok();
    w.aws.take_writes();

    let tagging = bucket(w, "payments", json!({"tags": {"Team": "payments"}}));
    assert_eq!(
        w.plan(&tagging).await.ok()["warnings"].each("code"),
        ["frozen", "shared_change"]
    );
    for refused in [
        w.ensure(&tagging).await,
        it.ads.release(&it.reading()).await,
    ] {
        assert_eq!(refused.body["reason"], "a <leaked> key");
        refused.refused(409, "frozen");
    }
    w.cli(&["consumers", "retire", "ads", "--apply"])
        .await
        .exits(4);
    it.ads.ensure(&it.reading()).await.does("none");
    assert_eq!(w.aws.take_writes(), NONE);
    assert_eq!(w.items("/v1/findings").await.each("code"), ["frozen"]);
    let page = it.page(&it.ads).await;
    assert!(
        page.contains("leaked") && !page.contains("<leaked>"),
        "{page}"
    );

    it.payments.cli(&["thaw", "s3_bucket", &name]).await.ok();
    it.payments.ensure(&tagging).await.does("update");
    assert_eq!(
        w.items("/v1/events").await.each("action")[..3],
        ["update", "thaw", "freeze"]
    );
}
