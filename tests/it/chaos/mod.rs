//! Three replicas and 24 consumers on six shared documents, while everything fails.
//!
//! The seed fixes what each consumer and each source of faults does next, but not how they interleave.

mod consumers;
mod faults;
mod judge;

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use rand::prelude::*;

use crate::harness::*;
use consumers::Consumer;
use faults::Fleet;
use judge::Judge;

const CONSUMERS: usize = 24;
const REPLICAS: usize = 3;

/// What the consumers and the sources of faults share.
struct Round {
    seed: u64,
    aws: Proxy,
    documents: Vec<Document>,
    judge: Arc<Mutex<Judge>>,
    /// The replicas that a load balancer would send requests to.
    serving: Mutex<[Option<Api>; REPLICAS]>,
    is_over: Mutex<bool>,
}

impl Round {
    fn dice(&self, player: usize) -> StdRng {
        StdRng::seed_from_u64(self.seed.wrapping_mul(1000).wrapping_add(player as u64))
    }

    fn judge(&self) -> std::sync::MutexGuard<'_, Judge> {
        self.judge.lock().unwrap()
    }

    fn goes_on(&self) -> bool {
        !*self.is_over.lock().unwrap()
    }

    fn any_replica(&self, dice: &mut StdRng) -> Api {
        let serving = self.serving.lock().unwrap();
        serving.iter().flatten().choose(dice).unwrap().clone()
    }

    /// Has the judge see each document after each write to it.
    fn watch(&self) {
        let reads: Vec<_> = self.documents.iter().map(|it| it.read).collect();
        self.aws.keep_history(&reads);
        let (documents, judge) = (self.documents.clone(), self.judge.clone());
        self.aws.watch_writes(move |landing| {
            let is_written = |it: &Document| it.service == landing.call.service;
            let index = documents.iter().position(is_written).unwrap();
            let (document, judge) = (documents[index].clone(), judge.clone());
            Box::pin(async move {
                let marks = document.marks().await;
                judge.lock().unwrap().landed(index, &landing, marks);
            })
        });
    }
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |typed| typed.parse().expect(name))
}

async fn pause(dice: &mut StdRng, milliseconds: std::ops::Range<u64>) {
    tokio::time::sleep(Duration::from_millis(dice.random_range(milliseconds))).await;
}

/// A late write that no later apply can mend: each document's first lands after its second.
async fn end_with_late_writes(round: &Round, consumers: &mut [Consumer<'_>]) {
    let (firsts, rest) = consumers.split_at_mut(round.documents.len());
    let on_each = firsts.iter_mut().zip(rest).zip(&round.documents);
    join_all(on_each.map(async |((first, second), document)| {
        round.aws.next(1, document.write, Effect::Late);
        first.declare().await;
        second.declare().await;
    }))
    .await;
    round.aws.land_late_writes().await;
}

async fn play(has_late_writes: bool) {
    let seed = setting("ENSURED_CHAOS_SEED", 1);
    let length = Duration::from_secs(setting("ENSURED_CHAOS_SECONDS", 10));
    let mut fleet = Fleet::new().await;
    let aws = fleet.ground.aws.clone();
    let round = Round {
        seed,
        documents: join_all(Document::KINDS.map(|kind| Document::of(&aws, kind))).await,
        aws,
        judge: Arc::default(),
        serving: Mutex::default(),
        is_over: Mutex::default(),
    };
    fleet.start(&round).await;
    round.watch();
    // Their entries stay throughout, so that no resource comes and goes.
    let founders = CONSUMERS..CONSUMERS + round.documents.len();
    join_all(founders.map(async |number| Consumer::new(&round, number).declare().await)).await;
    let mut consumers = Vec::from_iter((0..CONSUMERS).map(|it| Consumer::new(&round, it)));

    tokio::join!(
        join_all(consumers.iter_mut().map(Consumer::keep_changing)),
        faults::disturb_aws(&round, has_late_writes),
        fleet.disturb(&round, length),
    );
    round.aws.heal();
    if has_late_writes {
        end_with_late_writes(&round, &mut consumers).await;
    }

    // Nothing is applied from here on.
    let quiet_since = Instant::now();
    while !round.judge().is_all_right() && quiet_since.elapsed() < judge::MENDED_WITHIN {
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    for (index, document) in round.documents.iter().enumerate() {
        let marks = document.marks().await;
        round.judge().see_the_end(index, marks);
    }
    let judge = round.judge();
    println!("seed {seed}, late writes: {has_late_writes}\n{judge}");
    judge.assert_nothing_broke();
    assert!(!has_late_writes || judge.has_seen_a_mending());
}

#[tokio::test(flavor = "multi_thread")]
async fn no_acknowledged_entry_is_ever_off() {
    play(false).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn late_writes_are_mended_within_a_minute_with_no_apply() {
    play(true).await;
}
