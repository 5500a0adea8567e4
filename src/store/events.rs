//! The history. An event is written in the transaction of the change that it tells of.

use std::time::Duration;

use sqlx::Row;
use uuid::Uuid;

use super::Result;
use super::documents;
use super::paging::after;
use super::rows::undecodable;
use super::scope::{Query, Scoped};
use super::{Store, Tx, View};
use ensured_client::wire::{Counted, EventItem, EventQuery, Page};
use ensured_core::model::identity::{Consumer, Identity};
use ensured_core::records::access::Grant;
use ensured_core::records::event::Event;
use ensured_core::records::record::Record;

impl Tx {
    /// An event without a resource is shown to administrators alone.
    pub async fn add_event(&mut self, resource: Option<&Record>, event: Event) -> Result<()> {
        let (id, identity) = resource.map(|it| (it.id, &it.identity)).unzip();
        self.add_event_on(id, identity, event).await
    }

    /// The same for a resource that may have no record yet.
    pub async fn add_event_on(
        &mut self,
        id: Option<Uuid>,
        identity: Option<&Identity>,
        event: Event,
    ) -> Result<()> {
        let query = sqlx::query!(
            "insert into events (action, actor, summary, changes, consumer, resource_id, key, ignores_case, kind,
               account, region, name)
             values ($1, $2, $3, $4::text::json, $5, $6, $7, $8, $9, $10, $11, $12)",
            <&str>::from(event.action),
            event.actor,
            event.summary,
            documents::write(&event.changes),
            event.consumer.as_ref().map(Consumer::as_str),
            id,
            identity.map(|identity| &identity.key),
            identity.map(|identity| identity.ignores_case),
            identity.map(|identity| &identity.kind),
            identity.map(|identity| &identity.account),
            identity.and_then(|identity| identity.region.as_ref()),
            identity.map(|identity| &identity.name)
        );
        query.execute(&mut self.0).await?;
        Ok(())
    }
}

impl Store {
    /// Drops the events that are older than `age`, a few thousand at a time.
    pub async fn prune_events(&self, age: Duration) -> Result<()> {
        loop {
            let mut tx = self.begin().await?;
            sqlx::query!("select from set_config('ensured.pruning', 'on', true)")
                .execute(&mut tx.0)
                .await?;
            let oldest = sqlx::query!(
                "delete from events where id in (select id from events order by id limit 5000) and at < now() - $1::interval",
                age as _
            );
            let dropped = oldest.execute(&mut tx.0).await?.rows_affected();
            tx.commit().await?;
            if dropped == 0 {
                return Ok(());
            }
        }
    }

    /// The action and the actor of the last event that deleted or forgot a resource.
    pub async fn last_removal(&self, id: Uuid) -> Result<Option<(String, String)>> {
        let query = sqlx::query!(
            "select action, actor from events where resource_id = $1 and action in ('delete', 'forget') order by id desc limit 1",
            id
        );
        Ok(query
            .map(|row| (row.action, row.actor))
            .fetch_optional(&self.pool)
            .await?)
    }

    /// Newest first.
    pub async fn events(&self, filter: &EventQuery, view: View<'_>) -> Result<Page<EventItem>> {
        let start = after::<i64>(&filter.cursor)?.unwrap_or(i64::MAX);
        let select = |query: &mut Query, grant: &Grant| {
            query
                .push("select *, (select source ->> 'contact' from consumers where name = e.consumer) as contact from events e where id < ")
                .push_bind(start);
            query
                .equals("resource_id", filter.resource_id)
                .equals("consumer", filter.consumer.as_deref().map(str::trim))
                .equals("action", filter.action.as_ref())
                .contains("actor", filter.actor.as_deref());
            // With a filter by name, the hidden ones would tell whose they are.
            let shared = match filter.consumer.as_ref().or(filter.actor.as_ref()) {
                None => "is_shared",
                Some(_) => "false",
            };
            query
                .push(format!(" and (consumer is null or {shared} or true"))
                .consumers_in(grant, "consumer")
                .push(")");
            query.resources_in(grant, "e").push(" order by id desc");
        };
        self.list(filter.paging(), view, select, |row| {
            let id = row.try_get("id")?;
            let mut item = EventItem {
                id,
                at: row.try_get("at")?,
                action: row.try_get("action")?,
                actor: row.try_get("actor")?,
                summary: row.try_get("summary")?,
                changes: documents::read(row.try_get_unchecked("changes")?).map_err(undecodable)?,
                consumer: row.try_get("consumer")?,
                resource_id: row.try_get("resource_id")?,
                kind: row.try_get("kind")?,
                account: row.try_get("account")?,
                region: row.try_get("region")?,
                name: row.try_get("name")?,
            };
            if item
                .consumer
                .as_ref()
                .is_some_and(|it| !view.grant.covers_consumer(it))
            {
                item.hide_consumer(row.try_get("contact")?);
            }
            Ok((item, id))
        })
        .await
    }
}
