//! `ensured doctor --live`: one throw-away resource of each kind.

use std::time::Instant;

use anyhow::{Result, bail};
use ensured_aws::drivers;
use ensured_core::kinds;
use ensured_core::kinds::samples;
use ensured_core::model::identity::Identity;
use ensured_core::model::kind::Kind;
use ensured_core::model::schema::Location;
use ensured_core::model::spec::Spec;
use ensured_core::model::values::Values;
use ensured_core::model::{documents, statements};
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use super::accounts::{reach, session};
use super::trial::Trial;
use super::{Doctor, Report};
use crate::cli::output;
use crate::config::file::AccountConfig;

/// A service whose role costs nothing, can be deleted at once, and which few accounts use.
const QUIET_SERVICE: &str = "elasticbeanstalk";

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

    let region = connection.default_region.as_deref();
    let mut given = doctor.beside.words()?;
    given.extend([
        ("account", &*account.id),
        ("partition", &account.partition),
        ("run", run),
    ]);
    given.extend(region.map(|region| ("region", region)));
    let mut trials = Vec::new();
    let path = guardrails.path_prefix.as_deref().unwrap_or("/");
    for mut sample in samples::all(path, [&roles[0], &roles[1]])
        .into_iter()
        .filter(|sample| is_allowed(sample.kind))
    {
        let kind = kinds::find(sample.kind)?;
        given
            .iter()
            .for_each(|(word, value)| sample.give(word, value));
        let names = match sample.kind {
            "iam_role" if is_allowed("iam_instance_profile") => roles.to_vec(),
            "iam_service_linked_role" => vec![sample.name.replace('#', QUIET_SERVICE)],
            _ => vec![sample.name.replace('#', run)],
        };
        if sample.kind == "iam_role" {
            sample.first["permissions_boundary"] = guardrails.permissions_boundary.clone().into();
        }
        let lacking = sample.lacks().map(|word| format!("it needs --{word}"));
        let obstacle = match sample.kind {
            _ if drivers::of(kind).is_err() => Some("this build leaves it out"),
            _ if kind.schema().location == Location::Regional && region.is_none() => {
                Some("the account has no region")
            }
            _ if lacking.is_some() => lacking.as_deref(),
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
                Ok(found) if found.is_some() == trial.is_found() => trials.push(trial),
                Ok(None) => report.fail(
                    sample.kind,
                    format!("{} does not exist", trial.identity),
                    "Check its name and its region.",
                ),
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
    trials.iter().for_each(|trial| {
        let what = if trial.is_found() { "parts of " } else { "" };
        output::note(format!("  {what}{}", trial.identity))
    });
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
