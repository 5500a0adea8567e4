//! Reads of the whole graph. None holds more than one batch in memory.

use futures_util::TryStreamExt;
use sqlx::Row;
use sqlx::postgres::PgRow;
use uuid::Uuid;

use super::Result;
use super::Store;
use super::paging::after;
use super::scope::{Query, Scoped};
use ensured_client::wire::{GraphQuery, Page};
use ensured_core::access::Grant;
use ensured_core::graph::{Edge, Node};
use ensured_core::order::Needs;

const BATCH: Option<i64> = Some(1000);

/// One dependency, as a drawing needs it.
#[derive(sqlx::FromRow)]
pub struct Tie {
    pub resource_id: Uuid,
    pub consumer: String,
    pub owner: Option<String>,
    pub declares: bool,
}

/// Keeps the resources of `table` that belong in the graph.
fn in_graph(query: &mut Query, table: &str, around: &GraphQuery, grant: &Grant) {
    query
        .push(format!(" and {table}.phase <> 'deleted'"))
        .resources_in(grant, table);
    if let Some(id) = around.resource_id {
        query.push(format!(" and {table}.id in (with c as (select id, key from resources where id = ")).push_bind(id).push(
            ") select id from c union select from_id from c join refs on to_key = c.key
               union select t.id from c join refs on from_id = c.id join resources t on t.key = to_key and t.phase <> 'deleted')",
        );
    }
    if let Some(consumer) = &around.consumer {
        query.push(format!(
            " and {table}.id in (select resource_id from dependencies where true"
        ));
        query
            .equals("consumer", Some(consumer))
            .consumers_in(grant, "consumer")
            .push(")");
    }
}

impl Store {
    pub async fn resource_nodes(
        &self,
        around: &GraphQuery,
        grant: &Grant,
        cursor: &Option<String>,
    ) -> Result<Page<Node>> {
        let mut query = Query::new(
            "select r.id, r.kind, r.name, r.account, r.region, r.status from resources r where r.id > ",
        );
        query.push_bind(after::<Uuid>(cursor)?.unwrap_or_default());
        in_graph(&mut query, "r", around, grant);
        let node = |row: &PgRow| {
            let (id, kind, name, account, region, status) = sqlx::FromRow::from_row(row)?;
            Ok((
                Node {
                    id,
                    kind,
                    name,
                    account,
                    region,
                    status,
                },
                id,
            ))
        };
        self.page(query.push(" order by r.id"), BATCH, node).await
    }

    pub async fn consumer_nodes(
        &self,
        around: &GraphQuery,
        grant: &Grant,
        cursor: &Option<String>,
    ) -> Result<Page<Node>> {
        let mut query = Query::new("select c.name from consumers c where c.name > ");
        query
            .push_bind(after::<String>(cursor)?.unwrap_or_default())
            .consumers_in(grant, "c.name")
            .equals("c.name", around.consumer.as_ref());
        query.push(" and exists (select from dependencies d join resources r on r.id = d.resource_id where d.consumer = c.name");
        query
            .equals("r.id", around.resource_id)
            .resources_in(grant, "r")
            .push(") order by c.name");
        self.page(&mut query, BATCH, |row| {
            row.try_get("name")
                .map(|name: String| (Node::consumer(name.clone()), name))
        })
        .await
    }

    pub async fn reference_edges(
        &self,
        around: &GraphQuery,
        grant: &Grant,
        cursor: &Option<String>,
    ) -> Result<Page<Edge>> {
        let (from, key) = after::<(Uuid, String)>(cursor)?.unwrap_or_default();
        let mut query = Query::new(
            "select f.id, r.id, r.key, f.kind || ' ' || f.name, r.kind, r.name, r.account, coalesce(r.region, ''), r.status
             from refs join resources f on f.id = from_id join resources r on r.key = to_key where (from_id, to_key) > (",
        );
        query.push_bind(from).push(", ").push_bind(key).push(")");
        in_graph(&mut query, "f", around, grant);
        in_graph(&mut query, "r", around, grant);
        let edge = |row: &PgRow| {
            let (from, to, key, dependent, kind, name, account, region, status): (
                _,
                _,
                String,
                _,
                _,
                _,
                _,
                _,
                _,
            ) = sqlx::FromRow::from_row(row)?;
            let (relation, blank) = ("references".to_owned(), String::new);
            let row = vec![
                dependent,
                relation.clone(),
                blank(),
                kind,
                name,
                account,
                region,
                status,
                blank(),
                blank(),
                blank(),
            ];
            Ok((
                Edge {
                    from,
                    to,
                    relation,
                    via: None,
                    row,
                },
                (from, key),
            ))
        };
        self.page(query.push(" order by from_id, to_key"), BATCH, edge)
            .await
    }

    /// The first dependencies of each resource.
    pub async fn ties(
        &self,
        resources: &[Uuid],
        most_each: i64,
        grant: &Grant,
    ) -> Result<Vec<Tie>> {
        let mut query = Query::new("select tie.* from unnest(");
        query.push_bind(resources).push(
            ") r(id), lateral (select resource_id, consumer, source ->> 'owner' as owner, spec_version is not null as declares
             from dependencies where resource_id = r.id",
        );
        query
            .consumers_in(grant, "consumer")
            .push(format!(" order by consumer limit {most_each}) tie"));
        Ok(query
            .build_query_as()
            .fetch_all(&self.pool.patient())
            .await?)
    }

    pub async fn references_among(&self, resources: &[Uuid]) -> Result<Vec<(Uuid, Uuid)>> {
        let query = sqlx::query!(
            "select from_id, r.id from refs join resources r on r.key = to_key and r.phase <> 'deleted'
             where from_id = any($1) and r.id = any($1) order by to_key desc",
            resources
        );
        Ok(query
            .map(|row| (row.from_id, row.id))
            .fetch_all(&self.pool)
            .await?)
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
