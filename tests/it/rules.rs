//! The rules that are easy to get wrong, on real parts. The core's search tries them in every order.

use nix::sys::signal::Signal;

use crate::harness::*;
use crate::terraform::role_module;

fn with_policy(consumer: &str, name: &str) -> Value {
    role(
        consumer,
        json!({"inline_policies": {name: allowing("s3:GetObject")}}),
    )
}

#[tokio::test]
async fn a_released_policy_has_a_whole_grace_period_from_when_its_last_user_leaves() {
    let w = World::with_clock("", &[]).await;
    for request in [with_policy("a", "read"), role("b", json!({})), user("u")] {
        w.ensure(&request).await.ok();
    }
    w.release(&user("a")).await.ok();
    w.advance(30 * DAY).await;

    w.release(&user("u")).await.ok();
    w.advance(6 * DAY).await;
    w.reconcile().await;
    assert_eq!(w.aws.inline_names("shared").await, ["read"]);

    w.advance(DAY).await;
    w.reconcile().await;
    assert_eq!(w.aws.inline_names("shared").await, NONE);
}

#[tokio::test]
async fn a_role_has_a_whole_grace_period_from_when_its_last_referrer_lets_go() {
    let w = World::with_clock("", &[]).await;
    let profile = |spec| request("p", "iam_instance_profile", "carrier", spec);
    for request in [
        with_policy("a", "read"),
        role("b", json!({})),
        profile(json!({"role": "shared"})),
    ] {
        w.ensure(&request).await.ok();
    }
    w.release(&user("a")).await.ok();
    w.advance(30 * DAY).await;

    w.ensure(&profile(json!({})).and(json!({"remove": ["role"]})))
        .await
        .does("update");
    w.reconcile().await;
    assert_eq!(w.aws.inline_names("shared").await, ["read"]);

    w.advance(7 * DAY).await;
    w.reconcile().await;
    assert_eq!(w.aws.inline_names("shared").await, NONE);
}

#[tokio::test]
async fn a_policy_that_a_higher_version_removed_stays_gone_in_either_order_of_releases() {
    for order in [["a", "b"], ["b", "a"]] {
        let w = World::new().await;
        let removal = role("a", json!({}))
            .and(json!({"spec_version": 2, "remove": ["inline_policies.admin"]}));
        w.ensure(&with_policy("b", "admin")).await.ok();
        w.ensure(&removal).await.does("update");
        for consumer in order {
            w.release(&user(consumer)).await.ok();
        }

        let returned = w.ensure(&with_policy("b", "admin")).await.does("join");

        assert_eq!(w.aws.inline_names("shared").await, NONE);
        assert_mentions(
            returned["warnings"][0]["message"].text(),
            &["version 2 left on", "set spec_version to 2"],
        );
    }
}

#[tokio::test]
async fn an_old_branch_that_is_applied_with_replace_writes_nothing() {
    let w = World::new().await;
    let module = |version, words| {
        role_module(
            "a",
            &format!("spec_version = {version}\ndescription = \"{words}\""),
        )
    };
    let tf = Terraform::new(&w, "terraform", "a", &module(2, "new")).await;
    tf.apply().await.ok();
    tf.write(&module(1, "never seen"));
    w.aws.take_writes();

    let applied = tf
        .run("apply -auto-approve -replace=module.role.terraform_data.dependency")
        .await
        .ok();

    assert_mentions(&applied.said(), &["version 1 is ignored"]);
    assert_eq!(
        w.items("/v1/events").await.each("action")[..2],
        ["join", "release"]
    );
    assert_eq!(w.aws.take_writes(), NONE);
}

#[tokio::test]
async fn a_take_over_that_failed_gives_a_write_token_nothing() {
    let w = World::new().await;
    w.aws.make_role("shared", trust()).await;
    let adopted = w.ensure(&role("a", json!({}))).await.does("adopt");
    let taking = with_policy("a", "read").and(json!({"take_over": true}));
    w.aws.always("PutRolePolicy", Effect::OUTAGE);
    w.ensure(&taking).await.refused(503, "unavailable");
    w.aws.heal();
    let (writer, edit) = (
        w.grant("write", "*", "*").await,
        role("b", json!({"description": "edited"})),
    );

    writer.ensure(&edit).await.refused(409, "spec_conflict");
    assert_eq!(w.detail(&adopted).await["origin"], "adopted");

    w.ensure(&taking).await.does("update");
    assert_mentions(
        w.items("/v1/events").await[0]["summary"].text(),
        &["took over"],
    );
    writer.ensure(&edit).await.does("update");
}

#[tokio::test]
async fn an_interrupted_request_is_undone_once_its_token_is_revoked_or_its_hour_is_up() {
    for is_revoked in [true, false] {
        let w = World::with_clock("", &[]).await;
        w.ensure(&role("a", json!({}))).await.ok();
        let (victim, token) = (w.replica(&[]).await, w.grant("write", "*", "*").await.token);
        w.aws.next(
            1,
            "PutRolePolicy",
            Effect::SignalAfter(victim.pid(), Signal::SIGKILL),
        );
        assert_eq!(
            victim
                .with_token(&token)
                .ensure(&with_policy("b", "admin"))
                .await
                .status,
            0
        );
        assert_eq!(w.aws.inline_names("shared").await, ["admin"]);

        if is_revoked {
            w.cli(&[
                "token",
                "revoke",
                w.items("/v1/tokens").await[0]["id"].text(),
            ])
            .await
            .ok();
        }
        w.advance(if is_revoked { HOUR / 60 } else { HOUR }).await;
        w.reconcile().await;

        assert_eq!(w.aws.inline_names("shared").await, NONE);
        assert_eq!(w.dependents().await, ["a"]);
        assert_eq!(w.items("/v1/events").await[0]["action"], "undo");
    }
}

#[tokio::test]
async fn a_profile_is_deleted_with_the_role_that_it_once_declared() {
    let w = World::new().await;
    w.aws.make_role("carried", trust()).await;
    let spec = json!({"role": "carried"});
    let profile = request("a", "iam_instance_profile", "carrier", spec);
    let made = w.ensure(&profile).await.ok();
    w.release(&profile).await.ok();

    assert_eq!(w.delete(&made).await.ok()["removed_from_cloud"], true);
    assert_eq!(w.aws.count("DeleteInstanceProfile"), 1);
}

#[tokio::test]
async fn dropping_the_only_thumbprint_lists_no_change_as_none_is_sent() {
    let w = World::new().await;
    let provider = |spec| request("a", "iam_oidc_provider", "id.example.com", spec);
    w.ensure(&provider(json!({"thumbprints": ["a".repeat(40)]})))
        .await
        .ok();
    w.aws.take_writes();

    let planned = w.plan(&provider(json!({}))).await.does("join");
    let applied = w.ensure(&provider(json!({}))).await.does("join");

    assert_eq!([&planned["changes"], &applied["changes"]], [&json!([]); 2]);
    assert_eq!(w.aws.take_writes(), NONE);
}

#[tokio::test]
async fn each_dependent_hears_of_a_replacement_until_its_own_apply() {
    let w = World::new().await;
    let (a, b) = (role("a", json!({})), role("b", json!({})));
    for request in [&a, &b] {
        w.ensure(request).await.ok();
    }
    w.aws.delete_role("shared").await;
    w.aws.make_role("shared", trust()).await;
    w.replan(&a).await.does("adopt");

    for request in [&a, &b] {
        assert_eq!(w.items("/v1/findings").await.each("code"), ["replaced"]);
        assert_eq!(
            w.plan(request).await.ok()["warnings"].each("code"),
            ["replaced"]
        );
        assert_eq!(
            w.ensure(request).await.ok()["warnings"].each("code"),
            ["replaced"]
        );
        assert_eq!(w.plan(request).await.does("none")["warnings"], json!([]));
    }
    assert_eq!(w.items("/v1/findings").await, json!([]));
}

#[tokio::test]
async fn a_role_that_was_made_by_hand_just_after_a_plan_is_adopted_with_no_spec() {
    let w = World::new().await;
    w.plan(&role("a", json!({}))).await.does("create");
    w.aws.make_role("shared", trust()).await;
    w.ensure(&user("a")).await.does("adopt");
}
