use crate::testing::*;

fn payments_bucket(allow: Value) -> World {
    let mut world = World::after([team("payments", "s3_bucket", json!({})).allowing(allow)]);
    world.set_by_hand("versioning", false.into());
    world.set_by_hand("block_public_access", true.into());
    world.wait(HOUR);
    world
}

fn under_own_prefix() -> Value {
    json!({"consumers": "prod/*", "fields": ["policy_statements", "notifications", "lifecycle_rules"], "prefix": "{consumer}/"})
}

fn with_statement(consumer: &str, statement: Value) -> Job {
    team(
        consumer,
        "s3_bucket",
        json!({"policy_statements": {"ads": statement}}),
    )
}

fn notification(prefix: &str) -> Value {
    json!({"ads": {"queue_arn": "arn:aws:sqs:us-east-1:123456789012:ads", "events": "s3:ObjectCreated:*", "filter_prefix": prefix}})
}

#[test]
fn what_reaches_into_anothers_bucket_needs_its_owner() {
    for (spec, field) in [
        (
            json!({"policy_statements": {"ads": on_bucket("Allow", "ads", "s3:*", "/*")}}),
            "policy_statements.ads",
        ),
        (
            json!({"policy_statements": {"ads": on_bucket("Deny", "payments", "s3:GetObject", "/*")}}),
            "policy_statements.ads",
        ),
        (
            json!({"lifecycle_rules": {"ads": {"expiration_days": 1, "noncurrent_expiration_days": 1}}}),
            "lifecycle_rules.ads",
        ),
        (
            json!({"notifications": notification("")}),
            "notifications.ads",
        ),
        (json!({"block_public_access": false}), "block_public_access"),
        (json!({"eventbridge": true}), "eventbridge"),
        (json!({"sse_algorithm": "aws:kms"}), "sse_algorithm"),
    ] {
        let (mut world, ads) = (payments_bucket(Value::Null), team("ads", "s3_bucket", spec));
        assert_eq!(world.asks(&ads), [format!("Owner Declare {field}")]);
        world.answer(&team_token("payments"), "ads", true).unwrap();
        world.ensure(&ads).does(Action::Update);
    }
}

#[test]
fn so_does_what_reaches_into_any_other_kind() {
    let statement = |action: &str| json!({"Effect": "Allow", "Action": action, "Resource": "*"});
    let to_ads = |action| json!({"ads": {"Effect": "Allow", "Principal": {"AWS": role_arn("ads")}, "Action": action, "Resource": "*"}});
    let deny = json!({"Statement": {"Effect": "Deny", "Action": "s3:*", "Resource": "*"}});
    let role = json!({"assume_role_policy": trust()});
    for (kind, first, spec) in [
        (
            "iam_role",
            &role,
            json!({"trust_statements": {"ads": trusting("ads")}}),
        ),
        ("iam_role", &role, json!({"inline_policies": {"ads": deny}})),
        (
            "iam_role",
            &role,
            json!({"managed_policy_arns": "arn:aws:iam::aws:policy/AWSDenyAll"}),
        ),
        (
            "iam_role",
            &role,
            json!({"permissions_boundary": "arn:aws:iam::aws:policy/Narrow"}),
        ),
        ("iam_role", &role, json!({"max_session_duration": 43200})),
        (
            "iam_policy",
            &json!({"policy_statements": {"a": statement("s3:GetObject")}}),
            json!({"policy_statements": {"ads": statement("s3:*")}}),
        ),
        ("iam_instance_profile", &json!({}), json!({"role": "ads"})),
        (
            "route53_record",
            &json!({"records": "192.0.2.1"}),
            json!({"records": "192.0.2.2"}),
        ),
        ("log_group", &json!({}), json!({"retention_in_days": 1})),
        (
            "sqs_queue",
            &json!({}),
            json!({"policy_statements": to_ads("sqs:*")}),
        ),
        (
            "sqs_queue",
            &json!({}),
            json!({"message_retention_seconds": 60}),
        ),
        (
            "sns_topic",
            &json!({}),
            json!({"policy_statements": to_ads("sns:Subscribe")}),
        ),
        (
            "ecr_repository",
            &json!({}),
            json!({"image_tag_mutability": "IMMUTABLE"}),
        ),
    ] {
        let mut world = World::after([team("payments", kind, first.clone())]);
        let needs = world.asks(&team("ads", kind, spec.clone()));
        assert!(
            needs.len() == 1 && needs[0].starts_with("Owner Declare"),
            "{spec}: {needs:?}"
        );
        world
            .ensure(&team("ads", kind, spec).by(Permission::Write))
            .ok();
    }
}

#[test]
fn a_role_is_shared_in_any_order_with_nobody_asked() {
    let lambda = json!({"Effect": "Allow", "Principal": {"Service": "lambda.amazonaws.com"}, "Action": "sts:AssumeRole"});
    let services = [
        team(
            "a",
            "iam_role",
            json!({"assume_role_policy": trust(), "inline_policies": {"a": policy("x")}, "tags": {"A": "1"}}),
        ),
        team(
            "b",
            "iam_role",
            json!({"assume_role_policy": trust(), "managed_policy_arns": "arn:aws:iam::aws:policy/B"}),
        ),
        team(
            "c",
            "iam_role",
            json!({"trust_statements": {"c": lambda}, "inline_policies": {"c": policy("y")}}),
        ),
    ];
    let ends = [
        [0, 1, 2],
        [0, 2, 1],
        [1, 0, 2],
        [1, 2, 0],
        [2, 0, 1],
        [2, 1, 0],
    ]
    .map(|order| {
        let world = World::after(order.map(|it| services[it].clone()));
        assert!(world.approvals.is_empty());
        world.cloud.unwrap().values
    });
    assert!(ends.iter().all(|it| *it == ends[0]));
}

#[test]
fn a_setting_as_aws_has_it_needs_nobody_but_a_grant_by_hand_is_no_consent() {
    let mut world = payments_bucket(Value::Null);
    world
        .ensure(&team(
            "ads",
            "s3_bucket",
            json!({"block_public_access": true}),
        ))
        .does(Action::Join);

    let mut world = World::after([role("a", 1, "").by_team()]);
    world.set_by_hand("trust_statements.b", json!({"Statement": [trusting("b")]}));
    world.wait(HOUR).asks(&entries("b", "b").by_team());
}

#[test]
fn it_narrows_and_drops_its_own_part_but_does_not_widen_it() {
    let granting = |action, keys| with_statement("ads", on_bucket("Allow", "ads", action, keys));
    let mut world = payments_bucket(under_own_prefix());
    world
        .ensure(&granting("s3:Get*", "/*").by(Permission::Write))
        .ok();

    world
        .ensure(&granting("s3:GetObject", "/a/*"))
        .does(Action::Update);
    world.asks(&granting("s3:GetObject", "/*"));
    world
        .ensure(&team("ads", "s3_bucket", json!({})))
        .does(Action::Update);
}

#[test]
fn it_does_not_drop_the_deny_that_its_grant_was_approved_with() {
    let (allow, deny) = (
        on_bucket("Allow", "ads", "s3:GetObject", "/*"),
        on_bucket("Deny", "ads", "s3:GetObject", "/secret/*"),
    );
    let both = team(
        "ads",
        "s3_bucket",
        json!({"policy_statements": {"ads": allow, "but": deny}}),
    );
    let mut world = payments_bucket(Value::Null);
    world.asks(&both);
    world.answer(&team_token("payments"), "ads", true).unwrap();
    world.clone().asks(&with_statement("ads", allow.clone()));

    world.ensure(&both).ok();
    world
        .clone()
        .asks(&with_statement("ads/two", allow.clone()));
    assert_eq!(
        world.clone().asks(&with_statement("ads", allow.clone())),
        ["Owner Declare policy_statements.but"]
    );
    world.release("ads").ok();
    world.asks(&with_statement("ads", allow));
}

#[test]
fn a_part_that_another_has_released_is_not_its_to_change() {
    let mut world = World::after([role("a", 1, ""), role("b", 1, "p=x").by_team()]);
    world.release("b").ok();
    for fields in ["p=-", "p=y"] {
        assert_eq!(
            world.asks(&role("c", 1, fields).by_team()),
            ["Owner Overrule inline_policies.p"]
        );
    }
    world.wait(DAY).ensure(&role("b", 1, "p=y").by_team()).ok();
}

#[test]
fn what_was_in_force_returns_from_a_replace_and_not_much_later() {
    let entry = entries("b", "b").by_team();
    let mut world = World::after([role("a", 1, ""), entry.clone().by(Permission::Write)]);
    world.release("b").ok();
    world.clone().ensure(&entry).does(Action::Update);
    world.clone().asks(&entries("b", "b=x").by_team());
    world.wait(HOUR).asks(&entry);
}

#[test]
fn standing_consent_holds_each_consumer_to_its_own_prefix() {
    let listing = |test: Value| {
        let mut statement = on_bucket("Allow", "ads", "s3:ListBucket", "");
        statement["Condition"] = test;
        with_statement("prod/ads", statement)
    };
    let granting =
        |action, keys| with_statement("prod/ads", on_bucket("Allow", "ads", action, keys));
    let of = |spec| team("prod/ads", "s3_bucket", spec);
    for within in [
        granting("s3:*", "/prod/ads/*"),
        granting("s3:GetBucketLocation", ""),
        listing(json!({"StringLike": {"s3:prefix": ["prod/ads/*"]}})),
        of(json!({"notifications": notification("prod/ads/in/")})),
        of(json!({"lifecycle_rules": {"ads": {"prefix": "prod/ads/", "expiration_days": 1}}})),
    ] {
        payments_bucket(under_own_prefix())
            .ensure(&within)
            .does(Action::Update);
    }
    for beyond in [
        granting("s3:GetObject", "/prod/ads*"),
        granting("s3:GetObject", "/prod/*/ads/*"),
        granting("s3:GetObject", "*/prod/ads/*"),
        granting("s3:ListBucket", ""),
        granting("s3:PutBucketPolicy", ""),
        listing(json!({"StringLike": {"s3:prefix": ["prod/ads/*", ""]}})),
        listing(json!({"StringLikeIfExists": {"s3:prefix": "prod/ads/*"}})),
        listing(json!({"StringNotLike": {"s3:prefix": "prod/ads/*"}})),
        with_statement(
            "prod/ads",
            json!({"Effect": "Allow", "Principal": {"AWS": role_arn("ads")}, "Action": "s3:*", "NotResource": "arn:aws:s3:::shared/prod/ads/*"}),
        ),
        with_statement("prod/*", on_bucket("Allow", "ads", "s3:*", "/prod/*/*")),
        with_statement("test/ads", on_bucket("Allow", "ads", "s3:*", "/test/ads/*")),
        of(json!({"notifications": notification("prod/")})),
        of(json!({"lifecycle_rules": {"ads": {"tags": {"team": "ads"}, "expiration_days": 1}}})),
        of(json!({"versioning": true})),
    ] {
        payments_bucket(under_own_prefix()).asks(&beyond);
    }
}

#[test]
fn standing_consent_may_name_actions_and_never_covers_anothers_entry() {
    let mut world = payments_bucket(
        json!({"consumers": "*", "fields": "policy_statements", "actions": "s3:Get*"}),
    );
    let granting = |consumer, effect, action| {
        with_statement(consumer, on_bucket(effect, consumer, action, "/*"))
    };
    world.asks(&granting("ads", "Allow", "s3:*"));
    world.asks(&granting("ads", "Deny", "s3:GetObject"));
    world.ensure(&granting("ads", "Allow", "S3:GETOBJECT")).ok();

    let mut higher = granting("other", "Allow", "s3:GetObject");
    higher.request.declaration.as_mut().unwrap().version = 2;
    assert_eq!(
        world.asks(&higher),
        ["Owner Overrule policy_statements.ads"]
    );
}

#[test]
fn after_a_restore_what_aws_has_needs_nobody_and_what_it_lacks_needs_an_owner() {
    let mut world = World::after([role("a", 1, "").by_team()]);
    world.ensure_approved(&entries("b", "b").by_team());
    let backup = world.back_up();
    world.ensure_approved(&entries("c", "c").by_team());
    world.release("b").ok();
    world.restore(&backup);

    world.ensure(&entries("c", "c").by_team()).ok();
    assert_eq!(
        world.asks(&entries("b", "b").by_team()),
        ["Owner Return trust_statements.b"]
    );
}

#[test]
fn a_released_copy_does_not_bring_back_what_the_owner_has_dropped() {
    let copy = entries("b", "k").by_team();
    let mut world = World::after([role("a", 1, ""), entries("a", "k"), copy.clone()]);
    world.release("b").ok();
    world.ensure(&role("a", 1, "")).does(Action::Update);
    world.asks(&copy);
}

#[test]
fn an_owner_cannot_let_another_do_what_would_need_write_of_itself() {
    let entry = |key: &str, effect: &str| json!({"policy_statements": {key: {"Effect": effect, "Action": "s3:*", "Resource": "*"}}});
    let open = json!({"consumers": "*", "fields": "policy_statements"});
    let mut world = World::after([team("a", "iam_policy", entry("a", "Allow")).allowing(open)]);
    let denying = team("b", "iam_policy", entry("b", "Deny"));
    assert_eq!(world.asks(&denying), ["Write Declare policy_statements.b"]);

    let mut world = World::after([role("a", 1, "").owned_by("a b")]);
    let ousting = role("c", 1, "").by_team().owned_by("b");
    assert_eq!(world.asks(&ousting), ["Write NameOwners owners"]);
}

#[test]
fn what_an_owner_has_released_does_not_become_its_own_in_two_steps() {
    let mut world = World::after([role("a", 1, ""), role("platform", 1, "p=x")]);
    world.release("platform").ok();
    world.ensure(&role("b", 1, "p=x").by_team()).ok();
    for fields in ["p=-", "p=y"] {
        assert_eq!(
            world.asks(&role("b", 1, fields).by_team()),
            ["Owner Overrule inline_policies.p"]
        );
    }
}

#[test]
fn a_deny_is_not_dropped_unasked_while_something_else_keeps_it_in_force() {
    let declaring = |keys: &str, with_deny: bool| {
        let mut statements = json!({"allow": on_bucket("Allow", "app", "s3:GetObject", keys)});
        if with_deny {
            statements["deny"] = on_bucket("Deny", "app", "s3:GetObject", "/secret/*");
        }
        team("c", "s3_bucket", json!({"policy_statements": statements}))
    };
    let mut world = World::after([team("owner", "s3_bucket", json!({"tags": {"a": "b"}}))]);
    world.ensure_approved(&declaring("/*", true).held_by("old"));
    world.release_in("run", "c", "old").ok();
    let dropping = ["Owner Declare policy_statements.deny"];

    assert_eq!(world.clone().asks(&declaring("/s*", false)), dropping);
    world.ensure(&declaring("/*", true)).does(Action::Join);
    assert_eq!(world.asks(&declaring("/*", false)), dropping);
}
