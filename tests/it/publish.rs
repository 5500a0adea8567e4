//! Published values, waiting, probes and the apply order.

use std::sync::{Arc, Mutex};

use axum::http::{HeaderMap, StatusCode, Uri};
use futures_util::future::join_all;
use nix::sys::signal::Signal;

use crate::harness::*;

fn publish(consumer: &str, name: &str, host: &str) -> Value {
    request(
        consumer,
        "published",
        name,
        json!({"outputs": {"host": host}}),
    )
}

fn using(consumer: &str, name: &str) -> Value {
    request(consumer, "published", name, Value::Null)
}

fn waiting(request: Value, seconds: u32) -> Value {
    request.and(json!({"wait": seconds}))
}

fn probed(ready_when: Value) -> Value {
    request(
        "operator",
        "published",
        "crd",
        json!({"outputs": {"a": 1}, "ready_when": ready_when}),
    )
}

#[tokio::test]
async fn one_publisher_overwrites_and_cannot_leave_while_others_use() {
    let w = World::new().await;
    w.plan(&using("app", "db")).await.refused(404, "not_found");
    w.ensure(&publish("server", "db", "one"))
        .await
        .does("create");
    assert_eq!(
        w.ensure(&using("app", "db")).await.does("join")["resource"]["outputs"],
        json!({"host": "one"})
    );

    w.ensure(&publish("server", "db", "two"))
        .await
        .does("update");
    assert_eq!(
        w.plan(&using("app", "db")).await.does("none")["resource"]["outputs"],
        json!({"host": "two"})
    );
    let emptied = w
        .plan(&request(
            "server",
            "published",
            "db",
            json!({"outputs": {}}),
        ))
        .await
        .ok();
    assert_eq!(emptied["warnings"].each("code"), ["still_published"]);

    assert_mentions(
        &w.ensure(&publish("rival", "db", "three"))
            .await
            .refused(409, "spec_conflict"),
        &["server", "take_over"],
    );
    assert_mentions(
        &w.release(&using("server", "db"))
            .await
            .refused(409, "in_use"),
        &["app"],
    );

    w.ensure(&publish("rival", "db", "three").and(json!({"take_over": true})))
        .await
        .does("update");
    w.ensure(&publish("server", "db", "two"))
        .await
        .refused(409, "spec_conflict");
    for consumer in ["server", "app", "rival"] {
        assert_eq!(
            w.release(&using(consumer, "db")).await.ok()["released"],
            true
        );
    }
    w.get("/v1/lookup?kind=published&name=db")
        .await
        .refused(404, "not_found");
    assert_eq!(w.aws.take_calls().len(), 0);
}

#[tokio::test]
async fn a_sync_releases_a_publisher_that_is_its_own_last_user() {
    let w = World::new().await;
    w.ensure(&publish("server", "db", "one")).await.ok();
    w.ensure(&using("server", "db").and(json!({"via": "jobs"})))
        .await
        .ok();
    w.ensure(&using("app", "db")).await.ok();
    let everything = json!({"consumer": "server", "keep": []});

    assert_mentions(
        &w.post("/v1/sync", &everything).await.refused(409, "in_use"),
        &["app"],
    );
    assert_eq!(w.dependents().await.len(), 3);

    w.release(&using("app", "db")).await.ok();
    assert_eq!(
        w.post("/v1/sync", &everything).await.ok()["released"].each("via"),
        ["jobs", "default"]
    );
    assert_eq!(w.dependents().await, NONE);
}

#[tokio::test]
async fn waiters_of_every_route_and_kind_hold_no_connection_and_wake_from_another_replica() {
    let w = World::with("", &[("ENSURED_DB_POOL", "2")]).await;
    let other = w.replica(&[]).await;
    let waiters = join_all([("published", "db"), ("iam_role", "shared")].map(
        async |(kind, name)| {
            let (ask, lookup) = (
                waiting(request("app", kind, name, Value::Null), 120),
                format!("/v1/lookup?kind={kind}&name={name}&wait=120"),
            );
            let replies = tokio::join!(w.get(&lookup), w.plan(&ask), w.ensure(&ask));
            <[Reply; 3]>::from(replies).map(|reply| reply.ok()["resource"]["outputs"].take())
        },
    ));
    let makers = async {
        w.server.has_waiters(6).await;
        w.plan(&publish("server", "other", "x"))
            .await
            .does("create");
        [
            other.ensure(&publish("server", "db", "one")).await.ok(),
            other.ensure(&role("server", json!({}))).await.ok(),
        ]
    };

    let (woken, made) = tokio::join!(waiters, makers);

    for (outputs, made) in woken.iter().zip(made) {
        assert!(
            outputs
                .iter()
                .all(|outputs| *outputs == made["resource"]["outputs"])
        );
    }
}

#[tokio::test]
async fn a_waiter_survives_a_lost_notification() {
    let w = World::new().await;
    w.ensure(&publish("server", "db", "one")).await.ok();
    w.ground
        .db
        .execute("update resources set phase = 'pending'")
        .await;
    let silently_ready = async {
        w.server.has_waiters(1).await;
        w.ground
            .db
            .execute("update resources set phase = 'ready'")
            .await;
    };

    let (reply, ()) = tokio::join!(
        w.get("/v1/lookup?kind=published&name=db&wait=900"),
        silently_ready
    );

    assert_eq!(reply.ok()["resource"]["status"], "ready");
}

#[tokio::test]
async fn a_wait_ends_readably_when_it_runs_out_and_with_503_on_shutdown() {
    let w = World::with("", &[("ENSURED_MAX_WAITERS", "1")]).await;
    let detail = w
        .plan(&waiting(using("app", "db"), 1))
        .await
        .refused(404, "not_found");
    assert_mentions(&detail, &["Waited 1s for published db", "no publisher yet"]);
    w.plan(&waiting(using("app", "db"), 901))
        .await
        .refused(422, "invalid_request");
    let long = waiting(using("app", "db"), 900);
    let shutdown = async {
        w.server.has_waiters(1).await;
        w.plan(&long).await.refused(429, "rate_limited");
        w.server.signal(Signal::SIGTERM);
    };

    let (reply, ()) = tokio::join!(w.plan(&long), shutdown);

    reply.refused(503, "unavailable");
}

#[tokio::test]
async fn ready_means_that_the_probe_has_passed() {
    let answer = Arc::new(Mutex::new((StatusCode::FOUND, "private".to_owned())));
    let asked = Arc::new(Mutex::new(Vec::new()));
    let (shared_answer, shared_asked) = (answer.clone(), asked.clone());
    let target = serve(
        axum::Router::new().fallback(async move |uri: Uri, headers: HeaderMap| {
            shared_asked
                .lock()
                .unwrap()
                .push(format!("{uri} {:?}", headers["authorization"]));
            let (status, body) = shared_answer.lock().unwrap().clone();
            (status, [("location", "/elsewhere")], body)
        }),
    )
    .await;
    let dir = scratch();
    let config = format!(
        "[probes.api]\nurl = \"{target}/base\"\ntoken_file = {:?}",
        write_in(&dir, "token", "key\n")
    );
    let w = World::with(&config, &[]).await;
    for path in [
        "../up",
        "a/../../up",
        "//host/x",
        "%2e%2e/up",
        "x?y=1",
        "..;/up",
        "\\host",
        "http://host/",
    ] {
        w.ensure(&probed(json!({"probe": "api", "path": path})))
            .await
            .refused(422, "invalid_request");
    }
    w.ensure(&probed(json!({"probe": target})))
        .await
        .refused(422, "invalid_request");
    w.ensure(&probed(json!({"probe": "api", "url": target})))
        .await
        .refused(422, "invalid_request");
    let publisher = probed(
        json!({"probe": "api", "path": "/things/one", "json": {"conditions": [{"up": true}]}}),
    );
    let last_seen = async |words: &str| {
        let reply = eventually(words, async || {
            Some(w.plan(&using("app", "crd")).await).filter(|reply| reply.text.contains(words))
        })
        .await;
        assert!(!reply.refused(409, "not_ready").contains("private"));
    };

    assert_eq!(
        w.ensure(&publisher).await.does("create")["resource"]["status"],
        "pending"
    );

    last_seen("status 302, not 200").await;
    *answer.lock().unwrap() = (
        StatusCode::OK,
        json!({"conditions": [{"up": false}], "private": 1}).to_string(),
    );
    last_seen("does not meet the condition").await;
    *answer.lock().unwrap() = (
        StatusCode::OK,
        json!({"conditions": [{"other": 1}, {"up": "true", "since": 2}]}).to_string(),
    );
    assert_eq!(
        w.cli(&["wait", "published/crd", "--output", "a"])
            .await
            .ok()
            .stdout,
        "1\n"
    );
    assert_eq!(
        w.plan(&publisher).await.does("none")["resource"]["status"],
        "ready"
    );
    assert!(
        asked
            .lock()
            .unwrap()
            .iter()
            .all(|asked| asked == "/base/things/one \"Bearer key\"")
    );
}

#[tokio::test]
async fn a_tcp_probe_passes_once_the_port_is_open() {
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let w = World::with(
        &format!("[probes.port]\ntcp = \"{}\"", socket.local_addr().unwrap()),
        &[],
    )
    .await;
    w.ensure(&probed(json!({"probe": "port"}))).await.ok();
    assert_mentions(
        &w.cli(&["wait", "published", "crd", "--timeout", "1s"])
            .await
            .exits(3)
            .stderr,
        &["not_ready"],
    );

    let _listener = socket.listen(8).unwrap();

    w.ensure(&waiting(using("app", "crd"), 120))
        .await
        .does("join");
}

#[tokio::test]
async fn the_order_puts_users_after_creators_and_names_cycles() {
    let w = World::new().await;
    let requests = [
        role("orders", json!({})),
        role("billing", json!({})),
        user("reports"),
        publish("network", "vpc", "x"),
        using("cluster", "vpc"),
        publish("cluster", "host", "x"),
        using("app", "host"),
    ];
    for request in &requests {
        w.ensure(request).await.ok();
    }
    let waves = async |query: &str| w.get(&format!("/v1/order{query}")).await.ok()["waves"].take();

    assert_eq!(
        waves("").await,
        json!([
            ["billing", "network", "orders"],
            ["cluster", "reports"],
            ["app"]
        ])
    );
    assert_eq!(
        waves("?consumer=network&destroy=true").await,
        json!([["app"], ["cluster"], ["network"]])
    );
    assert_eq!(
        w.cli(&["order", "reports"]).await.ok().stdout,
        "wave 1: billing\nwave 2: reports\n"
    );

    w.ensure(&using("network", "host")).await.ok();
    let order = w.get("/v1/order").await.ok();
    assert_eq!(
        (&order["cycles"], &order["blocked"]),
        (&json!([["cluster", "network"]]), &json!(["app"]))
    );
    assert_mentions(
        &w.cli(&["order"]).await.exits(4).stdout,
        &["cycle: cluster, network"],
    );
    assert_eq!(
        w.cli(&["order", "network", "--destroy"])
            .await
            .exits(4)
            .stdout,
        "cycle: cluster, network\nwave 1: app\nhere the cycle, by hand: cluster, network\n  \
         cluster needs published vpc, which only network can create\n  \
         network needs published host, which only cluster can create\n"
    );
    let outsider = w.grant("read", "app", "*").await;
    assert_mentions(
        &outsider.cli(&["order", "app"]).await.exits(4).stdout,
        &["cycle: 2 outside this token's scope"],
    );
}

#[tokio::test]
async fn a_secret_is_refused_unless_an_earlier_release_has_stored_it() {
    let w = World::new().await;
    let publish = |outputs| request("server", "published", "db", json!({"outputs": outputs}));
    let secret = publish(json!({"password": "hunter2"}));
    assert_mentions(
        &w.ensure(&secret).await.refused(403, "guardrail"),
        &["its ARN"],
    );

    w.ensure(&publish(json!({"plainword": "hunter2"})))
        .await
        .ok();
    let renaming = "do $$ declare it record; begin
        for it in select table_name, column_name, data_type from information_schema.columns
          where table_name in ('resources', 'dependencies') and data_type in ('json', 'jsonb') loop
          execute format('update %I set %I = replace(%I::text, %L, %L)::%s',
            it.table_name, it.column_name, it.column_name, 'plainword', 'password', it.data_type);
        end loop; end $$";
    w.ground.db.execute(renaming).await;

    let restarted = w.replica(&[]).await;
    restarted.ensure(&secret).await.does("none");
    let changed = publish(json!({"password": "hunter3"}));
    restarted.ensure(&changed).await.refused(403, "guardrail");
}
