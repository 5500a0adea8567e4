//! Whom a change to a resource reaches.

use ensured_core::base::error::Result;
use ensured_core::base::words;
use ensured_core::model::identity::{Consumer, Identity};
use ensured_core::records::access::Caller;
use uuid::Uuid;

use super::Service;
use crate::store::Sample;

const NAMED_IN_SHORT: usize = 3;
const NAMED_IN_FULL: i64 = 20;

pub(super) struct Others(Sample);

impl Service {
    /// The consumers of the resource, which has the id in `own` once it is registered, and of those that name it.
    pub(super) async fn others(
        &self,
        caller: &Caller,
        identity: &Identity,
        own: &[Uuid],
        except: Option<&Consumer>,
    ) -> Result<Option<Others>> {
        let resources = [own, &self.store.all_referrers(&identity.key).await?].concat();
        let sample = self
            .store
            .consumers_of(&resources, except, &caller.grant, NAMED_IN_FULL)
            .await?;
        Ok((sample.total > 0).then_some(Others(sample)))
    }
}

impl Others {
    pub fn in_short(&self) -> String {
        self.naming(&self.0.names[..NAMED_IN_SHORT.min(self.0.names.len())])
    }

    pub fn in_full(&self) -> String {
        self.naming(&self.0.names)
    }

    fn naming(&self, names: &[String]) -> String {
        format!(
            "{} ({})",
            words::count(self.0.total, "other consumer"),
            words::some_of(names, self.0.total)
        )
    }
}
