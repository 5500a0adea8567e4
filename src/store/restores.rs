//! Noticing that the database is not the one that was last in use, and the pause on deletions that follows.

use super::{Result, Store, Tx};

impl Store {
    /// Also true for a restore that has yet to be noted, as the database may lack dependents.
    pub async fn deletions_paused(&self) -> Result<bool> {
        let query = sqlx::query_scalar!(
            r#"select deletions_paused or database_may_be_restored() as "paused!" from registry"#
        );
        Ok(query.fetch_one(&self.pool).await?)
    }

    /// For [`Tx::beat`], which may have to rewrite every resource.
    pub async fn begin_beat(&self) -> Result<Tx> {
        let mut lease = self.pool.patient().lease().await?;
        lease.begin().await?;
        let query = sqlx::query!("set local statement_timeout = '120s'");
        query.execute(&mut lease).await?;
        Ok(Tx(lease))
    }
}

impl Tx {
    /// Notes that a replica runs on this database. If that may be a restored one, or `is_doubted`, it
    /// first pauses deletions and voids what the records say of writes, and gives true.
    pub async fn beat(&mut self, is_doubted: bool) -> Result<bool> {
        let lock = sqlx::query!("select only_row from registry for update");
        lock.fetch_one(&mut self.0).await?;
        let query = sqlx::query_scalar!(r#"select database_may_be_restored() as "restored!""#);
        let is_restored = query.fetch_one(&mut self.0).await? || is_doubted;
        if is_restored {
            // A writer that has read its record already would save the old journal again.
            sqlx::query!("truncate claims").execute(&mut self.0).await?;
        }
        let query = sqlx::query!(
            "with voided as (
               update resources set journal = null, proposal = null, watch_until = null, is_restored = true,
                 revision = revision + 1, checked_at = 'epoch'
               where $1 and aws_id is not null and phase <> 'deleted')
             update registry set deletions_paused = deletions_paused or $1, fingerprint = database_fingerprint(),
               heartbeat_at = clock_timestamp()",
            is_restored
        );
        query.execute(&mut self.0).await?;
        Ok(is_restored)
    }

    pub async fn set_deletions_paused(&mut self, paused: bool) -> Result<()> {
        let query = sqlx::query!("update registry set deletions_paused = $1", paused);
        query.execute(&mut self.0).await?;
        Ok(())
    }
}
