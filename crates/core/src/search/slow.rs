//! Histories of a cluster whose writes take AWS its time, may fail at their end, and outlive their requests.

use std::collections::BTreeMap;

use super::breadth_first::{Model, Move, State, Successors};
use super::steps::faults_at;
use crate::model::spec::Declaration;
use crate::records::record::Phase;
use crate::testing::*;

pub enum Step {
    Ensure(&'static str, &'static str, Box<Job>),
    Release(&'static str),
    Delete,
    Reconcile,
    End { succeeds: bool },
    Wait,
}

pub struct Scope {
    pub name: &'static str,
    pub steps: Vec<Step>,
    pub depth: usize,
    /// What `a` has declared before the history starts, if anything.
    first: Option<&'static str>,
    /// Breaks a promise, for the test of the search itself.
    pub loses_operations: bool,
}

#[derive(Clone, Default, Hash)]
pub struct History {
    has_had_fault: bool,
    /// AWS has refused a write, or given up on one.
    has_had_refusal: bool,
    /// What each consumer was last told is refused, and has not sent again.
    refused: BTreeMap<&'static str, Declaration>,
}

pub fn scopes() -> Vec<Scope> {
    let scope = |name, first, depth, asks: &[(&'static str, &'static str)]| {
        let asks = asks.iter().map(|&(consumer, groups)| {
            Step::Ensure(consumer, groups, cluster(consumer, groups).into())
        });
        let others = [
            Step::Release("a"),
            Step::Delete,
            Step::Reconcile,
            Step::End { succeeds: true },
            Step::End { succeeds: false },
            Step::Wait,
        ];
        Scope {
            name,
            steps: asks.chain(others).collect(),
            depth,
            first,
            loses_operations: false,
        }
    };
    vec![
        scope(
            "slow creates",
            None,
            7,
            &[("a", "a=small"), ("b", "b=small")],
        ),
        scope(
            "slow writes",
            Some("a=small"),
            6,
            &[("a", "a=small"), ("a", "a=large"), ("b", "b=small c=small")],
        ),
    ]
}

fn require(holds: bool, otherwise: &str) -> Result<(), String> {
    holds.then_some(()).ok_or_else(|| otherwise.to_owned())
}

/// Each group that a committed request declares.
fn declared(world: &World) -> impl Iterator<Item = (&str, &Value)> {
    let specs = world.dependencies.values().flat_map(|it| &it.declaration);
    let all = specs
        .flat_map(|it| it.spec.iter())
        .map(|(key, opinion)| (&**key, opinion.value()));
    all.filter(|(key, _)| key.starts_with("node_groups."))
}

impl Scope {
    fn take(
        &self,
        before: &State<History>,
        step: &Step,
        faults: &[(usize, Fault)],
    ) -> (Result<State<History>, String>, Vec<Call>) {
        let State {
            mut world,
            mut history,
        } = before.clone();
        history.has_had_fault |= !faults.is_empty();
        history.has_had_refusal |= matches!(step, Step::End { succeeds: false })
            || faults.iter().any(|it| it.1 == Fault::Refusal);
        let mut kept = Ok(());
        let trace = match step {
            Step::Ensure(consumer, groups, job) => {
                let Outcome { result, trace } = world.ensure_with(job, faults);
                history.refused.remove(consumer);
                match result {
                    Ok(_) if !history.has_had_fault => {
                        let is_own = |packet: &Task| matches!(packet, Task::Write(it) if groups.contains(&format!("{}=", it.changes[0].field.part())));
                        let is_done = groups.split(' ').all(|it| world.groups().contains(it));
                        let has_changed = world.dependencies.get(*consumer)
                            != before.world.dependencies.get(*consumer);
                        kept = require(
                            is_done && !(has_changed && world.task().is_some_and(is_own)),
                            "a request was answered before AWS was done with it",
                        );
                    }
                    Err(error) if error.code == Code::CloudRefused && faults.is_empty() => {
                        let has = world
                            .dependencies
                            .get(*consumer)
                            .and_then(|it| it.declaration.as_ref());
                        let asked = job
                            .request
                            .declaration
                            .clone()
                            .filter(|it| has.is_none_or(|has| has.spec != it.spec));
                        history.refused.extend(asked.map(|it| (*consumer, it)));
                    }
                    _ => {}
                }
                trace
            }
            Step::Release(consumer) => {
                world
                    .release_with(
                        Permission::Write,
                        consumer,
                        crate::rules::release::Holders::All,
                        faults,
                    )
                    .trace
            }
            Step::Delete => world.delete_as(Permission::Write, false, faults).trace,
            Step::Reconcile => world.reconcile_with(faults).trace,
            Step::End { succeeds } => (world.end_task(*succeeds), Trace::default()).1,
            Step::Wait => (world.wait(2 * HOUR), Trace::default()).1,
        };
        if let Some(record) = world.record.as_mut().filter(|_| self.loses_operations) {
            record.journal.operation = None;
        }
        (kept.map(|()| State { world, history }), trace.calls)
    }
}

impl Model for Scope {
    type History = History;

    fn start(&self) -> State<History> {
        let mut world = World::of("eks_cluster");
        self.first
            .iter()
            .for_each(|groups| drop(world.ensure(&cluster("a", groups)).ok()));
        State {
            world: world.taking_time(),
            history: History::default(),
        }
    }

    fn successors(&self, state: &State<History>) -> Successors<History> {
        let can_happen = |step: &Step| match step {
            Step::Ensure(..) => true,
            Step::End { .. } => state.world.task().is_some(),
            _ => state.world.record.is_some(),
        };
        let mut all = Vec::new();
        for (step, number) in self
            .steps
            .iter()
            .zip(0..)
            .filter(|(step, _)| can_happen(step))
        {
            let (next, calls) = self.take(state, step, &[]);
            all.push((
                Move {
                    step: number,
                    fault: None,
                },
                next,
            ));
            for (call, index) in calls
                .into_iter()
                .zip(0..)
                .filter(|_| !state.history.has_had_fault)
            {
                for &fault in faults_at(call) {
                    let (next, _) = self.take(state, step, &[(index.into(), fault)]);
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

    fn check(&self, State { world, history }: &State<History>) -> Result<(), String> {
        let faults = world.audit();
        require(faults.is_empty(), &faults.join("; "))?;
        let marker = world.cloud.as_ref().map(|it| it.marker);
        require(
            marker.is_none_or(|it| it == world.record.as_ref().map(|it| it.id)),
            "the registry has lost track of its cluster",
        )?;
        let has_collided = world.slow.as_ref().is_some_and(|it| it.has_collided);
        require(
            history.has_had_fault || !has_collided,
            "a write was sent while another was under way",
        )?;
        require(
            declared(world).all(|(key, _)| !world.holds(key).is_null()),
            "a group that is declared has gone",
        )?;
        for step in &self.steps {
            if let Step::Ensure(consumer, _, job) = step
                && world.dependencies.contains_key(*consumer)
            {
                require(
                    world.clone().plan(job).result.is_ok(),
                    "a dependent's plan is not answered",
                )?;
            }
        }

        // Whatever has happened, it ends well if nothing else does.
        let mut end = world.clone();
        end.settle().wait(2 * HOUR).settle();
        let is_open = end.record.as_ref().is_some_and(|it| {
            it.journal.operation.is_some() || it.proposal.is_some() || it.phase == Phase::Deleting
        });
        require(
            !is_open && end.task().is_none(),
            "the reconciler never ends what is under way",
        )?;
        let schema = end.kind.schema();
        // A write of what is in force is not tried for ever. The report has it then.
        let is_drift =
            history.has_had_refusal && end.record.is_some() && end.findings().contains(&"drift");
        require(
            is_drift || declared(&end).all(|(key, value)| schema.same(key, end.holds(key), value)),
            "a group ends other than it is declared",
        )?;
        let has_strays = end.groups().split_whitespace().count() > declared(&end).count();
        let has_left_over =
            end.cloud.is_some() && end.slow.as_ref().is_some_and(|it| !it.left_over.is_empty());
        require(!has_strays && !has_left_over, "a group is left over")?;
        let is_committed = |(consumer, asked): (&&str, &Declaration)| {
            (end.dependencies
                .get(*consumer)
                .and_then(|it| it.declaration.as_ref()))
            .is_some_and(|it| it.spec == asked.spec)
        };
        require(
            !history.refused.iter().any(is_committed),
            "a request was committed after its caller heard that it was refused",
        )
    }

    fn describe(&self, step: usize) -> String {
        match &self.steps[step] {
            Step::Ensure(consumer, groups, _) => format!("{consumer} ensures the groups {groups}"),
            Step::Release(consumer) => format!("{consumer} releases"),
            Step::Delete => "someone asks for a delete".into(),
            Step::Reconcile => "the reconciler runs".into(),
            Step::End { succeeds: true } => "AWS finishes".into(),
            Step::End { succeeds: false } => "AWS gives up".into(),
            Step::Wait => "two hours pass".into(),
        }
    }
}
