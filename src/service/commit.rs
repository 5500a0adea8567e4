//! One of the core's commits, as one transaction.

use ensured_core::base::error::{Code, Result};
use ensured_core::kinds;
use ensured_core::model::kind::Reference;
use ensured_core::procedures::{Commit, DependencyChange};
use ensured_core::records::record::Record;
use ensured_core::report::breach;

use super::Service;
use crate::store::Claim;

impl Service {
    /// Without the claim, it does nothing if a writer has changed the record since it was read.
    /// With `is_news`, the reconciler is to see it soon.
    pub(super) async fn commit(
        &self,
        claim: Option<&Claim>,
        commit: Commit<'_>,
        is_news: bool,
    ) -> Result<()> {
        let record = commit.record;
        let (id, key) = (record.id, &record.identity.key);
        let kind = kinds::find(&record.identity.kind)?;
        let references = self.keys_of(record, record.references(kind)).await?;
        let mut declared = Vec::new();
        for (_, change) in &commit.dependencies {
            let values = match change {
                DependencyChange::Put(dependency)
                | DependencyChange::Displace(dependency)
                | DependencyChange::Shrink(dependency) => dependency
                    .declaration
                    .as_ref()
                    .map(|declaration| declaration.spec.values()),
                _ => None,
            };
            let can_create = values
                .as_ref()
                .is_some_and(|values| kind.schema().lacking(values).is_empty());
            declared.push((
                can_create,
                self.keys_of(record, kind.references(&values.unwrap_or_default()))
                    .await?,
            ));
        }
        let account = self.config.accounts.get(&record.identity.account);
        let breach = || breach::finding(kind, &account?.unreached(), record);
        let breach = self.apart.run(kind, breach).await;

        let mut tx = match claim {
            Some(claim) => self.store.begin_claimed(claim).await?,
            None => self.store.begin().await?,
        };
        if claim.is_none() && !tx.lock_if_unchanged(record).await? {
            return Ok(tx.commit().await?);
        }
        let sightings = tx.save(record, breach, is_news).await?;
        if commit.unless_referenced && tx.is_referenced(key).await? {
            return Err(Code::InUse.because(format!(
                "Another resource has come to name {}.",
                record.identity
            )));
        }
        tx.set_references(id, &references).await?;
        for ((dependent, change), (can_create, refers_to)) in
            commit.dependencies.iter().zip(declared)
        {
            if matches!(
                change,
                DependencyChange::Put(_) | DependencyChange::Remove(_)
            ) {
                tx.drop_open_requests(key, dependent).await?;
            }
            match change {
                DependencyChange::Shrink(left) => {
                    tx.spend_proofs(id, key, dependent, &left.holders).await?
                }
                DependencyChange::Remove(_) => tx.spend_proofs(id, key, dependent, &[]).await?,
                DependencyChange::Put(_) | DependencyChange::Displace(_) => {}
            }
            match change {
                DependencyChange::Put(dependency)
                | DependencyChange::Displace(dependency)
                | DependencyChange::Shrink(dependency) => {
                    if matches!(change, DependencyChange::Displace(_)) {
                        tx.clear_declarations(id).await?;
                    }
                    tx.put_dependency(id, dependent, dependency, can_create, &refers_to)
                        .await?;
                }
                DependencyChange::Remove(departed) => {
                    tx.remove_dependency(id, dependent, departed.as_ref())
                        .await?
                }
            }
        }
        let exposure = sightings.iter().find_map(|it| breach::event(record, it));
        self.tell_dependents(&mut tx, record, &commit.events, &sightings)
            .await?;
        for event in commit.events.into_iter().chain(exposure) {
            tx.add_event(Some(record), event).await?;
        }
        if commit.announces {
            tx.announce(key).await?;
        }
        Ok(tx.commit().await?)
    }

    async fn keys_of(&self, from: &Record, references: Vec<Reference>) -> Result<Vec<String>> {
        let home = from.aws_id.as_deref().unwrap_or_default();
        let named = self.resolve(&from.identity, home, references).await?;
        Ok(named.into_iter().map(|identity| identity.key).collect())
    }
}
