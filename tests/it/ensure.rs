//! Reading or creating one role, and its dependents.

use futures_util::future::join_all;

use crate::harness::*;

#[tokio::test]
async fn creates_a_role_with_every_setting_and_part() {
    let w = World::new().await;
    let (boundary, managed) = (
        w.aws.make_policy("boundary", allowing("s3:*")).await,
        w.aws.make_policy("managed", allowing("sqs:*")).await,
    );
    let spec = json!({"path": "/team/", "description": "Für alle", "max_session_duration": 7200, "permissions_boundary": boundary,
        "inline_policies": {"read": allowing("s3:GetObject")}, "managed_policy_arns": [managed], "tags": {"Env": "prod"}});

    let made = w.ensure(&role("orders", spec.clone())).await.does("create");

    let cloud = w.aws.role("shared").await;
    let outputs =
        json!({"arn": w.arn("role/team/shared"), "name": "shared", "unique_id": cloud["id"]});
    let resource = json!({"id": cloud["marker"], "kind": "iam_role", "account": "default", "region": null, "name": "shared",
        "status": "ready", "origin": "created", "outputs": outputs});
    assert_mentions(
        made["review"].text(),
        &["The role gains s3:GetObject on any resource."],
    );
    assert_eq!(
        made,
        json!({"action": "create", "summary": "create iam_role shared", "changes": [], "warnings": [], "resource": resource,
            "review": made["review"]})
    );
    let expected = json!({"path": "/team/", "description": "Für alle", "duration": "7200", "boundary": boundary, "trust": trust(),
        "inline": {"read": allowing("s3:GetObject")}, "attached": [managed], "tags": {"Env": "prod"}});
    assert_eq!(cloud.clone().and(expected), cloud);
    assert_eq!(
        w.get("/v1/lookup?kind=iam_role&name=SHARED").await.ok()["resource"],
        resource
    );
    w.replan(&role("orders", spec)).await.does("none");
}

#[tokio::test]
async fn a_plan_changes_nothing_and_knows_the_arn() {
    let w = World::new().await;
    let planned = w
        .plan(&role("orders", json!({"path": "/a/"})))
        .await
        .does("create");

    assert_eq!(
        planned["resource"]["outputs"],
        json!({"arn": w.arn("role/a/shared"), "name": "shared", "unique_id": null})
    );
    assert_eq!(
        w.get("/v1/arn?kind=iam_role&name=shared&path=/a/")
            .await
            .ok(),
        json!({"arn": w.arn("role/a/shared")})
    );
    assert_eq!(w.aws.take_writes(), NONE);
    assert_eq!(w.ground.db.count("resources").await, 0);
    w.get("/v1/lookup?kind=iam_role&name=shared")
        .await
        .refused(404, "not_found");
}

#[tokio::test]
async fn repeating_an_ensure_costs_no_call_and_gives_the_same_bytes_whoever_joins() {
    let w = World::new().await;
    let a = role("a", json!({}));
    w.ensure(&a).await.does("create");
    w.aws.take_calls();

    let first = w.ensure(&a).await;
    w.ensure(&role("b", json!({}))).await.does("join");

    assert_eq!(first.body["action"], "none");
    assert_eq!(w.plan(&a).await.text, first.text);
    assert_eq!(
        w.ensure(&a.and(json!({"source": {"owner": "new"}})))
            .await
            .text,
        first.text
    );
    assert_eq!(
        w.items("/v1/dependencies?consumer=a").await[0]["source"],
        json!({"owner": "new"})
    );
    assert_eq!(w.aws.take_calls().len(), 0);
}

#[tokio::test]
async fn two_hundred_consumers_on_two_replicas_make_one_role() {
    let w = World::new().await;
    let second = w.replica(&[]).await;
    let ensure = async |number: usize| {
        let request = role(
            &format!("service-{number}"),
            json!({"inline_policies": {"read": allowing("s3:GetObject")}}),
        );
        [&w.server, &second][number % 2].ensure(&request).await.ok()
    };

    let answers = join_all((0..200).map(ensure)).await;

    assert_eq!(
        answers
            .iter()
            .filter(|answer| answer["action"] == "create")
            .count(),
        1
    );
    assert!(
        answers
            .iter()
            .all(|answer| answer["resource"] == answers[0]["resource"])
    );
    assert_eq!(w.aws.count("CreateRole"), 1);
    assert!(w.aws.calls().len() <= 30, "{} calls", w.aws.calls().len());
    assert_eq!(w.dependents().await.len(), 200);
}

#[tokio::test]
async fn names_that_differ_in_case_are_one_role() {
    let w = World::new().await;
    let [a, b] = [("a", "DbAccess"), ("b", "dbaccess")]
        .map(|(consumer, name)| role(consumer, json!({})).and(json!({"name": name})));

    let (a, b) = tokio::join!(w.ensure(&a), w.ensure(&b));

    assert_eq!(a.ok()["resource"], b.ok()["resource"]);
    assert_eq!(w.aws.role_names().await.len(), 1);
}

#[tokio::test]
async fn one_name_cannot_have_two_paths() {
    let w = World::new().await;
    w.ensure(&role("a", json!({"path": "/a/"}))).await.ok();
    w.aws.take_writes();

    for request in [
        role("b", json!({"path": "/b/"})),
        role("a", json!({"path": "/b/"})).and(json!({"spec_version": 2})),
    ] {
        assert_mentions(
            &w.ensure(&request).await.refused(409, "immutable_field"),
            &["`path`", "/a/", "/b/"],
        );
    }
    assert_eq!(w.aws.take_writes(), NONE);
    assert_eq!(
        w.get("/v1/arn?kind=iam_role&name=shared&path=/b/")
            .await
            .ok()["arn"],
        w.arn("role/a/shared")
    );
}

#[tokio::test]
async fn adopts_a_matching_role_with_no_write_and_never_deletes_it() {
    let w = World::new().await;
    w.aws.make_role("shared", trust()).await;
    let a = role("a", json!({}));

    let differing = w
        .ensure(&role("b", json!({"description": "mine"})))
        .await
        .refused(409, "spec_conflict");
    assert_mentions(
        &differing,
        &["`description`", "absent", "mine", "take_over"],
    );
    assert_eq!(w.ground.db.count("resources").await, 0);
    w.plan(&a).await.does("adopt");
    let adopted = w.ensure(&a).await.does("adopt");
    assert_eq!(adopted["resource"]["origin"], "adopted");

    w.release(&a).await.ok();
    w.collect().await;
    assert_eq!(w.delete(&adopted).await.ok()["removed_from_cloud"], false);
    assert_eq!(w.aws.take_writes(), NONE);
    w.ensure(&a).await.does("adopt");
}

#[tokio::test]
async fn the_only_declarer_edits_in_place() {
    let w = World::new().await;
    let made = w
        .ensure(&role(
            "a",
            json!({"description": "old", "max_session_duration": 7200}),
        ))
        .await
        .ok();
    w.aws.take_writes();
    let edited = role(
        "a",
        json!({"description": "new", "max_session_duration": 7200}),
    );

    let planned = w.plan(&edited).await.does("update");
    assert_eq!(
        planned["changes"],
        json!([{"field": "description", "from": "old", "to": "new"}])
    );
    assert_eq!(w.ensure(&edited).await.ok(), planned);

    assert_eq!(w.aws.take_writes(), ["UpdateRole"]);
    assert_eq!(planned["resource"], made["resource"]);
    assert_eq!(w.aws.role("shared").await["duration"], "7200");
}

#[tokio::test]
async fn a_disagreement_names_the_field_the_values_and_the_others() {
    let w = World::new().await;
    w.ensure(&role("prod/orders", json!({"max_session_duration": 3600})))
        .await
        .ok();
    let billing = role("prod/billing", json!({"max_session_duration": 7200}));

    let problem = w.plan(&billing).await.body;
    let detail = w.ensure(&billing).await.refused(409, "spec_conflict");

    assert_mentions(
        &detail,
        &[
            "`max_session_duration`",
            "3600",
            "7200",
            "prod/orders",
            "spec_version to 2",
        ],
    );
    assert_eq!(
        (problem["detail"].text(), problem["field"].text()),
        (detail.as_str(), "max_session_duration")
    );
    assert_eq!(w.dependents().await, ["prod/orders"]);
}

#[tokio::test]
async fn a_dependency_lasts_until_its_last_holder_releases() {
    let w = World::new().await;
    let held_by = |holder: &str| role("a", json!({})).and(json!({"holder": holder}));
    w.ensure(&held_by("old")).await.does("create");
    w.ensure(&held_by("new")).await.does("join");
    w.ensure(&held_by("new").and(json!({"via": "second"})))
        .await
        .does("join");

    for holder in ["old", "old", "unknown"] {
        assert_eq!(w.release(&held_by(holder)).await.ok()["released"], false);
    }
    assert_eq!(w.release(&held_by("new")).await.ok()["released"], true);
    assert_eq!(w.items("/v1/dependencies").await.each("via"), ["second"]);
    assert_eq!(
        w.release(&user("a").and(json!({"via": "second"})))
            .await
            .ok()["released"],
        true
    );
}

#[tokio::test]
async fn refuses_to_delete_while_in_use() {
    let w = World::new().await;
    let a = role(
        "prod/a",
        json!({"inline_policies": {"read": allowing("s3:GetObject")}}),
    );
    let made = w.ensure(&a).await.ok();
    w.ensure(&user("prod/b")).await.does("join");

    assert_mentions(
        &w.delete(&made).await.refused(409, "in_use"),
        &["2 dependents", "prod/a", "prod/b"],
    );
    w.aws.take_writes();
    w.release(&a).await.ok();
    w.release(&user("prod/b")).await.ok();
    assert_eq!(w.aws.take_calls().len(), 0);
    assert_eq!(w.detail(&made).await["status"], "unused");

    assert_eq!(w.delete(&made).await.ok()["removed_from_cloud"], true);
    assert_eq!(w.aws.role_names().await, NONE);
    assert_eq!(w.detail(&made).await["status"], "deleted");
    assert_ne!(
        w.ensure(&a).await.does("create")["resource"]["id"],
        made["resource"]["id"]
    );
    assert_eq!(w.delete(&made).await.ok()["removed_from_cloud"], false);
    assert_eq!(w.aws.role_names().await, ["shared"]);
}

#[tokio::test]
async fn deleting_never_detaches_what_others_attached() {
    let w = World::new().await;
    let policy = w.aws.make_policy("common", allowing("s3:*")).await;
    w.aws.make_role("foreign", trust()).await;
    w.aws
        .iam(
            "AttachRolePolicy",
            json!({"RoleName": "foreign", "PolicyArn": policy}),
        )
        .await;
    let a = role("a", json!({"managed_policy_arns": [policy]}));
    let made = w.ensure(&a).await.ok();
    w.release(&a).await.ok();
    w.aws
        .put_inline("shared", "theirs", allowing("sqs:*"))
        .await;
    w.aws.take_writes();

    assert_mentions(
        &w.delete(&made).await.refused(409, "in_use"),
        &["inline_policies.theirs"],
    );
    assert_eq!(w.aws.take_writes(), NONE);

    w.aws
        .iam(
            "DeleteRolePolicy",
            json!({"RoleName": "shared", "PolicyName": "theirs"}),
        )
        .await;
    w.delete(&made).await.ok();
    assert_eq!(w.aws.role("foreign").await["attached"], json!([policy]));
}

#[tokio::test]
async fn a_spec_too_small_to_create_is_not_found() {
    let w = World::new().await;
    let only_a_tag = request("a", "iam_role", "shared", json!({"tags": {"a": "1"}}));

    for request in [&user("a"), &only_a_tag] {
        assert_mentions(
            &w.ensure(request).await.refused(404, "not_found"),
            &["assume_role_policy", "wait"],
        );
    }
    assert_eq!(w.ground.db.count("resources").await, 0);
    w.ensure(&role("b", json!({}))).await.ok();
    w.ensure(&only_a_tag).await.does("update");
}

#[tokio::test]
async fn a_caller_that_hangs_up_does_not_cancel_the_work() {
    let w = World::new().await;
    w.aws.always("CreateRole", Effect::Hang);
    let a = role(
        "a",
        json!({"inline_policies": {"read": allowing("s3:GetObject")}}),
    );

    tokio::select! { _ = w.ensure(&a) => panic!("answered while AWS hangs"), () = w.aws.sees("CreateRole") => {} }
    w.aws.heal();

    eventually("the dependency", async || {
        (w.dependents().await == ["a"]).then_some(())
    })
    .await;
    assert_eq!(w.aws.inline_names("shared").await, ["read"]);
}

#[tokio::test]
async fn lists_are_paged_and_filtered() {
    let w = World::new().await;
    for (consumer, name) in [
        ("a", "one"),
        ("a", "two"),
        ("b", "two"),
        ("b", "50.percent"),
    ] {
        let owner = json!({"source": {"owner": format!("team-{consumer}")}});
        w.ensure(&request(consumer, "log_group", name, json!({})).and(owner))
            .await
            .ok();
    }
    for (path, member, all) in [
        ("resources", "name", vec!["50.percent", "one", "two"]),
        ("consumers", "consumer", vec!["a", "b"]),
        ("dependencies", "consumer", vec!["a", "a", "b", "b"]),
        ("events", "consumer", vec!["a", "a", "b", "b"]),
    ] {
        let (mut seen, mut cursor) = (Vec::new(), Some(String::new()));
        while let Some(at) = cursor {
            let page = w.get(&format!("/v1/{path}?limit=1&cursor={at}")).await.ok();
            seen.extend(page["items"].each(member).into_iter().map(str::to_owned));
            cursor = page["next_cursor"].as_str().map(str::to_owned);
        }
        seen.sort();
        assert_eq!(seen, all, "{path}");
    }
    assert_eq!(
        w.items("/v1/resources?q=TW&kind=log_group&status=ready")
            .await
            .each("name"),
        ["two"]
    );
    assert_eq!(
        w.items("/v1/resources?owner=team-a").await.each("name"),
        ["one", "two"]
    );
    assert_eq!(w.items("/v1/resources?q=%25").await.each("name"), NONE);
}
