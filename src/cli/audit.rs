//! `ensured audit`: holds the database's counters against its rows.

use anyhow::{Result, ensure};
use ensured_core::base::words;

use super::client::Exit;
use super::database::Database;
use super::output;
use crate::config::settings::DataDir;
use crate::service;

#[derive(clap::Args)]
#[command(after_help = super::database::WHICH)]
pub struct Audit {
    #[command(flatten)]
    data: DataDir,
}

pub async fn audit(Audit { data }: Audit) -> Result<()> {
    let database = Database::existing(&data).await?;
    let audited = service::audit(database.url()).await;
    database.close().await?;
    let audit =
        audited?.ok_or_else(|| Exit::with(Exit::NOT_YET, "the database holds no registry"))?;
    audit.faults.iter().try_for_each(output::line)?;
    ensure!(
        audit.faults.is_empty(),
        "found {}",
        words::count(audit.faults.len(), "fault")
    );
    output::line(format!(
        "the counters of {} agree with their rows",
        words::count(audit.resources, "resource")
    ))
}
