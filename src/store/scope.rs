//! A token's globs and a list's filters, as SQL.
//!
//! Queries that use these are built at run time, as Postgres uses an index only for a glob that it can
//! see. So tests check them, and the compiler all others.

use sqlx::{Postgres, QueryBuilder};

use ensured_core::records::access::Grant;

pub(super) type Query = QueryBuilder<Postgres>;

/// Each method adds an `and` to the `where` clause.
pub(super) trait Scoped {
    fn consumers_in(&mut self, grant: &Grant, column: &str) -> &mut Self;
    fn accounts_in(&mut self, grant: &Grant, column: &str) -> &mut Self;
    /// `table` has the columns `key` and `ignores_case`.
    fn resources_in(&mut self, grant: &Grant, table: &str) -> &mut Self;
    fn equals<'t, T: sqlx::Encode<'t, Postgres> + sqlx::Type<Postgres>>(
        &mut self,
        column: &str,
        value: Option<T>,
    ) -> &mut Self;
    fn among(&mut self, column: &str, names: Option<&[String]>) -> &mut Self;
    fn contains(&mut self, column: &str, text: Option<&str>) -> &mut Self;
}

fn literal(text: &str) -> String {
    text.replace('\\', "\\\\")
        .replace('%', "\\%")
        .replace('_', "\\_")
}

/// A regular expression. `ilike` folds only ASCII in the collation "C".
fn in_any_case(text: &str) -> String {
    let escaped = |c: char| format!("\\U{:08x}", u32::from(c));
    let one = |c: char| {
        let cases = [
            c.to_lowercase().collect::<Vec<_>>(),
            c.to_uppercase().collect(),
        ];
        let others = cases.into_iter().filter(|it| it.len() == 1).flatten();
        format!("[{}]", String::from_iter(others.chain([c]).map(escaped)))
    };
    text.chars().map(one).collect()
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

    fn accounts_in(&mut self, grant: &Grant, column: &str) -> &mut Self {
        if grant.is_admin() {
            return self;
        }
        any_like(
            self,
            grant
                .account_globs()
                .map(|glob| (column.to_owned(), glob.to_owned())),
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

    fn among(&mut self, column: &str, names: Option<&[String]>) -> &mut Self {
        match names {
            Some(names) => self
                .push(format!(" and {column} = any("))
                .push_bind(names)
                .push(")"),
            None => self,
        }
    }

    fn contains(&mut self, column: &str, text: Option<&str>) -> &mut Self {
        match text {
            Some(text) if !text.is_ascii() => self
                .push(format!(" and {column} ~ "))
                .push_bind(in_any_case(text.trim())),
            Some(text) => self
                .push(format!(" and {column} ilike "))
                .push_bind(format!("%{}%", literal(text.trim()))),
            None => self,
        }
    }
}
