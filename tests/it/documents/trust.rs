//! A role's trust policy, and a managed policy's statements.

use super::*;

#[tokio::test]
async fn a_lambda_joins_three_services_and_is_warned_off_the_version_route() {
    let w = World::new().await;
    for consumer in ["orders", "billing", "search"] {
        w.ensure(&role(consumer, json!({}))).await.ok();
    }
    let whole = role(
        "mailer",
        json!({"assume_role_policy": trusting(service("lambda"))}),
    );
    let refusal = w.plan(&whole).await.refused(409, "spec_conflict");
    assert!(
        refusal.find("trust_statements").unwrap()
            < refusal.find("set spec_version").unwrap_or(usize::MAX),
        "{refusal}"
    );
    let planned = w
        .plan(&whole.and(json!({"spec_version": 2})))
        .await
        .does("update");
    let warning = planned["warnings"]
        .list()
        .iter()
        .find(|warning| warning["code"] == "locks_out")
        .unwrap();
    assert_mentions(
        warning["message"].text(),
        &["ecs-tasks.amazonaws.com", "orders", "billing", "search"],
    );

    let entry = trusts("mailer", service("lambda"));
    assert_eq!(warned(&w.ensure(&entry).await.does("update")), NONE);
    assert_eq!(trusted(&w).await, ["ecs-tasks", "lambda"]);
    w.replan(&role("orders", json!({}))).await.does("none");
    w.release(&entry).await.ok();
    assert_eq!(trusted(&w).await, ["ecs-tasks"]);
}

#[tokio::test]
async fn a_placeholder_stands_in_for_the_last_entry_until_another_comes() {
    let w = World::new().await;
    let first = trusts("a", service("a"));
    w.ensure(&first).await.does("create");
    assert_eq!(warned(&w.release(&first).await.ok()), NONE);
    let policy = w.aws.role("shared").await["trust"].take();
    assert_eq!(policy["Statement"].each("Effect"), ["Deny"]);
    w.ensure(&trusts("b", service("b"))).await.does("update");
    assert_eq!(trusted(&w).await, ["b"]);
}

#[tokio::test]
async fn on_release_keeps_an_entry_or_takes_every_part_along() {
    let w = World::with_clock("", &[]).await;
    w.ensure(&trusts("a", service("a"))).await.ok();
    let keeping = trusts("b", service("b")).and(json!({"on_release": " Keep"}));
    let mut removing = trusts("c", service("c")).and(json!({"on_release": "remove"}));
    removing["spec"]["inline_policies"] = json!({"c": allowing("s3:*")});
    for request in [&keeping, &removing] {
        w.ensure(request).await.does("update");
        w.release(request).await.ok();
    }
    assert_eq!(
        (
            trusted(&w).await.join(" "),
            w.aws.inline_names("shared").await
        ),
        ("a b".into(), vec![])
    );
    w.advance(8 * DAY).await;
    w.reconcile().await;
    assert_eq!(trusted(&w).await, ["a"]);
    assert_mentions(
        &w.plan(&keeping.and(json!({"on_release": "kep"})))
            .await
            .refused(422, "invalid_request"),
        &["did you mean `keep`"],
    );
}

#[tokio::test]
async fn a_release_succeeds_while_aws_is_down_and_the_reconciler_finishes_it() {
    let w = World::new().await;
    let leaving = trusts("b", service("b"));
    w.ensure(&trusts("a", service("a"))).await.ok();
    w.ensure(&leaving).await.ok();
    w.aws.always("*", Effect::OUTAGE);
    assert_eq!(warned(&w.release(&leaving).await.ok()), ["left_behind"]);
    assert_eq!(
        (w.dependents().await.join(" "), trusted(&w).await.join(" ")),
        ("a".into(), "a b".into())
    );
    w.aws.heal();
    w.reconcile().await;
    assert_eq!(trusted(&w).await, ["a"]);
}

#[tokio::test]
async fn a_policy_over_the_limit_is_refused_in_the_plan_with_each_share() {
    let w = World::new().await;
    let large = |consumer: &str, roles: usize| {
        let names: Vec<String> = (0..roles)
            .map(|n| w.arn(&format!("role/{consumer}-{n:020}")))
            .collect();
        trusts(consumer, json!({"AWS": names}))
    };
    w.ensure(&large("orders", 20)).await.does("create");
    w.aws.take_writes();
    let refusal = w
        .plan(&large("billing", 15))
        .await
        .refused(422, "invalid_request");
    assert_mentions(
        &refusal,
        &[
            "over IAM's 2048",
            "trust_statements.orders",
            "trust_statements.billing",
        ],
    );
    w.ensure(&large("billing", 15))
        .await
        .refused(422, "invalid_request");
    assert_eq!(w.aws.take_writes(), NONE);
}

#[tokio::test]
async fn a_managed_policy_is_its_consumers_statements() {
    let w = World::new().await;
    let adds = |consumer: &str| {
        request(
            consumer,
            "iam_policy",
            "reader",
            json!({"policy_statements": {consumer: allowing(&format!("s3:{consumer}")).to_string()}}),
        )
    };
    let made = w.ensure(&adds("a")).await.does("create");
    w.ensure(&adds("b")).await.does("update");
    w.release(&adds("a")).await.ok();
    w.replan(&adds("b")).await.does("none");
    let observed = w.detail(&made).await["observed"]["policy_statements"].take();
    assert_eq!(
        observed,
        json!({"B": {"Statement": [{"Sid": "BViaEnsured", "Effect": "Allow", "Action": "s3:b", "Resource": "*"}]}})
    );
}
