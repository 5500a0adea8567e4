use crate::rules::release::Holders;
use crate::testing::*;

fn contributing(consumer: &str, version: i32, fields: &str) -> Job {
    role(consumer, version, fields).without_trust().by_team()
}

/// A role that all own, and one that only its maker does.
fn among_equals() -> [(World, &'static str); 2] {
    [("*", "Write"), ("maker", "Owner")]
        .map(|(owners, of)| (World::after([role("maker", 1, "").owned_by(owners)]), of))
}

#[test]
fn a_contributor_creates_edits_its_own_parts_and_leaves() {
    let mut world = World::after([role("a", 1, "p=x").by_team(), contributing("b", 1, "q=x")]);
    world.ensure(&contributing("b", 1, "q=y")).ok();
    world.ensure(&contributing("b", 7, "q=- r=x")).ok();
    assert_eq!(world.role(), "p=x r=x");
    world
        .release_as(Permission::Contribute, "b", Holders::All)
        .ok();
}

#[test]
fn it_outranks_no_equal_unasked_whether_it_removes_changes_or_agrees() {
    for fields in ["p=-", "p=y", "p=x", "P=-"] {
        for (mut world, of) in among_equals() {
            world.ensure(&contributing("a", 1, "p=x")).ok();
            let needs = world.asks(&contributing("b", 2, fields));
            assert!(needs[0].starts_with(&format!("{of} Overrule")), "{needs:?}");
            world.ensure_approved(&contributing("b", 2, fields));
        }
    }
}

#[test]
fn an_owner_does_not_outrank_what_a_write_token_has_declared() {
    let mut world = World::after([role("a", 1, "").by_team(), role("platform", 1, "p=x")]);
    assert_eq!(
        world.asks(&contributing("a", 2, "p=-")),
        ["Write Overrule inline_policies.p"]
    );
}

#[test]
fn it_may_not_wait_below_the_winner_to_outrank_a_third() {
    let mut world = World::after([role("a", 1, "p=x").owned_by("*"), role("b", 3, "p=y")]);
    world.asks(&contributing("c", 2, "p=z"));
}

#[test]
fn it_follows_a_version_that_another_has_brought_and_returns_to_its_own() {
    let mut world = World::after([role("a", 1, "p=x").owned_by("*"), role("b", 2, "p=y")]);
    world.ensure(&role("c", 2, "p=y").by_team()).ok();
    world.release("b").ok();
    world.release("c").ok();
    world.asks(&role("d", 2, "p=y").by_team());
    world.ensure(&role("c", 2, "p=y").by_team()).ok();
}

#[test]
fn an_owner_limits_a_role_unasked_unless_it_shares_both_ownership_and_use() {
    let deny = json!({"Statement": {"Effect": "Deny", "Action": "*", "Resource": "*"}});
    let locked_out =
        json!({"Effect": "Deny", "Principal": {"Service": "a.com"}, "Action": "sts:AssumeRole"});
    for spec in [
        json!({"inline_policies": {"no": deny}}),
        json!({"trust_statements": {"no": locked_out}}),
        json!({"permissions_boundary": "arn:aws:iam::123456789012:policy/narrow"}),
        json!({"managed_policy_arns": "arn:aws:iam::aws:policy/AWSDenyAll"}),
    ] {
        let limit = team("a", "iam_role", spec);
        World::after([role("a", 1, ""), user("b")])
            .ensure(&limit)
            .ok();

        let mut world = World::after([role("a", 1, "").owned_by("?"), user("b")]);
        assert!(world.asks(&limit)[0].starts_with("Write Declare"));
        world.release("b").ok();
        world.ensure(&limit).ok();
    }
}

#[test]
fn a_later_and_lower_declarer_does_not_lock_it_out_of_its_own_part() {
    let mut world = World::after([role("a", 1, "").owned_by("*"), contributing("b", 2, "p=x")]);
    world.ensure(&contributing("c", 1, "p=y")).ok();
    world.ensure(&contributing("b", 2, "p=z")).ok();
    world.ensure(&contributing("c", 1, "p=z")).ok();
    world.asks(&contributing("b", 2, "p=x"));
}

#[test]
fn two_who_are_no_owners_attach_one_policy_at_any_versions() {
    let attaching = |consumer, version| {
        job(
            consumer,
            "iam_role",
            version,
            json!({"managed_policy_arns": "arn:aws:iam::aws:policy/B"}),
            &[],
        )
        .by_team()
    };
    let mut world = World::after([role("a", 1, ""), attaching("b", 1)]);
    world.ensure(&attaching("c", 2)).does(Action::Join);
}
