//! A write that has begun and is not committed, and what follows when it fails.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::access::Caller;
use super::request::Request;
use crate::Time;
use crate::model::change::Change;
use crate::model::identity::Dependent;
use crate::model::schema::{Compare, Schema};
use crate::model::values::Values;

/// How long an unfinished request may still be finished, by the reconciler or by being sent again.
pub const FINISH_WITHIN: Duration = Duration::from_secs(3600);

/// Committed before the first call to AWS. It is the only trace of the write until that commits.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Intent {
    pub stage: Stage,
    /// `None` for the reconciler's own writes, and for what is left of a request that was overtaken.
    pub sent: Option<Arc<Sent>>,
    pub since: Time,
    /// From the committed value to one that may have been written.
    pub changes: Vec<Change>,
    /// The record was made for this write, and goes if it is undone.
    pub is_first: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Sent {
    pub caller: Arc<Caller>,
    pub request: Request,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// Its writer is at work, or has been killed.
    Running,
    /// Its caller got a 503, and may send it again.
    Failed,
    /// Nobody will finish it.
    Abandoned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WriteEvent {
    /// AWS or a rule has said no for good.
    Refused,
    /// AWS or Postgres did not answer, and the caller is told so.
    Outage,
    /// The same, while the reconciler was finishing it.
    OutageOnResume,
    /// The same, in a create whose object could not be told from a stranger's.
    OutageInUntaggedCreate,
    /// The reconciler finds it with no writer.
    Found,
    /// Its hour is up, or its token is revoked.
    Lapsed,
    /// Its consumer has released, or asked for something else.
    Withdrawn,
    /// The database may be a restored one, in which others have long overtaken it.
    DeletionsPaused,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    Stay,
    Finish,
    Become(Stage),
    Undo,
}

/// The one table of what follows a failed or interrupted write.
pub fn next(stage: Stage, event: WriteEvent) -> Next {
    use {Stage::*, WriteEvent::*};
    match (stage, event) {
        (Abandoned, Withdrawn | DeletionsPaused) => Next::Stay,
        (Running | Failed, Withdrawn | DeletionsPaused) => Next::Become(Abandoned),
        (_, Refused | Lapsed | OutageInUntaggedCreate) | (Abandoned, Found) => Next::Undo,
        (Running, Found) => Next::Finish,
        (Running, Outage) => Next::Become(Failed),
        (Failed, Found) | (Failed | Abandoned, Outage) | (_, OutageOnResume) => Next::Stay,
    }
}

fn adds_statement(schema: &Schema, change: &Change) -> bool {
    change.from.is_null() && schema.has(&change.field, |field| field.compare == Compare::Statements)
}

impl Intent {
    pub fn request(&self) -> Option<&Request> {
        self.sent.as_ref().map(|sent| &sent.request)
    }

    pub fn is_from(&self, dependent: &Dependent) -> bool {
        self.request()
            .is_some_and(|request| request.dependent == *dependent)
    }

    /// What the reconciler makes of finding it.
    pub fn found(&self, is_revoked: bool, deletions_paused: bool, now: Time) -> WriteEvent {
        if deletions_paused {
            WriteEvent::DeletionsPaused
        } else if is_revoked || now >= self.since + FINISH_WITHIN {
            WriteEvent::Lapsed
        } else {
            WriteEvent::Found
        }
    }

    pub fn withdraw(&mut self) {
        if let Next::Become(stage) = next(self.stage, WriteEvent::Withdrawn) {
            self.stage = stage;
        }
    }

    /// The changes that `present` shows to have been written.
    pub fn written<'a>(
        &'a self,
        schema: &'a Schema,
        present: &'a Values,
    ) -> impl Iterator<Item = &'a Change> {
        self.changes.iter().filter(move |change| {
            // Swapping an attachment takes two calls, and nothing is attached between them.
            let is_swap = schema.has(&change.field, |field| field.attachment && !field.is_part());
            // AWS rewrites a statement whose principal is deleted, but its Sid still shows who added it.
            let is_new_statement = adds_statement(schema, change);
            change.shows_in(schema, present)
                || (is_swap && !present.has(&change.field))
                || (is_new_statement && present.has(&schema.key(&change.field)))
        })
    }

    /// `present` without what this write did to it.
    pub fn undone(&self, schema: &Schema, present: &Values) -> Values {
        let reversed: Vec<Change> = self
            .written(schema, present)
            .map(Change::reversed)
            .collect();
        present.after(schema, &reversed)
    }

    /// Keeps the changes that a lagging AWS could still turn out to have taken, once `written` has
    /// been sent and the object holds `result`.
    pub fn keep_unsettled(
        &mut self,
        schema: &Schema,
        written: &[Change],
        result: &Values,
        is_settled: bool,
    ) {
        self.changes.retain(|change| {
            let key = schema.key(&change.field);
            let is_overwritten = written.iter().any(|other| schema.key(&other.field) == key);
            // Its key alone would pass for the change, and undoing that would take a declared statement off.
            let is_taken = adds_statement(schema, change) && result.has(&key);
            !is_settled && !is_overwritten && !is_taken && !change.shows_in(schema, result)
        });
    }

    /// `None` once there is nothing to finish and nothing to undo.
    pub fn unless_spent(self) -> Option<Self> {
        (self.stage == Stage::Running || self.is_first || !self.changes.is_empty()).then_some(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    #[test]
    fn the_table_of_failed_writes() {
        use {Stage::*, WriteEvent::*};
        let row = |event| {
            format!(
                "{event:?}: {:?}",
                [Running, Failed, Abandoned].map(|stage| next(stage, event))
            )
        };
        let events = [
            Refused,
            Outage,
            OutageOnResume,
            OutageInUntaggedCreate,
            Found,
            Lapsed,
            Withdrawn,
            DeletionsPaused,
        ];
        insta::assert_snapshot!(events.map(row).join("\n"), @r"
        Refused: [Undo, Undo, Undo]
        Outage: [Become(Failed), Stay, Stay]
        OutageOnResume: [Stay, Stay, Stay]
        OutageInUntaggedCreate: [Undo, Undo, Undo]
        Found: [Finish, Stay, Undo]
        Lapsed: [Undo, Undo, Undo]
        Withdrawn: [Become(Abandoned), Become(Abandoned), Stay]
        DeletionsPaused: [Become(Abandoned), Become(Abandoned), Stay]
        ");
    }

    /// `p` is written and `q` is not.
    fn interrupted(fault: Fault) -> World {
        let mut world = World::after([role("a", 1, "")]);
        world.ensure_but(&role("b", 1, "p=x q=x"), fault, Call::Write, 2);
        assert_eq!(
            (world.role().as_str(), world.findings()),
            ("p=x", vec!["unfinished"])
        );
        world
    }

    #[test]
    fn a_killed_request_is_finished_within_the_hour() {
        let mut world = interrupted(Fault::Kill);
        assert_eq!(world.wait(59 * MINUTE).reconcile().events(), ["update"]);
        assert_eq!(
            (world.role().as_str(), world.findings()),
            ("p=x q=x", vec![])
        );
    }

    #[test]
    fn it_is_undone_after_the_hour_its_token_its_release_or_a_restore() {
        let endings: [fn(&mut World); 4] = [
            |world| _ = world.wait(HOUR),
            |world| _ = world.revoked.insert("b".into()),
            |world| _ = world.release("b").ok(),
            |world| world.deletions_paused = true,
        ];
        for end in endings {
            let mut world = interrupted(Fault::Kill);
            end(&mut world);
            world.reconcile().ok();
            world.deletions_paused = false;
            world.wait(MINUTE).reconcile().ok();
            assert_eq!(
                (
                    world.role().as_str(),
                    world.dependencies.len(),
                    world.findings()
                ),
                ("", 1, vec![])
            );
        }
    }

    #[test]
    fn an_outage_while_finishing_does_not_lengthen_the_hour() {
        let mut world = interrupted(Fault::Kill);
        world
            .wait(40 * MINUTE)
            .reconcile_with(&[(2, Fault::Outage)])
            .refused(Code::Unavailable);
        assert_eq!(world.wait(20 * MINUTE).reconcile().writes(), "p=-");
    }

    #[test]
    fn a_request_that_got_a_503_is_finished_only_by_its_caller() {
        let mut world = interrupted(Fault::Outage);
        assert_eq!(world.wait(MINUTE).reconcile().writes(), "");
        assert_eq!(
            world.clone().ensure(&role("b", 1, "p=x q=x")).writes(),
            "q=x"
        );
        assert_eq!(world.clone().ensure(&role("a", 1, "")).writes(), "p=-");

        let lapsed = world.wait(HOUR).reconcile();
        assert_eq!(
            (lapsed.events(), lapsed.writes().as_str()),
            (vec!["undo"], "p=-")
        );
    }

    #[test]
    fn a_profile_that_was_left_between_two_roles_gets_its_own_back() {
        let profile = |role| job("a", "iam_instance_profile", 1, json!({"role": role}), &[]);
        let mut world = World::after([profile("old")]);
        world.ensure_but(&profile("new"), Fault::Outage, Call::Write, 1);
        world.set_by_hand("role", Value::Null);

        world.wait(HOUR).reconcile().ok();

        assert_eq!(world.cloud.unwrap().values.get("role"), "old");
    }

    #[test]
    fn a_write_that_shows_late_is_still_undone() {
        let mut world = interrupted(Fault::Outage);
        world.ensure(&role("a", 1, "")).does(Action::Update);
        world.edit_by_hand("q=x");

        assert_eq!(world.wait(MINUTE).reconcile().writes(), "q=-");
        assert_eq!(world.findings(), NONE);
    }
}
