use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use crate::model::spec::OnRelease;
use crate::rules::release::Holders;
use crate::testing::*;

fn shared(own: Job) -> World {
    World::after([entries("other", "other"), own.held_by("old")])
}

#[test]
fn entries_stay_until_the_run_ends_though_the_dependency_has() {
    let mut world = shared(entries("a", "x"));
    assert!(world.release_in("run", "a", "old").trace.writes.is_empty());
    assert!(!world.dependencies.contains_key("a"));
    world.wait(HOUR).reconcile().ok();
    world.end_run("another run", "a").ok();
    world.end_run("run", "other").ok();
    assert_eq!(
        (world.trusted().as_str(), world.audit()),
        ("other x", vec![])
    );

    world.end_run("run", "a").ok();
    assert_eq!((world.trusted().as_str(), world.audit()), ("other", vec![]));
    assert_eq!(
        world.record().ledger,
        World::after([entries("other", "other")]).record().ledger
    );
}

#[test]
fn a_rejoin_under_any_name_writes_nothing_and_asks_nobody() {
    for name in ["a", "renamed"] {
        let mut world = World::after([entries("other", "other").by_team()]);
        world.ensure_approved(&entries("a", "x").by_team().held_by("old"));
        world.release_in("run", "a", "old").ok();
        world
            .ensure(&entries(name, "x").by_team().held_by("new"))
            .does(Action::Join);
        assert!(world.end_run("run", "a").trace.writes.is_empty());
        assert_eq!(
            (world.trusted().as_str(), world.audit()),
            ("other x", vec![])
        );
    }
}

#[test]
fn a_rejoin_may_change_a_value_raise_its_version_and_drop_a_part() {
    for version in [1, 2] {
        let removing = |job: Job| job.on_release(OnRelease::Remove).by_team();
        for rule in [Job::by_team, removing] {
            let mut world = World::after([rule(role("a", 1, "p=x q=x")).held_by("old")]);
            world.release_in("run", "a", "old").ok();
            world
                .ensure(&rule(role("a", version, "p=y")).held_by("new"))
                .ok();
            world.end_run("run", "a").ok();
            assert_eq!((world.role().as_str(), world.audit()), ("p=y", vec![]));
        }
    }
}

#[test]
fn a_release_from_outside_the_run_and_a_revocation_do_not_wait_for_it() {
    let mut world = shared(entries("a", "x"));
    world.release_in("run", "a", "old").ok();
    let mut revoked = world.clone();
    world.release("a").ok();
    revoked
        .revoke(&token("operator", Permission::Write), "trust_statements.x")
        .ok();
    for world in [world, revoked] {
        assert_eq!((world.trusted().as_str(), world.audit()), ("other", vec![]));
    }
}

#[test]
fn a_user_that_is_replaced_keeps_what_is_lent_to_it() {
    let lender = job(
        "lender",
        "iam_role",
        1,
        json!({"trust_statements": {"own": trust()}}),
        &[],
    );
    let mut world = World::after([lender, user("a").held_by("old")]);
    world.release("lender").ok();
    world.release_in("run", "a", "old").ok();
    let mut destroyed = world.clone();
    world.ensure(&user("a").held_by("new")).ok();
    world.end_run("run", "a").ok();
    destroyed.end_run("run", "a").ok();
    assert_eq!([world.trusted(), destroyed.trusted()], ["a.com", ""]);
}

#[test]
fn a_destroy_of_all_blocks_leaves_the_same_in_any_order() {
    let lending = job(
        "a",
        "iam_role",
        1,
        json!({"trust_statements": {"own": trust()}}),
        &[],
    );
    let blocks = [
        lending,
        role("a", 1, "p=x").without_trust(),
        role("a", 1, "q=x").without_trust(),
    ];
    for order in [["0", "1", "2"], ["2", "1", "0"]] {
        let mut world = World::of("iam_role");
        for (number, block) in blocks.iter().enumerate() {
            world
                .ensure(&block.clone().held_by(&number.to_string()).in_run("first"))
                .ok();
        }
        world.ensure(&user("b")).ok();
        order
            .iter()
            .for_each(|holder| drop(world.release_in("run", "a", holder).ok()));
        world.end_run("run", "a").ok();
        assert_eq!([world.role(), world.trusted()], ["p=x q=x", "a.com"]);
    }
}

#[test]
fn in_any_order_of_destroys_and_creates_only_what_no_block_has_comes_off() {
    let blocks = || {
        prop::collection::vec(
            prop::sample::subsequence(vec!["p", "q", "r", "s"], 1..3),
            0..4,
        )
    };
    let orders = Just(Vec::from_iter(0..6usize)).prop_shuffle();
    let mut runner = TestRunner::new_with_rng(
        Config::with_cases(300),
        TestRng::deterministic_rng(RngAlgorithm::ChaCha),
    );
    let check = |(old, new, order): (Vec<Vec<&str>>, Vec<Vec<&str>>, Vec<usize>)| {
        let block = |keys: &[&str], holder: String, run| {
            entries("a", &keys.join(" ")).held_by(&holder).in_run(run)
        };
        let mut world = World::after([entries("other", "other")]);
        for (number, keys) in old.iter().enumerate() {
            world
                .ensure(&block(keys, format!("old{number}"), "first"))
                .ok();
        }
        let (had, wanted) = (old.concat(), new.concat());
        for step in order {
            match (
                step.checked_sub(3).map(|it| (it, new.get(it))),
                step < old.len(),
            ) {
                (Some((number, Some(keys))), _) => drop(
                    world
                        .ensure(&block(keys, format!("new{number}"), "run"))
                        .ok(),
                ),
                (None, true) => drop(world.release_in("run", "a", &format!("old{step}")).ok()),
                _ => {}
            }
            let trusted = world.trusted();
            prop_assert!(
                had.iter()
                    .all(|key| trusted.split(' ').any(|it| it == *key))
            );
            prop_assert_eq!(world.audit(), NONE);
        }
        world.end_run("run", "a").ok();
        let wanted = std::collections::BTreeSet::from_iter(wanted.into_iter().chain(["other"]));
        prop_assert_eq!(world.trusted(), Vec::from_iter(wanted).join(" "));
        world.release_as(Permission::Write, "a", Holders::All).ok();
        prop_assert_eq!((world.trusted(), world.audit()), ("other".into(), vec![]));
        Ok(())
    };
    runner.run(&(blocks(), blocks(), orders), check).unwrap();
}
