//! `last_seen_at`, which is gathered in memory so that a plan never waits for a write.

use std::collections::HashSet;
use std::sync::Mutex;
use std::time::Duration;

use uuid::Uuid;

use super::Service;
use ensured_core::base::error::Result;
use ensured_core::model::identity::Dependent;
use ensured_core::records::record::Snapshot;
use ensured_core::records::request::Job;

const AT_MOST_EVERY: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(super) struct Seen(Mutex<HashSet<(Uuid, Dependent)>>);

impl Service {
    pub(super) fn note_seen(&self, job: &Job, snapshot: &Snapshot) {
        if let Some(record) = &snapshot.record
            && snapshot
                .last_seen_at
                .is_some_and(|at| snapshot.now > at + AT_MOST_EVERY)
        {
            self.seen
                .0
                .lock()
                .expect("no holder panics")
                .insert((record.id, job.request.dependent.clone()));
        }
    }

    pub async fn flush_seen(&self) -> Result<()> {
        let seen = std::mem::take(&mut *self.seen.0.lock().expect("no holder panics"));
        if seen.is_empty() {
            Ok(())
        } else {
            Ok(self.store.mark_seen(seen).await?)
        }
    }
}
