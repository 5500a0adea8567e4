//! After a lost or restored database: ownership from the tags, and a pause on deleting.

use std::fmt::Display;
use std::sync::Arc;

use super::Service;
use super::host::Host;
use super::observe::Located;
use ensured_aws::drivers;
use ensured_aws::{Lane, Session};
use ensured_client::wire::{Deletions, RecoverBody, Recovered, Resource};
use ensured_core::base::error::{Error, Result};
use ensured_core::base::warning::{Warning, WarningCode};
use ensured_core::model::identity;
use ensured_core::model::identity::{DEFAULT, Identity};
use ensured_core::model::schema::Location;
use ensured_core::procedures::{Reader, Writer};
use ensured_core::records::access::{Caller, Permission};
use ensured_core::records::event::{Event, EventAction};
use ensured_core::records::provenance::Provenance;
use ensured_core::records::record::Origin;
use ensured_core::records::record::Record;
use ensured_core::records::record::Status;

/// An account has buckets and keys that the service may not read, and its rights may be older than a kind.
fn unless_refused<T: Default>(
    outcome: Result<T>,
    what: impl Display,
    warnings: &mut Vec<Warning>,
) -> Result<T> {
    match outcome {
        Err(error) if error.members.contains_key("aws_action") => {
            warnings.push(WarningCode::Unverified.saying(format!("Passed over {what}. {error}")));
            Ok(T::default())
        }
        outcome => outcome,
    }
}

impl Service {
    pub async fn deletions(&self) -> Result<Deletions> {
        Ok(Deletions {
            paused: self.store.deletions_paused().await?,
        })
    }

    /// Keeps the database's heartbeat, by which a restore is noticed.
    pub async fn beat(&self) -> Result<()> {
        let mut tx = self.store.begin_beat().await?;
        if tx.beat(false).await? {
            let summary = "paused deletions, as the database was restored or failed over, or no replica has run on it for an hour";
            tracing::warn!("{summary}");
            tx.add_event(None, Event::noticed(EventAction::Pause, summary.into()))
                .await?;
        }
        Ok(tx.commit().await?)
    }

    pub async fn set_deletions(&self, caller: &Caller, wanted: Deletions) -> Result<Deletions> {
        caller.require(Permission::Admin, "pause or resume deletions")?;
        let (action, summary) = if wanted.paused {
            (EventAction::Pause, "paused deletions")
        } else {
            (EventAction::Resume, "resumed deletions")
        };
        self.beat().await?;
        // A pause by hand stands for a restore that the registry cannot see.
        let is_doubted = wanted.paused && !self.store.deletions_paused().await?;
        let mut tx = self.store.begin_beat().await?;
        tx.beat(is_doubted).await?;
        tx.set_deletions_paused(wanted.paused).await?;
        tx.add_event(None, Event::new(action, caller, summary.to_owned()))
            .await?;
        tx.commit().await?;
        Ok(wanted)
    }

    pub async fn recover(
        self: &Arc<Self>,
        caller: Arc<Caller>,
        body: RecoverBody,
    ) -> Result<Recovered> {
        caller.require(Permission::Admin, "recover resources")?;
        let name = body
            .account
            .as_deref()
            .unwrap_or(DEFAULT)
            .trim()
            .to_lowercase();
        let connection = self.connection(&name)?.clone();
        let mut regions = body
            .regions
            .iter()
            .map(|region| identity::read_region(region))
            .collect::<Result<Vec<_>>>()?;
        regions.extend(
            connection
                .default_region
                .clone()
                .filter(|_| regions.is_empty()),
        );
        let account = self.verified_account(&name).await?;
        regions
            .iter()
            .try_for_each(|region| account.check_region(region))?;
        if !body.dry_run {
            // What is recovered has no dependents until they apply again, and must not look unused.
            self.set_deletions(&caller, Deletions { paused: true })
                .await?;
        }
        self.detached(|service| async move {
            let (mut resources, mut warnings) = (Vec::new(), Vec::new());
            for &kind in &service.config.accounts[&name].kinds {
                let Ok(driver) = drivers::of(kind) else {
                    continue;
                };
                let places = if kind.schema().location == Location::Regional {
                    regions.iter().cloned().map(Some).collect()
                } else {
                    vec![None]
                };
                for region in places {
                    let aws = Session::new(
                        connection.clone(),
                        region.clone(),
                        Lane::Asked(Default::default()),
                        None,
                    );
                    let listed = driver.list(&aws).await.map_err(Error::from);
                    let names = unless_refused(listed, kind.schema().kind, &mut warnings)?;
                    for found in names {
                        let Ok(identity) = Identity::new(kind, &name, region.as_deref(), &found)
                        else {
                            continue;
                        };
                        let located = Located {
                            kind,
                            identity,
                            account: account.clone(),
                        };
                        let recovered = service.recover_one(&caller, &located, body.dry_run).await;
                        resources.extend(unless_refused(
                            recovered,
                            &located.identity,
                            &mut warnings,
                        )?);
                    }
                }
            }
            Ok(Recovered {
                dry_run: body.dry_run,
                resources,
                warnings,
            })
        })
        .await
    }

    async fn recover_one(
        self: &Arc<Self>,
        caller: &Caller,
        located: &Located,
        dry_run: bool,
    ) -> Result<Option<Resource>> {
        let identity = &located.identity;
        let host = Host::at(self, located, caller).claim().await?;
        let snapshot = host.load(None).await?;
        let observation = host.observe(&snapshot).await?;
        let Some((id, object)) = observation
            .object
            .as_ref()
            .and_then(|object| Some((object.marker?, object)))
        else {
            return Ok(None);
        };
        // A known id is on record already, was forgotten on purpose, or was copied from another object.
        if self.store.record(id).await?.is_some() {
            return Ok(None);
        }
        let ledger = snapshot
            .record
            .as_ref()
            .map(|adopted| adopted.ledger.clone())
            .unwrap_or_default();
        let record = Record {
            unique_id: Some(object.unique_id.clone()),
            provenance: Provenance::recovered(located.kind.schema(), &ledger, &object.values),
            ledger,
            ownership: snapshot.ownership(),
            freeze: snapshot.record.as_ref().and_then(|it| it.freeze.clone()),
            observation: Some(observation),
            ..Record::new(id, identity.clone(), Some(located.account.id.clone()))
        };
        if !dry_run {
            let mut tx = self.store.begin_claimed(host.held_claim()).await?;
            if let Some(adopted) = &snapshot.record {
                tx.change_id(adopted.id, id).await?;
            }
            tx.save(&record, None, true).await?;
            let summary = format!("recovered {identity} from its tag");
            tx.add_event(
                Some(&record),
                Event::new(EventAction::Recover, caller, summary),
            )
            .await?;
            tx.commit().await?;
        }
        let status = if record.ledger.dependents() == 0 {
            Status::Unused
        } else {
            Status::Ready
        };
        Ok(Some(Resource::new(
            Some(id),
            identity.clone(),
            status,
            Origin::Created,
            record.outputs(),
        )))
    }
}
