use crate::kinds;
use crate::testing::*;

fn queue(consumer: &str, spec: Value) -> Job {
    job(consumer, "sqs_queue", 1, spec, &[])
}

fn found(edit: &str) -> World {
    let mut world = World::of("iam_role");
    world.make_by_hand();
    world.edit_by_hand(edit);
    world
}

#[test]
fn a_dropped_setting_goes_back_to_the_default_once_nobody_declares_it() {
    let delayed = |consumer| queue(consumer, json!({"delay_seconds": 600}));
    let mut world = World::after([delayed("a"), delayed("b")]);
    world.ensure(&queue("a", json!({}))).does(Action::Join);
    assert_eq!(
        world
            .plan(&queue("b", json!({})))
            .does(Action::Update)
            .changes[0]
            .to,
        0
    );
    world.ensure(&queue("b", json!({}))).ok();
    assert_eq!(world.holds("delay_seconds"), 0);
}

#[test]
fn it_goes_back_to_what_it_was_before_even_after_a_replace() {
    let mut world = found("d=theirs");
    world.ensure(&role("a", 1, "d=x").taking_over()).ok();
    world.ensure(&role("a", 1, "d=y")).ok();
    world.release("a").ok();
    assert_eq!(world.role(), "d=y");
    let mut other = world.clone();
    world.ensure(&role("a", 1, "d=y")).ok();
    assert_eq!(world.ensure(&role("a", 1, "")).writes(), "d=theirs");

    other.ensure(&role("b", 1, "d=z")).ok();
    assert_eq!(other.ensure(&role("b", 1, "")).writes(), "d=theirs");
}

#[test]
fn one_that_was_found_so_or_edited_by_hand_stays_without_a_word() {
    let mut adopted = found("d=x");
    adopted.ensure(&role("a", 1, "d=x")).ok();
    let mut edited = World::after([role("a", 1, "d=x")]);
    edited.edit_by_hand("d=hand");
    for mut world in [adopted, edited] {
        let dropped = world
            .ensure(&role("a", 1, "").refreshing())
            .does(Action::Join);
        assert_eq!(dropped.codes(), NONE);
    }
}

#[test]
fn one_that_cannot_go_back_stays_with_the_reason() {
    let why = |mut world: World, job: Job| {
        let dropped = world.ensure(&job).does(Action::Join);
        assert_eq!(dropped.codes(), ["setting_stays"]);
        dropped.warnings[0]
            .message
            .rsplit(": ")
            .next()
            .unwrap()
            .to_owned()
    };
    let on_path = |path: Value| {
        job(
            "a",
            "iam_role",
            1,
            json!({"assume_role_policy": trust(), "path": path}),
            &[],
        )
    };
    let repository = |consumer, spec| job(consumer, "ecr_repository", 1, spec, &[]);
    let excluding = World::after([
        repository(
            "a",
            json!({"image_tag_mutability": "IMMUTABLE_WITH_EXCLUSION"}),
        ),
        repository("b", json!({"image_tag_mutability_exclusions": ["dev-*"]})),
    ]);
    let mut paused = World::after([role("a", 1, "d=x")]);
    paused.deletions_paused = true;
    let mut upgraded = found("d=theirs");
    upgraded.ensure(&role("a", 1, "d=x").taking_over()).ok();
    upgraded
        .record
        .as_mut()
        .unwrap()
        .provenance
        .earlier_settings
        .clear();

    let all = [
        why(
            World::after([role("a", 1, "p=x")]),
            role("a", 1, "p=x").without_trust(),
        ),
        why(World::after([on_path("/a/".into())]), on_path(Value::Null)),
        why(excluding, repository("a", json!({}))),
        why(paused, role("a", 1, "")),
        why(upgraded, role("a", 1, "")),
    ];
    insta::assert_snapshot!(all.join("\n"), @r"
    it is the base of its policy. Name it in `remove` to take it off.
    AWS cannot change it.
    what else is in force needs it.
    deletions are paused, and the database may have lost another's declaration of it.
    the registry does not know what it was before.
    ");
}

#[test]
fn going_back_is_judged_like_any_other_change() {
    let kept = queue("a", json!({"message_retention_seconds": 1_209_600}));
    let mut world = World::after([kept.owned_by("a u"), queue("u", Value::Null)]);
    let dropping = queue("a", json!({}));
    assert_eq!(world.plan(&dropping).ok().codes(), ["data_loss"]);
    let dropping = dropping.by(Permission::Contribute);
    world.ensure(&dropping).refused(Code::NeedsApproval);
    let by_blueprint = dropping.with_blueprint("granted");
    world.ensure(&by_blueprint).refused(Code::Forbidden);
}

#[test]
fn every_setting_that_can_change_has_a_value_to_go_back_to() {
    let schemas = kinds::ALL.iter().map(|kind| kind.schema());
    for schema in schemas.filter(|schema| schema.is_in_aws()) {
        for field in schema
            .declarable()
            .filter(|it| !it.is_part() && !it.immutable && !it.is_one_way)
        {
            // One that is required stays, with a warning.
            assert!(
                field.unset().is_some() || field.required,
                "{} {}",
                schema.kind,
                field.name
            );
        }
    }
}
