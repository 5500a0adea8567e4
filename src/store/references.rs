//! Resources that depend on other resources, and what "unused" therefore means.

use ensured_core::base::error::Code;
use ensured_core::model::identity::Identity;
use sqlx::PgExecutor;
use uuid::Uuid;

use super::{Result, Store, Tx};

async fn is_referenced(database: impl PgExecutor<'_>, key: &str) -> Result<bool> {
    let query = sqlx::query_scalar!(
        r#"select exists (select from refs where to_key = $1) as "exists!""#,
        key
    );
    Ok(query.fetch_one(database).await?)
}

impl Store {
    pub async fn is_referenced(&self, key: &str) -> Result<bool> {
        is_referenced(&self.pool, key).await
    }

    pub async fn referrers(&self, key: &str) -> Result<Vec<Identity>> {
        let query = sqlx::query_as!(
            Identity,
            "select r.kind, r.account, r.region, r.name, r.key, r.ignores_case
             from refs join resources r on r.id = from_id where to_key = $1 order by r.key",
            key
        );
        Ok(query.fetch_all(&self.pool).await?)
    }

    /// Every resource that names this one, or names one that does.
    pub async fn all_referrers(&self, key: &str) -> Result<Vec<Uuid>> {
        let query = sqlx::query_scalar!(
            r#"with recursive above(id, key) as (
                 select r.id, r.key from refs join resources r on r.id = from_id where to_key = $1
                 union
                 select r.id, r.key from above join refs on to_key = above.key join resources r on r.id = from_id)
               select id as "id!" from above where key <> $1"#,
            key
        );
        Ok(query.fetch_all(&self.pool).await?)
    }

    /// Those of `keys` that are registered.
    pub async fn registered(&self, keys: &[String]) -> Result<Vec<Identity>> {
        let query = sqlx::query_as!(
            Identity,
            "select kind, account, region, name, key, ignores_case
             from resources where key = any($1) and phase <> 'deleted'",
            keys
        );
        Ok(query.fetch_all(&self.pool).await?)
    }
}

impl Tx {
    /// Call it after saving the resource: the row's lock then keeps new referrers out until the commit.
    pub async fn is_referenced(&mut self, key: &str) -> Result<bool> {
        is_referenced(&mut self.0, key).await
    }

    pub async fn set_references(&mut self, from: Uuid, keys: &[String]) -> Result<()> {
        let query = sqlx::query_scalar!(
            r#"with gone as (delete from refs where from_id = $1 and to_key <> all($2) returning to_key),
                    new as (insert into refs select $1, unnest($2::text[]) on conflict do nothing returning to_key)
               select to_key as "key!" from gone union all table new"#,
            from,
            keys
        );
        let changed = query.fetch_all(&mut self.0).await?;
        if changed.is_empty() {
            return Ok(());
        }
        let query = sqlx::query!(
            "select key, phase from resources where key = any($1) and phase <> 'deleted' order by key for update",
            &changed
        );
        let targets = query.fetch_all(&mut self.0).await?;
        if targets
            .iter()
            .any(|target| target.phase == "deleting" && keys.contains(&target.key))
        {
            return Err(Code::Unavailable
                .because("A resource that the spec names is being deleted.")
                .into());
        }
        // A referrer may have relied on any part of what it named.
        let query = sqlx::query!(
            "update resources set needed_until = now() where key = any($1) and key <> all($2) and phase <> 'deleted'",
            &changed,
            keys
        );
        query.execute(&mut self.0).await?;
        self.update_use(&changed).await
    }

    pub(super) async fn update_use(&mut self, keys: &[String]) -> Result<()> {
        let query = sqlx::query!(
            "update resources r set unused_since = case when unused_since is null then now() end
             where key = any($1) and phase <> 'deleted'
               and (unused_since is null) = (dependents = 0 and not exists (select from refs where to_key = r.key))",
            keys
        );
        query.execute(&mut self.0).await?;
        Ok(())
    }
}
