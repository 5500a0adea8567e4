//! The consumers, and what each needs and gives.

use askama::Template;
use axum::extract::State;
use axum::http::Uri;
use axum::response::Html;
use serde::Deserialize;

use super::picture::{self, Picture};
use super::session::Viewer;
use super::{Frame, render, show};
use crate::web::extract::Query;
use crate::web::{App, Result};
use ensured_client::wire::{
    ConsumerItem, ConsumerQuery, DependencyItem, DependencyQuery, EventItem, EventQuery, Page,
};
use ensured_core::error::Code;
use ensured_core::kinds;
use ensured_core::kinds::Declarers;
use ensured_core::record::Labels;

const MOST_WAITING: usize = 100;

#[derive(Template)]
#[template(path = "consumers.html")]
struct ListPage {
    frame: Frame,
    query: ConsumerQuery,
    consumers: Vec<ConsumerItem>,
    next: Option<String>,
}

#[derive(Template)]
#[template(path = "behind.html")]
struct BehindPage {
    frame: Frame,
    dependencies: Vec<DependencyItem>,
    next: Option<String>,
}

#[derive(Template)]
#[template(path = "consumer.html")]
struct ConsumerPage {
    frame: Frame,
    name: String,
    labels: Labels,
    picture: Picture,
    needs: Vec<DependencyItem>,
    publishes: Vec<DependencyItem>,
    next: Option<String>,
    waiting: Vec<String>,
    events: Page<EventItem>,
}

#[derive(Deserialize)]
pub struct Named {
    name: String,
    cursor: Option<String>,
}

pub async fn list(
    State(app): State<App>,
    viewer: Viewer,
    uri: Uri,
    Query(query): Query<ConsumerQuery>,
) -> Result<Html<String>> {
    let query = ConsumerQuery {
        limit: query.limit.or(show::ROWS),
        ..query
    };
    let page = app.service.consumers(&viewer.0, &query).await?;
    let next = show::next_page(&uri, &page.next_cursor);
    render(ListPage {
        frame: viewer.frame("consumers"),
        query,
        consumers: page.items,
        next,
    })
}

pub async fn behind(
    State(app): State<App>,
    viewer: Viewer,
    uri: Uri,
    Query(query): Query<DependencyQuery>,
) -> Result<Html<String>> {
    let query = DependencyQuery {
        behind: true,
        limit: query.limit.or(show::ROWS),
        ..query
    };
    let page = app.service.dependencies(&viewer.0, &query).await?;
    let next = show::next_page(&uri, &page.next_cursor);
    render(BehindPage {
        frame: viewer.frame("consumers"),
        dependencies: page.items,
        next,
    })
}

pub async fn page(
    State(app): State<App>,
    viewer: Viewer,
    uri: Uri,
    Query(Named { name, cursor }): Query<Named>,
) -> Result<Html<String>> {
    let (service, caller, name) = (&app.service, &viewer.0, name.trim().to_owned());
    let consumer = Some(name.clone());
    let history = EventQuery {
        consumer: consumer.clone(),
        limit: Some(15),
        ..Default::default()
    };
    let events = service.events(caller, &history).await?;
    let asked = DependencyQuery {
        consumer,
        limit: Some(200),
        cursor,
        ..Default::default()
    };
    let Page {
        mut items,
        next_cursor,
        ..
    } = service.dependencies(caller, &asked).await?;
    if items.is_empty() && events.items.is_empty() {
        return Err(Code::NotFound
            .because(format!(
                "There is no consumer `{name}` within this token's scope."
            ))
            .into());
    }
    items.sort_by(|a, b| (&a.kind, &a.name).cmp(&(&b.kind, &b.name)));
    let picture = picture::around_consumer(&app.service, &viewer.0, &items).await?;
    let labels = items
        .iter()
        .max_by_key(|item| (!item.source.is_empty(), item.last_seen_at));
    let labels = labels.map(|item| item.source.clone()).unwrap_or_default();
    let (publishes, needs) = items.into_iter().partition(|item| {
        item.spec_version.is_some()
            && kinds::find(&item.kind).is_ok_and(|kind| kind.schema().declarers == Declarers::One)
    });
    render(ConsumerPage {
        frame: viewer.frame("consumers"),
        next: show::next_page(&uri, &next_cursor),
        waiting: service
            .waiting_on(caller, &name, MOST_WAITING as i64)
            .await?,
        name,
        labels,
        picture,
        needs,
        publishes,
        events,
    })
}
