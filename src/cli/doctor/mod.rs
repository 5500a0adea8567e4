//! `ensured doctor`: what would go wrong on the first day, and the cure for each.

mod accounts;
mod beside;
mod live;
mod service;
mod trial;

use std::fmt::Display;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use ensured_core::base::words;
use serde::Serialize;
use serde_json::json;

use super::output;
use crate::config::file::Config;
use crate::config::settings::DataDir;
use crate::environment::span;

#[derive(clap::Args)]
#[command(after_help = "Run it where the service runs, with the same variables and credentials.")]
pub struct Doctor {
    /// The server's configuration file
    #[arg(long, env = "ENSURED_CONFIG")]
    config: Option<PathBuf>,
    #[command(flatten)]
    data: DataDir,
    /// Only this account, and not all
    #[arg(long)]
    account: Option<String>,
    /// Create, change and delete one throw-away resource of each kind in that account. It asks first
    #[arg(long, requires = "account")]
    live: bool,
    #[command(flatten)]
    beside: beside::Beside,
    /// Do not ask
    #[arg(long, requires = "live")]
    yes: bool,
    /// How long to wait while AWS throttles or lags. The default is 30s for a call, and each service's own lag for a write to show
    #[arg(long, env = "ENSURED_AWS_PATIENCE", value_parser = span)]
    aws_patience: Option<Duration>,
    /// Print JSON, for scripts
    #[arg(long)]
    json: bool,
}

impl Doctor {
    fn patience(&self) -> Duration {
        self.aws_patience.unwrap_or(Duration::from_secs(30))
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
enum Status {
    Ok,
    Skipped,
    Warning,
    Failed,
}

#[derive(Serialize)]
struct Check {
    check: String,
    status: Status,
    detail: String,
    cure: Option<String>,
}

#[derive(Default)]
struct Report(Vec<Check>);

impl Report {
    fn add(&mut self, check: &str, status: Status, detail: impl Display, cure: Option<&str>) {
        self.0.push(Check {
            check: check.to_owned(),
            status,
            detail: format!("{detail:#}"),
            cure: cure.map(str::to_owned),
        });
    }

    fn ok(&mut self, check: &str, detail: impl Display) {
        self.add(check, Status::Ok, detail, None);
    }

    fn skip(&mut self, check: &str, why: impl Display) {
        self.add(check, Status::Skipped, why, None);
    }

    fn warn(&mut self, check: &str, detail: impl Display, cure: &str) {
        self.add(check, Status::Warning, detail, Some(cure));
    }

    fn fail(&mut self, check: &str, detail: impl Display, cure: &str) {
        self.add(check, Status::Failed, detail, Some(cure));
    }

    fn print(&self, as_json: bool) -> Result<()> {
        let failures = self
            .0
            .iter()
            .filter(|check| check.status == Status::Failed)
            .count();
        let version = env!("CARGO_PKG_VERSION");
        if as_json {
            output::json(&json!({"ok": failures == 0, "version": version, "checks": self.0}))?;
        } else {
            output::line(format!(
                "ensured {version} on {} {}",
                std::env::consts::OS,
                std::env::consts::ARCH
            ))?;
            for Check {
                check,
                status,
                detail,
                cure,
            } in &self.0
            {
                output::line(format!("{status:<8} {check}: {detail}"))?;
                cure.iter()
                    .try_for_each(|cure| output::line(format!("{:<8} cure: {cure}", "")))?;
            }
        }
        ensure!(failures == 0, "{} failed", words::count(failures, "check"));
        Ok(())
    }
}

pub async fn doctor(doctor: Doctor) -> Result<()> {
    let mut report = Report::default();
    let config = match Config::load(doctor.config.as_deref()) {
        Ok(config) => config,
        Err(error) => {
            report.fail(
                "configuration",
                error,
                "Correct the file that ENSURED_CONFIG names.",
            );
            return report.print(doctor.json);
        }
    };
    let only = doctor
        .account
        .as_deref()
        .map(|typed| config.account(typed))
        .transpose()?;
    if let Some((name, settings)) = only.filter(|_| doctor.live) {
        return live::run(name, settings, &doctor).await?.print(doctor.json);
    }
    service::check_running(&mut report).await;
    let homes = service::check_database(&mut report, &doctor.data).await;
    accounts::check(
        &mut report,
        &config,
        only.map(|(name, _)| name),
        &homes,
        doctor.patience(),
    )
    .await;
    service::check_sign_in(&mut report, &config).await?;
    report.print(doctor.json)
}
