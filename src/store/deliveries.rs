//! The queue of what webhooks have yet to be told.

use std::time::Duration;

use ensured_core::report::notices::Notice;
use uuid::Uuid;

use super::filters::with_referrers;
use super::rows::undecodable;
use super::scope::{Query, like};
use super::{Result, Store, Tx, documents};

pub struct Delivery {
    pub id: Uuid,
    pub notice: Notice,
    /// With this one.
    pub attempts: u32,
}

/// What a piece of news is about.
#[derive(Clone, Copy)]
pub enum Concern<'a> {
    /// That resource, and so all that name it.
    Resource(Uuid),
    Account(&'a str),
}

impl Tx {
    /// Those of `globs` that match a consumer which depends on what is concerned.
    pub async fn globs_concerned(
        &mut self,
        globs: &[String],
        concern: Concern<'_>,
    ) -> Result<Vec<String>> {
        let patterns = Vec::from_iter(globs.iter().map(|it| like(it)));
        let mut query = Query::new("select glob from unnest(");
        query.push_bind(globs).push(", ").push_bind(patterns);
        query.push(") g(glob, pattern) where exists (select from dependencies where consumer like pattern and resource_id ");
        match concern {
            Concern::Resource(id) => with_referrers(query.push("= any("), &[id]),
            Concern::Account(name) => query
                .push("in (select id from resources where aws_id is not null and account = ")
                .push_bind(name),
        };
        Ok(query
            .push("))")
            .build_query_scalar()
            .fetch_all(&mut self.0)
            .await?)
    }

    /// Whether a look at another resource has already met with the outage.
    pub async fn is_known_outage(&mut self, account: &str, except: Uuid) -> Result<bool> {
        let query = sqlx::query_scalar!(
            r#"select exists (select from findings join resources r on r.id = resource_id
                              where code = 'unchecked' and is_outage and account = $1 and r.id <> $2) as "exists!""#,
            account,
            except
        );
        Ok(query.fetch_one(&mut self.0).await?)
    }

    pub async fn queue(&mut self, webhook: &str, notice: &Notice, delay: Duration) -> Result<()> {
        let query = sqlx::query!(
            "insert into deliveries (id, webhook, notice, queued_at, due_at, held_for)
             select $1, $2, $3::text::json, at, at, $5 from (select now() + interval '1 second' * $4) due(at)",
            Uuid::now_v7(),
            webhook,
            documents::write(notice),
            delay.as_secs_f64(),
            notice.if_still.and(notice.resource_id)
        );
        query.execute(&mut self.0).await?;
        Ok(())
    }

    /// Drops what is held back until findings have lasted, for those of a resource that have ended.
    pub async fn drop_held_back(&mut self, resource: Uuid) -> Result<()> {
        let query = sqlx::query!(
            "delete from deliveries where held_for = $1 and attempts = 0
               and not exists (select from findings where resource_id = $1 and code = notice ->> 'if_still')",
            resource
        );
        query.execute(&mut self.0).await?;
        Ok(())
    }
}

impl Store {
    /// Those of `webhooks` that have something to be sent now.
    pub async fn webhooks_due(&self, webhooks: &[String]) -> Result<Vec<String>> {
        let query = sqlx::query_scalar!(
            r#"select name as "name!" from unnest($1::text[]) name
               where exists (select from deliveries where webhook = name and due_at <= now())"#,
            webhooks
        );
        Ok(query.fetch_all(&self.pool).await?)
    }

    /// The next one, which is due again after `lease` unless its sender says how it went.
    pub async fn take_delivery(&self, webhook: &str, lease: Duration) -> Result<Option<Delivery>> {
        let query = sqlx::query!(
            r#"update deliveries set due_at = now() + $2::interval, attempts = attempts + 1 where id = (
                 select id from deliveries where webhook = $1 and due_at <= now() order by due_at, id limit 1 for update skip locked)
               returning id, notice::text as "notice!", attempts"#,
            webhook,
            lease as _
        );
        let delivery = query.try_map(|row| {
            Ok(Delivery {
                id: row.id,
                notice: documents::read(&row.notice).map_err(undecodable)?,
                attempts: row.attempts as u32,
            })
        });
        Ok(delivery.fetch_optional(&self.pool).await?)
    }

    pub async fn end_delivery(&self, id: Uuid) -> Result<()> {
        sqlx::query!("delete from deliveries where id = $1", id)
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    pub async fn put_off_delivery(&self, id: Uuid, by: Duration, cause: &str) -> Result<()> {
        let query = sqlx::query!(
            "update deliveries set due_at = now() + $2::interval, cause = $3 where id = $1",
            id,
            by as _,
            cause
        );
        query.execute(&self.pool).await?;
        Ok(())
    }

    /// Drops those of webhooks that have left the configuration. Another replica may know a new one, so not at once.
    pub async fn sweep_deliveries(&self, configured: &[String]) -> Result<()> {
        let query = sqlx::query!(
            "delete from deliveries where webhook <> all($1) and due_at < now() - interval '7 days'",
            configured
        );
        query.execute(&self.pool).await?;
        Ok(())
    }
}
