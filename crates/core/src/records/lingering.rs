//! What a run of Terraform has released, and may yet declare again from another block.
//!
//! Until that run ends, the parts that would have come off count as declared. So every order of destroying and
//! creating is decided as if the create had come first, which is what the plan saw.

use serde::{Deserialize, Serialize};

use super::ledger::Ledger;
use crate::Time;
use crate::model::address::Key;
use crate::model::identity::{Consumer, Dependent};
use crate::model::schema::{Field, Schema};
use crate::model::spec::{Declaration, OnRelease};
use crate::policy;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Lingering {
    pub run: String,
    pub dependent: Dependent,
    /// Empty for a mere user, which keeps only what is lent to it.
    pub declaration: Declaration,
}

fn only(declaration: &Declaration, is_kept: impl Fn(&Key) -> bool) -> Declaration {
    let mut part = declaration.clone();
    part.spec.retain(|key, _| is_kept(key));
    part
}

impl Lingering {
    /// As much of it as the ledger still counts.
    pub fn counted(&self, schema: &Schema) -> Declaration {
        only(&self.declaration, |key| {
            self.declaration.takes_along(schema, key)
        })
    }
}

impl Ledger {
    pub fn linger(&mut self, schema: &Schema, lingering: Lingering, now: Time) {
        let own = &lingering.declaration;
        self.release(schema, &only(own, |key| !own.takes_along(schema, key)), now);
        self.lingering.push(lingering);
    }

    /// Completes the release. If the dependent `is_back`, the parts that it has not declared again were dropped,
    /// and wait for no grace period.
    pub fn stop_lingering(
        &mut self,
        schema: &Schema,
        lingering: &Lingering,
        is_back: bool,
        now: Time,
    ) {
        let Some(index) = self.lingering.iter().position(|it| it == lingering) else {
            return;
        };
        self.lingering.remove(index);
        self.release(schema, &lingering.counted(schema), now);
        if is_back {
            self.drop_held_parts(schema, &lingering.declaration);
        }
    }

    /// The same for a release that waits for no run.
    pub fn release_at_once(
        &mut self,
        schema: &Schema,
        own: &Declaration,
        is_staying: bool,
        now: Time,
    ) {
        self.release(schema, own, now);
        if is_staying {
            self.drop_held_parts(schema, own);
        }
    }

    fn drop_held_parts(&mut self, schema: &Schema, own: &Declaration) {
        for (key, opinion) in own
            .spec
            .iter()
            .filter(|_| own.on_release != Some(OnRelease::Keep))
        {
            let is_left = self
                .winner(key)
                .is_some_and(|it| !it.is_declared && it.rank == own.rank());
            let is_held = schema.has(key, Field::is_part) && !own.takes_along(schema, key);
            if is_left && is_held && !policy::denies(opinion.value()) {
                self.expire(key);
            }
        }
    }

    /// What has been released stands in the way of no other value.
    pub fn make_way_for(&mut self, schema: &Schema, new: &Declaration, now: Time) {
        let mut all = std::mem::take(&mut self.lingering);
        for lingering in all
            .iter_mut()
            .filter(|it| it.declaration.rank() == new.rank())
        {
            let mut differing = lingering.counted(schema);
            differing.spec.retain(|key, old| {
                new.spec
                    .opinion(key)
                    .is_some_and(|it| !it.agrees(old, schema))
            });
            self.release(schema, &differing, now);
            lingering
                .declaration
                .spec
                .retain(|key, _| differing.spec.opinion(key).is_none());
        }
        self.lingering = all;
    }

    pub fn lingering_of<'a>(
        &'a self,
        consumer: &'a Consumer,
    ) -> impl Iterator<Item = &'a Lingering> {
        self.lingering
            .iter()
            .filter(move |it| it.dependent.consumer == *consumer)
    }
}

#[cfg(test)]
mod tests;
