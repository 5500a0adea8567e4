//! The one list of what needs a person.

use std::collections::BTreeMap;
use std::time::Duration;

use ensured_client::wire::{Counted, FindingItem, FindingQuery, Page};
use ensured_core::Time;
use ensured_core::records::access::Grant;
use ensured_core::report::findings;
use ensured_core::report::findings::FindingCode;
use sqlx::Row;
use sqlx::postgres::PgRow;
use strum::VariantArray;

use super::paging::{after, reach};
use super::rows::word;
use super::scope::{Query, Scoped};
use super::{Result, Store, View};

pub(super) const FORGOTTEN_SINCE: &str =
    "case when d.is_passed_over then d.last_seen_at else d.unseen_since end";
/// Of an unused resource. It is null for one that is never collected.
pub(super) const GRACE_FROM: &str =
    "case when r.collectable and not r.replaced then greatest(r.unused_since, r.needed_until) end";

/// A finding's code, and its resource's key or its account's name.
type Position = (FindingCode, String);

/// Keeps the rows of `resources r` that `filter` is about.
fn keep_asked<'a>(query: &'a mut Query, filter: &FindingQuery, grant: &Grant) -> &'a mut Query {
    if let Some(consumer) = &filter.consumer {
        query.push(" and r.id = any(array(select resource_id from dependencies where true");
        query
            .equals("consumer", Some(consumer.trim()))
            .consumers_in(grant, "consumer")
            .push("))");
    }
    query
        .equals("r.account", filter.account.as_ref())
        .equals("r.id", filter.resource_id)
}

/// Selects each account in which a look has failed, since when, and the first cause that `grant` may read.
/// An outage counts for all that is in the account, whichever resource the look was at.
fn unchecked<'a>(query: &'a mut Query, filter: &FindingQuery, grant: &Grant) -> &'a mut Query {
    query.push(
        "select account, min(since) as since, (array_agg(detail order by since) filter (where is_own))[1] as detail
         from (select r.account, f.since, f.detail, f.is_outage, true",
    );
    keep_asked(query, filter, grant).resources_in(grant, "f").push(
        " as is_own from findings f join resources r on r.id = f.resource_id where f.code = 'unchecked') looks
         where is_own or is_outage",
    );
    query
        .accounts_in(grant, "account")
        .equals("account", filter.account.as_ref());
    if filter.resource_id.is_some() || filter.consumer.is_some() {
        query.push(" and account in (select account from resources r where aws_id is not null and phase <> 'deleted'");
        keep_asked(query, filter, grant)
            .resources_in(grant, "r")
            .push(")");
    }
    query.push(" group by account")
}

/// Selects each webhook whose receiver fails or is far behind, since when, and why.
fn undelivered<'a>(query: &'a mut Query, filter: &FindingQuery, view: View) -> &'a mut Query {
    let is_of_all =
        filter.account.is_none() && filter.resource_id.is_none() && filter.consumer.is_none();
    let concerned = view
        .webhooks
        .iter()
        .filter(|(_, it)| is_of_all && it.audience.concerns(view.grant));
    let names = Vec::from_iter(concerned.map(|(name, _)| name.clone()));
    query.push(
        "select webhook, min(queued_at) as since, format('%s Messages that wait: %s.',
           coalesce((array_agg(cause order by due_at desc) filter (where cause is not null))[1], 'Its receiver is slow.'), count(*)) as detail
         from deliveries where queued_at <= now()",
    );
    query.among("webhook", Some(&names)).push(" group by webhook having count(cause) > 0 or min(queued_at) < now() - interval '5 minutes'")
}

/// The first `most` findings of each code that come after `start`, the most urgent code first.
fn select(
    query: &mut Query,
    filter: &FindingQuery,
    start: Option<Position>,
    most: usize,
    view: View,
) {
    let (first_code, first_key) = start.unwrap_or((FindingCode::VARIANTS[0], String::new()));
    let is_asked =
        |code: &&FindingCode| **code >= first_code && filter.code.is_none_or(|only| only == **code);
    let codes: Vec<&str> = FindingCode::VARIANTS
        .iter()
        .filter(is_asked)
        .map(Into::into)
        .collect();

    query.push("select c.code, found.* from (select *, case when code = ");
    query
        .push_bind(<&str>::from(first_code))
        .push(" then ")
        .push_bind(first_key);
    query
        .push(" else '' end as start from unnest(")
        .push_bind(codes);
    query.push(
        ") with ordinality c(code, rank)) c, lateral (
         (select f.key, r.id, r.kind, r.account, r.region, r.name, f.since, f.detail, null::timestamptz as grace_from
          from findings f join resources r on r.id = f.resource_id
          where f.code = c.code and c.code <> 'unchecked' and f.key > c.start
            and (not f.awaits_grace or f.since <= now() - ",
    );
    query.push_bind(view.grace).push(")");
    keep_asked(query, filter, view.grant).resources_in(view.grant, "f");
    query.push(format!(
        " order by f.key limit {most}) union all
         (select r.key, r.id, r.kind, r.account, r.region, r.name, r.unused_since, r.note, {GRACE_FROM}
          from resources r where c.code = 'unused' and r.status = 'unused' and r.key > c.start"
    ));
    keep_asked(query, filter, view.grant).resources_in(view.grant, "r");
    query.push(format!(
        " order by r.key limit {most}) union all
         (select distinct on (r.key) r.key, r.id, r.kind, r.account, r.region, r.name, {FORGOTTEN_SINCE}, null, null
          from dependencies d join resources r on r.id = d.resource_id
          where c.code = 'forgotten' and d.is_forgotten and r.key > c.start"
    ));
    keep_asked(query, filter, view.grant).resources_in(view.grant, "r");
    query.push(format!(
        " order by r.key, {FORGOTTEN_SINCE} limit {most}) union all
         (select account, null, null, account, null, null, since, detail, null from ("
    ));
    unchecked(query, filter, view.grant).push(
        ") failed where c.code = 'unchecked' and account > c.start collate \"C\") union all
         (select webhook, null, null, '', null, webhook, since, detail, null from (",
    );
    undelivered(query, filter, view).push(
        ") stuck where c.code = 'undelivered' and webhook > c.start collate \"C\")) found
         order by c.rank, found.key collate \"C\"",
    );
}

fn item(row: &PgRow, grace: Option<Duration>) -> sqlx::Result<(FindingItem, Position)> {
    let code = word(row.try_get("code")?)?;
    let grace_from: Option<Time> = row.try_get("grace_from")?;
    let collect_after = grace_from.zip(grace).map(|(start, grace)| start + grace);
    let detail = match code {
        FindingCode::Unused => findings::unused(row.try_get("detail")?, collect_after.is_some()),
        FindingCode::Forgotten => findings::FORGOTTEN.to_owned(),
        _ => row
            .try_get::<Option<_>, _>("detail")?
            .unwrap_or_else(|| findings::OUTAGE.to_owned()),
    };
    let item = FindingItem {
        code,
        resource_id: row.try_get("id")?,
        kind: row.try_get("kind")?,
        account: row.try_get("account")?,
        region: row.try_get("region")?,
        name: row.try_get("name")?,
        since: row.try_get("since")?,
        detail,
        advice: code.advice().to_owned(),
        collect_after,
    };
    Ok((item, (code, row.try_get("key")?)))
}

impl Store {
    pub async fn findings(
        &self,
        filter: &FindingQuery,
        view: View<'_>,
    ) -> Result<Page<FindingItem>> {
        let (start, most) = (after(&filter.cursor)?, reach(filter.paging())?);
        let select = |query: &mut Query, grant: &Grant| {
            select(query, filter, start.clone(), most, View { grant, ..view })
        };
        self.list(filter.paging(), view, select, |row| item(row, view.grace))
            .await
    }

    pub async fn first_findings(
        &self,
        most_each: usize,
        view: View<'_>,
    ) -> Result<Vec<FindingItem>> {
        let mut query = Query::new("");
        select(&mut query, &FindingQuery::default(), None, most_each, view);
        Ok(self
            .page(&mut query, Some(1000), |row| item(row, view.grace))
            .await?
            .items)
    }

    /// As many of each code as the list has. A code with none may be left out.
    pub async fn count_findings(&self, view: View<'_>) -> Result<BTreeMap<FindingCode, usize>> {
        let mut query = Query::new(
            "select code, count(*) from findings f where code <> 'unchecked' and (not awaits_grace or since <= now() - ",
        );
        query
            .push_bind(view.grace)
            .push(")")
            .resources_in(view.grant, "f");
        query.push(" group by code union all select 'unchecked', count(*) from (");
        unchecked(&mut query, &FindingQuery::default(), view.grant).push(") failed");
        query.push(" union all select 'undelivered', count(*) from (");
        undelivered(&mut query, &FindingQuery::default(), view).push(") stuck");
        query
            .push(" union all select 'unused', count(*) from resources r where status = 'unused'")
            .resources_in(view.grant, "r");
        query
            .push(" union all select 'forgotten', count(distinct r.id) from dependencies d join resources r on r.id = d.resource_id where d.is_forgotten")
            .resources_in(view.grant, "r");
        let rows: Vec<(String, i64)> = query
            .build_query_as()
            .persistent(false)
            .fetch_all(&self.pool)
            .await?;
        Ok(rows
            .into_iter()
            .map(|(code, count)| Ok((word(&code)?, count as usize)))
            .collect::<sqlx::Result<_>>()?)
    }

    /// When the resource of these accounts that has waited longest was last compared with AWS.
    pub async fn oldest_check(&self, accounts: &[String]) -> Result<Option<Time>> {
        let query = sqlx::query_scalar!(
            "select min((select min(checked_at) from resources
                         where account = a.name and aws_id is not null and phase <> 'deleted'))
             from unnest($1::text[]) a(name)",
            accounts
        );
        Ok(query.fetch_one(&self.pool).await?)
    }
}
