use crate::records::journal::MAY_LAND;
use crate::records::record::Phase;
use crate::testing::*;

#[test]
fn a_refused_create_leaves_neither_object_nor_record() {
    for call in [Call::Create, Call::Write] {
        let mut world = World::of("iam_role");
        world
            .ensure_but(&role("a", 1, "p=x"), Fault::Refusal, call, 1)
            .refused(Code::CloudRefused);
        assert_eq!((world.cloud, world.record), (None, None));
    }
}

#[test]
fn a_half_made_role_waits_an_hour_for_the_caller_that_got_a_503() {
    let mut world = half_made();
    assert_eq!(world.wait(59 * MINUTE).reconcile().writes(), "");
    let again = world.ensure(&role("a", 1, "p=x q=x"));
    assert_eq!(
        (again.writes().as_str(), again.trace.creates),
        ("q=x", false)
    );
    assert_eq!(world.wait(HOUR).reconcile().writes(), "");
}

#[test]
fn a_half_made_role_is_not_deleted_while_deletions_are_paused() {
    let mut world = half_made();
    world.deletions_paused = true;
    world.reconcile().ok();
    assert_eq!(world.role(), "");
}

fn half_made() -> World {
    let mut world = World::of("iam_role");
    world.ensure_but(&role("a", 1, "p=x q=x"), Fault::Outage, Call::Write, 2);
    world
}

#[test]
fn a_half_made_role_is_deleted_unless_someone_has_come_to_rely_on_it() {
    let (mut attached, mut carried) = (half_made(), half_made());
    attached.edit_by_hand("r=x");
    carried.is_used_in_aws = true;

    for (mut world, left) in [(half_made(), "missing"), (attached, "r=x"), (carried, "")] {
        world.wait(HOUR).reconcile().ok();
        assert_eq!(world.role(), left);
        assert_eq!(
            world.record.as_ref().map(|record| record.phase),
            world.cloud.map(|_| Phase::Creating)
        );
    }
}

#[test]
fn half_a_role_stays_for_those_who_had_one() {
    let mut world = World::after([role("a", 1, "p=x")]);
    world.cloud = None;
    world
        .wait(HOUR)
        .ensure_but(&role("b", 1, "q=x r=x"), Fault::Outage, Call::Write, 3);

    world.wait(HOUR).reconcile().ok();

    assert_eq!(world.role(), "p=x");
    world.ensure(&role("a", 1, "p=x")).does(Action::Create);
}

#[test]
fn a_half_made_role_that_only_the_failed_request_could_describe_goes() {
    let mut world = World::of("iam_role");
    world.make_by_hand();
    world.ensure(&user("u")).ok();
    world.cloud = None;

    world
        .wait(HOUR)
        .ensure_but(&role("a", 1, "p=x"), Fault::Refusal, Call::Write, 1);

    assert_eq!(
        (world.role().as_str(), world.findings()),
        ("missing", vec!["missing"])
    );
}

#[test]
fn a_failed_take_over_of_an_unknown_role_leaves_no_record() {
    let mut world = World::of("iam_role");
    world.make_by_hand();
    world.ensure_but(
        &role("a", 1, "p=x").taking_over(),
        Fault::LostReply,
        Call::Write,
        1,
    );
    world.wait(HOUR).reconcile().ok();
    assert_eq!((world.role().as_str(), &world.record), ("", &None));
}

#[test]
fn a_create_that_may_still_land_stays_on_record() {
    let mut world = World::of("iam_role");
    world.ensure_but(&role("a", 1, ""), Fault::Kill, Call::Create, 1);
    world.revoked.insert("a".into());

    world.wait(MINUTE).reconcile().ok();
    assert_eq!(world.record().phase, Phase::Creating);
    world.wait(MAY_LAND + LAG - MINUTE).reconcile().ok();
    assert_eq!(world.record, None);
}

#[test]
fn an_untagged_object_is_never_claimed_or_touched_for_a_create_that_failed() {
    let linked = job(
        "a",
        "iam_service_linked_role",
        1,
        json!({"description": "x"}),
        &[],
    );
    for fault in [Fault::Kill, Fault::Outage] {
        let mut world = World::of("iam_service_linked_role");
        world.ensure_but(&linked, fault, Call::Create, 1);
        world.make_by_hand();
        world.edit_by_hand("d=x");

        world.wait(HOUR).reconcile().ok();

        assert_eq!((world.role().as_str(), &world.record), ("d=x", &None));
    }
}
