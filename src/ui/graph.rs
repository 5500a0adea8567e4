//! The graph of the whole registry, drawn and as a file.

use askama::Template;
use axum::extract::State;
use axum::response::{Html, Response};
use ensured_client::wire::{GraphQuery, ResourceItem, ResourceQuery};
use ensured_core::report::graph::Format;

use super::filters::{Filters, OF_RESOURCES};
use super::frame::Frame;
use super::listing::{Listing, counted};
use super::picture::{self, Picture};
use super::render;
use super::session::Visit;
use crate::service::Subject;
use crate::web::{App, Result, graph_file};

/// With their neighbours, these fill about two screens.
const DRAWN: i64 = 20;

#[derive(Template)]
#[template(path = "graph.html")]
struct GraphPage {
    frame: Frame,
    filters: Filters,
    resources: Listing<ResourceItem>,
    picture: Picture,
}

pub async fn page(visit: Visit) -> Result<Html<String>> {
    let listed = visit
        .here
        .without(&[picture::OPEN, "limit"])
        .with("most_used", true);
    let asked: ResourceQuery = counted(listed.asks()?, DRAWN);
    let page = visit.service.resources(&visit.caller, &asked).await?;
    let drawn = Vec::from_iter(page.items.iter().filter_map(|item| item.resource.id));
    render(GraphPage {
        frame: visit.frame(),
        filters: Filters::new(&visit, OF_RESOURCES).await?,
        resources: Listing::new(page, &asked, &visit.here),
        picture: picture::of(&visit, Subject::Resources, &drawn).await?,
    })
}

pub async fn export(State(app): State<App>, visit: Visit) -> Result<Response> {
    let asked: GraphQuery = visit.here.asks()?;
    // Without a byte-order mark, Excel reads a CSV in the machine's own code page.
    let mark = if matches!(asked.format, Some(Format::Csv)) {
        "\u{feff}"
    } else {
        ""
    };
    graph_file(&app, visit.caller, asked, mark).await
}
