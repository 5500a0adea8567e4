use std::sync::Arc;

use super::*;
use crate::model::change::Change;
use crate::records::approval::Authority;
use crate::records::record::Status;
use crate::testing::*;

fn found() -> World {
    let mut world = World::of("iam_role");
    world.make_by_hand();
    world
}

#[test]
fn each_action_needs_the_permission_of_its_effect() {
    use {Action::*, Permission::*};
    let made = || {
        World::after([
            role("a", 1, "d=x"),
            role("b", 1, "").with_blueprint("granted"),
        ])
    };
    let mut administrator = found();
    administrator.set_by_hand(
        "inline_policies.all",
        json!({"Statement": {"Effect": "Allow", "Action": "*"}}),
    );
    for (mut world, job, action, needs) in [
        (World::of("iam_role"), role("a", 1, ""), Create, Contribute),
        (
            World::of("iam_role"),
            role("a", 1, "").with_blueprint("granted"),
            Create,
            Use,
        ),
        (made(), role("a", 1, "d=x"), None, Read),
        (made(), role("a", 1, "d=y"), Update, Contribute),
        (made(), role("c", 1, "d=x"), Join, Contribute),
        (made(), user("c"), Join, Use),
        (made(), user("a"), Join, Contribute),
        (made(), user("b"), Join, Use),
        (made(), role("a", 1, "d=x").held_by("new"), Join, Contribute),
        (found(), user("a"), Adopt, Contribute),
        (
            found(),
            role("a", 1, "").with_blueprint("granted"),
            Adopt,
            Use,
        ),
        (found(), role("a", 1, "").taking_over(), Adopt, TakeOver),
        (
            administrator,
            role("a", 1, "d=x").taking_over(),
            Update,
            Admin,
        ),
    ] {
        let planned = world.plan(&job.clone().by(Read)).does(action);
        let to_ask_nobody = planned
            .needs
            .certain
            .iter()
            .filter(|it| it.of > Authority::Write);
        assert_eq!(
            to_ask_nobody.fold(planned.permission, |most, it| most.max(it.of.permission())),
            needs,
            "{:?}",
            job.request
        );
    }
}

#[test]
fn a_refused_token_is_told_what_it_lacks_and_its_plan_only_warns() {
    let mut world = World::after([role("a", 1, "")]);
    let joining = role("b", 1, "").by(Permission::Use);
    assert_eq!(world.plan(&joining).ok().codes(), ["cannot_apply"]);
    insta::assert_snapshot!(world.ensure(&joining).refused(Code::Forbidden), @"The token `b` has the permission `use`, and needs `contribute` to join iam_role shared with a spec of its own.");
    let ungranted = world.ensure(&role("b", 1, "").with_blueprint("other"));
    assert!(
        ungranted
            .refused(Code::Forbidden)
            .contains("`other`, which was not granted")
    );
}

#[test]
fn a_take_over_counts_from_its_commit() {
    let mut world = found();
    world.ensure(&role("a", 1, "")).does(Action::Adopt);
    let taking = role("a", 1, "p=x").taking_over();
    world
        .ensure_but(&taking, Fault::LostReply, Call::Write, 1)
        .refused(Code::Unavailable);

    world
        .ensure(&role("b", 1, "d=x"))
        .refused(Code::SpecConflict);
    assert_eq!(world.record().origin, Origin::Adopted);

    let done = world.ensure(&taking);
    assert_eq!(
        done.trace.events[0].summary,
        "a took over and updated iam_role shared"
    );
    assert_eq!(world.ensure(&role("b", 1, "d=x")).writes(), "d=x");
}

#[test]
fn a_take_over_that_changes_nothing_is_still_recorded() {
    let mut world = found();
    world.ensure(&role("a", 1, "")).ok();
    world
        .ensure(&role("a", 1, "").taking_over())
        .does(Action::Join);
    assert_eq!(world.record().origin, Origin::TakenOver);
}

#[test]
fn a_user_only_joins_a_strangers_replacement() {
    let mut world = World::after([role("a", 1, ""), user("u")]);
    world.make_by_hand();
    assert_eq!(
        world
            .wait(HOUR)
            .ensure(&user("u").by(Permission::Use))
            .does(Action::Join)
            .origin,
        Origin::Adopted
    );
}

#[test]
fn a_repeat_commits_nothing_unless_its_labels_are_new() {
    let mut world = World::after([role("a", 1, "")]);
    let labelled = || {
        let mut job = role("a", 1, "");
        job.request.source.insert("owner".into(), "team".into());
        job
    };
    let mut commits = |job: Job| world.ensure(&job).trace.calls.len();

    assert_eq!(commits(labelled().by(Permission::Read)), 0);
    assert_eq!(commits(labelled()), 1);
    assert_eq!(commits(labelled()), 0);
    assert_eq!(commits(role("a", 1, "")), 0);
    assert_eq!(world.dependencies["a"].source["owner"], "team");
}

#[test]
fn sending_the_old_spec_again_withdraws_an_interrupted_one() {
    let mut world = World::after([role("a", 1, "")]);
    world.ensure_but(&role("a", 1, "p=x"), Fault::Kill, Call::Write, 1);
    world.ensure(&role("a", 1, "")).does(Action::None);
    assert_eq!(world.reconcile().writes(), "");
}

#[test]
fn another_consumers_join_leaves_an_interrupted_request_to_be_finished() {
    let mut world = World::after([role("a", 1, "")]);
    world.ensure_but(&role("b", 1, "p=x"), Fault::Kill, Call::Write, 1);
    world.ensure(&user("c")).does(Action::Join);
    assert_eq!(world.reconcile().writes(), "p=x");
}

#[test]
fn a_second_failed_request_does_not_hide_what_the_first_wrote() {
    let mut world = World::after([role("a", 1, "")]);
    world.ensure_but(&role("b", 1, "p=x"), Fault::LostReply, Call::Write, 1);
    world.ensure_but(&role("c", 1, "q=x"), Fault::LostReply, Call::Write, 1);
    assert_eq!(world.role(), "p=x q=x");
    world.wait(HOUR).reconcile().ok();
    assert_eq!(world.role(), "");
}

#[test]
fn a_failed_create_is_taken_back_only_in_what_can_go_back() {
    let mut world = World::after([role("a", 1, "d=x")]);
    world.cloud = None;
    let spec = json!({"description": "y", "path": "/p/", "max_session_duration": 7200, "tags": {"a": "b"}});
    world.wait(HOUR).ensure_but(
        &job("b", "iam_role", 2, spec, &[]),
        Fault::LostReply,
        Call::Create,
        1,
    );

    world.check().ok();
    let owed = world
        .record()
        .journal
        .owed(world.record().object().unwrap());
    assert_eq!(Change::fields(&owed), "description, tags.a");
}

#[test]
fn holders_have_a_limit() {
    let mut world = World::after([role("a", 1, "")]);
    let own = Arc::make_mut(&mut world.dependencies).get_mut("a").unwrap();
    own.holders = (0..holders::MAX_HOLDERS)
        .map(|number| number.to_string())
        .collect();

    world
        .ensure(&role("a", 1, "").held_by("0"))
        .does(Action::None);
    world
        .ensure(&role("a", 1, "").held_by("new"))
        .refused(Code::Invalid);
}

#[test]
fn a_request_is_held_to_the_limits_before_anything_is_read() {
    let long = role("a", 1, &format!("p={}", "x".repeat(20_000)));
    assert_eq!(
        check_request(long.kind, &ACCOUNT, &long.request)
            .unwrap_err()
            .code,
        Code::Invalid
    );
}

#[test]
fn the_first_spelling_of_a_name_stays() {
    let mut world = World::after([role("a", 1, "")]);
    world.cloud.as_mut().unwrap().name = "Shared".into();
    world.ensure(&user("b").refreshing()).ok();
    assert_eq!(world.record().identity.name, "Shared");
}

#[test]
fn a_published_value_is_pending_from_each_new_probe_until_it_passes() {
    let probed = |url| {
        job(
            "a",
            "published",
            1,
            json!({"outputs": {"url": url}, "ready_when": {"probe": "db"}}),
            &[],
        )
    };
    let mut world = World::after([job(
        "a",
        "published",
        1,
        json!({"outputs": {"url": "x"}}),
        &[],
    )]);
    let status = |world: &mut World, job: Job| {
        world
            .plan(&job)
            .ok()
            .status(&job, &world.snapshot(Option::None))
    };
    assert_eq!(
        status(&mut world, job("b", "published", 1, Value::Null, &[])),
        Status::Ready
    );
    assert_eq!(status(&mut world, probed("x")), Status::Pending);

    world.ensure(&probed("x")).ok();
    world.record.as_mut().unwrap().note = Some("it is closed".into());
    world.ensure(&probed("x").held_by("new")).does(Action::Join);
    let waiting = world.ensure(&job("b", "published", 1, Value::Null, &[]));
    assert!(
        waiting
            .refused(Code::NotReady)
            .ends_with("So far, it is closed.")
    );

    world.ensure(&probed("y")).ok();
    assert_eq!(world.record().note, Option::None);
}

#[test]
fn a_record_grows_only_up_to_its_limit() {
    let absent = |name: &str, count: usize| {
        (0..count)
            .map(|number| format!("{name}{number}=- "))
            .collect::<String>()
    };
    let mut world =
        World::after(["a", "b", "c", "d"].map(|name| role(name, 1, &absent(name, 499))));

    world
        .ensure(&role("e", 1, &absent("e", 4)))
        .refused(Code::Invalid);
    world.ensure(&role("e", 1, &absent("e", 3))).ok();
    world.ensure(&role("f", 2, "")).refused(Code::Invalid);
    world.ensure(&role("f", 1, &absent("a", 499))).ok();
}
