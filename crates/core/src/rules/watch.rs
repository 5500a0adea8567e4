//! When to look at the cloud, when to believe it, and what is news.

use std::time::Duration;

use crate::Time;
use crate::base::error::Error;
use crate::model::address;
use crate::model::address::Key;
use crate::model::change::Change;
use crate::model::documents;
use crate::model::object::{Object, Observation};
use crate::model::schema::Schema;
use crate::model::values::{Item, Values};
use crate::records::event::{Event, EventAction};
use crate::records::intent::{Intent, Stage};
use crate::records::record::{Origin, Phase, Record, Snapshot, Status, Unchecked};
use crate::records::request::Request;
use crate::records::standing::{Committed, Standing};
use crate::rules::restore;

/// For this long after a write, AWS may not show it yet.
pub const SETTLING: Duration = Duration::from_secs(10);
/// Where believing a stale "not found" would leave an orphan, it is doubted for this long.
pub const LONGEST_LAG: Duration = Duration::from_secs(120);

pub fn is_settled(record: &Record, now: Time) -> bool {
    !record.was_written_within(SETTLING, now)
}

/// Whether the observation was made so long after the last write that it must show it.
pub fn shows_all_writes(record: &Record) -> bool {
    record
        .observation
        .as_ref()
        .is_some_and(|last| is_settled(record, last.at))
}

/// Whether an unfinished write may have changed the object since it was observed.
fn predates_write(record: &Record) -> bool {
    let observed_at = record
        .observation
        .as_ref()
        .map(|observation| observation.at);
    record.intent.is_some() && observed_at <= record.written_at
}

/// Whether a dependency may be recorded on the strength of the last observation. One that an unfinished
/// write has overtaken will do only while AWS is down, and only if it shows nothing of that write.
pub fn is_enough_to_join(schema: &Schema, record: &Record, is_aws_down: bool) -> bool {
    let (Some(object), true) = (record.object(), record.status().is_usable()) else {
        return false;
    };
    let shows_write = |intent: &Intent| intent.written(schema, &object.values).next().is_some();
    !predates_write(record) || (is_aws_down && !record.intent.as_ref().is_some_and(shows_write))
}

/// Whether the last observation can answer a request.
pub fn is_fresh(snapshot: &Snapshot, max_age: Duration) -> bool {
    // While a write is young its writer is probably at work, and the answer is that of before it.
    let is_overtaken = snapshot
        .record
        .as_ref()
        .is_some_and(|record| predates_write(record) && is_settled(record, snapshot.now));
    !is_overtaken
        && snapshot
            .observation()
            .is_some_and(|last| snapshot.now < last.at + max_age)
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
        record.phase == Phase::Live && record.intent.is_none() && is_fresh(snapshot, max_age);
    let object = record
        .object()
        .filter(|_| is_calm && !request.refresh && !request.take_over)?;
    let is_declared = |key: &Key| {
        request
            .declaration
            .as_ref()
            .is_some_and(|own| own.spec.opinion(key).is_some())
    };
    let others = object.values.iter().filter(|(key, _)| !is_declared(key));
    Some(
        others
            .map(|(key, item)| (key.clone(), item.clone()))
            .collect(),
    )
}

/// Whether `found` contradicts a write so recent that AWS should be asked again.
pub fn is_doubtful(schema: &Schema, snapshot: &Snapshot, found: Option<&Object>) -> bool {
    let Some(record) = &snapshot.record else {
        return false;
    };
    let is_expected = match (found, record.object()) {
        (Some(found), Some(expected)) => {
            found.unique_id == expected.unique_id
                && Change::between(schema, &found.values, &expected.values).is_empty()
        }
        (found, expected) => found.is_none() && expected.is_none(),
    };
    !is_expected && record.phase != Phase::Creating && !is_settled(record, snapshot.now)
}

/// How an observed object stands against its record.
#[derive(Default)]
pub struct Condition {
    pub is_replaced: bool,
    /// From what the cloud holds to what is in force.
    pub drift: Vec<Change>,
    /// On a resource that the registry made.
    pub foreign_grants: Vec<Item>,
    /// Someone has attached something to it, or taken its tag off.
    pub is_claimed: bool,
}

impl Condition {
    pub fn of(schema: &Schema, record: &Record) -> Self {
        let Some(object) = record.object().filter(|_| record.phase == Phase::Live) else {
            return Self::default();
        };
        let committed = Committed::of(schema, Some(record), object);
        let is_ours = committed.standing == Standing::Known && record.origin == Origin::Created;
        let account = record.aws_id.as_deref().unwrap_or_default();
        let foreign_grants = committed
            .foreign_grants(schema, &record.ledger)
            .chain(committed.foreign_statements(schema, &record.ledger, account))
            .filter(|_| is_ours)
            .cloned()
            .collect();
        let has_foreign_attachment = committed.foreign_attachments(schema).next().is_some();
        Self {
            is_replaced: committed.standing.is_strangers(),
            drift: [
                record.ledger.drift(schema, &committed.values),
                restore::strays(schema, &record.ledger, &committed.owners, &committed.values),
            ]
            .concat(),
            foreign_grants,
            is_claimed: has_foreign_attachment || object.marker != Some(record.id),
        }
    }
}

/// The record with a new observation, and the events for what is news in it.
pub fn observed(
    schema: &Schema,
    before: &Record,
    observation: Observation,
) -> (Record, Vec<Event>) {
    let now = observation.at;
    let mut record = Record {
        observation: Some(observation),
        unchecked: None,
        ..before.clone()
    };
    if is_settled(&record, now) {
        forget_unwritten(schema, &mut record);
    }
    if !record.was_written_within(LONGEST_LAG, now) {
        let present = record
            .object()
            .map(|object| object.values.clone())
            .unwrap_or_default();
        record.owners.forget_left(&present);
    }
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
    if record.status() == Status::Missing && before.status() != Status::Missing {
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

/// Gives up what a failed request never wrote, so that a part which turns up later under such a name
/// is known for someone else's.
fn forget_unwritten(schema: &Schema, record: &mut Record) {
    let Some(object) = record.object().cloned() else {
        return;
    };
    let committed = Committed::of(schema, Some(record), &object);
    // Nothing tells a killed writer from a slow one.
    let is_running = record
        .intent
        .as_ref()
        .is_some_and(|intent| intent.stage == Stage::Running);
    if committed.standing != Standing::Known || record.phase != Phase::Live || is_running {
        return;
    }
    record
        .owners
        .settle(schema, &record.ledger, &committed.values);
    record.intent = record.intent.take().and_then(|mut intent| {
        intent.changes = intent.written(schema, &object.values).cloned().collect();
        intent.unless_spent()
    });
}

/// The record after a failed attempt to observe it. `None` if that is no news.
pub fn unobserved(record: &Record, error: &Error, now: Time) -> Option<Record> {
    let since = record
        .unchecked
        .as_ref()
        .map_or(now, |unchecked| unchecked.since);
    let unchecked = Some(Unchecked {
        since,
        cause: error.detail.clone(),
    });
    (unchecked != record.unchecked).then(|| Record {
        unchecked,
        ..record.clone()
    })
}

/// Notes what the registry's own writes have made of the object.
pub fn set_values(record: &mut Record, values: Values) {
    if let Some(object) = record
        .observation
        .as_mut()
        .and_then(|last| last.object.as_mut())
    {
        object.values = values;
    }
}

/// The same after writes that may have taken the last entry of an object that is nothing else.
pub fn set_written(schema: &Schema, record: &mut Record, values: Values) {
    if documents::is_gone(schema, &values) {
        set_gone(record)
    } else {
        set_values(record, values)
    }
}

pub fn set_gone(record: &mut Record) {
    if let Some(observation) = &mut record.observation {
        observation.object = None;
    }
}

/// Nobody knows how far the writes got, so the next request must look, and the reconciler looks here first.
pub fn distrust(record: &mut Record, now: Time) {
    record.written_at = Some(now);
    if let Some(observation) = &mut record.observation {
        observation.at = Time::UNIX_EPOCH;
    }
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
    fn an_observation_from_before_an_unfinished_write_serves_only_while_that_is_young() {
        let mut world = World::after([role("a", 1, "")]);
        world.ensure_but(&role("b", 1, "p=x q=x"), Fault::Kill, Call::Write, 2);
        world.plan(&role("a", 1, "")).does(Action::None);
        world
            .wait(SETTLING)
            .plan(&role("a", 1, ""))
            .does(Action::Update);
    }

    #[test]
    fn a_consumer_joins_while_aws_is_down_unless_a_failed_write_shows() {
        let down = [(0, Fault::Outage)];
        for (nth_write, joins) in [(1, true), (2, false)] {
            let mut world = World::after([role("a", 1, "")]);
            world.ensure_but(
                &role("b", 1, "p=x q=x"),
                Fault::Outage,
                Call::Write,
                nth_write,
            );
            assert_eq!(
                world
                    .wait(MINUTE)
                    .ensure_with(&user("c"), &down)
                    .result
                    .is_ok(),
                joins
            );
        }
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
    fn a_read_is_doubted_only_if_it_contradicts_a_write_of_just_now() {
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
        assert_eq!(doubts(&world), [false, true, true, true]);
        assert_eq!(doubts(world.clone().wait(SETTLING)), [false; 4]);

        set_gone(world.record.as_mut().unwrap());
        assert_eq!(doubts(&world), [true, true, true, false]);
        world.record.as_mut().unwrap().phase = Phase::Creating;
        assert_eq!(doubts(&world), [false; 4]);
    }

    #[test]
    fn each_piece_of_news_is_one_event_and_one_finding() {
        type Happening = fn(&mut World);
        let news: [(Happening, &str); 4] = [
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
        world.wait(HOUR).check_with(&[(0, Fault::Refusal)]);
        assert_eq!(
            world.record().unchecked,
            Some(Unchecked {
                since,
                cause: "AWS refused.".into()
            })
        );
        assert_eq!(
            unobserved(
                world.record(),
                &Code::CloudRefused.because("AWS refused."),
                world.now
            ),
            None
        );
        assert_eq!(world.findings(), ["unchecked"]);

        world.check().ok();
        assert_eq!(world.findings(), NONE);
    }

    #[test]
    fn what_a_failed_request_never_wrote_is_given_up_at_the_next_settled_look() {
        let mut world = World::after([role("a", 1, "")]);
        world.ensure_but(&role("b", 1, "p=x"), Fault::Outage, Call::Write, 1);
        world.check().ok();
        assert_eq!(world.findings(), ["unfinished"]);
        world.wait(SETTLING).check().ok();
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
