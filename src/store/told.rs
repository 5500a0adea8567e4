//! The findings that come with time and not with a commit, and which of them webhooks have been told.

use std::time::Duration;

use ensured_core::report::notices::Lasting;
use sqlx::Row;
use uuid::Uuid;

use super::findings::{FORGOTTEN_SINCE, GRACE_FROM};
use super::resources::records;
use super::rows::word;
use super::scope::Query;
use super::{Result, Tx};

const MOST_AT_ONCE: usize = 200;

impl Tx {
    /// Some of those that have lasted for `span` and are not told yet. They count as told with the commit.
    pub async fn take_untold(&mut self, span: Duration) -> Result<Vec<Lasting>> {
        let mut query = Query::new("with cutoff as (select now() - ");
        query.push_bind(span).push(format!(
            " as at), present (resource_id, code, consumer, since) as (
               select id, 'unused', '' collate \"C\", unused_since from resources where status = 'unused'
               union select resource_id, 'forgotten', consumer, '-infinity' from dependencies d
                 where is_forgotten and {FORGOTTEN_SINCE} <= (table cutoff)),
             ended as (delete from told_findings where (resource_id, code, consumer, since) in (table told_findings except table present)),
             new as (
               insert into told_findings select * from (table present except table told_findings) untold where since <= (table cutoff)
               order by 1, 2, 3, 4 limit {MOST_AT_ONCE} on conflict do nothing returning *)
             select resource_id, code, nullif(consumer, '') as consumer, {GRACE_FROM} as grace_from
             from new join resources r on r.id = resource_id"
        ));
        let rows = query.build().fetch_all(&mut self.0).await?;
        let mut untold = Vec::new();
        for row in rows {
            let id: Uuid = row.try_get("resource_id")?;
            for record in records(&mut self.0, &[id]).await? {
                untold.push(Lasting {
                    record,
                    code: word(row.try_get("code")?)?,
                    consumer: row.try_get("consumer")?,
                    grace_from: row.try_get("grace_from")?,
                });
            }
        }
        Ok(untold)
    }
}
