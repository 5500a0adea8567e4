//! When consumers, dependencies and holders were last a part of a run, and which seem forgotten.

use std::time::Duration;

use ensured_core::model::identity::{Consumer, Dependent, Identity};
use uuid::Uuid;

use super::{Result, Store};

/// Beyond so many, only the findings tell of them.
const MOST_FORGOTTEN: i64 = 10_000;

impl Store {
    pub async fn mark_consumer_seen(&self, consumer: &Consumer) -> Result<()> {
        let query = sqlx::query!(
            "update consumers set last_seen_at = now() where name = $1",
            consumer.as_str()
        );
        query.execute(&self.pool).await?;
        Ok(())
    }

    pub async fn mark_holder_seen(
        &self,
        id: Uuid,
        dependent: &Dependent,
        holder: &str,
    ) -> Result<()> {
        let query = sqlx::query!(
            "update dependencies set unseen_holders = array_remove(unseen_holders, $4)
             where (resource_id, consumer, via) = ($1, $2, $3)",
            id,
            dependent.consumer.as_str(),
            dependent.via,
            holder
        );
        query.execute(&self.pool).await?;
        Ok(())
    }

    /// Skips rows that are locked: their writer sets the time anyway, and waiting could deadlock.
    pub async fn mark_seen(&self, seen: impl IntoIterator<Item = (Uuid, Dependent)>) -> Result<()> {
        let (ids, (consumers, vias)): (Vec<Uuid>, (Vec<String>, Vec<String>)) = seen
            .into_iter()
            .map(|(id, dependent)| (id, (dependent.consumer.to_string(), dependent.via)))
            .unzip();
        let query = sqlx::query!(
            "with touched as (
                 update consumers set last_seen_at = now()
                 where name in (select name from consumers where name = any($2) for update skip locked))
             update dependencies set last_seen_at = now(), is_passed_over = false where (resource_id, consumer, via) in (
                 select d.resource_id, d.consumer, d.via from unnest($1::uuid[], $2::text[], $3::text[]) s(id, consumer, via)
                 join dependencies d on (d.resource_id, d.consumer, d.via) = (s.id, s.consumer, s.via)
                 where d.last_seen_at < now() - interval '1 minute' for update of d skip locked)", &ids, &consumers, &vias);
        query.execute(&self.pool).await?;
        Ok(())
    }

    /// Starts the resource's grace period again.
    pub async fn mark_needed(&self, id: Uuid) -> Result<()> {
        let query = sqlx::query!(
            "update resources set needed_until = now() where id = $1 and (needed_until > now() - interval '1 minute') is not true",
            id
        );
        query.execute(&self.pool).await?;
        Ok(())
    }

    /// Marks each dependency that Terraform holds, and that its consumer's runs have gone on without for `span`.
    pub async fn mark_passed_over(&self, span: Duration) -> Result<()> {
        let query = sqlx::query!(
            "with active as (
                 update consumers set compared_at = last_seen_at where name in (
                   select name from consumers where last_seen_at is distinct from compared_at limit 2000 for update skip locked)
                 returning name, last_seen_at)
             update dependencies set is_passed_over = true where (resource_id, consumer, via) in (
                 select resource_id, consumer, via from active join dependencies d on d.consumer = active.name
                 where d.last_seen_at < active.last_seen_at - $1::interval and holders <> '{}' and not is_passed_over
                 for update of d skip locked)",
            span as _
        );
        query.execute(&self.pool).await?;
        Ok(())
    }

    /// Each with its consumer.
    pub async fn forgotten(&self) -> Result<Vec<(String, Identity)>> {
        let query = sqlx::query!(
            "select d.consumer, r.kind, r.account, r.region, r.name, r.key, r.ignores_case
             from dependencies d join resources r on r.id = d.resource_id where is_forgotten limit $1",
            MOST_FORGOTTEN
        );
        let query = query.map(|row| {
            let identity = Identity {
                kind: row.kind,
                account: row.account,
                region: row.region,
                name: row.name,
                key: row.key,
                ignores_case: row.ignores_case,
            };
            (row.consumer, identity)
        });
        Ok(query.fetch_all(&self.pool).await?)
    }
}
