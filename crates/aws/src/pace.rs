//! One AWS service's calls a second, shared out in turns.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::time::{Instant, sleep_until};

/// Calls that share one get one turn between them, however many they are.
pub type Queue = Arc<tokio::sync::Mutex<()>>;

/// Whose calls these are. Each sort takes what those before it leave, but waits only so long.
#[derive(Clone)]
pub enum Lane {
    /// A write, or a look that has begun.
    UnderWay(Queue),
    /// A request's look that has yet to begin.
    Asked(Queue),
    Background,
}

impl Lane {
    /// A queue of its own.
    pub fn alone() -> Self {
        Self::UnderWay(Queue::default())
    }
}

const ASKED_YIELDS_FOR: Duration = Duration::from_millis(500);
/// So that a flood of requests cannot stop the reconciler.
const BACKGROUND_YIELDS_FOR: Duration = Duration::from_secs(5);

pub(crate) struct Pace {
    each: Duration,
    /// How far ahead of the pace the calls may get.
    burst: Duration,
    /// When the calls that were booked so far would end, if they kept to the pace.
    ends_at: Mutex<Instant>,
    /// The locks are fair, and only the first of each queue waits for one.
    asked: tokio::sync::Mutex<()>,
    background: tokio::sync::Mutex<()>,
}

impl Pace {
    pub fn new(each: Duration, burst: Duration) -> Self {
        Self {
            each,
            burst: burst.max(each),
            ends_at: Instant::now().into(),
            asked: Default::default(),
            background: Default::default(),
        }
    }

    pub fn time_of(&self, calls: u32) -> Duration {
        self.each * calls
    }

    /// Waits until `calls` may go out together. Gives how many that is, which is at most half a burst.
    pub async fn book(&self, lane: &Lane, calls: u32) -> u32 {
        let calls = calls.min((self.burst.div_duration_f32(self.each) as u32 / 2).max(1));
        let (cost, none) = (self.time_of(calls), Duration::ZERO);
        let (queue, line, spare, yields_for) = match lane {
            Lane::UnderWay(queue) => (Some(queue), None, none, none),
            Lane::Asked(queue) => (Some(queue), Some(&self.asked), none, ASKED_YIELDS_FOR),
            Lane::Background => {
                let spare = (self.burst - cost) / 2;
                (None, Some(&self.background), spare, BACKGROUND_YIELDS_FOR)
            }
        };
        let mut places = Vec::new();
        for lock in queue.map(Arc::as_ref).into_iter().chain(line) {
            places.push(lock.lock().await);
        }
        let insists_at = Instant::now() + yields_for;
        loop {
            let (free_at, is_booked) = {
                let (mut ends_at, now) = (
                    self.ends_at.lock().expect("no holder panics"),
                    Instant::now(),
                );
                let after = (*ends_at).max(now) + cost;
                let free_at = now + (after - now).saturating_sub(self.burst);
                let is_booked = after + spare <= now + self.burst || insists_at <= now;
                if is_booked {
                    *ends_at = after;
                }
                (free_at, is_booked)
            };
            if !is_booked {
                sleep_until(insists_at.min(free_at + spare)).await;
                continue;
            }
            // A timer would round even no time up to a millisecond.
            if Instant::now() < free_at {
                sleep_until(free_at).await;
            }
            return calls;
        }
    }

    pub fn give_back(&self, calls: u32) {
        *self.ends_at.lock().expect("no holder panics") -= self.time_of(calls);
    }
}
