//! Replicas take turns at one resource.

use std::cell::Cell;

use futures_util::future::join_all;
use sqlx::{Connection, PgConnection};

use crate::harness::*;

const LAPSED: &str = "ensured_claims_lapsed_total";

#[tokio::test]
async fn no_claim_lapses_while_24_callers_join_one_role_on_two_replicas() {
    let w = World::new().await;
    let replicas = [&w.server, &w.replica(&[]).await];
    w.ensure(&role("first", json!({}))).await.ok();
    let keep_joining = async |caller: usize| {
        for number in 0..8 {
            let request = role(&format!("c{caller}-{number}"), json!({}));
            replicas[caller % 2].ensure(&request).await.does("join");
        }
    };

    join_all((0..24).map(keep_joining)).await;

    assert_eq!(w.dependents().await.len(), 1 + 24 * 8);
    for replica in replicas {
        let metrics = replica.get("/metrics").await.text;
        assert_mentions(&metrics, &[&format!("{LAPSED} 0\n")]);
    }
}

#[tokio::test]
async fn a_busy_replica_lets_another_have_its_turn() {
    let w = World::new().await;
    let (other, is_served) = (w.replica(&[]).await, Cell::new(false));
    w.ensure(&role("first", json!({}))).await.ok();
    let keep_busy = async |caller: usize| {
        for number in (0..).take_while(|_| !is_served.get()) {
            w.ensure(&user(&format!("c{caller}-{number}"))).await.ok();
        }
    };
    let waiting = async {
        for number in 0..3 {
            other
                .ensure(&user(&format!("w{number}")))
                .await
                .does("join");
        }
        is_served.set(true);
    };

    tokio::join!(join_all((0..8).map(keep_busy)), waiting);

    assert_eq!(other.metric(LAPSED).await, 0.0);
}

#[tokio::test]
async fn taking_over_a_lapsed_claim_is_counted() {
    let w = World::new().await;
    w.ensure(&role("a", json!({}))).await.ok();
    let left_by_the_dead = "insert into claims select key, gen_random_uuid(), now() from resources
        on conflict (key) do update set holder = excluded.holder, expires_at = now()";
    w.ground.db.execute(left_by_the_dead).await;

    w.ensure(&user("b")).await.does("join");

    assert_eq!(w.metric(LAPSED).await, 1.0);
}

#[tokio::test]
async fn a_claim_whose_row_is_locked_holds_up_no_other_and_is_given_back_later() {
    let w = World::new().await;
    let mut locker = PgConnection::connect(&w.ground.db.url).await.unwrap();
    w.aws.next(1, "CreateRole", Effect::Hang);
    let locking = async {
        w.aws.sees("CreateRole").await;
        let lock = sqlx::raw_sql("begin; select from claims for key share");
        lock.execute(&mut locker).await.unwrap();
        w.aws.heal();
    };
    let first = role("a", json!({}));
    tokio::join!(w.ensure(&first), locking).0.does("create");

    for consumer in ["a", "b"] {
        let other = published(consumer, consumer);
        w.ensure(&other).await.ok();
    }
    locker.close().await.unwrap();

    w.ensure(&user("b")).await.does("join");
    assert_eq!(w.metric(LAPSED).await, 0.0);
}
