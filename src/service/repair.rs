//! Putting everything that is in force back, on request.

use std::sync::Arc;

use ensured_client::wire::{RepairBody, Repaired};
use ensured_core::base::error::Result;
use ensured_core::procedures;
use ensured_core::records::access::Caller;

use super::Service;
use super::host::Host;

impl Service {
    pub async fn repair(
        self: &Arc<Self>,
        caller: Arc<Caller>,
        body: RepairBody,
    ) -> Result<Repaired> {
        let (account, region, dry_run) = (
            body.account.as_deref(),
            body.region.as_deref(),
            body.dry_run,
        );
        let (_, identity) = self.identify(&caller, &body.kind, &body.name, account, region)?;
        let Some(located) = self.locate_to_tidy(&caller, &identity, "repair").await? else {
            return Ok(Repaired {
                dry_run,
                ..Default::default()
            });
        };
        self.detached(|service| async move {
            let host = Host::at(&service, &located, &caller).claim().await?;
            let (record, mut repair) = procedures::plan_repair(&host).await?;
            let aws = host.aws().await?.1;
            if let Some(detachments) = &repair.detachments {
                Box::pin(service.guard_detachments(&caller, &located, detachments, Some(aws)))
                    .await?;
            }
            let before = record
                .object()
                .map(|it| it.values.clone())
                .unwrap_or_default();
            let after = before.after(located.kind.schema(), &repair.changes);
            let passed = service.newly_passed(&located, &before, &after).await?;
            passed
                .iter()
                .try_for_each(|it| caller.require_resource(it))?;
            Box::pin(service.guard_passed(&caller, &located, &passed, Some(aws))).await?;
            let review = service
                .review_tidying(&caller, &located, &record, &repair.changes, aws)
                .await?;
            if !dry_run {
                let repairing = procedures::repair(&host, &caller, record, &repair.changes);
                repair.warnings.extend(repairing.await?);
            }
            Ok(Repaired {
                dry_run,
                changes: repair.changes,
                review,
                warnings: repair.warnings,
            })
        })
        .await
    }
}
