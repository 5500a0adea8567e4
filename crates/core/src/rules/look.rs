//! What the registry makes of a look at the cloud, and what is news in it.

use super::condition::Condition;
use super::dead;
use crate::Time;
use crate::base::error::{Code, Error};
use crate::model::change::Change;
use crate::model::kind::Kind;
use crate::model::object::{Halt, Object, Observation};
use crate::model::schema::Schema;
use crate::model::values::Item;
use crate::model::{address, documents};
use crate::records::event::{Event, EventAction};
use crate::records::provenance::PartOrigin;
use crate::records::record::{Record, Unchecked};
use crate::records::settled::Whose;

/// The record with what is believed of `read`.
pub fn believed(kind: &dyn Kind, before: &Record, mut read: Observation) -> Record {
    let (schema, mut record) = (kind.schema(), before.clone());
    if let Some(object) = &mut read.object {
        if !kind.has_unique_id() && has_only_lost_its_tag(schema, before, object) {
            object.unique_id = before.unique_id.clone().unwrap_or_default();
        }
        if Whose::of(schema, Some(before), object) == Whose::HalfMade {
            record.journal.see_created(schema, object);
        }
    }
    match &read.object {
        Some(object) if record.unique_id.as_ref() == Some(&object.unique_id) => {
            (record.provenance.respelled).see(schema, &object.values, read.at)
        }
        _ => record.provenance.respelled = Default::default(),
    }
    record
        .journal
        .believe(schema, read.object.as_mut(), read.at);
    read.object
        .take_if(|object| documents::is_gone(schema, &object.values));
    (record.observation, record.unchecked) = (Some(read), None);

    let settled = record.settled(schema).filter(|it| it.whose == Whose::Known);
    let present = settled
        .as_ref()
        .map(|it| it.values.clone())
        .unwrap_or_default();
    let drifting = || {
        let drift = before.drift(schema, &present);
        Vec::from_iter(drift.iter().map(|change| schema.key(&change.field)))
    };
    let provenance = &mut record.provenance;
    if std::mem::take(&mut record.is_restored) {
        let known = before
            .object()
            .map(|it| it.values.clone())
            .unwrap_or_default();
        provenance.recover(schema, &present, &known);
        provenance.contradicted.extend(drifting());
        // It may have been withdrawn since the backup. An owner's next apply brings its `allow` back.
        std::sync::Arc::make_mut(&mut record.ownership).void_all();
    }
    if settled.is_some() && !provenance.contradicted.is_empty() {
        let drifting = drifting();
        provenance.contradicted.retain(|key| drifting.contains(key));
    }
    tidy(schema, &mut record);
    record
}

/// Forgets whose each part was that is gone for good.
pub fn tidy(schema: &Schema, record: &mut Record) {
    if let Some(settled) = record.settled(schema).filter(|it| it.whose == Whose::Known) {
        record.provenance.tidy(&record.ledger, &settled.values);
    }
    record.provenance.respelled.tidy(schema, &record.ledger);
    record.provenance.dead = dead::still_named(schema, &record.ledger, &record.provenance.dead);
}

/// `record` as it would be once `changes` were written, to decide the next request of a proposal on.
pub fn as_if_written(schema: &Schema, mut record: Record, changes: &[Change]) -> Record {
    if let Some(mut object) = record.object().cloned() {
        object.values = object.values.after(schema, changes);
        record.journal.forget(schema, changes);
        record.set_object(Some(object));
    }
    record
}

/// Where the tag stands for a unique id, the registry's entries tell an object that has lost it from a stranger's.
fn has_only_lost_its_tag(schema: &Schema, record: &Record, read: &Object) -> bool {
    let is_known = |last: &&Object| record.unique_id.as_ref() == Some(&last.unique_id);
    let Some(last) = record
        .object()
        .filter(|_| read.marker.is_none())
        .filter(is_known)
    else {
        return false;
    };
    let mut entries = read
        .values
        .iter()
        .filter(|(key, _)| documents::is_entry(schema, key));
    last.marker.is_none()
        || entries.any(|(key, _)| record.provenance.of(key) == Some(PartOrigin::Made))
}

/// The record with a new observation, and the events for what is news in it.
pub fn observed(kind: &dyn Kind, before: &Record, read: Observation) -> (Record, Vec<Event>) {
    let (schema, now) = (kind.schema(), read.at);
    let mut record = believed(kind, before, read);
    let (was, is) = (
        Condition::of(schema, before),
        Condition::of(schema, &record),
    );
    if record.unused_since.is_some() && was.is_claimed && !is.is_claimed {
        record.needed_until = Some(now);
        record.is_kept = false;
        record.note = None;
    }

    let identity = &record.identity;
    let mut events = Vec::new();
    if record.is_missing() && !before.is_missing() {
        events.push(Event::noticed(
            EventAction::Missing,
            format!("{identity} is gone from the cloud"),
        ));
    } else if is.is_replaced && !was.is_replaced {
        events.push(Event::noticed(
            EventAction::Replaced,
            format!("{identity} was made again outside the registry"),
        ));
    } else if !is.drift.is_empty() && is.drift != was.drift {
        let changes: Vec<Change> = is.drift.iter().map(Change::reversed).collect();
        let summary = format!(
            "{identity} differs from its spec in {}",
            Change::fields(&changes)
        );
        events.push(Event::noticed(EventAction::Drift, summary).with_changes(changes));
    }
    events.extend(halt_event(before, &record));
    let told = Vec::from_iter(before.provenance.respelled.certain());
    let respelled =
        address::list((record.provenance.respelled.certain()).filter(|it| !told.contains(it)));
    if !respelled.is_empty() {
        let summary =
            format!("AWS shows {respelled} of {identity} in another form than it was written");
        events.push(Event::noticed(EventAction::Respelled, summary));
    }
    let grants: Vec<&Item> = is
        .foreign_grants
        .iter()
        .filter(|item| !was.foreign_grants.contains(item))
        .collect();
    if !grants.is_empty() {
        let parts = address::list(grants.iter().map(|item| &item.address));
        let changes = grants
            .iter()
            .map(|item| Change::removal(item).reversed())
            .collect();
        let summary = format!("{identity} has grants that nobody declares: {parts}");
        events.push(Event::noticed(EventAction::ForeignGrant, summary).with_changes(changes));
    }
    (record, events)
}

fn halt_event(before: &Record, record: &Record) -> Option<Event> {
    let (action, state) = match record.halt() {
        halt if halt == before.halt() => return None,
        Some(Halt::PendingDeletion(_)) => (EventAction::PendingDeletion, "is to be deleted in AWS"),
        Some(Halt::Disabled(_)) => (EventAction::Disabled, "is out of use in AWS"),
        None if record.status().is_usable() => (EventAction::Ready, "can be used again"),
        None => return None,
    };
    Some(Event::noticed(
        action,
        format!("{} {state}", record.identity),
    ))
}

/// The record after a failed attempt to observe it. `None` if that is no news.
/// `has_begun` is whether AWS had accepted the account's credentials.
pub fn unobserved(record: &Record, error: &Error, has_begun: bool, now: Time) -> Option<Record> {
    let since = record
        .unchecked
        .as_ref()
        .map_or(now, |unchecked| unchecked.since);
    let unchecked = Some(Unchecked {
        since,
        cause: error.detail.clone(),
        is_outage: !has_begun || error.code == Code::Unavailable,
    });
    (unchecked != record.unchecked).then(|| Record {
        unchecked,
        ..record.clone()
    })
}

/// The record once its probe has passed, or has failed for a new reason.
pub fn probed(before: &Record, outcome: Result<(), String>) -> Option<(Record, Option<Event>)> {
    let mut record = Record {
        note: outcome.err(),
        ..before.clone()
    };
    if record.note.is_some() {
        return (record.note != before.note).then_some((record, None));
    }
    record.observation.as_mut()?.object.as_mut()?.not_ready = false;
    let event = Event::noticed(
        EventAction::Ready,
        format!("{} passed its probe", record.identity),
    );
    Some((record, Some(event)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::records::record::Status;
    use crate::testing::*;

    #[test]
    fn a_consumer_joins_while_aws_is_down_unless_it_declares_what_a_failed_write_has_left() {
        let mut world = World::after([role("a", 1, "")]);
        world.ensure_but(&role("b", 1, "p=x q=x"), Fault::Outage, Call::Write, 2);
        let down = [(0, Fault::Outage)];
        world.wait(MINUTE).ensure_with(&user("c"), &down).ok();
        world
            .ensure_with(&role("d", 1, "p=x"), &down)
            .refused(Code::Unavailable);
    }

    #[test]
    fn each_piece_of_news_is_one_event_and_one_finding() {
        type Happening = fn(&mut World);
        fn halt(world: &mut World, halt: Halt) {
            let object = world.cloud.as_mut().unwrap();
            (object.not_ready, object.halt) = (true, Some(halt));
        }
        let news: [(Happening, &str); 6] = [
            (
                |world| halt(world, Halt::PendingDeletion("Soon.".into())),
                "pending_deletion",
            ),
            (
                |world| halt(world, Halt::Disabled("Off.".into())),
                "disabled",
            ),
            (|world| world.edit_by_hand("d=hand"), "drift"),
            (|world| world.edit_by_hand("q=hand"), "foreign_grant"),
            (|world| world.cloud = None, "missing"),
            (
                |world| {
                    world.make_by_hand();
                    world.edit_by_hand("d=x");
                    world.edit_by_hand("q=hand")
                },
                "replaced",
            ),
        ];
        for (happen, code) in news {
            let mut world = World::after([role("a", 1, "d=x")]);
            assert_eq!((world.check().events(), world.findings()), (vec![], vec![]));
            happen(&mut world);
            assert_eq!(
                (world.check().events(), world.findings()),
                (vec![code], vec![code])
            );
            assert_eq!(world.check().events(), NONE);
        }
    }

    #[test]
    fn released_values_and_declared_absences_are_watched() {
        for edit in ["d=hand", "admin=hand"] {
            let mut world =
                World::after([role("a", 1, "d=x admin=-"), user("u"), role("b", 1, "")]);
            world.release("a").ok();
            world.edit_by_hand(edit);

            assert_eq!(world.wait(HOUR).check().events(), ["drift"]);
            for job in [user("u"), role("b", 1, "")] {
                assert_eq!(world.ensure(&job).does(Action::None).codes(), ["drift"]);
            }
        }
    }

    #[test]
    fn a_grant_on_a_role_that_the_registry_did_not_make_is_no_finding() {
        let mut world = World::of("iam_role");
        world.make_by_hand();
        world.edit_by_hand("p=hand");
        world.ensure(&role("a", 1, "")).does(Action::Adopt);
        assert_eq!(world.findings(), NONE);
    }

    #[test]
    fn a_foreign_part_that_comes_and_goes_restarts_the_grace_period_of_an_unused_role() {
        let mut world = World::after([role("a", 1, "")]);
        let come_and_go = |world: &mut World| {
            for edit in ["p=hand", "p=-"] {
                world.edit_by_hand(edit);
                world.wait(DAY).check().ok();
            }
            world.record().needed_until
        };
        assert_eq!(come_and_go(&mut world), None);
        world.release("a").ok();
        let until = come_and_go(&mut world);
        assert_eq!(until, Some(world.now));
        world.wait(DAY).check().ok();
        assert_eq!(world.record().needed_until, until);
    }

    #[test]
    fn a_failed_look_counts_from_the_first_and_ends_with_a_good_one() {
        let mut world = World::after([role("a", 1, "")]);
        let since = world.now;
        world.check_with(&[(0, Fault::Outage)]);
        assert!(world.record().unchecked.as_ref().unwrap().is_outage);
        world.wait(HOUR).check_with(&[(0, Fault::Refusal)]);
        assert_eq!(
            world.record().unchecked,
            Some(Unchecked {
                since,
                cause: "AWS refused.".into(),
                is_outage: false
            })
        );
        assert_eq!(
            unobserved(
                world.record(),
                &Code::CloudRefused.because("AWS refused."),
                true,
                world.now
            ),
            None
        );
        assert_eq!(world.findings(), ["unchecked"]);

        world.check().ok();
        assert_eq!(world.findings(), NONE);
    }

    #[test]
    fn a_probe_tells_each_new_reason_once_and_then_that_it_passed() {
        let world = World::after([job(
            "a",
            "published",
            1,
            json!({"outputs": {"x": 1}, "ready_when": {"probe": "db"}}),
            &[],
        )]);
        let (failing, event) = probed(world.record(), Err("it is closed".into())).unwrap();
        assert!(event.is_none() && failing.status() == Status::Pending);
        assert!(probed(&failing, Err("it is closed".into())).is_none());

        let (ready, event) = probed(&failing, Ok(())).unwrap();
        assert_eq!(
            (ready.status(), ready.note, event.unwrap().action),
            (Status::Ready, None, EventAction::Ready)
        );
    }
}
