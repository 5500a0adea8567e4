//! When an unused resource, or a released part, may go.
//!
//! The grace period starts when the last reason to keep it ends.

use std::time::Duration;

use super::target;
use crate::Time;
use crate::model::account::Account;
use crate::model::address::Key;
use crate::model::change::Change;
use crate::model::kind::Kind;
use crate::model::object::MARKER_TAG;
use crate::model::schema::Schema;
use crate::records::provenance::PartEvent;
use crate::records::record::{Phase, Record};
use crate::records::settled::Whose;

#[derive(Clone, Copy)]
pub struct Grace {
    /// `None` collects nothing.
    pub period: Option<Duration>,
    pub now: Time,
}

#[derive(Debug, PartialEq)]
pub enum Collect {
    Nothing,
    Keep(Kept),
    /// As far as the rules of deletion allow.
    Delete,
    ExpireParts(Vec<Key>),
}

/// Why a resource that was due is still there.
#[derive(Debug, PartialEq)]
pub struct Kept {
    pub why: String,
    /// Something relies on it, so a new grace period starts when that ends.
    pub is_needed: bool,
}

impl Grace {
    pub fn has_passed(self, since: Option<Time>) -> bool {
        since
            .zip(self.period)
            .is_some_and(|(since, period)| since + period <= self.now)
    }
}

/// `record` has just been observed. `is_referenced` is whether another resource names it.
pub fn decide(schema: &Schema, record: &Record, is_referenced: bool, grace: Grace) -> Collect {
    let object = record.object();
    if record.phase == Phase::Deleting {
        return Collect::Delete;
    }
    if record.freeze.is_some()
        || record.proposal.is_some()
        || !record.ledger.lingering.is_empty()
        || (record.phase == Phase::Creating && object.is_none())
    {
        return Collect::Nothing;
    }
    let has_waited =
        |since: Option<Time>| since.is_some() && grace.has_passed(since.max(record.needed_until));
    if record.is_collectable(schema) && has_waited(record.unused_since) {
        let ours = object.filter(|object| !Whose::of(schema, Some(record), object).is_strangers());
        return match ours.map(|object| (object.marker, object.last_used)) {
            // Terraform takes the tag off when it imports a resource, so someone else may manage it now.
            Some((marker, _)) if marker != Some(record.id) => Collect::Keep(Kept {
                why: format!(
                    "Nothing depends on it, but someone has taken its tag `{MARKER_TAG}` off."
                ),
                is_needed: true,
            }),
            Some((_, Some(used))) if !grace.has_passed(Some(used)) => Collect::Keep(Kept {
                why: format!(
                    "Nothing depends on it, but AWS saw it used on {}.",
                    used.date_naive()
                ),
                is_needed: false,
            }),
            _ => Collect::Delete,
        };
    }
    // A user without a spec, or a resource that names this one, may rely on any of its parts.
    if record.ledger.users > 0 || is_referenced || record.phase != Phase::Live {
        return Collect::Nothing;
    }
    let due = record.ledger.released_parts(schema).filter(|(key, since)| {
        has_waited(Some(*since)) && record.ledger.loans().all(|lent| lent != *key)
    });
    match due.map(|(key, _)| key.clone()).collect::<Vec<_>>() {
        due if due.is_empty() => Collect::Nothing,
        due => Collect::ExpireParts(due),
    }
}

/// The record of a resource that nothing stands in the way of any more, if it must wait again.
pub fn after_keeping(record: &Record, grace: Grace) -> Option<Record> {
    let must_wait =
        record.is_kept && record.phase != Phase::Deleting && !grace.has_passed(Some(grace.now));
    must_wait.then(|| Record {
        needed_until: Some(grace.now),
        is_kept: false,
        note: None,
        ..record.clone()
    })
}

/// The record with those of the released or unclaimed parts `due` out of force that may go. A converge then takes them off.
pub fn expire_parts(kind: &dyn Kind, account: &Account, record: &Record, due: &[Key]) -> Record {
    let must_stay = |key: &Key| {
        let item = record.object().and_then(|object| object.values.item(key));
        item.is_some_and(|item| target::must_stay(kind, account, record, &Change::removal(item)))
    };
    let mut expired = record.clone();
    for key in due.iter().filter(|key| !must_stay(key)) {
        match record.ledger.winner(key) {
            Some(_) => expired.ledger.expire(key),
            None => expired.provenance.note(key, PartEvent::Reclaimed),
        }
    }
    expired
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    /// Nothing goes a minute before the grace period is over, and then `result` is left.
    #[track_caller]
    fn after_a_whole_grace_period(world: &mut World, result: &str) {
        let before = world.role();
        world.wait(GRACE - MINUTE).reconcile().ok();
        assert_eq!(world.role(), before);
        world.wait(MINUTE).reconcile().ok();
        assert_eq!(world.role(), result);
    }

    fn unused() -> World {
        let mut world = World::after([role("a", 1, "p=x")]);
        world.release("a").ok();
        world
    }

    fn with_a_released_part() -> World {
        let mut world = World::after([role("a", 1, "d=x p=x"), role("b", 1, "q=x")]);
        world.release("a").ok();
        world
    }

    #[test]
    fn an_unused_role_and_a_released_part_go_and_a_released_setting_stays() {
        after_a_whole_grace_period(&mut unused(), "missing");
        after_a_whole_grace_period(&mut with_a_released_part(), "d=x q=x");
    }

    #[test]
    fn the_grace_period_starts_when_the_last_user_leaves() {
        let mut world = with_a_released_part();
        world.ensure(&user("u")).ok();
        assert_eq!(world.wait(30 * DAY).reconcile().writes(), "");
        world.release("u").ok();
        after_a_whole_grace_period(&mut world, "d=x q=x");
    }

    #[test]
    fn the_grace_period_starts_when_the_last_referrer_leaves() {
        for (mut world, result) in [(unused(), "missing"), (with_a_released_part(), "d=x q=x")] {
            world.set_referenced(true);
            assert_eq!(world.wait(30 * DAY).reconcile().writes(), "");
            world.set_referenced(false);
            after_a_whole_grace_period(&mut world, result);
        }
    }

    #[test]
    fn the_grace_period_starts_when_aws_no_longer_relies_on_it() {
        let reasons: [fn(&mut World, bool); 3] = [
            |world, holds| world.is_used_in_aws = holds,
            |world, holds| world.edit_by_hand(if holds { "q=x" } else { "q=-" }),
            |world, holds| {
                world.cloud.as_mut().unwrap().marker =
                    (!holds).then_some(world.record.as_ref().unwrap().id)
            },
        ];
        for reason in reasons {
            let mut world = unused();
            reason(&mut world, true);
            assert!(world.wait(30 * DAY).reconcile().events().contains(&"keep"));
            assert_eq!(world.reconcile().events(), NONE);
            reason(&mut world, false);
            world.reconcile().ok();
            assert_eq!(
                (&world.record().note, world.record().is_kept),
                (&None, false)
            );
            after_a_whole_grace_period(&mut world, "missing");
        }
    }

    #[test]
    fn a_role_that_aws_saw_used_waits_a_grace_period_from_then() {
        let mut world = unused();
        world.wait(3 * DAY);
        world.cloud.as_mut().unwrap().last_used = Some(world.now);
        after_a_whole_grace_period(&mut world, "missing");
    }

    #[test]
    fn what_the_registry_did_not_make_is_not_collected() {
        let mut world = World::after([role("a", 1, ""), role("b", 1, "")]);
        world.edit_by_hand("p=x");
        world.ensure(&role("a", 1, "p=x").refreshing()).ok();
        world.release("a").ok();
        after_a_whole_grace_period(&mut world, "p=x");
        assert_eq!(world.findings(), ["foreign_grant"]);

        for mut world in [unused(), with_a_released_part()] {
            world.make_by_hand();
            world.edit_by_hand("p=x");
            after_a_whole_grace_period(&mut world, "p=x");
        }
    }

    #[test]
    fn nothing_is_collected_while_deletions_are_paused_or_a_write_is_open() {
        let mut paused = unused();
        paused.deletions_paused = true;
        after_a_whole_grace_period(&mut paused, "p=x");

        let mut world = with_a_released_part();
        world
            .wait(GRACE)
            .ensure_but(&role("c", 1, "r=x"), Fault::Kill, Call::Write, 1);
        let grace = Grace {
            period: Some(GRACE),
            now: world.now,
        };
        assert_eq!(decide(ROLE, world.record(), false, grace), Collect::Nothing);
    }

    #[test]
    fn a_collection_that_is_killed_loses_no_part_that_is_declared_again() {
        let mut world = with_a_released_part();
        world.wait(GRACE).reconcile_with(&[(5, Fault::Kill)]);
        assert_eq!(world.role(), "d=x q=x");

        assert_eq!(world.ensure(&role("a", 1, "d=x p=x")).writes(), "p=x");
    }

    #[test]
    fn a_create_that_never_landed_is_given_up_after_a_while() {
        let mut world = World::of("iam_role");
        world.ensure_but(&role("a", 1, ""), Fault::Outage, Call::Create, 1);
        world
            .wait(crate::records::journal::MAY_LAND + LAG - MINUTE)
            .reconcile()
            .ok();
        assert_eq!(world.record().phase, Phase::Creating);
        world.wait(MINUTE).reconcile().ok();
        assert_eq!(world.record, None);
    }
}
