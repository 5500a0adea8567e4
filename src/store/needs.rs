//! What the order is worked out from.

use ensured_core::report::order::Needs;
use futures_util::TryStreamExt;

use super::{Result, Store};

impl Store {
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
