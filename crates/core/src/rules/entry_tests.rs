//! The rules of entries, on a role's trust policy.

use super::release::Holders;
use super::writes::NameCheck;
use crate::model::spec::OnRelease;
use crate::testing::*;

fn base(consumer: &str, version: i32, names: &[&str]) -> Job {
    let statements: Vec<Value> = names.iter().map(|name| trusting(name)).collect();
    job(
        consumer,
        "iam_role",
        version,
        json!({"assume_role_policy": {"Statement": statements}}),
        &[],
    )
}

/// Gives the codes of its warnings.
fn release(world: &mut World, consumer: &str, faults: &[(usize, Fault)]) -> Vec<String> {
    let (_, warnings) = world
        .release_with(Permission::Write, consumer, Holders::All, faults)
        .ok();
    warnings
        .iter()
        .map(|warning| warning.code.to_string())
        .collect()
}

fn found_with(names: &[&str]) -> World {
    let mut world = World::of("iam_role");
    world.make_by_hand();
    world.set_by_hand(
        "assume_role_policy",
        json!({"Statement": names.iter().map(|name| trusting(name)).collect::<Vec<_>>()}),
    );
    world
}

#[test]
fn entries_add_up_and_each_leaves_with_its_last_declarer() {
    let mut world = World::after([entries("a", "a"), entries("b", "b"), entries("b2", "b")]);
    assert_eq!(world.trusted(), "a b");
    assert_eq!(release(&mut world, "b", &[]), NONE);
    assert_eq!(world.trusted(), "a b");
    assert_eq!(release(&mut world, "b2", &[]), NONE);
    assert_eq!((world.trusted(), world.findings()), ("a".into(), vec![]));
}

#[test]
fn the_last_entry_goes_too() {
    let mut world = World::after([entries("a", "a")]);
    assert_eq!(release(&mut world, "a", &[]), NONE);
    assert_eq!((world.trusted(), world.findings()), ("".into(), vec![]));
    world.ensure(&entries("b", "b")).does(Action::Update);
    assert_eq!(world.trusted(), "b");
}

#[test]
fn a_declarer_that_becomes_a_user_takes_its_entry_along() {
    let mut world = World::after([entries("a", "a"), entries("b", "b")]);
    world.plan(&user("b")).does(Action::Update);
    world.ensure(&user("b")).does(Action::Update);
    assert_eq!(world.trusted(), "a");
}

#[test]
fn a_release_succeeds_while_aws_is_down_and_the_reconciler_finishes_it() {
    let mut world = World::after([entries("a", "a"), entries("b", "b")]);
    assert_eq!(
        release(&mut world, "b", &[(1, Fault::Outage)]),
        ["left_behind"]
    );
    assert_eq!(
        (world.trusted(), world.findings()),
        ("a b".into(), vec!["unfinished"])
    );
    world.reconcile().ok();
    assert_eq!((world.trusted(), world.findings()), ("a".into(), vec![]));
}

#[test]
fn on_release_keeps_entries_or_removes_all_parts() {
    let mut world = World::after([
        entries("a", "a"),
        entries("b", "b").on_release(OnRelease::Keep),
    ]);
    world.release("b").ok();
    assert_eq!(world.trusted(), "a b");
    world.wait(GRACE).reconcile().ok();
    assert_eq!(world.trusted(), "a");

    let mut world = World::after([
        role("a", 1, "p=x"),
        role("b", 1, "d=x p=x q=x").on_release(OnRelease::Remove),
    ]);
    assert_eq!(world.release("b").writes(), "q=-");
    assert_eq!(world.role(), "d=x p=x");
}

#[test]
fn nothing_comes_off_while_deletions_are_paused() {
    let mut world = World::after([entries("a", "a"), entries("b", "b")]);
    world.deletions_paused = true;
    assert_eq!(release(&mut world, "b", &[]), ["deletions_paused"]);
    world.ensure(&entries("c", "c")).does(Action::Update);
    assert_eq!(world.trusted(), "a b c");
    world.deletions_paused = false;
    world.reconcile().ok();
    assert_eq!(world.trusted(), "a c");
}

#[test]
fn a_found_role_needs_one_take_over_and_keeps_its_own_statements() {
    let mut world = found_with(&["hand"]);
    assert!(
        world
            .ensure(&entries("a", "a"))
            .refused(Code::SpecConflict)
            .contains("`take_over`")
    );
    world
        .ensure(&entries("a", "a").taking_over())
        .does(Action::Update);
    assert_eq!(
        world
            .ensure(&entries("b", "b"))
            .does(Action::Update)
            .codes(),
        NONE
    );
    world.release("a").ok();
    world.release("b").ok();
    assert_eq!(world.trusted(), "hand");
}

#[test]
fn not_even_a_take_over_changes_a_foreign_entry() {
    let mut world = found_with(&["hand"]);
    world.set_by_hand(
        "trust_statements.a",
        json!({"Statement": [trusting("other")]}),
    );
    let refusal = world
        .ensure(&entries("a", "a").taking_over())
        .refused(Code::SpecConflict);
    assert!(refusal.contains("choose another key"), "{refusal}");
}

#[test]
fn a_statement_that_nobody_declares_is_foreign_unless_it_edits_a_base() {
    let mut world = World::after([base("a", 1, &["a"]), entries("b", "b")]);
    world.set_by_hand("trust_statements.x", json!({"Statement": [trusting("x")]}));
    world.wait(HOUR).check().ok();
    assert_eq!(world.findings(), ["foreign_grant"]);
    world.set_by_hand(
        "assume_role_policy",
        json!({"Statement": [trusting("a"), trusting("hand")]}),
    );
    world
        .ensure(&base("a", 1, &["a"]).refreshing())
        .does(Action::Update);
    assert_eq!(world.trusted(), "a b x");

    let mut world = World::after([entries("b", "b")]);
    world.set_by_hand(
        "assume_role_policy",
        json!({"Statement": [trusting("hand")]}),
    );
    assert_eq!(
        world.wait(HOUR).ensure(&entries("c", "c")).ok().codes(),
        ["foreign_parts"]
    );
    assert_eq!(
        (world.trusted(), world.findings()),
        ("b c hand".into(), vec!["foreign_grant"])
    );
}

#[test]
fn a_higher_version_that_drops_a_principal_says_whom_it_locks_out() {
    let mut world = World::after([base("a", 1, &["ecs"]), base("b", 1, &["ecs"])]);
    assert_eq!(
        world.plan(&base("c", 2, &["ecs", "lambda"])).ok().lock_outs,
        []
    );
    let lock_outs = world.plan(&base("c", 2, &["lambda"])).ok().lock_outs;
    assert_eq!(
        (
            lock_outs.len(),
            &lock_outs[0].principals,
            lock_outs[0].declarers
        ),
        (1, &vec![role_arn("ecs")], 2)
    );

    let denial = json!({"Effect": "Deny", "Principal": {"AWS": role_arn("ecs")}, "Action": "sts:AssumeRole"});
    let denying = job(
        "c",
        "iam_role",
        1,
        json!({"trust_statements": {"c": denial}}),
        &[],
    );
    assert_eq!(world.plan(&denying).ok().lock_outs.len(), 1);
}

#[test]
fn a_base_is_removed_only_when_an_entry_is_left() {
    let mut world = World::after([base("a", 1, &["a"])]);
    let removing = |spec| job("a", "iam_role", 1, spec, &["assume_role_policy".into()]);
    assert!(
        world
            .ensure(&removing(json!({})))
            .refused(Code::Invalid)
            .contains("is the last")
    );
    world
        .ensure(&removing(
            json!({"trust_statements": {"a": trusting("new")}}),
        ))
        .does(Action::Update);
    assert_eq!(world.trusted(), "new");
}

#[test]
fn a_deleted_principal_is_left_out_and_only_its_declarer_hears_of_it() {
    let mut world = World::after([entries("a", "a"), entries("b", "b")]);
    world.delete_principal("b");
    assert_eq!(
        world.wait(HOUR).ensure(&entries("c", "c")).ok().codes(),
        NONE
    );
    assert_eq!(world.trusted(), "a c");
    world.plan(&entries("a", "a")).does(Action::None);
    assert_eq!(
        world.ensure(&entries("b", "b")).ok().codes(),
        ["dead_principal"]
    );
    world
        .ensure(&entries("d", "d=b"))
        .refused(Code::CloudRefused);

    world.deleted_principals.clear();
    assert_eq!(
        world
            .ensure(&entries("b", "b"))
            .does(Action::Update)
            .codes(),
        NONE
    );
    assert_eq!(world.trusted(), "a b c");
}

#[test]
fn a_role_is_made_again_without_its_dead_contributors() {
    let mut world = World::after([
        entries("a", "a"),
        entries("b", "b"),
        entries("c", "c"),
        entries("d", "d"),
    ]);
    world.cloud = None;
    world.delete_principal("b");
    world.delete_principal("d");
    world
        .wait(HOUR)
        .ensure(&entries("a", "a"))
        .does(Action::Create);
    assert_eq!(world.trusted(), "a c");
}

#[test]
fn a_foreign_statement_that_blocks_the_write_is_named() {
    let mut world = found_with(&["other", "hand"]);
    world.delete_principal("hand");
    let refusal = world
        .ensure(&entries("a", "a").taking_over())
        .refused(Code::CloudRefused);
    assert!(
        refusal.contains("The statement number 2 names AROAHAND"),
        "{refusal}"
    );
}

#[test]
fn an_oversize_policy_is_refused_with_each_share() {
    let mut world = World::of("iam_role");
    let refused = (0..30).map(|n| format!("c{n}")).find_map(|name| {
        let outcome = world.ensure(&entries(&name, &name));
        outcome
            .result
            .is_err()
            .then(|| outcome.refused(Code::Invalid))
    });
    let refusal = refused.unwrap();
    assert!(
        refusal.contains("over IAM's 2048") && refusal.contains("trust_statements.c0=121"),
        "{refusal}"
    );
}

#[test]
fn a_variable_is_refused_where_the_version_would_make_it_text() {
    let mut with_variable = trusting("b");
    with_variable["Condition"] =
        json!({"StringEquals": {"sts:RoleSessionName": "${aws:username}"}});
    let asking = job(
        "b",
        "iam_role",
        1,
        json!({"trust_statements": {"b": with_variable}}),
        &[],
    );
    World::after([entries("a", "a")])
        .ensure(&asking)
        .does(Action::Update);
    assert!(
        World::after([base("a", 1, &["a"])])
            .ensure(&asking)
            .refused(Code::Invalid)
            .contains("Version")
    );
}

#[test]
fn requests_that_wait_together_take_one_write_and_a_bad_one_fails_alone() {
    let mut world = World::after([entries("a", "a")]);
    let outcome = world.ensure_together(
        &[entries("b", "b"), entries("x", "b=x"), entries("c", "c")],
        &[],
    );
    assert_eq!(
        outcome
            .trace
            .calls
            .iter()
            .filter(|call| **call == Call::Write)
            .count(),
        1
    );
    assert_eq!(
        outcome.ok().iter().map(Result::is_ok).collect::<Vec<_>>(),
        [true, false, true]
    );

    world.delete_principal("gone");
    let answers = world
        .ensure_together(&[entries("d", "d=gone"), entries("e", "e")], &[])
        .ok();
    assert_eq!(
        (
            answers[0].is_ok(),
            answers[1].is_ok(),
            world.trusted(),
            world.audit()
        ),
        (false, true, "a b c e".into(), vec![])
    );
}

#[test]
fn only_a_request_that_goes_alone_waits_for_its_new_principal() {
    let mut world = World::after([entries("a", "a")]);
    let alone = world.ensure(&entries("b", "b"));
    assert_eq!(alone.trace.name_checks, [NameCheck::Wait]);
    let together = world.ensure_together(&[entries("c", "c"), entries("d", "d")], &[]);
    assert_eq!(together.trace.name_checks, [NameCheck::Once]);
}

#[test]
fn a_take_over_goes_alone() {
    let mut world = found_with(&["hand"]);
    world.ensure(&user("u")).ok();
    let both = ["a", "b"].map(|name| entries(name, name).taking_over());
    let writes = world.ensure_together(&both, &[]).trace.name_checks.len();
    assert_eq!((writes, world.trusted().as_str()), (2, "a b hand"));
}

#[test]
fn an_entry_returns_after_a_replace_although_its_version_is_then_ignored() {
    let mut later = entries("b", "b");
    later.request.declaration.as_mut().unwrap().version = 2;
    let mut world = World::after([entries("a", "a"), later]);
    world.release("b").ok();
    assert_eq!(world.ensure(&entries("b", "b")).ok().codes(), ["behind"]);
    assert_eq!(world.trusted(), "a b");
}

#[test]
fn an_entry_that_took_three_attempts_survives_anothers_undo() {
    let mut world = World::after([entries("a", "a")]);
    world.ensure_but(&entries("b", "b"), Fault::LostReply, Call::Write, 1);
    world.ensure_but(&entries("b", "b=x"), Fault::Kill, Call::Commit, 2);
    world.ensure(&entries("b", "b")).ok();
    world
        .ensure_but(&entries("c", "c"), Fault::Refusal, Call::Write, 1)
        .refused(Code::CloudRefused);
    world.reconcile().ok();
    assert_eq!(world.trusted(), "a b");
}

#[test]
fn what_is_owed_in_a_document_goes_with_its_next_write() {
    let mut world = World::after([entries("a", "a")]);
    release(&mut world, "a", &[(1, Fault::Outage)]);
    world.ensure_but(&entries("b", "b=x"), Fault::LostReply, Call::Write, 1);
    world.ensure(&entries("c", "c")).ok();
    assert_eq!((world.trusted(), world.findings()), ("c".into(), vec![]));
}

#[test]
fn a_principal_that_is_made_again_gets_in_only_by_its_declarers_apply() {
    let mut world = World::after([entries("a", "a"), entries("b", "b")]);
    world.wait(HOUR).delete_principal("b");
    world.deleted_principals.clear();
    world.ensure(&entries("c", "c")).ok();
    assert_eq!(world.trusted(), "a c");
    assert_eq!(
        world.plan(&entries("b", "b")).ok().codes(),
        ["dead_principal"]
    );
    assert_eq!(world.ensure(&entries("b", "b")).ok().codes(), NONE);
    assert_eq!(world.trusted(), "a b c");
}

#[test]
fn an_unfinished_entry_whose_principal_is_deleted_blocks_no_release() {
    let mut world = World::after([entries("a", "a"), entries("c", "c")]);
    world.ensure_with(&entries("b", "b"), &[(2, Fault::LostReply)]);
    world.delete_principal("b");
    assert_eq!(release(&mut world, "a", &[]), NONE);
    assert_eq!(world.trusted(), "c");
}

#[test]
fn a_stale_read_of_an_unfinished_entry_does_not_stand_for_its_write() {
    let mut world = World::after([entries("a", "a")]);
    let both = [entries("b", "b"), entries("c", "c")];
    world.ensure_together(&both, &[(2, Fault::LostReply)]);
    world.ensure_with(&both[0], &[(0, Fault::Stale)]).ok();
    world.ensure_with(&both[1], &[(0, Fault::Stale)]).ok();
    assert_eq!(world.trusted(), "a b c");
}
