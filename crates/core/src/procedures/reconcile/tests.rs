use crate::model::spec::OnRelease;
use crate::rules::release::Holders;
use crate::testing::*;

#[test]
fn a_refused_update_is_undone_at_once() {
    let mut world = World::after([role("a", 1, "d=x p=x")]);
    let before = world.record().ledger.clone();

    let refused = world.ensure_but(&role("a", 1, "d=y q=x"), Fault::Refusal, Call::Write, 3);

    assert_eq!(
        (refused.events(), refused.writes().as_str()),
        (vec!["refused", "undo"], "d=y q=x d=x q=-")
    );
    assert_eq!(
        (&world.record().ledger, &world.record().proposal),
        (&before, &None)
    );
}

/// `p` is written and `q` is not.
fn interrupted(fault: Fault) -> World {
    let mut world = World::after([role("a", 1, "")]);
    world.ensure_but(&role("b", 1, "p=x q=x"), fault, Call::Write, 2);
    assert_eq!(
        (world.role().as_str(), world.findings()),
        ("p=x", vec!["unfinished"])
    );
    world
}

#[test]
fn a_killed_request_is_finished_within_the_hour() {
    let mut world = interrupted(Fault::Kill);
    assert_eq!(world.wait(59 * MINUTE).reconcile().events(), ["update"]);
    assert_eq!(
        (world.role().as_str(), world.findings()),
        ("p=x q=x", vec![])
    );
}

#[test]
fn it_is_undone_after_the_hour_its_token_its_release_or_a_restore() {
    let endings: [fn(&mut World); 4] = [
        |world| _ = world.wait(HOUR),
        |world| _ = world.revoked.insert("b".into()),
        |world| _ = world.release("b").ok(),
        |world| world.deletions_paused = true,
    ];
    for end in endings {
        let mut world = interrupted(Fault::Kill);
        end(&mut world);
        world.reconcile().ok();
        world.deletions_paused = false;
        world.wait(MINUTE).reconcile().ok();
        assert_eq!(
            (
                world.role().as_str(),
                world.dependencies.len(),
                world.findings()
            ),
            ("", 1, vec![])
        );
    }
}

#[test]
fn an_outage_while_finishing_does_not_lengthen_the_hour() {
    let mut world = interrupted(Fault::Kill);
    world
        .wait(40 * MINUTE)
        .reconcile_with(&[(2, Fault::Outage)])
        .refused(Code::Unavailable);
    assert_eq!(world.wait(20 * MINUTE).reconcile().writes(), "p=-");
}

#[test]
fn a_request_that_got_a_503_is_finished_by_its_caller_or_else_undone() {
    let mut world = interrupted(Fault::Outage);
    assert_eq!(
        world.clone().ensure(&role("b", 1, "p=x q=x")).writes(),
        "q=x"
    );
    assert_eq!(world.ensure(&role("a", 1, "d=x")).writes(), "d=x");

    let undone = world.reconcile();
    assert_eq!(
        (undone.events(), undone.writes().as_str()),
        (vec!["undo"], "p=-")
    );
    assert_eq!(world.findings(), NONE);
}

#[test]
fn an_undo_that_cannot_succeed_holds_up_no_other_field() {
    let mut world = World::after([
        role("a", 1, "d=x"),
        role("b", 1, "q=x").on_release(OnRelease::Remove),
    ]);
    world.ensure_but(&role("a", 1, "d=y"), Fault::LostReply, Call::Write, 1);
    world
        .release_with(Permission::Write, "b", Holders::All, &[(1, Fault::Outage)])
        .ok();

    let tried = world.reconcile_with(&[(2, Fault::Refusal)]);
    assert_eq!(tried.writes(), "q=-");
    tried.refused(Code::CloudRefused);
    assert_eq!(world.findings(), ["unfinished"]);
}

#[test]
fn a_release_that_is_repeated_after_a_kill_takes_its_entry_off() {
    let mut world = World::after([entries("a", "a"), entries("b", "b")]);
    world.release_with(Permission::Write, "b", Holders::All, &[(1, Fault::Kill)]);
    assert_eq!(world.trusted(), "a b");
    let lagging = world.release_with(Permission::Write, "b", Holders::All, &[(0, Fault::Lag)]);
    assert_eq!(lagging.ok().1[0].code.to_string(), "left_behind");
    world.release("b").ok();
    assert_eq!(world.trusted(), "a");
}

#[test]
fn each_request_of_a_killed_batch_is_finished() {
    let mut world = World::after([entries("a", "a")]);
    world.ensure_together(
        &[entries("b", "b"), entries("c", "c"), entries("d", "d")],
        &[(3, Fault::Kill)],
    );
    world.release("d").ok();
    assert_eq!(world.reconcile().events(), ["update", "update"]);
    assert_eq!((world.trusted(), world.audit()), ("a b c".into(), vec![]));
}

#[test]
fn a_refusal_of_what_a_lost_attempt_has_done_is_a_success() {
    let mut world = World::after([role("a", 1, "")]);
    world
        .clone()
        .ensure_but(&role("a", 1, "p=x"), Fault::Refusal, Call::Write, 1)
        .refused(Code::CloudRefused);
    for (fault, is_done) in [(Fault::LostReply, true), (Fault::Outage, false)] {
        let mut world = world.clone();
        world.ensure_but(&role("a", 1, "p=x"), fault, Call::Write, 1);
        let again = world.ensure_but(&role("a", 1, "p=x"), Fault::Refusal, Call::Write, 1);
        assert_eq!(again.result.is_ok(), is_done);
    }
    world.edit_by_hand("p=x");
    world.edit_by_hand("d=x");
    world.wait(HOUR).ensure(&role("a", 1, "d=x")).ok();
    world.ensure(&role("a", 1, "d=y")).ok();
    let stale = [(2, Fault::Refusal), (3, Fault::Stale)];
    world
        .ensure_with(&role("a", 1, "d=x"), &stale)
        .refused(Code::CloudRefused);
}

#[test]
fn a_profile_that_was_left_between_two_roles_gets_its_own_back() {
    let profile = |role| job("a", "iam_instance_profile", 1, json!({"role": role}), &[]);
    let mut world = World::after([profile("old")]);
    world.ensure_but(&profile("new"), Fault::Outage, Call::Write, 1);
    world.set_by_hand("role", Value::Null);

    world.wait(HOUR).reconcile().ok();

    assert_eq!(world.cloud.unwrap().values.get("role"), "old");
}

#[test]
fn an_undo_that_aws_keeps_refusing_holds_up_no_expiry() {
    let mut world = World::after([role("a", 1, "p=x"), role("b", 1, "")]);
    world.release("a").ok();
    world.ensure_but(&role("b", 1, "d=x"), Fault::LostReply, Call::Write, 1);
    let calls = world.wait(GRACE).clone().reconcile().trace.calls;
    let undo = calls.iter().position(|it| *it == Call::Write).unwrap();

    let outcome = world.reconcile_with(&[(undo, Fault::Refusal)]);

    outcome.refused(Code::CloudRefused);
    assert_eq!(world.holds("inline_policies.p"), &Value::Null);
}

#[test]
fn a_killed_request_that_aws_then_refuses_is_undone_and_told() {
    let mut world = interrupted(Fault::Kill);
    let calls = world.clone().reconcile().trace.calls;
    let write = calls.iter().position(|it| *it == Call::Write).unwrap();

    let events = world.reconcile_with(&[(write, Fault::Refusal)]).events();

    assert_eq!(events, ["refused", "undo"]);
    assert_eq!((world.role().as_str(), world.findings()), ("", vec![]));
}

#[test]
fn the_first_look_after_a_restore_is_saved_though_its_request_is_refused() {
    let mut world = World::after([role("a", 1, "p=x")]);
    world.restore(&world.back_up());
    world.repair().refused(Code::DeletionsPaused);
    assert!(!world.record().is_restored);
}

#[test]
fn an_update_wakes_no_waiter_and_its_503_is_no_refusal() {
    let mut world = World::after([role("a", 1, "")]);
    assert!(!world.ensure(&role("a", 1, "p=x")).trace.announces);
    let failed = world.ensure_but(&role("a", 1, "p=y"), Fault::Outage, Call::Write, 1);
    assert_eq!(failed.events(), NONE);
}

#[test]
fn nothing_is_taken_back_while_aws_is_down() {
    let mut world = World::after([role("a", 1, "")]);
    let failed = world.ensure_but(&role("a", 1, "p=x q=x"), Fault::Outage, Call::Write, 2);
    assert!(failed.trace.calls.ends_with(&[Call::Write, Call::Commit]));
    let writes = failed.trace.calls.iter().filter(|it| **it == Call::Write);
    assert_eq!(writes.count(), 2);
}

#[test]
fn a_killed_request_that_has_come_into_conflict_is_told_of_by_its_code() {
    let mut world = interrupted(Fault::Kill);
    world.edit_by_hand("q=hand");

    let events = world.wait(10 * MINUTE).reconcile().trace.events;

    let refusal = events
        .iter()
        .find(|it| it.summary.contains("could not write"));
    assert!(refusal.unwrap().summary.ends_with(": spec_conflict"));
}

#[test]
fn an_undo_that_gets_no_answer_puts_the_expiry_off() {
    let mut world = World::after([role("a", 1, "p=x"), role("b", 1, "")]);
    world.release("a").ok();
    world.ensure_but(&role("b", 1, "d=x"), Fault::LostReply, Call::Write, 1);
    let calls = world.wait(GRACE).clone().reconcile().trace.calls;
    let undo = calls.iter().position(|it| *it == Call::Write).unwrap();

    world
        .reconcile_with(&[(undo, Fault::Outage)])
        .refused(Code::Unavailable);

    assert!(world.record().ledger.winner("inline_policies.p").is_some());
}

#[test]
fn nothing_comes_off_a_role_that_has_become_the_services_own() {
    let mut world = World::after([role("a", 1, "p=x"), role("b", 1, "")]);
    world.release("a").ok();
    world.record.as_mut().unwrap().identity.name = "ensured".into();
    world.reconcile().ok();

    let pruned = world.clone().prune(&[]);
    assert_eq!(pruned.events(), NONE);
    pruned.refused(Code::Guardrail);
    world.wait(GRACE).reconcile().refused(Code::Guardrail);
    assert_eq!(world.role(), "p=x");
}
