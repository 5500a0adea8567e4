//! The time that AWS takes, without that in the registry's own queues.

use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// How often a waiter looks at a stopwatch that stands.
const GLANCE: Duration = Duration::from_millis(50);

#[derive(Clone, Default)]
pub struct Stopwatch(Arc<Mutex<Count>>);

#[derive(Default)]
struct Count {
    /// It runs while this is above zero.
    busy: i32,
    since: Option<Instant>,
    earlier: Duration,
}

/// Undoes a start or a pause when it is dropped.
pub struct Held(Stopwatch, i32);

impl Drop for Held {
    fn drop(&mut self) {
        self.0.add(-self.1);
    }
}

impl Stopwatch {
    pub fn run(&self) -> Held {
        self.add(1);
        Held(self.clone(), 1)
    }

    pub(crate) fn pause(&self) -> Held {
        self.add(-1);
        Held(self.clone(), -1)
    }

    /// Gives the time so far.
    fn add(&self, busy: i32) -> Duration {
        let mut count = self.0.lock().expect("no holder panics");
        let lap = count.since.map_or(Duration::ZERO, |since| since.elapsed());
        (count.earlier, count.busy) = (count.earlier + lap, count.busy + busy);
        count.since = (count.busy > 0).then(Instant::now);
        count.earlier
    }

    /// `None` if it runs for `limit` before `work` ends.
    pub async fn within<T>(&self, limit: Duration, work: impl Future<Output = T>) -> Option<T> {
        let (mut work, end) = (pin!(work), self.add(0) + limit);
        loop {
            let left = end.checked_sub(self.add(0))?;
            if let Ok(done) = tokio::time::timeout(left.max(GLANCE), &mut work).await {
                return Some(done);
            }
        }
    }
}
