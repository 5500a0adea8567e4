//! Reads of the whole graph. None holds more than one batch of rows in memory.

use ensured_client::wire::{GraphQuery, Page, ResourceQuery};
use ensured_core::records::access::Grant;
use ensured_core::report::graph;
use ensured_core::report::graph::{Edge, Node};
use futures_util::TryStreamExt;
use sqlx::postgres::PgRow;
use sqlx::{FromRow, Row};
use tokio::sync::mpsc;
use uuid::Uuid;

use super::filters::{ResourceFilter, with_referrers};
use super::paging::{after, cursor_at};
use super::scope::{Query, Scoped};
use super::{Result, Store};

const BATCH: Option<i64> = Some(1000);

/// What a graph holds. `None` stands for all.
pub struct Extent {
    resources: Option<Vec<Uuid>>,
    /// Those whose dependencies it holds.
    pub depended_on: Option<Vec<Uuid>>,
    pub consumers: Option<Vec<String>>,
}

impl Extent {
    pub fn of_consumers(consumers: Option<Vec<String>>) -> Self {
        Self {
            resources: None,
            depended_on: None,
            consumers,
        }
    }
}

fn keep_among(query: &mut Query, table: &str, ids: &Option<Vec<Uuid>>, grant: &Grant) {
    match ids {
        Some(ids) => query
            .push(format!(" and {table}.id = any("))
            .push_bind(ids)
            .push(")"),
        None => query.push(format!(" and {table}.phase <> 'deleted'")),
    };
    query.resources_in(grant, table);
}

/// Leaves in `ids` only those of `kept`.
fn narrow(ids: &mut Option<Vec<Uuid>>, mut kept: Vec<Uuid>) {
    kept.sort_unstable();
    kept.dedup();
    match ids {
        Some(ids) => ids.retain(|id| kept.binary_search(id).is_ok()),
        None => *ids = Some(kept),
    }
}

fn dependency_row(row: &PgRow) -> sqlx::Result<Edge> {
    let (id, consumer, via, spec_version) = <(Uuid, String, String, Option<i32>)>::from_row(row)?;
    let edge = Edge::dependency(&consumer, id, via, spec_version);
    let row = graph::Row {
        dependent: consumer,
        kind: row.try_get("kind")?,
        name: row.try_get("name")?,
        account: row.try_get("account")?,
        region: row.try_get("region")?,
        status: row.try_get("status")?,
        spec_version,
        owner: row.try_get("owner")?,
        last_seen_at: row.try_get("last_seen_at")?,
        ..Default::default()
    };
    Ok(Edge { row, ..edge })
}

impl Store {
    pub async fn extent(
        &self,
        asked: &GraphQuery,
        filters: &ResourceQuery,
        grant: &Grant,
    ) -> Result<Extent> {
        let consumer = asked.consumer.as_deref().map(str::trim);
        let (mut resources, mut depended_on, mut consumers) = (None, None, None);
        if let Some(id) = asked.resource_id {
            let mut query = Query::new("select id from resources r where true");
            let own = self
                .ids(query.equals("id", Some(id)).resources_in(grant, "r"))
                .await?;
            let above = self.above(&own).await?;
            narrow(
                &mut resources,
                [self.below(&own).await?, above.clone()].concat(),
            );
            narrow(&mut depended_on, above);
        }
        if let Some(name) = consumer {
            let mut query = Query::new(
                "select id, spec_version is not null from dependencies join resources r on id = resource_id where true",
            );
            query
                .equals("consumer", consumer)
                .consumers_in(grant, "consumer")
                .resources_in(grant, "r");
            let needs: Vec<(Uuid, bool)> = query.build_query_as().fetch_all(&self.pool).await?;
            let mut own = Vec::from_iter(needs.iter().map(|need| need.0));
            let mut declared =
                Vec::from_iter(needs.iter().filter(|need| need.1).map(|need| need.0));
            let fallout = self.fallout(name).await?;
            own.extend(&fallout.resources);
            declared.extend(fallout.resources);
            consumers = Some(fallout.consumers);
            narrow(
                &mut resources,
                [self.below(&own).await?, self.above(&declared).await?].concat(),
            );
        }
        if asked.has_filters() {
            let mut query = Query::new("select r.id from resources r where true");
            ResourceFilter::new(self, filters, grant)
                .await?
                .keep(&mut query, grant);
            narrow(&mut resources, self.ids(&mut query).await?);
        }
        if let Some(resources) = &resources {
            narrow(&mut depended_on, resources.clone());
        }
        // Or a policy that many roles attach would look unused.
        if let Some(matching) = resources.as_mut().filter(|_| asked.has_filters()) {
            matching.extend(self.neighbours(matching).await?);
        }
        Ok(Extent {
            resources,
            depended_on,
            consumers,
        })
    }

    async fn ids(&self, query: &mut Query) -> Result<Vec<Uuid>> {
        Ok(query
            .build_query_scalar()
            .persistent(false)
            .fetch_all(&self.pool.patient())
            .await?)
    }

    /// Those that `ids` name, and those that name them.
    async fn neighbours(&self, ids: &[Uuid]) -> Result<Vec<Uuid>> {
        let query = sqlx::query_scalar!(
            r#"select unnest(array[from_id, r.id]) as "id!"
               from refs join resources r on r.key = to_key and r.phase <> 'deleted'
               where from_id = any($1) or r.id = any($1)"#,
            ids
        );
        Ok(query.fetch_all(&self.pool.patient()).await?)
    }

    /// `ids`, and all that name them.
    async fn above(&self, ids: &[Uuid]) -> Result<Vec<Uuid>> {
        self.ids(with_referrers(&mut Query::new("select unnest("), ids).push(")"))
            .await
    }

    /// `ids`, and all that they name.
    async fn below(&self, ids: &[Uuid]) -> Result<Vec<Uuid>> {
        let query = sqlx::query_scalar!(
            r#"with recursive below(id) as (
                 select unnest($1::uuid[])
                 union select r.id from below join refs on from_id = below.id join resources r on r.key = to_key and r.phase <> 'deleted')
               select id as "id!" from below"#,
            ids
        );
        Ok(query.fetch_all(&self.pool).await?)
    }

    pub async fn resource_nodes(
        &self,
        extent: &Extent,
        grant: &Grant,
        cursor: &Option<String>,
    ) -> Result<Page<Node>> {
        let mut query = Query::new(
            "select r.id, r.kind, r.name, r.account, r.region, r.status, r.dependents, 0::bigint",
        );
        if !grant.is_admin() {
            query
                .push(
                    " + (select count(*) from dependencies where resource_id = r.id and not (true",
                )
                .consumers_in(grant, "consumer");
            query.push(")) + (select count(*) from refs join resources f on f.id = from_id where to_key = r.key and not (true");
            query.resources_in(grant, "f").push("))");
        }
        query
            .push(" as hidden from resources r where r.id > ")
            .push_bind(after::<Uuid>(cursor)?.unwrap_or_default());
        keep_among(&mut query, "r", &extent.resources, grant);
        let node = |row: &PgRow| {
            let node = Node {
                id: row.try_get("id")?,
                kind: row.try_get("kind")?,
                name: row.try_get("name")?,
                account: row.try_get("account")?,
                region: row.try_get("region")?,
                status: row.try_get("status")?,
                dependents: row.try_get::<i32, _>("dependents")? as usize,
                hidden: row.try_get::<i64, _>("hidden")? as usize,
            };
            let id = node.id;
            Ok((node, id))
        };
        self.page(query.push(" order by r.id"), BATCH, node).await
    }

    pub async fn consumer_nodes(
        &self,
        extent: &Extent,
        grant: &Grant,
        cursor: &Option<String>,
    ) -> Result<Page<Node>> {
        let mut query = Query::new("select c.name from consumers c where c.name > ");
        query
            .push_bind(after::<String>(cursor)?.unwrap_or_default())
            .consumers_in(grant, "c.name")
            .among("c.name", extent.consumers.as_deref());
        query.push(" and exists (select from dependencies d join resources r on r.id = d.resource_id where d.consumer = c.name");
        keep_among(&mut query, "r", &extent.depended_on, grant);
        self.page(query.push(") order by c.name"), BATCH, |row| {
            row.try_get("name")
                .map(|name: String| (Node::consumer(name.clone()), name))
        })
        .await
    }

    /// Those of the whole graph, without their rows. The primary key has them all,
    /// where the table would take a page read for each.
    pub async fn dependency_edges(
        &self,
        grant: &Grant,
        cursor: &Option<String>,
    ) -> Result<Page<Edge>> {
        let (id, consumer, via) = after::<(Uuid, String, String)>(cursor)?.unwrap_or_default();
        // Postgres leaves out a left join of which the grant asks nothing.
        let mut query = Query::new(
            "select d.resource_id, d.consumer, d.via, d.spec_version
             from dependencies d left join resources r on r.id = d.resource_id and r.id >= ",
        );
        query.push_bind(id);
        query.push(" where (d.resource_id, d.consumer, d.via) > (");
        query.push_bind(id).push(", ").push_bind(consumer);
        query.push(", ").push_bind(via).push(")");
        query
            .consumers_in(grant, "d.consumer")
            .resources_in(grant, "r")
            .push(" order by d.resource_id, d.consumer, d.via");
        self.page(&mut query, BATCH, |row| {
            let (id, consumer, via, spec_version) =
                <(Uuid, String, String, Option<i32>)>::from_row(row)?;
            let edge = Edge::dependency(&consumer, id, via.clone(), spec_version);
            Ok((edge, (id, consumer, via)))
        })
        .await
    }

    /// The same with their rows, from one pass over the table, which Postgres then sorts.
    /// It holds a connection meanwhile. From each batch's cursor, [`Self::dependencies`] can go on without one.
    pub async fn sorted_dependencies(
        &self,
        grant: &Grant,
        batches: mpsc::Sender<Page<Edge>>,
    ) -> Result<()> {
        let mut query = Query::new(
            "select * from (
               select d.resource_id, d.consumer, d.via, d.spec_version, d.last_seen_at,
                 r.kind, r.name, r.account, r.region, r.status, c.source ->> 'owner' as owner
               from dependencies d join resources r on r.id = d.resource_id
                 left join consumers c on c.name = d.consumer where true",
        );
        // Without the `offset`, Postgres would follow the primary key, and read a page for each row.
        query
            .consumers_in(grant, "d.consumer")
            .resources_in(grant, "r")
            .push(" offset 0) unsorted order by resource_id, consumer, via");
        let mut lease = self.pool.patient().lease().await?;
        let rows = query.build().persistent(false).fetch(&mut lease);
        let mut rows = rows.try_chunks(1000);
        while let Some(batch) = rows.try_next().await.map_err(|failed| failed.1)? {
            let edges = batch.iter().map(dependency_row);
            let edges: Vec<Edge> = edges.collect::<sqlx::Result<_>>()?;
            let last = edges.last().map(|it| (it.to, &it.row.dependent, &it.via));
            let next_cursor = last.map(cursor_at);
            if batches.send(Page::new(edges, next_cursor)).await.is_err() {
                break;
            }
        }
        Ok(())
    }

    pub async fn reference_edges(
        &self,
        extent: &Extent,
        grant: &Grant,
        cursor: &Option<String>,
    ) -> Result<Page<Edge>> {
        let (from, key) = after::<(Uuid, String)>(cursor)?.unwrap_or_default();
        let mut query = Query::new(
            "select from_id, to_key, r.id, r.kind, r.name, r.account, r.region, r.status,
               f.kind || ' ' || f.name as dependent, f.account as dependent_account, f.region as dependent_region
             from refs join resources f on f.id = from_id join resources r on r.key = to_key where (from_id, to_key) > (",
        );
        query.push_bind(from).push(", ").push_bind(key).push(")");
        keep_among(&mut query, "f", &extent.resources, grant);
        keep_among(&mut query, "r", &extent.resources, grant);
        let edge = |row: &PgRow| {
            let from = row.try_get("from_id")?;
            let edge = Edge {
                from,
                to: row.try_get("id")?,
                relation: "references".to_owned(),
                via: None,
                row: graph::Row {
                    dependent: row.try_get("dependent")?,
                    dependent_account: row.try_get("dependent_account")?,
                    dependent_region: row.try_get("dependent_region")?,
                    kind: row.try_get("kind")?,
                    name: row.try_get("name")?,
                    account: row.try_get("account")?,
                    region: row.try_get("region")?,
                    status: row.try_get("status")?,
                    ..Default::default()
                },
            };
            Ok((edge, (from, row.try_get::<String, _>("to_key")?)))
        };
        self.page(
            query.push(" and r.phase <> 'deleted' order by from_id, to_key"),
            BATCH,
            edge,
        )
        .await
    }
}
