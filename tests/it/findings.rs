//! The one list of what needs a person, as the route, the command, the metric and the overview give it.

use crate::harness::*;

/// Looks at AWS, and gives the findings after holding the command, the metric and the pages against them.
async fn findings(w: &World) -> Value {
    w.advance(HOUR).await;
    w.reconcile().await;
    let items = w.items("/v1/findings").await;
    let printed = w.cli(&["findings", "--json"]).await.ok().stdout;
    assert_eq!(serde_json::from_str::<Value>(&printed).unwrap(), items);
    let (overview, page) = (w.get("/").await.text, w.get("/findings").await.text);
    assert_eq!(overview.contains("All is well"), items.list().is_empty());
    let codes = items.each("code");
    for code in &codes {
        let count = codes.iter().filter(|other| *other == code).count();
        assert_eq!(
            w.metric(&format!("ensured_findings{{code=\"{code}\"}}"))
                .await,
            count as f64
        );
        assert_mentions(&page, &[code]);
    }
    items
}

/// The role, which `a` has declared for the platform and left, and `u` still uses.
async fn left_to_a_user(declaring: Value) -> World {
    let w = World::with_clock("", &[]).await;
    w.ensure(&declaring.clone().and(json!({"owners": "platform"})))
        .await
        .ok();
    w.ensure(&user("u")).await.ok();
    w.release(&declaring).await.ok();
    assert_eq!(findings(&w).await, json!([]));
    w
}

#[tokio::test]
async fn a_released_trust_policy_is_still_watched() {
    let w = left_to_a_user(role("a", json!({}))).await;
    let other = trusting(json!({"Service": "ec2.amazonaws.com"}));
    w.aws
        .iam(
            "UpdateAssumeRolePolicy",
            json!({"RoleName": "shared", "PolicyDocument": other}),
        )
        .await;

    let found = findings(&w).await;

    assert_eq!(
        (found.each("code"), found.each("name")),
        (vec!["drift"], vec!["shared"])
    );
    assert_mentions(found[0]["detail"].text(), &["assume_role_policy"]);
    assert_eq!(
        w.plan(&user("u")).await.ok()["warnings"].each("code"),
        ["drift"]
    );
}

#[tokio::test]
async fn a_released_absence_is_still_watched() {
    let w = World::with_clock("", &[]).await;
    let arn = w
        .aws
        .make_policy("AdministratorAccess", allowing("*"))
        .await;
    let forbidding =
        role("a", json!({})).and(json!({"remove": [format!("managed_policy_arns.{arn}")]}));
    for request in [&forbidding, &user("u")] {
        w.ensure(request).await.ok();
    }
    w.release(&forbidding).await.ok();
    w.aws
        .iam(
            "AttachRolePolicy",
            json!({"RoleName": "shared", "PolicyArn": arn}),
        )
        .await;

    let found = findings(&w).await;

    assert_eq!(found.each("code"), ["drift", "ownerless"]);
    assert_mentions(found[0]["detail"].text(), &[&arn]);
    assert_mentions(
        w.plan(&user("u")).await.ok()["warnings"][0]["message"].text(),
        &[&arn],
    );
}

#[tokio::test]
async fn a_policy_that_is_attached_by_hand_is_one_event_and_a_finding_while_it_lasts() {
    let w = left_to_a_user(role("a", json!({}))).await;
    w.aws.put_inline("shared", "backdoor", allowing("*")).await;

    let first = findings(&w).await;
    assert_eq!(first.each("code"), ["foreign_grant"]);
    assert_eq!(findings(&w).await, first);
    let events = w.items("/v1/events?action=foreign_grant").await;
    assert_eq!(
        (events.list().len(), events[0]["changes"].each("field")),
        (1, vec!["inline_policies.backdoor"])
    );

    w.aws
        .iam(
            "DeleteRolePolicy",
            json!({"RoleName": "shared", "PolicyName": "backdoor"}),
        )
        .await;
    assert_eq!(findings(&w).await, json!([]));
    assert_eq!(
        w.metric("ensured_findings{code=\"foreign_grant\"}").await,
        0.0
    );
}

#[tokio::test]
async fn an_account_that_cannot_be_read_is_one_finding_with_since_when_and_why() {
    let w = left_to_a_user(role("a", json!({}))).await;
    w.ensure(&role("a", json!({})).and(json!({"name": "second"})))
        .await
        .ok();
    w.aws
        .always("*", Effect::Fail(403, "AccessDenied", "Not today"));

    let first = findings(&w).await;

    assert_eq!(
        (first.each("code"), first.each("account")),
        (vec!["unchecked"], vec!["default"])
    );
    assert_eq!(first[0]["resource_id"], Value::Null);
    assert_mentions(first[0]["detail"].text(), &["AccessDenied"]);
    assert_eq!(findings(&w).await[0]["since"], first[0]["since"]);
    w.aws.heal();
    assert_eq!(findings(&w).await, json!([]));
}

#[tokio::test]
async fn the_most_urgent_come_first_and_pages_filters_and_scopes_cut_nothing_else() {
    let w = World::with_clock("[probes.db]\ntcp = \"127.0.0.1:1\"", &[]).await;
    let named = |consumer, name: &str, more| role(consumer, more).and(json!({"name": name}));
    let policy = json!({"inline_policies": {"read": allowing("s3:GetObject")}});
    let pending = json!({"outputs": {"host": "db"}, "ready_when": {"probe": "db"}});
    for request in [
        named("a", "gone", json!({})),
        named("a", "old", json!({})),
        named("b", "old", json!({})).and(json!({"spec_version": 2})),
        named("leaver", "left", policy).and(json!({"owners": "u"})),
        user("u").and(json!({"name": "left"})),
        request("leaver", "log_group", "idle-1", json!({})),
        request("leaver", "log_group", "idle-2", json!({})),
    ] {
        w.ensure(&request).await.ok();
    }
    w.ensure(&request("a", "published", "database", pending))
        .await;
    w.post("/v1/sync", &json!({"consumer": "leaver", "keep": []}))
        .await
        .ok();
    w.aws.delete_role("gone").await;
    // Its first probe changes the finding's detail.
    eventually("the probe", async || {
        w.get("/v1/findings")
            .await
            .text
            .contains("So far")
            .then_some(())
    })
    .await;
    assert_eq!(
        findings(&w).await.each("code"),
        ["missing", "not_ready", "unused", "unused", "behind"]
    );

    w.advance(7 * DAY).await;
    let all = findings(&w).await;
    assert_eq!(
        all.each("name"),
        ["gone", "database", "left", "idle-1", "idle-2", "old"]
    );
    assert_eq!(all[2]["code"], "released_parts");

    let (mut paged, mut cursor) = (Vec::new(), Some(String::new()));
    while let Some(after) = cursor {
        let page = w
            .get(&format!("/v1/findings?limit=2&cursor={after}"))
            .await
            .ok();
        paged.extend_from_slice(page["items"].list());
        cursor = page["next_cursor"].as_str().map(str::to_owned);
    }
    assert_eq!(paged, all.list());
    let table = w
        .cli(&["findings", "--code", " Released-Parts"])
        .await
        .ok()
        .stdout;
    assert!(table.contains("inline_policies.read") && !table.contains("idle-1"));
    assert_mentions(
        &w.get("/v1/findings?code=drfit")
            .await
            .refused(422, "invalid_request"),
        &["drift"],
    );
    let scoped = w.grant("read", "*", "log_group/*").await;
    assert_eq!(
        scoped.items("/v1/findings").await.each("name"),
        ["idle-1", "idle-2"]
    );
}

#[tokio::test]
async fn a_key_that_is_disabled_or_to_be_deleted_comes_first_with_its_cure() {
    let w = World::with_clock("", &[]).await;
    let declaring = request("a", "kms_key", "alias/shared", json!({}));
    let using = request("u", "kms_key", "alias/shared", Value::Null);
    let made = w.ensure(&declaring).await.ok();
    w.ensure(&using).await.ok();
    w.ensure(&role("a", json!({}))).await.ok();
    w.aws.put_inline("shared", "backdoor", allowing("*")).await;
    let (key, arn) = (
        json!({"KeyId": made["resource"]["outputs"]["key_id"]}),
        made["resource"]["outputs"]["arn"].text(),
    );

    let in_a_week = (chrono::Utc::now() + 7 * DAY)
        .format("on %Y-%m-")
        .to_string();
    for (call, code, words) in [
        ("DisableKey", "disabled", ["enable-key", arn, "disabled it"]),
        (
            "ScheduleKeyDeletion",
            "pending_deletion",
            ["cancel-key-deletion", arn, &in_a_week],
        ),
    ] {
        let days = if code == "disabled" {
            json!({})
        } else {
            json!({"PendingWindowInDays": 7})
        };
        w.aws.by_hand("kms", call, key.clone().and(days)).await;

        let found = findings(&w).await;

        assert_eq!(found.each("code"), [code, "foreign_grant"]);
        assert_mentions(found[0]["detail"].text(), &words);
        assert_eq!(
            w.items(&format!("/v1/events?action={code}"))
                .await
                .list()
                .len(),
            1
        );
        let answer = w.ensure(&declaring).await.ok();
        assert_eq!(answer["warnings"].each("code"), ["unusable"]);
        assert_eq!(answer["resource"]["status"], "unusable");
        assert_eq!(
            w.items("/v1/resources?status=unusable").await.each("name"),
            ["alias/shared"]
        );
        assert_mentions(answer["warnings"][0]["message"].text(), &words);
        assert_mentions(&w.plan(&using).await.refused(409, "not_ready"), &words);
    }

    for call in ["CancelKeyDeletion", "EnableKey"] {
        w.aws.by_hand("kms", call, key.clone()).await;
    }
    assert_eq!(findings(&w).await.each("code"), ["foreign_grant"]);
    for path in [
        "/v1/events?action=ready",
        "/v1/resources?status=ready&kind=kms_key",
    ] {
        assert_eq!(w.items(path).await.each("name"), ["alias/shared"]);
    }
}

#[tokio::test]
async fn a_public_statement_that_comes_by_hand_is_red_and_one_event_however_the_bucket_came() {
    for (is_found, takes_over) in [(false, false), (true, false), (true, true)] {
        let w = World::with_clock("", &[]).await;
        let name = w.aws.bucket_name();
        if is_found {
            w.aws.put_on_bucket("", "").await;
        }
        w.ensure(
            &request("a", "s3_bucket", &name, json!({})).and(json!({"take_over": takes_over})),
        )
        .await
        .ok();
        w.ensure(&role("a", json!({"description": "wanted"})))
            .await
            .ok();
        w.aws
            .iam(
                "UpdateRole",
                json!({"RoleName": "shared", "Description": "by hand"}),
            )
            .await;
        let public = json!({"Effect": "Allow", "Principal": "*", "Action": "s3:GetObject", "Resource": format!("arn:aws:s3:::{name}/*")});
        w.aws
            .put_on_bucket(
                "?policy",
                &json!({"Version": "2012-10-17", "Statement": [public]}).to_string(),
            )
            .await;

        let found = findings(&w).await;

        let codes = found.each("code");
        assert_eq!(
            (codes[0], codes.last().copied()),
            ("exposed", Some("drift")),
            "{codes:?}"
        );
        assert_mentions(found[0]["advice"].text(), &["Take it off"]);
        assert_mentions(
            &w.get("/").await.text,
            &[r#"card missing" data-code="exposed""#],
        );
        assert_eq!(findings(&w).await, found);
        assert_eq!(
            w.items("/v1/events?action=exposed").await.each("name"),
            [name]
        );
    }
}
