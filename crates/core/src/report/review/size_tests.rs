//! Plans of the largest policies that AWS takes.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{HARMLESS, Review};
use crate::testing::*;

/// Of one plan with its review. What compares without allocating is held to `policy::Work`.
const MOST_ALLOCATIONS: usize = 1_000_000;

/// Each kind, and the bytes of policy that it takes.
const KINDS: [(&str, usize); 3] = [
    ("s3_bucket", 20_480),
    ("kms_key", 32_768),
    ("iam_policy", 6144),
];

#[derive(Clone, Debug)]
struct Shape {
    entries: usize,
    /// How the room is shared between principals, actions, resources, condition values and condition keys.
    shares: [usize; 5],
    /// What ends each action, resource and value, before and after the change.
    ends: [&'static str; 2],
    denies: bool,
}

impl Shape {
    fn spec(&self, kind: &str, bytes: usize, end: &str) -> Value {
        let entries = self.entries.min(bytes / 500);
        let room = (bytes / entries).saturating_sub(380) / self.shares.iter().sum::<usize>().max(1);
        let list = |share: usize, item: &dyn Fn(usize) -> String| {
            let mut left = room * self.shares[share];
            let fits = |it: &String| {
                left.checked_sub(it.len() + 3)
                    .map(|rest| left = rest)
                    .is_some()
            };
            Vec::from_iter(
                [item(0)]
                    .into_iter()
                    .chain((1..).map(item).take_while(fits)),
            )
        };
        let entry = |number: usize| {
            let (service, bucket) = match kind {
                "s3_bucket" => ("s3", "arn:aws:s3:::shared/"),
                _ => ("a", "arn:a:b:"),
            };
            let mut statement = json!({
                "Effect": if self.denies && number % 2 == 1 { "Deny" } else { "Allow" },
                "Action": list(1, &|n| format!("{service}:z{n}{end}")),
                "Resource": list(2, &|n| format!("{bucket}{n}{end}")),
            });
            if kind != "iam_policy" {
                statement["Principal"]["AWS"] = list(0, &|n| role_arn(&format!("{n}"))).into();
            }
            if self.shares[3] + self.shares[4] > 0 {
                let keys = list(4, &|n| format!("key:{n:04}"));
                let keys = keys.iter().step_by(2).map(|key| (key.as_str(), json!("v")));
                statement["Condition"]["StringLike"] = keys.collect();
                statement["Condition"]["StringLike"]["k"] =
                    list(3, &|n| format!("{n}{end}")).into();
            }
            (format!("e{number}"), statement)
        };
        json!({"policy_statements": (0..entries).map(entry).collect::<Value>()})
    }
}

fn shapes() -> impl Strategy<Value = Shape> {
    let share = || prop::sample::select(&[0, 0, 1, 8][..]);
    let end =
        || prop::sample::select(&["", "x", "*", "*x*", "?*x", "*????????????????????????x"][..]);
    let entries = prop::sample::select(&[1, 1, 2, 8, 80][..]);
    (
        entries,
        [share(), share(), share(), share(), share()],
        [end(), end()],
        any::<bool>(),
    )
        .prop_map(|(entries, shares, ends, denies)| Shape {
            entries,
            shares,
            ends,
            denies,
        })
}

/// With its review, and the number of allocations that both took.
fn plan(world: &mut World, job: &Job) -> (Option<Review>, usize) {
    let ((made, grown, _), review) =
        alloc_counter::count_alloc(|| Review::of_decision(job.kind, &world.plan(job).ok()));
    (review, made + grown)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(26), failure_persistence: None, max_shrink_iters: 0, ..ProptestConfig::with_cases(60) })]

    #[test]
    fn a_plan_of_the_largest_policies_stays_within_its_bound((kind, bytes) in prop::sample::select(&KINDS[..]), shape in shapes()) {
        let [before, after] = shape.ends.map(|end| shape.spec(kind, bytes, end));
        let mut world = World::of(kind);
        for consumer in ["owner", "fellow"] {
            world.ensure(&job(consumer, kind, 1, before.clone(), &[]).by(Permission::Admin)).ok();
        }

        let (review, allocations) = plan(&mut world, &job("owner", kind, 2, after.clone(), &[]).by_team());

        prop_assert!(allocations < MOST_ALLOCATIONS, "{allocations} allocations");
        prop_assert_eq!(review.is_some(), before != after);
        prop_assert!(review.is_none_or(|it| !it.text(None).contains(HARMLESS)));
    }
}

fn on_shared(consumer: &str, statement: Value) -> Job {
    job(
        consumer,
        "s3_bucket",
        1,
        json!({"policy_statements": {consumer: statement}}),
        &[],
    )
}

#[test]
fn one_line_beside_a_large_statement_is_put_into_words_with_little_work() {
    let large = json!({"Effect": "Allow", "Action": "s3:GetObject",
        "Principal": {"AWS": Vec::from_iter((0..200).map(|n| role_arn(&format!("r{n}"))))},
        "Resource": Vec::from_iter((0..300).map(|n| format!("arn:aws:s3:::shared/p{n}/*")))});
    let line = |action| on_shared("b", on_bucket("Allow", "b", action, "/b/*"));
    let mut world = World::after([on_shared("a", large), line("s3:GetObject")]);

    let (review, allocations) = plan(&mut world, &line("s3:PutObject"));

    let text = review.unwrap().text(None);
    assert!(
        text.contains("b gains s3:PutObject") && text.contains("b loses s3:GetObject"),
        "{text}"
    );
    assert!(allocations < MOST_ALLOCATIONS / 10, "{allocations}");
}

#[test]
fn a_comparison_that_meets_its_bound_says_so_and_counts_as_taking_away() {
    let version = |consumer, version, end: &str| {
        let resources =
            Vec::from_iter((0..400).map(|n| format!("arn:a:b:{}{n}{end}", "?".repeat(40))));
        let statement = json!({"Effect": "Allow", "Principal": {"AWS": role_arn("a")}, "Action": "a:b", "Resource": resources});
        job(
            consumer,
            "kms_key",
            version,
            json!({"policy_statements": {"a": statement}}),
            &[],
        )
    };
    let mut world = World::after([version("a", 1, "x"), version("b", 1, "x")]);
    let wider = version("a", 2, "*");

    let decision = world.plan(&wider).ok();

    let review = Review::of_decision(wider.kind, &decision).unwrap();
    assert!(review.takes_away && review.text(None).contains("too large to compare"));
    assert_eq!(
        Vec::from_iter(decision.lock_outs.iter().map(|it| it.is_certain)),
        [false]
    );
}
