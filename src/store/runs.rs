//! When the runs of Terraform end that have released something.

use std::time::Duration;

use ensured_core::Time;
use ensured_core::model::identity::Consumer;
use ensured_core::records::access::Grant;
use sqlx::{Postgres, QueryBuilder};

use super::scope::{Scoped, like};
use super::{Result, Store};

/// One run, on one resource.
pub struct EndedRun {
    pub run: String,
    pub consumer: String,
    pub key: String,
    pub taken_until: Time,
}

impl Store {
    pub async fn add_run(
        &self,
        run: &str,
        consumer: &Consumer,
        key: &str,
        lease: Duration,
        longest: Duration,
    ) -> Result<()> {
        let query = sqlx::query!(
            "insert into runs (run, consumer, key, ends_at) values ($1, $2, $3, now() + $4::interval)
             on conflict (run, consumer, key) do update
             set ends_at = least(excluded.ends_at, runs.began_at + $5::interval), taken_until = now()",
            run, consumer.as_str(), key, lease as _,
 longest as _
        );
        query.execute(&self.pool).await?;
        Ok(())
    }

    /// Has it end `lease` from now, and at most `longest` after its release. Gives on how many resources.
    pub async fn set_end_of_run(
        &self,
        run: &str,
        lease: Duration,
        longest: Duration,
        grant: &Grant,
    ) -> Result<usize> {
        let mut query = QueryBuilder::<Postgres>::new("update runs set ends_at = least(now() + ");
        query
            .push_bind(lease)
            .push(", began_at + ")
            .push_bind(longest);
        query
            .push(") where run = ")
            .push_bind(run)
            .consumers_in(grant, "consumer");
        Ok(query.build().execute(&self.pool).await?.rows_affected() as usize)
    }

    pub async fn end_runs_of(&self, glob: &str, grant: &Grant) -> Result<()> {
        let mut query =
            QueryBuilder::<Postgres>::new("update runs set ends_at = now() where consumer like ");
        query.push_bind(like(glob)).consumers_in(grant, "consumer");
        query.build().execute(&self.pool).await?;
        Ok(())
    }

    /// Each is put off by `retry_after`, so that replicas share the work and a failure waits its turn.
    pub async fn ended_runs(&self, retry_after: Duration) -> Result<Vec<EndedRun>> {
        let query = sqlx::query_as!(
            EndedRun,
            "update runs set taken_until = now() + $1::interval where (run, consumer, key) in (
               select run, consumer, key from runs where ends_at <= now() and taken_until <= now() for update skip locked)
             returning run, consumer, key, taken_until",
            retry_after as _
        );
        Ok(query.fetch_all(&self.pool).await?)
    }

    /// Leaves one that has released something again meanwhile.
    pub async fn drop_run(&self, ended: &EndedRun) -> Result<()> {
        let query = sqlx::query!(
            "delete from runs where (run, consumer, key) = ($1, $2, $3) and taken_until = $4",
            ended.run,
            ended.consumer,
            ended.key,
            ended.taken_until
        );
        query.execute(&self.pool).await?;
        Ok(())
    }
}
