//! The filters of the lists of resources and consumers, as SQL.

use ensured_client::wire::{ConsumerQuery, ResourceQuery};
use ensured_core::kinds::sought::sought;
use ensured_core::records::access::Grant;
use ensured_core::records::record::Status;
use uuid::Uuid;

use super::scope::{Query, Scoped};
use super::search::{CONSUMER_WORDS, LABELS};
use super::{Result, Store};

const HAS_OWNER: &str = " and lower(c.source ->> 'owner') = any(";

/// Writes an array of `ids` and every resource that names one of them, directly or not.
pub(super) fn with_referrers<'a>(query: &'a mut Query, ids: &[Uuid]) -> &'a mut Query {
    let start = "array(with recursive above(id, key) as (
        select id, key from resources where phase <> 'deleted' and id = any(";
    let rest = ") union select r.id, r.key from above join refs on to_key = above.key join resources r on r.id = from_id)
        select id from above)";
    query.push(start).push_bind(ids).push(rest)
}

/// Keeps the rows of `resources r` that match.
pub(super) struct ResourceFilter<'a> {
    store: &'a Store,
    asked: &'a ResourceQuery,
    owners: Option<Vec<String>>,
    /// Without that, the search is one that an index answers.
    searches_labels: bool,
}

impl<'a> ResourceFilter<'a> {
    pub async fn new(store: &'a Store, asked: &'a ResourceQuery, grant: &Grant) -> Result<Self> {
        Ok(Self {
            owners: store.owners_like(asked.owned_by.as_deref(), grant).await?,
            searches_labels: match &asked.search {
                Some(text) => store.is_in_a_label(&sought(text), grant).await?,
                None => false,
            },
            store,
            asked,
        })
    }

    pub fn keep(&self, query: &mut Query, grant: &Grant) {
        let asked = self.asked;
        if asked.status != Some(Status::Deleted) {
            query.push(" and r.phase <> 'deleted'");
        }
        if asked.drifted {
            query.push(" and r.drifted");
        }
        query
            .equals("r.kind", asked.kind.as_ref())
            .equals("r.account", asked.account.as_ref())
            .equals("r.region", asked.region.as_ref())
            .equals("r.status", asked.status.map(<&str>::from))
            .equals(
                "case when r.replaced then 'adopted' else r.origin end",
                asked.origin.map(<&str>::from),
            )
            .resources_in(grant, "r");
        self.keep_owned(query, grant);
        self.keep_searched(query, grant);
        self.keep_waiting(query, grant);
    }

    /// Arrays, so that Postgres starts from the owner and does not try every resource.
    fn keep_owned(&self, query: &mut Query, grant: &Grant) {
        if let Some(owner) = &self.asked.owner {
            query.push(" and r.id = any(array(select resource_id from dependencies d where true");
            query
                .equals("d.source ->> 'owner'", Some(owner))
                .consumers_in(grant, "d.consumer")
                .push("))");
        }
        if let Some(owners) = &self.owners {
            query.push(" and r.id = any(array(select resource_id from consumers c join dependencies on consumer = c.name where true");
            query
                .push(HAS_OWNER)
                .push_bind(owners)
                .push(")")
                .consumers_in(grant, "c.name")
                .push("))");
        }
    }

    fn keep_searched(&self, query: &mut Query, grant: &Grant) {
        if let Some(text) = &self.asked.q {
            self.store.mentions(query, text);
            query.contains("r.name", Some(text));
        }
        let Some(text) = self.asked.search.as_deref().map(sought) else {
            return;
        };
        self.store.mentions(query.push(" and (true"), &text);
        query.push(" or r.unique_id = ").push_bind(&text);
        if let Ok(id) = text.parse::<Uuid>() {
            query.push(" or r.id = ").push_bind(id);
        }
        if self.searches_labels {
            query.push(" or r.id in (select resource_id from consumers c join dependencies on consumer = c.name where true");
            query
                .contains(LABELS, Some(&text))
                .consumers_in(grant, "c.name")
                .push(")");
        }
        query.push(")");
    }

    fn keep_waiting(&self, query: &mut Query, grant: &Grant) {
        if let Some(id) = self.asked.needs {
            with_referrers(query.push(" and r.id = any("), &[id])
                .push(") and r.id <> ")
                .push_bind(id);
        }
        if let Some(consumer) = &self.asked.waits_on {
            query.push(
                " and r.id = any(array(select from_id from dependencies own join resources t on t.id = own.resource_id
                  join refs on to_key = t.key where own.spec_version is not null",
            );
            // Null when whoever named it has left.
            query
                .equals("own.consumer", Some(consumer.trim()))
                .resources_in(grant, "t")
                .push(
                    " and (select bool_and(consumer = own.consumer) from dependencies
                      where resource_id = from_id and t.key = any(refers_to)) is not true))",
                );
        }
    }
}

/// Keeps the rows of `consumers c` that match. `owners` stands for `owned_by`, and `waits_on` is left to the caller.
pub(super) fn keep_consumers(
    query: &mut Query,
    asked: &ConsumerQuery,
    owners: Option<&[String]>,
    grant: &Grant,
) {
    if let Some(span) = asked.unseen_for {
        let days = span.as_secs_f64().min(1e10) / 86_400.0;
        query
            .push(" and c.last_seen_at < now() - interval '1 day' * ")
            .push_bind(days);
    }
    if let Some(owners) = owners {
        query.push(HAS_OWNER).push_bind(owners).push(")");
    }
    if let Some(id) = asked.needs {
        query.push(" and c.name = any(array(select consumer from dependencies join resources r on r.id = resource_id where r.id = any(");
        with_referrers(query, &[id])
            .push(")")
            .resources_in(grant, "r")
            .push("))");
    }
    query
        .equals("c.name", asked.name.as_deref().map(str::trim))
        .equals("c.source ->> 'owner'", asked.owner.as_ref())
        .contains(CONSUMER_WORDS, asked.q.as_deref())
        .contains("c.name", asked.q.as_deref())
        .contains(
            CONSUMER_WORDS,
            asked.search.as_deref().map(sought).as_deref(),
        )
        .consumers_in(grant, "c.name");
}
