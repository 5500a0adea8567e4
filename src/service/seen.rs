//! `last_seen_at`, which is gathered in memory so that the usual plan waits for no write.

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
    pub(super) async fn note_seen(&self, job: &Job, snapshot: &Snapshot) -> Result<()> {
        let Some((record, dependency)) = snapshot.record.as_ref().zip(snapshot.dependency.as_ref())
        else {
            return Ok(());
        };
        // This one cannot wait, as the apply that follows decides by it.
        let request = &job.request;
        if let Some(holder) = request
            .holder
            .as_ref()
            .filter(|it| dependency.unseen.contains(it))
        {
            Box::pin(
                self.store
                    .mark_holder_seen(record.id, &request.dependent, holder),
            )
            .await?;
        }
        if snapshot
            .last_seen_at
            .is_some_and(|at| snapshot.now > at + AT_MOST_EVERY)
        {
            self.seen
                .0
                .lock()
                .expect("no holder panics")
                .insert((record.id, request.dependent.clone()));
        }
        Ok(())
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
