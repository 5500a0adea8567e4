//! The first page: what needs attention, then every resource.

use askama::Template;
use axum::response::Html;
use ensured_client::wire::{ConsumerItem, ConsumerQuery, ResourceItem, ResourceQuery};
use ensured_core::records::record::Status;
use ensured_core::report::findings::FindingCode;

use super::attention::Attention;
use super::filters::{Filters, OF_RESOURCES};
use super::frame::Frame;
use super::listing::{Listing, ROWS, counted};
use super::session::Visit;
use super::{render, show};
use crate::web::Result;

const FEW: i64 = 10;

#[derive(Template)]
#[template(path = "overview.html")]
struct Overview {
    frame: Frame,
    deletions_paused: bool,
    /// Only on the first page of the whole list.
    attention: Option<Attention>,
    filters: Filters,
    resources: Listing<ResourceItem>,
    others: Option<AlsoFound>,
}

impl Overview {
    fn is_first_day(&self) -> bool {
        let is_calm = |it: &Attention| it.pending.items.is_empty() && it.findings.first.is_empty();
        self.resources.is_known_empty() && self.attention.as_ref().is_some_and(is_calm)
    }
}

/// What a search finds beside the live resources.
struct AlsoFound {
    consumers: Listing<ConsumerItem>,
    deleted: Option<Listing<ResourceItem>>,
    /// A consumer of that very name, of which only the history is left.
    departed: Option<String>,
}

impl AlsoFound {
    async fn by(visit: &Visit, text: &str) -> Result<Self> {
        let (service, caller) = (&visit.service, &visit.caller);
        let whole = visit.frame().towards("/consumers");
        let asked: ConsumerQuery = counted(whole.asks()?, FEW);
        let consumers = Listing::new(service.consumers(caller, &asked).await?, &asked, &whole);
        let mut deleted = None;
        if visit.here.get("status").is_empty() {
            let whole = visit
                .here
                .only(OF_RESOURCES)
                .with("status", Status::Deleted);
            let asked: ResourceQuery = counted(whole.asks()?, FEW);
            deleted = Some(Listing::new(
                service.resources(caller, &asked).await?,
                &asked,
                &whole,
            ));
        }
        let name = text.trim();
        let has_left = consumers.total.is_zero() && service.has_left(caller, name).await?;
        Ok(Self {
            consumers,
            deleted: deleted.filter(|it| !it.total.is_zero()),
            departed: has_left.then(|| name.to_owned()),
        })
    }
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
    let others = match asked.search.as_deref().filter(|_| is_first_page) {
        Some(text) => Some(AlsoFound::by(&visit, text).await?),
        None => None,
    };
    render(Overview {
        deletions_paused: service.deletions().await?.paused,
        attention: match is_first_page && !asked.has_filters() {
            true => Some(Attention::gather(&visit).await?),
            false => None,
        },
        filters: Filters::new(&visit, OF_RESOURCES).await?,
        frame,
        resources,
        others,
    })
}
