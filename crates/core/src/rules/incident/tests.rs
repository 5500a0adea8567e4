use crate::testing::*;

const PART: &str = "trust_statements.b";

fn owner() -> Job {
    role("a", 1, "p=x")
        .by_team()
        .allowing(json!({"consumers": "*", "fields": "trust_statements"}))
}

fn shared() -> World {
    World::after([owner(), entries("b", "b").by_team()])
}

#[test]
fn a_revoked_part_goes_at_once_and_only_a_new_approval_brings_it_back() {
    let mut world = shared();
    world.deletions_paused = true;
    assert_eq!(world.revoke(&team_token("a"), PART).events(), ["revoke"]);
    world.deletions_paused = false;
    world.repair().ok();
    world.ensure(&owner()).does(Action::None);
    assert_eq!(
        (world.trusted(), world.findings()),
        ("a.com".into(), vec![])
    );

    for again in [
        entries("b", "b"),
        entries("b", "b").by_team(),
        entries("b", "other=b").by_team(),
    ] {
        assert!(world.asks(&again)[0].starts_with("Owner Return"));
    }
    world.release("b").ok();
    world.ensure_approved(&entries("b", "b").by_team());
    assert_eq!(world.trusted(), "a.com b");

    world.revoke(&team_token("a"), PART).ok();
    world.asks(&entries("b", "b").by_team());
}

#[test]
fn its_declarer_goes_on_once_it_has_dropped_it() {
    let mut world = World::after([owner(), role("b", 1, "q=x r=x").by_team()]);
    world.revoke(&team_token("a"), " inline_policies.Q ").ok();
    world.asks(&role("b", 1, "q=y r=x").by_team());
    world.ensure(&role("b", 1, "r=y").by_team()).ok();
    assert_eq!((world.role(), world.audit()), ("p=x r=y".into(), vec![]));
}

#[test]
fn who_may_revoke_what() {
    let mut world = shared();
    world.ensure(&role("platform", 1, "q=x")).ok();
    world.edit_by_hand("hand=x");
    let (owner, write) = (team_token("a"), token("platform", Permission::Write));
    world
        .revoke(&team_token("b"), "inline_policies.p")
        .refused(Code::Forbidden);
    world
        .revoke(&owner, "inline_policies.q")
        .refused(Code::Forbidden);
    world
        .revoke(&write, "inline_policies.hand")
        .refused(Code::Forbidden);
    assert!(
        world
            .revoke(&owner, "inline_policy.p")
            .refused(Code::Invalid)
            .contains("`inline_policies.p`?")
    );

    world.revoke(&owner, "inline_policies.p").ok();
    world.revoke(&write, "inline_policies.q").ok();
    world
        .revoke(
            &token("platform", Permission::TakeOver),
            "inline_policies.hand",
        )
        .ok();
    assert_eq!(world.role(), "");
}

#[test]
fn a_freeze_stops_every_write_but_a_revocation() {
    let mut world = shared();
    world.ensure(&role("c", 1, "q=x")).ok();
    world.release("c").ok();
    assert_eq!(world.freeze(&team_token("a")).events(), ["freeze"]);
    world.edit_by_hand("p=-");

    let repairing = world.wait(2 * GRACE).plan(&owner()).ok();
    assert_eq!(repairing.codes(), ["frozen"]);
    assert!(
        world
            .ensure(&owner().by(Permission::Admin))
            .refused(Code::Frozen)
            .contains("a leak")
    );
    world.release("b").refused(Code::Frozen);
    world.repair().refused(Code::Frozen);
    world.prune(&[]).refused(Code::Frozen);
    world.delete().refused(Code::Frozen);
    assert_eq!(world.reconcile().writes(), "");
    world.ensure(&user("u")).does(Action::Join);
    world.release("u").ok();
    world.revoke(&team_token("a"), PART).ok();
    assert_eq!(
        (world.role(), world.trusted()),
        ("q=x".into(), "a.com".into())
    );

    assert_eq!(world.thaw(&team_token("a")).events(), ["thaw"]);
    world.ensure(&owner()).does(Action::Update);
}

#[test]
fn a_write_that_was_cut_short_is_neither_finished_nor_undone_while_it_is_frozen() {
    let mut world = shared();
    world.ensure_but(&role("c", 1, "q=x r=x"), Fault::Kill, Call::Write, 2);
    world.freeze(&team_token("a")).ok();
    assert_eq!(world.reconcile().writes(), "");
    world.thaw(&team_token("a")).ok();
    world.reconcile().ok();
    assert_eq!(world.role(), "p=x");
}

#[test]
fn an_owner_does_not_end_or_replace_the_freeze_of_a_write_token() {
    let (mut world, write) = (shared(), token("platform", Permission::Write));
    world.freeze(&team_token("b")).refused(Code::Forbidden);
    world.freeze(&write).ok();
    assert_eq!(world.freeze(&team_token("a")).events(), NONE);
    world.thaw(&team_token("a")).refused(Code::Forbidden);
    world.thaw(&write).ok();
}
