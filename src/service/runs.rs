//! Completing the releases of a run of Terraform, once it has ended or has fallen silent.

use std::sync::Arc;
use std::time::Duration;

use ensured_client::wire::{Run, RunBody};
use ensured_core::base::error::Result;
use ensured_core::model::identity::{self, Consumer};
use ensured_core::procedures;
use ensured_core::records::access::{Caller, Permission};
use futures_util::StreamExt;

use super::Service;
use super::host::Host;
use super::observe::Located;
use crate::store::EndedRun;

/// With the take-off, within a minute of a kill.
pub(super) const LEASE: Duration = Duration::from_secs(45);
/// Nobody keeps a grant for ever with no dependency to show for it.
pub(super) const LONGEST: Duration = Duration::from_secs(6 * 3600);
const RETRY_AFTER: Duration = Duration::from_secs(10);
const AT_ONCE: usize = 8;

impl Service {
    pub async fn note_run(self: &Arc<Self>, caller: &Caller, body: RunBody) -> Result<Run> {
        caller.require(Permission::Use, "release dependencies")?;
        let run = identity::label("run", &body.run)?;
        let lease = if body.has_ended {
            Duration::ZERO
        } else {
            LEASE
        };
        let resources = self
            .store
            .set_end_of_run(&run, lease, LONGEST, &caller.grant)
            .await?;
        if body.has_ended {
            self.detached(|service| async move { service.end_runs().await })
                .await?;
        }
        Ok(Run { resources })
    }

    /// For a sync and a retire, which wait for no run.
    pub(super) async fn end_runs_of(self: &Arc<Self>, caller: &Caller, glob: &str) -> Result<()> {
        self.store.end_runs_of(glob, &caller.grant).await?;
        self.detached(|service| async move { service.end_runs().await })
            .await
    }

    pub async fn end_runs(self: &Arc<Self>) -> Result<()> {
        let end = |ended: EndedRun| async move {
            if let Err(error) = self.end_run(&ended).await {
                tracing::warn!(resource = ended.key, %error, "cannot complete a release yet");
            }
        };
        let ended = futures_util::stream::iter(self.store.ended_runs(RETRY_AFTER).await?);
        ended.for_each_concurrent(AT_ONCE, end).await;
        Ok(())
    }

    async fn end_run(self: &Arc<Self>, ended: &EndedRun) -> Result<()> {
        let Some(record) = self.store.snapshot(&ended.key, None).await?.record else {
            return Ok(self.store.drop_run(ended).await?);
        };
        let (located, caller) = (Located::on_record(&record.identity)?, Caller::reconciler());
        let host = Host::at(self, &located, &caller).claim().await?;
        let has_work =
            procedures::end_run(&host, &ended.run, &Consumer::read(&ended.consumer)?).await?;
        drop(host);
        if has_work {
            Box::pin(self.take_off(&caller, &record.identity)).await?;
        }
        Ok(self.store.drop_run(ended).await?)
    }
}
