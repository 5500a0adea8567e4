//! What the order is worked out from.

use std::collections::BTreeSet;

use ensured_core::report::order::Needs;
use futures_util::TryStreamExt;
use uuid::Uuid;

use super::{Result, Store};

/// The part of the graph that one consumer's destroy would leave with no creator.
#[derive(Default)]
pub struct Fallout {
    pub needs: Needs,
    /// That consumer, and all that must be destroyed before it.
    pub consumers: Vec<String>,
    pub resources: Vec<Uuid>,
}

impl Store {
    /// It reads outwards from `consumer`, so its cost is that of its answer.
    pub async fn fallout(&self, consumer: &str) -> Result<Fallout> {
        let (mut fallout, mut latest) = (Fallout::default(), vec![consumer.to_owned()]);
        let (mut going, mut awaited) = (BTreeSet::from_iter(latest.clone()), BTreeSet::new());
        fallout.needs.add_consumer(consumer);
        while !latest.is_empty() {
            fallout.consumers.extend(latest.iter().cloned());
            let query = sqlx::query!(
                r#"with orphans as (
                     select id, key from resources where id = any(array(
                       select resource_id from dependencies own where consumer = any($1) and can_create and not exists (
                         select from dependencies where resource_id = own.resource_id and spec_version is not null
                           and can_create and consumer <> all($2) offset 0))))
                   select consumer as "consumer!", id as "id!", can_create as "can_create!"
                   from orphans join dependencies on resource_id = id
                   union all select consumer, id, false from orphans join refs on to_key = key
                     join dependencies on resource_id = from_id and key = any(refers_to)"#,
                &latest,
                &fallout.consumers
            );
            latest.clear();
            for row in query.fetch_all(&self.pool).await? {
                fallout.needs.add(&row.consumer, row.id, row.can_create);
                awaited.extend((row.consumer != consumer && !row.can_create).then_some(row.id));
                latest.extend(going.insert(row.consumer.clone()).then_some(row.consumer));
            }
        }
        fallout.resources.extend(awaited);
        Ok(fallout)
    }

    pub async fn needs(&self) -> Result<Needs> {
        let query = sqlx::query!(
            "select consumer, resource_id, can_create, case when refers_to <> '{}' then
               array(select id from resources where key = any(refers_to) and phase <> 'deleted') end as named
             from dependencies"
        );
        let mut lease = self.pool.patient().lease().await?;
        let mut rows = query.fetch(&mut lease);
        let mut needs = Needs::default();
        while let Some(row) = rows.try_next().await? {
            needs.add(&row.consumer, row.resource_id, row.can_create);
            for named in row.named.into_iter().flatten() {
                needs.add(&row.consumer, named, false);
            }
        }
        Ok(needs)
    }
}
