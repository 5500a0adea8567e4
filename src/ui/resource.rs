//! One resource: who needs it, what is in force, and what has happened to it.

use std::collections::BTreeMap;

use askama::Template;
use axum::response::Html;
use ensured_client::wire::{
    Access, AccessQuery, DependencyItem, DependencyQuery, EventItem, FieldInForce, FindingItem,
    FindingQuery, Resource, ResourceDetail,
};
use ensured_core::base::words;
use ensured_core::kinds;
use ensured_core::records::approval::ApprovalStatus;
use ensured_core::records::settled::Undeclared;
use ensured_core::report::access::Source;

use super::approvals::Pending;
use super::frame::Frame;
use super::here::Here;
use super::impact::Impact;
use super::listing::{Listing, ROWS, counted};
use super::picture::{self, Picture};
use super::session::Visit;
use super::{history, render, show};
use crate::blocks::{self, Call};
use crate::service::Subject;
use crate::web::Result;
use crate::web::extract::Id;

/// How many of the roles that reach it are listed at first.
const ROLES: &str = "10";

#[derive(Template)]
#[template(path = "resource.html")]
struct ResourcePage<'a> {
    frame: Frame,
    resource: &'a Resource,
    detail: &'a ResourceDetail,
    findings: Vec<FindingItem>,
    pending: Pending,
    access: Access,
    picture: Picture,
    dependents: Listing<DependencyItem>,
    impact: Impact,
    /// By the title of a shared document. The first has none, and holds all else.
    tables: BTreeMap<Option<&'a str>, Table<'a>>,
    events: Listing<EventItem>,
    snippet: String,
}

#[derive(Default)]
struct Table<'a> {
    declared: Vec<&'a FieldInForce>,
    undeclared: Vec<&'a Undeclared>,
}

fn tables(detail: &ResourceDetail) -> BTreeMap<Option<&str>, Table<'_>> {
    let mut tables = BTreeMap::<_, Table>::new();
    for field in &detail.fields {
        tables
            .entry(field.document.as_deref())
            .or_default()
            .declared
            .push(field);
    }
    for part in &detail.undeclared {
        tables
            .entry(part.document.as_deref())
            .or_default()
            .undeclared
            .push(part);
    }
    tables
}

impl ResourcePage<'_> {
    fn is_told(&self, note: &str) -> bool {
        self.findings
            .iter()
            .any(|finding| finding.detail.contains(note))
    }

    fn revocable(&self) -> Vec<&String> {
        let declared = self
            .detail
            .fields
            .iter()
            .filter(|it| it.is_part && !it.value.is_null());
        let all = self
            .detail
            .foreign_parts
            .iter()
            .chain(declared.map(|it| &it.field));
        all.filter(|_| self.access.observed_at.is_some()).collect()
    }

    fn foreign_rights(&self) -> usize {
        self.access
            .own
            .iter()
            .filter(|it| it.source == Source::Foreign && !it.denies)
            .count()
    }

    /// Such as "43 consumers and 1 resource".
    fn would_break(&self) -> String {
        let impact = &self.detail.impact;
        let all = [
            (impact.consumer_count, "consumer"),
            (impact.resource_count, "resource"),
        ];
        let some = all.into_iter().filter(|(number, _)| *number > 0);
        Vec::from_iter(some.map(|(number, noun)| words::count(number, noun))).join(" and ")
    }

    fn listed_roles(&self) -> usize {
        self.access
            .roles
            .chunk_by(|a, b| a.principal == b.principal)
            .count()
    }

    fn declarers_link(&self, field: &FieldInForce) -> Here {
        show::resource_link(self.resource)
            .with("declares", &field.field)
            .with("spec_version", field.spec_version)
    }
}

pub async fn page(visit: Visit, Id(id): Id) -> Result<Html<String>> {
    let (service, caller) = (&visit.service, &visit.caller);
    let detail = service.resource(caller, id).await?;
    let resource = &detail.item.resource;
    let narrowed = visit
        .here
        .only(&["offset", "count", "declares", "spec_version"]);
    let asked: DependencyQuery = counted(narrowed.with("resource_id", id).asks()?, ROWS);
    let impact = Impact::of(&visit, id).await?;
    let above = impact
        .resources
        .items
        .iter()
        .filter_map(|item| item.resource.id);
    let drawn = Vec::from_iter([id].into_iter().chain(above));
    let its_findings = FindingQuery {
        resource_id: Some(id),
        ..Default::default()
    };
    let roles: AccessQuery = Here::at("")
        .with(
            "limit",
            Some(visit.here.get("roles"))
                .filter(|it| !it.is_empty())
                .unwrap_or(ROLES),
        )
        .asks()?;
    let call = Call {
        modules: Some(blocks::MODULES),
        consumer: "ENVIRONMENT/SERVICE",
        kind: kinds::find(&resource.kind)?,
        name: &resource.name,
        account: &resource.account,
        region: resource.region.as_deref(),
    };
    render(ResourcePage {
        frame: visit.frame(),
        findings: service.findings(caller, &its_findings).await?.items,
        pending: Pending::of(&visit, "resource_id", id).await?,
        access: service.access(caller, id, &roles).await?,
        picture: picture::of(&visit, Subject::Resource, &drawn).await?,
        dependents: Listing::new(
            service.dependencies(caller, &asked).await?,
            &asked,
            &visit.here,
        ),
        impact,
        tables: tables(&detail),
        events: history::latest(&visit, "resource_id", id).await?,
        snippet: call.using(&blocks::label(&resource.name)).to_string(),
        resource,
        detail: &detail,
    })
}
