//! Tries every sequence of moves up to a depth, and tells a shortest one that breaks a promise.

use std::collections::HashSet;
use std::hash::{BuildHasher, Hash};

use crate::testing::{Call, Fault, World};

/// What can happen, and what must hold whatever does.
pub trait Model: Sync {
    /// What an onlooker remembers, to judge the registry by.
    type History: Clone + Default + Hash + Send + Sync;

    fn start(&self) -> State<Self::History> {
        State {
            world: World::of("iam_role"),
            history: Default::default(),
        }
    }

    fn successors(&self, state: &State<Self::History>) -> Successors<Self::History>;
    fn check(&self, state: &State<Self::History>) -> Result<(), String>;
    fn describe(&self, step: usize) -> String;
}

/// Each next state, or the promise that the way to it breaks.
pub type Successors<H> = Vec<(Move, Result<State<H>, String>)>;

#[derive(Clone)]
pub struct State<H> {
    pub world: World,
    pub history: H,
}

/// A step of the model, and what goes wrong at which of its calls.
#[derive(Clone, Copy)]
pub struct Move {
    pub step: u8,
    pub fault: Option<(u8, Call, Fault)>,
}

/// A state that no earlier history has reached.
struct Reached<H> {
    hash: u64,
    from: usize,
    by: Move,
    /// `None` at the last depth, where it is only checked.
    state: Option<State<H>>,
}

struct Broken {
    from: usize,
    by: Move,
    promise: String,
}

impl<H: Hash> State<H> {
    /// A collision can only hide a state.
    fn hash(&self) -> u64 {
        foldhash::quality::FixedState::default().hash_one((&self.world, &self.history))
    }
}

fn expand<M: Model>(
    model: &M,
    states: &[(usize, State<M::History>)],
    seen: &HashSet<u64>,
    is_last: bool,
) -> Result<Vec<Reached<M::History>>, Broken> {
    let (mut reached, mut own) = (Vec::new(), HashSet::new());
    for (from, state) in states {
        for (by, outcome) in model.successors(state) {
            let next = outcome.map_err(|promise| Broken {
                from: *from,
                by,
                promise,
            })?;
            let hash = next.hash();
            if !seen.contains(&hash) && own.insert(hash) {
                model.check(&next).map_err(|promise| Broken {
                    from: *from,
                    by,
                    promise,
                })?;
                reached.push(Reached {
                    hash,
                    from: *from,
                    by,
                    state: (!is_last).then_some(next),
                });
            }
        }
    }
    Ok(reached)
}

/// Gives the number of states. The error is a shortest history that breaks a promise.
pub fn search<M: Model>(model: &M, depth: usize) -> Result<usize, String> {
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let start = model.start();
    let mut seen = HashSet::from([start.hash()]);
    // How each state was reached, by its number.
    let mut trail: Vec<Option<(usize, Move)>> = vec![None];
    let mut frontier = vec![(0, start)];
    for level in 1..=depth {
        let shares = frontier.chunks(frontier.len().div_ceil(threads).max(1));
        let expanded: Vec<_> = std::thread::scope(|threads| {
            let seen = &seen;
            let running: Vec<_> = shares
                .map(|share| threads.spawn(move || expand(model, share, seen, level == depth)))
                .collect();
            running
                .into_iter()
                .map(|thread| thread.join().unwrap())
                .collect()
        });
        frontier = Vec::new();
        for share in expanded {
            for Reached {
                hash,
                from,
                by,
                state,
            } in share.map_err(|broken| tell(model, &trail, broken))?
            {
                if seen.insert(hash) {
                    frontier.extend(state.map(|state| (trail.len(), state)));
                    trail.push(Some((from, by)));
                }
            }
        }
    }
    Ok(seen.len())
}

fn tell(model: &impl Model, trail: &[Option<(usize, Move)>], broken: Broken) -> String {
    let backwards = std::iter::successors(Some((broken.from, broken.by)), |(from, _)| trail[*from]);
    let moves: Vec<Move> = backwards.map(|(_, by)| by).collect();
    let lines = moves.iter().rev().zip(1..).map(|(by, number)| {
        let fault = by
            .fault
            .map(|(index, call, fault)| format!(": {fault:?} at call {} ({call:?})", index + 1));
        format!(
            "\n  {number}. {}{}",
            model.describe(by.step.into()),
            fault.unwrap_or_default()
        )
    });
    format!(
        "{}, in {} steps:{}",
        broken.promise,
        moves.len(),
        lines.collect::<String>()
    )
}
