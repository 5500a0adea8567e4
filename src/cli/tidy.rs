//! Clearing up after hand edits, and after consumers that have left or changed their name. Each command previews without `--apply`.

use std::time::Duration;

use anyhow::Result;
use ensured_client::wire::{PruneBody, RenameBody, RepairBody, RetireBody};
use ensured_core::model::change::Change;

use super::client::Client;
use super::output::{self, line, previewed};
use super::sync::{describe, print_released};
use super::target::Target;
use crate::environment::span;

#[derive(clap::Args)]
pub struct Prune {
    #[command(flatten)]
    target: Target,
    /// Only this one, such as inline_policies.pr-7
    #[arg(long = "part", value_name = "PART")]
    parts: Vec<String>,
    /// Take them off, and do not only preview
    #[arg(long)]
    apply: bool,
}

#[derive(clap::Args)]
pub struct Repair {
    #[command(flatten)]
    target: Target,
    /// Put it back, and do not only preview
    #[arg(long)]
    apply: bool,
}

#[derive(clap::Args)]
pub struct Consumers {
    #[command(subcommand)]
    command: Command,
    /// Do it, and do not only preview
    #[arg(long, global = true)]
    apply: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Hand all of a consumer's dependencies to another name
    Rename {
        /// The name that it has
        from: String,
        /// The name that it is to have
        to: String,
    },
    /// Release all that some consumers hold
    Retire {
        /// A name, or a glob such as 'preview/*'
        consumers: String,
        /// Only those that have not planned, applied or synced for this long, such as 14d
        #[arg(long, value_parser = span)]
        unseen_for: Option<Duration>,
    },
}

pub async fn prune(
    client: &Client,
    Prune {
        target,
        parts,
        apply,
    }: Prune,
) -> Result<()> {
    let named = target.named(client).await?;
    let body = PruneBody {
        kind: named.kind,
        name: named.name,
        account: named.account,
        region: named.region,
        parts,
        dry_run: !apply,
    };
    client.show(&client.prune(&body).await?, |pruned| {
        output::warnings(&pruned.warnings);
        if pruned.parts.is_empty() {
            return line("There is nothing to prune.");
        }
        line(format!(
            "{} {}",
            if apply { "pruned" } else { "would prune" },
            pruned.parts.join(", ")
        ))?;
        pruned.review.iter().try_for_each(output::lines)?;
        previewed(apply, "prune")
    })
}

pub async fn repair(client: &Client, Repair { target, apply }: Repair) -> Result<()> {
    let named = target.named(client).await?;
    let body = RepairBody {
        kind: named.kind,
        name: named.name,
        account: named.account,
        region: named.region,
        dry_run: !apply,
    };
    client.show(&client.repair(&body).await?, |repaired| {
        output::warnings(&repaired.warnings);
        if repaired.changes.is_empty() {
            return line("There is nothing that a repair would put back.");
        }
        let deed = if apply { "repaired" } else { "would repair" };
        line(format!("{deed} {}", Change::fields(&repaired.changes)))?;
        repaired.review.iter().try_for_each(output::lines)?;
        previewed(apply, "repair")
    })
}

pub async fn consumers(client: &Client, Consumers { command, apply }: Consumers) -> Result<()> {
    let dry_run = !apply;
    match command {
        Command::Retire {
            consumers,
            unseen_for,
        } => {
            let retired = client
                .retire(&RetireBody {
                    consumers,
                    unseen_for,
                    dry_run,
                })
                .await?;
            client.show(&retired, |retired| print_released(retired, None))
        }
        Command::Rename { from, to } => {
            let body = RenameBody { from, to, dry_run };
            client.show(&client.rename(&body).await?, |answer| {
                let verb = if apply { "handed" } else { "would hand" };
                for item in &answer.renamed {
                    line(format!("{verb} {} to {}", describe(item), body.to.trim()))?;
                }
                previewed(apply, "rename")
            })
        }
    }
}
