//! Replicas, restarts, telemetry, and the loss of the database.

use futures_util::future::join_all;
use nix::sys::signal::Signal;
use tokio::net::{TcpListener, TcpStream};

use crate::harness::*;
use crate::serve::start_alone;

const NO_GRACE: (&str, &str) = ("ENSURED_GRACE", "0s");

/// Passes each connection to the next replica that accepts it, and gives its own URL.
async fn balance(mut replicas: [String; 2]) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async move {
        while let Ok((mut client, _)) = listener.accept().await {
            replicas.reverse();
            for address in &replicas {
                if let Ok(mut replica) = TcpStream::connect(address).await {
                    tokio::spawn(async move {
                        tokio::io::copy_bidirectional(&mut client, &mut replica).await
                    });
                    break;
                }
            }
        }
    });
    url
}

#[tokio::test]
async fn a_rolling_restart_fails_no_apply() {
    let w = World::new().await;
    let addresses = [(); 2].map(|()| format!("127.0.0.1:{}", free_port()));
    let start = async |index: usize| w.replica(&[("ENSURED_LISTEN", &addresses[index])]).await;
    let mut replicas = [start(0).await, start(1).await];
    let url = balance(addresses.clone()).await;
    let mut all = Vec::new();
    for consumer in ["a", "b", "c"] {
        let each = format!(
            "for_each = toset([\"1\", \"2\", \"3\", \"4\"])\nvia = each.key\ntags = {{ \"{consumer}${{each.key}}\" = \"x\" }}"
        );
        let tf = Terraform::new(
            &w,
            "terraform",
            consumer,
            &crate::terraform::role_module(consumer, &each),
        )
        .await;
        all.push(tf.with("TF_VAR_ensured_url", &url));
    }
    let restarts = std::cell::Cell::new(0);
    let rolling = async {
        w.aws.sees("GetRole").await;
        loop {
            let index = restarts.get() % 2;
            assert_eq!(replicas[index].stop(Signal::SIGTERM).await, Some(0));
            replicas[index] = start(index).await;
            restarts.set(restarts.get() + 1);
        }
    };
    let applying = async {
        while restarts.get() < 2 {
            join_all(all.iter().map(Terraform::apply))
                .await
                .into_iter()
                .for_each(|applied| drop(applied.ok()));
        }
    };

    tokio::select! { () = applying => {}, () = rolling => unreachable!() };

    assert_eq!(
        (
            w.dependents().await.len(),
            w.aws.role("shared").await["tags"]
                .as_object()
                .unwrap()
                .len()
        ),
        (12, 12)
    );
}

#[tokio::test]
async fn a_shutdown_finishes_the_request_under_way() {
    let mut w = World::new().await;
    let (api, aws) = (w.server.api.clone(), w.aws.clone());
    aws.next(1, "CreateRole", Effect::Hang);
    let ensuring = tokio::spawn(async move { api.ensure(&role("a", json!({}))).await });
    aws.sees("CreateRole").await;

    w.server.signal(Signal::SIGTERM);
    w.server.logs("shutting down").await;
    aws.heal();

    ensuring.await.unwrap().does("create");
    assert_eq!(w.server.stop(Signal::SIGTERM).await, Some(0));
}

#[tokio::test]
async fn replicas_migrate_at_once_and_an_older_one_refuses_a_newer_schema() {
    let ground = Ground::new("").await;

    for replica in join_all((0..4).map(|_| Server::start(&ground, &[]))).await {
        replica.gets_ready().await;
    }

    ground
        .db
        .execute("insert into _sqlx_migrations values (9999, 'later', now(), true, '', 0)")
        .await;
    assert_mentions(
        &Server::refuses_to_start(&ground, &[]).await,
        &["newer ensured", "9999"],
    );
}

#[tokio::test]
async fn no_replica_answers_against_what_another_has_acknowledged() {
    let w = World::new().await;
    let other = w.replica(&[]).await;
    for edition in 0..10 {
        let (writer, reader) = if edition % 2 == 0 {
            (&w.server, &other)
        } else {
            (&other, &w.server)
        };
        let wanted = role("a", json!({"description": edition}));
        reader
            .plan(&wanted)
            .await
            .does(if edition == 0 { "create" } else { "update" });
        writer.ensure(&wanted).await.ok();
        reader.plan(&wanted).await.does("none");
        writer.release(&wanted).await.ok();
        reader.plan(&wanted).await.does("join");
    }
}

#[tokio::test]
async fn metrics_have_bounded_labels_and_errors_carry_the_id_that_is_logged() {
    let w = World::new().await;
    w.aws.next(2, "CreateRole", Effect::THROTTLE);
    let made = w
        .ensure(&role("prod/orders", json!({"description": "x"})))
        .await
        .ok();
    w.detail(&made).await;
    w.aws
        .iam(
            "UpdateRole",
            json!({"RoleName": "shared", "Description": "by hand"}),
        )
        .await;
    w.reconcile().await;
    let refused = w.get("/no/such/path").await;

    let throttled = "ensured_aws_calls_total{account=\"default\",action=\"iam:CreateRole\",outcome=\"throttled\"}";
    assert_eq!(
        (
            w.metric(throttled).await,
            w.metric("ensured_findings{code=\"drift\"}").await
        ),
        (2.0, 1.0)
    );
    let metrics = w.get("/metrics").await.text;
    assert_mentions(
        &metrics,
        &[
            "route=\"/v1/resources/{id}\"",
            "ensured_db_connections",
            "ensured_waiters 0",
        ],
    );
    assert!(
        ["shared", "orders", "no/such", made["resource"]["id"].text()]
            .iter()
            .all(|name| !metrics.contains(name))
    );
    let lines: Vec<Value> = w
        .server
        .log()
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let line = lines
        .iter()
        .find(|line| line["request_id"] == refused.body["request_id"])
        .unwrap();
    assert_eq!(
        (
            &line["status"],
            refused.headers["x-request-id"].to_str().unwrap()
        ),
        (&json!(404), line["request_id"].text())
    );
}

/// The backup has the role as unused, and lacks the consumer that came after it.
async fn a_restore_deletes_nothing(
    ground: &Ground,
    old: &Server,
    from: (&str, &str),
    to: (&str, &str),
) -> Server {
    let dump = ground.dir.path().join("dump").display().to_string();
    let made = old.ensure(&role("early", json!({}))).await.ok();
    old.release(&user("early")).await.ok();
    ensured(&["backup", &dump], &[from]).await.ok();
    old.ensure(&user("late")).await.ok();
    let cut_short = write_in(&ground.dir, "cut", &std::fs::read(&dump).unwrap()[..20_000]);
    assert_mentions(
        &ensured(&["restore", &cut_short], &[to])
            .await
            .exits(1)
            .stderr,
        &["nothing was restored"],
    );
    ensured(&["restore", &dump], &[from]).await.exits(1);

    ensured(&["restore", &dump], &[to]).await.ok();

    let new = Server::start(ground, &[("DATABASE_URL", ""), to, NO_GRACE]).await;
    ground.aws.take_writes();
    new.logs("deletions are paused").await;
    new.reconcile().await;
    new.delete(&made).await.refused(409, "deletions_paused");
    new.ensure(&user("late")).await.does("join");
    new.cli(&["deletions", "resume"]).await.ok();
    new.reconcile().await;
    assert_eq!(
        (ground.aws.take_writes(), old.dependents().await),
        (vec![], vec!["late".to_owned()])
    );
    new.release(&user("late")).await.ok();
    new.reconcile().await;
    assert_eq!(ground.aws.take_writes(), ["DeleteRole"]);
    new
}

#[tokio::test]
async fn a_restored_database_deletes_nothing_until_it_is_told_to() {
    let (w, empty) = (World::new().await, Cluster::shared().database().await);
    a_restore_deletes_nothing(
        &w.ground,
        &w.server,
        ("DATABASE_URL", &w.ground.db.url),
        ("DATABASE_URL", &empty.url),
    )
    .await;
}

#[tokio::test]
async fn the_private_postgres_is_backed_up_while_it_serves_and_restored_into_a_new_folder() {
    let ground = Ground::new("").await;
    let [from, to] = ["old", "new"].map(|name| ground.dir.path().join(name).display().to_string());
    let mut old = start_alone(&ground, &from).await;

    let mut new = a_restore_deletes_nothing(
        &ground,
        &old,
        ("ENSURED_DATA_DIR", &from),
        ("ENSURED_DATA_DIR", &to),
    )
    .await;

    assert_eq!(
        (
            old.stop(Signal::SIGTERM).await,
            new.stop(Signal::SIGTERM).await
        ),
        (Some(0), Some(0))
    );
}

#[tokio::test]
async fn a_lost_database_deletes_nothing_and_ownership_is_recovered_from_the_tags() {
    let w = World::new().await;
    let part = |consumer: &str| {
        role(
            consumer,
            json!({"inline_policies": {consumer: allowing("s3:*")}}),
        )
    };
    let made = w.ensure(&part("a")).await.ok();
    w.ensure(&part("b")).await.ok();
    w.ensure(&request("a", "log_group", "/app", json!({})))
        .await
        .ok();
    w.aws.make_role("foreign", trust()).await;
    w.aws
        .put_inline("shared", "by-hand", allowing("sns:*"))
        .await;
    let empty = Cluster::shared().database().await;
    let new = w.replica(&[("DATABASE_URL", &empty.url), NO_GRACE]).await;
    w.aws.take_writes();
    new.ensure(&part("a")).await.does("adopt");
    assert_mentions(
        &new.cli(&["recover", "--dry-run"]).await.ok().stdout,
        &["shared", "/app"],
    );
    assert_eq!(new.items("/v1/resources").await.each("origin"), ["adopted"]);

    new.cli(&["recover"]).await.ok();

    new.reconcile().await;
    let recovered = new.items("/v1/resources").await;
    assert_eq!(
        (recovered.each("name"), recovered.each("origin")),
        (vec!["shared", "/app"], vec!["created"; 2])
    );
    assert_eq!(
        new.ensure(&part("b")).await.does("join")["resource"],
        made["resource"]
    );
    assert_eq!(
        (w.aws.take_writes(), new.dependents().await),
        (vec![], vec!["a".to_owned(), "b".to_owned()])
    );
    new.ensure(&role(
        "b",
        json!({"inline_policies": {"b": allowing("sqs:*")}}),
    ))
    .await
    .does("update");
    assert_mentions(&new.cli(&["deletions"]).await.ok().stdout, &["paused"]);

    new.cli(&["deletions", "resume"]).await.ok();
    for consumer in ["a", "b"] {
        new.release(&user(consumer)).await.ok();
    }
    new.reconcile().await;
    assert_eq!(w.aws.inline_names("shared").await, ["a", "b", "by-hand"]);
}

#[tokio::test]
async fn the_audit_names_a_counter_that_its_rows_do_not_bear_out() {
    let w = World::new().await;
    w.ensure(&role("a", json!({}))).await.ok();
    let audit = async || ensured(&["audit"], &[("DATABASE_URL", &w.ground.db.url)]).await;
    assert_mentions(&audit().await.ok().stdout, &["1 resource agree"]);

    w.ground
        .db
        .execute("create table lost as table dependencies; delete from dependencies")
        .await;
    assert_mentions(
        &audit().await.exits(1).stdout,
        &["shared", "declarers: the record counts 1, and the rows 0"],
    );

    w.ground
        .db
        .execute("alter table lost drop is_forgotten; insert into dependencies table lost")
        .await;
}
