//! Releasing all of a consumer's dependencies but those that it keeps.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Service;
use ensured_client::wire::{ReleaseBody, SyncBody, Synced, SyncedItem};
use ensured_core::base::error::{Error, Result};
use ensured_core::base::warning::{Warning, WarningCode};
use ensured_core::base::words;
use ensured_core::kinds;
use ensured_core::model::identity::{Consumer, Dependent, Identity};
use ensured_core::model::schema::Schema;
use ensured_core::records::access::{Caller, Permission};
use ensured_core::records::record::{Record, Snapshot};
use ensured_core::rules::release;
use ensured_core::rules::release::{Ending, Holders};

/// By the resource's key and `via`.
type Kept = BTreeMap<(String, String), Staying>;

pub(super) struct Staying {
    identity: Identity,
    dependent: Dependent,
    /// `None` keeps them all.
    holders: Option<Vec<String>>,
}

impl Staying {
    /// Not a refusal: after a restore, a correct state has dependencies that the registry lacks.
    fn not_recorded(&self) -> Warning {
        let Self {
            identity,
            dependent,
            ..
        } = self;
        let message = format!(
            "{dependent} keeps {identity}, but has no such dependency on record, so nothing is kept by it. \
             Check the name, account, region and via, or apply the configuration again."
        );
        WarningCode::NotRecorded.saying(message)
    }
}

pub(super) struct Leaving {
    schema: &'static Schema,
    identity: Identity,
    dependent: Dependent,
    going: Holders,
    snapshot: Snapshot,
}

impl Service {
    pub async fn sync(self: &Arc<Self>, caller: Arc<Caller>, body: SyncBody) -> Result<Synced> {
        let consumer = Consumer::read(&body.consumer)?;
        caller.require_consumer(consumer.as_str())?;
        if !body.dry_run {
            caller.require(Permission::Use, "release dependencies")?;
            // One that `import` recorded may never plan here.
            self.store.mark_consumer_seen(&consumer).await?;
            self.end_runs_of(&caller, &consumer.glob()).await?;
        }
        let mut kept = self.read_keep(&caller, consumer.as_str(), &body.keep)?;
        let (leaving, hidden) = self.not_kept(&caller, &consumer, &mut kept).await?;
        let unmatched = kept.values().filter(|it| caller.grant.covers(&it.identity));
        let warnings = unmatched.map(Staying::not_recorded).collect();
        let synced = Synced {
            dry_run: body.dry_run,
            released: Vec::new(),
            hidden,
            warnings,
        };
        self.release_all(caller, leaving, synced).await
    }

    /// Adds to `synced` what goes.
    pub(super) async fn release_all(
        self: &Arc<Self>,
        caller: Arc<Caller>,
        mut leaving: Vec<Leaving>,
        mut synced: Synced,
    ) -> Result<Synced> {
        let dry_run = synced.dry_run;
        // A publisher can leave only after its users, and may be one of them under another `via`.
        leaving.sort_by_key(|it| release::takes_resource(it.schema, &it.snapshot));
        let mut work = Vec::new();
        let mut records = BTreeMap::<String, Record>::new();
        // Everything is judged before anything is released, so that a refusal has no effect.
        for Leaving {
            schema,
            identity,
            dependent,
            going,
            mut snapshot,
        } in leaving
        {
            snapshot.record = records.get(&identity.key).cloned().or(snapshot.record);
            if !dry_run {
                release::check_permission(&caller, &snapshot, &going)?;
            }
            let release = release::decide(schema, &snapshot, &dependent, &going, None);
            release::check_not_frozen(schema, &snapshot, &release)?;
            let ends = match (release.ending, &snapshot.record) {
                (Ending::Holders(_), _) => false,
                (Ending::Dependency(_), _) => true,
                (Ending::Blocked, Some(record)) => {
                    return Err(self
                        .explain_in_use(&caller, record, Some(&dependent))
                        .await?);
                }
                _ => continue,
            };
            records.extend(release.record.map(|record| (identity.key.clone(), record)));
            synced
                .released
                .push(SyncedItem::new(&identity, &dependent, ends));
            work.push((identity, dependent, going));
        }
        self.detached(|service| async move {
            for (identity, dependent, going) in work.iter().filter(|_| !dry_run) {
                let released = service
                    .release_one(&caller, identity, dependent, going, None)
                    .await?;
                synced.warnings.extend(released.warnings);
            }
            Ok(synced)
        })
        .await
    }

    /// The consumer's dependencies that are not kept whole, and how many more are out of scope.
    /// Leaves in `kept` only what matches none.
    pub(super) async fn not_kept(
        &self,
        caller: &Caller,
        consumer: &Consumer,
        kept: &mut Kept,
    ) -> Result<(Vec<Leaving>, usize)> {
        let (mut leaving, mut hidden) = (Vec::new(), 0);
        for (identity, via) in self.store.needs_of(consumer).await? {
            let going = match kept
                .remove(&(identity.key.clone(), via.clone()))
                .map(|it| it.holders)
            {
                None => Holders::All,
                Some(Some(holders)) => Holders::AllBut(holders),
                Some(None) => continue,
            };
            if !caller.grant.covers(&identity) {
                hidden += 1;
                continue;
            }
            let dependent = Dependent {
                consumer: consumer.clone(),
                via,
            };
            let snapshot = self.store.snapshot(&identity.key, Some(&dependent)).await?;
            leaving.push(Leaving {
                schema: kinds::find(&identity.kind)?.schema(),
                identity,
                dependent,
                going,
                snapshot,
            });
        }
        Ok((leaving, hidden))
    }

    fn read_keep(&self, caller: &Caller, consumer: &str, keep: &[ReleaseBody]) -> Result<Kept> {
        let mut kept = Kept::new();
        for (index, item) in keep.iter().enumerate() {
            let at = |why: String| Error::invalid(&format!("keep[{index}]"), why);
            if let Some(other) = item
                .consumer
                .as_ref()
                .filter(|other| other.trim() != consumer)
            {
                return Err(at(format!(
                    "belongs to `{}`, not `{consumer}`. Sync one consumer at a time.",
                    words::shorten(other, 80)
                )));
            }
            if item.dry_run || item.is_replaced || item.run.is_some() {
                return Err(at(
                    "only names a dependency. `dry_run` belongs beside `keep`.".into(),
                ));
            }
            let (identity, dependent, holder) = self
                .read_release(caller, consumer, item)
                .map_err(|error| at(error.detail))?;
            let Staying { holders, .. } = kept
                .entry((identity.key.clone(), dependent.via.clone()))
                .or_insert(Staying {
                    identity,
                    dependent,
                    holders: Some(Vec::new()),
                });
            *holders = holders
                .take()
                .zip(holder)
                .map(|(holders, holder)| [holders, vec![holder]].concat());
        }
        Ok(kept)
    }
}
