//! The search over a trust policy that consumers share. Here every write replaces the whole
//! document, a read may be stale, a write may land late, and a principal may be deleted.

mod history;
mod promises;
pub mod scopes;

use std::time::Duration;

use super::breadth_first::{Model, Move};
use super::steps::faults_at;
use crate::rules::release::Holders;
use crate::testing::*;
use history::History;
use promises::Done;

type State = super::breadth_first::State<History>;

pub enum Step {
    /// With what it declares, in words.
    Ensure(Box<Job>, &'static str),
    Together(Vec<Job>),
    Release(&'static str),
    Reconcile,
    Prune,
    Repair,
    Wait(Duration),
    /// The write that got no answer takes effect.
    Land,
    BackUp,
    Restore,
    Resume,
    /// With a statement of its own.
    MakeByHand,
    DeleteByHand,
    RevokeByHand(&'static str),
    DeletePrincipal(&'static str),
    MakePrincipalsAgain,
}

/// A fault that the registry once had, put back to show that the search finds it.
#[derive(Clone, Copy, PartialEq)]
pub enum Flaw {
    /// A read is believed over a write.
    NoJournal,
    /// A write that was repeated with success is taken to be done with.
    HiddenRepeats,
    /// Each apply puts back all that is in force.
    AppliesRepairAll,
    /// What a restored database says of writes is taken for true.
    UnnoticedRestore,
}

/// How many there are in one history, at most. A step has at most one.
#[derive(Clone, Copy)]
enum Faults {
    Any(u8),
    /// Only stale reads, and writes whose answer is lost or that land late.
    OfLag(u8),
}

pub struct Scope {
    pub name: &'static str,
    /// The requests that come before the first step.
    start: Vec<Job>,
    pub steps: Vec<Step>,
    faults: Faults,
    pub depth: usize,
    pub more_faults: u8,
    pub flaw: Option<Flaw>,
}

impl Model for Scope {
    type History = History;

    fn start(&self) -> State {
        let mut world = World::of("iam_role");
        self.start
            .iter()
            .for_each(|job| drop(world.ensure(job).ok()));
        world.hides_repeats = self.flaw == Some(Flaw::HiddenRepeats);
        if !self.start.is_empty() {
            world.wait(HOUR).check().ok();
        }
        let mut history = History::default();
        self.start.iter().for_each(|job| history.note_kept(job));
        State { world, history }
    }

    fn successors(&self, state: &State) -> Vec<(Move, Result<State, String>)> {
        let mut all = Vec::new();
        for (step, number) in self
            .steps
            .iter()
            .zip(0..)
            .filter(|(step, _)| can_happen(step, state))
        {
            let (next, calls) = self.take(state, step, &[]);
            all.push((
                Move {
                    step: number,
                    fault: None,
                },
                next,
            ));
            for (call, index) in calls.into_iter().zip(0..) {
                for fault in &self.faults_at(call, state) {
                    let by = Move {
                        step: number,
                        fault: Some((index, call, *fault)),
                    };
                    all.push((by, self.take(state, step, &[(index.into(), *fault)]).0));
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
            Step::Prune => "someone prunes".into(),
            Step::Repair => "someone asks for a repair".into(),
            Step::Land => "the write that got no answer lands".into(),
            Step::BackUp => "the database is backed up".into(),
            Step::Restore => "the backup is restored".into(),
            Step::Resume => "deletions are resumed".into(),
            Step::RevokeByHand(key) => format!("someone takes the entry {key} off by hand"),
            Step::MakeByHand => "someone makes the role anew by hand".into(),
            Step::DeleteByHand => "someone deletes the role by hand".into(),
            Step::DeletePrincipal(name) => format!("the role {name} is deleted"),
            Step::MakePrincipalsAgain => "the deleted roles are made again".into(),
        }
    }
}

fn can_happen(step: &Step, State { world, history }: &State) -> bool {
    match step {
        Step::Land => world.in_flight.is_some(),
        Step::BackUp => history.backup.is_none() && !world.deletions_paused,
        Step::Restore => history.backup.is_some(),
        Step::Resume => world.deletions_paused,
        Step::Reconcile | Step::Prune | Step::Repair | Step::Release(_) => world.record.is_some(),
        _ => true,
    }
}

impl Scope {
    fn faults_at(&self, call: Call, State { world, history }: &State) -> Vec<Fault> {
        let (most, mut faults) = match (self.faults, call) {
            (Faults::Any(most), _) => (most, faults_at(call).to_vec()),
            (Faults::OfLag(most), Call::Write) => (most, vec![Fault::LostReply]),
            (Faults::OfLag(most), _) => (most, Vec::new()),
        };
        match call {
            _ if history.faults >= most + self.more_faults => faults.clear(),
            Call::Read => faults.extend(&[Fault::Stale, Fault::Staler][..world.past.len().min(2)]),
            Call::Write if self.steps.iter().any(|step| matches!(step, Step::Land)) => {
                faults.extend([Fault::Late, Fault::Repeated]);
            }
            _ => {}
        }
        faults
    }

    fn take(
        &self,
        before: &State,
        step: &Step,
        faults: &[(usize, Fault)],
    ) -> (Result<State, String>, Vec<Call>) {
        let mut world = before.world.clone();
        let (mut answers, mut released) = (Vec::new(), None);
        let trace = match step {
            Step::Ensure(job, _) => {
                let mut outcome = world.ensure_with(job, faults);
                if self.flaw == Some(Flaw::AppliesRepairAll)
                    && outcome.result.is_ok()
                    && faults.is_empty()
                {
                    outcome.trace.calls.extend(world.repair().trace.calls);
                }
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
                released = Some(outcome.result.map(|(_, warnings)| warnings));
                outcome.trace
            }
            Step::Reconcile => world.reconcile_with(faults).trace,
            Step::Prune => world.prune_with(&[], faults).trace,
            Step::Repair => world.repair_with(faults).trace,
            outside => {
                self.happen(&mut world, outside, &before.history);
                Trace::default()
            }
        };
        if let Some(record) = world.record.as_mut().filter(|it| it.journal.owes_nothing())
            && self.flaw == Some(Flaw::NoJournal)
        {
            record.journal = Default::default();
        }
        let done = Done {
            step,
            before,
            world: &world,
            trace: &trace,
            answers,
            released,
            fault: faults.first().map(|(_, fault)| *fault),
        };
        let history = before.history.after(&done);
        let checked = promises::in_step(&done, &history);
        (checked.map(|()| State { world, history }), trace.calls)
    }

    /// What happens without the registry.
    fn happen(&self, world: &mut World, step: &Step, history: &History) {
        match (step, &history.backup) {
            (Step::Wait(span), _) => _ = world.wait(*span),
            (Step::Land, _) => world.land(),
            (Step::BackUp, _) => {}
            (Step::Restore, Some(backup)) if self.flaw == Some(Flaw::UnnoticedRestore) => {
                world.restore_unnoticed(backup)
            }
            (Step::Restore, Some(backup)) => world.restore(backup),
            (Step::Resume, _) => world.deletions_paused = false,
            (Step::MakeByHand, _) => {
                world.make_by_hand();
                world.set_by_hand(
                    "assume_role_policy",
                    json!({"Statement": [trusting("hand")]}),
                );
            }
            (Step::DeleteByHand, _) => world.cloud = None,
            (Step::RevokeByHand(key), _) => {
                world.set_by_hand(&format!("trust_statements.{key}"), Value::Null)
            }
            (Step::DeletePrincipal(name), _) => world.delete_principal(name),
            (Step::MakePrincipalsAgain, _) => world.deleted_principals.clear(),
            _ => unreachable!(),
        }
    }
}
