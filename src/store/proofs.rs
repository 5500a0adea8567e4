//! Which proofs something newer has overtaken. Their times are by the clocks of processes, and never by the database's.

use chrono::{DateTime, Utc};
use ensured_core::model::identity::Dependent;
use ensured_core::records::request::Request;
use ensured_core::rules::holders::NEW_HOLDER;
use uuid::Uuid;

use super::{Result, Store, Tx};

/// What is left of a proof once it has been checked.
#[derive(Clone, Copy)]
pub struct Proven {
    /// To the second.
    pub planned_at: DateTime<Utc>,
    /// Of its request.
    pub digest: [u8; 32],
}

impl Store {
    pub async fn is_overtaken(
        &self,
        request: &Request,
        proven: &Proven,
        is_plan: bool,
    ) -> Result<bool> {
        let query = sqlx::query_scalar!(
            r#"select exists (select from proofs where (key, consumer, via) = ($1, $2, $3) and (
                 (has_applied and planned_at > $5)
                 or (spent_at is not null and digest = $6)
                 or (holder = $4 and spent_at > $5 + interval '1 second')
                 -- The plan that a spent ensure followed, which did not know its holder yet.
                 or ($7 and spent_at > planned_at and planned_at = $5 and holder <> $4))) as "exists!""#,
            request.identity.key,
            request.dependent.consumer.as_str(),
            request.dependent.via,
            request.holder,
            proven.planned_at,
            &proven.digest,
            is_plan
        );
        Ok(query.fetch_one(&self.pool).await?)
    }

    pub async fn add_proof(&self, request: &Request, proven: &Proven) -> Result<()> {
        let query = sqlx::query!(
            "insert into proofs values ($1, $2, $3, $4, $5, $6) on conflict do nothing",
            &proven.digest,
            request.identity.key,
            request.dependent.consumer.as_str(),
            request.dependent.via,
            request.holder,
            proven.planned_at
        );
        query.execute(&self.pool).await?;
        Ok(())
    }

    /// Notes that `request` has changed something. With no holder, it has spoken for all of them.
    pub async fn overtake_proofs(&self, request: &Request, proven: Option<&Proven>) -> Result<()> {
        let query = sqlx::query!(
            "update proofs set has_applied = has_applied or digest is not distinct from $5,
               spent_at = case when digest is distinct from $5 then $6::timestamptz end
             where (key, consumer, via) = ($1, $2, $3) and spent_at is null and ($4::text is null or holder = $4)",
            request.identity.key,
            request.dependent.consumer.as_str(),
            request.dependent.via,
            request.holder,
            proven.map(|it| &it.digest[..]),
            proven.map_or_else(Utc::now, |it| it.planned_at)
        );
        query.execute(&self.pool).await?;
        Ok(())
    }

    /// One that is in force stays, as its holder's later plans are refused by it once that is released.
    pub async fn sweep_proofs(&self, lapsed_before: DateTime<Utc>) -> Result<()> {
        let query = sqlx::query!(
            "delete from proofs where coalesce(spent_at, case when not has_applied then planned_at end) < $1",
            lapsed_before
        );
        query.execute(&self.pool).await?;
        Ok(())
    }
}

impl Tx {
    /// For a release of what was never recorded, as its ensure had failed.
    pub async fn spend_proofs_of(
        &mut self,
        key: &str,
        dependent: &Dependent,
        holder: Option<&str>,
    ) -> Result<()> {
        let query = sqlx::query!(
            "update proofs set spent_at = $5
             where (key, consumer, via) = ($1, $2, $3) and spent_at is null and ($4::text is null or holder = $4)",
            key, dependent.consumer.as_str(), dependent.via, holder, Utc::now()
        );
        query.execute(&mut self.0).await?;
        Ok(())
    }

    /// Spends the proofs of the dependency's present holders, but those that are `kept`. Another's may be on its way in.
    pub async fn spend_proofs(
        &mut self,
        id: Uuid,
        key: &str,
        dependent: &Dependent,
        kept: &[String],
    ) -> Result<()> {
        let query = sqlx::query!(
            "update proofs p set spent_at = $6 from dependencies d
             where (p.key, p.consumer, p.via) = ($1, $2, $3) and (d.resource_id, d.consumer, d.via) = ($5, $2, $3)
               and spent_at is null and (holder is null or holder = $7 or (holder = any(d.holders) and holder <> all($4)))",
            key,
            dependent.consumer.as_str(),
            dependent.via,
            kept,
            id,
            Utc::now(),
 NEW_HOLDER
        );
        query.execute(&mut self.0).await?;
        Ok(())
    }
}
