//! When to read all of an account's roles at once, and what such a sweep proves.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use super::freshness;
use crate::Time;
use crate::model::change::Change;
use crate::model::object::{Object, Observation};
use crate::model::schema::Schema;
use crate::records::record::{Phase, Snapshot};

/// Until one has been timed.
const FIRST_GUESS: Duration = Duration::from_secs(1);
/// Then an account may have shrunk, or the right have been granted.
const TIMING_LASTS: Duration = Duration::from_secs(600);
/// More than the ten blocks that Terraform plans at once, so that a small configuration never waits for one.
const FEWEST_LOOKS: usize = 12;
const WINDOW: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(5)];

/// What one replica knows of one account.
#[derive(Default)]
pub struct Demand {
    /// When each resource last needed a look.
    asked: HashMap<String, Instant>,
    /// How long the last sweep took, unless it failed, and when it ended.
    timed: Option<(Option<Duration>, Instant)>,
}

impl Demand {
    pub fn ask(&mut self, key: &str, now: Instant) {
        self.asked.retain(|_, at| now < *at + WINDOW[1]);
        self.asked.insert(key.to_owned(), now);
    }

    pub fn time(&mut self, took: Option<Duration>, now: Instant) {
        self.timed = Some((took, now));
    }

    /// How long a sweep would take, if that is less than the single looks that it would save. It is taken
    /// to save as many as were asked for lately, in as much time as it would have left to be fresh.
    pub fn worth_a_sweep(
        &self,
        one_look: Duration,
        max_age: Duration,
        now: Instant,
    ) -> Option<Duration> {
        let timed = self.timed.filter(|(_, at)| now < *at + TIMING_LASTS);
        let takes = timed.map_or(Some(FIRST_GUESS), |(took, _)| took)?;
        let window = max_age.saturating_sub(takes).clamp(WINDOW[0], WINDOW[1]);
        let looks = self.asked.values().filter(|at| now < **at + window).count();
        (looks >= FEWEST_LOOKS && one_look * looks as u32 > takes).then_some(takes)
    }
}

/// A sweep only ever confirms the last look. Whatever may be news is for a single read to tell.
pub fn may_confirm(snapshot: &Snapshot) -> bool {
    snapshot.record.as_ref().is_some_and(|record| {
        let is_calm =
            record.phase == Phase::Live && record.journal.is_idle() && record.unchecked.is_none();
        is_calm && !record.is_restored && record.object().is_some()
    })
}

/// `snapshot` with its last look dated anew, if a sweep that began `at` has `found` the same and is fresh.
pub fn confirmed(
    schema: &Schema,
    snapshot: &Snapshot,
    (found, at): (&Object, Time),
    max_age: Duration,
) -> Option<Snapshot> {
    let last = snapshot.object().filter(|last| {
        (&last.unique_id, &last.outputs, last.marker)
            == (&found.unique_id, &found.outputs, found.marker)
            && Change::between(schema, &last.values, &found.values).is_empty()
    })?;
    let (mut confirmed, object) = (snapshot.clone(), Some(last.clone()));
    confirmed.set_observation(Observation { object, at });
    (may_confirm(snapshot) && freshness::is_fresh(&confirmed, max_age)).then_some(confirmed)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    const MAX_AGE: Duration = Duration::from_secs(5);
    const ONE_LOOK: Duration = Duration::from_millis(150);

    /// After `looks` at as many roles, spread evenly over `millis`.
    fn sweeps(took: Option<Option<u64>>, looks: u64, millis: u64) -> bool {
        let (mut demand, start) = (Demand::default(), Instant::now());
        if let Some(took) = took {
            demand.time(took.map(Duration::from_secs), start);
        }
        for n in 1..=looks {
            demand.ask(
                &n.to_string(),
                start + Duration::from_millis(millis * n / looks),
            );
        }
        let now = start + Duration::from_millis(millis);
        demand.worth_a_sweep(ONE_LOOK, MAX_AGE, now).is_some()
    }

    #[test]
    fn a_burst_is_worth_a_first_sweep_and_a_trickle_is_not() {
        assert!(sweeps(None, 12, 500));
        assert!(!sweeps(None, 11, 0) && !sweeps(None, 100, 60_000));
    }

    #[test]
    fn a_slow_sweep_is_only_for_very_many_at_once() {
        assert!(sweeps(Some(Some(10)), 70, 500));
        assert!(!sweeps(Some(Some(10)), 60, 500) && !sweeps(Some(Some(4)), 60, 5000));
    }

    #[test]
    fn one_that_has_failed_is_not_tried_again_for_a_while() {
        assert!(!sweeps(Some(None), 600, 500));
        assert!(sweeps(Some(None), 3000, 601_000));
    }

    #[test]
    fn many_plans_of_one_role_are_one_look() {
        let (mut demand, now) = (Demand::default(), Instant::now());
        (0..100).for_each(|_| demand.ask("one", now));
        assert_eq!(demand.worth_a_sweep(ONE_LOOK, MAX_AGE, now), None);
    }

    #[test]
    fn it_confirms_only_an_unchanged_role_and_only_while_it_is_fresh() {
        let confirms = |change: fn(&mut World), age| {
            let mut world = World::after([role("a", 1, "p=x")]);
            change(world.wait(HOUR));
            let found = (world.cloud.as_ref().unwrap(), world.now - age);
            confirmed(ROLE, &world.snapshot(None), found, MAX_AGE).is_some()
        };
        assert!(confirms(|_| {}, MAX_AGE / 2));
        assert!(!confirms(|_| {}, MAX_AGE));
        let changes: [fn(&mut World); 4] = [
            |world| world.edit_by_hand("q=hand"),
            |world| world.cloud.as_mut().unwrap().marker = None,
            |world| world.cloud.as_mut().unwrap().unique_id = "anew".into(),
            |world| _ = world.ensure_but(&role("b", 1, "q=x"), Fault::Late, Call::Write, 1),
        ];
        assert_eq!(
            changes.map(|change| confirms(change, Duration::ZERO)),
            [false; 4]
        );
    }
}
