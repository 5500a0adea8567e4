//! `ensured findings`: what needs a person.

use anyhow::Result;
use ensured_client::wire::FindingItem;
use ensured_core::base::input;
use serde_json::json;

use super::client::Client;
use super::output::{self, table};

#[derive(clap::Args, serde::Serialize)]
pub struct Findings {
    /// Only those with this code, such as drift or foreign_grant
    #[arg(long)]
    code: Option<String>,
    /// Only this account
    #[arg(long)]
    account: Option<String>,
    /// Only those of what this consumer depends on
    #[arg(long)]
    consumer: Option<String>,
}

pub async fn findings(client: &Client, mut filter: Findings) -> Result<()> {
    filter.code = filter
        .code
        .map(|code| code.trim().to_lowercase().replace('-', "_"));
    let items = client.findings(&input::typed(json!(filter))?).await?;
    let row = |item: &FindingItem| {
        let name = item.name.as_ref().unwrap_or(&item.account);
        [
            item.code.to_string(),
            item.about(),
            name.clone(),
            output::time(item.since),
            item.detail.clone(),
        ]
    };
    client.show(&items, |items| {
        table(
            ["CODE", "OF", "NAME", "SINCE", "DETAIL"],
            items.iter().map(row),
            "No findings match within this token's scope.",
        )?;
        for same in items.chunk_by(|a, b| a.code == b.code) {
            output::note(format!("{}: {}", same[0].code, same[0].advice));
        }
        Ok(())
    })
}
