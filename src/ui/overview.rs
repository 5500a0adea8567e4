//! The first page: what needs attention, then every resource.

use askama::Template;
use axum::response::Html;
use ensured_client::wire::{ConsumerItem, ConsumerQuery, ResourceItem, ResourceQuery};
use ensured_core::report::findings::FindingCode;

use super::attention::Attention;
use super::filters::{Filters, OF_RESOURCES};
use super::frame::Frame;
use super::listing::{Listing, ROWS, counted};
use super::session::Visit;
use super::{render, show};
use crate::web::Result;

#[derive(Template)]
#[template(path = "overview.html")]
struct Overview {
    frame: Frame,
    deletions_paused: bool,
    /// Only on the first page of the whole list.
    attention: Option<Attention>,
    filters: Filters,
    resources: Listing<ResourceItem>,
    /// Those that the search finds too.
    consumers: Option<Listing<ConsumerItem>>,
}

pub async fn page(visit: Visit) -> Result<Html<String>> {
    let (service, caller, frame) = (&visit.service, &visit.caller, visit.frame());
    let asked: ResourceQuery = counted(visit.here.asks()?, ROWS);
    let resources = Listing::new(
        service.resources(caller, &asked).await?,
        &asked,
        &visit.here,
    );
    let is_first_page = resources.offset == 0;
    let mut consumers = None;
    if is_first_page && asked.search.is_some() {
        let whole = frame.towards("/consumers");
        let asked: ConsumerQuery = counted(whole.asks()?, 10);
        consumers = Some(Listing::new(
            service.consumers(caller, &asked).await?,
            &asked,
            &whole,
        ));
    }
    render(Overview {
        deletions_paused: service.deletions().await?.paused,
        attention: match is_first_page && !asked.has_filters() {
            true => Some(Attention::gather(&visit).await?),
            false => None,
        },
        filters: Filters::new(&visit, OF_RESOURCES).await?,
        frame,
        resources,
        consumers,
    })
}
