//! Why a step stands where it does.

use std::collections::{HashMap, HashSet};
use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use super::{Needs, partners};
use crate::base::words;

const MOST_REASONS: usize = 100;
const MOST_WAITING: usize = 100;
const MOST_CREATORS: usize = 3;

/// Some consumers use or name a resource that they cannot create.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Reason {
    /// Null outside the token's scope.
    pub resource_id: Option<Uuid>,
    /// Its kind, name and place. Null likewise.
    pub resource: Option<String>,
    /// The first of them that the token may see.
    pub waiting: Vec<String>,
    pub waiting_count: usize,
    /// The first few. Any one of them meets the need.
    pub creators: Vec<String>,
    pub creator_count: usize,
}

impl Reason {
    pub fn verb(&self) -> &'static str {
        if self.waiting_count == 1 {
            "needs"
        } else {
            "need"
        }
    }

    pub fn resource_in_words(&self) -> &str {
        self.resource
            .as_deref()
            .unwrap_or("a resource outside this token's scope")
    }

    pub fn creators_in_words(&self) -> String {
        let names = words::some_of(&self.creators, self.creator_count);
        match self.creator_count {
            1 => format!("which only {names} can create"),
            count => format!("which any one of {count} can create: {names}"),
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let waiting = words::some_of(&self.waiting, self.waiting_count);
        write!(
            out,
            "{waiting} {} {}, {}",
            self.verb(),
            self.resource_in_words(),
            self.creators_in_words()
        )
    }
}

impl Needs {
    /// The first resources that `waiting` use and that count, and how many more there are. `place` is each consumer's step.
    pub(super) fn reasons(
        &self,
        waiting: impl Iterator<Item = u32>,
        counts: impl Fn(u32) -> bool,
        (creators, place): (&[(u32, u32)], &[usize]),
        is_visible: impl Fn(&str) -> bool,
    ) -> (Vec<Reason>, usize) {
        let name = |consumer: u32| &self.consumers[consumer as usize];
        let first_said = |resource: u32| {
            let mut all = Vec::from_iter(partners(creators, resource));
            all.sort_by_key(|it| (place[*it as usize], name(*it)));
            let shown = all.iter().map(|it| name(*it)).filter(|it| is_visible(it));
            Reason {
                resource_id: Some(self.resources[resource as usize]),
                creators: shown.take(MOST_CREATORS).cloned().collect(),
                creator_count: all.len(),
                ..Reason::default()
            }
        };
        let (mut reasons, mut numbers, mut more) = (Vec::new(), HashMap::new(), HashSet::new());
        for consumer in waiting {
            let is_shown = is_visible(name(consumer));
            for resource in partners(&self.uses, consumer).filter(|it| counts(*it)) {
                if reasons.len() < MOST_REASONS && !numbers.contains_key(&resource) {
                    numbers.insert(resource, reasons.len());
                    reasons.push(first_said(resource));
                }
                let Some(reason) = numbers.get(&resource).map(|it| &mut reasons[*it]) else {
                    more.insert(resource);
                    continue;
                };
                reason.waiting_count += 1;
                if is_shown && reason.waiting.len() < MOST_WAITING {
                    reason.waiting.push(name(consumer).clone());
                }
            }
        }
        reasons.sort_by(|a, b| (&a.waiting, a.resource_id).cmp(&(&b.waiting, b.resource_id)));
        (reasons, more.len())
    }
}
