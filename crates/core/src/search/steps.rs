//! What can happen next.

use std::time::Duration;

use super::State;
use super::breadth_first::{Model, Move};
use super::done::Done;
use super::history::History;
use super::promises;
use super::scopes::Scope;
use crate::records::access::Permission;
use crate::records::request::Job;
use crate::rules::decision::Decision;
use crate::testing;
use crate::testing::{Call, Fault, Outcome, Trace, World};

pub struct Ask {
    pub job: Job,
    pub consumer: &'static str,
    pub version: i32,
    /// `None` only uses the role.
    pub fields: Option<&'static str>,
}

pub enum Step {
    Ensure(Ask),
    /// As Terraform's `-replace` does: a plan, a release, and then the ensure.
    Replace(Ask),
    Release(&'static str),
    Delete,
    Reconcile,
    /// The search for drift.
    Check,
    Wait(Duration),
    Revoke(&'static str),
    /// Another resource comes to name the role, or stops.
    Refer(bool),
    Edit(&'static str),
    MakeByHand,
    DeleteByHand,
    /// Breaks a promise, for the test of the search itself.
    LoseTheRecords,
}

impl Ask {
    pub fn declaring(consumer: &'static str, version: i32, fields: &'static str) -> Self {
        Self {
            job: testing::role(consumer, version, fields),
            consumer,
            version,
            fields: Some(fields),
        }
    }

    pub fn using(consumer: &'static str) -> Self {
        Self {
            job: testing::user(consumer),
            consumer,
            version: 0,
            fields: None,
        }
    }

    pub fn taking_over(self) -> Self {
        Self {
            job: self.job.taking_over(),
            ..self
        }
    }

    /// Without the trust policy, and taking its parts along when it leaves.
    pub fn with_parts_alone(self) -> Self {
        Self {
            job: self
                .job
                .without_trust()
                .on_release(crate::model::spec::OnRelease::Remove),
            ..self
        }
    }

    pub fn by(self, permission: Permission) -> Self {
        Self {
            job: self.job.by(permission),
            ..self
        }
    }

    fn describe(&self, verb: &str) -> String {
        let what = match self.fields {
            None => "with no spec".to_owned(),
            Some("") => format!("version {} with only the trust policy", self.version),
            Some(fields) => format!("version {} with {fields}", self.version),
        };
        let token = match self.job.caller.grant.permission {
            Permission::Write => String::new(),
            other => format!(", by a `{other}` token"),
        };
        format!("{} {verb} {what}{token}", self.consumer)
    }
}

impl Model for Scope {
    type History = History;

    fn successors(&self, state: &State) -> Vec<(Move, Result<State, String>)> {
        successors(self, state)
    }

    fn check(&self, state: &State) -> Result<(), String> {
        promises::in_state(state)
    }

    fn describe(&self, step: usize) -> String {
        match &self.steps[step] {
            Step::Ensure(ask) => ask.describe("ensures"),
            Step::Replace(ask) => ask.describe("applies under -replace"),
            Step::Release(consumer) => format!("{consumer} releases"),
            Step::Delete => "someone asks for a delete".into(),
            Step::Reconcile => "the reconciler runs".into(),
            Step::Check => "the reconciler looks for drift".into(),
            Step::Wait(span) => format!("time passes: {}", humantime::format_duration(*span)),
            Step::Revoke(token) => format!("the token of {token} is revoked"),
            Step::Refer(true) => "another resource names the role".into(),
            Step::Refer(false) => "no other resource names the role".into(),
            Step::Edit(field) => format!("someone sets {field} by hand"),
            Step::MakeByHand => "someone makes the role anew by hand".into(),
            Step::DeleteByHand => "someone deletes the role by hand".into(),
            Step::LoseTheRecords => "the records are lost".into(),
        }
    }
}

/// A kill before a read leaves what a kill before the next write does.
pub fn faults_at(call: Call) -> &'static [Fault] {
    match call {
        Call::Read => &[Fault::Outage, Fault::Refusal],
        Call::Commit => &[Fault::Kill, Fault::Outage],
        Call::Create | Call::Write | Call::Delete => {
            &[Fault::Kill, Fault::Outage, Fault::LostReply, Fault::Refusal]
        }
    }
}

fn successors(scope: &Scope, state: &State) -> Vec<(Move, Result<State, String>)> {
    let mut all = Vec::new();
    for (step, number) in scope
        .steps
        .iter()
        .zip(0..)
        .filter(|(step, _)| can_happen(step, &state.world))
    {
        let (next, calls) = take(state, step, &[]);
        all.push((
            Move {
                step: number,
                fault: None,
            },
            next,
        ));
        let is_procedure = !matches!(step, Step::Replace(_) | Step::Release(_));
        for (call, index) in calls
            .into_iter()
            .zip(0..)
            .filter(|_| scope.has_faults && is_procedure)
        {
            for &fault in faults_at(call) {
                let (next, _) = take(state, step, &[(index.into(), fault)]);
                all.push((
                    Move {
                        step: number,
                        fault: Some((index, call, fault)),
                    },
                    next,
                ));
            }
        }
    }
    all
}

fn can_happen(step: &Step, world: &World) -> bool {
    match step {
        Step::Ensure(ask) => !world.revoked.contains(ask.consumer),
        Step::Replace(ask) => {
            !world.revoked.contains(ask.consumer) && world.dependencies.contains_key(ask.consumer)
        }
        Step::Release(_)
        | Step::Delete
        | Step::Reconcile
        | Step::Check
        | Step::Wait(_)
        | Step::Revoke(_)
        | Step::Refer(_) => world.record.is_some(),
        Step::Edit(_) | Step::DeleteByHand => world.cloud.is_some(),
        Step::MakeByHand | Step::LoseTheRecords => true,
    }
}

fn take(
    before: &State,
    step: &Step,
    faults: &[(usize, Fault)],
) -> (Result<State, String>, Vec<Call>) {
    let mut world = before.world.clone();
    let mut planned = None;
    let mut plan = |ask: &Ask| {
        let mut world = before.world.clone();
        planned = faults.is_empty().then(|| (world.plan(&ask.job), world));
    };
    let answering = |outcome: Outcome<Decision>| (Some(outcome.result), outcome.trace);
    let (answer, trace) = match step {
        Step::Ensure(ask) => {
            plan(ask);
            answering(world.ensure_with(&ask.job, faults))
        }
        Step::Replace(ask) => {
            plan(ask);
            world.release(ask.consumer).ok();
            answering(world.ensure(&ask.job))
        }
        Step::Release(consumer) => (None, world.release(consumer).trace),
        Step::Delete => (
            None,
            world.delete_as(Permission::Write, false, faults).trace,
        ),
        Step::Reconcile => (None, world.reconcile_with(faults).trace),
        Step::Check => (None, world.check_with(faults).trace),
        outside => {
            happen(&mut world, outside);
            (None, Trace::default())
        }
    };
    let done = Done {
        step,
        before,
        world: &world,
        trace: &trace,
        answer,
        planned,
        is_undisturbed: faults.is_empty(),
    };
    let history = before.history.after(&done);
    let checked = promises::in_step(&done, &history);
    (checked.map(|()| State { world, history }), trace.calls)
}

/// What happens without the registry.
fn happen(world: &mut World, step: &Step) {
    match step {
        Step::Wait(span) => _ = world.wait(*span),
        Step::Revoke(token) => _ = world.revoked.insert((*token).to_owned()),
        Step::Refer(is_referenced) => world.set_referenced(*is_referenced),
        Step::Edit(field) => world.edit_by_hand(field),
        Step::MakeByHand => world.make_by_hand(),
        Step::DeleteByHand => world.cloud = None,
        Step::LoseTheRecords => {
            world.record = None;
            world.dependencies = Default::default();
        }
        _ => unreachable!(),
    }
}
