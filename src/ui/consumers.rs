//! The consumers, and what each needs and gives.

use askama::Template;
use axum::response::Html;
use ensured_client::wire::{
    ConsumerItem, ConsumerQuery, DependencyItem, DependencyQuery, EventItem, FindingItem,
    FindingQuery, OrderQuery, ResourceItem, ResourceQuery,
};
use ensured_core::Time;
use ensured_core::base::error::Error;
use ensured_core::report::order::Step;

use super::approvals::Pending;
use super::filters::{Filters, OF_BEHIND, OF_CONSUMERS};
use super::frame::Frame;
use super::here::Here;
use super::listing::{Listing, ROWS, counted};
use super::picture::{self, Picture};
use super::session::Visit;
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
    filters: Filters,
    dependencies: Listing<DependencyItem>,
}

#[derive(Template)]
#[template(path = "consumer.html")]
struct ConsumerPage {
    frame: Frame,
    name: String,
    /// `None` once it has no dependency that the token may see.
    consumer: Option<ConsumerItem>,
    findings: Listing<FindingItem>,
    stale_since: Option<Time>,
    pending: Pending,
    picture: Picture,
    needs: Listing<DependencyItem>,
    /// The steps of its destroy's order that have others in them.
    waiting: Vec<Step>,
    /// The resources of others that name what it declares.
    referrers: Listing<ResourceItem>,
    events: Listing<EventItem>,
}

impl ConsumerPage {
    fn waiting_count(&self) -> usize {
        self.waiting
            .iter()
            .map(|step| step.consumers.len() + step.hidden)
            .sum()
    }
}

async fn waiting_on(visit: &Visit, name: &str) -> Result<Vec<Step>> {
    let asked = OrderQuery {
        consumer: Some(name.to_owned()),
        destroy: true,
    };
    let mut steps = visit.service.order(&visit.caller, &asked).await?.steps;
    steps
        .iter_mut()
        .for_each(|step| step.consumers.retain(|it| it != name));
    steps.retain(|step| step.consumers.len() + step.hidden > 0);
    Ok(steps)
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
        filters: Filters::new(&visit, OF_BEHIND).await?,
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
    let needs = Listing::new(
        service.dependencies(caller, &asked).await?,
        &asked,
        &visit.here,
    );
    let events = history::latest(&visit, "consumer", name).await?;
    if needs.items.is_empty() {
        service.require_known(caller, name).await?;
    }
    let itself = ConsumerQuery {
        name: Some(name.to_owned()),
        ..Default::default()
    };
    let consumer = service.consumers(caller, &itself).await?.items.pop();
    let waiting = match consumer {
        Some(_) => waiting_on(&visit, name).await?,
        None => Vec::new(),
    };
    let naming = Here::at("/").with("waits_on", name);
    let asked: ResourceQuery = counted(naming.asks()?, ROWS);
    let referrers = Listing::new(service.resources(caller, &asked).await?, &asked, &naming);
    let reasons = waiting.iter().flat_map(|step| &step.reasons);
    let drawn = (needs.items.iter().map(|need| need.resource_id))
        .chain(referrers.items.iter().filter_map(|item| item.resource.id))
        .chain(reasons.filter_map(|it| it.resource_id).take(ROWS as usize));
    let drawn = Vec::from_iter(drawn);
    let mut consumers = vec![name.to_owned()];
    consumers.extend(waiting.iter().flat_map(|step| step.consumers.clone()));
    let its_findings: FindingQuery = counted(Here::at("").with("consumer", name).asks()?, 1000);
    let findings = service.findings(caller, &its_findings).await?;
    render(ConsumerPage {
        findings: Listing::new(findings, &its_findings, &visit.here),
        stale_since: service.stale_since(caller).await?,
        pending: Pending::of(&visit, "consumer", name).await?,
        frame: visit.frame(),
        name: name.to_owned(),
        consumer,
        picture: picture::of(&visit, Subject::Consumers(&consumers), &drawn).await?,
        needs,
        waiting,
        referrers,
        events,
    })
}
