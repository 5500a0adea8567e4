use crate::model::spec::OnRelease;
use crate::rules::release::Holders;
use crate::testing::*;

fn trusts(consumer: &str, principal: Value) -> Job {
    let statement = json!({"Effect": "Allow", "Principal": principal, "Action": "sts:AssumeRole"});
    job(
        consumer,
        "iam_role",
        1,
        json!({"trust_statements": {consumer: statement}}),
        &[],
    )
}

fn service(name: &str) -> Job {
    trusts(name, json!({"Service": format!("{name}.amazonaws.com")}))
}

fn values(consumer: &str, values: &[&str]) -> Job {
    let spec = json!({"records": values, "ttl": 60});
    job(consumer, "route53_record", 1, spec, &[])
}

fn held(world: &World) -> String {
    let values = world.cloud.iter().flat_map(|it| it.values.parts("records"));
    Vec::from_iter(values.map(|(value, _)| value)).join(" ")
}

#[test]
fn trust_in_a_service_stays_while_a_consumer_with_none_of_its_own_depends_on_the_role() {
    for relying in [user("u"), role("u", 1, "p=x").without_trust()] {
        let mut world = World::after([service("ecs"), service("lambda"), relying]);
        let (_, warnings) = world
            .release_with(Permission::Write, "ecs", Holders::All, &[])
            .ok();
        assert!(warnings[0].message.contains("keeps trust_statements.ecs"));
        let summary = world.summary();
        assert_eq!(world.findings(), ["released_parts"]);
        assert!(!summary.findings[0].awaits_grace && summary.released_since.is_none());
        world.wait(2 * GRACE).reconcile().ok();
        assert_eq!(world.trusted(), "ecs lambda");

        let (_, warnings) = world
            .release_with(Permission::Write, "u", Holders::All, &[])
            .ok();
        assert_eq!(
            (world.trusted().as_str(), warnings, world.audit()),
            ("lambda", vec![], vec![])
        );
    }
}

#[test]
fn it_goes_when_that_consumer_declares_its_own_or_someone_prunes() {
    let mut world = World::after([service("ecs"), user("u")]);
    world.release("ecs").ok();
    let mut pruned = world.clone();
    pruned.prune(&[]).ok();
    assert_eq!(pruned.trusted(), "");

    assert_eq!(world.ensure(&service("lambda")).ok().codes(), NONE);
    assert_eq!(world.trusted(), "ecs lambda");
    assert_eq!(world.ensure(&service("u")).ok().changes.len(), 2);
    assert_eq!(world.trusted(), "lambda u");
}

#[test]
fn nothing_else_is_lent() {
    let mixed = trusts(
        "mixed",
        json!({"Service": "ecs.amazonaws.com", "AWS": role_arn("vendor")}),
    );
    for (leaver, trusted) in [
        (entries("vendor", "vendor"), "x"),
        (service("ecs").on_release(OnRelease::Remove), "x"),
        (mixed, "ecs x"),
    ] {
        let consumer = leaver.request.dependent.to_string();
        let mut world = World::after([service("x"), leaver, user("u")]);
        world.release(&consumer).ok();
        assert_eq!(world.trusted(), trusted);
    }
}

#[test]
fn a_declarer_that_becomes_a_user_borrows_its_own() {
    let mut world = World::after([service("ecs")]);
    assert_eq!(
        world.ensure(&user("ecs")).does(Action::Join).codes(),
        ["left_behind"]
    );
    world.ensure(&service("ecs")).does(Action::Join);
    assert_eq!(world.findings(), NONE);
}

#[test]
fn a_records_last_values_stay_until_another_comes_or_its_users_leave() {
    let mut world = World::after([
        values("a", &["10.0.0.1"]),
        values("b", &["10.0.0.2"]),
        values("u", &[]),
    ]);
    world.release("a").ok();
    world.release("b").ok();
    assert_eq!(held(&world), "10.0.0.2");

    let mut followed = world.clone();
    followed.ensure(&values("c", &["10.0.0.3"])).ok();
    assert_eq!(held(&followed), "10.0.0.3");
    world.release("u").ok();
    assert_eq!((world.cloud, world.record), (None, None));
}

#[test]
fn a_value_is_not_the_last_beside_a_foreign_one() {
    let mut world = World::after([values("a", &["10.0.0.1"]), values("u", &[])]);
    world.set_by_hand("records.10.0.0.7", "10.0.0.7".into());
    world.check().ok();
    world.release("a").ok();
    assert_eq!(held(&world), "10.0.0.7");
}
