//! The checks that need no AWS: the running registry, the database, the clock and the sign-in rules.

use anyhow::Result;
use chrono::{TimeDelta, Utc};
use ensured_client::wire::FindingQuery;
use ensured_core::base::words;
use ensured_core::report::findings::FindingCode;
use secrecy::ExposeSecret;

use super::Report;
use crate::auth::Issuers;
use crate::cli::database::Database;
use crate::cli::output;
use crate::config::file::Config;
use crate::config::rule::Rule;
use crate::config::settings::DataDir;
use crate::environment::secret;
use crate::server::postgres::find_binaries;
use crate::service::{self, Fitness};

/// Tokens from an issuer are given a minute's leeway.
const MOST_SKEW: TimeDelta = TimeDelta::seconds(30);

/// The other checks are of this machine, which need not be the one that a failing registry runs on.
pub async fn check_running(report: &mut Report) {
    let Some((url, token)) = secret("ENSURED_URL").zip(secret("ENSURED_TOKEN")) else {
        return report.skip("registry", "set ENSURED_URL and ENSURED_TOKEN to ask a running one. What follows is of this machine alone");
    };
    let asking = async {
        let authority = std::env::var_os("ENSURED_CA_CERT")
            .map(std::fs::read)
            .transpose()?;
        let client =
            ensured_client::Client::new(url.expose_secret(), Some(token), authority.as_deref())?;
        let failed_looks = FindingQuery {
            code: Some(FindingCode::Unchecked),
            ..Default::default()
        };
        anyhow::Ok(client.findings(&failed_looks).await?)
    };
    match asking.await {
        Err(error) => report.warn(
            "registry",
            error,
            "Start it, or correct ENSURED_URL and ENSURED_TOKEN.",
        ),
        Ok(failed) if failed.is_empty() => report.ok(
            "registry",
            "its last looks at AWS succeeded. What follows is of this machine alone",
        ),
        Ok(failed) => {
            for it in failed {
                let detail = format!(
                    "it cannot read the account {} since {}. {}",
                    it.account,
                    output::time(it.since),
                    it.detail
                );
                report.fail("registry", detail, "Run `ensured doctor` where the service runs, as what follows is of this machine alone.");
            }
        }
    }
}

/// `None` if the private Postgres is yet to be made.
async fn examine(data: &DataDir) -> Result<Option<(Fitness, TimeDelta)>> {
    if secret("DATABASE_URL").is_none() && !data.path()?.join("postgres").exists() {
        return find_binaries(None).map(|_| None);
    }
    let database = Database::existing(data).await?;
    let examined = service::examine(database.url()).await;
    let now = Utc::now();
    database.close().await?;
    let fitness = examined?;
    let skew = (fitness.now - now).abs();
    Ok(Some((fitness, skew)))
}

/// Gives each account's name with the AWS account that its resources are recorded in.
pub async fn check_database(report: &mut Report, data: &DataDir) -> Vec<(String, String)> {
    let (fitness, skew) = match examine(data).await {
        Ok(Some(examined)) => examined,
        Ok(None) => {
            report.ok("database", "the first start will make a private Postgres");
            report.skip("clock", "there is no database to compare it with");
            return Vec::new();
        }
        Err(error) => {
            report.fail(
                "database",
                error,
                "Correct DATABASE_URL, or the Postgres that it leads to.",
            );
            report.skip("clock", "there is no database to compare it with");
            return Vec::new();
        }
    };
    report.ok("database", format!("Postgres {}", fitness.version));
    for blind_spot in &fitness.blind_spots {
        report.warn(
            "database",
            blind_spot,
            "Put that step in your runbook for restores.",
        );
    }
    let apart = format!(
        "this machine and Postgres are {} s apart",
        skew.num_seconds()
    );
    if skew > MOST_SKEW {
        report.fail(
            "clock",
            apart,
            "Synchronise both clocks, as with chrony. Tokens and AWS's signatures depend on them.",
        );
    } else {
        report.ok("clock", apart);
    }
    fitness.homes
}

pub async fn check_sign_in(report: &mut Report, config: &Config) -> Result<()> {
    if config.issuers.is_empty() {
        report.skip(
            "sign-in",
            "no issuer is configured, so pipelines need stored tokens",
        );
    }
    let issuers = Issuers::new(&config.issuers)?;
    #[cfg(feature = "sign-in")]
    if let Some(settings) = &config.sign_in {
        let discovering = async {
            crate::auth::people::Company::new(settings)?
                .discover()
                .await
        };
        match discovering.await {
            Ok(_) => report.ok(
                "sign-in of people",
                words::count(settings.rules().count(), "rule"),
            ),
            Err(error) => report.fail(
                "sign-in of people",
                error,
                "Make `url` the issuer's `iss`, and let this machine reach it.",
            ),
        }
        check_rules(report, "sign-in of people", settings.rules(), config);
    }
    for (name, issuer) in &config.issuers {
        let check = format!("sign-in with {name}");
        let cure = "Make `url` the issuer's `iss`, and let this machine reach it.";
        match issuers.fetch(issuer).await {
            Ok(set) if set.keys.is_empty() => report.fail(&check, "it publishes no key", cure),
            Ok(set) => report.ok(
                &check,
                format!(
                    "{}, {}",
                    words::count(set.keys.len(), "key"),
                    words::count(issuer.rules().count(), "rule")
                ),
            ),
            Err(error) => report.fail(&check, error, cure),
        }
        check_rules(report, &check, issuer.rules(), config);
    }
    Ok(())
}

fn check_rules<'a>(
    report: &mut Report,
    check: &str,
    rules: impl Iterator<Item = &'a Rule>,
    config: &Config,
) {
    let accounts: Vec<&str> = config.accounts.keys().map(String::as_str).collect();
    let blueprints: Vec<&str> = config.blueprints.keys().map(String::as_str).collect();
    for (rule, number) in rules.zip(1..) {
        if let Err(error) = rule.check_names(&accounts, &blueprints) {
            report.fail(
                check,
                format!("rule {number}: {error}"),
                "Correct the rule, or add what it names.",
            );
        }
    }
}
