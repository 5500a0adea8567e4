//! A Postgres that is managed, pooled, far away, silent or full.

use std::time::Duration;

use futures_util::future::join_all;

use crate::harness::*;

#[tokio::test]
async fn it_runs_where_the_functions_for_noticing_a_restore_are_refused_and_says_so() {
    for (function, returns) in [
        ("pg_current_wal_lsn", "pg_lsn"),
        ("pg_control_system", "table (system_identifier bigint)"),
    ] {
        let ground = Ground::new("").await;
        ground
            .db
            .execute(&format!(
                "alter function pg_catalog.{function} rename to withheld;
                 create function pg_catalog.{function}() returns {returns} language plpgsql
                 as 'begin raise ''not supported''; end'"
            ))
            .await;
        let w = World::on(ground, &[]).await;

        assert_mentions(&w.server.log(), &[function, "cannot notice"]);
        let made = w.ensure(&role("a", json!({}))).await.does("create");
        w.release(&user("a")).await.ok();
        assert_eq!(
            w.replica(&[]).await.delete(&made).await.ok()["removed_from_cloud"],
            true
        );
        assert_eq!(
            w.ground
                .db
                .count(&format!("pg_proc where proname = '{function}'"))
                .await,
            1
        );
    }
}

#[tokio::test]
async fn pgbouncer_works_in_session_mode_and_is_named_in_transaction_mode() {
    let ground = Ground::new("").await;
    let (_pooler, url) = ground.db.behind_pgbouncer("transaction");
    let said = Server::refuses_to_start(&ground, &[("DATABASE_URL", &url)]).await;
    assert_mentions(&said, &["transaction mode", "pool_mode = session"]);

    let (_pooler, url) = ground.db.behind_pgbouncer("session");
    let w = World::on(ground, &[("DATABASE_URL", &url)]).await;
    w.ensure(&role("a", json!({}))).await.does("create");
    w.server.gets_ready().await;
}

#[tokio::test]
async fn five_hundred_creates_finish_with_postgres_20_ms_away() {
    let ground = Ground::new("").await;
    let wire = Wire::to(&ground.db, Duration::from_millis(20)).await;
    let w = World::on(ground, &[("DATABASE_URL", &wire.url)]).await;
    let requests: Vec<Value> = (0..500)
        .map(|n| request("a", "log_group", &format!("group-{n}"), json!({})))
        .collect();

    for reply in join_all(
        requests
            .iter()
            .map(|request| w.ensure_as_modules_do(request)),
    )
    .await
    {
        reply.ok();
    }

    assert_eq!(
        (w.dependents().await.len(), w.aws.count("CreateLogGroup")),
        (500, 500)
    );
    let log = w.server.log();
    println!(
        "{} answers were a 503",
        log.matches("\"status\":503").count()
    );
    assert!(!log.contains("lost its claim"));
}

#[tokio::test]
async fn a_connection_that_goes_silent_in_a_transaction_frees_its_resource() {
    let w = World::new().await;
    w.ensure(&role("a", json!({}))).await.ok();
    let wire = Wire::to(&w.ground.db, Duration::ZERO).await;
    let cut_off = w.replica(&[("DATABASE_URL", &wire.url)]).await;
    wire.go_silent_at_the_next_commit();
    let (stuck, next) = (user("stuck"), role("b", json!({"description": "new"})));
    let elsewhere = async {
        eventually("its claim", async || {
            (w.ground.db.count("claims").await == 1).then_some(())
        })
        .await;
        w.ensure(&next).await
    };

    let started = std::time::Instant::now();
    let (stuck, next) = tokio::join!(cut_off.ensure(&stuck), elsewhere);
    println!("it was free after {:.1?}", started.elapsed());

    stuck.refused(503, "unavailable");
    next.does("update");
    cut_off.ensure(&user("stuck")).await.does("join");
}

#[tokio::test]
async fn a_full_disk_makes_a_replica_unready_and_is_named() {
    let w = World::new().await;
    w.ground.db.execute(
        "create function no_room() returns event_trigger language plpgsql as 'begin raise disk_full; end';
         create event trigger full_disk on ddl_command_start execute function no_room()",
    ).await;
    assert_mentions(
        &w.get("/readyz").await.refused(503, "unavailable"),
        &["disk is full"],
    );

    w.ground.db.execute("drop event trigger full_disk").await;
    w.server.gets_ready().await;
}

#[tokio::test]
async fn history_is_pruned_after_an_operators_limit_and_by_nothing_else() {
    let w = World::with_clock("", &[]).await;
    w.ensure(&role("a", json!({}))).await.ok();
    w.advance(399 * DAY).await;
    w.ensure(&user("b")).await.ok();
    w.reconcile().await;
    w.advance(2 * DAY).await;
    w.reconcile().await;
    assert_eq!(
        w.items("/v1/events").await.each("action"),
        ["join", "create"]
    );

    let limited = w.replica(&[("ENSURED_HISTORY", "400d")]).await;
    limited.reconcile().await;

    assert_eq!(w.items("/v1/events").await.each("action"), ["join"]);
    w.ground
        .db
        .try_execute("delete from events")
        .await
        .unwrap_err();
    assert_mentions(
        &Server::refuses_to_start(&w.ground, &[("ENSURED_HISTORY", "90")]).await,
        &["at least 1d"],
    );
}
