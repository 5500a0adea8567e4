//! What the reconciler has to do.

use std::time::Duration;

use ensured_core::Time;
use ensured_core::model::identity::Identity;

use super::{Result, Store};

impl Store {
    /// Cloud resources that are half made or half deleted with nobody at work, or have something released before `cutoff`.
    /// Each is put off by `retry_after`, so that replicas share the work and a failure waits its turn.
    /// `even_early` also takes claimed ones, as a request gives its claim back only after it has answered.
    pub async fn due(
        &self,
        account: &str,
        cutoff: Option<Time>,
        retry_after: Duration,
        even_early: bool,
    ) -> Result<Vec<Identity>> {
        let query = sqlx::query_as!(
            Identity,
            "update resources set reconcile_after = now() + interval '1 second' * $3 where id in (
               select id from resources r
               where account = $1 and aws_id is not null and phase <> 'deleted' and (reconcile_after <= now() or $4)
                 and not exists (select from findings where (resource_id, code) = (r.id, 'frozen'))
                 and (status in ('pending', 'unusable', 'deleting')
                   or (collectable and unused_since <= $2 and (needed_until > $2) is not true)
                   or (released_since <= $2 and (needed_until > $2) is not true
                     and not exists (select from refs where to_key = r.key)))
                 and ($4 or not exists (select from claims where claims.key = r.key and expires_at > now()))
               order by reconcile_after limit 50 for update skip locked)
             returning kind, account, region, name, key, ignores_case",
            account,
            cutoff,
            retry_after.as_secs_f64(),
            even_early
        );
        Ok(query.fetch_all(&self.pool).await?)
    }

    /// Those with a write to finish, undo or watch for. One that needs no watching is put off by `retry_after`.
    pub async fn unsettled(
        &self,
        account: &str,
        retry_after: Duration,
        even_early: bool,
    ) -> Result<Vec<Identity>> {
        let query = sqlx::query_as!(
            Identity,
            "update resources set reconcile_after = now() + interval '1 second' * case when watch_until > now() then $2::float8 / 3 else $2 end
             where id in (
               select id from resources r
               where id in (select resource_id from findings where code = 'unfinished'
                            union all select id from resources where watch_until > now())
                 and account = $1 and aws_id is not null and phase <> 'deleted' and (reconcile_after <= now() or $3)
                 and ($3 or proposal is null or not exists (select from claims where claims.key = r.key and expires_at > now()))
               order by reconcile_after limit 50 for update skip locked)
             returning kind, account, region, name, key, ignores_case",
            account,
            retry_after.as_secs_f64(),
            even_early
        );
        Ok(query.fetch_all(&self.pool).await?)
    }

    /// The resource that has gone longest without an attempt to observe it, if that was before `before`.
    pub async fn next_to_check(&self, account: &str, before: Time) -> Result<Option<Identity>> {
        let query = sqlx::query_as!(
            Identity,
            "update resources set checked_at = now() where id = (
               select id from resources
               where account = $1 and aws_id is not null and phase <> 'deleted' and checked_at < $2
               order by checked_at limit 1 for update skip locked)
             returning kind, account, region, name, key, ignores_case",
            account,
            before
        );
        Ok(query.fetch_optional(&self.pool).await?)
    }

    /// The same among those whose last attempt failed.
    pub async fn next_to_retry(&self, account: &str, before: Time) -> Result<Option<Identity>> {
        let query = sqlx::query_as!(
            Identity,
            "update resources set checked_at = now() where id = (
               select r.id from findings f join resources r on r.id = f.resource_id
               where f.code = 'unchecked' and r.account = $1 and r.checked_at < $2
               order by r.checked_at limit 1 for update of r skip locked)
             returning kind, account, region, name, key, ignores_case",
            account,
            before
        );
        Ok(query.fetch_optional(&self.pool).await?)
    }

    /// Published values whose probe is due. Each is put off by `every`.
    pub async fn due_probes(&self, every: Duration) -> Result<Vec<String>> {
        let query = sqlx::query_scalar!(
            "update resources set reconcile_after = now() + $1::interval where id in (
               select id from resources where status = 'pending' and aws_id is null and reconcile_after <= now()
               order by reconcile_after limit 64 for update skip locked)
             returning key",
            every as _
        );
        Ok(query.fetch_all(&self.pool).await?)
    }

    pub async fn now(&self) -> Result<Time> {
        Ok(sqlx::query_scalar!(r#"select now() as "now!""#)
            .fetch_one(&self.pool)
            .await?)
    }

    /// Drops rows that nothing will read again.
    pub async fn sweep(&self) -> Result<()> {
        let query = sqlx::query!(
            "with observations as (delete from unregistered_observations where observed_at < now() - interval '1 hour'),
                  claims as (delete from claims where expires_at < now() - interval '1 hour'),
                  passes as (delete from passes where expires_at < now()),
                  approvals as (delete from approvals where status <> 'approved' and lapses_at < now() - interval '1 day')
             delete from tokens where exchanged and expires_at < now() - interval '1 day'"
        );
        query.execute(&self.pool).await?;
        Ok(())
    }
}
