//! Lists of resources, dependencies and consumers, each within a token's scope.

use std::collections::BTreeMap;
use std::time::Duration;

use chrono::{DateTime, Utc};
use sqlx::Row;
use sqlx::postgres::PgRow;
use uuid::Uuid;

use super::Result;
use super::Store;
use super::filters::{ResourceFilter, keep_consumers};
use super::paging::{after, unknown_cursor};
use super::rows::{identity, json, word};
use super::scope::{Query, Scoped};
use crate::config::webhook::Webhook;
use ensured_client::wire::{
    ConsumerItem, ConsumerQuery, Counted, DependencyItem, DependencyQuery, Page, Resource,
    ResourceItem, ResourceQuery,
};
use ensured_core::records::access::Grant;

const SELECT_ITEM: &str = "select r.id, r.key, r.kind, r.account, r.region, r.name, r.ignores_case, r.status,
    case when r.replaced then 'adopted' else r.origin end as origin, r.observation -> 'outputs' as outputs,
    r.dependents, r.drifted, r.unused_since, r.needed_until, r.note,
    r.collectable and not r.replaced and r.phase <> 'deleted' as collectable,
    (select count(distinct consumer) from dependencies where resource_id = r.id) as consumers,
    (select count(*) from refs where to_key = r.key and r.phase <> 'deleted') as referrers,
    case when r.phase = 'deleted' then r.updated_at end as deleted_at
    from resources r where true";

const SELECT_DEPENDENCY: &str =
    "select d.consumer, d.via, d.resource_id, r.key, r.kind, r.account, r.region, r.name, r.status,
    d.spec_version, d.can_create, d.holders, d.is_forgotten, d.source, d.last_seen_at,
    (select source ->> 'owner' from consumers where name = d.consumer) as owner, ";

/// What indexes can tell. Whether the version leads in one of the dependency's own fields is left to [`LEADING`].
const MAY_BE_BEHIND: &str =
    " and r.leading_version is not null and d.spec_version < r.leading_version";
const LEADING: &str = "case when d.spec_version < r.leading_version then (
    select max((r.leading_fields ->> field)::int) from unnest(d.fields) field
    where (r.leading_fields ->> field)::int > d.spec_version) end";

/// How a list is read.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub grant: &'a Grant,
    /// `None` when nothing is collected.
    pub grace: Option<Duration>,
    /// Whether a count also says how many items the grant hides.
    pub counts_hidden: bool,
    pub webhooks: &'a BTreeMap<String, Webhook>,
}

/// A resource's key, id and dependents.
#[derive(serde::Serialize, serde::Deserialize)]
struct Position(String, Uuid, i32);

/// Which resources, apart from the filters of a list.
pub enum Related<'a> {
    WithId(Uuid),
    NamedBy(Uuid),
    Naming(&'a str),
    Among(&'a [Uuid]),
}

fn resource_item(row: &PgRow, grace: Option<Duration>) -> sqlx::Result<ResourceItem> {
    let unused_since: Option<DateTime<Utc>> = row.try_get("unused_since")?;
    let grace = grace.filter(|_| row.get("collectable"));
    let outputs = json(row, "outputs")?;
    Ok(ResourceItem {
        resource: Resource::new(
            row.try_get("id")?,
            identity(row)?,
            word(row.try_get("status")?)?,
            word(row.try_get("origin")?)?,
            outputs,
        ),
        dependents: row.try_get::<i32, _>("dependents")? as usize,
        consumers: row.try_get::<i64, _>("consumers")? as usize,
        referrers: row.try_get::<i64, _>("referrers")? as usize,
        drifted: row.try_get("drifted")?,
        unused_since,
        collect_after: unused_since
            .and(unused_since.max(row.try_get("needed_until")?))
            .zip(grace)
            .map(|(since, grace)| since + grace),
        note: row.try_get("note")?,
        deleted_at: row.try_get("deleted_at")?,
    })
}

fn dependency_item(row: &PgRow) -> sqlx::Result<DependencyItem> {
    Ok(DependencyItem {
        consumer: row.try_get("consumer")?,
        owner: row.try_get("owner")?,
        via: row.try_get("via")?,
        resource_id: row.try_get("resource_id")?,
        kind: row.try_get("kind")?,
        account: row.try_get("account")?,
        region: row.try_get("region")?,
        name: row.try_get("name")?,
        status: word(row.try_get("status")?)?,
        spec_version: row.try_get("spec_version")?,
        behind: row.try_get("behind")?,
        can_create: row.try_get("can_create")?,
        holders: row.try_get("holders")?,
        forgotten: row.try_get("is_forgotten")?,
        source: json(row, "source")?,
        last_seen_at: row.try_get("last_seen_at")?,
    })
}

impl Store {
    pub async fn resources(
        &self,
        filter: &ResourceQuery,
        view: View<'_>,
    ) -> Result<Page<ResourceItem>> {
        let kept = ResourceFilter::new(self, filter, view.grant).await?;
        let start = after::<Position>(&filter.cursor)?;
        let select = |query: &mut Query, grant: &Grant| {
            kept.keep(query.push(SELECT_ITEM), grant);
            if let Some(Position(key, id, dependents)) = &start {
                match filter.most_used {
                    true => query
                        .push(" and (-r.dependents, r.key, r.id) > (")
                        .push_bind(dependents.saturating_neg())
                        .push(", "),
                    false => query
                        .push(" and r.key >= ")
                        .push_bind(key)
                        .push(" and (r.key, r.id) > ("),
                };
                query.push_bind(key).push(", ").push_bind(id).push(")");
            }
            query.push(match filter.most_used {
                true => " order by r.dependents desc, r.key, r.id",
                false => " order by r.key, r.id",
            });
        };
        let item = |row: &PgRow| {
            let position = Position(
                row.try_get("key")?,
                row.try_get("id")?,
                row.try_get("dependents")?,
            );
            Ok((resource_item(row, view.grace)?, position))
        };
        self.list(filter.paging(), view, select, item).await
    }

    pub async fn related(
        &self,
        related: Related<'_>,
        most: i64,
        view: View<'_>,
    ) -> Result<Vec<ResourceItem>> {
        let mut query = Query::new(SELECT_ITEM);
        match related {
            Related::WithId(id) => query.equals("r.id", Some(id)),
            Related::Among(ids) => query.push(" and r.id = any(").push_bind(ids).push(")"),
            Related::Naming(key) => {
                query.push(" and r.id in (select from_id from refs where to_key = ").push_bind(key).push(")")
            }
            Related::NamedBy(id) => query
                .push(" and r.phase <> 'deleted' and r.key in (select to_key from refs where from_id = ")
                .push_bind(id)
                .push(")"),
        };
        query
            .resources_in(view.grant, "r")
            .push(" order by r.dependents desc, r.key");
        Ok(self
            .page(&mut query, Some(most), |row| {
                Ok((resource_item(row, view.grace)?, ()))
            })
            .await?
            .items)
    }

    /// The pair narrows it to these resources and these consumers. `filter.declares` is a field's key.
    pub async fn dependencies(
        &self,
        filter: &DependencyQuery,
        (among, consumers): (Option<&[Uuid]>, Option<&[String]>),
        view: View<'_>,
    ) -> Result<Page<DependencyItem>> {
        let start = after::<(String, String, String)>(&filter.cursor)?;
        // People read these lists. The others can be too long to sort, and keep the order of the primary key.
        let is_by_name = filter.consumer.is_some() || filter.behind;
        let first_id = match &start {
            Some((id, ..)) if !is_by_name => id.parse::<Uuid>().map_err(|_| unknown_cursor())?,
            _ => Uuid::nil(),
        };
        let whose = ConsumerQuery {
            search: filter.search.clone(),
            ..Default::default()
        };
        let owners = self
            .owners_like(filter.owned_by.as_deref(), view.grant)
            .await?;
        let select = |query: &mut Query, grant: &Grant| {
            query
                .push(SELECT_DEPENDENCY)
                .push(LEADING)
                .push(" as behind");
            query.push(" from dependencies d join resources r on r.id = d.resource_id where true");
            if filter.behind {
                query.push(format!("{MAY_BE_BEHIND} and {LEADING} is not null"));
            }
            if filter.behind && !grant.is_admin() && !grant.covers_all_consumers() {
                // Says nothing new, but two indexes alone answer it, and then few of a team's rows are read.
                query.push(" and r.id = any(array(select r.id from dependencies d");
                query.push(" join resources r on r.id = d.resource_id where true");
                query
                    .push(MAY_BE_BEHIND)
                    .consumers_in(grant, "d.consumer")
                    .push("))");
            }
            if let Some((key, consumer, via)) = &start {
                match is_by_name {
                    true => query
                        .push(" and (r.key, d.consumer, d.via) > (")
                        .push_bind(key),
                    false => query
                        .push(" and r.id >= ")
                        .push_bind(first_id)
                        .push(" and (d.resource_id, d.consumer, d.via) > (")
                        .push_bind(first_id),
                };
                query
                    .push(", ")
                    .push_bind(consumer)
                    .push(", ")
                    .push_bind(via)
                    .push(")");
            }
            if whose.search.is_some() || owners.is_some() {
                query.push(" and d.consumer = any(array(select name from consumers c where true");
                keep_consumers(query, &whose, owners.as_deref(), grant);
                query.push("))");
            }
            if let Some(ids) = among {
                query
                    .push(" and d.resource_id = any(")
                    .push_bind(ids)
                    .push(")");
            }
            if let Some(key) = &filter.declares {
                query.push(" and ").push_bind(key).push(" = any(d.fields)");
            }
            query
                .equals("d.resource_id", filter.resource_id)
                .equals("d.consumer", filter.consumer.as_deref().map(str::trim))
                .among("d.consumer", consumers)
                .equals("d.spec_version", filter.spec_version)
                .consumers_in(grant, "d.consumer")
                .resources_in(grant, "r")
                .push(match is_by_name {
                    true => " order by r.key, d.consumer, d.via",
                    false => " order by d.resource_id, d.consumer, d.via",
                });
        };
        let item = |row: &PgRow| {
            let item = dependency_item(row)?;
            let resource = match is_by_name {
                true => row.try_get("key")?,
                false => item.resource_id.to_string(),
            };
            let position = (resource, item.consumer.clone(), item.via.clone());
            Ok((item, position))
        };
        self.list(filter.paging(), view, select, item).await
    }

    pub async fn consumers(
        &self,
        filter: &ConsumerQuery,
        view: View<'_>,
    ) -> Result<Page<ConsumerItem>> {
        let owners = self
            .owners_like(filter.owned_by.as_deref(), view.grant)
            .await?;
        let waiting = match &filter.waits_on {
            Some(name) => Some(self.fallout(name.trim()).await?.consumers.split_off(1)),
            None => None,
        };
        let start = after::<String>(&filter.cursor)?;
        let select = |query: &mut Query, grant: &Grant| {
            let its_dependencies = |query: &mut Query| {
                query.push(" from dependencies d where d.consumer = c.name");
                if !grant.is_admin() {
                    query
                        .push(" and exists (select from resources r where r.id = d.resource_id")
                        .resources_in(grant, "r")
                        .push(")");
                }
            };
            its_dependencies(
                query.push("select c.name, c.source, c.last_seen_at, (select count(*)"),
            );
            query.push(") as count from (select * from consumers c where true");
            if let Some(name) = &start {
                query.push(" and c.name > ").push_bind(name);
            }
            keep_consumers(
                query.among("c.name", waiting.as_deref()),
                filter,
                owners.as_deref(),
                grant,
            );
            // With the two `offset`s, Postgres sorts first, and then looks for one row of each consumer until it has enough.
            its_dependencies(query.push(" order by c.name offset 0) c where exists (select"));
            query.push(" offset 0)");
        };
        let item = |row: &PgRow| {
            let item = ConsumerItem {
                consumer: row.try_get("name")?,
                dependencies: row.try_get("count")?,
                source: json(row, "source")?,
                last_seen_at: row.try_get("last_seen_at")?,
            };
            Ok((item, row.try_get::<String, _>("name")?))
        };
        self.list(filter.paging(), view, select, item).await
    }
}
