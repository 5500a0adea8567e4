use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;

use crate::base::glob::glob_matches;
use crate::policy::{statements, texts};
use crate::records::approval::ApprovalStatus::{Approved, Denied, Pending};
use crate::testing::*;

fn asked() -> (World, Job) {
    let (mut world, job) = (
        World::after([role("a", 1, "").by_team()]),
        entries("b", "b").by_team(),
    );
    world.asks(&job);
    (world, job)
}

#[test]
fn only_a_token_that_may_declare_as_an_owner_decides() {
    let (mut world, job) = asked();
    for stranger in [
        team_token("b"),
        team_token("c"),
        token("a", Permission::Use),
    ] {
        assert_eq!(
            world.answer(&stranger, "b", true).unwrap_err().code,
            Code::Forbidden
        );
    }
    for owner in [team_token("a"), token("platform", Permission::Write)] {
        let mut world = world.clone();
        assert_eq!(world.answer(&owner, "b", true).unwrap(), Approved);
        world.clone().asks(&entries("c", "b").by_team());
        world.ensure(&job).does(Action::Update);
    }
}

#[test]
fn a_token_that_covers_the_owner_does_not_approve_its_own_request() {
    let (mut world, job) = (
        World::after([role("a", 1, "")]),
        entries("b", "b").by(Permission::Contribute),
    );
    world.asks(&job);
    let refusal = world.answer(&job.caller, "b", true).unwrap_err();
    assert!(refusal.detail.contains("another must approve"));
}

#[test]
fn a_new_request_replaces_the_old_and_each_lapses() {
    let (mut world, job) = asked();
    world.asks(&entries("b", "b=x").by_team());
    assert_eq!(world.approvals.len(), 1);
    world.answer(&team_token("a"), "b", true).unwrap();
    world.asks(&job);

    world.wait(7 * DAY);
    assert_eq!(
        world.answer(&team_token("a"), "b", true).unwrap_err().code,
        Code::NotFound
    );
    world.asks(&job);
    world.answer(&team_token("a"), "b", true).unwrap();
}

#[test]
fn a_denial_ends_the_waiting_and_an_approval_too() {
    let (mut world, job) = asked();
    world.answer(&team_token("a"), "b", true).unwrap();
    assert_eq!(world.answer(&team_token("a"), "b", false).unwrap(), Denied);
    let refusal = world.ensure(&job).result.unwrap_err();
    assert!(refusal.code == Code::Forbidden && !refusal.is_not_yet());
    world.asks(&entries("b", "b=x").by_team());
}

#[test]
fn an_owner_and_an_admin_each_give_their_own_consent() {
    let outsider = json!({"Effect": "Allow", "Principal": {"AWS": "999999999999"}, "Action": "sts:AssumeRole"});
    let job = team(
        "b",
        "iam_role",
        json!({"trust_statements": {"b": outsider}}),
    );
    let mut world = World::after([role("a", 1, "").by_team()]);
    assert_eq!(world.asks(&job).len(), 2);

    assert_eq!(world.answer(&team_token("a"), "b", true).unwrap(), Pending);
    let why = world.ensure(&job).refused(Code::NeedsApproval);
    assert!(
        why.contains("of an admin") && !why.contains("of an owner"),
        "{why}"
    );
    assert_eq!(
        world
            .answer(&token("admin", Permission::Admin), "b", true)
            .unwrap(),
        Approved
    );
    world.ensure(&job).ok();
}

const ROLES: [&str; 2] = ["ads", "spy"];
const ACTIONS: [&str; 4] = [
    "s3:GetObject",
    "s3:PutObject",
    "s3:ListBucket",
    "s3:PutBucketPolicy",
];
const KEYS: [&str; 5] = ["ads/a", "ads/in/a", "ads-eu/a", "pay/a", "pay/ads/a"];

/// As IAM decides it, apart from the code under test. A listing is of the folder `key`.
fn may(entries: &[&Value], role: &str, action: &str, key: &str) -> bool {
    let is_on_bucket = action.contains("Bucket");
    let resource = format!(
        "arn:aws:s3:::shared{}",
        if is_on_bucket {
            String::new()
        } else {
            format!("/{key}")
        }
    );
    let applies = |statement: &&Value| {
        let covers = |member: &str, name: &str| {
            let lists = |member: &str| {
                texts(&statement[member])
                    .any(|it| glob_matches(&it, name, member.ends_with("Action")))
            };
            if statement[member].is_null() {
                !lists(&format!("Not{member}"))
            } else {
                lists(member)
            }
        };
        let mut tests = statement["Condition"].as_object().into_iter().flatten();
        let holds = tests.all(|(operator, test)| {
            let matches = texts(&test["s3:prefix"]).any(|it| glob_matches(&it, key, false));
            (action == "s3:ListBucket" && matches) != operator.contains("Not")
        });
        texts(&statement["Principal"]["AWS"]).any(|it| it == role_arn(role))
            && covers("Action", action)
            && covers("Resource", &resource)
            && holds
    };
    let applying = entries.iter().flat_map(|it| statements(it)).filter(applies);
    let effects = Vec::from_iter(applying.map(|it| it["Effect"] == "Allow"));
    !effects.is_empty() && effects.iter().all(|allows| *allows)
}

fn rights(world: &World) -> Vec<(&'static str, &'static str, &'static str)> {
    let entries = Vec::from_iter(
        world
            .cloud
            .iter()
            .flat_map(|it| it.values.parts("policy_statements"))
            .map(|it| it.1),
    );
    let all = ROLES.iter().flat_map(|role| {
        ACTIONS
            .iter()
            .flat_map(move |action| KEYS.map(|key| (*role, *action, key)))
    });
    all.filter(|(role, action, key)| may(&entries, role, action, key))
        .collect()
}

fn statement() -> impl Strategy<Value = Value> {
    let actions = subsequence(
        &[
            "s3:*",
            "s3:Get*",
            "s3:*Object",
            "S3:GETOBJECT",
            "s3:PutObject",
            "s3:ListBucket",
            "s3:List?ucket",
        ],
        1..3,
    );
    let keys = subsequence(
        &[
            "",
            "*",
            "/*",
            "/ads/*",
            "/ads/in/*",
            "/ads*",
            "/*/ads/*",
            "/ads/?",
        ],
        1..3,
    );
    let test = (
        select(&["", "", "StringLike", "StringNotLike"][..]),
        subsequence(&["ads/*", "ads/in/*", "*"], 1..3),
    );
    (
        0..4,
        subsequence(&ROLES, 1..3),
        (0..8, actions),
        (0..8, keys),
        test,
    )
        .prop_map(|(effect, roles, action, key, test)| {
            let named = |is_plain: i32, member: &str| {
                format!("{}{member}", if is_plain == 0 { "Not" } else { "" })
            };
            let resources =
                Vec::from_iter(key.1.iter().map(|it| format!("arn:aws:s3:::shared{it}")));
            let mut statement = json!({
                "Effect": if effect == 0 { "Deny" } else { "Allow" },
                "Principal": {"AWS": Vec::from_iter(roles.into_iter().map(role_arn))},
                named(action.0, "Action"): action.1, named(key.0, "Resource"): resources,
            });
            if !test.0.is_empty() {
                statement["Condition"] = json!({test.0: {"s3:prefix": test.1}});
            }
            statement
        })
}

/// Two entries, each of which may be left out.
fn spec() -> impl Strategy<Value = [Vec<Value>; 2]> {
    [
        prop::collection::vec(statement(), 1..3),
        prop::collection::vec(statement(), 0..2),
    ]
}

fn ads([first, second]: &[Vec<Value>; 2]) -> Job {
    let entries = [("first", first), ("second", second)]
        .into_iter()
        .filter(|it| !it.1.is_empty());
    team(
        "ads",
        "s3_bucket",
        json!({"policy_statements": Value::from_iter(entries.map(|(key, it)| (key, it.clone())))}),
    )
}

/// `shown` with members left out, or taken from `other`: near enough that much of it is let through.
fn edited(shown: &[Vec<Value>; 2], other: &Value, choices: &[u8]) -> [Vec<Value>; 2] {
    let mut choices = choices.iter().cycle().copied();
    shown.clone().map(|mut entry| {
        entry.retain_mut(|statement| {
            let member = ["Principal", "Action", "Resource", "Condition"]
                [usize::from(choices.next().unwrap() % 4)];
            let members = statement.as_object_mut().unwrap();
            match choices.next().unwrap() % 6 {
                0 => return false,
                1 if member == "Condition" => _ = members.remove(member),
                1 | 2 if members.contains_key(member) && !other[member].is_null() => {
                    members[member] = other[member].clone()
                }
                3 => {
                    _ = members
                        .get_mut(member)
                        .and_then(Value::as_array_mut)
                        .map(|it| it.truncate(1))
                }
                _ => {}
            }
            true
        });
        entry
    })
}

fn runner() -> proptest::test_runner::TestRunner {
    proptest::test_runner::TestRunner::new(ProptestConfig {
        rng_seed: RngSeed::Fixed(9),
        failure_persistence: None,
        ..ProptestConfig::with_cases(1500)
    })
}

#[test]
fn whatever_an_approval_lets_through_grants_no_more_than_was_shown() {
    let other_values = std::cell::Cell::new(0);
    let edits = prop::collection::vec(
        (
            statement(),
            prop::collection::vec(any::<u8>(), 7),
            any::<bool>(),
        ),
        3,
    );
    let outcome = runner().run(&(spec(), edits), |(shown, edits)| {
        let mut world = World::after([team("pay", "s3_bucket", json!({}))]);
        world.asks(&ads(&shown));
        world.answer(&team_token("pay"), "ads", true).unwrap();
        let mut as_shown = world.clone();
        as_shown.ensure(&ads(&shown)).ok();
        let consented = rights(&as_shown);
        for (other, choices, releases) in edits {
            let spec = edited(&shown, &other, &choices);
            if releases {
                world.release("ads").ok();
            }
            let is_through = world.ensure(&ads(&spec)).result.is_ok();
            other_values.set(other_values.get() + usize::from(is_through && spec != shown));
            prop_assert!(
                rights(&world).iter().all(|it| consented.contains(it)),
                "{spec:?}"
            );
        }
        Ok(())
    });
    outcome.unwrap();
    assert!(other_values.get() > 500, "{other_values:?}");
}

#[test]
fn whatever_an_allow_lets_through_grants_no_more_than_it_says() {
    let let_through = std::cell::Cell::new(0);
    let outcome = runner().run(&(statement(), any::<bool>()), |(statement, names_actions)| {
        let actions = Vec::from_iter(names_actions.then_some("s3:Get*"));
        let rule = json!({"consumers": "ads", "fields": "policy_statements", "prefix": "{consumer}/", "actions": actions});
        let mut world = World::after([team("pay", "s3_bucket", json!({})).allowing(rule)]);
        let is_through = world.ensure(&ads(&[vec![statement], vec![]])).result.is_ok();
        let_through.set(let_through.get() + usize::from(is_through));
        for (_, action, key) in rights(&world) {
            prop_assert!(key.starts_with("ads/") && action != "s3:PutBucketPolicy");
            prop_assert!(!names_actions || action == "s3:GetObject");
        }
        Ok(())
    });
    outcome.unwrap();
    assert!(let_through.get() > 100, "{let_through:?}");
}

#[test]
fn an_approval_for_a_free_name_does_not_hold_on_what_another_makes_of_it() {
    let power = json!({"Statement": {"Effect": "Allow", "Action": "iam:*", "Resource": "*"}});
    let job = team(
        "b",
        "iam_role",
        json!({"assume_role_policy": trust(), "inline_policies": {"p": power}}),
    );
    let mut world = World::of("iam_role");
    world.asks(&job);
    world
        .answer(&token("admin", Permission::Admin), "b", true)
        .unwrap();
    world.clone().ensure(&job).does(Action::Create);

    world.ensure(&role("a", 1, "").by_team()).ok();
    world.asks(&job);
}
