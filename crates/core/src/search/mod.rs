//! Tries every short history on the real procedures, breadth first, and checks the promises after
//! each step. It is one of the unit tests, and `scripts/search` takes it deeper.

mod breadth_first;
mod consent;
mod done;
mod entries;
mod history;
mod promises;
mod scopes;
mod slow;
mod steps;

use std::fmt::Debug;
use std::str::FromStr;

use breadth_first::{Model, search};
use entries::Flaw;

type State = breadth_first::State<history::History>;

fn number<T: FromStr<Err: Debug> + Default>(variable: &str) -> T {
    std::env::var(variable).map_or_else(|_| T::default(), |text| text.parse().unwrap())
}

/// Gives the history that breaks a promise, if there is one.
fn run(model: &impl Model, name: &str, steps: usize, depth: usize) -> Option<String> {
    if std::env::var("ENSURED_SEARCH_SCOPE").is_ok_and(|only| only != name) {
        return None;
    }
    let depth = depth.saturating_add_signed(number("ENSURED_SEARCH_DEEPER"));
    let started = std::time::Instant::now();
    let states = match search(model, depth) {
        Ok(states) => states,
        Err(history) => return Some(format!("in the scope `{name}`, {history}")),
    };
    let took = started.elapsed();
    println!(
        "{name:<20}{steps:>3} steps to choose from, depth {depth:>2}: {states:>9} states in {took:.0?}"
    );
    None
}

#[test]
fn every_short_history_of_entries_keeps_the_promises() {
    let more_faults = number("ENSURED_SEARCH_MORE_FAULTS");
    let mut scopes = entries::scopes::all();
    scopes
        .iter_mut()
        .for_each(|it| it.more_faults = more_faults);
    let scopes = scopes.into_iter();
    let broken =
        Vec::from_iter(scopes.filter_map(|it| run(&it, it.name, it.steps.len(), it.depth)));
    assert!(broken.is_empty(), "{}", broken.join("\n"));
}

#[test]
fn every_short_history_of_a_role_keeps_the_promises() {
    let scopes = scopes::all().into_iter();
    let broken =
        Vec::from_iter(scopes.filter_map(|it| run(&it, it.name, it.steps.len(), it.depth)));
    assert!(broken.is_empty(), "{}", broken.join("\n"));
}

#[test]
fn no_short_history_gives_a_contributor_what_nobody_consented_to() {
    let scopes = consent::scopes().into_iter();
    let broken =
        Vec::from_iter(scopes.filter_map(|it| run(&it, it.name, it.steps.len(), it.depth)));
    assert!(broken.is_empty(), "{}", broken.join("\n"));
}

#[test]
fn every_short_history_of_slow_writes_ends_as_it_is_declared() {
    let scopes = slow::scopes().into_iter();
    let broken =
        Vec::from_iter(scopes.filter_map(|it| run(&it, it.name, it.steps.len(), it.depth)));
    assert!(broken.is_empty(), "{}", broken.join("\n"));
}

#[test]
fn a_registry_that_forgets_what_is_under_way_is_found_out() {
    let mut scope = slow::scopes().pop().unwrap();
    scope.loses_operations = true;
    let told = search(&scope, 3).unwrap_err();
    assert!(told.contains("while another was under way"), "{told}");
}

#[test]
fn a_registry_that_believes_a_restored_consent_is_found_out() {
    let mut scope = consent::scopes().pop().unwrap();
    scope.notices_restores = false;
    let told = search(&scope, scope.depth).unwrap_err();
    assert!(
        told.starts_with("promise 9") && told.contains("restored"),
        "{told}"
    );
}

#[test]
fn each_fault_that_is_put_back_is_found() {
    let found = |(name, flaw)| {
        let mut scope = entries::scopes::all()
            .into_iter()
            .find(|scope| scope.name == name)
            .unwrap();
        scope.flaw = Some(flaw);
        search(&scope, scope.depth).unwrap_err()
    };
    let flaws = [
        ("lag and late writes", Flaw::NoJournal),
        ("lag and late writes", Flaw::HiddenRepeats),
        ("revocations", Flaw::AppliesRepairAll),
        ("restores", Flaw::UnnoticedRestore),
    ];
    insta::assert_snapshot!(flaws.map(found).join("\n"), @r"
    an entry that was acknowledged is off, in 2 steps:
      1. b declares b
      2. c declares c: Stale at call 1 (Read)
    the reconciler has left AWS other than it is declared, in 3 steps:
      1. b declares b: Repeated at call 3 (Write)
      2. b declares b=x
      3. the write that got no answer lands
    promise 8: an edit by hand was undone by another's apply, or by one whose plan did not show it, in 2 steps:
      1. someone takes the entry b off by hand
      2. a declares a=x
    a restored database was believed over AWS, in 4 steps:
      1. the database is backed up
      2. b declares b=x
      3. the backup is restored
      4. someone asks for a repair
    ");
}

#[test]
fn a_broken_promise_is_told_by_a_shortest_history() {
    let mut scope = scopes::all().remove(0);
    scope.steps.push(steps::Step::LoseTheRecords);

    let told = search(&scope, 3).unwrap_err();

    insta::assert_snapshot!(told, @r"
    promise 3: the registry has lost track of an object that it made, in 2 steps:
      1. a ensures version 1 with p=x
      2. the records are lost
    ");
}
