//! Resources whose rights another hands out, such as a profile's role.

use ensured_aws::{Session, drivers};
use ensured_core::base::error::{Error, Result};
use ensured_core::kinds;
use ensured_core::model::identity::Identity;
use ensured_core::model::kind::Subject;
use ensured_core::model::values::Values;
use ensured_core::records::access::Caller;

use super::Service;
use super::observe::Located;

impl Service {
    pub(super) async fn passed(&self, located: &Located, values: &Values) -> Result<Vec<Identity>> {
        let mut references = located.kind.references(values);
        references.retain(|reference| reference.passes_rights);
        self.resolve(&located.identity, &located.account.id, references)
            .await
    }

    pub(super) async fn newly_passed(
        &self,
        located: &Located,
        before: &Values,
        after: &Values,
    ) -> Result<Vec<Identity>> {
        let before = self.passed(located, before).await?;
        let mut passed = self.passed(located, after).await?;
        passed.retain(|new| before.iter().all(|old| old.key != new.key));
        Ok(passed)
    }

    /// Handing out a role that the guardrails would not let anyone make gets around them.
    pub(super) async fn guard_passed(
        &self,
        caller: &Caller,
        located: &Located,
        passed: &[Identity],
        aws: Option<&Session>,
    ) -> Result<()> {
        for passed in passed {
            let kind = kinds::find(&passed.kind)?;
            let Ok(driver) = drivers::of(kind) else {
                continue;
            };
            let observing = async |aws: &Session| driver.observe(aws, &passed.name, None).await;
            let Some(found) = self.ask(caller, located, aws, observing).await? else {
                continue;
            };
            let explain = |error: Error| Error {
                detail: format!(
                    "{passed} cannot be handed to {}. {}",
                    located.identity, error.detail
                ),
                ..error
            };
            kind.guard(
                &located.account,
                &passed.name,
                &found.values,
                Subject::Result,
            )
            .map_err(explain)?;
        }
        Ok(())
    }
}
