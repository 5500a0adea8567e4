//! What was there before the registry, and becomes a team's own.

use super::*;

fn with_policy(action: Option<&str>) -> Value {
    role(
        "ads",
        json!({"inline_policies": action.map(|it| json!({"p": allowing(it)}))}),
    )
}

fn taking_over(request: Value) -> Value {
    request.and(json!({"take_over": true}))
}

async fn with_a_role_moved_in() -> Teams {
    let it = Teams::new().await;
    it.w.aws.make_role("shared", trust()).await;
    it.w.aws
        .put_inline("shared", "p", allowing("s3:GetObject"))
        .await;
    it.ads
        .ensure(&with_policy(Some("s3:GetObject")))
        .await
        .does("adopt");
    it
}

#[tokio::test]
async fn one_approval_makes_it_the_teams_own() {
    let it = with_a_role_moved_in().await;
    let edited = with_policy(Some("s3:PutObject"));
    assert_mentions(
        &it.ads.ensure(&edited).await.refused(409, "spec_conflict"),
        &["take_over", "approval"],
    );

    let id = it.ask(&taking_over(edited.clone())).await;
    it.w.grant("write", "*", "*")
        .await
        .cli(&["approve", &id])
        .await
        .exits(5);
    it.w.grant("take_over", "*", "*")
        .await
        .cli(&["approve", &id])
        .await
        .ok();

    it.ads.ensure(&taking_over(edited)).await.does("update");
    it.ads
        .ensure(&with_policy(Some("sqs:*")))
        .await
        .does("update");
    it.ads.ensure(&with_policy(None)).await.does("update");
    assert_eq!(it.w.aws.inline_names("shared").await, NONE);
}

#[tokio::test]
async fn a_policy_that_it_drops_goes_or_the_plan_fails_with_the_cure() {
    let it = with_a_role_moved_in().await;
    let why = it
        .ads
        .plan(&with_policy(None))
        .await
        .refused(409, "spec_conflict");
    assert_mentions(&why, &["inline_policies.p", "take_over"]);

    it.w.ensure(&taking_over(with_policy(None)))
        .await
        .does("update");
    assert_eq!(it.w.aws.inline_names("shared").await, NONE);
}

#[tokio::test]
async fn a_bucket_taken_over_with_no_spec_shows_its_foreign_grants_and_a_new_one_is_a_finding() {
    let w = World::new().await;
    let name = w.aws.bucket_name();
    let to = |account: &str| {
        on_keys(&w, "s3:GetObject", "*")
            .and(json!({"Principal": {"AWS": format!("arn:aws:iam::{account}:root")}}))
    };
    let put = async |statements: Value| {
        let policy = json!({"Version": "2012-10-17", "Statement": statements});
        w.aws.put_on_bucket("?policy", &policy.to_string()).await;
    };
    w.aws.put_on_bucket("", "").await;
    put(json!([to("999999999999")])).await;

    w.cli(&[
        "ensure",
        "s3_bucket",
        &name,
        "--consumer",
        "payments",
        "--take-over",
    ])
    .await
    .ok();

    let shown = w.cli(&["show", "s3_bucket", &name]).await.ok().stdout;
    assert_mentions(
        &shown,
        &[
            "taken_over",
            "owned by: payments",
            "foreign",
            "999999999999",
        ],
    );
    assert_eq!(w.items("/v1/findings").await, json!([]));
    put(json!([to("999999999999"), to("888888888888")])).await;
    w.cli(&["show", "s3_bucket", &name, "--refresh"]).await.ok();
    assert_eq!(
        w.items("/v1/findings").await.each("code"),
        ["foreign_grant"]
    );
}
