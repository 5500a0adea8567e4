use crate::testing::*;

fn spec(consumer: &str, version: i32, mut more: Value) -> Job {
    more["assume_role_policy"] = trust();
    job(consumer, "iam_role", version, more, &[])
}

#[test]
fn an_immutable_field_is_refused_unless_a_live_higher_version_overrules_it() {
    let path = |consumer, version, path: &str| spec(consumer, version, json!({"path": path}));
    let mut world = World::after([path("a", 2, "/a/")]);
    world
        .ensure(&path("b", 2, "/b/"))
        .refused(Code::ImmutableField);
    assert_eq!(world.plan(&path("b", 1, "/b/")).ok().codes(), ["behind"]);

    world.set_by_hand("path", "/moved/".into());
    assert_eq!(
        world
            .wait(HOUR)
            .ensure(&path("a", 2, "/a/"))
            .does(Action::None)
            .codes(),
        ["drift"]
    );
    world.release("a").ok();
    world
        .ensure(&path("b", 1, "/b/"))
        .refused(Code::ImmutableField);
}

#[test]
fn a_role_is_created_only_from_a_spec_that_has_its_trust() {
    let mut world = World::of("iam_role");
    world.ensure(&user("a")).refused(Code::NotFound);
    let partial = job("a", "iam_role", 1, json!({"description": "x"}), &[]);
    assert!(
        world
            .ensure(&partial)
            .refused(Code::NotFound)
            .contains("Add `assume_role_policy`")
    );

    world.ensure_but(&role("b", 1, ""), Fault::LostReply, Call::Create, 1);
    world.ensure(&partial).refused(Code::NotReady);
    world.ensure(&user("a")).refused(Code::NotReady);
}

#[test]
fn a_role_that_is_made_again_has_all_that_was_in_force() {
    let mut world = World::after([role("a", 1, "p=x"), role("b", 1, "d=x q=x")]);
    world.release("b").ok();
    world.cloud = None;
    world.wait(HOUR).ensure(&user("u")).refused(Code::NotFound);

    assert_eq!(
        world
            .ensure(&role("a", 1, "p=x"))
            .does(Action::Create)
            .origin,
        Origin::Created
    );
    assert_eq!(world.role(), "d=x p=x q=x");
}

#[test]
fn a_found_role_is_only_compared_and_is_taken_over_if_it_must_be_made_again() {
    let mut world = World::of("iam_role");
    world.make_by_hand();
    world.edit_by_hand("d=x");
    insta::assert_snapshot!(world.ensure(&role("a", 1, "d=y")).refused(Code::SpecConflict), @r#"iam_role shared exists, was not made by the registry, and does not match the spec: `description` is "x" in AWS and "y" here. Make the spec match, or set `take_over` to let the registry change it. A token without that permission then asks for approval."#);
    world.ensure(&role("a", 1, "d=x")).does(Action::Adopt);

    world.edit_by_hand("d=hand");
    assert_eq!(
        world
            .wait(HOUR)
            .ensure(&role("a", 1, "d=x"))
            .does(Action::None)
            .codes(),
        ["drift"]
    );
    assert_eq!(
        world.ensure(&role("b", 1, "")).does(Action::Join).codes(),
        ["drift"]
    );

    world.cloud = None;
    assert_eq!(
        world
            .wait(HOUR)
            .ensure(&role("a", 1, "d=x"))
            .does(Action::Create)
            .origin,
        Origin::TakenOver
    );
}

#[test]
fn a_foreign_part_is_taken_over_only_by_its_own_declarer() {
    let mut world = World::after([role("a", 1, "")]);
    world.edit_by_hand("p=x");
    world
        .wait(HOUR)
        .ensure(&role("a", 2, "p=x"))
        .does(Action::Join);
    assert!(
        world
            .ensure(&role("a", 2, "p=y"))
            .refused(Code::SpecConflict)
            .contains("attached outside")
    );

    for bystander in [role("b", 2, ""), role("c", 1, "p=y")] {
        assert!(!world.ensure(&bystander.taking_over()).ok().takes_over);
    }
    assert_eq!(
        world.ensure(&role("a", 2, "p=y").taking_over()).writes(),
        "p=y"
    );
}

#[test]
fn a_part_is_added_before_the_one_that_it_replaces_goes() {
    let mut world = World::after([role("a", 1, "a=x")]);
    assert_eq!(world.ensure(&role("a", 1, "b=x")).writes(), "b=x a=-");
}

#[test]
fn a_pause_withholds_what_is_merely_dropped_and_not_what_is_declared_absent() {
    let mut world = World::after([role("a", 1, "d=x p=x q=x")]);
    world.deletions_paused = true;

    assert_eq!(
        world.ensure(&role("a", 1, "d=- q=-")).ok().codes(),
        ["deletions_paused"]
    );
    assert_eq!(world.role(), "p=x");
    world.deletions_paused = false;
    assert_eq!(world.reconcile().writes(), "p=-");
}

#[test]
fn the_last_thumbprint_stays_and_is_no_change() {
    let print = "a".repeat(40);
    let provider = |prints: &[&str], remove: &[String]| {
        job(
            "a",
            "iam_oidc_provider",
            1,
            json!({"thumbprints": prints}),
            remove,
        )
        .by(Permission::Admin)
    };
    let mut world = World::after([provider(&[&print], &[])]);

    world
        .ensure(&provider(&[], &[format!("thumbprints.{print}")]))
        .refused(Code::Invalid);
    assert_eq!(
        world.ensure(&provider(&[], &[])).does(Action::Join).changes,
        []
    );
    assert_eq!(
        (world.findings(), world.reconcile().trace.writes),
        (vec![], vec![])
    );
    assert_eq!(
        world
            .ensure(&provider(&[&"b".repeat(40)], &[]))
            .trace
            .writes
            .len(),
        2
    );
}

#[test]
fn limits_count_all_declarers_and_never_stop_a_removal() {
    let big = |name: &str| format!("{name}={}", "x".repeat(6000));
    let mut world = World::after([role("a", 1, &big("p")), role("b", 1, "q=x")]);
    assert!(
        world
            .ensure(&role("b", 1, &big("q")))
            .refused(Code::Invalid)
            .contains("other consumers")
    );

    world.edit_by_hand(&big("r"));
    assert_eq!(world.wait(HOUR).ensure(&role("b", 1, "")).writes(), "q=-");
}

#[test]
fn a_change_that_loses_data_warns_and_a_create_does_not() {
    let retention = |days: u32| job("a", "log_group", 1, json!({"retention_in_days": days}), &[]);
    let mut world = World::of("log_group");
    assert_eq!(world.ensure(&retention(30)).ok().codes(), NONE);
    assert_eq!(world.ensure(&retention(7)).ok().codes(), ["data_loss"]);
}

#[test]
fn a_publisher_drops_the_settings_that_it_leaves_out() {
    let published = |spec| job("a", "published", 1, spec, &[]);
    let mut world = World::after([published(
        json!({"outputs": {"x": 1}, "ready_when": {"probe": "db"}}),
    )]);
    world
        .ensure(&published(json!({"outputs": {"x": 1}})))
        .does(Action::Update);
    assert_eq!(world.findings(), NONE);
}

#[test]
fn a_part_that_was_just_added_is_taken_off_even_if_aws_does_not_list_it() {
    let mut world = World::after([role("a", 1, "p=x q=x")]);
    world.edit_by_hand("p=-");
    let changes =
        |world: &mut World, fields| world.plan(&role("a", 1, fields).refreshing()).ok().changes;

    for dropping in ["q=x", "p=- q=x"] {
        assert!(matches!(&changes(&mut world, dropping)[..], [only] if only.is_removal()));
    }
    assert_eq!(changes(&mut world, "p=x q=x"), []);
    assert_eq!(changes(world.wait(2 * MINUTE), "q=x"), []);
}
