//! Who can reach a resource, from the records.

use std::collections::{BTreeSet, HashMap};

use ensured_client::wire::{Access, AccessQuery};
use ensured_core::base::error::Result;
use ensured_core::kinds;
use ensured_core::model::identity::Consumer;
use ensured_core::records::access::Caller;
use ensured_core::records::approval::Approval;
use ensured_core::records::record::{Phase, Record};
use ensured_core::report::access::{self, Right, Source, Target};
use uuid::Uuid;

use super::Service;

/// A role or a managed policy, as far as one resource is concerned.
struct Holder {
    arn: String,
    rights: Vec<Right>,
    foreign_attachments: Vec<String>,
}

impl Service {
    pub async fn access(&self, caller: &Caller, id: Uuid, query: &AccessQuery) -> Result<Access> {
        let record = self.record_in_scope(caller, id).await?;
        let kind = kinds::find(&record.identity.kind)?;
        let is_there = record.phase != Phase::Deleted && kind.schema().is_in_aws();
        let Some(object) = record.object().filter(|_| is_there) else {
            return Ok(Access::default());
        };
        let mut answer = Access {
            own: self
                .apart
                .run(kind, || access::own_rights(kind, &record))
                .await,
            unseen: access::unseen(kind, !object.arn().is_empty()),
            observed_at: record.observation.as_ref().map(|it| it.at),
            ..Access::default()
        };
        let approvals = self
            .store
            .given_approvals(std::slice::from_ref(&record.identity.key))
            .await?;
        self.attribute(caller, &record, &approvals, &mut answer.own)
            .await?;
        answer
            .own
            .sort_by(|a, b| (a.source, &a.principal).cmp(&(b.source, &b.principal)));
        let Some(target) = Target::of(object.arn()) else {
            return Ok(answer);
        };
        let reaching = self
            .store
            .roles_reaching(&record.identity, &target, query.limit, &caller.grant)
            .await?;
        let holders = Vec::from_iter(
            reaching
                .roles
                .iter()
                .flat_map(|role| [&role.holders[..], &[role.id]].concat()),
        );
        let holders = Vec::from_iter(BTreeSet::from_iter(holders));
        let by_holder = self.rights_on(caller, &target, &holders).await?;
        (answer.role_count, answer.hidden_roles) = (reaching.total, reaching.hidden);
        for role in reaching.roles {
            let by_hand = by_holder
                .get(&role.id)
                .map_or(&[][..], |it| &it.foreign_attachments);
            let mut rights = Vec::new();
            for holder in role.holders.iter().filter_map(|id| by_holder.get(id)) {
                let own = holder.rights.iter().map(|it| Right {
                    principal: role.arn.clone(),
                    ..it.clone()
                });
                rights.extend(own.map(|it| {
                    if by_hand.contains(&holder.arn) {
                        it.attached_by_hand()
                    } else {
                        it
                    }
                }));
            }
            // The index knows no `NotResource`.
            answer.role_count -= usize::from(rights.is_empty());
            answer.roles.extend(rights);
        }
        Ok(answer)
    }

    /// What each of these roles and managed policies allows on `target`.
    async fn rights_on(
        &self,
        caller: &Caller,
        target: &Target,
        holders: &[Uuid],
    ) -> Result<HashMap<Uuid, Holder>> {
        let mut by_holder = HashMap::new();
        for some in holders.chunks(50) {
            let records = self.store.records(some).await?;
            let keys = Vec::from_iter(records.iter().map(|it| it.identity.key.clone()));
            let approvals = self.store.given_approvals(&keys).await?;
            for record in records {
                let kind = kinds::find(&record.identity.kind)?;
                let mut rights = self
                    .apart
                    .run(kind, || target.rights_of(kind, &record))
                    .await;
                if caller.grant.covers(&record.identity) {
                    let own = Vec::from_iter(
                        approvals
                            .iter()
                            .filter(|it| it.identity.key == record.identity.key)
                            .cloned(),
                    );
                    self.attribute(caller, &record, &own, &mut rights).await?;
                } else {
                    rights.truncate(1);
                    rights.iter_mut().for_each(Right::hide_holder);
                }
                let arn = record
                    .object()
                    .map(|it| it.arn().to_owned())
                    .unwrap_or_default();
                by_holder.insert(
                    record.id,
                    Holder {
                        arn,
                        rights,
                        foreign_attachments: access::foreign_attachments(kind, &record),
                    },
                );
            }
        }
        Ok(by_holder)
    }

    /// Fills in who declares each of `rights`, which `record` holds, and who consented.
    async fn attribute(
        &self,
        caller: &Caller,
        record: &Record,
        approvals: &[Approval],
        rights: &mut [Right],
    ) -> Result<()> {
        let schema = kinds::find(&record.identity.kind)?.schema();
        let declared = Vec::from_iter(rights.iter_mut().filter(|it| it.source == Source::Declared));
        let keys = Vec::from_iter(
            declared
                .iter()
                .map(|it| schema.key(&it.field.as_str().into())),
        );
        if keys.is_empty() {
            return Ok(());
        }
        let fields = self
            .fields(caller, schema, record, |key| keys.contains(key))
            .await?;
        let yielding = match record.ownership.allow.is_empty() {
            true => Vec::new(),
            false => {
                self.store
                    .yielding_declarers(
                        record.id,
                        &Vec::from_iter(keys.iter().map(|it| it.to_string())),
                    )
                    .await?
            }
        };
        for (right, key) in declared.into_iter().zip(&keys) {
            if let Some(field) = fields.iter().find(|it| it.field == right.field) {
                (right.declarers, right.declared_by) = (field.declarers, field.declared_by.clone());
            }
            let declarers = yielding
                .iter()
                .filter(|(_, keys)| keys.iter().any(|it| **it == **key));
            let declarers = declarers
                .map(|(name, _)| Consumer::read(name))
                .collect::<Result<Vec<_>>>()?;
            right.consent = access::consent(schema, (record, key), (approvals, &declarers), caller)
                .map(|it| it.to_string());
        }
        Ok(())
    }
}
