//! The requests that wait for a claim here, and the notifications by which replicas wake each other's.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use ensured_core::rules::askers::{Askers, Freed, Message, Verb};
use tokio::sync::Notify;
use tokio::time::sleep;
use uuid::Uuid;

use crate::keyed::Keyed;
use crate::store::pool::Pool;

pub const CHANNEL: &str = "ensured_claims";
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
    askers: Mutex<Askers>,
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

    pub(super) fn message(&self, verb: Verb, key: &str) -> String {
        let replica = self.replica;
        Message { verb, replica, key }.to_string()
    }

    pub fn hear(&self, text: &str, now: Instant) {
        let Some(message) = Message::read(text) else {
            return;
        };
        let line = self.of(message.key);
        let freed = line.askers().hear(self.replica, &message, now);
        match freed {
            Some(Freed::ForThisReplica) => line.freed.notify_waiters(),
            Some(Freed::ForAnother) => line.freed_for_another.notify_waiters(),
            None => {}
        }
    }
}

impl Line {
    fn askers(&self) -> MutexGuard<'_, Askers> {
        self.askers.lock().expect("no holder panics")
    }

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

    pub fn is_busy(&self) -> bool {
        Arc::strong_count(&self.tickets) > 1
    }

    pub fn pass_on(&self, key: &str, now: Instant) -> Option<String> {
        Some(self.askers().pass_on(key, self.is_busy(), now)?.to_string())
    }

    pub fn must_stand_back(&self) -> bool {
        self.askers().must_stand_back()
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
