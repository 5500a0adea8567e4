//! Edits by hand, and the passing of time.

use futures_util::future::join_all;

use crate::harness::*;

fn reader() -> Value {
    role(
        "a",
        json!({"description": "ours", "inline_policies": {"read": allowing("s3:GetObject")}}),
    )
}

#[tokio::test]
async fn one_observation_serves_all_until_it_is_too_old() {
    let w = World::new().await;
    w.ensure(&reader()).await.ok();
    w.aws.put_inline("shared", "read", allowing("s3:*")).await;
    w.plan(&reader()).await.does("none");
    w.ground
        .db
        .execute("update resources set observed_at = observed_at - interval '61s'")
        .await;
    w.aws.take_calls();

    let request = reader();
    for plan in join_all((0..50).map(|_| w.plan(&request))).await {
        assert_eq!(
            plan.does("update")["changes"].each("field"),
            ["inline_policies.read"]
        );
    }
    assert_eq!(w.aws.count("GetRole"), 1);
    assert_eq!(w.aws.take_writes(), NONE);
    w.ensure(&reader()).await.does("update");
    assert_eq!(
        w.aws.role("shared").await["inline"]["read"],
        allowing("s3:GetObject")
    );
}

#[tokio::test]
async fn a_user_is_warned_of_drift_and_repairs_nothing() {
    let w = World::new().await;
    w.ensure(&reader()).await.ok();
    w.aws
        .iam(
            "UpdateRole",
            json!({"RoleName": "shared", "Description": "edited"}),
        )
        .await;
    w.aws.take_writes();

    let joined = w
        .ensure(&user("b").and(json!({"refresh": true})))
        .await
        .does("join");

    assert_eq!(joined["warnings"].each("code"), ["drift"]);
    assert_eq!(w.aws.take_writes(), NONE);
}

#[tokio::test]
async fn a_vanished_role_is_made_again_with_everyones_parts() {
    let w = World::new().await;
    let made = w.ensure(&reader()).await.ok();
    w.ensure(&role(
        "b",
        json!({"inline_policies": {"write": allowing("s3:PutObject")}}),
    ))
    .await
    .ok();
    w.aws.delete_role("shared").await;

    w.replan(&reader()).await.does("create");
    assert_eq!(w.detail(&made).await["status"], "missing");
    let again = w.ensure(&reader()).await.does("create");

    assert_eq!(
        (&again["resource"]["id"], again["resource"]["origin"].text()),
        (&made["resource"]["id"], "created")
    );
    assert_eq!(w.aws.inline_names("shared").await, ["read", "write"]);
}

#[tokio::test]
async fn an_adopted_role_only_warns_of_drift_and_is_taken_over_when_made_again() {
    let w = World::new().await;
    w.aws.make_role("shared", trust()).await;
    let a = role("a", json!({})).and(json!({"refresh": true}));
    w.ensure(&a).await.does("adopt");
    let other = trusting(json!({"Service": "ec2.amazonaws.com"}));
    w.aws
        .iam(
            "UpdateAssumeRolePolicy",
            json!({"RoleName": "shared", "PolicyDocument": other}),
        )
        .await;

    assert_eq!(
        w.ensure(&a).await.does("none")["warnings"].each("code"),
        ["drift"]
    );
    w.ensure(&role("b", json!({})))
        .await
        .refused(409, "spec_conflict");
    assert_eq!(w.aws.take_writes(), NONE);

    w.aws.delete_role("shared").await;
    assert_eq!(
        w.ensure(&a).await.does("create")["resource"]["origin"],
        "taken_over"
    );
}

#[tokio::test]
async fn a_role_that_a_stranger_replaced_is_adopted_and_never_collected() {
    let w = World::new().await;
    let a = role("a", json!({})).and(json!({"refresh": true}));
    w.ensure(&a).await.ok();
    w.aws.delete_role("shared").await;
    w.aws.make_role("shared", trust()).await;
    w.aws.take_writes();

    let answer = w.ensure(&a).await.does("adopt");
    assert_eq!(
        (
            answer["resource"]["origin"].text(),
            answer["warnings"].each("code")
        ),
        ("adopted", vec!["replaced"])
    );
    w.release(&a).await.ok();
    w.collect().await;
    assert_eq!(w.aws.take_writes(), NONE);
}

#[tokio::test]
async fn what_aws_fills_in_or_rewrites_is_no_drift() {
    let w = World::new().await;
    let document = |aws: Value, id: Value| {
        json!({"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "sts:AssumeRole",
        "Principal": {"AWS": aws}, "Condition": {"StringEquals": {"sts:ExternalId": id}}}]})
    };
    let a = role(
        "a",
        json!({"assume_role_policy": document(json!(["111111111111", "222222222222"]), json!(["x"]))}),
    );
    w.ensure(&a).await.ok();
    let roots = json!([
        "arn:aws:iam::222222222222:root",
        "arn:aws:iam::111111111111:root"
    ]);
    let read_back = async |id| {
        w.aws
            .iam(
                "UpdateAssumeRolePolicy",
                json!({"RoleName": "shared", "PolicyDocument": document(roots.clone(), id)}),
            )
            .await
    };
    read_back(json!("x")).await;
    w.aws.iam("TagRole", json!({"RoleName": "shared", "Tags.member.1.Key": "aws:cloudformation:stack-name", "Tags.member.1.Value": "base"})).await;
    w.aws.always("GetRole", used_on("2026-01-01T00:00:00Z"));
    w.aws.take_writes();

    for _ in 0..10 {
        assert_eq!(
            w.ensure(&a.clone().and(json!({"refresh": true})))
                .await
                .does("none")["warnings"],
            json!([])
        );
    }
    assert_eq!(w.aws.take_writes(), NONE);
    read_back(json!("y")).await;
    assert_eq!(
        w.detail(&w.replan(&a).await.does("update")).await["other_owner"],
        "CloudFormation stack base"
    );
}

fn used_on(time: &str) -> Effect {
    let used = format!("<RoleLastUsed><LastUsedDate>{time}</LastUsedDate></RoleLastUsed></Role>");
    Effect::rewrite(move |_, (status, body)| (status, body.replace("</Role>", &used)))
}

#[tokio::test]
async fn the_reconciler_records_drift_within_its_budget_and_repairs_nothing() {
    let w = World::with("", &[("ENSURED_DRIFT_BUDGET", "6")]).await;
    for name in ["one", "two", "three", "four"] {
        w.ensure(&role("a", json!({"description": "ours"})).and(json!({"name": name})))
            .await
            .ok();
        w.aws
            .iam(
                "UpdateRole",
                json!({"RoleName": name, "Description": "edited"}),
            )
            .await;
    }
    w.aws.take_calls();

    w.reconcile().await;
    assert_eq!(w.aws.take_calls().len(), 6);
    assert_eq!(w.items("/v1/resources?drifted=true").await.list().len(), 2);
    w.reconcile().await;
    w.reconcile().await;

    assert_eq!(w.aws.take_writes(), NONE);
    let events = w.items("/v1/events?action=drift").await;
    assert_eq!(
        (events.list().len(), &events[0]["changes"]),
        (
            4,
            &json!([{"field": "description", "from": "ours", "to": "edited"}])
        )
    );
    assert_eq!(w.metric("ensured_findings{code=\"drift\"}").await, 4.0);
}

#[tokio::test]
async fn an_unused_role_is_collected_only_after_the_grace_period() {
    let w = World::new().await;
    let made = w.ensure(&reader()).await.ok();
    w.collect().await;
    w.release(&reader()).await.ok();
    w.reconcile().await;
    w.replica(&[("ENSURED_GRACE", "off")])
        .await
        .reconcile()
        .await;
    assert!(w.detail(&made).await["collect_after"].is_string());

    w.ensure(&reader()).await.does("join");
    w.collect().await;
    assert_eq!(w.aws.inline_names("shared").await, ["read"]);

    w.release(&reader()).await.ok();
    let _by_its_own_timer = w
        .replica(&[
            ("ENSURED_GRACE", "0"),
            ("ENSURED_RECONCILE_INTERVAL", "100ms"),
        ])
        .await;
    eventually("the collection", async || {
        (w.detail(&made).await["status"] == "deleted").then_some(())
    })
    .await;
    assert_eq!(w.aws.role_names().await, NONE);
}

#[tokio::test]
async fn a_role_that_aws_saw_used_is_kept_and_flagged() {
    let w = World::new().await;
    let made = w.ensure(&reader()).await.ok();
    w.release(&reader()).await.ok();
    w.ground
        .db
        .execute("update resources set unused_since = now() - interval '8 days'")
        .await;
    let days_ago = |days| {
        (chrono::Utc::now() - chrono::Duration::days(days))
            .format("%FT%TZ")
            .to_string()
    };

    w.aws.always("GetRole", used_on(&days_ago(2)));
    w.reconcile().await;
    assert_mentions(w.detail(&made).await["note"].text(), &["AWS saw it used"]);

    w.aws.heal();
    w.aws.always("GetRole", used_on(&days_ago(9)));
    w.reconcile().await;
    assert_eq!(w.aws.role_names().await, NONE);
}

#[tokio::test]
async fn a_role_whose_tag_was_taken_off_is_kept_until_someone_deletes_it() {
    let w = World::new().await;
    let made = w.ensure(&reader()).await.ok();
    w.aws
        .iam(
            "UntagRole",
            json!({"RoleName": "shared", "TagKeys.member.1": "ensured:id"}),
        )
        .await;
    w.release(&reader()).await.ok();

    w.collect().await;

    assert_eq!(w.aws.role_names().await, ["shared"]);
    assert_mentions(w.detail(&made).await["note"].text(), &["ensured:id"]);
    assert_eq!(w.delete(&made).await.ok()["removed_from_cloud"], true);
}

#[tokio::test]
async fn a_released_part_is_collected_unless_a_user_without_a_spec_remains() {
    let w = World::new().await;
    let b = role(
        "b",
        json!({"inline_policies": {"write": allowing("s3:PutObject")}}),
    );
    for request in [&reader(), &b, &user("c")] {
        w.ensure(request).await.ok();
    }
    w.release(&b).await.ok();
    w.collect().await;
    w.release(&user("c")).await.ok();
    w.reconcile().await;
    w.ensure(&reader()).await.does("none");
    assert_eq!(w.aws.inline_names("shared").await, ["read", "write"]);

    w.collect().await;
    assert_eq!(w.aws.inline_names("shared").await, ["read"]);
    assert_eq!(
        w.items("/v1/events?action=collect").await[0]["changes"].each("field"),
        ["inline_policies.write"]
    );
}

#[tokio::test]
async fn an_ensure_that_races_a_delete_never_gets_the_dying_role() {
    let w = World::new().await;
    let made = w.ensure(&reader()).await.ok();
    w.release(&reader()).await.ok();
    let stale = w.aws.iam("GetRole", json!({"RoleName": "shared"})).await;
    w.aws.always("DeleteRole", Effect::Hang);
    let racing = async {
        w.aws.sees("DeleteRole").await;
        let request = reader();
        assert_eq!(
            w.plan(&request).await.does("create")["resource"]["outputs"]["unique_id"],
            Value::Null
        );
        let (answer, ()) = tokio::join!(w.ensure(&request), async { w.aws.heal() });
        answer
    };

    let (deleted, again) = tokio::join!(w.delete(&made), racing);

    deleted.ok();
    assert_eq!(
        again.does("create")["resource"]["outputs"]["unique_id"],
        w.aws.role("shared").await["id"]
    );
    assert!(!stale.contains(w.aws.role("shared").await["id"].text()));
}

#[tokio::test]
async fn a_role_that_is_made_again_has_the_released_parts_that_a_user_may_rely_on() {
    let w = World::new().await;
    for joining in [
        role(
            "leaver",
            json!({"inline_policies": {"left": allowing("s3:*")}}),
        ),
        role("a", json!({})),
        user("b"),
    ] {
        w.ensure(&joining).await.ok();
    }
    w.release(&user("leaver")).await.ok();
    w.aws.delete_role("shared").await;
    w.ensure(&role("a", json!({})).and(json!({"refresh": true})))
        .await
        .does("create");
    assert_eq!(w.aws.inline_names("shared").await, ["left"]);
}
