//! `last_seen_at`, which is gathered in memory so that the usual plan waits for no write.

use std::collections::{HashMap, HashSet};
use std::sync::{Mutex, RwLock};
use std::time::Duration;

use uuid::Uuid;

use super::Service;
use ensured_core::base::error::Result;
use ensured_core::base::warning::{Warning, WarningCode};
use ensured_core::base::words;
use ensured_core::model::identity::{Dependent, Identity};
use ensured_core::records::record::Snapshot;
use ensured_core::records::request::Job;

const AT_MOST_EVERY: Duration = Duration::from_secs(60);

/// Long enough for `-target` and for a block that is switched off for a while.
const PASSED_OVER_AFTER: Duration = Duration::from_secs(7 * 24 * 3600);
const MOST_NAMED: usize = 5;

#[derive(Default)]
pub(super) struct Seen {
    unsaved: Mutex<HashSet<(Uuid, Dependent)>>,
    /// By consumer, as of a few seconds ago. It only warns, and so need not cost each plan a query.
    forgotten: RwLock<HashMap<String, Vec<Identity>>>,
}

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
                .unsaved
                .lock()
                .expect("no holder panics")
                .insert((record.id, request.dependent.clone()));
        }
        Ok(())
    }

    pub(super) async fn find_passed_over(&self) -> Result<()> {
        self.flush_seen().await?;
        self.store.mark_passed_over(PASSED_OVER_AFTER).await?;
        self.recall_forgotten().await
    }

    pub async fn recall_forgotten(&self) -> Result<()> {
        let mut by_consumer = HashMap::<_, Vec<_>>::new();
        for (consumer, identity) in self.store.forgotten().await? {
            by_consumer.entry(consumer).or_default().push(identity);
        }
        *self.seen.forgotten.write().expect("no holder panics") = by_consumer;
        Ok(())
    }

    /// Only a block hears it, as `sync` is no cure for a script.
    pub(super) fn forgotten_by(&self, job: &Job) -> Option<Warning> {
        let (all, consumer) = (
            self.seen.forgotten.read().expect("no holder panics"),
            &job.request.dependent.consumer,
        );
        let own = all
            .get(consumer.as_str())
            .filter(|_| job.request.holder.is_some())?;
        let mut named = Vec::from_iter(
            own.iter()
                .filter(|it| job.caller.grant.covers(it))
                .map(ToString::to_string),
        );
        named.sort();
        named.dedup();
        let some = words::some_of(&named[..named.len().min(MOST_NAMED)], named.len());
        (!named.is_empty()).then(|| {
            WarningCode::Forgotten.saying(format!(
                "{consumer} still holds {some} by a block that its runs no longer have, and what that declared stays in force. \
                 To release it: terraform show -json | ensured sync --apply"
            ))
        })
    }

    pub async fn flush_seen(&self) -> Result<()> {
        let seen = std::mem::take(&mut *self.seen.unsaved.lock().expect("no holder panics"));
        if seen.is_empty() {
            Ok(())
        } else {
            Ok(self.store.mark_seen(seen).await?)
        }
    }
}
