//! The drawn graph: consumers on the left, resources on the right, and references as arcs beside those.

mod grouping;
mod layout;
mod rows;

use std::collections::BTreeSet;

use askama::Template;
use ensured_client::wire::{Count, ResourceItem};
use ensured_core::records::record::Status;
use uuid::Uuid;

use super::here::Here;
use super::session::Visit;
use super::show;
use crate::service::{Sketch, Subject};
use crate::web::Result;
use grouping::Group;
use layout::{Arrow, Drawing, LINE, Node, Side};

pub const MOST_RESOURCES: i64 = 60;
/// The parameter that names the group which is drawn member by member.
pub const OPEN: &str = "open";

#[derive(Template)]
#[template(path = "picture.html")]
pub struct Picture {
    drawing: Drawing,
    left_out: Count,
    /// The link that folds the open group again.
    close: Option<Here>,
}

impl Picture {
    pub fn is_empty(&self) -> bool {
        self.drawing.nodes.is_empty()
    }
}

pub async fn of(visit: &Visit, subject: Subject<'_>, resources: &[Uuid]) -> Result<Picture> {
    let sketch = visit
        .service
        .sketch(&visit.caller, subject, resources)
        .await?;
    let groups = grouping::group(&sketch.ties, visit.here.get(OPEN));
    let index_of = |id: &Uuid| {
        sketch
            .resources
            .iter()
            .position(|item| item.resource.id == Some(*id))
    };
    let references = Vec::from_iter(
        sketch
            .references
            .iter()
            .filter_map(|(from, to)| index_of(from).zip(index_of(to))),
    );
    let mut arrows = Vec::new();
    for (from, group) in groups.iter().enumerate() {
        for (id, declares) in &group.needs {
            let relation = if *declares { "declares" } else { "uses" };
            arrows.extend(index_of(id).map(|to| Arrow { from, to, relation }));
        }
    }
    let focus = resources
        .first()
        .filter(|_| matches!(subject, Subject::Resource));
    let consumers = groups
        .iter()
        .map(|group| consumer_node(group, &visit.here))
        .collect();
    let resources = sketch
        .resources
        .iter()
        .map(|item| resource_node(item, &sketch, item.resource.id.as_ref() == focus))
        .collect();
    // The whole graph starts with what most consumers share.
    let tier = |item: &ResourceItem| match subject {
        Subject::Resources => sketch
            .resources
            .iter()
            .filter(|other| other.consumers > item.consumers)
            .count(),
        _ => 0,
    };
    let tiers = Vec::from_iter(sketch.resources.iter().map(tier));
    Ok(Picture {
        drawing: layout::draw(consumers, (resources, &tiers), &arrows, &references),
        left_out: sketch.left_out,
        close: groups
            .iter()
            .any(|group| group.is_opened)
            .then(|| visit.here.without(&[OPEN])),
    })
}

fn consumer_node(group: &Group, here: &Here) -> Node {
    let (caption, link, class) = match &group.key {
        Some(key) => (
            format!("{} · show each", show::count(group.size, "consumer")),
            format!("{}#opened", here.with(OPEN, key)),
            "many",
        ),
        None => (
            group.owner.clone().unwrap_or_default(),
            show::consumer_link(&group.title).to_string(),
            if group.is_opened { "opened" } else { "" },
        ),
    };
    Node::new(
        Side::Left,
        &group.title,
        &caption,
        link,
        format!("consumer {class}"),
    )
}

fn resource_node(item: &ResourceItem, sketch: &Sketch, is_focus: bool) -> Node {
    let resource = &item.resource;
    let trouble = match resource.status {
        Status::Ready if item.drifted => "drifted",
        Status::Ready => "",
        status => status.into(),
    };
    let is_it = |id: Uuid| Some(id) == resource.id;
    let ties = sketch.ties.iter().filter(|tie| is_it(tie.resource_id));
    let drawn = BTreeSet::from_iter(ties.map(|tie| &tie.consumer));
    let arcs = sketch.references.iter().filter(|(_, to)| is_it(*to));
    let needing = |all: usize, drawn: usize, noun| match all.saturating_sub(drawn) {
        0 => show::count(all, noun),
        rest => format!("{}, {rest} not drawn", show::count(all, noun)),
    };
    let referrers = (item.referrers > 0).then(|| needing(item.referrers, arcs.count(), "referrer"));
    let caption = [
        &resource.kind,
        &show::place(&resource.account, &resource.region),
        trouble,
        &needing(item.consumers, drawn.len(), "consumer"),
        &referrers.unwrap_or_default(),
    ];
    let caption = Vec::from_iter(caption.into_iter().filter(|part| !part.is_empty())).join(" · ");
    let class = format!("resource {trouble} {}", if is_focus { "focus" } else { "" });
    Node::new(
        Side::Right,
        &resource.name,
        &caption,
        show::resource_link(resource).to_string(),
        class,
    )
}
