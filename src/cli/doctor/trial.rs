//! One throw-away resource's life, through the driver that the service uses.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use ensured_aws::{Driver, Fault, Outcome, Session};
use ensured_core::base::error::Error;
use ensured_core::model::account::Account;
use ensured_core::model::change::Change;
use ensured_core::model::identity::Identity;
use ensured_core::model::kind::Kind;
use ensured_core::model::object::{MARKER_TAG, Object};
use ensured_core::model::schema::{Field, Life};
use ensured_core::model::values::Values;
use ensured_core::rules::delete::detachments;
use ensured_core::rules::writes;
use ensured_core::rules::writes::{FieldWrite, NameCheck};
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use crate::cli::output;

const ASK_EVERY: Duration = Duration::from_secs(3);

/// Asks again, with the driver's token, for as long as AWS is at work.
async fn finished(step: impl AsyncFn(Option<&str>) -> Outcome<()>) -> Result<()> {
    let (mut token, mut told) = (None, String::new());
    loop {
        match step(token.as_deref()).await {
            Err(answer) if answer.fault == Fault::InProgress => {
                if answer.message != told {
                    output::note(&answer.message);
                }
                (token, told) = (Some(answer.code), answer.message);
                tokio::time::sleep(ASK_EVERY).await;
            }
            outcome => return Ok(outcome.map_err(Error::from)?),
        }
    }
}

pub struct Trial<'a> {
    pub kind: &'static dyn Kind,
    pub driver: &'static dyn Driver,
    pub account: &'a Account,
    pub identity: Identity,
    pub aws: Session,
    pub marker: Uuid,
    /// How long a write may take to show.
    pub lag: Duration,
    /// What it is to hold, in turn.
    pub stages: Vec<Values>,
    /// Its create has been sent, and not refused.
    pub may_exist: bool,
}

impl Trial<'_> {
    pub async fn observe(&self) -> Result<Option<Object>> {
        Ok(self
            .driver
            .observe(&self.aws, &self.identity.name, None)
            .await
            .map_err(Error::from)?)
    }

    /// Observes until `is_done`, as AWS lags behind its own writes.
    async fn observe_until(
        &self,
        is_done: impl Fn(Option<&Object>) -> bool,
    ) -> Result<Option<Object>> {
        let mut pauses = self.aws.pauses_within(self.lag);
        loop {
            let found = self.observe().await?;
            match pauses.next().filter(|_| !is_done(found.as_ref())) {
                Some(pause) => tokio::time::sleep(pause).await,
                None => return Ok(found),
            }
        }
    }

    async fn write(&self, mut object: Object, mut changes: Vec<Change>) -> Result<Object> {
        let schema = self.kind.schema();
        writes::spare_last_part(schema, &object.values, &mut changes);
        writes::order(self.kind, self.account, &object.values, &mut changes);
        for changes in writes::calls(schema, &changes) {
            let write = FieldWrite {
                schema,
                present: &object.values,
                changes,
                recent: &[],
                name_check: NameCheck::Wait,
                token: None,
            };
            let step = async |token: Option<&str>| {
                let write = FieldWrite { token, ..write };
                self.driver.write(&self.aws, &object, &write).await
            };
            finished(step).await?;
            object.values = write.result();
        }
        Ok(object)
    }

    /// Settings that `wanted` leaves out stay, and the trial's own parts and the base of a policy go.
    fn changes(&self, object: &Object, wanted: &Values) -> Vec<Change> {
        let schema = self.kind.schema();
        let mut changes = Change::between(schema, &object.values, wanted);
        let may_go = |change: &Change| {
            let key = schema.key(&change.field);
            let is_own = self.stages.iter().any(|it| it.has(&key))
                || self.kind.given_unasked().contains(&&*key);
            is_own
                && schema.has(&key, |field: &Field| {
                    field.is_part() || (field.required && field.removable)
                })
        };
        changes.retain(|change| !change.is_removal() || may_go(change));
        changes
    }

    /// It is somebody's, and only gets parts.
    pub fn is_found(&self) -> bool {
        self.kind.schema().life == Life::Found
    }

    async fn create(&mut self) -> Result<()> {
        let mut values = self.stages[0].clone();
        values.set_part(
            self.kind.schema(),
            "tags",
            MARKER_TAG,
            self.marker.to_string(),
        );
        let created = self
            .driver
            .create(&self.aws, &self.identity.name, &values)
            .await;
        self.may_exist = created
            .as_ref()
            .err()
            .is_none_or(|error| error.is_transient() || self.kind.schema().has_tags());
        Ok(created.map_err(Error::from)?)
    }

    pub async fn live(&mut self, stop: &CancellationToken) -> Result<()> {
        match self.is_found() {
            true => self.may_exist = true,
            false => self.create().await.context("create")?,
        }
        let shown = self
            .observe_until(|found| found.is_some_and(|found| self.is_ours(found)))
            .await?;
        let mut object = shown
            .filter(|found| self.is_ours(found))
            .context("AWS does not show it with its tag")?;
        finished(async |_| self.driver.check_made(&self.aws, &object).await)
            .await
            .context("create")?;
        for wanted in &self.stages {
            ensure!(!stop.is_cancelled(), "interrupted");
            let changes = self.changes(&object, wanted);
            self.write(object, changes).await.context("change")?;
            let is_done = |found: Option<&Object>| {
                found.is_some_and(|found| self.changes(found, wanted).is_empty())
            };
            object = self
                .observe_until(is_done)
                .await?
                .context("it has vanished")?;
            let drift = self.changes(&object, wanted);
            ensure!(
                drift.is_empty(),
                "it reads back otherwise than it was written: {}",
                serde_json::to_string(&drift)?
            );
        }
        self.driver
            .users(&self.aws, &object)
            .await
            .map_err(Error::from)
            .context("list its users")?;
        self.driver
            .list(&self.aws)
            .await
            .map_err(Error::from)
            .context("list its kind")?;
        Ok(())
    }

    fn is_ours(&self, object: &Object) -> bool {
        object.marker == Some(self.marker) || !self.kind.schema().has_tags()
    }

    pub async fn clean_up(&self) -> Result<()> {
        let Some(object) = self.observe().await?.filter(|object| self.is_ours(object)) else {
            return Ok(());
        };
        let schema = self.kind.schema();
        let mut going = self.changes(&object, &Values::default());
        going.retain(|it| schema.has(&it.field, |field| field.is_part() && field.takes_steps()));
        if self.is_found() {
            return self.write(object, going).await.map(drop);
        }
        writes::add_others(schema, &mut going, detachments(schema, &object));
        let object = self.write(object, going).await?;
        finished(async |_| self.driver.delete(&self.aws, &object).await).await?;
        ensure!(
            self.observe_until(|found| found.is_none()).await?.is_none(),
            "AWS still shows it"
        );
        Ok(())
    }
}
