//! What a team's token may not grant, where only AWS has the text or knows the users.

use crate::harness::*;

const BOUNDED: &str = r#"
    [accounts.default.guardrails]
    permissions_boundary = "arn:aws:iam::{account}:policy/boundary"
"#;

async fn make_policy(w: &World, name: &str, action: &str) -> String {
    let policy = json!({"PolicyName": name, "PolicyDocument": allowing(action)});
    w.aws.iam("CreatePolicy", policy).await;
    w.arn(&format!("policy/{name}"))
}

/// Gives the refusal, which the plan warns of.
async fn needs_admin(w: &World, team: &Api, request: &Value) -> String {
    w.aws.take_writes();
    let warnings = team.plan(request).await.ok()["warnings"].take();
    assert!(
        warnings.each("code").contains(&"needs_approval"),
        "{warnings}"
    );
    let why = team.ensure(request).await.refused(403, "needs_approval");
    assert_mentions(&why, &["of an admin"]);
    assert_eq!(w.aws.take_writes(), NONE);
    why
}

#[tokio::test]
async fn a_managed_policy_is_read_before_it_is_attached() {
    let w = World::new().await;
    let team = w.grant("contribute", "ads", "*").await;
    let attaching = |arn: &str| role("ads", json!({"managed_policy_arns": [arn]}));
    let harmless = make_policy(&w, "AdministratorAccess", "s3:GetObject").await;
    let powerful = make_policy(&w, "read-only", "iam:Put*").await;

    let why = needs_admin(&w, &team, &attaching(&powerful)).await;

    assert_mentions(&why, &["iam:Put*", &powerful]);
    let unseen = team.ensure(&attaching(&w.arn("policy/later"))).await;
    assert_mentions(&unseen.refused(503, "unavailable"), &["cannot tell"]);
    team.ensure(&attaching(&harmless)).await.does("create");
    w.ensure(&attaching(&powerful)).await.does("update");
    team.ensure(&attaching(&powerful)).await.does("none");
}

#[tokio::test]
async fn a_policy_gets_a_power_only_while_all_that_have_it_are_within_the_boundary() {
    let w = World::with(BOUNDED, &[]).await;
    let team = w.grant("contribute", "ads", "*").await;
    let boundary = make_policy(&w, "boundary", "s3:*").await;
    let policy = |action| {
        request(
            "ads",
            "iam_policy",
            "ads",
            json!({"policy": allowing(action)}),
        )
    };
    team.ensure(&policy("s3:GetObject")).await.ok();
    let arn = w.arn("policy/ads");
    let within = json!({"permissions_boundary": boundary, "managed_policy_arns": [arn]});
    team.ensure(&role("ads", within)).await.ok();
    team.ensure(&policy("iam:PassRole")).await.does("update");

    w.aws.make_role("legacy", trust()).await;
    let attachment = json!({"RoleName": "legacy", "PolicyArn": arn});
    w.aws.iam("AttachRolePolicy", attachment).await;

    needs_admin(&w, &team, &policy("iam:*")).await;
}

#[tokio::test]
async fn a_role_with_a_power_does_not_go_into_a_teams_instance_profile() {
    let w = World::new().await;
    let team = w.grant("contribute", "ads", "*").await;
    let attached = [make_policy(&w, "all", "*").await];
    let profile = request(
        "ads",
        "iam_instance_profile",
        "web",
        json!({"role": "shared"}),
    );
    for power in [
        json!({"inline_policies": {"p": allowing("sts:AssumeRole")}}),
        json!({"managed_policy_arns": attached}),
    ] {
        w.ensure(&role("platform", power)).await.ok();
        needs_admin(&w, &team, &profile).await;
    }

    w.ensure(&role("platform", json!({}))).await.ok();
    assert_mentions(
        &team.ensure(&profile).await.refused(403, "needs_approval"),
        &["not its own"],
    );
    let sharing = role("platform", json!({})).and(json!({"owners": ["ads", "platform"]}));
    w.ensure(&sharing).await.ok();
    team.ensure(&profile).await.does("create");
}

#[tokio::test]
async fn the_registrys_own_accounts_are_no_outsiders_to_each_other() {
    let w = World::with(OTHER_ACCOUNT, &[]).await;
    let team = w.grant("contribute", "ads", "*:*").await;
    let letting_in = |id: &str, account: &str| {
        let spec = json!({"assume_role_policy": trusting(json!({"AWS": id}))});
        role("ads", spec).and(json!({"account": account}))
    };

    for (account, fellow) in [
        ("other", &w.aws.account),
        ("default", &w.aws.other_account()),
    ] {
        let why = needs_admin(&w, &team, &letting_in("999999999999", account)).await;
        assert_mentions(&why, &["outsider", "999999999999"]);
        team.ensure(&letting_in(fellow, account))
            .await
            .does("create");
    }
}
