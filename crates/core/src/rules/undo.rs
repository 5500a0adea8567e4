//! Taking back a write that will not be committed.

use super::collect::CREATE_MAY_LAND;
use super::{delete, watch};
use crate::records::intent::Stage;
use serde_json::Value;

use super::dead;
use super::writes;
use crate::Time;
use crate::model::account::Account;
use crate::model::change::Change;
use crate::model::kind::Kind;
use crate::model::schema::Schema;
use crate::records::record::{Phase, Record};
use crate::records::standing::{Committed, Standing};

#[derive(Debug, Default, PartialEq)]
pub struct Undo {
    pub changes: Vec<Change>,
    /// After the changes, which then only take its attachments off.
    pub deletes_object: bool,
}

/// Whether an observation made `now` is certain to show all that was written.
pub fn is_settled(record: &Record, now: Time) -> bool {
    match (record.phase, record.object()) {
        (Phase::Creating, None) => !record.was_written_within(CREATE_MAY_LAND, now),
        _ => watch::is_settled(record, now),
    }
}

/// Whether the object was made by the unfinished write alone, and could be deleted if nothing uses it.
pub fn may_delete(schema: &Schema, record: &Record) -> bool {
    record.object().is_some_and(|object| {
        let committed = Committed::of(schema, Some(record), object);
        // Without the tag, it may be a stranger's that came meanwhile.
        let is_ours = committed.standing == Standing::HalfMade && object.marker == Some(record.id);
        // For dependents who had one like it, half an object is better than none.
        let is_wanted =
            record.ledger.dependents() > 0 && schema.lacking(&record.ledger.values()).is_empty();
        is_ours && !is_wanted && committed.foreign_attachments(schema).next().is_none()
    })
}

pub fn decide(
    kind: &dyn Kind,
    account: &Account,
    record: &Record,
    is_used: bool,
    now: Time,
) -> Undo {
    let schema = kind.schema();
    let Some(object) = record.object().filter(|_| !is_unproven(schema, record)) else {
        return Undo::default();
    };
    if may_delete(schema, record) && !is_used {
        return Undo {
            changes: delete::detachments(schema, object),
            deletes_object: true,
        };
    }
    let committed = Committed::of(schema, Some(record), object);
    let mut target = committed.values.clone();
    // An entry that was leaving is not put back, as its principal may have gone since.
    for item in committed
        .owners
        .leaving()
        .filter_map(|key| committed.values.item(key))
    {
        if schema.has(&item.address, |field| field.document.is_some()) {
            target.set(schema, item.address.clone(), Value::Null);
        }
    }
    let mut changes = Change::between(schema, &object.values, &target);
    // AWS would refuse to have a deleted principal put back, and all else in the document with it.
    changes.retain(|change| !dead::shows_deleted(&change.to));
    if committed.standing == Standing::HalfMade {
        // What the old object had is of use to its dependents.
        let in_force = record.ledger.values();
        changes.retain(|change| {
            change.from.is_null() || !change.reversed().shows_in(schema, &in_force)
        });
    }
    Undo {
        changes: writes::sendable(kind, account, record, &object.values, changes, now),
        deletes_object: false,
    }
}

/// Taken for half made only because its kind has no tags.
fn is_unproven(schema: &Schema, record: &Record) -> bool {
    record.object().is_some_and(|object| {
        Standing::of(schema, Some(record), object) == Standing::HalfMade
            && object.marker != Some(record.id)
    })
}

/// The record once `undo` is done. `None` if there need be none.
/// `is_settled` is whether the observation is certain to show all that was written.
pub fn undone(schema: &Schema, before: &Record, undo: &Undo, is_settled: bool) -> Option<Record> {
    let mut record = before.clone();
    let is_unused = record.ledger.dependents() == 0;
    let mut intent = record.intent.take();
    let is_first = intent.as_ref().is_some_and(|intent| intent.is_first);
    if let Some(intent) = &mut intent {
        intent.stage = Stage::Abandoned;
        intent.is_first = false;
    }

    let committed = before
        .object()
        .map(|object| (object, Committed::of(schema, Some(before), object)));
    match committed {
        Some((object, _)) if undo.deletes_object && is_unused => {
            // The row stays, so that a stale read of the object is known for one.
            record.unique_id = Some(object.unique_id.clone());
            return Some(delete::deleted(&record));
        }
        Some(_) if undo.deletes_object => watch::set_gone(&mut record),
        Some((object, committed)) if committed.has_intent && !is_unproven(schema, before) => {
            let result = object.values.after(schema, &undo.changes);
            intent.iter_mut().for_each(|intent| {
                intent.keep_unsettled(schema, &undo.changes, &result, is_settled)
            });
            record.intent = intent.and_then(|intent| intent.unless_spent());
            record.owners.note_removed(schema, &undo.changes);
            // An entry that could not come off, as it is the last, goes with the next write.
            let mut spared = Change::between(schema, &result, &committed.values);
            spared.retain(|change| before.ledger.winner(&schema.key(&change.field)).is_none());
            record.owners.note_removed(schema, &spared);
            watch::set_written(schema, &mut record, result);
            if committed.standing == Standing::HalfMade {
                return Some(record);
            }
        }
        Some((_, committed))
            if committed.standing == Standing::HalfMade && !is_unproven(schema, before) =>
        {
            return Some(record);
        }
        None if !is_settled => record.intent = intent,
        _ => {}
    }
    if let Some(intent) = &mut record.intent {
        intent.is_first = is_first;
        return Some(record);
    }
    record.phase = Phase::Live;
    let never_was = is_first || record.unique_id.is_none();
    (!(is_unused && never_was)).then_some(record)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    #[test]
    fn a_refused_update_is_undone_at_once() {
        let mut world = World::after([role("a", 1, "d=x p=x")]);
        let before = world.record().ledger.clone();

        let refused = world.ensure_but(&role("a", 1, "d=y q=x"), Fault::Refusal, Call::Write, 3);

        assert_eq!(
            (refused.events(), refused.writes().as_str()),
            (vec!["refused"], "d=y q=x d=x q=-")
        );
        assert_eq!(
            (&world.record().ledger, &world.record().intent),
            (&before, &None)
        );
    }

    #[test]
    fn a_refused_create_leaves_neither_object_nor_record() {
        for call in [Call::Create, Call::Write] {
            let mut world = World::of("iam_role");
            world
                .ensure_but(&role("a", 1, "p=x"), Fault::Refusal, call, 1)
                .refused(Code::CloudRefused);
            assert_eq!((world.cloud, world.record), (None, None));
        }
    }

    fn half_made() -> World {
        let mut world = World::of("iam_role");
        world.ensure_but(&role("a", 1, "p=x q=x"), Fault::Outage, Call::Write, 2);
        world
    }

    #[test]
    fn a_half_made_role_is_deleted_unless_someone_has_come_to_rely_on_it() {
        let (mut attached, mut carried) = (half_made(), half_made());
        attached.edit_by_hand("r=x");
        carried.is_used_in_aws = true;

        for (mut world, left) in [(half_made(), "missing"), (attached, "r=x"), (carried, "")] {
            world.wait(HOUR).reconcile().ok();
            assert_eq!(world.role(), left);
            assert_eq!(
                world.record.as_ref().map(|record| record.phase),
                world.cloud.map(|_| Phase::Creating)
            );
        }
    }

    #[test]
    fn half_a_role_stays_for_those_who_had_one() {
        let mut world = World::after([role("a", 1, "p=x")]);
        world.cloud = None;
        world
            .wait(HOUR)
            .ensure_but(&role("b", 1, "q=x r=x"), Fault::Outage, Call::Write, 3);

        world.wait(HOUR).reconcile().ok();

        assert_eq!(world.role(), "p=x");
        world.ensure(&role("a", 1, "p=x")).does(Action::Create);
    }

    #[test]
    fn a_half_made_role_that_only_the_failed_request_could_describe_goes() {
        let mut world = World::of("iam_role");
        world.make_by_hand();
        world.ensure(&user("u")).ok();
        world.cloud = None;

        world
            .wait(HOUR)
            .ensure_but(&role("a", 1, "p=x"), Fault::Refusal, Call::Write, 1);

        assert_eq!(
            (world.role().as_str(), world.findings()),
            ("missing", vec!["missing"])
        );
    }

    #[test]
    fn a_failed_take_over_of_an_unknown_role_leaves_no_record() {
        let mut world = World::of("iam_role");
        world.make_by_hand();
        world.ensure_but(
            &role("a", 1, "p=x").taking_over(),
            Fault::LostReply,
            Call::Write,
            1,
        );
        world.wait(HOUR).reconcile().ok();
        assert_eq!((world.role().as_str(), &world.record), ("", &None));
    }

    #[test]
    fn a_create_that_may_still_land_stays_on_record() {
        let mut world = World::of("iam_role");
        world.ensure_but(&role("a", 1, ""), Fault::Kill, Call::Create, 1);
        world.revoked.insert("a".into());

        world.wait(MINUTE).reconcile().ok();
        assert!(world.record().intent.as_ref().unwrap().is_first);
        world.wait(CREATE_MAY_LAND).reconcile().ok();
        assert_eq!(world.record, None);
    }

    #[test]
    fn an_untagged_object_is_never_claimed_or_touched_for_a_create_that_failed() {
        let linked = job(
            "a",
            "iam_service_linked_role",
            1,
            json!({"description": "x"}),
            &[],
        );
        for fault in [Fault::Kill, Fault::Outage] {
            let mut world = World::of("iam_service_linked_role");
            world.ensure_but(&linked, fault, Call::Create, 1);
            world.make_by_hand();
            world.edit_by_hand("d=x");

            world.wait(HOUR).reconcile().ok();

            assert_eq!((world.role().as_str(), &world.record), ("d=x", &None));
        }
    }
}
