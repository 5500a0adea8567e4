use crate::rules::release::{Ending, Holders};
use crate::testing::*;

fn block(holder: &str, fields: &str) -> Job {
    role("a", 1, fields).held_by(holder)
}

fn destroy(world: &mut World, holder: &str) -> Vec<String> {
    let going = Holders::Only(holder.into());
    let (_, warnings) = world.release_with(Permission::Write, "a", going, &[]).ok();
    assert_eq!(world.audit(), NONE);
    Vec::from_iter(warnings.iter().map(|it| it.code.to_string()))
}

#[test]
fn blocks_add_up_and_each_takes_only_its_own_parts_along() {
    let blocks = || {
        [
            block("1", "p=x s=x"),
            block("2", "q=x s=x"),
            block("3", "r=x"),
        ]
        .map(|it| it.in_run("first"))
    };
    let mut world = World::after(blocks());
    assert_eq!(world.role(), "p=x q=x r=x s=x");
    for job in blocks() {
        assert_eq!(
            world
                .ensure(&job.in_run("second"))
                .does(Action::None)
                .codes(),
            NONE
        );
    }
    // The modules of earlier releases plan with no holder.
    world.plan(&role("a", 1, "r=x")).does(Action::None);
    world
        .plan(&block(super::NEW_HOLDER, "r=x"))
        .does(Action::None);
    assert!(
        world
            .plan(&block(super::NEW_HOLDER, "t=x"))
            .ok()
            .changes
            .iter()
            .all(|it| !it.is_removal())
    );

    assert_eq!(
        world.ensure(&block("2", "q=y")).ok().codes(),
        ["shared_via"]
    );
    assert_eq!(world.role(), "p=x q=y r=x s=x");
    assert_eq!(destroy(&mut world, "1"), NONE);
    assert_eq!(world.role(), "q=y r=x");
    world.ensure(&role("a", 1, "t=x")).ok();
    assert_eq!(world.role(), "t=x");
}

#[test]
fn a_dispute_within_one_run_is_refused_before_any_write() {
    let mut world = World::after([block("1", "p=x").in_run("first")]);
    let second = world.ensure(&block("2", "p=y q=y").in_run("first"));
    assert!(second.trace.writes.is_empty());
    assert!(
        second
            .refused(Code::SpecConflict)
            .contains("differ in inline_policies.p")
    );
}

#[test]
fn a_successor_may_change_a_value_and_a_block_that_then_insists_is_refused() {
    let mut world = World::after([block("1", "p=x").in_run("first")]);
    let successor = block("2", "p=y").in_run("second");
    assert_eq!(world.ensure(&successor).ok().codes(), ["shared_via"]);
    assert_eq!(world.plan(&block("1", "p=x")).ok().codes(), ["shared_via"]);
    world.ensure(&block("1", "p=x")).refused(Code::SpecConflict);
    world.ensure(&successor).does(Action::None);

    destroy(&mut world, "2");
    assert_eq!(world.role(), "p=y");
    world.ensure(&block("1", "p=x")).does(Action::Update);
}

#[test]
fn twins_make_one_edit_one_after_the_other() {
    for version in [1, 2] {
        let mut world = World::after(["1", "2"].map(|it| block(it, "p=x q=x").in_run("first")));
        for holder in ["2", "1"] {
            world
                .ensure(&role("a", version, "p=y").held_by(holder).in_run("second"))
                .ok();
        }
        assert_eq!(world.role(), "p=y");
        assert_eq!(world.dependencies["a"].shares.sent, []);
    }
}

#[test]
fn a_holder_that_was_left_behind_keeps_nothing_that_its_successor_drops() {
    let mut world = World::after([block("killed", "p=x q=x"), block("again", "p=x q=x")]);
    world.ensure(&block("again", "p=x")).does(Action::Update);
    assert_eq!(world.role(), "p=x");
    world.ensure(&block("again", "p=x")).does(Action::None);
    assert_eq!(destroy(&mut world, "again"), ["forgotten"]);
    assert_eq!(world.role(), "p=x");
}

#[test]
fn a_block_that_only_uses_it_keeps_no_declaration() {
    let using = user("a").held_by("use").in_run("first");
    let mut world = World::after([
        role("b", 1, ""),
        entries("a", "x").held_by("1").in_run("first"),
        using.clone(),
    ]);
    world.ensure(&using).does(Action::None);
    world
        .release_as(Permission::Use, "a", Holders::Only("1".into()))
        .refused(Code::Forbidden);
    destroy(&mut world, "1");
    assert_eq!(
        (world.trusted().contains('x'), world.record().ledger.users),
        (false, 1)
    );
}

#[test]
fn an_old_branch_holds_what_was_there() {
    let newer = role("a", 2, "p=y").held_by("old");
    let mut world = World::after([newer, block("new", "p=x")]);
    destroy(&mut world, "old");
    assert_eq!(world.role(), "p=y");
    assert_eq!(world.record().ledger.declarers, 1);
}

#[test]
fn a_deny_does_not_leave_with_its_holder_while_a_grant_stays() {
    let part = |holder: &str, effect| {
        let statement = on_bucket(effect, "app", "s3:GetObject", "/*");
        job(
            "a",
            "s3_bucket",
            1,
            json!({"policy_statements": {holder: statement}}),
            &[],
        )
        .held_by(holder)
        .in_run("first")
    };
    let mut world = World::after([part("allow", "Allow"), part("deny", "Deny")]);
    let released = world.release_as(Permission::Write, "a", Holders::Only("deny".into()));
    assert!(released.trace.writes.is_empty());
    assert!(matches!(released.ok(), Ending::Holders(_)));
    world.plan(&part("allow", "Allow")).does(Action::Update);
}

#[test]
fn a_block_with_no_id_yet_adds_up_and_is_not_recorded() {
    let world = World::after([block("1", "p=x"), block(super::NEW_HOLDER, "q=x")]);
    assert_eq!(world.role(), "p=x q=x");
    assert_eq!(world.dependencies["a"].holders, ["1"]);
}

#[test]
fn after_a_rename_each_new_holder_replaces_only_its_like() {
    let mut world =
        World::after(["p", "q", "r"].map(|key| entries("old", key).held_by(key).in_run("first")));
    world.rename("old", "a").ok();
    for (holder, key) in [("1", "q"), ("2", "p"), ("3", "r")] {
        world
            .ensure(&entries("a", key).held_by(holder).in_run("second"))
            .does(Action::Join);
    }
    let own = &world.dependencies["a"];
    assert_eq!(
        (
            own.holders.join(" "),
            own.inherits_holders,
            own.unseen.len()
        ),
        ("1 2 3".into(), false, 0)
    );
}

#[test]
fn one_blocks_version_brings_back_no_overruled_value_of_another() {
    let mut world = World::after([block("1", "p=x r=x"), role("b", 2, "p=y")]);
    world.ensure(&role("a", 3, "q=x").held_by("2")).ok();
    assert_eq!(world.role(), "p=y q=x r=x");
}
