//! The consumers, and what each needs and gives.

use askama::Template;
use axum::response::Html;
use ensured_client::wire::{
    ConsumerItem, ConsumerQuery, DependencyItem, DependencyQuery, EventItem,
};
use ensured_core::base::error::Error;

use super::filters::{Filters, OF_CONSUMERS};
use super::frame::Frame;
use super::here::Here;
use super::listing::{Listing, ROWS, counted};
use super::picture::{self, Picture};
use super::session::Visit;
use super::waiting::Waiting;
use super::{history, render, show};
use crate::service::Subject;
use crate::web::Result;

#[derive(Template)]
#[template(path = "consumers.html")]
struct ListPage {
    frame: Frame,
    filters: Filters,
    consumers: Listing<ConsumerItem>,
}

#[derive(Template)]
#[template(path = "behind.html")]
struct BehindPage {
    frame: Frame,
    dependencies: Listing<DependencyItem>,
}

#[derive(Template)]
#[template(path = "consumer.html")]
struct ConsumerPage {
    frame: Frame,
    name: String,
    /// `None` once it has no dependency that the token may see.
    consumer: Option<ConsumerItem>,
    picture: Picture,
    needs: Listing<DependencyItem>,
    waiting: Waiting,
    events: Listing<EventItem>,
}

pub async fn list(visit: Visit) -> Result<Html<String>> {
    let asked: ConsumerQuery = counted(visit.here.asks()?, ROWS);
    let page = visit.service.consumers(&visit.caller, &asked).await?;
    render(ListPage {
        frame: visit.frame(),
        filters: Filters::new(&visit, OF_CONSUMERS).await?,
        consumers: Listing::new(page, &asked, &visit.here),
    })
}

pub async fn behind(visit: Visit) -> Result<Html<String>> {
    let asked: DependencyQuery = counted(visit.here.with("behind", true).asks()?, ROWS);
    let page = visit.service.dependencies(&visit.caller, &asked).await?;
    render(BehindPage {
        frame: visit.frame(),
        dependencies: Listing::new(page, &asked, &visit.here),
    })
}

pub async fn page(visit: Visit) -> Result<Html<String>> {
    let (service, caller, name) = (&visit.service, &visit.caller, visit.here.get("name").trim());
    if name.is_empty() {
        return Err(Error::invalid("name", "must name a consumer.").into());
    }
    let paging = visit.here.only(&["offset", "count"]);
    let asked: DependencyQuery = counted(
        paging.with("consumer", name).asks()?,
        picture::MOST_RESOURCES,
    );
    let mut needs = Listing::new(
        service.dependencies(caller, &asked).await?,
        &asked,
        &visit.here,
    );
    let events = history::latest(&visit, "consumer", name).await?;
    if needs.items.is_empty() {
        service.require_known(caller, name).await?;
    }
    needs
        .items
        .sort_by(|a, b| (&a.kind, &a.name).cmp(&(&b.kind, &b.name)));
    let waiting = Waiting::of(&visit, "waits_on", name).await?;
    let referrers = waiting
        .resources
        .items
        .iter()
        .filter_map(|item| item.resource.id);
    let drawn = Vec::from_iter(
        needs
            .items
            .iter()
            .map(|need| need.resource_id)
            .chain(referrers),
    );
    let itself = ConsumerQuery {
        name: Some(name.to_owned()),
        ..Default::default()
    };
    render(ConsumerPage {
        frame: visit.frame(),
        name: name.to_owned(),
        consumer: service.consumers(caller, &itself).await?.items.pop(),
        picture: picture::of(&visit, Subject::Consumer(name), &drawn).await?,
        needs,
        waiting,
        events,
    })
}
