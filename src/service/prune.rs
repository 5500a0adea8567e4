//! Taking released parts off on request.

use std::sync::Arc;

use ensured_client::wire::{PruneBody, Pruned};
use ensured_core::base::error::Result;
use ensured_core::procedures;
use ensured_core::records::access::{Caller, Permission};
use ensured_core::report::review::Review;

use super::Service;
use super::host::Host;

impl Service {
    pub async fn prune(self: &Arc<Self>, caller: Arc<Caller>, body: PruneBody) -> Result<Pruned> {
        let (kind, identity) = self.identify(
            &caller,
            &body.kind,
            &body.name,
            body.account.as_deref(),
            body.region.as_deref(),
        )?;
        caller.require_resource(&identity)?;
        // Even a preview takes the resource's claim, and looks at AWS.
        caller.require(Permission::Write, format_args!("prune {identity}"))?;
        let record = self.registered(&identity, false).await?;
        if record.aws_id.is_none() {
            return Ok(Pruned {
                dry_run: body.dry_run,
                ..Default::default()
            });
        }
        let located = self.locate(&record.identity).await?;
        self.detached(|service| async move {
            let host = Host::at(&service, &located, &caller).claim().await?;
            let (record, prune) = procedures::plan_prune(&host, &body.parts).await?;
            let changes = &prune.expiry.removals;
            if changes
                .iter()
                .any(|change| change.reaches_users(kind.schema()))
            {
                let aws = host.aws().await?.1;
                Box::pin(service.authorize_reach(&caller, &located, record.object(), Some(aws)))
                    .await?;
            }
            if !body.dry_run {
                procedures::prune(&host, &caller, &record, &prune).await?;
            }
            let reach = service
                .others(&caller, &record.identity, &[record.id], None)
                .await?;
            let before = record.object().filter(|_| !changes.is_empty());
            Ok(Pruned {
                dry_run: body.dry_run,
                parts: prune.parts.iter().map(ToString::to_string).collect(),
                review: before.map(|before| {
                    Review::of(kind, &before.values, changes)
                        .text(reach.map(|reach| reach.in_full()).as_deref())
                }),
                changes: changes.clone(),
                warnings: prune.warnings,
            })
        })
        .await
    }
}
