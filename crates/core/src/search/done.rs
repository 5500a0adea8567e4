//! One step of a history, as an onlooker sees it.

use super::State;
use super::history::{FIELDS, in_cloud};
use super::steps::{Ask, Step};
use crate::base::error::Result;
use crate::base::warning::WarningCode;
use crate::records::record::Phase;
use crate::rules::decision::Decision;
use crate::testing::{Outcome, Trace, World};

pub struct Done<'a> {
    pub step: &'a Step,
    pub before: &'a State,
    pub world: &'a World,
    pub trace: &'a Trace,
    pub answer: Option<Result<Decision>>,
    /// The plan for the same request, and the world after it.
    pub planned: Option<(Outcome<Decision>, World)>,
    pub is_undisturbed: bool,
}

impl Done<'_> {
    pub fn ask(&self) -> Option<&Ask> {
        match self.step {
            Step::Ensure(ask) | Step::Replace(ask) => Some(ask),
            _ => None,
        }
    }

    pub fn decision(&self) -> Option<&Decision> {
        self.answer.as_ref()?.as_ref().ok()
    }

    pub fn succeeded(&self) -> bool {
        self.decision().is_some()
    }

    pub fn is_unverified(&self) -> bool {
        self.decision()
            .is_some_and(|decision| warns(decision, WarningCode::Unverified))
    }

    pub fn has_event(&self, actions: &[&str]) -> bool {
        self.trace
            .events
            .iter()
            .any(|event| actions.contains(&event.action.into()))
    }

    /// Whose request was committed, by its own ensure or by the reconciler.
    pub fn committer(&self) -> Option<&str> {
        let is_commit = |action: &str| ["create", "adopt", "update", "join"].contains(&action);
        let event = self
            .trace
            .events
            .iter()
            .find(|event| is_commit(event.action.into()))?;
        Some(event.consumer.as_ref()?.as_str())
    }

    pub fn takes_over(&self) -> bool {
        self.trace
            .events
            .iter()
            .any(|event| event.summary.contains("took over"))
    }

    /// Whether a deletion was under way at some point of the step.
    pub fn is_deleting(&self) -> bool {
        let is = |world: &World| {
            world
                .record
                .as_ref()
                .is_some_and(|record| record.phase == Phase::Deleting)
        };
        is(&self.before.world) || is(self.world) || self.has_event(&["delete", "keep"])
    }

    /// Whether the registry's last observation was true. A request may rest on one that is a minute old.
    pub fn was_informed(&self) -> bool {
        let world = &self.before.world;
        let snapshot = world.snapshot(None);
        let is_stale = snapshot
            .observation()
            .is_none_or(|last| last.at < world.now);
        is_stale || snapshot.object() == world.cloud.as_ref()
    }

    /// Whether the request that writes, or that the reconciler finishes, has set `take_over`.
    pub fn may_take_over(&self) -> bool {
        let resumed = self
            .before
            .history
            .interrupted
            .filter(|_| matches!(self.step, Step::Reconcile));
        self.ask().is_some_and(|ask| ask.job.request.take_over)
            || resumed.is_some_and(|(_, _, may)| may)
    }

    /// The fields that the step has changed, other than back to what they were before an uncommitted write.
    pub fn written(&self) -> impl Iterator<Item = (usize, &'static str)> {
        FIELDS.into_iter().enumerate().filter(|(index, name)| {
            let is = in_cloud(self.world, name);
            let field = &self.before.history.fields[*index];
            let is_undone = [
                field.before_uncommitted,
                field.before_hand_edit,
                field.taken_off,
            ]
            .contains(&Some(is));
            let is_written = self
                .trace
                .writes
                .iter()
                .any(|change| &*change.field == *name);
            is_written && is != in_cloud(&self.before.world, name) && !is_undone
        })
    }
}

pub fn warns(decision: &Decision, code: WarningCode) -> bool {
    decision.warnings.iter().any(|warning| warning.code == code)
}
