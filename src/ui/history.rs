//! Who did what: the latest of it on other pages, and all of it here.

use askama::Template;
use axum::response::Html;
use ensured_client::wire::{EventItem, EventQuery};
use ensured_core::base::error::Error;
use ensured_core::base::words;
use ensured_core::records::event::EventAction;
use strum::VariantNames;

use super::filters::{Filters, OF_HISTORY};
use super::frame::Frame;
use super::here::Here;
use super::listing::{Listing, ROWS, counted};
use super::session::Visit;
use super::{render, show};
use crate::web::Result;

#[derive(Template)]
#[template(path = "history.html")]
struct HistoryPage {
    frame: Frame,
    filters: Filters,
    /// The resource or the consumer that it is about.
    subject: Option<(String, Here)>,
    events: Listing<EventItem>,
}

async fn events(visit: &Visit, whole: &Here, rows: i64) -> Result<Listing<EventItem>> {
    let asked: EventQuery = counted(whole.asks()?, rows);
    Ok(Listing::new(
        visit.service.events(&visit.caller, &asked).await?,
        &asked,
        whole,
    ))
}

pub async fn latest(
    visit: &Visit,
    filter: &str,
    value: impl ToString,
) -> Result<Listing<EventItem>> {
    events(visit, &Here::at("/history").with(filter, value), 10).await
}

pub async fn page(visit: Visit) -> Result<Html<String>> {
    let asked: EventQuery = visit.here.asks()?;
    if let Some(typed) = asked
        .action
        .as_deref()
        .filter(|typed| !EventAction::VARIANTS.contains(typed))
    {
        let why = words::unknown("value", typed, EventAction::VARIANTS.iter().copied());
        return Err(Error::invalid("action", why).into());
    }
    let subject = match (asked.resource_id, asked.consumer) {
        (Some(id), _) => {
            let resource = visit.service.item(&visit.caller, id).await?.resource;
            Some((resource.to_string(), show::resource_link(&resource)))
        }
        (_, Some(name)) => {
            visit.service.require_known(&visit.caller, &name).await?;
            Some((name.clone(), show::consumer_link(&name)))
        }
        _ => None,
    };
    render(HistoryPage {
        frame: visit.frame(),
        filters: Filters::new(&visit, OF_HISTORY).await?,
        subject,
        events: events(&visit, &visit.here, ROWS).await?,
    })
}
