//! Lag and late writes, through the procedures.

use std::time::Duration;

use super::MAY_LAND;
use crate::rules::release::Holders;
use crate::testing::*;

const STALE: [(usize, Fault); 1] = [(0, Fault::Stale)];
const SECOND: Duration = Duration::from_secs(1);

fn settled<const N: usize>(jobs: [Job; N]) -> World {
    let mut world = World::after(jobs);
    world.wait(HOUR).check().ok();
    assert!(world.record().journal.is_empty());
    world
}

fn believed(world: &World) -> String {
    let mut copy = world.clone();
    copy.cloud = world.record().object().cloned();
    copy.role()
}

#[test]
fn a_quick_rollback_is_written_although_a_stale_read_shows_it_done() {
    let mut world = World::after([role("a", 1, "p=narrow"), role("a", 1, "p=wide")]);
    let back = role("a", 1, "p=narrow").refreshing();
    let stale = [(0, Fault::Stale), (1, Fault::Stale)];
    assert_eq!(
        world.wait(3 * SECOND).ensure_with(&back, &stale).writes(),
        "p=narrow"
    );
}

#[test]
fn the_lag_of_an_unanswered_write_counts_from_when_it_may_have_landed() {
    let mut world = settled([entries("a", "a")]);
    world.ensure_but(&entries("b", "b"), Fault::Late, Call::Write, 1);
    world.wait(LAG + SECOND).land();
    world.ensure(&entries("b", "b")).ok();
    world
        .ensure_with(&entries("c", "c").refreshing(), &STALE)
        .ok();
    assert_eq!(world.trusted(), "a b c");
}

#[test]
fn a_late_write_is_mended_though_someone_has_edited_the_document_since() {
    let mut world = settled([entries("a", "a"), entries("b", "b"), entries("c", "c")]);
    world.ensure_but(&entries("a", "a=x"), Fault::Late, Call::Write, 1);
    world.release("a").ok();
    world.ensure(&entries("b", "b=y")).ok();
    world.wait(LAG).land();
    world.set_by_hand("trust_statements.b", Value::Null);
    world.reconcile().ok();
    assert_eq!(world.trusted(), "c");
}

#[test]
fn a_failed_repair_is_not_finished_for_a_consumer_that_has_left() {
    let mut world = settled([entries("a", "a"), entries("b", "b")]);
    world.set_by_hand("trust_statements.a", Value::Null);
    world.ensure_but(
        &entries("a", "a").refreshing(),
        Fault::Outage,
        Call::Write,
        1,
    );
    world.deletions_paused = true;
    world.release("a").ok();
    assert_eq!(world.trusted(), "b");
}

#[test]
fn a_write_overrides_its_former_values_until_its_own_lag_has_passed() {
    let mut world = settled([role("a", 1, "p=x q=x")]);
    world.ensure(&role("a", 1, "p=y q=x")).ok();
    world.wait(MINUTE).ensure(&role("a", 1, "p=z q=y")).ok();
    world.wait(MINUTE - SECOND);
    for (edit, shown) in [
        ("p=x", "p=z q=y"),
        ("p=y", "p=z q=y"),
        ("p=hand", "p=hand q=y"),
        ("p=x", "p=z q=y"),
    ] {
        world.edit_by_hand(edit);
        world.check().ok();
        assert_eq!(believed(&world), shown, "{edit}");
    }
    world.edit_by_hand("q=x");
    world.wait(SECOND).check().ok();
    assert_eq!(believed(&world), "p=x q=y");
    world.wait(MINUTE).check().ok();
    assert_eq!(believed(&world), "p=x q=x");
    assert!(world.record().journal.is_empty());
}

#[test]
fn the_lag_counts_from_the_answer() {
    let mut world = settled([role("a", 1, "p=x")]);
    let (object, now) = (world.cloud.clone().unwrap(), world.now);
    let changes = world.plan(&role("a", 1, "p=y")).ok().changes;
    let journal = &mut world.record.as_mut().unwrap().journal;
    journal.send(ROLE, &object, &changes, &Default::default(), now);
    journal.acknowledge(ROLE, false, now + MINUTE);
    journal.confirm(ROLE, &changes);
    assert!(journal.is_recent(ROLE, now + LAG) && !journal.is_recent(ROLE, now + MINUTE + LAG));
    world.wait(LAG).check().ok();
    assert_eq!(believed(&world), "p=y");
}

#[test]
fn a_stale_read_neither_loses_an_entry_nor_brings_one_back() {
    let mut world = settled([entries("a", "a"), entries("gone", "gone")]);
    world.ensure(&entries("b", "b")).ok();
    world.release("gone").ok();
    world
        .ensure_with(&entries("c", "c"), &[(0, Fault::Staler)])
        .ok();
    assert_eq!(world.trusted(), "a b c");
}

#[test]
fn a_read_from_before_a_revocation_does_not_bring_the_entry_back() {
    let mut world = settled([entries("a", "a"), entries("b", "b")]);
    let before = world.cloud.clone().unwrap();
    world.set_by_hand("trust_statements.b", Value::Null);
    world.ensure(&entries("c", "c")).ok();
    world.past = vec![(world.now, before)];
    world.ensure_with(&entries("d", "d"), &STALE).ok();
    assert_eq!(world.trusted(), "a c d");
}

#[test]
fn the_reconciler_mends_a_write_that_lands_late() {
    let mut world = settled([entries("x", "x")]);
    world
        .ensure_but(&entries("a", "a"), Fault::Repeated, Call::Write, 1)
        .ok();
    let sent_at = world.now;
    world.ensure(&entries("b", "b")).ok();
    assert_eq!(
        world.record().journal.watch_until(ROLE),
        Some(sent_at + MAY_LAND + LAG)
    );
    world.wait(MAY_LAND - SECOND).reconcile().ok();
    world.land();
    assert_eq!(world.trusted(), "a x");

    assert_eq!(world.wait(LAG).reconcile().events(), ["undo"]);
    assert_eq!(
        (world.trusted(), world.findings()),
        ("a b x".into(), vec![])
    );
    world.wait(LAG).reconcile().ok();
    assert!(world.record().journal.is_empty());
}

#[test]
fn a_hand_edit_is_not_taken_for_a_late_write() {
    let mut world = settled([entries("x", "x")]);
    world
        .ensure_but(&entries("a", "a"), Fault::Repeated, Call::Write, 1)
        .ok();
    world.ensure(&entries("b", "b")).ok();
    world.ensure(&entries("c", "c")).ok();
    world
        .wait(LAG)
        .set_by_hand("trust_statements.b", Value::Null);
    assert_eq!(world.reconcile().events(), ["drift"]);
    assert_eq!(world.trusted(), "a c x");
}

#[test]
fn a_late_write_of_a_failed_request_is_taken_back_again() {
    let mut world = settled([role("a", 1, "")]);
    world.ensure_but(&role("b", 1, "p=x"), Fault::Late, Call::Write, 1);
    world.reconcile().ok();
    world.ensure(&role("c", 1, "q=x")).ok();
    world.land();
    assert_eq!(world.reconcile().writes(), "p=-");
    assert_eq!(world.role(), "q=x");
}

#[test]
fn an_entry_that_landed_without_an_answer_goes_with_its_declarer() {
    let mut world = settled([entries("a", "a")]);
    world.ensure_but(&entries("b", "b"), Fault::LostReply, Call::Write, 1);
    world.wait(15 * SECOND).check_with(&STALE).ok();
    world.ensure(&entries("b", "b")).does(Action::Update);
    world.release("b").ok();
    assert_eq!((world.trusted(), world.findings()), ("a".into(), vec![]));
}

#[test]
fn a_key_whose_write_got_no_answer_is_work_for_its_declarer() {
    let mut world = settled([role("a", 1, "d=x"), role("b", 1, "")]);
    world.ensure_but(&role("a", 1, "d=y"), Fault::Late, Call::Write, 1);
    world.plan(&role("b", 1, "")).does(Action::None);
    let again = world.ensure(&role("a", 1, "d=x").planned("none"));
    assert!(again.trace.calls.contains(&Call::Write));
    assert_eq!(world.findings(), NONE);
}

#[test]
fn a_hand_edit_after_a_failed_write_stays() {
    for fault in [Fault::LostReply, Fault::Outage] {
        let mut world = settled([role("a", 1, "d=x")]);
        world.ensure_but(&role("a", 1, "d=y p=y"), fault, Call::Write, 2);
        world.edit_by_hand("d=hand");
        world.edit_by_hand("p=hand");
        world.reconcile().ok();
        assert_eq!(world.role(), "d=hand p=hand");
    }
}

#[test]
fn a_statement_that_aws_has_respelled_is_still_taken_back() {
    let mut world = settled([entries("a", "a")]);
    world.ensure_but(&entries("b", "b"), Fault::LostReply, Call::Write, 1);
    world.set_by_hand("trust_statements.b", json!({"Statement": [trusting("B")]}));
    world.reconcile().ok();
    assert_eq!(world.trusted(), "a");
}

#[test]
fn a_write_that_never_showed_needs_no_undoing_once_it_cannot_land() {
    let mut world = settled([role("a", 1, "")]);
    world.ensure_but(&role("b", 1, "p=x"), Fault::Outage, Call::Write, 1);
    world.wait(MAY_LAND + LAG - SECOND).check().ok();
    assert_eq!(world.findings(), ["unfinished"]);
    world.wait(SECOND).check().ok();
    assert_eq!(world.findings(), NONE);
}

#[test]
fn a_value_that_is_added_by_hand_after_its_own_lag_is_foreign() {
    let values = |consumer, values: &[&str]| {
        job(
            consumer,
            "route53_record",
            1,
            json!({"records": values}),
            &[],
        )
    };
    let mut world = World::after([values("x", &["10.0.0.9"]), values("a", &["10.0.0.1"])]);
    world.release("a").ok();
    world
        .wait(100 * SECOND)
        .ensure(&values("b", &["10.0.0.2"]))
        .ok();
    world
        .wait(100 * SECOND)
        .set_by_hand("records.10.0.0.1", "10.0.0.1".into());
    world.reconcile().ok();
    world
        .release_with(Permission::Write, "b", Holders::All, &[])
        .ok();
    assert_eq!(world.holds("records.10.0.0.1"), "10.0.0.1");
}

#[test]
fn what_was_written_to_one_object_says_nothing_of_the_next() {
    let mut world = World::after([role("a", 1, "")]);
    world.ensure_but(&role("a", 1, "p=x"), Fault::LostReply, Call::Write, 1);
    world.make_by_hand();
    world.edit_by_hand("p=x");
    assert_eq!(world.reconcile().writes(), "");
    world.wait(MAY_LAND + LAG).check().ok();
    assert!(world.record().journal.is_empty());
}

#[test]
fn a_second_create_hears_of_the_first_until_that_must_show() {
    let (mut journal, now) = (super::Journal::default(), World::of("iam_role").now);
    let mut may_exist = |after| journal.send_create(ROLE, Vec::new(), now + after);
    let times = [Duration::ZERO, LAG - SECOND, LAG, LAG + SECOND];
    assert_eq!(times.map(&mut may_exist), [false, true, false, true]);
}

#[test]
fn it_reads_back_as_it_was_stored() {
    let mut world = settled([role("a", 1, "d=x")]);
    world.ensure_but(&role("a", 1, "d=y p=x"), Fault::LostReply, Call::Write, 2);
    let journal = &world.record().journal;
    assert_eq!(
        &serde_json::from_value::<super::Journal>(json!(journal)).unwrap(),
        journal
    );
}

#[test]
fn it_says_what_each_recent_key_is_to_hold_until_that_is_forgotten() {
    let mut world = settled([role("a", 1, "p=x q=x")]);
    let changes = world.ensure(&role("a", 1, "p=y q=x")).ok().changes;
    let (mut journal, object) = (world.record().journal.clone(), world.cloud.unwrap());
    let key = ROLE.key(&changes[0].field);
    assert_eq!(journal.keys(&object), std::slice::from_ref(&key));
    assert_eq!(journal.due(&object, &key), Some(&policy("y")));

    journal.forget(ROLE, &changes);
    assert_eq!(journal.due(&object, &key), None);
}
