//! Tries every short history on the real procedures, breadth first, and checks the promises after
//! each step. `scripts/search` runs it to its full depth; the unit tests stop sooner.

mod breadth_first;
mod entries;
mod history;
mod promises;
mod scopes;
mod steps;

use breadth_first::{Model, Tally, search};

/// The search is mostly small allocations.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const LEAST_STATES: usize = 1_000_000;

type State = breadth_first::State<history::History>;

fn run(model: &impl Model, name: &str, steps: usize, depth: usize, tally: &mut Tally) {
    let known = tally.states.len();
    if let Err(history) = search(model, depth, tally) {
        panic!("in the scope `{name}`, {history}");
    }
    println!(
        "{name:<16}{steps:>3} steps to choose from, depth {depth:>2}: {:>9} new states",
        tally.states.len() - known
    );
}

#[test]
fn every_short_history_keeps_the_promises() {
    let is_full = std::env::var_os("ENSURED_FULL_SEARCH").is_some();
    let mut tally = Tally::default();
    let depth = |full, quick| if is_full { full } else { quick };
    for scope in entries::scopes() {
        run(
            &scope,
            scope.name,
            scope.steps.len(),
            depth(scope.depth, scope.quick_depth),
            &mut tally,
        );
    }
    for scope in scopes::all() {
        run(
            &scope,
            scope.name,
            scope.steps.len(),
            depth(scope.depth, scope.quick_depth),
            &mut tally,
        );
    }
    println!(
        "{} distinct states keep the promises; {} differ in their records, cloud or time alone",
        tally.states.len(),
        tally.worlds.len()
    );
    assert!(tally.states.len() >= if is_full { LEAST_STATES } else { 1000 });
}

#[test]
fn a_broken_promise_is_told_by_a_shortest_history() {
    let mut scope = scopes::all().remove(0);
    scope.steps.push(steps::Step::LoseTheRecords);

    let told = search(&scope, 3, &mut Tally::default()).unwrap_err();

    insta::assert_snapshot!(told, @r"
    promise 3: the registry has lost track of an object that it made, in 2 steps:
      1. a ensures version 1 with p=x
      2. the records are lost
    ");
}
