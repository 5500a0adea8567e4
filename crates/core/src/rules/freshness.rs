//! When the last look at the cloud will do, and when a new one must be repeated.

use std::time::Duration;

use crate::model::object::{Object, Observation};
use crate::model::schema::Schema;
use crate::model::values::Values;
use crate::records::provenance::PartOrigin;
use crate::records::record::{Origin, Phase, Snapshot};
use crate::records::request::Request;

/// Whether the last observation can answer a request.
pub fn is_fresh(snapshot: &Snapshot, max_age: Duration) -> bool {
    let is_restored = snapshot.record.as_ref().is_some_and(|it| it.is_restored);
    let is_recent = |last: &Observation| snapshot.now < last.at + max_age;
    !is_restored
        && snapshot
            .observation()
            .is_some_and(|last| is_recent(last) && !may_predate_its_run(snapshot, last))
}

/// The run that declares a found part may go on to delete it, as the resource that managed it so far.
fn may_predate_its_run(snapshot: &Snapshot, last: &Observation) -> bool {
    let Some((record, own)) = snapshot.record.as_ref().zip(snapshot.declaration()) else {
        return false;
    };
    let is_found = |key| {
        record.origin != Origin::Created
            || record
                .provenance
                .of(key)
                .is_some_and(|it| it != PartOrigin::Made)
    };
    snapshot
        .last_seen_at
        .is_some_and(|applied| last.at <= applied)
        && own.spec.iter().any(|(key, _)| is_found(key))
}

/// What a write may take from the last observation without reading it again: all that its request does
/// not declare. `None` if it must read everything.
pub fn unread(
    schema: &Schema,
    request: &Request,
    snapshot: &Snapshot,
    max_age: Duration,
) -> Option<Values> {
    let record = snapshot.record.as_ref()?;
    // Foreign entries are written back from the read, which must therefore be new.
    let mut opinions = request
        .declaration
        .iter()
        .chain(snapshot.declaration())
        .flat_map(|own| own.spec.iter());
    if opinions.any(|(key, _)| schema.has(key, |field| field.document.is_some())) {
        return None;
    }
    let is_calm =
        record.phase == Phase::Live && record.journal.is_idle() && is_fresh(snapshot, max_age);
    let object = record
        .object()
        .filter(|_| is_calm && !request.refresh && !request.take_over)?;
    let own = request.declaration.as_ref();
    Some(
        object
            .values
            .only(|key| own.is_none_or(|own| own.spec.opinion(key).is_none())),
    )
}

/// Whether `found` is not the object that was written so lately that AWS should be asked again.
/// The journal corrects a stale value, but cannot stand in for a whole object.
pub fn is_doubtful(schema: &Schema, snapshot: &Snapshot, found: Option<&Object>) -> bool {
    snapshot.record.as_ref().is_some_and(|record| {
        let is_expected = found.map(|it| &it.unique_id) == record.object().map(|it| &it.unique_id);
        !is_expected
            && record.phase != Phase::Creating
            && record.journal.is_recent(schema, snapshot.now)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::address;
    use crate::testing::*;

    #[test]
    fn one_observation_serves_until_it_is_too_old() {
        let mut world = World::after([role("a", 1, "d=x")]);
        world.edit_by_hand("d=hand");
        world
            .wait(MINUTE - Duration::from_secs(1))
            .plan(&role("a", 1, "d=x"))
            .does(Action::None);
        world
            .wait(Duration::from_secs(1))
            .plan(&role("a", 1, "d=x"))
            .does(Action::Update);
    }

    #[test]
    fn a_look_from_before_the_apply_serves_no_declarer_of_what_was_found() {
        let mut found = World::of("iam_role");
        found.make_by_hand();
        found.ensure(&role("a", 1, "")).ok();
        let a = crate::model::identity::Dependent::new("a", None).unwrap();
        let serves = |world: &World, applied| {
            is_fresh(
                &Snapshot {
                    last_seen_at: Some(applied),
                    ..world.snapshot(Some(&a))
                },
                MINUTE,
            )
        };
        assert!(!serves(&found, found.now) && serves(&found, found.now - MINUTE));
        assert!(serves(&World::after([role("a", 1, "p=x")]), found.now));
    }

    #[test]
    fn a_write_reads_again_only_what_it_declares_while_the_last_look_is_fresh_and_calm() {
        let mut world = World::after([role("a", 1, "p=x"), role("b", 1, "q=x")]);
        let unread = |world: &World, job: Job| {
            let values = unread(ROLE, &job.request, &world.snapshot(None), MINUTE)?;
            Some(address::list(values.iter().map(|(_, item)| &item.address)))
        };
        assert_eq!(
            unread(&world, role("b", 1, "q=y")).unwrap(),
            "inline_policies.p"
        );
        assert_eq!(unread(&world, role("b", 1, "q=y").refreshing()), None);
        assert_eq!(unread(&world, role("b", 1, "q=y").taking_over()), None);
        assert_eq!(
            unread(world.clone().wait(MINUTE), role("b", 1, "q=y")),
            None
        );
        world.ensure_but(&role("c", 1, "r=x"), Fault::Kill, Call::Write, 1);
        assert_eq!(unread(&world, role("b", 1, "q=y")), None);
    }

    #[test]
    fn only_another_object_than_the_one_just_written_is_doubted() {
        let mut world = World::after([role("a", 1, "p=x")]);
        let written = world.cloud.clone().unwrap();
        let older = Object {
            unique_id: "0".into(),
            ..written.clone()
        };
        let emptier = Object {
            values: Values::default(),
            ..written.clone()
        };
        let doubts = |world: &World| {
            [Some(&written), Some(&older), Some(&emptier), None]
                .map(|found| is_doubtful(ROLE, &world.snapshot(None), found))
        };
        assert_eq!(doubts(&world), [false, true, false, true]);
        assert_eq!(doubts(world.clone().wait(LAG)), [false; 4]);

        world.record.as_mut().unwrap().set_object(None);
        assert_eq!(doubts(&world), [true, true, true, false]);
        world.record.as_mut().unwrap().phase = Phase::Creating;
        assert_eq!(doubts(&world), [false; 4]);
    }
}
