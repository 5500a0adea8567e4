//! Ending dependencies. A release stands whether or not AWS lets its parts come off.

use std::sync::Arc;
use std::time::Duration;

use ensured_client::wire::{ReleaseBody, Released};
use ensured_core::base::error::{Code, Error, Result};
use ensured_core::base::warning::{Warning, WarningCode};
use ensured_core::kinds;
use ensured_core::model::identity;
use ensured_core::model::identity::{Dependent, Identity};
use ensured_core::procedures;
use ensured_core::records::access::{Caller, Permission};
use ensured_core::report::review::Review;
use ensured_core::rules::release;
use ensured_core::rules::release::{Ending, Holders, InRun};

use super::Service;
use super::host::Host;
use super::observe::Located;
use super::runs::{LEASE, LONGEST};

/// Well within the minute that the modules wait for a release.
const TAKE_OFF_WITHIN: Duration = Duration::from_secs(30);

impl Service {
    pub(super) fn read_release(
        &self,
        caller: &Caller,
        consumer: &str,
        body: &ReleaseBody,
    ) -> Result<(Identity, Dependent, Option<String>)> {
        let (_, identity) = self.identify(
            caller,
            &body.kind,
            &body.name,
            body.account.as_deref(),
            body.region.as_deref(),
        )?;
        let holder = body
            .holder
            .as_ref()
            .map(|holder| identity::label("holder", holder))
            .transpose()?;
        Ok((
            identity,
            Dependent::new(consumer, body.via.as_deref())?,
            holder,
        ))
    }

    pub async fn release(
        self: &Arc<Self>,
        caller: Arc<Caller>,
        body: ReleaseBody,
    ) -> Result<Released> {
        let consumer = body
            .consumer
            .as_deref()
            .ok_or_else(|| Error::invalid("consumer", "is required."))?;
        let (identity, dependent, holder) = self.read_release(&caller, consumer, &body)?;
        caller.require_resource(&identity)?;
        if !body.dry_run {
            caller.require(Permission::Use, format_args!("release {identity}"))?;
        }
        if let Err(refusal) = caller.require_consumer(dependent.consumer.as_str()) {
            let Some(holder) = holder else {
                return Err(refusal);
            };
            let snapshot = self.store.snapshot(&identity.key, Some(&dependent)).await?;
            release::check_foreign_holder(&snapshot, &identity, &dependent, &holder, refusal)?;
            return Ok(Released {
                summary: format!("{dependent} has no such holder on {identity}"),
                ..Default::default()
            });
        }
        let going = holder.map_or(Holders::All, Holders::Only);
        if body.dry_run {
            return self
                .preview_release(&caller, &identity, &dependent, &going)
                .await;
        }
        let run = body
            .run
            .map(|run| identity::label("run", &run))
            .transpose()?;
        self.detached(|service| async move {
            let in_run = run.as_deref().map(|run| InRun {
                run,
                is_replaced: body.is_replaced,
            });
            service
                .release_one(&caller, &identity, &dependent, &going, in_run)
                .await
        })
        .await
    }

    async fn preview_release(
        &self,
        caller: &Caller,
        identity: &Identity,
        dependent: &Dependent,
        going: &Holders,
    ) -> Result<Released> {
        let kind = kinds::find(&identity.kind)?;
        let snapshot = self.store.snapshot(&identity.key, Some(dependent)).await?;
        let decided = release::decide(kind.schema(), &snapshot, dependent, going, None);
        let ends = matches!(decided.ending, Ending::Dependency(_) | Ending::Blocked);
        let mut preview = Released {
            released: ends,
            summary: match ends {
                true => format!("{dependent} would release {identity}"),
                false => format!("the dependency of {dependent} on {identity} would not end"),
            },
            ..Default::default()
        };
        let Some(record) = &snapshot.record else {
            return Ok(preview);
        };
        let others = self
            .others(caller, identity, &[record.id], Some(&dependent.consumer))
            .await?;
        // Its own consumer's other blocks may go in the same run.
        if decided.ending == Ending::Blocked && others.is_some() {
            return Err(self.explain_in_use(caller, record, Some(dependent)).await?);
        }
        let frozen = release::check_not_frozen(kind.schema(), &snapshot, &decided).err();
        preview
            .warnings
            .extend(frozen.map(|it| WarningCode::Frozen.saying(it.detail)));
        let removals = release::removals(kind.schema(), &decided);
        if let Some(object) = record.object().filter(|_| !removals.is_empty()) {
            let review = self
                .apart
                .run(kind, || Review::of(kind, &object.values, &removals))
                .await;
            preview.takes_from_others = review.takes_away && others.is_some();
            preview.review = Some(review.text(others.map(|it| it.in_full()).as_deref()));
        }
        Ok(preview)
    }

    pub(super) async fn release_one(
        self: &Arc<Self>,
        caller: &Caller,
        identity: &Identity,
        dependent: &Dependent,
        going: &Holders,
        in_run: Option<InRun<'_>>,
    ) -> Result<Released> {
        let located = Located::on_record(identity)?;
        let host = Host::at(self, &located, caller).claim().await?;
        // First, so that no crash leaves something lingering with no end.
        if let Some(InRun { run, .. }) = in_run {
            self.store
                .add_run(run, &dependent.consumer, &identity.key, LEASE, LONGEST)
                .await?;
        }
        let procedures::Released {
            ending,
            lingers,
            has_work,
            mut warnings,
        } = procedures::release(&host, caller, dependent, going, in_run).await?;
        drop(host);
        // One who has only asked has no dependency to end.
        if matches!(ending, Ending::Nothing) {
            let mut tx = self.store.begin().await?;
            tx.drop_open_requests(&identity.key, dependent).await?;
            match going {
                Holders::All => tx.spend_proofs_of(&identity.key, dependent, None).await?,
                Holders::Only(holder) => {
                    tx.spend_proofs_of(&identity.key, dependent, Some(holder))
                        .await?
                }
                Holders::AllBut(_) => {}
            }
            tx.commit().await?;
        }
        if has_work {
            let outcome = Box::pin(self.take_off(caller, identity)).await;
            warnings
                .extend(outcome.unwrap_or_else(|error| vec![release::put_off(identity, &error)]));
        }
        let summary = match ending {
            Ending::Dependency(_) => format!("{dependent} released {identity}"),
            Ending::Holders(_) => {
                format!("{dependent} let go of one holder and still depends on {identity}")
            }
            Ending::Nothing | Ending::Blocked => {
                format!("{dependent} had nothing to release on {identity}")
            }
        };
        Ok(Released {
            released: matches!(ending, Ending::Dependency(_)),
            summary,
            lingers,
            warnings,
            ..Default::default()
        })
    }

    pub(super) async fn take_off(
        self: &Arc<Self>,
        caller: &Caller,
        identity: &Identity,
    ) -> Result<Vec<Warning>> {
        let taking_off = async {
            let located = self.locate(identity).await?;
            procedures::take_off(&Host::at(self, &located, caller).claim().await?).await
        };
        let outcome = tokio::time::timeout(TAKE_OFF_WITHIN, taking_off).await;
        outcome.unwrap_or_else(|_| Err(Code::Unavailable.because("AWS did not answer in time.")))
    }
}
