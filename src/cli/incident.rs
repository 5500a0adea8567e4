//! What an owner does in an incident. Each command acts at once.

use anyhow::Result;
use ensured_client::wire::{FreezeBody, LookupQuery, RevokeBody, ThawBody};

use super::client::Client;
use super::output::{self, line};
use super::target::Target;

#[derive(clap::Args)]
pub struct Revoke {
    #[command(flatten)]
    target: Target,
    /// Such as policy_statements.ads. `ensured show` lists them
    #[arg(long = "part", value_name = "PART", required = true)]
    parts: Vec<String>,
    /// For the history
    #[arg(long)]
    reason: Option<String>,
    /// Only show who would lose what
    #[arg(long)]
    dry_run: bool,
}

#[derive(clap::Args)]
pub struct Freeze {
    #[command(flatten)]
    target: Target,
    /// Whoever is refused reads it
    #[arg(long)]
    reason: String,
}

pub async fn revoke(
    client: &Client,
    Revoke {
        target,
        parts,
        reason,
        dry_run,
    }: Revoke,
) -> Result<()> {
    let LookupQuery {
        kind,
        name,
        account,
        region,
        ..
    } = target.named(client).await?;
    let body = RevokeBody {
        kind,
        name,
        account,
        region,
        parts,
        reason,
        dry_run,
    };
    client.show(&client.revoke(&body).await?, |revoked| {
        output::warnings(&revoked.warnings);
        let deed = if dry_run { "would revoke" } else { "revoked" };
        line(format!("{deed} {}", revoked.parts.join(", ")))?;
        revoked.review.iter().try_for_each(output::lines)
    })
}

pub async fn freeze(client: &Client, Freeze { target, reason }: Freeze) -> Result<()> {
    let LookupQuery {
        kind,
        name,
        account,
        region,
        ..
    } = target.named(client).await?;
    let frozen = client
        .freeze(&FreezeBody {
            kind,
            name,
            account,
            region,
            reason,
        })
        .await?;
    client.show(&frozen, |it| line(&it.summary))
}

pub async fn thaw(client: &Client, target: Target) -> Result<()> {
    let LookupQuery {
        kind,
        name,
        account,
        region,
        ..
    } = target.named(client).await?;
    let thawed = client
        .thaw(&ThawBody {
            kind,
            name,
            account,
            region,
        })
        .await?;
    client.show(&thawed, |it| line(&it.summary))
}
