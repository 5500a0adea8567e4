//! A part of the graph that is small enough to draw.

use ensured_client::wire::{Count, ResourceItem};
use ensured_core::base::error::Result;
use ensured_core::records::access::Caller;
use uuid::Uuid;

use super::Service;
use crate::store::{Related, Tie};

const MOST_NEIGHBOURS: usize = 60;
const MOST_REFERENCES: usize = 1000;
const MOST_DEPENDENTS_EACH: usize = 250;

#[derive(Clone, Copy)]
pub enum Subject<'a> {
    /// The resources, with all that they name and all that name them.
    Resources,
    /// The first resource. The others are those that would break without it.
    Resource,
    /// One consumer, and those that wait on it.
    Consumers(&'a [String]),
}

pub struct Sketch {
    /// Those that were asked for, then their neighbours.
    pub resources: Vec<ResourceItem>,
    pub ties: Vec<Tie>,
    pub references: Vec<(Uuid, Uuid)>,
    /// The references that lead to a neighbour for which there was no room.
    pub left_out: Count,
}

impl Service {
    pub async fn sketch(
        &self,
        caller: &Caller,
        subject: Subject<'_>,
        asked: &[Uuid],
    ) -> Result<Sketch> {
        let (store, grant) = (&self.store, &caller.grant);
        let mut touching = store.references_from(asked, MOST_REFERENCES, grant).await?;
        if matches!(subject, Subject::Resources) {
            let incoming = store.references_to(asked, MOST_REFERENCES, grant).await?;
            touching.extend(
                incoming
                    .into_iter()
                    .filter(|(from, _)| !asked.contains(from)),
            );
        }
        let mut ids = Vec::new();
        for id in asked
            .iter()
            .copied()
            .chain(touching.iter().flat_map(|&(from, to)| [from, to]))
        {
            if !ids.contains(&id) && ids.len() < asked.len() + MOST_NEIGHBOURS {
                ids.push(id);
            }
        }
        let is_drawn = |(from, to): &(Uuid, Uuid)| ids.contains(from) && ids.contains(to);
        let left_out = Count {
            number: touching
                .iter()
                .filter(|reference| !is_drawn(reference))
                .count(),
            is_exact: touching.len() < MOST_REFERENCES,
        };
        let mut references = match touching.is_empty() {
            true => Vec::new(),
            false => {
                store
                    .references_from(&ids, 10 * MOST_REFERENCES, grant)
                    .await?
            }
        };
        references.retain(is_drawn);
        let mut resources = store
            .related(Related::Among(&ids), 1000, self.view(caller))
            .await?;
        resources.sort_by_key(|item| ids.iter().position(|id| item.resource.id == Some(*id)));
        let (tied, consumers) = match subject {
            Subject::Resources => (ids.as_slice(), None),
            Subject::Resource => (asked, None),
            Subject::Consumers(names) => (ids.as_slice(), Some(names)),
        };
        Ok(Sketch {
            ties: store
                .ties(tied, consumers, MOST_DEPENDENTS_EACH, grant)
                .await?,
            resources,
            references,
            left_out,
        })
    }
}
