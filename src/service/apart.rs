//! Judging policies, away from the threads that answer requests.

use ensured_core::model::kind::Kind;
use ensured_core::model::schema::Field;
use tokio::sync::Semaphore;

/// One permit for each core, so that a flood of large policies waits here and takes no more memory.
pub(super) struct Apart(Semaphore);

impl Apart {
    pub fn new() -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Self(Semaphore::new(cores))
    }

    /// Another thread takes over this one's requests meanwhile.
    pub async fn run<T>(&self, kind: &dyn Kind, work: impl FnOnce() -> T) -> T {
        if !kind.schema().fields.iter().any(Field::is_policy) {
            return work();
        }
        let _permit = self.0.acquire().await;
        tokio::task::block_in_place(work)
    }
}
