//! Every route against every permission, and what a token's scope lets it see.

use std::collections::BTreeSet;

use reqwest::Method;

use crate::harness::*;

const PERMISSIONS: [&str; 6] = ["read", "use", "contribute", "write", "take_over", "admin"];

/// A route, the least permission that gets a 200, and the status for a token whose globs miss.
struct Row {
    route: &'static str,
    query: &'static str,
    body: Value,
    least: &'static str,
    out_of_scope: u16,
}

fn rows() -> Vec<Row> {
    let row = |route, query, body, least, out_of_scope| Row {
        route,
        query,
        body,
        least,
        out_of_scope,
    };
    let get = |route, query, out_of_scope| row(route, query, Value::Null, "read", out_of_scope);
    let admin = |route, body| row(route, "", body, "admin", 403);
    let public = |route| row(route, "", Value::Null, "nothing", 200);
    let found = role("in/a", json!({"description": "mine"}))
        .and(json!({"name": "found", "take_over": true}));
    let shared = |more| json!({"kind": "iam_role", "name": "shared"}).and(more);
    let release = |consumer| json!({"consumer": consumer, "kind": "iam_role", "name": "shared"});
    vec![
        row(
            "POST /v1/plan",
            "",
            role("in/new", json!({"description": "x"})),
            "read",
            403,
        ),
        row("POST /v1/ensure", "", user("in/new"), "use", 403),
        row(
            "POST /v1/ensure",
            "",
            role("in/new", json!({"description": "x"})),
            "contribute",
            403,
        ),
        row(
            "POST /v1/ensure",
            "",
            role("in/newer", json!({"description": "y"})).and(json!({"spec_version": 2})),
            "write",
            403,
        ),
        row(
            "POST /v1/repair",
            "",
            json!({"kind": "iam_role", "name": "shared"}),
            "write",
            403,
        ),
        row(
            "POST /v1/prune",
            "",
            json!({"kind": "iam_role", "name": "shared"}),
            "write",
            403,
        ),
        row(
            "POST /v1/approvals/{id}",
            "",
            json!({"approve": true}),
            "contribute",
            404,
        ),
        row(
            "POST /v1/revoke",
            "",
            shared(json!({"parts": "tags.Team", "dry_run": true})),
            "contribute",
            403,
        ),
        row(
            "POST /v1/freeze",
            "",
            shared(json!({"reason": "a test"})),
            "contribute",
            403,
        ),
        row("POST /v1/thaw", "", shared(json!({})), "write", 403),
        row(
            "POST /v1/consumers/rename",
            "",
            json!({"from": "in/new", "to": "in/renamed", "dry_run": true}),
            "read",
            403,
        ),
        row(
            "POST /v1/consumers/rename",
            "",
            json!({"from": "in/new", "to": "in/renamed"}),
            "write",
            403,
        ),
        row(
            "POST /v1/consumers/retire",
            "",
            json!({"consumers": "in/renamed", "dry_run": true}),
            "read",
            200,
        ),
        row("POST /v1/ensure", "", found, "take_over", 403),
        row("POST /v1/release", "", release("in/user"), "use", 403),
        row("POST /v1/release", "", release("in/a"), "contribute", 403),
        row(
            "POST /v1/release",
            "",
            release("in/a").and(json!({"dry_run": true})),
            "read",
            403,
        ),
        row("POST /v1/runs", "", json!({"run": "one"}), "use", 200),
        row(
            "POST /v1/sync",
            "",
            json!({"consumer": "in/a", "keep": [], "dry_run": true}),
            "read",
            403,
        ),
        row(
            "POST /v1/sync",
            "",
            json!({"consumer": "in/leaver", "keep": []}),
            "use",
            403,
        ),
        row(
            "DELETE /v1/resources/{id}",
            "",
            Value::Null,
            "contribute",
            404,
        ),
        get("GET /v1/approvals", "", 200),
        get("GET /v1/lookup", "?kind=iam_role&name=shared", 403),
        get("GET /v1/arn", "?kind=iam_role&name=shared", 403),
        get("GET /v1/resources/{id}", "", 404),
        get("GET /v1/resources/{id}/access", "", 404),
        get("GET /v1/resources", "", 200),
        get("GET /v1/dependencies", "", 200),
        get("GET /v1/consumers", "", 200),
        get("GET /v1/events", "", 200),
        get("GET /v1/findings", "", 200),
        get("GET /v1/graph", "", 200),
        get("GET /v1/order", "", 200),
        get("GET /v1/accounts", "", 200),
        get("GET /v1/deletions", "", 200),
        get("POST /v1/sign-in-links", "", 200),
        admin(
            "POST /v1/tokens",
            json!({"name": "more", "permissions": ["read"], "consumers": ["*"], "resources": ["*"]}),
        ),
        admin("GET /v1/tokens", Value::Null),
        admin("DELETE /v1/tokens/{id}", Value::Null),
        admin("POST /v1/reconcile", Value::Null),
        admin("POST /v1/recover", json!({"dry_run": true})),
        admin("POST /v1/deletions", json!({"paused": false})),
        // It takes an issuer's token, and none of the registry's.
        row(
            "POST /v1/tokens/exchange",
            "",
            Value::Null,
            "an OIDC token",
            401,
        ),
        row("POST /v1/tokens/login", "", Value::Null, "a code", 401),
        public("GET /healthz"),
        public("GET /readyz"),
        public("GET /metrics"),
        public("GET /openapi.json"),
        public("GET /modules/{file}"),
    ]
}

#[tokio::test]
async fn every_route_needs_its_permission_and_a_refusal_has_no_effect() {
    let w = World::new().await;
    let document = w.get("/openapi.json").await.ok();
    let methods = |(path, item): (&String, &Value)| -> Vec<String> {
        item.as_object()
            .unwrap()
            .keys()
            .map(|method| format!("{} {path}", method.to_uppercase()))
            .collect()
    };
    let served: BTreeSet<String> = document["paths"]
        .as_object()
        .unwrap()
        .iter()
        .flat_map(methods)
        .collect();
    assert_eq!(
        served,
        rows().iter().map(|row| row.route.to_owned()).collect(),
        "give each route a row"
    );

    let owned = role("in/a", json!({"tags": {"Team": "a"}})).and(json!({"owners": "in/*"}));
    w.ensure(&owned).await.ok();
    let asking = role("asker", json!({"max_session_duration": 7200}));
    let approval_id = w.team("asker").await.ensure(&asking).await.body["approval_id"].take();
    w.ensure(&user("in/user")).await.ok();
    w.ensure(&user("in/leaver")).await.ok();
    w.aws.make_role("found", trust()).await;
    let idle = role("in/a", json!({})).and(json!({"name": "idle"}));
    let idle_id = w.ensure(&idle).await.ok()["resource"]["id"].take();
    w.release(&idle).await.ok();
    let spare_token = w
        .post(
            "/v1/tokens",
            &json!({"name": "spare", "permissions": "admin"}),
        )
        .await
        .ok()["id"]
        .take();
    let mut tokens = Vec::new();
    for permission in PERMISSIONS {
        tokens.push((
            w.grant(permission, "in/*", "iam_role/*").await,
            w.grant(permission, "out/*", "iam_policy/*").await,
        ));
    }
    let state = async || {
        let events = w.ground.db.count("events where action <> 'ask'").await;
        (
            events,
            w.items("/v1/dependencies").await.list().len(),
            w.items("/v1/tokens").await,
            w.aws.take_writes(),
        )
    };

    for row in rows() {
        let (method, path) = row.route.split_once(' ').unwrap();
        let id = if path.contains("tokens") {
            &spare_token
        } else if path.contains("approvals") {
            &approval_id
        } else {
            &idle_id
        };
        let (method, path) = (
            method.parse::<Method>().unwrap(),
            path.replace("{id}", id.text())
                .replace("{file}", "latest.tar.gz")
                + row.query,
        );
        let send = async |api: &Api| {
            api.send(method.clone(), &path, row.body.to_string())
                .await
                .status
        };
        let case = format!("{} {}", row.route, row.body);
        let least = PERMISSIONS
            .iter()
            .position(|permission| *permission == row.least);
        w.aws.take_writes();
        let before = state().await;

        let anonymous = if row.least == "nothing" { 200 } else { 401 };
        assert_eq!(
            Reply::to(w.bare(method.clone(), &path).body(row.body.to_string()))
                .await
                .status,
            anonymous,
            "{case}"
        );
        assert_eq!(
            send(&w.with_token("ensured_unknown")).await,
            anonymous,
            "{case}"
        );
        for (rank, (inside, outside)) in tokens.iter().enumerate() {
            let Some(least) = least else {
                assert_eq!(send(inside).await, anonymous, "{case}");
                continue;
            };
            if rank < least {
                assert_eq!(
                    (send(inside).await, send(outside).await),
                    (403, 403),
                    "{case} with {}",
                    PERMISSIONS[rank]
                );
            } else if PERMISSIONS[rank] != "admin" {
                assert_eq!(
                    send(outside).await,
                    row.out_of_scope,
                    "{case} out of scope with {}",
                    PERMISSIONS[rank]
                );
            }
        }
        assert_eq!(state().await, before, "{case}");

        for (inside, _) in &tokens[least.unwrap_or(tokens.len())..] {
            assert_eq!(send(inside).await, 200, "{case}");
            // A rename is the one request that cannot be repeated.
            if case.contains("/rename") {
                w.ensure(&user("in/new")).await.ok();
                w.release(&user("in/renamed")).await.ok();
            }
        }
    }
}

#[tokio::test]
async fn nothing_outside_the_scope_is_revealed_but_a_count() {
    let w = World::with(OTHER_ACCOUNT, &[]).await;
    let policy = request(
        "in/a",
        "iam_policy",
        "app-policy",
        json!({"policy": allowing("s3:*")}),
    );
    let policy_answer = w.ensure(&policy).await.ok();
    let attached = json!({"managed_policy_arns": [w.arn("policy/app-policy")]});
    let mine = role("in/a", json!({"description": "one"})).and(json!({"name": "app-role"}));
    let made = w.ensure(&mine).await.ok();
    let theirs = json!({"consumer": "secret/b", "source": {"owner": "secret-team"}});
    w.ensure(&mine.clone().and(theirs.clone())).await.ok();
    let hidden = w
        .ensure(&role("in/a", attached).and(json!({"name": "secret-role"})))
        .await
        .ok();
    w.ensure(&request(
        "in/secret-user",
        "iam_role",
        "secret-role",
        Value::Null,
    ))
    .await
    .ok();
    w.ensure(&role("in/a", json!({})).and(json!({"name": "app-secret", "account": "other"})))
        .await
        .ok();
    w.ensure(&published("secret/b", "app-values")).await.ok();
    let scoped = w.grant("write", "in/*", "*/APP-*").await;
    scoped
        .get("/v1/lookup?kind=published&name=app-values")
        .await
        .refused(403, "forbidden");
    let scoped = w.grant("write", "in/*", "*/app-*").await;
    let [own, policy_id, hidden_id] =
        [&made, &policy_answer, &hidden].map(|answer| answer["resource"]["id"].text());

    let mut seen = Vec::new();
    let lists = "resources dependencies consumers events graph graph?format=csv graph?format=dot order accounts resources?owner=secret-team";
    for path in lists
        .split(' ')
        .map(str::to_owned)
        .chain([format!("resources/{own}"), format!("resources/{policy_id}")])
    {
        seen.push(scoped.get(&format!("/v1/{path}")).await);
    }
    for filter in [
        format!("resource_id={hidden_id}"),
        format!("resource_id={policy_id}"),
        "consumer=secret/b".into(),
    ] {
        for list in ["/v1/dependencies", "/v1/events"] {
            seen.push(scoped.get(&format!("{list}?{filter}")).await);
        }
    }
    let graph =
        async |filter: &str, of: &str| scoped.get(&format!("/v1/graph?{filter}={of}")).await;
    seen.push(graph("resource_id", policy_id).await);
    let no_id = uuid::Uuid::nil().to_string();
    for (filter, hidden, unknown) in [
        ("resource_id", hidden_id, &*no_id),
        ("consumer", "secret/b", "nobody"),
    ] {
        let refusal = graph(filter, hidden).await.refused(404, "not_found");
        assert_eq!(
            refusal.replace(hidden, unknown),
            graph(filter, unknown).await.refused(404, "not_found")
        );
    }
    let pages = [
        "/",
        "/consumers",
        "/graph",
        "/order",
        "/behind",
        "/findings",
        "/v1/findings",
        "/consumer?name=in/a",
    ]
    .map(str::to_owned);
    for page in pages.into_iter().chain([
        format!("/resources/{own}"),
        format!("/resources/{policy_id}"),
        format!("/export?resource_id={policy_id}"),
    ]) {
        seen.push(scoped.get(&page).await);
    }
    seen.push(
        scoped
            .plan(
                &mine
                    .clone()
                    .and(json!({"spec": {"description": "two"}, "spec_version": 2})),
            )
            .await,
    );
    assert!(seen.iter().all(|reply| reply.status == 200));
    assert!(
        !scoped
            .plan(&policy.clone().and(json!({"spec": {"tags": {"a": 1}}})))
            .await
            .text
            .contains("secret")
    );
    let refusals = [
        scoped
            .plan(&mine.clone().and(json!({"spec": {"description": "two"}})))
            .await,
        scoped.delete(&made).await,
        scoped.delete(&policy_answer).await,
        scoped
            .ensure(&request(
                "in/a",
                "published",
                "app-values",
                json!({"outputs": {"a": 2}}),
            ))
            .await,
    ];
    assert!(refusals.iter().all(|reply| reply.status == 409));

    for reply in seen.iter().chain(&refusals) {
        assert!(
            !reply.text.contains("secret") && !reply.text.contains(hidden_id),
            "{}",
            reply.text
        );
    }
    assert_mentions(&refusals[0].text, &["1 outside this token's scope"]);
    assert_eq!(
        scoped.items("/v1/resources").await.each("name"),
        ["app-policy", "app-role", "app-values"]
    );
    assert_eq!(
        scoped.items("/v1/resources?owner=secret-team").await,
        json!([])
    );
    let no_id = "00000000-0000-4000-8000-000000000000";
    for (page, hidden, absent) in [
        ("/resources/", hidden_id, no_id),
        ("/export?resource_id=", hidden_id, no_id),
        ("/consumer?name=", "secret/b", "absent/b"),
        ("/export?consumer=", "secret/b", "absent/b"),
    ] {
        let of_hidden = scoped.get(&format!("{page}{hidden}")).await;
        let of_absent = scoped.get(&format!("{page}{absent}")).await;
        assert_eq!((of_hidden.status, of_absent.status), (404, 404), "{page}");
        let as_if_absent = of_hidden.text.replace(hidden_id, no_id);
        assert_eq!(as_if_absent.replace("secret", "absent"), of_absent.text);
    }
}

#[tokio::test]
async fn a_token_is_shown_once_stored_hashed_and_ends_with_a_reason() {
    let w = World::with("", &[("RUST_LOG", "ensured=debug")]).await;
    let replica = w.replica(&[]).await;
    let create = [
        "token",
        "create",
        "orders",
        "--permission",
        "write",
        "--consumers",
        "a",
        "--resources",
        "iam_role/shared",
    ];
    let secret = w.cli(&create).await.ok().stdout.trim().to_owned();
    assert!(secret.starts_with("ensured_"));
    let made = replica
        .with_token(&secret)
        .ensure(&role("a", json!({})))
        .await
        .does("create");
    w.with_token(&secret)
        .ensure(&role("b", json!({})))
        .await
        .refused(403, "forbidden");
    w.with_token(&secret)
        .delete(&made)
        .await
        .refused(409, "in_use");

    let listed = w.cli(&["token", "list"]).await.ok().stdout;
    assert_mentions(&listed, &["orders", "iam_role/shared"]);
    assert!(
        !listed.contains(&secret)
            && !w.server.log().contains(&secret)
            && !replica.log().contains(&secret)
    );
    assert_eq!(
        w.ground
            .db
            .count(&format!(
                "tokens where hash = sha256('{secret}') and tokens::text not like '%{secret}%'"
            ))
            .await,
        1
    );

    w.cli(&["token", "revoke", "orders"]).await.ok();
    let refusal = async |api: Api| {
        eventually("a 401", async || {
            Some(api.get("/v1/resources").await).filter(|reply| reply.status != 200)
        })
        .await
    };
    assert_mentions(
        &refusal(replica.with_token(&secret))
            .await
            .refused(401, "unauthenticated"),
        &["`orders` was revoked"],
    );
    let brief = w
        .cli(&[&create[..], &["--expires-in", "1s"]].concat())
        .await
        .ok()
        .stdout;
    assert_mentions(
        &refusal(w.with_token(brief.trim()))
            .await
            .refused(401, "unauthenticated"),
        &["expired"],
    );
    assert_eq!(
        w.items("/v1/events").await.each("action"),
        ["create_token", "revoke_token", "create", "create_token"]
    );
}

#[tokio::test]
async fn a_token_that_could_never_work_is_refused() {
    let w = World::new().await;
    let good = json!({"name": "t", "permissions": ["use"], "consumers": ["*"], "resources": ["*"]});
    for (change, words) in [
        (json!({"permissions": ["writ"]}), "did you mean `write`"),
        (
            json!({"consumers": []}),
            "consumers: needs at least one glob",
        ),
        (json!({"consumers": "prod/*,dev/*"}), "holds a comma"),
        (json!({"resources": ["shared"]}), "KIND/NAME"),
        (
            json!({"resources": ["iam_rol/x"]}),
            "did you mean `iam_role`",
        ),
        (
            json!({"resources": ["defualt:*"]}),
            "did you mean `default`",
        ),
        (
            json!({"resources": ["iam_oidc_provider/https://id.example.com"]}),
            "without its scheme",
        ),
        (json!({"blueprints": ["task"]}), "unknown blueprint"),
        (json!({"expires_in": "soon"}), "expires_in"),
        (json!({"name": "admin"}), "Choose another"),
    ] {
        assert_mentions(
            &w.post("/v1/tokens", &good.clone().and(change))
                .await
                .refused(422, "invalid_request"),
            &[words],
        );
    }
    assert_eq!(w.items("/v1/tokens").await, json!([]));
}
