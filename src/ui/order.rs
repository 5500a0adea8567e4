//! The order in which to apply or destroy.

use askama::Template;
use axum::response::Html;
use ensured_client::wire::OrderQuery;
use ensured_core::report::order::{Order, Stage};

use super::frame::Frame;
use super::session::Visit;
use super::{render, show};
use crate::web::Result;

#[derive(Template)]
#[template(path = "order.html")]
struct OrderPage {
    frame: Frame,
    query: OrderQuery,
    order: Order,
    /// How many names of a step are shown.
    most: usize,
}

pub async fn page(visit: Visit) -> Result<Html<String>> {
    let query = visit.here.without(&["all"]).asks()?;
    render(OrderPage {
        frame: visit.frame(),
        order: visit.service.order(&visit.caller, &query).await?,
        query,
        most: if visit.here.get("all").is_empty() {
            300
        } else {
            usize::MAX
        },
    })
}
