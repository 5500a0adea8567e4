//! The reconciler's passes, and what an operator asks of the service's health.

use std::sync::Arc;
use std::time::Duration;

use ensured_aws::{Lane, Stopwatch};
use ensured_client::wire::Reconciled;
use ensured_core::base::error::{Code, Result};
use ensured_core::model::identity::Identity;
use ensured_core::procedures;
use ensured_core::procedures::Commit;
use ensured_core::records::access::Caller;
use ensured_core::records::record::Record;
use ensured_core::rules::look;
use futures_util::StreamExt;

use super::Service;
use super::host::Host;

const AT_ONCE: usize = 4;
/// How many calls a look that AWS refuses counts as.
const REFUSED_LOOK: usize = 4;
/// Something that was kept, or failed, is looked at again after this many intervals.
const RETRY_INTERVALS: u32 = 5;

impl Service {
    /// The configured accounts, and those that once were: their resources must not look checked.
    pub async fn accounts_to_reconcile(&self) -> Result<Vec<String>> {
        let former = self
            .store
            .callers()
            .await?
            .into_keys()
            .filter(|name| !self.config.accounts.contains_key(name));
        Ok(self.config.accounts.keys().cloned().chain(former).collect())
    }

    /// A pass that someone asked for takes no notice of when things were last looked at.
    pub async fn reconcile(
        self: &Arc<Self>,
        account: &str,
        is_asked_for: bool,
    ) -> Result<Reconciled> {
        let (store, settings) = (&self.store, &self.settings);
        let started = store.now().await?;
        let paused = store.deletions_paused().await?;
        let cutoff = settings
            .grace
            .0
            .filter(|_| !paused)
            .map(|grace| started - grace);
        let retry_after = settings.reconcile_interval * RETRY_INTERVALS;
        let mut due = store
            .due(account, cutoff, retry_after, is_asked_for)
            .await?;
        if is_asked_for {
            let unsettled = store.unsettled(account, Duration::ZERO, true).await?;
            due.retain(|identity| !unsettled.contains(identity));
            due.extend(unsettled);
        }
        let mut done = Reconciled {
            tended: due.len(),
            observed: 0,
        };
        self.reconcile_each(due).await;

        // Those that failed come first, so that their finding ends soon after its cause.
        let stale_before = if is_asked_for {
            started
        } else {
            started - settings.max_age.max(settings.reconcile_interval)
        };
        let mut calls = 0;
        for is_retry in [true, false] {
            while calls < settings.drift_budget && !self.stopping.is_cancelled() {
                let next = match is_retry {
                    true => store.next_to_retry(account, started).await?,
                    false => store.next_to_check(account, stale_before).await?,
                };
                let Some(identity) = next else { break };
                let checked = self.check_drift(&identity, Lane::Background).await;
                let warn = |error: &_| tracing::warn!(resource = %identity, %error, "cannot look for drift");
                match checked.inspect_err(warn) {
                    Ok(spent) => (calls, done.observed) = (calls + spent, done.observed + 1),
                    // The others may be refused too, and their teams are told only once they were tried.
                    Err(error) if error.code == Code::CloudRefused && !is_retry => {
                        calls += REFUSED_LOOK
                    }
                    Err(_) => break,
                }
            }
        }
        Ok(done)
    }

    /// Ends unfinished writes, and looks for those that have landed late.
    pub async fn settle(self: &Arc<Self>, account: &str) -> Result<()> {
        let retry_after = self.settings.reconcile_interval / 3;
        self.reconcile_each(self.store.unsettled(account, retry_after, false).await?)
            .await;
        Ok(())
    }

    async fn reconcile_each(self: &Arc<Self>, due: Vec<Identity>) {
        let reconcile = |identity| async move {
            if let Err(error) = self.reconcile_one(&identity).await {
                tracing::warn!(resource = %identity, %error, "cannot finish or collect");
            }
        };
        futures_util::stream::iter(due)
            .take_until(self.stopping.cancelled())
            .for_each_concurrent(AT_ONCE, reconcile)
            .await;
    }

    async fn reconcile_one(self: &Arc<Self>, identity: &Identity) -> Result<()> {
        let located = self.locate(identity).await?;
        Box::pin(procedures::reconcile(
            &Host::at(self, &located, &Caller::reconciler())
                .claim()
                .await?,
        ))
        .await
    }

    /// Gives the number of AWS calls that it took.
    pub(super) async fn check_drift(&self, identity: &Identity, lane: Lane) -> Result<usize> {
        let load = || self.store.snapshot(&identity.key, None);
        let turn = self
            .turn_to_look(identity, &load().await?, lane, &Stopwatch::default())
            .await;
        Ok(self
            .observe_and_save(identity, load().await?, turn, &Stopwatch::default())
            .await?
            .1)
    }

    /// The published values whose probe is due. Each is put off by `again_after`.
    pub async fn due_probes(&self, again_after: Duration) -> Result<Vec<Record>> {
        let mut due = Vec::new();
        for key in self.store.due_probes(again_after).await? {
            due.extend(self.store.snapshot(&key, None).await?.record);
        }
        Ok(due)
    }

    /// Records what a probe found, unless the record has changed since.
    pub async fn settle_probe(&self, probed: &Record, outcome: Result<(), String>) -> Result<()> {
        let Some((record, event)) = look::probed(probed, outcome) else {
            return Ok(());
        };
        let key = &record.identity.key;
        let claim = self.claim(key).await?;
        let current = self.store.snapshot(key, None).await?.record;
        if current
            .is_none_or(|current| current.id != probed.id || current.revision != probed.revision)
        {
            return Ok(());
        }
        let commit = Commit {
            announces: record.status().is_usable(),
            ..Commit::of(&record).with(event)
        };
        self.commit(Some(&claim), commit, true).await
    }

    pub async fn sweep(&self) -> Result<()> {
        if let Some(age) = self.settings.history.0 {
            self.store.prune_events(age).await?;
        }
        self.find_passed_over().await?;
        self.store
            .sweep_proofs(chrono::Utc::now() - super::PROOF_LASTS)
            .await?;
        self.store.sweep_deliveries(&self.webhook_names()).await?;
        self.store.sample_names().await?;
        self.store.sweep().await?;
        self.tell_of_lasting().await
    }

    pub async fn check_database(&self) -> Result<()> {
        Ok(self.store.check_writable().await?)
    }

    /// Open and idle connections.
    pub fn pool_usage(&self) -> (u32, usize) {
        self.store.pool_usage()
    }
}
