//! Waiting for a resource. A waiter holds no connection: it sleeps until it is woken, or a timer.

use std::time::Duration;

use tokio::time::{Instant, sleep_until};

use super::Service;
use ensured_core::base::error::{Code, Result};
use ensured_core::model::identity::Identity;

/// A notification is lost when the listening connection is, so waiters also look for themselves.
const LOOK_EVERY: Duration = Duration::from_secs(3);

impl Service {
    /// Repeats `attempt` for as long as it answers "not yet", up to `wait`.
    /// It is told whether its answer is the last.
    pub(super) async fn waiting<T, F>(
        &self,
        identity: &Identity,
        wait: Duration,
        attempt: impl Fn(bool) -> F,
    ) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        if wait.is_zero() {
            return attempt(true).await;
        }
        let (waker, deadline) = (self.wakers.get(&identity.key), Instant::now() + wait);
        let mut place = None;
        loop {
            // Made before the attempt, so that an announcement during it is not missed.
            let woken = waker.notified();
            let is_last = Instant::now() >= deadline;
            let mut last = match Box::pin(attempt(is_last)).await {
                Err(error) if error.is_not_yet() => error,
                outcome => return outcome,
            };
            if is_last {
                last.detail = format!(
                    "Waited {} for {identity} in vain. Last seen: {}",
                    humantime::format_duration(wait),
                    last.detail
                );
                return Err(last);
            }
            if place.is_none() {
                let full = |_| {
                    Code::RateLimited.because(format!(
                        "{} requests are already waiting.",
                        self.settings.max_waiters
                    ))
                };
                place = Some(self.waiters.try_acquire().map_err(full)?);
            }
            let next_look = Instant::now() + LOOK_EVERY.mul_f64(rand::random_range(0.75..1.25));
            tokio::select! {
                () = woken => {}
                () = sleep_until(deadline.min(next_look)) => {}
                () = self.stopping.cancelled() => return Err(Code::Unavailable.because("This replica is shutting down.")),
            }
        }
    }

    pub fn waiter_count(&self) -> usize {
        self.settings.max_waiters as usize - self.waiters.available_permits()
    }

    /// Wakes this replica's waiters for what any replica announces. It never returns.
    pub async fn relay_announcements(&self) {
        loop {
            let _ = self
                .store
                .listen(|key| self.wakers.get(key).notify_waiters())
                .await;
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    }
}
