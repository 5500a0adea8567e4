//! Each folder in `tests/releases` holds what one release stored and answered. Every later version
//! must open that database and give those answers. It may add members and reword sentences.

use std::path::{Path, PathBuf};

use crate::harness::*;

const PROSE: [&str; 4] = ["summary", "detail", "message", "request_id"];
/// What differs each time that a history is played from the start.
const FRESH: [&str; 10] = [
    "id",
    "resource_id",
    "unique_id",
    "token",
    "at",
    "last_seen_at",
    "observed_at",
    "released_at",
    "unused_since",
    "collect_after",
];
/// The dump's observations stay fresh, as its cloud is long gone.
const NEVER_STALE: (&str, &str) = ("ENSURED_MAX_AGE", "90years");

/// Requests that make a history. The same run then reads it back, for the dump's answers.
fn history() -> Vec<(&'static str, Value)> {
    let ensure = |request| ("POST /v1/ensure", request);
    let orders = role(
        "prod/orders",
        json!({"description": "für alle", "inline_policies": {"orders": allowing("s3:*")}, "tags": {"A": 1}}),
    );
    let orders = orders.and(json!({"holder": "one", "source": {"owner": "team-orders"}}));
    let billing = role(
        "prod/billing",
        json!({"description": "new", "managed_policy_arns": ["arn:aws:iam::ACCOUNT:policy/reader"]}),
    );
    let leaver = role(
        "prod/leaver",
        json!({"inline_policies": {"left": allowing("sqs:*")}}),
    );
    vec![
        ("POST /v1/plan", orders.clone()),
        ensure(orders.clone()),
        ensure(request(
            "prod/billing",
            "iam_policy",
            "reader",
            json!({"policy": allowing("s3:Get*")}),
        )),
        ensure(billing.clone()),
        ensure(billing.and(json!({"spec_version": 2, "remove": ["inline_policies.admin"]}))),
        ensure(user("prod/reports").and(json!({"via": "jobs"}))),
        ensure(leaver),
        (
            "POST /v1/release",
            json!({"consumer": "prod/leaver", "kind": "iam_role", "name": "shared"}),
        ),
        ensure(request(
            "prod/orders",
            "iam_instance_profile",
            "carrier",
            json!({"role": "shared"}),
        )),
        ensure(request(
            "prod/orders",
            "iam_oidc_provider",
            "https://id.example.com",
            json!({"client_ids": ["x"]}),
        )),
        ensure(request(
            "prod/orders",
            "iam_service_linked_role",
            "autoscaling.amazonaws.com",
            json!({}),
        )),
        ensure(request(
            "prod/orders",
            "ecr_repository",
            "orders",
            json!({"scan_on_push": true}),
        )),
        ensure(request(
            "prod/orders",
            "log_group",
            "/orders",
            json!({"retention_in_days": 7}),
        )),
        ensure(request(
            "prod/database",
            "published",
            "db",
            json!({"outputs": {"host": "db.example.com", "port": 5432}}),
        )),
        ensure(request("prod/orders", "published", "db", Value::Null)),
        ("POST /v1/plan", orders),
        ("POST /v1/plan", role("x", json!({"path": "/other/"}))),
        (
            "POST /v1/plan",
            role("x", json!({"max_session_duration": 1})),
        ),
        (
            "POST /v1/plan",
            role(
                "x",
                json!({"assume_role_policy": trusting(json!({"AWS": "*"}))}),
            ),
        ),
        (
            "POST /v1/release",
            json!({"consumer": "prod/database", "kind": "published", "name": "db"}),
        ),
        (
            "POST /v1/sync",
            json!({"consumer": "prod/reports", "keep": [], "dry_run": true}),
        ),
        ("GET /v1/lookup?kind=iam_role&name=SHARED", Value::Null),
        ("GET /v1/lookup?kind=iam_role&name=absent", Value::Null),
        ("GET /v1/arn?kind=iam_role&name=later&path=/x/", Value::Null),
        ("GET /v1/resources", Value::Null),
        ("GET /v1/consumers", Value::Null),
        ("GET /v1/dependencies?consumer=prod/reports", Value::Null),
        ("GET /v1/order", Value::Null),
        ("GET /v1/events", Value::Null),
        (
            "POST /v1/tokens",
            json!({"name": "ci", "permissions": ["write"], "consumers": ["prod/*"], "resources": ["*"]}),
        ),
    ]
}

async fn exchange(api: &Api, route: &str, body: &Value) -> Value {
    let (method, path) = route.split_once(' ').unwrap();
    let reply = api
        .send(method.parse().unwrap(), path, body.to_string())
        .await;
    json!({"route": route, "body": body, "status": reply.status, "answer": reply.body})
}

async fn world_in(account: &str, dump: Option<&str>, env: &[(&str, &str)]) -> World {
    let mut ground = Ground::new("").await;
    ground.aws = Proxy::for_account(account.to_owned()).await;
    if let Some(dump) = dump {
        ground.db.execute(dump).await;
        ground.db.pass_for_the_original().await;
    }
    World::on(ground, env).await
}

/// Where this version is recorded, just before the version is raised.
pub fn current_release() -> PathBuf {
    Path::new(REPOSITORY).join(concat!("tests/releases/", env!("CARGO_PKG_VERSION")))
}

/// The folder of each earlier release, which must hold `file`, and this version's once it does.
pub fn recordings(file: &str) -> Vec<PathBuf> {
    let archives = std::fs::read_dir(format!("{REPOSITORY}/src/modules/released")).unwrap();
    let mut folders = Vec::from_iter(archives.map(|archive| {
        let name = archive.unwrap().file_name().into_string().unwrap();
        current_release().with_file_name(name.strip_suffix(".tar.gz").unwrap())
    }));
    assert!(!folders.is_empty());
    for folder in &folders {
        assert!(
            folder.join(file).exists(),
            "{} lacks {file}",
            folder.display()
        );
    }
    folders.extend(Some(current_release()).filter(|folder| folder.join(file).exists()));
    folders
}

/// An account that no test and no other recording has.
pub fn unused_account() -> String {
    format!("3{:011}", rand::random_range(0..100_000_000_000_u64))
}

pub async fn dump(w: &World) -> String {
    let mut pg_dump = command("pg_dump");
    pg_dump.args([
        "--column-inserts",
        "--no-owner",
        "--no-privileges",
        &w.ground.db.url,
    ]);
    let dump = run(pg_dump).await.ok().stdout;
    // Comments, psql's commands and newer settings would tie the dump to one version of Postgres.
    let is_portable = |line: &&str| {
        !line.is_empty()
            && !["--", "\\", "SET transaction_timeout"]
                .iter()
                .any(|start| line.starts_with(start))
    };
    dump.lines()
        .filter(is_portable)
        .collect::<Vec<_>>()
        .join("\n")
        + "\n"
}

async fn record(folder: &Path) {
    let account = unused_account();
    let (w, mut played) = (world_in(&account, None, &[]).await, Vec::new());
    for (route, body) in history() {
        played.push(
            exchange(
                &w,
                route,
                &body
                    .to_string()
                    .replace("ACCOUNT", &account)
                    .parse()
                    .unwrap(),
            )
            .await,
        );
    }
    let token = played.last().unwrap()["answer"]["token"].clone();
    let (holder, mut stored) = (w.with_token(token.text()), Vec::new());
    let ids = w.items("/v1/resources").await;
    let details = ids
        .each("id")
        .into_iter()
        .map(|id| format!("resources/{id}"));
    for path in ["dependencies", "events", "graph", "order"]
        .map(str::to_owned)
        .into_iter()
        .chain(details)
    {
        stored.push(exchange(&holder, &format!("GET /v1/{path}"), &Value::Null).await);
    }
    for ensured in played
        .iter()
        .filter(|played| played["route"] == "POST /v1/ensure")
    {
        stored.push(exchange(&holder, "POST /v1/plan", &ensured["body"]).await);
    }
    std::fs::create_dir_all(folder).unwrap();
    std::fs::write(folder.join("database.sql"), dump(&w).await).unwrap();
    let lines = |all: Vec<Value>| all.iter().map(|one| format!("{one}\n")).collect::<String>();
    std::fs::write(folder.join("history.jsonl"), lines(played)).unwrap();
    std::fs::write(folder.join("stored.jsonl"), lines(stored)).unwrap();
}

fn assert_kept(recorded: &Value, now: &Value, free: &[&str], at: &str) {
    match (recorded, now) {
        (Value::Object(members), Value::Object(present)) => {
            for (name, member) in members {
                let found = present
                    .get(name)
                    .unwrap_or_else(|| panic!("{at}.{name} is gone"));
                if !free.contains(&name.as_str()) || member.is_null() || found.is_null() {
                    assert_kept(member, found, free, &format!("{at}.{name}"));
                }
            }
        }
        (Value::Array(items), Value::Array(present)) if items.len() == present.len() => {
            items
                .iter()
                .zip(present)
                .for_each(|(item, found)| assert_kept(item, found, free, &format!("{at}[]")));
        }
        _ => assert_eq!(now, recorded, "{at}"),
    }
}

async fn assert_answers(api: &Api, recorded: &[Value], free: &[&str]) {
    assert!(recorded.len() > 10);
    for recorded in recorded {
        let route = recorded["route"].text();
        assert_kept(
            recorded,
            &exchange(api, route, &recorded["body"]).await,
            free,
            route,
        );
    }
}

#[tokio::test]
async fn every_release_is_still_served() {
    if is_recording() {
        record(&current_release()).await;
    }
    for folder in recordings("stored.jsonl") {
        let read = |name: &str| std::fs::read_to_string(folder.join(name)).unwrap();
        let lines = |name: &str| {
            read(name)
                .lines()
                .map(|line| line.parse().unwrap())
                .collect::<Vec<Value>>()
        };
        let history = lines("history.jsonl");
        let account = history[0]["answer"]["resource"]["outputs"]["arn"]
            .text()
            .split(':')
            .nth(4)
            .unwrap();

        let opened = world_in(account, Some(&read("database.sql")), &[NEVER_STALE]).await;
        let holder = opened.with_token(history.last().unwrap()["answer"]["token"].text());
        assert_answers(
            &holder,
            &lines("stored.jsonl"),
            &[&PROSE[..], &["last_seen_at"]].concat(),
        )
        .await;

        let fresh = World::new().await;
        let moved = read("history.jsonl").replace(account, &fresh.aws.account);
        let history: Vec<Value> = moved.lines().map(|line| line.parse().unwrap()).collect();
        assert_answers(&fresh, &history, &[&PROSE[..], &FRESH].concat()).await;
    }
}
