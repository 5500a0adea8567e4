//! What needs a person: the overview's cards, and the whole list.

use askama::Template;
use axum::response::Html;
use ensured_client::wire::{ConsumerItem, ConsumerQuery, FindingItem, FindingQuery};
use ensured_core::report::findings::FindingCode;

use super::approvals::Pending;
use super::filters::{Filters, OF_FINDINGS};
use super::frame::Frame;
use super::here::Here;
use super::listing::{Listing, ROWS, counted};
use super::session::Visit;
use super::{render, show};
use crate::service::Outline;
use crate::web::Result;

const FEW: usize = 3;

pub struct Attention {
    pub findings: Outline,
    pub pending: Pending,
    pub unseen: Listing<ConsumerItem>,
    pub all_unseen: Here,
}

/// The first few findings of one code.
pub struct Card<'a> {
    pub code: FindingCode,
    pub findings: &'a [FindingItem],
    pub total: usize,
}

impl Attention {
    pub async fn gather(visit: &Visit) -> Result<Self> {
        let all_unseen = Here::at("/consumers").with("unseen_for", "30d");
        let asked: ConsumerQuery = counted(all_unseen.asks()?, FEW as i64);
        let (findings, unseen) = tokio::try_join!(
            visit.service.outline(&visit.caller, FEW),
            visit.service.consumers(&visit.caller, &asked)
        )?;
        Ok(Self {
            findings,
            pending: Pending::of(visit, "status", "").await?,
            unseen: Listing::new(unseen, &asked, &all_unseen),
            all_unseen,
        })
    }

    pub fn cards(&self) -> impl Iterator<Item = Card<'_>> {
        let by_code = self.findings.first.chunk_by(|a, b| a.code == b.code);
        by_code.map(|findings| Card {
            code: findings[0].code,
            findings,
            // The two were read a moment apart.
            total: self.findings.counts[&findings[0].code].max(findings.len()),
        })
    }
}

#[derive(Template)]
#[template(path = "findings.html")]
struct FindingsPage {
    frame: Frame,
    filters: Filters,
    code: Option<FindingCode>,
    findings: Listing<FindingItem>,
}

pub async fn page(visit: Visit) -> Result<Html<String>> {
    let asked: FindingQuery = counted(visit.here.asks()?, ROWS);
    let page = visit.service.findings(&visit.caller, &asked).await?;
    render(FindingsPage {
        frame: visit.frame(),
        filters: Filters::new(&visit, OF_FINDINGS).await?,
        code: asked.code,
        findings: Listing::new(page, &asked, &visit.here),
    })
}
