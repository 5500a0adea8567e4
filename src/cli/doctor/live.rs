//! `ensured doctor --live`: one throw-away resource of each kind, through the drivers that the service uses.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use ensured_aws::{Driver, Session, drivers};
use ensured_core::base::error::Error;
use ensured_core::kinds;
use ensured_core::kinds::samples;
use ensured_core::model::account::Account;
use ensured_core::model::change::Change;
use ensured_core::model::identity::Identity;
use ensured_core::model::kind::Kind;
use ensured_core::model::object::{MARKER_TAG, Object};
use ensured_core::model::schema::Field;
use ensured_core::model::schema::Location;
use ensured_core::model::spec::Spec;
use ensured_core::model::values::Values;
use ensured_core::model::{documents, statements};
use ensured_core::rules::delete::detachments;
use ensured_core::rules::writes;
use ensured_core::rules::writes::{FieldWrite, NameCheck};
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use super::accounts::{reach, session};
use super::{Doctor, Report};
use crate::cli::output;
use crate::config::file::AccountConfig;

/// A service whose role costs nothing, can be deleted at once, and which few accounts use.
const QUIET_SERVICE: &str = "elasticbeanstalk";

struct Trial<'a> {
    kind: &'static dyn Kind,
    driver: &'static dyn Driver,
    account: &'a Account,
    identity: Identity,
    aws: Session,
    marker: Uuid,
    /// How long a write may take to show.
    lag: Duration,
    /// What it is to hold, in turn.
    stages: Vec<Values>,
    /// Its create has been sent, and not refused.
    may_exist: bool,
}

impl Trial<'_> {
    async fn observe(&self) -> Result<Option<Object>> {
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
            self.driver
                .write(&self.aws, &object, &write)
                .await
                .map_err(Error::from)?;
            object.values = write.result();
        }
        Ok(object)
    }

    /// Settings that `wanted` leaves out stay, and parts and the base of a policy go.
    fn changes(&self, object: &Object, wanted: &Values) -> Vec<Change> {
        let schema = self.kind.schema();
        let mut changes = Change::between(schema, &object.values, wanted);
        let may_go = |field: &Field| field.is_part() || field.required;
        changes.retain(|change| !change.is_removal() || schema.has(&change.field, may_go));
        changes
    }

    async fn live(&mut self, stop: &CancellationToken) -> Result<()> {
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
        created.map_err(Error::from).context("create")?;
        let shown = self
            .observe_until(|found| found.is_some_and(|found| self.is_ours(found)))
            .await?;
        let mut object = shown
            .filter(|found| self.is_ours(found))
            .context("AWS does not show it with its tag")?;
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

    async fn clean_up(&self) -> Result<()> {
        let Some(object) = self.observe().await?.filter(|object| self.is_ours(object)) else {
            return Ok(());
        };
        let attached = detachments(self.kind.schema(), &object);
        let object = self.write(object, attached).await?;
        self.driver
            .delete(&self.aws, &object)
            .await
            .map_err(Error::from)?;
        ensure!(
            self.observe_until(|found| found.is_none()).await?.is_none(),
            "AWS still shows it"
        );
        Ok(())
    }
}

/// `last` with no statement left, for a kind whose policy then gets a placeholder. A key or a topic keeps AWS's own.
fn emptied(kind: &dyn Kind, last: &Values) -> Option<Values> {
    let schema = kind.schema();
    statements::placeholder(schema)?;
    Some(last.only(|key| !documents::holds_statements(schema, key)))
}

fn confirm() -> Result<()> {
    output::note("Type yes to go on.");
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    match answer.trim().to_lowercase().as_str() {
        "yes" | "y" => Ok(()),
        _ => bail!("nothing was created"),
    }
}

/// The call under way ends first, so that the clean-up sees what it made.
fn stop_on_signals() -> Result<CancellationToken> {
    let stop = CancellationToken::new();
    for kind in [
        SignalKind::interrupt(),
        SignalKind::terminate(),
        SignalKind::hangup(),
    ] {
        let (mut signals, stop) = (signal(kind)?, stop.clone());
        tokio::spawn(async move {
            while signals.recv().await.is_some() {
                output::note("interrupted: cleaning up");
                stop.cancel();
            }
        });
    }
    Ok(stop)
}

pub async fn run(name: &str, settings: &AccountConfig, doctor: &Doctor) -> Result<Report> {
    let (account, connection) = reach(name, settings, doctor.patience()).await?;
    let (marker, guardrails, mut report) = (Uuid::new_v4(), &account.guardrails, Report::default());
    let run = &marker.to_string()[..8];
    let roles = [
        format!("ensured-sample-{run}"),
        format!("ensured-sample-{run}-b"),
    ];
    let is_allowed = |kind: &str| {
        settings
            .kinds
            .iter()
            .any(|allowed| allowed.schema().kind == kind)
    };

    let zone = doctor
        .zone
        .as_deref()
        .map(|zone| {
            zone.rsplit_once('/')
                .context("--zone must be ID/DOMAIN, as in Z0123456789ABC/example.com")
        })
        .transpose()?;
    let mut trials = Vec::new();
    let path = guardrails.path_prefix.as_deref().unwrap_or("/");
    for mut sample in samples::all(path, [&roles[0], &roles[1]])
        .into_iter()
        .filter(|sample| is_allowed(sample.kind))
    {
        let (kind, region) = (
            kinds::find(sample.kind)?,
            connection.default_region.as_deref(),
        );
        let names = match sample.kind {
            "iam_role" if is_allowed("iam_instance_profile") => roles.to_vec(),
            "iam_service_linked_role" => vec![sample.name.replace('#', QUIET_SERVICE)],
            "route53_record" => Vec::from_iter(zone.map(|(id, domain)| {
                sample
                    .name
                    .replace('#', run)
                    .replace("DOMAIN", domain)
                    .replacen("ZONE", id, 1)
            })),
            _ => vec![sample.name.replace('#', run)],
        };
        if sample.kind == "iam_role" {
            sample.first["permissions_boundary"] = guardrails.permissions_boundary.clone().into();
        }
        let obstacle = match sample.kind {
            _ if drivers::of(kind).is_err() => Some("this build leaves it out"),
            _ if kind.schema().location == Location::Regional && region.is_none() => {
                Some("the account has no region")
            }
            "route53_record" if zone.is_none() => {
                Some("it needs a hosted zone; name one with --zone")
            }
            "iam_instance_profile" if !is_allowed("iam_role") => {
                Some("it needs roles, which are not among the account's kinds")
            }
            "iam_oidc_provider"
                if guardrails
                    .on(kind.schema(), &names[0])
                    .check_issuer(&names[0])
                    .is_err() =>
            {
                Some(
                    "`allowed_issuers` allows no throw-away one; add example.com/ensured-sample-* to try it",
                )
            }
            _ => None,
        };
        if let Some(why) = obstacle {
            report.skip(sample.kind, why);
            continue;
        }
        for typed in names {
            let identity = Identity::new(kind, name, region, &typed)?;
            let aws = session(&connection, identity.region.clone());
            let outputs = kind.predict(&account, &identity, path);
            let specs = sample.specs(outputs.get("arn").and_then(|arn| arn.as_str()));
            let stages = specs
                .iter()
                .map(|spec| Spec::read(kind.schema(), spec, &[]).map(|spec| spec.values()));
            let mut stages: Vec<Values> = stages.collect::<Result<_, _>>()?;
            stages.extend(stages.last().and_then(|last| emptied(kind, last)));
            let trial = Trial {
                kind,
                driver: drivers::of(kind)?,
                account: &account,
                identity,
                aws,
                marker,
                lag: doctor.aws_patience.unwrap_or(kind.schema().lag),
                stages,
                may_exist: false,
            };
            match trial.observe().await {
                Ok(None) => trials.push(trial),
                Ok(Some(_)) => report.skip(
                    sample.kind,
                    format!("{} exists already, and is left alone", trial.identity),
                ),
                Err(error) => {
                    report.fail(sample.kind, error, "`ensured doctor` checks the rights.")
                }
            }
        }
    }

    output::note(format!(
        "In AWS account {}, this creates, changes and deletes:",
        account.id
    ));
    trials
        .iter()
        .for_each(|trial| output::note(format!("  {}", trial.identity)));
    if !doctor.yes {
        confirm()?;
    }
    let stop = stop_on_signals()?;
    let mut lived = Vec::new();
    for mut trial in trials {
        let started = Instant::now();
        let outcome = if stop.is_cancelled() {
            Err(anyhow::anyhow!("interrupted"))
        } else {
            trial.live(&stop).await
        };
        lived.push((trial, outcome, started.elapsed()));
    }
    let first = report.0.len();
    // In reverse, as a profile carries the roles.
    for (trial, outcome, took) in lived.into_iter().rev() {
        let kind = trial.kind.schema().kind;
        let cleaned = if trial.may_exist {
            trial.clean_up().await
        } else {
            Ok(())
        };
        if let Err(error) = &cleaned {
            report.fail(
                kind,
                format!("delete: {error:#}"),
                &format!("Delete {} by hand.", trial.identity),
            );
        }
        match outcome {
            Err(error) => report.fail(
                kind,
                error,
                "If `ensured doctor` finds nothing wrong, report this result as a bug.",
            ),
            Ok(()) if cleaned.is_ok() => report.ok(
                kind,
                format!(
                    "created, changed and read back in {took:.1?}, and deleted; {} calls",
                    trial.aws.calls()
                ),
            ),
            Ok(()) => {}
        }
    }
    report.0[first..].reverse();
    // It is meant to be pasted where others can read it.
    report
        .0
        .iter_mut()
        .for_each(|check| check.detail = check.detail.replace(&account.id, "ACCOUNT"));
    Ok(report)
}
