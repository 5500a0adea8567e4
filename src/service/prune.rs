//! Taking released parts off on request.

use std::sync::Arc;

use ensured_aws::Session;
use ensured_client::wire::{PruneBody, Pruned};
use ensured_core::base::error::Result;
use ensured_core::model::change::Change;
use ensured_core::model::identity::Identity;
use ensured_core::procedures;
use ensured_core::records::access::{Caller, Permission};
use ensured_core::records::record::Record;
use ensured_core::report::review::Review;

use super::Service;
use super::host::Host;
use super::observe::Located;

impl Service {
    pub async fn prune(self: &Arc<Self>, caller: Arc<Caller>, body: PruneBody) -> Result<Pruned> {
        let (account, region) = (body.account.as_deref(), body.region.as_deref());
        let (_, identity) = self.identify(&caller, &body.kind, &body.name, account, region)?;
        let Some(located) = self.locate_to_tidy(&caller, &identity, "prune").await? else {
            return Ok(Pruned {
                dry_run: body.dry_run,
                ..Default::default()
            });
        };
        self.detached(|service| async move {
            let host = Host::at(&service, &located, &caller).claim().await?;
            let (record, mut prune) = procedures::plan_prune(&host, &body.parts).await?;
            let aws = host.aws().await?.1;
            let review = service
                .review_tidying(&caller, &located, &record, &prune.removals, aws)
                .await?;
            if !body.dry_run {
                let unfinished = procedures::prune(&host, &caller, &prune).await?;
                prune.warnings.extend(unfinished);
            }
            Ok(Pruned {
                dry_run: body.dry_run,
                parts: prune.parts.iter().map(ToString::to_string).collect(),
                review,
                changes: prune.removals,
                warnings: prune.warnings,
            })
        })
        .await
    }

    /// `None` for a resource that has nothing in AWS. Even a preview takes the claim and looks at AWS, and so needs `write`.
    pub(super) async fn locate_to_tidy(
        self: &Arc<Self>,
        caller: &Caller,
        identity: &Identity,
        verb: &str,
    ) -> Result<Option<Located>> {
        caller.require_resource(identity)?;
        caller.require(Permission::Write, format_args!("{verb} {identity}"))?;
        let record = self.registered(identity, false).await?;
        match record.aws_id {
            Some(_) => self.locate(&record.identity).await.map(Some),
            None => Ok(None),
        }
    }

    /// Refuses `changes` that reach beyond the caller's scope, and otherwise gives them in words.
    pub(super) async fn review_tidying(
        &self,
        caller: &Caller,
        located: &Located,
        record: &Record,
        changes: &[Change],
        aws: &Session,
    ) -> Result<Option<String>> {
        let Some(object) = record.object().filter(|_| !changes.is_empty()) else {
            return Ok(None);
        };
        if changes
            .iter()
            .any(|change| change.reaches_users(located.kind.schema()))
        {
            Box::pin(self.authorize_reach(caller, located, Some(object), Some(aws))).await?;
        }
        let reach = self
            .others(caller, &record.identity, &[record.id], None)
            .await?;
        let review = self
            .apart
            .run(located.kind, || {
                Review::of(located.kind, &object.values, changes)
            })
            .await;
        Ok(Some(
            review.text(reach.map(|reach| reach.in_full()).as_deref()),
        ))
    }
}
