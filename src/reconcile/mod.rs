//! Background work. Each loop wakes by a timer and reads the records afresh, on any replica.

mod probes;
mod webhooks;

use std::sync::Arc;
use std::time::Duration;

use crate::service::Service;
use ensured_client::wire::Reconciled;
use ensured_core::base::error::Result;

/// Unfinished writes are seen to this many times in each interval.
const SETTLINGS: u32 = 6;

pub async fn start(service: &Arc<Service>) -> anyhow::Result<()> {
    if !service.config.webhooks.is_empty() {
        let senders = Arc::new(webhooks::Senders::new(service)?);
        every(service, webhooks::EVERY, move |service| {
            senders.clone().send_due(service)
        });
    }
    // A loop for each account, so that a broken one holds up no other.
    for account in service.accounts_to_reconcile().await? {
        let settled = account.clone();
        every(
            service,
            service.settings.reconcile_interval / SETTLINGS,
            move |service| {
                let account = settled.clone();
                async move { service.settle(&account).await }
            },
        );
        every(
            service,
            service.settings.reconcile_interval,
            move |service| {
                let account = account.clone();
                async move { service.reconcile(&account, false).await.map(drop) }
            },
        );
    }
    every(service, Duration::from_secs(10), |service| async move {
        service.beat().await
    });
    every(service, probes::EVERY, |service| async move {
        probes::run_due(&service).await
    });
    every(service, Duration::from_secs(2), |service| async move {
        service.flush_seen().await?;
        service.recall_forgotten().await
    });
    every(service, Duration::from_secs(2), |service| async move {
        // One whose take-off hangs must not hold up those that end later.
        service
            .tasks
            .clone()
            .spawn(async move { service.end_runs().await });
        Ok(())
    });
    every(service, Duration::from_secs(600), |service| async move {
        service.sweep().await
    });
    let listening = service.clone();
    tokio::spawn(async move {
        listening
            .stopping
            .run_until_cancelled(listening.relay_announcements())
            .await
    });
    Ok(())
}

fn every<F>(
    service: &Arc<Service>,
    interval: Duration,
    work: impl Fn(Arc<Service>) -> F + Send + 'static,
) where
    F: Future<Output = Result<()>> + Send,
{
    let service = service.clone();
    service.tasks.clone().spawn(async move {
        while service
            .stopping
            .run_until_cancelled(tokio::time::sleep(interval))
            .await
            .is_some()
        {
            if let Err(error) = work(service.clone()).await {
                tracing::warn!(%error, "background work failed, and will be tried again");
            }
        }
    });
}

/// One pass over every account, now.
pub async fn run_now(service: &Arc<Service>) -> Result<Reconciled> {
    service.end_runs().await?;
    let accounts = service.accounts_to_reconcile().await?;
    let passes = accounts
        .iter()
        .map(|account| service.reconcile(account, true));
    let mut all = Reconciled::default();
    for outcome in futures_util::future::join_all(passes).await {
        let done = outcome?;
        all.tended += done.tended;
        all.observed += done.observed;
    }
    service.sweep().await?;
    Ok(all)
}
