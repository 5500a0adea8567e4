//! Answers from the records, within the caller's scope.

use std::sync::Arc;

use uuid::Uuid;

use super::Service;
use super::observe::Located;
use crate::store::{Related, View};
use ensured_client::wire::*;
use ensured_core::base::error::{Code, Error, Result};
use ensured_core::kinds;
use ensured_core::model::address::Key;
use ensured_core::model::documents;
use ensured_core::model::identity::Identity;
use ensured_core::model::rank::Rank;
use ensured_core::model::schema::Schema;
use ensured_core::records::access::Caller;
use ensured_core::records::field::InForce;
use ensured_core::records::record::Origin;
use ensured_core::records::record::Phase;
use ensured_core::records::record::Record;
use ensured_core::records::record::Status;
use ensured_core::records::request::read_wait;
use ensured_core::records::settled::{Settled, Whose};
use ensured_core::rules::{delete, freshness, incident};

const MOST_RELATED: i64 = 200;

fn unknown(id: Uuid) -> Error {
    Code::NotFound.because(format!(
        "There is no resource {id} within this token's scope."
    ))
}

impl Service {
    pub async fn lookup(&self, caller: &Caller, query: LookupQuery) -> Result<Resource> {
        let wait = read_wait(query.wait)?;
        let (kind, identity) = self.identify(
            caller,
            &query.kind,
            &query.name,
            query.account.as_deref(),
            query.region.as_deref(),
        )?;
        caller.require_resource(&identity)?;
        let record = self
            .waiting(&identity, wait, |_| {
                self.registered(&identity, !wait.is_zero())
            })
            .await?;
        if record.unused_since.is_some() && !query.peek {
            self.store.mark_needed(record.id).await?;
        }
        let whose = record
            .object()
            .map(|object| Whose::of(kind.schema(), Some(&record), object));
        let origin = if whose.is_some_and(Whose::is_strangers) {
            Origin::Adopted
        } else {
            record.origin
        };
        let (status, outputs) = (record.status(), record.outputs());
        Ok(Resource::new(
            Some(record.id),
            record.identity,
            status,
            origin,
            outputs,
        ))
    }

    pub(super) async fn registered(
        &self,
        identity: &Identity,
        must_be_ready: bool,
    ) -> Result<Record> {
        let snapshot = self.store.snapshot(&identity.key, None).await?;
        let Some(record) = snapshot.record else {
            let cure =
                "Check the name with `ensured list`, ensure it first, or set or raise `wait`.";
            return Err(
                Code::NotFound.because(format!("{identity} is not in the registry. {cure}"))
            );
        };
        let status = record.status();
        if must_be_ready && !status.is_usable() {
            let so_far = match (record.halt(), &record.note) {
                (Some(halt), _) => format!(" {}", halt.words()),
                (_, Some(note)) => format!(" So far, {note}."),
                _ => String::new(),
            };
            return Err(Code::NotReady.because(format!("{identity} is {status}.{so_far}")));
        }
        Ok(record)
    }

    pub async fn arn(self: &Arc<Self>, caller: &Caller, query: ArnQuery) -> Result<ArnAnswer> {
        let wait = read_wait(query.wait)?;
        let (kind, identity) = self.identify(
            caller,
            &query.kind,
            &query.name,
            query.account.as_deref(),
            query.region.as_deref(),
        )?;
        caller.require_resource(&identity)?;
        let path = match (
            &query.blueprint,
            query.path.zip(kind.schema().field("path")),
        ) {
            (Some(name), _) => self
                .blueprint(name)?
                .declaration
                .spec
                .values()
                .get("path")
                .clone(),
            (None, Some((typed, field))) => {
                (field.read)(&typed.into()).map_err(|why| Error::invalid("path", why))?
            }
            (None, None) => ().into(),
        };
        if !kind.schema().is_in_aws() {
            return Ok(ArnAnswer { arn: None });
        }
        let located = Located {
            account: self.account(kind, &identity.account).await?,
            kind,
            identity,
        };
        let existing = |_| async {
            let mut snapshot = self
                .load(&located.identity.key, None, &located.account)
                .await?;
            if !freshness::is_fresh(&snapshot, self.settings.max_age) {
                snapshot = self
                    .refreshed(caller, located.clone(), None, snapshot, false)
                    .await?
                    .0;
            }
            let object = snapshot
                .object()
                .filter(|_| snapshot.status() != Some(Status::Deleting));
            object
                .map(|object| object.arn().to_owned())
                .ok_or_else(|| Code::NotFound.because(""))
        };
        match self.waiting(&located.identity, wait, existing).await {
            Err(error) if error.is_not_yet() => {}
            outcome => return outcome.map(|arn| ArnAnswer { arn: Some(arn) }),
        }
        // One that vanished comes back under the spelling and the path that are on record.
        let record = self
            .store
            .snapshot(&located.identity.key, None)
            .await?
            .record
            .filter(|record| record.phase != Phase::Deleting);
        let recorded = record
            .as_ref()
            .map(|record| record.ledger.values())
            .unwrap_or_default();
        let identity = record
            .as_ref()
            .map_or(&located.identity, |record| &record.identity);
        let outputs = kind.predict(
            &located.account,
            identity,
            path.as_str().or(recorded.text("path")).unwrap_or("/"),
        );
        Ok(ArnAnswer {
            arn: outputs
                .get("arn")
                .and_then(|arn| arn.as_str())
                .map(str::to_owned),
        })
    }

    /// Observes a resource now, so that its detail is current.
    pub async fn refresh(&self, caller: &Caller, id: Uuid) -> Result<()> {
        let record = self.record_in_scope(caller, id).await?;
        if record.aws_id.is_some() && record.phase != Phase::Deleted {
            self.check_drift(&record.identity, self.lane(caller, &record.identity, false))
                .await?;
        }
        Ok(())
    }

    pub(super) async fn record_in_scope(&self, caller: &Caller, id: Uuid) -> Result<Record> {
        self.store
            .record(id)
            .await?
            .filter(|record| caller.grant.covers(&record.identity))
            .ok_or_else(|| unknown(id))
    }

    pub async fn item(&self, caller: &Caller, id: Uuid) -> Result<ResourceItem> {
        let mut found = self
            .store
            .related(Related::WithId(id), 1, self.view(caller))
            .await?;
        found.pop().ok_or_else(|| unknown(id))
    }

    pub async fn resource(&self, caller: &Caller, id: Uuid) -> Result<ResourceDetail> {
        let (view, item) = (self.view(caller), self.item(caller, id).await?);
        let record = self.record_in_scope(caller, id).await?;
        let schema = kinds::find(&record.identity.kind)?.schema();
        let object = record.object();
        let is_live = record.phase != Phase::Deleted;
        let key = if is_live {
            record.identity.key.as_str()
        } else {
            ""
        };
        let settled = object.map(|object| Settled::of(schema, Some(&record), object));
        let foreign = settled
            .iter()
            .flat_map(|settled| settled.foreign_parts(schema, &record.ledger));
        let foreign_parts = foreign.map(|item| item.address.to_string()).collect();
        let stack =
            object.and_then(|object| object.values.text("tags.aws:cloudformation:stack-name"));
        let account = record.aws_id.as_deref().unwrap_or_default();
        let ending = match is_live {
            true => None,
            false => {
                let event = self.store.last_removal(id).await?;
                Some(delete::ending(
                    schema.life,
                    event.as_ref().map(|(action, actor)| (&**action, &**actor)),
                ))
            }
        };
        Ok(ResourceDetail {
            item,
            spec: record.ledger.values().to_spec(schema),
            observed: object.map(|object| object.values.to_spec(schema)),
            observed_at: record
                .observation
                .as_ref()
                .map(|observation| observation.at),
            other_settings: object
                .map(|object| object.other_settings.clone())
                .unwrap_or_default(),
            part_details: object
                .map(|object| object.part_details.clone())
                .unwrap_or_default(),
            fields: self.fields(caller, schema, &record, |_| true).await?,
            drift: object
                .filter(|_| is_live)
                .map(|object| record.drift(schema, &object.values))
                .unwrap_or_default(),
            foreign_parts,
            undeclared: settled
                .filter(|_| is_live)
                .map(|settled| settled.undeclared(schema, &record.ledger, account))
                .unwrap_or_default(),
            ending,
            under_way: (record.journal.operation.as_ref()).map(|it| UnderWay {
                doing: it.doing.clone(),
                since: it.since,
            }),
            other_owner: stack.map(|name| format!("CloudFormation stack {name}")),
            references: self
                .store
                .related(Related::NamedBy(id), MOST_RELATED, view)
                .await?,
            referenced_by: self
                .store
                .related(Related::Naming(key), MOST_RELATED, view)
                .await?,
            impact: self.impact(view, id, key).await?,
            contacts: self.store.contacts(id, None, None, None).await?,
            ownership: self.ownership(caller, &record).await?,
        })
    }

    /// An owner sees the other owners, whatever its scope.
    async fn ownership(&self, caller: &Caller, record: &Record) -> Result<Owned> {
        let ownership = &record.ownership;
        let is_inside = caller.grant.is_admin() || ownership.is_covered_by(caller);
        Ok(Owned {
            owners: if is_inside {
                ownership.owners.clone()
            } else {
                Vec::new()
            },
            owner_count: ownership.owners.len(),
            owner_contacts: self.store.owner_contacts(record.id).await?,
            allow: ownership
                .rules()
                .into_iter()
                .filter(|it| is_inside || caller.grant.meets_consumers(&it.consumers))
                .cloned()
                .collect(),
            revoked: record
                .ledger
                .revoked
                .values()
                .map(|it| it.address.to_string())
                .collect(),
            freeze: record.freeze.clone(),
            may_intervene: incident::require_owner(caller, record, "").is_ok(),
        })
    }

    pub(super) async fn fields<'a>(
        &self,
        caller: &Caller,
        schema: &Schema,
        record: &'a Record,
        is_wanted: impl Fn(&Key) -> bool,
    ) -> Result<Vec<FieldInForce>> {
        let mut in_force: Vec<_> = record
            .ledger
            .in_force()
            .filter(|(key, _)| is_wanted(key))
            .collect();
        in_force.sort_by_key(|(key, _)| (schema.has(key, |field| field.is_part()), *key));
        let both = |(key, winner): &(&'a Key, InForce)| {
            [winner.rank, winner.rank.twin()].map(|rank| (&***key, rank))
        };
        let wanted = Vec::from_iter(in_force.iter().flat_map(both));
        let names = self
            .store
            .declarers(record.id, &wanted, None, &caller.grant);
        let names = names.await?;
        let fields = in_force
            .into_iter()
            .zip(names.chunks(2))
            .map(|((key, winner), names)| {
                let declarers = record.ledger.declarers_of(schema, key);
                let of_rank = |(rank, _): &(Rank, usize)| &names[usize::from(*rank != winner.rank)];
                let mut declared_by = Vec::from_iter(declarers.iter().flat_map(of_rank).cloned());
                declared_by.sort();
                FieldInForce {
                    field: winner.opinion.address.to_string(),
                    is_part: schema.has(key, |field| field.is_part()),
                    document: documents::title_of(schema, key),
                    value: winner.opinion.value().clone(),
                    spec_version: winner.rank.version(),
                    declarers: declarers.iter().map(|(_, count)| count).sum(),
                    declared_by,
                    released_at: winner.left_at,
                }
            });
        Ok(fields.collect())
    }

    async fn impact(&self, view: View<'_>, id: Uuid, key: &str) -> Result<Impact> {
        let above = self.store.all_referrers(key).await?;
        let resources = self
            .store
            .related(Related::Among(&above), MOST_RELATED, view)
            .await?;
        let all = [above.as_slice(), &[id]].concat();
        let named = self
            .store
            .consumers_of(&all, None, view.grant, MOST_RELATED)
            .await?;
        Ok(Impact {
            resources,
            resource_count: above.len(),
            consumers: named.names,
            consumer_count: named.total,
        })
    }
}
