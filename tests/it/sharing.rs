//! How declarations are merged: versions, parts, removal, release and take-over.

use crate::harness::*;

fn at(version: u32, request: Value) -> Value {
    request.and(json!({"spec_version": version}))
}

fn with_policies(consumer: &str, names: &[&str]) -> Value {
    let policies: Value = names
        .iter()
        .map(|name| (*name, allowing(&format!("s3:{name}"))))
        .collect();
    role(consumer, json!({"inline_policies": policies}))
}

#[tokio::test]
async fn the_highest_version_wins_and_a_lower_one_rolls_nothing_back() {
    let w = World::new().await;
    let old = |consumer| role(consumer, json!({"description": "old"}));
    for consumer in ["a", "b", "c", "d", "e"] {
        w.ensure(&old(consumer)).await.ok();
    }
    let upgrade = at(
        2,
        role("a", json!({"description": "new", "tags": {"since": "2"}})),
    );

    let planned = w.plan(&upgrade).await.does("update");
    assert_eq!(
        planned["summary"],
        "update iam_role shared: description, tags.since; reaches 4 other consumers (b, c, d and 1 more)"
    );
    w.ensure(&upgrade).await.does("update");
    w.aws.take_writes();

    for behind in [old("b"), old("a")] {
        assert_eq!(
            w.ensure(&behind).await.does("none")["warnings"].each("code"),
            ["behind"]
        );
    }
    assert_eq!(
        w.ensure(&old("newcomer")).await.does("join")["warnings"].each("code"),
        ["behind"]
    );
    assert_eq!(w.aws.take_writes(), NONE);
    assert_eq!(
        w.items("/v1/dependencies?behind=true")
            .await
            .each("consumer"),
        ["b", "c", "d", "e", "newcomer"]
    );
    for (consumers, behind) in [("b*", &["b"][..]), ("a", &[])] {
        let scoped = w.grant("read", consumers, "*").await;
        assert_eq!(
            scoped
                .items("/v1/dependencies?behind=true")
                .await
                .each("consumer"),
            behind
        );
    }
    assert_mentions(
        &w.ensure(&role("f", json!({"description": "third"})))
            .await
            .refused(409, "spec_conflict"),
        &["spec_version to 3"],
    );
}

#[tokio::test]
async fn a_part_is_keyed_by_name_and_never_touches_its_siblings() {
    let w = World::new().await;
    w.ensure(&with_policies("a", &["one", "two", "common"]))
        .await
        .ok();
    w.aws.take_writes();

    w.ensure(&with_policies("b", &["common", "three"]))
        .await
        .does("update");
    assert_eq!(w.aws.take_writes(), ["PutRolePolicy"]);
    let renamed = w
        .ensure(&with_policies("a", &["two", "uno"]))
        .await
        .does("update");

    assert_eq!(
        renamed["changes"].each("field"),
        ["inline_policies.uno", "inline_policies.one"]
    );
    assert_eq!(w.aws.take_writes(), ["PutRolePolicy", "DeleteRolePolicy"]);
    assert_eq!(
        w.aws.inline_names("shared").await,
        ["common", "three", "two", "uno"]
    );
}

#[tokio::test]
async fn a_setting_outlasts_its_declarers_release() {
    let w = World::new().await;
    let described = role("a", json!({"description": "kept"}));
    w.ensure(&described).await.ok();
    w.release(&described).await.ok();
    w.ensure(&role("b", json!({}))).await.does("join");
    assert_eq!(w.aws.role("shared").await["description"], "kept");
}

#[tokio::test]
async fn remove_declares_absence_and_ranks_like_a_value() {
    let w = World::new().await;
    let boundary = w.aws.make_policy("boundary", allowing("s3:*")).await;
    let old = role(
        "a",
        json!({"inline_policies": {"admin": allowing("s3:*")}, "permissions_boundary": boundary, "description": "x"}),
    );
    w.ensure(&old).await.ok();
    let removing = role("b", json!({}))
        .and(json!({"remove": ["inline_policies.admin", "permissions_boundary", "description"]}));

    assert_mentions(
        &w.ensure(&removing).await.refused(409, "spec_conflict"),
        &["absent"],
    );
    w.ensure(&at(2, removing.clone())).await.does("update");
    w.release(&removing).await.ok();
    w.collect().await;

    w.replan(&old).await.does("none");
    let cloud = w.aws.role("shared").await;
    assert_eq!(
        json!([cloud["inline"], cloud["boundary"], cloud["description"]]),
        json!([{}, null, null])
    );
}

#[tokio::test]
async fn a_released_value_holds_until_someone_declares_something_new() {
    let w = World::new().await;
    let described = |consumer, text| role(consumer, json!({"description": text}));
    w.ensure(&described("a", "old")).await.ok();
    w.ensure(&at(2, described("b", "new"))).await.ok();
    w.aws.take_writes();

    w.release(&user("b")).await.ok();
    assert_eq!(
        w.ensure(&described("a", "old")).await.does("none")["warnings"].each("code"),
        ["behind"]
    );
    w.ensure(&described("c", "old")).await.does("join");
    w.release(&user("c")).await.ok();
    assert_eq!(w.aws.take_writes(), NONE);

    let changed = w.ensure(&described("a", "newest")).await.does("update");
    assert_eq!(
        changed["changes"],
        json!([{"field": "description", "from": "new", "to": "newest"}])
    );
}

#[tokio::test]
async fn leaving_and_returning_rolls_nothing_back_and_a_real_step_back_warns() {
    let w = World::new().await;
    let old = with_policies("b", &["admin"]);
    w.ensure(&old).await.ok();
    w.ensure(
        &at(2, role("a", json!({"description": "two"})))
            .and(json!({"remove": ["inline_policies.admin"]})),
    )
    .await
    .ok();
    w.release(&user("a")).await.ok();

    w.release(&old).await.ok();
    assert_eq!(
        w.ensure(&old).await.does("join")["warnings"].each("code"),
        ["behind"]
    );
    assert_eq!(w.aws.inline_names("shared").await, NONE);

    let back = w
        .ensure(&role("b", json!({"description": "one"})))
        .await
        .does("update");
    assert_eq!(back["warnings"].each("code"), ["rolls_back", "behind"]);
    assert_mentions(back["warnings"][0]["message"].text(), &["for description."]);
}

#[tokio::test]
async fn what_the_registry_found_stays_through_take_over_and_release() {
    let w = World::new().await;
    w.aws.make_role("shared", trust()).await;
    w.aws
        .put_inline("shared", "undeclared", allowing("sqs:*"))
        .await;
    w.aws
        .put_inline("shared", "found", allowing("s3:found"))
        .await;

    let adopted = w
        .ensure(&with_policies("a", &["found"]))
        .await
        .does("adopt");
    assert_eq!(adopted["warnings"].each("code"), ["foreign_parts"]);
    w.ensure(&with_policies("a", &["found", "added"]))
        .await
        .refused(409, "spec_conflict");
    let taken = w
        .ensure(&with_policies("a", &["found", "added"]).and(json!({"take_over": true})))
        .await
        .does("update");
    assert_eq!(taken["resource"]["origin"], "taken_over");

    w.ensure(&with_policies("a", &["found"]))
        .await
        .does("update");
    w.release(&user("a")).await.ok();
    w.collect().await;
    assert_eq!(w.aws.inline_names("shared").await, ["found", "undeclared"]);
}

#[tokio::test]
async fn a_part_attached_directly_needs_take_over() {
    let w = World::new().await;
    let made = w.ensure(&role("a", json!({}))).await.ok();
    w.aws
        .put_inline("shared", "theirs", allowing("sqs:*"))
        .await;
    assert_eq!(
        w.replan(&role("a", json!({}))).await.does("none")["warnings"].each("code"),
        ["foreign_parts"]
    );
    assert_eq!(
        w.detail(&made).await["foreign_parts"],
        json!(["inline_policies.theirs"])
    );
    let removing = role("a", json!({})).and(json!({"remove": ["inline_policies.theirs"]}));

    for request in [&with_policies("a", &["theirs"]), &removing] {
        assert_mentions(
            &w.ensure(request).await.refused(409, "spec_conflict"),
            &["inline_policies.theirs", "take_over"],
        );
    }
    w.ensure(&removing.and(json!({"take_over": true})))
        .await
        .does("update");
    assert_eq!(w.aws.inline_names("shared").await, NONE);
    assert_eq!(w.detail(&made).await["origin"], "created");
}

#[tokio::test]
async fn limits_that_only_the_union_breaks_are_refused_before_any_write() {
    let w = World::new().await;
    let large = |consumer, name: &str| {
        role(
            consumer,
            json!({"inline_policies": {name: allowing(&format!("s3:{}", "x".repeat(6000)))}}),
        )
    };
    let tagged = |consumer: &str| {
        role(
            consumer,
            json!({"tags": (0..30).map(|n| (format!("{consumer}{n}"), "x")).collect::<Value>()}),
        )
    };
    w.ensure(&large("a", "first")).await.ok();
    w.ensure(&tagged("b")).await.ok();
    w.aws.take_writes();

    assert_mentions(
        &w.ensure(&large("c", "second"))
            .await
            .refused(422, "invalid_request"),
        &["10240", "other consumers"],
    );
    assert_mentions(
        &w.ensure(&tagged("c")).await.refused(422, "invalid_request"),
        &["60 tags"],
    );
    assert_eq!(w.aws.take_writes(), NONE);

    // There is no room for both, so here the old one goes first.
    w.ensure(&large("a", "renamed")).await.does("update");
    assert_eq!(w.aws.take_writes(), ["DeleteRolePolicy", "PutRolePolicy"]);
}

#[tokio::test]
async fn sync_releases_what_is_not_kept() {
    let w = World::new().await;
    let group = |consumer, name, holder| {
        request(consumer, "log_group", name, json!({})).and(json!({"holder": holder}))
    };
    for request in [
        group("a", "kept", "live"),
        group("a", "kept", "stale"),
        group("a", "gone", "x"),
        group("b", "gone", "y"),
    ] {
        w.ensure(&request).await.ok();
    }
    let sync = json!({"consumer": "a", "keep": [{"consumer": "a", "kind": "log_group", "name": "kept", "holder": "live"}]});

    let preview = w
        .post("/v1/sync", &sync.clone().and(json!({"dry_run": true})))
        .await
        .ok();
    assert_eq!(w.dependents().await, ["a", "a", "b"]);
    assert_mentions(
        &w.post("/v1/sync", &json!({"consumer": "a"}))
            .await
            .refused(422, "invalid_request"),
        &["keep: is required"],
    );
    w.post("/v1/sync", &sync.clone().and(json!({"consumer": "b"})))
        .await
        .refused(422, "invalid_request");
    assert_eq!(
        w.post("/v1/sync", &sync).await.ok()["released"],
        preview["released"]
    );

    let left = w.items("/v1/dependencies?consumer=a").await;
    assert_eq!(
        (left.each("name"), &left[0]["holders"]),
        (vec!["kept"], &json!(["live"]))
    );
    assert_eq!(w.dependents().await, ["a", "b"]);
}

#[tokio::test]
async fn sync_warns_of_an_entry_that_keeps_nothing() {
    let w = World::new().await;
    w.ensure(&role("a", json!({}))).await.ok();
    let keeping = |name: &str, via: &str| json!({"consumer": "a", "dry_run": true, "keep": [{"kind": "iam_role", "name": name, "via": via}]});

    for (name, via, words) in [
        ("shraed", "default", "a keeps iam_role shraed"),
        ("shared", "job", "a (via job)"),
    ] {
        let preview = w.post("/v1/sync", &keeping(name, via)).await.ok();
        assert_eq!(preview["released"].each("name"), ["shared"]);
        assert_eq!(preview["warnings"].each("code"), ["not_recorded"]);
        assert_mentions(preview["warnings"][0]["message"].text(), &[words]);
    }
    assert_eq!(
        w.post("/v1/sync", &keeping("SHARED", "default")).await.ok()["warnings"],
        json!([])
    );

    // A warning would tell the token which dependencies exist outside its scope.
    let narrow = w.grant("use", "a", "log_group/*").await;
    assert_eq!(
        narrow
            .post("/v1/sync", &keeping("shraed", "default"))
            .await
            .ok()["warnings"],
        json!([])
    );
}

#[tokio::test]
async fn the_history_says_who_did_what_and_cannot_be_rewritten() {
    let w = World::new().await;
    let team = w.grant("write", "*", "*").await;
    let made = team
        .ensure(&role("a", json!({"description": "old"})))
        .await
        .ok();
    team.plan(&role("b", json!({}))).await.ok();
    team.ensure(&role("a", json!({"description": "new"})))
        .await
        .ok();
    team.ensure(&role("a", json!({"description": "new"})))
        .await
        .does("none");
    team.release(&user("a")).await.ok();
    w.delete(&made).await.ok();

    let events = w
        .items(&format!(
            "/v1/events?resource_id={}",
            made["resource"]["id"].text()
        ))
        .await;
    assert_eq!(
        events.each("action"),
        ["delete", "release", "update", "create"]
    );
    assert_eq!(
        events.each("actor"),
        ["admin", "write-token", "write-token", "write-token"]
    );
    assert_eq!(
        events[2]["changes"],
        json!([{"field": "description", "from": "old", "to": "new"}])
    );
    assert!(w.ground.db.try_execute("delete from events").await.is_err());
}

#[tokio::test]
async fn a_plan_notes_that_its_consumer_was_seen() {
    let w = World::new().await;
    w.ensure(&role("a", json!({}))).await.ok();
    w.ground.db.execute("update dependencies set last_seen_at = '2020-01-01'; update consumers set last_seen_at = '2020-01-01'").await;
    assert_eq!(
        w.items("/v1/consumers?unseen_for=30d")
            .await
            .each("consumer"),
        ["a"]
    );

    w.plan(&role("a", json!({}))).await.does("none");

    eventually("the sight", async || {
        w.items("/v1/consumers?unseen_for=30d")
            .await
            .list()
            .is_empty()
            .then_some(())
    })
    .await;
    assert_eq!(
        w.ground
            .db
            .count("dependencies where last_seen_at > '2021-01-01'")
            .await,
        1
    );
}

#[tokio::test]
async fn a_low_version_does_not_end_a_hold_in_favour_of_a_version_between() {
    let w = World::new().await;
    let admin = json!({"description": "old", "inline_policies": {"admin": allowing("*")}});
    let strict = |consumer| {
        role(consumer, json!({"description": "new"}))
            .and(json!({"remove": ["inline_policies.admin"]}))
    };
    w.ensure(&role("between", admin).and(json!({"spec_version": 2})))
        .await
        .ok();
    w.ensure(&strict("leaver").and(json!({"spec_version": 3})))
        .await
        .does("update");
    w.release(&strict("leaver")).await.ok();

    w.aws.take_writes();
    w.ensure(&strict("low")).await.does("join");
    assert_eq!(w.aws.take_writes(), NONE);
}

#[tokio::test]
async fn a_part_that_turns_up_under_the_name_of_a_removed_one_is_someone_elses() {
    let w = World::new().await;
    w.ensure(&role(
        "a",
        json!({"inline_policies": {"moved": allowing("s3:*")}}),
    ))
    .await
    .ok();
    w.ensure(&role("a", json!({})).and(json!({"remove": ["inline_policies.moved"]})))
        .await
        .does("update");
    w.aws.put_inline("shared", "moved", allowing("sqs:*")).await;

    w.ensure(&role("a", json!({})).and(json!({"refresh": true})))
        .await
        .does("join");
    assert_eq!(w.aws.inline_names("shared").await, ["moved"]);
}

#[tokio::test]
async fn a_use_token_lets_go_of_its_holder_beside_a_declarers() {
    let w = World::new().await;
    let (limited, holding) = (w.grant("use", "a", "*").await, |holder: &str| {
        user("a").and(json!({"holder": holder}))
    });
    w.ensure(&role("a", json!({})).and(json!({"holder": "declarer"})))
        .await
        .ok();
    limited.ensure(&holding("user")).await.does("join");
    assert_eq!(
        limited.release(&holding("user")).await.ok()["released"],
        false
    );
    limited
        .release(&holding("declarer"))
        .await
        .refused(403, "forbidden");
}
