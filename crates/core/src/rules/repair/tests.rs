//! Whose drift is whose to mend.

use crate::testing::*;

/// B's policy and A's description are edited by hand.
fn drifted() -> World {
    let mut world = World::after([role("a", 1, "d=x"), role("b", 1, "q=x")]);
    world.wait(HOUR).edit_by_hand("q=-");
    world.edit_by_hand("d=hand");
    world
}

#[test]
fn an_apply_repairs_its_own_drift_and_reports_anothers() {
    let mut world = drifted();
    let applied = world.ensure(&role("a", 1, "d=x"));
    assert_eq!(applied.writes(), "d=x");
    assert!(
        applied.ok().warnings[0]
            .message
            .contains("in inline_policies.q. The apply of a consumer")
    );
    assert_eq!(
        (world.role().as_str(), world.findings()),
        ("d=x", vec!["drift"])
    );
}

#[test]
fn a_consumer_that_is_overruled_in_a_field_does_not_repair_it() {
    let mut world = World::after([role("a", 1, "d=x"), role("b", 2, "d=y")]);
    world.wait(HOUR).edit_by_hand("d=hand");
    assert_eq!(world.ensure(&role("a", 1, "d=x")).writes(), "");
    assert_eq!(world.ensure(&role("c", 2, "d=y")).writes(), "d=y");
}

#[test]
fn another_entry_goes_back_as_aws_has_it() {
    let mut world = World::after([entries("a", "a"), entries("b", "b"), entries("c", "c")]);
    world
        .wait(HOUR)
        .set_by_hand("trust_statements.b", Value::Null);
    world.set_by_hand(
        "trust_statements.c",
        json!({"Statement": [trusting("less")]}),
    );
    assert_eq!(world.ensure(&entries("a", "a=x")).ok().codes(), ["drift"]);
    assert_eq!(world.trusted(), "less x");
}

#[test]
fn an_apply_repairs_only_the_drift_that_its_plan_showed() {
    let mut world = drifted();
    let request = || role("a", 1, "d=x p=new");
    let shown = world.plan(&request()).ok().repairs.to_string();
    assert_eq!(
        world
            .clone()
            .ensure(&request().planned(&shown.to_uppercase()))
            .writes(),
        "d=x p=new"
    );

    world.edit_by_hand("d=later");
    for repairs in [&shown, "none"] {
        let applied = world.clone().ensure(&request().planned(repairs));
        assert_eq!(applied.writes(), "p=new");
        assert!(
            applied.ok().warnings[1]
                .message
                .contains("The plan did not show that")
        );
    }
    assert!(crate::records::repairs::Repairs::read("all").is_err());
}

#[test]
fn a_role_that_was_deleted_since_the_plan_is_not_made_again() {
    let mut world = World::of("iam_role");
    world
        .ensure(&role("a", 1, "p=x").planned("none"))
        .does(Action::Create);
    world.cloud = None;
    let request = || role("a", 1, "p=y").refreshing();
    world
        .ensure(&request().planned("none"))
        .refused(Code::Unavailable);
    world
        .wait(LAG)
        .ensure(&request().planned("none"))
        .refused(Code::NotFound);
    let shown = world.plan(&request()).ok().repairs.to_string();
    world
        .ensure(&request().planned(&shown))
        .does(Action::Create);
}

#[test]
fn a_repair_puts_back_all_that_is_in_force_and_no_foreign_part() {
    let mut world = drifted();
    world.ensure(&role("c", 1, "admin=-")).ok();
    world.release("b").ok();
    world.edit_by_hand("admin=hand");
    let repaired = world.repair();
    assert_eq!(
        (repaired.writes().as_str(), repaired.events()),
        ("d=x q=x", vec!["drift", "repair"])
    );
    assert!(
        repaired.ok().warnings[0]
            .message
            .contains("inline_policies.admin")
    );
    assert_eq!(
        (world.repair().events(), world.reconcile().writes()),
        (vec![], String::new())
    );
}

#[test]
fn a_refusal_blocks_only_its_own_field() {
    let mut world = drifted();
    world.check().ok();
    let repaired = world.repair_with(&[(2, Fault::Refusal)]);
    assert_eq!(repaired.writes(), "q=x");
    repaired.refused(Code::CloudRefused);
    assert_eq!(world.findings(), ["drift"]);
}

#[test]
fn it_changes_no_strangers_role_and_makes_no_missing_one() {
    let mut world = drifted();
    world.make_by_hand();
    assert_eq!(world.repair().writes(), "");
    world.cloud = None;
    world.repair().refused(Code::NotFound);
}

/// After the backup, A has left and B has narrowed its entry.
fn restored() -> World {
    let mut world = World::after([entries("a", "a"), entries("b", "b=wide"), entries("c", "c")]);
    let backup = world.back_up();
    world.release("a").ok();
    world.ensure(&entries("b", "b")).ok();
    world.restore(&backup);
    world
}

#[test]
fn a_restored_database_is_not_believed_over_aws() {
    let mut world = restored();
    assert_eq!(
        world.ensure(&entries("c", "c")).does(Action::None).codes(),
        ["drift"]
    );
    world.ensure(&entries("c", "c=x")).ok();
    world.repair().refused(Code::DeletionsPaused);
    world.deletions_paused = false;
    assert!(
        world.repair().ok().warnings[0]
            .message
            .contains("was restored")
    );
    assert_eq!(world.trusted(), "b x");
    assert!(world.summary().findings[0].detail.contains("was restored"));

    world.ensure(&entries("b", "b")).does(Action::Join);
    world.release("a").ok();
    assert_eq!((world.trusted(), world.findings()), ("b x".into(), vec![]));
    assert!(world.record().provenance.contradicted.is_empty());
}

#[test]
fn a_role_that_is_made_again_lacks_what_aws_had_contradicted() {
    let mut world = restored();
    world.check().ok();
    world.cloud = None;
    world
        .wait(HOUR)
        .ensure(&entries("c", "c"))
        .does(Action::Create);
    assert_eq!(world.trusted(), "c");
    world.ensure(&entries("a", "a")).ok();
    assert_eq!(world.trusted(), "a c");
}

#[test]
fn an_entry_that_a_restore_has_lost_is_its_declarers_again() {
    let rule = |consumer: &str, days: u32| {
        let spec = json!({"lifecycle_rules": {consumer: {"abort_incomplete_multipart_upload_days": days}}});
        job(consumer, "s3_bucket", 1, spec, &[])
    };
    let mut world = World::after([rule("x", 1)]);
    let foreign = world.holds("lifecycle_rules.x").clone();
    world.set_by_hand("lifecycle_rules.hand", foreign);
    world.check().ok();
    let backup = world.back_up();
    world.ensure(&rule("a", 1)).ok();
    world.restore(&backup);

    for consumer in ["a", "hand"] {
        world.ensure(&rule(consumer, 1)).does(Action::Join);
    }
    world.ensure(&rule("a", 2)).does(Action::Update);
    world.ensure(&rule("hand", 2)).refused(Code::SpecConflict);
    world.deletions_paused = false;
    world.release("a").ok();
    assert!(world.holds("lifecycle_rules.a").is_null());
}

#[test]
fn an_empty_database_neither_wipes_an_entry_nor_orphans_one() {
    let with_base = |consumer: &str| {
        let spec = json!({"assume_role_policy": {"Statement": [trusting("base")]}, "trust_statements": {consumer: trusting(consumer)}});
        job(consumer, "iam_role", 1, spec, &[])
    };
    for takes_over in [true, false] {
        let mut world = World::after(["a", "b"].map(with_base));
        world.restore_unnoticed(&World::of("iam_role").back_up());
        let request = if takes_over {
            with_base("a").taking_over()
        } else {
            with_base("a")
        };
        world.ensure(&request).does(Action::Adopt);
        world.release("a").ok();
        assert_eq!(world.trusted(), "b base");
    }
}

#[test]
fn a_bucket_that_has_lost_its_tag_is_known_by_the_registrys_entries() {
    let rule = json!({"lifecycle_rules": {"a": {"abort_incomplete_multipart_upload_days": 1}}});
    let mut world = World::after([
        job("a", "s3_bucket", 1, rule, &[]),
        job("u", "s3_bucket", 1, Value::Null, &[]),
    ]);
    let object = world.cloud.as_mut().unwrap();
    (object.marker, object.unique_id) = (None, "untagged".into());
    let mut emptied = world.clone();
    emptied
        .wait(HOUR)
        .set_by_hand("lifecycle_rules.a", Value::Null);
    assert_eq!(emptied.check().events(), ["replaced"]);

    world.release("a").ok();
    assert!(world.holds("lifecycle_rules.a").is_null());
    world.wait(HOUR).check().ok();
    assert_eq!(world.findings(), ["ownerless"]);
}
