//! Listing requests for consent, and deciding them.

use anyhow::Result;
use ensured_client::wire::{ApprovalBody, ApprovalItem, ApprovalQuery};
use ensured_core::base::input;
use ensured_core::records::approval::ApprovalStatus;
use ensured_core::rules::consent;
use uuid::Uuid;

use super::client::Client;
use super::output::{self, line};
use super::target::Target;

#[derive(clap::Args)]
pub struct Approvals {
    /// Those that wait, or that were decided
    #[arg(long, default_value = "pending", value_parser = ["pending", "approved", "denied"])]
    status: String,
    /// Only this resource, as KIND/NAME or an id
    #[arg(long)]
    resource: Option<String>,
}

#[derive(clap::Args)]
pub struct Decide {
    /// The request's id, from `ensured approvals`
    id: Uuid,
    /// For the history. The consumer is shown that of a denial
    #[arg(long)]
    reason: Option<String>,
}

pub async fn list(client: &Client, Approvals { status, resource }: Approvals) -> Result<()> {
    let mut query = ApprovalQuery {
        status: Some(input::typed(serde_json::json!(status))?),
        ..Default::default()
    };
    if let Some(typed) = resource {
        query.resource_id = Some(Target::of(&typed).id(client).await?);
    }
    client.show(&client.approvals(&query).await?, |items| {
        if items.is_empty() {
            output::note(format!("No request within this token's scope is {status}."));
        }
        items.iter().try_for_each(print)
    })
}

fn print(item: &ApprovalItem) -> Result<()> {
    let contact = item
        .contact
        .as_ref()
        .map(|it| format!(" ({it})"))
        .unwrap_or_default();
    let asked_at = output::time(item.asked_at);
    line(format!(
        "{}  {}{contact} on {}, since {asked_at}",
        item.id,
        item.consumer,
        item.resource()
    ))?;
    for need in &item.needs {
        line(match &need.given_by {
            None => format!("  needs {} to {}", need.of, need.purpose),
            Some(token) => format!("  has the consent of {token} to {}", need.purpose),
        })?;
    }
    item.reason
        .iter()
        .try_for_each(|it| line(format!("  reason: {it}")))?;
    let mut review = item.review.iter().flat_map(|it| it.lines());
    review.try_for_each(|it| line(format!("  {it}")))?;
    line("")
}

pub async fn approve(client: &Client, decide: Decide) -> Result<()> {
    answer(client, decide, true).await
}

pub async fn deny(client: &Client, decide: Decide) -> Result<()> {
    answer(client, decide, false).await
}

async fn answer(client: &Client, Decide { id, reason }: Decide, approve: bool) -> Result<()> {
    let item = client
        .decide_approval(id, &ApprovalBody { approve, reason })
        .await?;
    client.show(&item, |item| {
        let request = format!("the request of {} on {}", item.consumer, item.resource());
        line(match item.status {
            ApprovalStatus::Approved => format!("approved {request}"),
            _ if approve => format!("{request} still needs {}", consent::in_words(&item.needs)),
            _ => format!("denied {request}"),
        })
    })
}
