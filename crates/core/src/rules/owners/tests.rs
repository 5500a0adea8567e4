use crate::testing::*;

fn owners(world: &World) -> String {
    world.record().ownership.owners.join(" ")
}

fn own(consumer: &str, version: i32, fields: &str) -> Job {
    role(consumer, version, fields).by_team()
}

fn open_to_all() -> Value {
    json!({"consumers": "*", "fields": "trust_statements"})
}

#[test]
fn the_creator_owns_it_unless_it_names_others() {
    assert_eq!(
        owners(&World::after([own("a", 1, ""), own("b", 1, "")])),
        "a"
    );

    let handing_over = own("a", 1, "d=x").owned_by("platform/*");
    let mut world = World::after([handing_over.clone()]);
    assert_eq!(
        (owners(&world), world.findings()),
        ("platform/*".into(), vec![])
    );
    world.ensure(&handing_over).does(Action::None);
    assert_eq!(
        world.asks(&own("a", 1, "d=y")),
        ["Owner Declare description"]
    );
}

#[test]
fn no_request_makes_itself_an_owner_or_allows_itself() {
    let mut world = World::after([own("a", 1, "")]);
    let asking = entries("b", "b").by_team();
    assert_eq!(
        world.asks(&asking.clone().owned_by("a b")),
        [
            "Owner NameOwners owners",
            "Owner Declare trust_statements.b"
        ]
    );
    assert_eq!(world.asks(&asking.clone().allowing(open_to_all())).len(), 1);
    let joined = world.ensure(&own("b", 1, "").allowing(open_to_all())).ok();
    assert_eq!(joined.codes(), ["not_owner"]);
    world.asks(&asking);
}

#[test]
fn callers_of_one_module_may_all_send_its_owners_and_its_allow() {
    let calling = |consumer, owners| {
        own(consumer, 1, "")
            .owned_by(owners)
            .allowing(open_to_all())
    };
    let mut world = World::after([calling("b", "a"), calling("a", "a")]);
    assert_eq!(world.ensure(&calling("c", "a")).ok().codes(), NONE);

    world.ensure(&calling("a", "a z")).does(Action::Join);
    world.ensure(&calling("c", "a")).does(Action::None);
    assert_eq!(owners(&world), "a z");
}

#[test]
fn only_the_founder_drops_another_owner_unasked() {
    let mut world = World::after([
        own("a", 1, "").owned_by("a b"),
        own("b", 1, "").allowing(open_to_all()),
    ]);
    assert_eq!(
        world.asks(&own("b", 1, "").owned_by("b")),
        ["Write NameOwners owners"]
    );

    world.ensure(&own("a", 1, "").owned_by("a")).ok();
    world.asks(&entries("c", "c").by_team());
    world.ensure(&own("b", 1, "").allowing(open_to_all())).ok();
    world.asks(&entries("c", "c").by_team());
}

#[test]
fn an_owners_value_wins_at_any_version() {
    let mut world = World::after([own("a", 1, ""), own("b", 1_000_000, "p=x")]);
    world.ensure(&own("a", 1, "p=y")).does(Action::Update);
    let overruled = world.ensure(&own("b", 1_000_000, "p=x")).does(Action::None);
    assert_eq!(
        (world.role(), overruled.codes()),
        ("p=y".into(), vec!["overruled".into()])
    );

    let why = world
        .ensure(&own("b", 1_000_001, "p=z"))
        .refused(Code::SpecConflict);
    assert!(why.contains("none would win"), "{why}");
    world.ensure(&own("a", 1, "")).ok();
    assert_ne!(world.role(), "p=x");
}

#[test]
fn a_copy_does_not_keep_what_an_owner_removes() {
    let mut world = World::after([own("a", 1, "p=x"), own("b", 1, "p=x")]);
    assert_eq!(world.plan(&own("a", 1, "")).ok().codes(), ["left_behind"]);
    world.ensure(&own("a", 1, "p=-")).does(Action::Update);
    for next in [own("b", 1, "p=x"), own("a", 1, ""), own("b", 2, "p=x")] {
        world.ensure(&next).ok();
        assert_eq!(world.role(), "");
    }
}

#[test]
fn the_owner_leads_a_modules_upgrade_and_the_others_follow_unasked() {
    let at = |consumer, version| own(consumer, version, if version == 1 { "d=x" } else { "d=y" });
    let mut world = World::after([at("a", 1), at("b", 1), at("c", 1)]);
    world.ensure(&at("b", 2)).refused(Code::SpecConflict);
    let on_a_pull_request = world.plan(&at("b", 2).by(Permission::Read));
    assert_eq!(
        on_a_pull_request.does(Action::Update).codes()[0],
        "cannot_apply"
    );

    world.ensure(&at("a", 2)).does(Action::Update);
    world.ensure(&at("b", 2)).does(Action::Join);
    for late in ["c", "new"] {
        assert_eq!(world.ensure(&at(late, 1)).ok().codes(), ["behind"]);
    }
}

#[test]
fn a_value_is_not_overruled_in_silence_by_one_who_is_no_owner() {
    let mut world = World::after([own("a", 1, ""), own("b", 1_000_000, "p=x")]);
    world
        .ensure(&own("c", 1, "p=y"))
        .refused(Code::SpecConflict);
}

#[test]
fn a_plans_token_does_not_change_the_rank_of_what_was_applied() {
    let applied = role("platform", 1, "d=x").allowing(open_to_all());
    let mut world = World::after([own("a", 1, ""), applied.clone(), own("b", 1, "")]);
    for permission in [Permission::Read, Permission::Contribute] {
        world
            .plan(&applied.clone().by(permission))
            .does(Action::None);
    }
    world.plan(&role("b", 1, "")).does(Action::None);
}

#[test]
fn once_the_last_owner_has_left_write_decides_until_someone_takes_over() {
    let mut world = World::after([own("a", 1, ""), own("b", 1, "")]);
    world.release("a").ok();
    assert_eq!(world.findings(), ["ownerless"]);
    world.asks(&own("b", 1, "d=x"));
    assert!(world.answer(&team_token("a"), "b", true).is_err());

    let mut returning = world.clone();
    returning.ensure(&own("a", 1, "d=y")).ok();
    assert_eq!(returning.findings(), NONE);

    let taking = own("b", 1, "d=x").taking_over().by_team();
    assert_eq!(world.asks(&taking), ["TakeOver TakeOver take_over"]);
    world.ensure_approved(&taking);
    assert_eq!((owners(&world), world.findings()), ("b".into(), vec![]));
    world.asks(&own("a", 1, "").owned_by("a"));
}

#[test]
fn one_approval_makes_a_role_that_is_moved_in_the_teams_own() {
    let mut world = World::of("iam_role");
    world.make_by_hand();
    ["p=x", "q=x"].iter().for_each(|it| world.edit_by_hand(it));
    world.ensure(&own("orders", 1, "p=x")).does(Action::Adopt);
    assert_eq!(owners(&world), "");

    let editing = |fields| own("orders", 1, fields).taking_over().by_team();
    assert_eq!(
        world.ensure_approved(&editing("p=y")).origin,
        Origin::TakenOver
    );
    world.ensure(&editing("p=z q=z d=z")).does(Action::Update);
    assert_eq!(
        (owners(&world), world.role()),
        ("orders".into(), "d=z p=z q=z".into())
    );

    world.make_by_hand();
    world.wait(HOUR).asks(&editing("p=z"));
}

#[test]
fn a_take_over_needs_no_spec() {
    let mut world = World::of("iam_role");
    world.make_by_hand();
    world.ensure(&user("a")).does(Action::Adopt);
    world.ensure(&user("a").taking_over()).ok();
    assert_eq!(
        (world.record().origin, owners(&world)),
        (Origin::TakenOver, "a".into())
    );
    world.ensure(&user("a").taking_over()).does(Action::None);
}

#[test]
fn a_rename_takes_ownership_and_allow_along() {
    let mut world = World::after([own("a", 1, "").allowing(open_to_all())]);
    world.rename("a", "z").ok();
    assert_eq!((owners(&world), world.findings()), ("z".into(), vec![]));
    world.ensure(&entries("b", "b").by_team()).ok();
    world.ensure(&own("z", 1, "")).does(Action::Join);
    world.asks(&entries("c", "c").by_team());
}

#[test]
fn a_blueprint_speaks_as_an_owner_only_where_an_owner_has_applied_it() {
    let from_blueprint =
        |consumer, version, fields| role(consumer, version, fields).with_blueprint("granted");
    let mut world = World::after([from_blueprint("a", 1, "d=x")]);
    world
        .ensure(&from_blueprint("b", 2, "d=y"))
        .does(Action::Update);

    let mut world = World::after([own("a", 1, "")]);
    world.asks(&from_blueprint("b", 2, "d=y"));
}

#[test]
fn handing_it_to_one_who_declares_nothing_does_not_leave_it_ownerless() {
    let mut world = World::after([own("a", 1, "").owned_by("a b"), own("b", 1, "")]);
    for consumer in ["a", "b"] {
        world
            .ensure(&own(consumer, 1, "").owned_by("platform"))
            .ok();
    }
    world.release("b").ok();
    assert_eq!(
        (owners(&world), world.findings()),
        ("platform".into(), vec![])
    );
}

#[test]
fn being_named_an_owner_does_not_stop_an_unchanged_apply() {
    let mut world = World::after([own("a", 1, ""), own("b", 2, ""), own("c", 1, "p=x")]);
    world.ensure(&own("a", 1, "p=y").owned_by("a b c")).ok();
    for unchanged in [own("b", 2, ""), own("c", 1, "p=x")] {
        world.ensure(&unchanged).does(Action::None);
    }
}
