//! The commands that need only the configuration file.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::output;
use crate::config::file::Config;
use ensured_aws::rights;
use ensured_core::base::arn::Arn;
use ensured_core::base::words;
use ensured_core::model::account::Account;
use ensured_core::model::identity::DEFAULT;
use ensured_core::model::kind::CloudUser;
use ensured_core::policy::InOrder;

#[derive(clap::Subcommand)]
pub enum ConfigCommand {
    /// Find the mistakes that would stop the server from starting
    Check {
        /// The server's configuration file
        #[arg(env = "ENSURED_CONFIG")]
        file: PathBuf,
    },
}

#[derive(clap::Args)]
pub struct IamPolicy {
    /// The server's configuration file
    #[arg(long, env = "ENSURED_CONFIG")]
    config: Option<PathBuf>,
    /// The account whose role the policy is for
    #[arg(long, default_value = DEFAULT)]
    account: String,
    /// The service's own role, which the policy then protects. Other accounts have it in the configuration
    #[arg(long)]
    role_arn: Option<String>,
}

pub fn config(ConfigCommand::Check { file }: ConfigCommand) -> Result<()> {
    let config = Config::load(Some(&file))?;
    config
        .warnings()
        .for_each(|warning| output::note(format!("warning: {warning}")));
    let counts = [
        (config.accounts.len(), "account"),
        (config.blueprints.len(), "blueprint"),
        (config.issuers.len(), "issuer"),
        (config.probes.len(), "probe"),
    ];
    output::line(format!(
        "{} is valid: {}",
        file.display(),
        counts
            .map(|(number, noun)| words::count(number, noun))
            .join(", ")
    ))
}

pub fn iam_policy(arguments: IamPolicy) -> Result<()> {
    let config = Config::load(arguments.config.as_deref())?;
    let (_, settings) = config.account(&arguments.account)?;
    let role = arguments
        .role_arn
        .as_ref()
        .or(settings.role_arn.as_ref())
        .map(|typed| {
            Arn::parse(typed)
                .and_then(|arn| Some((arn.iam_name("role")?, arn)))
                .context("--role-arn must be a role's ARN")
        });
    let role = role.transpose()?;
    if role.is_none() {
        output::note(
            "warning: without --role-arn, the policy names no account and does not protect the service's own role",
        );
    }
    let account = Account {
        id: role.as_ref().map_or("*", |(_, arn)| arn.account).to_owned(),
        partition: role
            .as_ref()
            .map_or("aws", |(_, arn)| arn.partition)
            .to_owned(),
        own_identity: role.map(|(name, _)| CloudUser::new("iam_role", name)),
        ..settings.unreached()
    };
    // Only the service's own credentials assume roles.
    let assumes = if settings.role_arn.is_none() {
        config.roles_to_assume()
    } else {
        Vec::new()
    };
    let policies = rights::policies(rights::statements(&account, &settings.kinds, &assumes));
    if policies.len() > 1 {
        output::note(format!(
            "These are {} policies, as one would be over IAM's size limit. Attach them all.",
            policies.len()
        ));
    }
    policies
        .iter()
        .try_for_each(|policy| output::json(&InOrder(policy)))
}
