//! An explicit delete.

use std::sync::Arc;

use ensured_client::wire::{Deleted, Resource};
use ensured_core::base::error::Result;
use ensured_core::procedures;
use ensured_core::records::access::{Caller, Permission};
use ensured_core::records::record::{Origin, Phase, Record, Status};
use ensured_core::rules::{delete, target};
use uuid::Uuid;

use super::Service;
use super::host::Host;
use super::observe::Located;

impl Service {
    pub async fn delete(
        self: &Arc<Self>,
        caller: Arc<Caller>,
        id: Uuid,
        forget: bool,
    ) -> Result<Deleted> {
        caller.require(Permission::Contribute, "delete a resource")?;
        let record = self.record_in_scope(&caller, id).await?;
        delete::check_permission(&caller, &record, forget)?;
        // Dropping a record must work when its account no longer does.
        let located = if forget
            || (record.origin == Origin::Adopted && !target::has_work(&record))
            || record.phase == Phase::Deleted
        {
            Located::on_record(&record.identity)?
        } else {
            self.locate(&record.identity).await?
        };
        self.detached(|service| async move {
            let host = Host::at(&service, &located, &caller).claim().await?;
            Ok(
                match procedures::delete(&host, &caller, id, forget).await? {
                    Some(done) => answer(done.record, done.removed_from_cloud, done.summary),
                    None => answer(
                        record,
                        false,
                        format!("{} was already deleted", located.identity),
                    ),
                },
            )
        })
        .await
    }
}

fn answer(record: Record, removed_from_cloud: bool, summary: String) -> Deleted {
    let outputs = record.outputs();
    let resource = Resource::new(
        Some(record.id),
        record.identity,
        Status::Deleted,
        record.origin,
        outputs,
    );
    Deleted {
        resource,
        removed_from_cloud,
        summary,
    }
}
