//! Who waits for a claim, here and on other replicas.
//!
//! Replicas tell each other by notifications. Those only say when to try: the row decides, and a
//! waiter that hears nothing still looks for itself.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tokio::sync::Notify;
use tokio::time::sleep;
use uuid::Uuid;

use crate::keyed::Keyed;
use crate::store::pool::Pool;

pub const CHANNEL: &str = "ensured_claims";
/// A replica that has waited this long goes before the holder's own queue. Passing the claim on
/// after every request would cost a busy resource much of its rate.
const GOES_FIRST_AFTER: Duration = Duration::from_millis(250);
/// A waiter asks again at each look, so one that is silent for this long has gone.
const GONE_AFTER: Duration = Duration::from_millis(750);
/// For the replica that is to come next. It may have died, or its caller may have hung up.
pub(super) const HEAD_START: Duration = Duration::from_millis(50);
/// In milliseconds. Nobody announces a lapse, and a notification may be lost.
const LOOK_EVERY: Range<u64> = 200..300;

/// The lines of one replica, by their claim's key.
pub struct Lines {
    replica: Uuid,
    all: Keyed<Line>,
}

#[derive(Default)]
pub(super) struct Line {
    /// Only its holder asks Postgres for the claim.
    pub turn: Arc<tokio::sync::Mutex<()>>,
    /// Each request that waits for the turn holds a clone.
    pub tickets: Arc<()>,
    freed: Notify,
    freed_for_another: Notify,
    is_passed_on: AtomicBool,
    /// The first to ask comes first.
    others: Mutex<Vec<Asker>>,
}

struct Asker {
    replica: Uuid,
    since: Instant,
    heard: Instant,
}

impl Lines {
    pub fn new() -> Self {
        Self {
            replica: Uuid::new_v4(),
            all: Keyed::default(),
        }
    }

    pub(super) fn of(&self, key: &str) -> Arc<Line> {
        self.all.get(key)
    }

    pub(super) fn asking_for(&self, key: &str) -> String {
        format!("ask {} {key}", self.replica)
    }

    pub(super) fn having_taken(&self, key: &str) -> String {
        format!("took {} {key}", self.replica)
    }

    pub fn hear(&self, message: &str, now: Instant) {
        let mut words = message.splitn(3, ' ');
        let (Some(verb), Some(Ok(replica)), Some(key)) = (
            words.next(),
            words.next().map(Uuid::parse_str),
            words.next(),
        ) else {
            return;
        };
        let line = self.of(key);
        let mut others = line.others.lock().expect("no holder panics");
        others.retain(|other| now - other.heard < GONE_AFTER);
        match verb {
            "ask" if replica != self.replica => {
                match others.iter_mut().find(|other| other.replica == replica) {
                    Some(known) => known.heard = now,
                    None => others.push(Asker {
                        replica,
                        since: now,
                        heard: now,
                    }),
                }
            }
            "free" if replica == self.replica || replica.is_nil() => line.freed.notify_waiters(),
            "free" => {
                others.retain(|other| other.replica != replica);
                line.freed_for_another.notify_waiters();
            }
            "took" => others.retain(|other| other.replica != replica),
            _ => {}
        }
    }
}

impl Line {
    /// Ends when the claim is worth another attempt. It hears from now on, even before it is awaited.
    pub fn next_chance(&self) -> impl Future<Output = ()> {
        let (freed, for_another) = (self.freed.notified(), self.freed_for_another.notified());
        async move {
            let next_look = Duration::from_millis(rand::random_range(LOOK_EVERY));
            tokio::select! {
                () = freed => {}
                () = async { for_another.await; sleep(HEAD_START).await } => {}
                () = sleep(next_look) => {}
            }
        }
    }

    /// Decides who follows a holder, and gives the message for the others unless it is this replica.
    pub fn pass_on(&self, key: &str, now: Instant) -> Option<String> {
        let others = self.others.lock().expect("no holder panics");
        let first = others.iter().find(|other| now - other.heard < GONE_AFTER);
        if Arc::strong_count(&self.tickets) > 1 {
            first.filter(|first| now - first.since >= GOES_FIRST_AFTER)?;
            self.is_passed_on.store(true, Ordering::Relaxed);
        }
        let next = first.map_or(Uuid::nil(), |first| first.replica);
        Some(format!("free {next} {key}"))
    }

    /// Whether the last holder has promised the claim to another replica. It says so once.
    pub fn must_stand_back(&self) -> bool {
        self.is_passed_on.swap(false, Ordering::Relaxed)
    }
}

pub(super) async fn tell(pool: &Pool, messages: &[String]) -> sqlx::Result<()> {
    let telling = sqlx::query!(
        "select from unnest($2::text[]) message, pg_notify($1, message)",
        CHANNEL,
        messages
    );
    telling.execute(pool).await.map(drop)
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    const KEY: &str = "a key";

    fn is_woken(lines: &Lines, message: &str) -> bool {
        let line = lines.of(KEY);
        let freed = line.freed.notified();
        lines.hear(message, Instant::now());
        freed.now_or_never().is_some()
    }

    #[test]
    fn a_busy_replica_passes_the_claim_to_the_one_that_has_waited_longest() {
        let ([busy, early, late], start) = ([(); 3].map(|()| Lines::new()), Instant::now());
        let line = busy.of(KEY);
        let _queued = line.tickets.clone();
        for asker in [&busy, &early, &late, &early] {
            busy.hear(&asker.asking_for(KEY), start);
        }
        assert_eq!(line.pass_on(KEY, start), None);
        assert!(!line.must_stand_back());

        let message = line.pass_on(KEY, start + GOES_FIRST_AFTER).unwrap();

        assert!(line.must_stand_back() && !line.must_stand_back());
        assert!(is_woken(&early, &message) && !is_woken(&late, &message));
        busy.hear(&message, start + GOES_FIRST_AFTER);
        let message = line.pass_on(KEY, start + GOES_FIRST_AFTER).unwrap();
        assert!(is_woken(&late, &message));
    }

    #[test]
    fn a_replica_that_has_stopped_asking_is_not_waited_for() {
        let ([busy, gone], start) = ([(); 2].map(|()| Lines::new()), Instant::now());
        let line = busy.of(KEY);
        let _queued = line.tickets.clone();
        busy.hear(&gone.asking_for(KEY), start);

        assert_eq!(line.pass_on(KEY, start + GONE_AFTER), None);
        busy.hear(&gone.having_taken(KEY), start);
        assert_eq!(line.pass_on(KEY, start + GOES_FIRST_AFTER), None);
    }

    #[test]
    fn an_idle_replica_wakes_even_a_waiter_that_it_has_not_heard() {
        let message = Lines::new().of(KEY).pass_on(KEY, Instant::now()).unwrap();

        assert!(is_woken(&Lines::new(), &message));
    }
}
