//! Revoking parts, and freezing and thawing a resource.

use std::sync::Arc;

use ensured_client::wire::{FreezeBody, Frozen, RevokeBody, Revoked, ThawBody};
use ensured_core::base::error::{Error, Result};
use ensured_core::model::address::Key;
use ensured_core::model::identity::{self, Identity};
use ensured_core::procedures;
use ensured_core::records::access::Caller;
use ensured_core::records::record::Record;
use ensured_core::rules::incident;

use super::Service;
use super::host::Host;
use super::observe::Located;

impl Service {
    /// Judged before the claim too, so that a token which may not act holds up nobody.
    async fn owned_record(
        &self,
        caller: &Caller,
        identity: &Identity,
        verb: &str,
    ) -> Result<Record> {
        caller.require_resource(identity)?;
        let record = self.registered(identity, false).await?;
        incident::require_owner(caller, &record, verb)?;
        Ok(record)
    }

    pub async fn revoke(
        self: &Arc<Self>,
        caller: Arc<Caller>,
        body: RevokeBody,
    ) -> Result<Revoked> {
        let (account, region) = (body.account.as_deref(), body.region.as_deref());
        let (kind, identity) = self.identify(&caller, &body.kind, &body.name, account, region)?;
        let reason = body
            .reason
            .map(|it| identity::label("reason", &it))
            .transpose()?;
        let record = self
            .owned_record(&caller, &identity, "revoke a part of")
            .await?;
        if !kind.schema().is_in_aws() {
            return Err(Error::invalid(
                "kind",
                "published values have no parts to revoke.",
            ));
        }
        let located = self.locate(&record.identity).await?;
        self.detached(|service| async move {
            let host = Host::at(&service, &located, &caller).claim().await?;
            let record = procedures::look_at_registered(&host).await?;
            let others = service
                .store
                .other_owners_keys(record.id, &caller.grant)
                .await?;
            let is_anothers = |key: &Key| others.iter().any(|it| **it == **key);
            let place = (kind, &*located.account);
            let decide = || incident::revoke(place, &caller, &record, &body.parts, is_anothers);
            let revocation = service.apart.run(kind, decide).await?;
            let aws = host.aws().await?.1;
            if let Some(detachments) = &revocation.detachments {
                Box::pin(service.guard_detachments(&caller, &located, detachments, Some(aws)))
                    .await?;
            }
            let review = service
                .review_tidying(&caller, &located, &record, &revocation.removals, aws)
                .await?;
            let warnings = match body.dry_run {
                true => Vec::new(),
                false => procedures::revoke(&host, &caller, &revocation, reason.as_deref()).await?,
            };
            Ok(Revoked {
                dry_run: body.dry_run,
                parts: revocation.parts.iter().map(ToString::to_string).collect(),
                changes: revocation.removals,
                review,
                warnings,
            })
        })
        .await
    }

    pub async fn freeze(self: &Arc<Self>, caller: Arc<Caller>, body: FreezeBody) -> Result<Frozen> {
        let (account, region) = (body.account.as_deref(), body.region.as_deref());
        let (_, identity) = self.identify(&caller, &body.kind, &body.name, account, region)?;
        let reason = identity::label("reason", &body.reason)?;
        self.set_freeze(
            caller,
            &identity,
            Some(reason.trim_end_matches('.').to_owned()),
        )
        .await
    }

    pub async fn thaw(self: &Arc<Self>, caller: Arc<Caller>, body: ThawBody) -> Result<Frozen> {
        let (account, region) = (body.account.as_deref(), body.region.as_deref());
        let (_, identity) = self.identify(&caller, &body.kind, &body.name, account, region)?;
        self.set_freeze(caller, &identity, None).await
    }

    /// It waits for the claim, so no write is under way once it has answered.
    async fn set_freeze(
        self: &Arc<Self>,
        caller: Arc<Caller>,
        identity: &Identity,
        reason: Option<String>,
    ) -> Result<Frozen> {
        let verb = if reason.is_some() { "freeze" } else { "thaw" };
        let located =
            Located::on_record(&self.owned_record(&caller, identity, verb).await?.identity)?;
        self.detached(|service| async move {
            let host = Host::at(&service, &located, &caller).claim().await?;
            let record = match &reason {
                Some(reason) => procedures::freeze(&host, &caller, reason).await?,
                None => procedures::thaw(&host, &caller).await?,
            };
            let summary = match &record.freeze {
                Some(freeze) => format!("{} is frozen: {}", record.identity, freeze.reason),
                None => format!("{} is not frozen", record.identity),
            };
            Ok(Frozen {
                freeze: record.freeze,
                summary,
            })
        })
        .await
    }
}
