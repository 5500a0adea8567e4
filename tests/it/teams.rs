//! The boundary between teams, and clearing up after consumers.

use crate::harness::*;
use crate::terraform::role_module;

fn with_policy(consumer: &str, name: &str, policy: Value) -> Value {
    request(
        consumer,
        "iam_role",
        "shared",
        json!({"inline_policies": {name: policy}}),
    )
}

async fn with_billing() -> (World, Value) {
    let w = World::new().await;
    let billing = role(
        "billing/prod",
        json!({"inline_policies": {"billing": allowing("s3:GetObject")}}),
    );
    let labels = json!({"source": {"contact": "#billing", "repository": "secret-repository"}});
    let made = w.ensure(&billing.and(labels)).await.does("create");
    (w, made)
}

#[tokio::test]
async fn an_owner_cannot_undo_anothers_declaration_by_any_route_and_learns_whom_to_ask() {
    let (w, made) = with_billing().await;
    let sharing = role(
        "billing/prod",
        json!({"inline_policies": {"billing": allowing("s3:GetObject")}}),
    );
    w.ensure(&sharing.and(json!({"owners": "*/prod"})))
        .await
        .ok();
    let orders = w.grant("contribute", "orders/*", "*").await;
    for action in ["sqs:SendMessage", "sqs:*"] {
        orders
            .ensure(&with_policy("orders/prod", "orders", allowing(action)))
            .await
            .does("update");
    }
    let deny = json!({"Version": "2012-10-17", "Statement": [{"Effect": "Deny", "Action": "s3:*", "Resource": "*"}]});
    let denying = w.aws.make_policy("denying", deny.clone()).await;
    let before = (
        w.aws.role("shared").await,
        w.detail(&made).await["fields"].take(),
    );
    w.aws.take_writes();
    let own = |spec| request("orders/prod", "iam_role", "shared", spec);
    let at = |version: u32, request: Value| request.and(json!({"spec_version": version}));
    let removing =
        |name: &str| own(Value::Null).and(json!({"remove": [format!("inline_policies.{name}")]}));

    for (attempt, status) in [
        (removing("billing"), 409),
        (at(2, removing("billing")), 403),
        (
            at(2, removing("BILLING")).and(json!({"via": "other", "name": "SHARED"})),
            403,
        ),
        (
            at(
                9,
                with_policy("orders/prod", "billing", allowing("s3:ListBucket")),
            ),
            403,
        ),
        (
            at(
                9,
                with_policy("orders/prod", "billing", allowing("s3:GetObject")),
            ),
            403,
        ),
        (
            at(
                2,
                own(
                    json!({"assume_role_policy": trusting(json!({"Service": "ec2.amazonaws.com"}))}),
                ),
            ),
            403,
        ),
        (with_policy("orders/prod", "orders", deny), 403),
        (own(json!({"permissions_boundary": denying})), 403),
    ] {
        let refused = orders.ensure(&attempt).await;
        assert_eq!(
            (refused.status, &refused.body["contacts"]),
            (status, &json!(["#billing"])),
            "{attempt}: {}",
            refused.text
        );
        assert!(
            !refused.text.contains("billing/prod") && !refused.text.contains("secret-repository")
        );
    }
    let attaching = orders
        .ensure(&own(json!({"managed_policy_arns": [denying]})))
        .await;
    assert_mentions(&attaching.refused(403, "needs_approval"), &["whose Deny"]);
    orders
        .ensure(&at(2, removing("billing")).and(json!({"take_over": true})))
        .await
        .refused(403, "needs_approval");
    orders
        .release(&user("billing/prod"))
        .await
        .refused(403, "forbidden");
    orders.delete(&made).await.refused(409, "in_use");
    for (route, body) in [
        ("sync", json!({"consumer": "billing/prod", "keep": []})),
        ("prune", json!({"kind": "iam_role", "name": "shared"})),
        (
            "consumers/rename",
            json!({"from": "billing/prod", "to": "orders/stolen"}),
        ),
        (
            "consumers/rename",
            json!({"from": "orders/prod", "to": "billing/prod"}),
        ),
    ] {
        orders
            .post(&format!("/v1/{route}"), &body)
            .await
            .refused(403, "forbidden");
    }
    let retired = orders
        .post("/v1/consumers/retire", &json!({"consumers": "billing/*"}))
        .await
        .ok();
    assert_eq!(
        (&retired["released"], w.aws.take_writes()),
        (&json!([]), vec![])
    );
    assert_eq!(
        (
            w.aws.role("shared").await,
            w.detail(&made).await["fields"].take()
        ),
        before
    );

    // Agreeing with a part gives no right to take it along.
    let agreeing = with_policy("orders/prod", "billing", allowing("s3:GetObject"))
        .and(json!({"on_release": "remove"}));
    orders.ensure(&agreeing).await.ok();
    orders.release(&agreeing).await.ok();
    assert_eq!(w.aws.inline_names("shared").await, ["billing"]);

    let page = orders
        .get(&format!("/resources/{}", made["resource"]["id"].text()))
        .await
        .text;
    assert!(
        page.contains("#billing") && !page.contains("secret-repository"),
        "{page}"
    );
    assert_mentions(
        &orders
            .cli(&["who-uses", "iam_role/shared"])
            .await
            .ok()
            .stdout,
        &["contact: #billing"],
    );
}

#[tokio::test]
async fn a_contributor_cannot_put_a_deny_into_a_policy_that_others_may_attach() {
    let w = World::new().await;
    let orders = w.grant("contribute", "*", "*").await;
    let policy = |effect| {
        request(
            "orders",
            "iam_policy",
            "shared",
            json!({"policy": {"Version": "2012-10-17", "Statement": {"Effect": effect, "Action": "s3:*", "Resource": "*"}}}),
        )
    };
    orders.ensure(&policy("Allow")).await.does("create");
    orders
        .ensure(&policy("Deny"))
        .await
        .refused(403, "needs_approval");
}

#[tokio::test]
async fn one_of_several_owners_expires_its_own_objects_but_not_everyones_data() {
    let w = World::new().await;
    let orders = w.grant("contribute", "orders", "*").await;
    let bucket = w.aws.bucket_name();
    for (kind, name, spec, status) in [
        ("log_group", "/all", json!({"retention_in_days": 1}), 403),
        (
            "sqs_queue",
            "jobs",
            json!({"message_retention_seconds": 60}),
            403,
        ),
        (
            "sqs_queue",
            "jobs",
            json!({"message_retention_seconds": 1_209_600}),
            200,
        ),
        (
            "s3_bucket",
            &bucket,
            json!({"lifecycle_rules": {"own": {"prefix": "orders/", "expiration_days": 1}}}),
            200,
        ),
    ] {
        w.ensure(&request("billing", kind, name, json!({})).and(json!({"owners": "*"})))
            .await
            .ok();
        let reply = orders.ensure(&request("orders", kind, name, spec)).await;
        assert_eq!(reply.status, status, "{}", reply.text);
    }
}

#[tokio::test]
async fn a_consumer_that_only_syncs_is_not_retired_as_unseen() {
    let w = World::new().await;
    for consumer in ["syncing", "silent"] {
        w.ensure(&role(consumer, json!({}))).await.ok();
    }
    w.ground
        .db
        .execute("update consumers set last_seen_at = now() - interval '45 days'")
        .await;
    let keep = json!({"consumer": "syncing", "keep": [{"kind": "iam_role", "name": "shared"}]});
    w.post("/v1/sync", &keep).await.ok();
    w.cli(&["consumers", "retire", "*", "--unseen-for", "30d", "--apply"])
        .await
        .ok();
    assert_eq!(w.dependents().await, ["syncing"]);
}

fn large(number: usize) -> Value {
    let tables = Vec::from_iter(
        (0..25).map(|table| format!("arn:aws:dynamodb:*:*:table/pr-{number}-table-{table}")),
    );
    json!({"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "dynamodb:GetItem", "Resource": tables}]})
}

fn preview(number: usize) -> Value {
    with_policy(
        &format!("preview/pr-{number}"),
        &format!("pr-{number}"),
        large(number),
    )
}

#[tokio::test]
async fn fifty_previews_come_and_go_and_no_deploy_is_blocked() {
    let (w, made) = with_billing().await;
    let previews = w.grant("contribute", "preview/*", "iam_role/*").await;
    let deploy = async |policy| {
        w.ensure(&role(
            "billing/prod",
            json!({"inline_policies": {"billing": policy}}),
        ))
        .await
        .does("update")
    };
    let before = (
        w.aws.role("shared").await,
        w.detail(&made).await["spec"].take(),
    );
    for number in 0..55 {
        if number < 50 {
            // Each fifth has forgotten `on_release`.
            let rule = (number % 5 != 0).then_some("remove");
            previews
                .ensure(&preview(number).and(json!({"on_release": rule})))
                .await
                .does("update");
        }
        match number.checked_sub(5) {
            Some(old) if old % 2 == 0 => drop(previews.release(&preview(old)).await.ok()),
            Some(old) => drop(
                previews
                    .post(
                        "/v1/consumers/retire",
                        &json!({"consumers": format!("*/pr-{old}")}),
                    )
                    .await
                    .ok(),
            ),
            None => {}
        }
        if number % 5 == 0 {
            w.post("/v1/prune", &json!({"kind": "iam_role", "name": "shared"}))
                .await
                .ok();
        }
        deploy(large(1000 + number)).await;
    }
    deploy(allowing("s3:GetObject")).await;
    assert_eq!(
        (
            w.aws.role("shared").await,
            w.detail(&made).await["spec"].take()
        ),
        before
    );
    assert_eq!(
        (w.aws.inline_names("shared").await, w.dependents().await),
        (vec!["billing".to_owned()], vec!["billing/prod".to_owned()])
    );
}

#[tokio::test]
async fn the_size_error_names_released_parts_and_prune_makes_room() {
    let (w, _) = with_billing().await;
    for number in 0..8 {
        w.ensure(&preview(number)).await.ok();
    }
    let retire = ["consumers", "retire", "preview"];
    assert_mentions(
        &w.cli(&retire).await.ok().stderr,
        &["Did you mean `preview/*`?"],
    );
    let retire = ["consumers", "retire", "preview/*"];
    assert_mentions(
        &w.cli(&retire).await.ok().stdout,
        &["preview/pr-7 would release iam_role shared", "--apply"],
    );
    w.cli(&[&retire[..], &["--unseen-for", "1h", "--apply"]].concat())
        .await
        .ok();
    assert_eq!(w.dependents().await.len(), 9);
    w.cli(&[&retire[..], &["--apply"]].concat()).await.ok();
    let deploy = with_policy("orders", "orders", large(99));
    assert_mentions(
        &w.ensure(&deploy).await.refused(422, "invalid_request"),
        &[
            "`ensured prune`",
            "inline_policies.pr-0",
            "inline_policies.pr-7",
        ],
    );

    w.aws.take_writes();
    let previewed = w.cli(&["prune", "iam_role", "shared"]).await.ok().stdout;
    assert_mentions(
        &previewed,
        &[
            "would prune inline_policies.pr-0",
            "The role loses dynamodb:GetItem",
            "1 other consumer (billing/prod)",
        ],
    );
    w.cli(&[
        "prune",
        "iam_role",
        "shared",
        "--part",
        "inline_policies.billing",
        "--apply",
    ])
    .await
    .exits(4);
    assert_eq!(w.aws.take_writes(), NONE);
    w.cli(&["prune", "iam_role", "shared", "--apply"])
        .await
        .ok();

    w.ensure(&deploy).await.does("update");
    assert_eq!(w.aws.inline_names("shared").await, ["billing", "orders"]);
    assert_mentions(
        &w.cli(&["events"]).await.ok().stdout,
        &[
            "retired 8 consumers matching preview/*",
            "pruned iam_role shared: inline_policies.pr-0",
        ],
    );
}

#[tokio::test]
async fn a_renamed_consumer_applies_under_its_new_name_and_its_destroy_still_releases() {
    let (w, _) = with_billing().await;
    let entry = "trust_statements = { orders = jsonencode({ Effect = \"Allow\", Action = \"sts:AssumeRole\", Principal = { Service = \"ec2.amazonaws.com\" } }) }";
    let tf = Terraform::new(&w, "terraform", "orders", &role_module("old", entry)).await;
    tf.apply().await.ok();
    w.aws.take_writes();

    assert_mentions(
        &w.cli(&["consumers", "rename", "old", "new"])
            .await
            .ok()
            .stdout,
        &["would hand iam_role shared to new"],
    );
    assert_eq!(w.dependents().await, ["billing/prod", "old"]);
    w.cli(&["consumers", "rename", "old", "new", "--apply"])
        .await
        .ok();
    tf.write(&role_module("new", entry));
    tf.apply().await.ok();

    assert_eq!(
        (w.dependents().await, w.aws.take_writes()),
        (vec!["billing/prod".to_owned(), "new".to_owned()], vec![])
    );
    assert_mentions(
        &w.cli(&["events"]).await.ok().stdout,
        &["renamed the consumer old to new"],
    );
    tf.destroy().await.ok();
    assert_eq!(w.dependents().await, ["billing/prod"]);
}

#[tokio::test]
async fn show_prints_a_long_policy_whole_and_looks_again_on_request() {
    let w = World::new().await;
    w.ensure(&role("a", json!({"inline_policies": {"long": large(1)}})))
        .await
        .ok();
    w.aws.put_inline("shared", "long", large(2)).await;
    let stale = w.cli(&["show", "iam_role", "shared"]).await.ok().stdout;
    assert!(
        stale.contains("pr-1-table-24") && !stale.contains("drift:"),
        "{stale}"
    );
    assert_mentions(
        &w.cli(&["show", "iam_role", "shared", "--refresh"])
            .await
            .ok()
            .stdout,
        &["drift: inline_policies.long", "pr-2-table-24"],
    );
}

#[tokio::test]
async fn a_glob_that_lacks_its_last_part_is_offered_whole() {
    let w = World::new().await;
    for (consumers, resources, meant) in [
        ("acme/orders", "*", "`acme/orders/*`?"),
        ("acme/", "*", "`acme/*`?"),
        ("*", "iam_role/app-", "`iam_role/app-*`?"),
    ] {
        let asked = role("acme/orders/prod", json!({})).and(json!({"name": "app-tasks"}));
        assert_mentions(
            &w.grant("contribute", consumers, resources)
                .await
                .ensure(&asked)
                .await
                .refused(403, "forbidden"),
            &[meant],
        );
    }
    for glob in ["iam_role", "iam_role/"] {
        let token =
            json!({"name": "a", "permissions": "read", "consumers": "*", "resources": glob});
        assert_mentions(
            &w.post("/v1/tokens", &token)
                .await
                .refused(422, "invalid_request"),
            &["`iam_role/*`?"],
        );
    }
}

#[tokio::test]
async fn retiring_a_team_lists_its_tokens_with_the_command_that_revokes_them() {
    let w = World::new().await;
    let ads = w.grant("contribute", "ads/*", "*").await;
    w.grant("write", "*/prod", "*").await;
    for consumer in ["ads/prod", "shop/prod"] {
        w.ensure(&role(consumer, json!({}))).await.ok();
    }
    let retire = ["consumers", "retire", "ads/*", "--apply"];

    let said = w.cli(&retire).await.ok().stderr;

    assert!(
        said.contains("`contribute-token`") && !said.contains("write-token"),
        "{said}"
    );
    let command = said.split_once("To end it: ensured ").unwrap().1;
    w.cli(&Vec::from_iter(command.split_whitespace()))
        .await
        .ok();
    eventually("the revocation", async || {
        (ads.get("/v1/resources").await.status == 401).then_some(())
    })
    .await;
    assert!(!w.cli(&retire).await.ok().stderr.contains("live_token"));
}
