//! A token's globs and a list's paging, as SQL.
//!
//! Queries that use these are built at run time, as Postgres uses an index only for a glob that it can
//! see. So tests check them, and the compiler all others.

use serde::Serialize;
use serde::de::DeserializeOwned;
use sqlx::postgres::PgRow;
use sqlx::{Postgres, QueryBuilder};

use super::Result;
use super::Store;
use ensured_client::wire::Page;
use ensured_core::access::Grant;
use ensured_core::error::Error;
use ensured_core::input;

pub(super) type Query = QueryBuilder<Postgres>;

/// Each method adds an `and` to the `where` clause.
pub(super) trait Scoped {
    fn consumers_in(&mut self, grant: &Grant, column: &str) -> &mut Self;
    /// `table` has the columns `key` and `ignores_case`.
    fn resources_in(&mut self, grant: &Grant, table: &str) -> &mut Self;
    fn equals<'t, T: sqlx::Encode<'t, Postgres> + sqlx::Type<Postgres>>(
        &mut self,
        column: &str,
        value: Option<T>,
    ) -> &mut Self;
    fn contains(&mut self, column: &str, text: Option<&str>) -> &mut Self;
}

fn literal(text: &str) -> String {
    text.replace('\\', "\\\\")
        .replace('%', "\\%")
        .replace('_', "\\_")
}

pub(super) fn like(glob: &str) -> String {
    literal(glob).replace('*', "%").replace('?', "_")
}

/// One `like` for each glob, because Postgres uses no index for `like any`.
fn any_like(query: &mut Query, tests: impl Iterator<Item = (String, String)>) -> &mut Query {
    query.push(" and (false");
    for (subject, glob) in tests {
        query
            .push(format!(" or {subject} like "))
            .push_bind(like(&glob));
    }
    query.push(")")
}

impl Scoped for Query {
    fn consumers_in(&mut self, grant: &Grant, column: &str) -> &mut Self {
        if grant.is_admin() {
            return self;
        }
        any_like(
            self,
            grant
                .consumers
                .iter()
                .map(|glob| (column.to_owned(), glob.clone())),
        )
    }

    fn resources_in(&mut self, grant: &Grant, table: &str) -> &mut Self {
        if grant.is_admin() {
            return self;
        }
        let tests = grant.key_globs().flat_map(|glob| {
            let folded = Some(glob.to_lowercase()).filter(|folded| *folded != glob);
            let folded =
                folded.map(|folded| (format!("{table}.ignores_case and {table}.key"), folded));
            folded.into_iter().chain([(format!("{table}.key"), glob)])
        });
        any_like(self, tests)
    }

    fn equals<'t, T: sqlx::Encode<'t, Postgres> + sqlx::Type<Postgres>>(
        &mut self,
        column: &str,
        value: Option<T>,
    ) -> &mut Self {
        match value {
            Some(value) => self.push(format!(" and {column} = ")).push_bind(value),
            None => self,
        }
    }

    fn contains(&mut self, column: &str, text: Option<&str>) -> &mut Self {
        match text {
            Some(text) => self
                .push(format!(" and {column} ilike "))
                .push_bind(format!("%{}%", literal(text.trim()))),
            None => self,
        }
    }
}

/// The sort key of the last item on the page before.
pub(super) fn after<K: DeserializeOwned>(cursor: &Option<String>) -> Result<Option<K>> {
    let read = |cursor: &String| {
        serde_json::from_value(input::parse(&hex::decode(cursor).ok()?).ok()?).ok()
    };
    let unknown = || {
        Error::invalid(
            "cursor",
            "must be the `next_cursor` of this list's page before.",
        )
    };
    cursor
        .as_ref()
        .map(|cursor| read(cursor).ok_or_else(|| unknown().into()))
        .transpose()
}

pub(super) fn page_size(limit: Option<i64>) -> Result<usize> {
    match limit.unwrap_or(100) {
        limit @ 1..=1000 => Ok(limit as usize),
        _ => Err(Error::invalid("limit", "must be from 1 to 1000.").into()),
    }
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
}

/// `keyed` has each item with its sort key, and one item more than `size` if there is another page.
pub(super) fn page_of<T, K: Serialize>(mut keyed: Vec<(T, K)>, size: usize) -> Page<T> {
    let has_more = keyed.len() > size;
    keyed.truncate(size);
    let last = keyed.last().filter(|_| has_more);
    let next_cursor = last.map(|(_, key)| hex::encode(serde_json::json!(key).to_string()));
    Page {
        items: keyed.into_iter().map(|(item, _)| item).collect(),
        next_cursor,
    }
}
