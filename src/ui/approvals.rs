//! The requests for consent.

use askama::Template;
use axum::response::Html;
use ensured_client::wire::{ApprovalItem, ApprovalQuery, Count, Page};
use ensured_core::records::approval::ApprovalStatus;

use super::frame::Frame;
use super::here::Here;
use super::session::Visit;
use super::{render, show};
use crate::web::Result;

/// In place of `cursor`, which a page's address does not keep.
const AFTER: &str = "after";

#[derive(Template)]
#[template(path = "approvals.html")]
struct ApprovalsPage {
    frame: Frame,
    status: ApprovalStatus,
    requests: Vec<ApprovalItem>,
    next: Option<Here>,
}

/// The requests that wait, as another page tells of them.
pub struct Pending {
    pub items: Vec<ApprovalItem>,
    pub total: Count,
    pub link: Here,
}

impl Pending {
    /// An empty `value` is no filter.
    pub async fn of(visit: &Visit, filter: &str, value: impl ToString) -> Result<Self> {
        let link = Here::at("/approvals").with(filter, value);
        let Page {
            items, next_cursor, ..
        } = visit
            .service
            .approvals(&visit.caller, &link.asks()?)
            .await?;
        Ok(Self {
            total: Count {
                number: items.len(),
                is_exact: next_cursor.is_none(),
            },
            items,
            link,
        })
    }

    pub fn in_words(&self) -> String {
        match self.total == Count::exactly(1) {
            true => "1 request waits for approval".to_owned(),
            false => format!("{} requests wait for approval", self.total),
        }
    }
}

pub async fn page(visit: Visit) -> Result<Html<String>> {
    let asked: ApprovalQuery = visit.here.with("cursor", visit.here.get(AFTER)).asks()?;
    let page = visit.service.approvals(&visit.caller, &asked).await?;
    render(ApprovalsPage {
        frame: visit.frame(),
        status: asked.status.unwrap_or(ApprovalStatus::Pending),
        next: page
            .next_cursor
            .map(|cursor| visit.here.with(AFTER, cursor)),
        requests: page.items,
    })
}
