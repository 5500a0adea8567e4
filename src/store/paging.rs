//! One page of a list, and how many items there are in all.

use ensured_client::wire::{Count, Page, Paging};
use ensured_core::base::error::Error;
use ensured_core::base::input;
use ensured_core::records::access::Grant;
use serde::Serialize;
use serde::de::DeserializeOwned;
use sqlx::postgres::PgRow;

use super::scope::Query;
use super::{Result, Store, View};

pub(super) fn unknown_cursor() -> Error {
    Error::invalid(
        "cursor",
        "must be the `next_cursor` of this list's page before.",
    )
}

/// The sort key of the last item on the page before.
pub(super) fn after<K: DeserializeOwned>(cursor: &Option<String>) -> Result<Option<K>> {
    let read = |cursor: &String| {
        serde_json::from_value(input::parse(&hex::decode(cursor).ok()?).ok()?).ok()
    };
    cursor
        .as_ref()
        .map(|cursor| read(cursor).ok_or_else(|| unknown_cursor().into()))
        .transpose()
}

pub(super) fn cursor_at(key: impl Serialize) -> String {
    hex::encode(serde_json::json!(key).to_string())
}

pub(super) fn page_size(limit: Option<i64>) -> Result<usize> {
    match limit.unwrap_or(100) {
        limit @ 1..=1000 => Ok(limit as usize),
        _ => Err(Error::invalid("limit", "must be from 1 to 1000.").into()),
    }
}

/// Beyond any list, and far from overflowing.
const FARTHEST: i64 = 1 << 40;

fn at_least(name: &str, least: i64, number: Option<i64>) -> Result<Option<usize>> {
    match number {
        Some(number) if number < least => {
            Err(Error::invalid(name, format!("must be {least} or more.")).into())
        }
        _ => Ok(number.map(|number| number.min(FARTHEST) as usize)),
    }
}

/// The most rows that [`Store::list`] asks of its query.
pub(super) fn reach(paging: Paging) -> Result<usize> {
    let shown = at_least("offset", 0, paging.offset)?.unwrap_or(0) + page_size(paging.limit)?;
    Ok(shown + 2 * at_least("count", 1, paging.count)?.unwrap_or(0) + 1)
}

impl Store {
    /// Adds the limit to a sorted query. `item` also gives the row's sort key.
    pub(super) async fn page<T, K: Serialize>(
        &self,
        query: &mut Query,
        limit: Option<i64>,
        item: impl Fn(&PgRow) -> sqlx::Result<(T, K)>,
    ) -> Result<Page<T>> {
        let limit = page_size(limit)?;
        // Not kept as a prepared statement: the best plan depends on the filters' values.
        let rows = query
            .push(format!(" limit {}", limit + 1))
            .build()
            .persistent(false)
            .fetch_all(&self.pool)
            .await?;
        Ok(page_of(
            rows.iter().map(item).collect::<sqlx::Result<_>>()?,
            limit,
        ))
    }

    /// `select` writes the sorted query for a grant, so that what the view's own hides can be counted.
    pub(super) async fn list<T, K: Serialize>(
        &self,
        paging: Paging,
        view: View<'_>,
        select: impl Fn(&mut Query, &Grant),
        item: impl Fn(&PgRow) -> sqlx::Result<(T, K)>,
    ) -> Result<Page<T>> {
        let offset = at_least("offset", 0, paging.offset)?.unwrap_or(0);
        let most = at_least("count", 1, paging.count)?;
        let mut query = Query::new("");
        select(&mut query, view.grant);
        let mut page = self
            .page(query.push(format!(" offset {offset}")), paging.limit, item)
            .await?;
        let Some(most) = most else { return Ok(page) };
        let is_last = page.next_cursor.is_none() && (offset == 0 || !page.items.is_empty());
        let total = match is_last {
            true => Count::exactly(offset + page.items.len()),
            false => self.count(&select, view.grant, most).await?,
        };
        page.total = Some(total);
        if view.grant.is_admin() {
            page.hidden = Some(Count::exactly(0));
        } else if view.counts_hidden && total.is_exact {
            let all = self
                .count(&select, &Grant::admin(), total.number + most)
                .await?;
            page.hidden = Some(Count {
                number: all.number.saturating_sub(total.number),
                ..all
            });
        }
        Ok(page)
    }

    async fn count(
        &self,
        select: impl Fn(&mut Query, &Grant),
        grant: &Grant,
        most: usize,
    ) -> Result<Count> {
        let mut query = Query::new("select count(*) from (");
        select(&mut query, grant);
        query.push(format!(" limit {}) counted", most + 1));
        let found: i64 = query
            .build_query_scalar()
            .persistent(false)
            .fetch_one(&self.pool)
            .await?;
        Ok(Count {
            number: most.min(found as usize),
            is_exact: found as usize <= most,
        })
    }
}

/// `keyed` has each item with its sort key, and one item more than `size` if there is another page.
pub(super) fn page_of<T, K: Serialize>(mut keyed: Vec<(T, K)>, size: usize) -> Page<T> {
    let has_more = keyed.len() > size;
    keyed.truncate(size);
    let last = keyed.last().filter(|_| has_more);
    let next_cursor = last.map(|(_, key)| cursor_at(key));
    Page::new(
        keyed.into_iter().map(|(item, _)| item).collect(),
        next_cursor,
    )
}
