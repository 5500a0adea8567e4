//! Requests for approval, and standing consent.

use futures_util::future::join_all;

use super::*;

#[tokio::test]
async fn a_request_writes_nothing_until_an_owner_has_seen_and_approved_it() {
    let it = Teams::new().await;
    let (w, reading) = (&it.w, it.reading());
    let warnings = it.ads.plan(&reading).await.ok()["warnings"].take();
    assert_eq!(warnings.each("code"), ["needs_approval", "shared_change"]);
    assert_mentions(
        warnings[0]["message"].text(),
        &["owned by payments", "#payments"],
    );
    assert_eq!(w.items("/v1/approvals").await, json!([]));

    let id = it.ask(&reading).await;
    assert_eq!(it.ask(&reading).await, id);
    assert_eq!(
        (w.aws.take_writes(), w.dependents().await),
        (vec![], vec!["payments".to_owned()])
    );
    let shown = [&id, "#ads", "policy_statements.ads", "gains s3:GetObject"];
    assert_mentions(&it.payments.cli(&["approvals"]).await.ok().stdout, &shown);
    assert_mentions(&it.page(&it.payments).await, &shown);

    let stranger = w.team("stranger").await;
    assert_eq!(stranger.items("/v1/approvals").await, json!([]));
    assert!(!it.page(&stranger).await.contains(&id));
    stranger.cli(&["approve", &id]).await.exits(3);
    it.ads.cli(&["approve", &id]).await.exits(5);
    it.payments
        .cli(&["approve", &id, "--reason", "for the quarter"])
        .await
        .ok();
    it.ads.ensure(&reading).await.does("update");
    it.ads.plan(&reading).await.does("none");

    let events = w.items("/v1/events").await;
    let actions = Vec::from_iter(
        events
            .each("action")
            .into_iter()
            .filter(|it| *it != "create_token"),
    );
    assert_eq!(actions, ["update", "approve", "ask", "create"]);
    assert_mentions(&events.to_string(), &["for the quarter"]);
    assert_eq!(
        it.payments.items("/v1/events").await.each("action"),
        ["update", "approve", "create"]
    );
}

#[tokio::test]
async fn expiring_data_and_changing_a_setting_wait_for_the_owner_too() {
    let it = Teams::new().await;
    for spec in [
        json!({"lifecycle_rules": {"ads": {"expiration_days": 1, "noncurrent_expiration_days": 1}}}),
        json!({"block_public_access": false, "sse_algorithm": "aws:kms"}),
    ] {
        it.ask(&bucket(&it.w, "ads", spec)).await;
    }
    assert_eq!(it.w.items("/v1/approvals").await.list().len(), 1);
    assert_eq!(it.w.aws.take_writes(), NONE);
}

#[tokio::test]
async fn a_denial_on_another_replica_ends_the_wait_with_its_reason() {
    let it = Teams::new().await;
    let replica = it.w.replica(&[]).await;
    let (owner, waiting) = (
        replica.with_token(&it.payments.token),
        it.reading().and(json!({"wait": 120})),
    );
    let denying = async {
        let id = eventually("the request", async || {
            owner.items("/v1/approvals").await[0]["id"]
                .as_str()
                .map(str::to_owned)
        });
        owner
            .cli(&["deny", &id.await, "--reason", "use your own prefix"])
            .await
            .ok();
    };
    let (reply, ()) = tokio::join!(it.ads.ensure(&waiting), denying);
    assert_mentions(
        &reply.refused(403, "forbidden"),
        &["denied", "use your own prefix"],
    );
    assert_eq!(it.w.aws.take_writes(), NONE);
}

#[tokio::test]
async fn twenty_teams_join_under_one_allow_and_none_reaches_anothers_prefix() {
    let it = Teams::new().await;
    let (w, name) = (&it.w, it.w.aws.bucket_name());
    let allow = json!([{"consumers": "prod/*", "fields": ["policy_statements", "notifications", "lifecycle_rules"], "prefix": "{consumer}/"}]);
    let declaring = [
        "ensure",
        "s3_bucket",
        &name,
        "--consumer",
        "payments",
        "--allow",
        &allow.to_string(),
    ];
    assert_mentions(
        &it.payments.cli(&declaring).await.exits(1).stderr,
        &["`spec` with it"],
    );
    it.payments
        .cli(&[&declaring[..], &["--spec", "{}"]].concat())
        .await
        .ok();
    assert_mentions(
        &it.page(&it.payments).await,
        &[
            "Owned by payments",
            "prod/* may declare",
            "under {consumer}/",
        ],
    );

    assert_eq!(it.ads.detail(&it.made).await["allow"], json!([]));
    let entries = |number: usize, statement: &str, rule: &str| {
        let spec = json!({
            "policy_statements": {format!("t{number}"): on_keys(w, "s3:*", &format!("{statement}*"))},
            "lifecycle_rules": {format!("t{number}"): {"prefix": rule, "expiration_days": 1}},
        });
        bucket(w, &format!("prod/t{number}"), spec)
    };
    let teams = join_all((0..20).map(async |number| {
        let (team, own) = (
            w.team(&format!("prod/t{number}")).await,
            format!("prod/t{number}/"),
        );
        team.ensure(&entries(number, &own, &own))
            .await
            .does("update");
        team
    }));
    let teams = teams.await;
    assert_eq!(w.items("/v1/approvals").await, json!([]));
    let policy = w.aws.bucket_policy().await;
    assert_eq!(policy["Statement"].list().len(), 20);
    w.aws.take_writes();

    for (number, team) in teams.iter().enumerate() {
        let (own, next) = (
            format!("prod/t{number}/"),
            format!("prod/t{}/", (number + 1) % 20),
        );
        for (statement, rule) in [
            (&*next, &*own),
            (&own, &next),
            (own.trim_end_matches('/'), &own),
            (&own, "prod/"),
        ] {
            team.ensure(&entries(number, statement, rule))
                .await
                .refused(403, "needs_approval");
        }
    }
    assert_eq!(
        (w.aws.take_writes(), w.aws.bucket_policy().await),
        (vec![], policy)
    );
}

#[tokio::test]
async fn a_value_that_a_squatter_declares_first_gives_way_to_the_platforms() {
    let it = Teams::new().await;
    let squatting =
        bucket(&it.w, "ads", json!({"versioning": false})).and(json!({"spec_version": 1_000_000}));
    it.ads.ensure(&squatting).await.does("join");

    it.w.ensure(&bucket(&it.w, "platform", json!({"versioning": true})))
        .await
        .does("update");

    let warnings = it.ads.ensure(&squatting).await.does("none")["warnings"].take();
    assert_eq!(warnings.each("code"), ["overruled"]);
    assert_mentions(&it.w.aws.of_bucket("versioning").await, &["Enabled"]);
}

#[tokio::test]
async fn a_conflict_advises_only_what_the_token_can_do() {
    let it = Teams::new().await;
    it.payments
        .ensure(&role("payments", json!({"description": "a"})))
        .await
        .ok();
    let other = role("ads", json!({"description": "b"}));
    let why = it.ads.ensure(&other).await.refused(409, "spec_conflict");
    assert!(
        why.contains("ask an owner") && !why.contains("set spec_version"),
        "{why}"
    );
    assert_mentions(
        &it.w.ensure(&other).await.refused(409, "spec_conflict"),
        &["set spec_version to 2"],
    );
}

#[tokio::test]
async fn an_owner_deletes_what_only_it_has_used() {
    let it = Teams::new().await;
    let queue = request("payments", "sqs_queue", "jobs", json!({}));
    let made = it.payments.ensure(&queue).await.ok();
    it.payments.delete(&made).await.refused(409, "in_use");
    it.payments.release(&queue).await.ok();

    it.ads.delete(&made).await.refused(403, "forbidden");
    it.payments
        .cli(&["delete", "sqs_queue", "jobs", "--forget"])
        .await
        .exits(5);
    it.payments.delete(&made).await.ok();
    assert_eq!(it.w.aws.count("DeleteQueue"), 1);
}

#[tokio::test]
async fn an_owner_sees_anothers_change_with_a_contact_in_place_of_the_name() {
    let it = Teams::new().await;
    it.payments.ensure(&role("payments", json!({}))).await.ok();
    let adding = role(
        "ads",
        json!({"inline_policies": {"p": allowing("s3:GetObject")}}),
    );
    it.ads
        .ensure(&adding.and(json!({"source": {"contact": "#marketing"}})))
        .await
        .ok();

    let events = it.payments.items("/v1/events").await;

    assert_eq!(
        (&events[0]["changes"][0]["field"], &events[0]["consumer"]),
        (&json!("inline_policies.p"), &Value::Null)
    );
    assert_mentions(events[0]["summary"].text(), &["#marketing"]);
    assert!(!events[0].to_string().contains("ads"), "{events}");
    assert_eq!(
        it.payments.items("/v1/events?consumer=ads").await,
        json!([])
    );
}

#[tokio::test]
async fn when_the_last_owner_has_left_a_finding_says_so_and_write_decides() {
    let it = Teams::new().await;
    it.ads.ensure(&bucket(&it.w, "ads", Value::Null)).await.ok();
    it.payments
        .release(&bucket(&it.w, "payments", Value::Null))
        .await
        .ok();
    assert_eq!(it.w.items("/v1/findings").await.each("code"), ["ownerless"]);

    let id = it.ask(&it.reading()).await;
    it.payments.cli(&["approve", &id]).await.exits(3);
    it.w.grant("write", "platform", "*")
        .await
        .cli(&["approve", &id])
        .await
        .ok();
    it.ads.ensure(&it.reading()).await.does("update");
}

#[tokio::test]
async fn a_token_that_is_revoked_while_it_waits_writes_nothing() {
    let it = Teams::new().await;
    let waiting = it.reading().and(json!({"wait": 120}));
    let revoking = async {
        let id = eventually("the request", async || {
            it.w.items("/v1/approvals").await[0]["id"]
                .as_str()
                .map(str::to_owned)
        });
        let id = id.await;
        it.w.cli(&["token", "revoke", "ads"]).await.ok();
        it.payments.cli(&["approve", &id]).await.ok();
    };
    let (reply, ()) = tokio::join!(it.ads.ensure(&waiting), revoking);
    reply.refused(401, "unauthenticated");
    assert_eq!(it.w.aws.take_writes(), NONE);
}

#[tokio::test]
async fn a_token_has_only_so_many_requests_waiting_and_a_release_withdraws_one() {
    let it = Teams::new().await;
    let via = |number: usize| it.reading().and(json!({"via": number.to_string()}));
    it.ask(&via(0)).await;
    let more = "insert into approvals select gen_random_uuid(), key, ignores_case, consumer, n::text, document, resource_id, status, lapses_at, asked_by
                from approvals, generate_series(1, 99) n";
    it.w.ground.db.execute(more).await;
    assert_mentions(
        &it.ads.ensure(&via(100)).await.refused(403, "forbidden"),
        &["100 requests"],
    );

    it.ads.release(&via(0)).await.ok();
    it.ask(&via(100)).await;
}

#[tokio::test]
async fn a_retired_consumers_approvals_do_not_pass_to_the_next_of_its_name() {
    let it = Teams::new().await;
    it.approved(&it.reading()).await.ok();
    it.w.cli(&["consumers", "retire", "ads", "--apply"])
        .await
        .ok();
    assert_eq!(it.w.items("/v1/approvals?status=approved").await, json!([]));
}
