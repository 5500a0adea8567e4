//! The search over a trust policy that consumers share. Here every write replaces the whole
//! document, a read may be stale, and a principal may be deleted.

mod promises;

use std::time::Duration;

use super::breadth_first::{Model, Move};
use super::steps::faults_at;
use crate::model::spec::OnRelease;
use crate::rules::release::Holders;
use crate::testing::*;
use promises::{Done, History};

type State = super::breadth_first::State<History>;

pub enum Step {
    /// With what it declares, in words.
    Ensure(Box<Job>, &'static str),
    Together(Vec<Job>),
    Release(&'static str),
    Reconcile,
    /// For longer than a read can lag.
    Wait(Duration),
    /// With a statement of its own.
    MakeByHand,
    DeleteByHand,
    DeletePrincipal(&'static str),
    MakePrincipalsAgain,
}

pub struct Scope {
    pub name: &'static str,
    pub steps: Vec<Step>,
    has_faults: bool,
    pub depth: usize,
    pub quick_depth: usize,
}

fn declares(consumer: &str, keys: &'static str) -> Step {
    Step::Ensure(entries(consumer, keys).into(), keys)
}

pub fn scopes() -> Vec<Scope> {
    let usual = |more: Vec<Step>| {
        let steps = [
            declares("a", "a"),
            declares("b", "b"),
            Step::Release("a"),
            Step::Release("b"),
            Step::Reconcile,
            Step::Wait(2 * HOUR),
        ];
        steps.into_iter().chain(more).collect()
    };
    let base = job(
        "c",
        "iam_role",
        1,
        json!({"assume_role_policy": {"Statement": [trusting("base")]}}),
        &[],
    );
    vec![
        Scope {
            name: "entries",
            steps: usual(vec![
                declares("b", "a b"),
                Step::Ensure(entries("a", "a").taking_over().into(), "a, taking over"),
                Step::Ensure(
                    entries("c", "c").on_release(OnRelease::Keep).into(),
                    "c, to be kept",
                ),
                Step::Ensure(base.into(), "a base"),
                Step::Ensure(user("b").into(), "nothing"),
                Step::Release("c"),
                Step::Wait(8 * DAY),
                Step::MakeByHand,
                Step::DeleteByHand,
                Step::DeletePrincipal("b"),
                Step::MakePrincipalsAgain,
            ]),
            has_faults: false,
            depth: 7,
            quick_depth: 4,
        },
        Scope {
            name: "entries, faults",
            steps: usual(vec![
                declares("b", "b=x"),
                Step::Together(vec![entries("b", "b"), entries("c", "c")]),
                Step::DeletePrincipal("b"),
            ]),
            has_faults: true,
            // CONTRIBUTING.md has the history that fails at 5.
            depth: 4,
            quick_depth: 3,
        },
    ]
}

impl Model for Scope {
    type History = History;

    fn successors(&self, state: &State) -> Vec<(Move, Result<State, String>)> {
        let mut all = Vec::new();
        for (step, number) in self.steps.iter().zip(0..) {
            let (next, calls) = take(state, step, &[]);
            all.push((
                Move {
                    step: number,
                    fault: None,
                },
                next,
            ));
            for (call, index) in calls.into_iter().zip(0..).filter(|_| self.has_faults) {
                let stale = (call == Call::Read).then_some(Fault::Stale);
                for fault in faults_at(call).iter().copied().chain(stale) {
                    let by = Move {
                        step: number,
                        fault: Some((index, call, fault)),
                    };
                    all.push((by, take(state, step, &[(index.into(), fault)]).0));
                }
            }
        }
        all
    }

    fn check(&self, state: &State) -> Result<(), String> {
        promises::in_state(state)
    }

    fn describe(&self, step: usize) -> String {
        match &self.steps[step] {
            Step::Ensure(job, what) => format!("{} declares {what}", job.request.dependent),
            Step::Together(jobs) => format!(
                "{} and {} declare together",
                jobs[0].request.dependent, jobs[1].request.dependent
            ),
            Step::Release(consumer) => format!("{consumer} releases"),
            Step::Reconcile => "the reconciler runs".into(),
            Step::Wait(span) => format!("time passes: {}", humantime::format_duration(*span)),
            Step::MakeByHand => "someone makes the role anew by hand".into(),
            Step::DeleteByHand => "someone deletes the role by hand".into(),
            Step::DeletePrincipal(name) => format!("the role {name} is deleted"),
            Step::MakePrincipalsAgain => "the deleted roles are made again".into(),
        }
    }
}

fn take(
    before: &State,
    step: &Step,
    faults: &[(usize, Fault)],
) -> (Result<State, String>, Vec<Call>) {
    let mut world = before.world.clone();
    let (mut answers, mut released) = (Vec::new(), None);
    let trace = match step {
        Step::Ensure(job, _) => {
            let outcome = world.ensure_with(job, faults);
            answers.push((&**job, outcome.result));
            outcome.trace
        }
        Step::Together(jobs) => {
            let outcome = world.ensure_together(jobs, faults);
            answers.extend(jobs.iter().zip(outcome.result.unwrap()));
            outcome.trace
        }
        Step::Release(consumer) => {
            let outcome = world.release_with(Permission::Write, consumer, Holders::All, faults);
            released = Some((*consumer, outcome.result.map(|(_, warnings)| warnings)));
            outcome.trace
        }
        Step::Reconcile => world.reconcile_with(faults).trace,
        outside => {
            happen(&mut world, outside);
            Trace::default()
        }
    };
    let done = Done {
        before,
        world: &world,
        trace: &trace,
        answers,
        released,
        fault: faults.first().map(|(_, fault)| *fault),
    };
    let history = before.history.after(&done);
    (
        promises::in_step(&done).map(|()| State { world, history }),
        trace.calls,
    )
}

fn happen(world: &mut World, step: &Step) {
    match step {
        Step::Wait(span) => _ = world.wait(*span),
        Step::MakeByHand => {
            world.make_by_hand();
            world.set_by_hand(
                "assume_role_policy",
                json!({"Statement": [trusting("hand")]}),
            );
        }
        Step::DeleteByHand => world.cloud = None,
        Step::DeletePrincipal(name) => return world.delete_principal(name),
        Step::MakePrincipalsAgain => return world.deleted_principals.clear(),
        _ => unreachable!(),
    }
    world.lagging = None;
}
