//! The bounds of the search over entries. CONTRIBUTING.md states them.

use std::time::Duration;

use super::{Faults, Scope, Step};
use crate::model::spec::OnRelease;
use crate::testing::*;

const INSIDE_THE_LAG: Step = Step::Wait(Duration::from_secs(15));
const BEYOND_THE_LAG: Step = Step::Wait(Duration::from_secs(130));

fn declares(consumer: &str, keys: &'static str) -> Step {
    Step::Ensure(entries(consumer, keys).into(), keys)
}

fn to_be_kept() -> Job {
    entries("c", "c").on_release(OnRelease::Keep)
}

fn together() -> Step {
    Step::Together(vec![entries("b", "b"), entries("c", "c")])
}

pub fn all() -> Vec<Scope> {
    use Step::*;
    let scope = |name, start, faults, depth, steps| Scope {
        name,
        start,
        steps,
        faults,
        depth,
        more_faults: 0,
        flaw: None,
    };
    let (a, b) = (|| entries("a", "a"), || entries("b", "b"));
    let base = json!({"assume_role_policy": {"Statement": [trusting("base")]}});
    vec![
        scope(
            "entries",
            vec![],
            Faults::Any(0),
            5,
            vec![
                declares("a", "a"),
                declares("b", "b"),
                declares("b", "a b"),
                Ensure(a().taking_over().into(), "a, taking over"),
                Ensure(to_be_kept().into(), "c, to be kept"),
                Ensure(job("c", "iam_role", 1, base, &[]).into(), "a base"),
                Ensure(user("b").into(), "nothing"),
                Release("a"),
                Release("b"),
                Release("c"),
                Reconcile,
                Wait(2 * HOUR),
                Wait(8 * DAY),
                MakeByHand,
                DeleteByHand,
                DeletePrincipal("b"),
                MakePrincipalsAgain,
            ],
        ),
        scope(
            "entries, faults",
            vec![],
            Faults::Any(1),
            5,
            vec![
                declares("a", "a"),
                declares("b", "b"),
                declares("b", "b=x"),
                together(),
                Release("a"),
                Release("b"),
                Reconcile,
                Wait(2 * HOUR),
                DeletePrincipal("b"),
            ],
        ),
        scope(
            "lag and late writes",
            vec![a()],
            Faults::Any(1),
            5,
            vec![
                declares("b", "b"),
                declares("b", "b=x"),
                declares("c", "c"),
                Release("b"),
                Reconcile,
                Land,
                INSIDE_THE_LAG,
                BEYOND_THE_LAG,
            ],
        ),
        scope(
            "lag, twice",
            vec![a()],
            Faults::OfLag(2),
            5,
            vec![
                declares("b", "b"),
                declares("c", "c"),
                Release("b"),
                Reconcile,
                Land,
                BEYOND_THE_LAG,
            ],
        ),
        scope(
            "revocations",
            vec![a(), b(), to_be_kept()],
            Faults::Any(1),
            5,
            vec![
                declares("a", "a=x"),
                declares("b", "b"),
                Ensure(b().planned("none").into(), "b, from a plan without drift"),
                Release("a"),
                Release("c"),
                RevokeByHand("b"),
                Prune,
                Repair,
                Reconcile,
                Land,
                BEYOND_THE_LAG,
            ],
        ),
        scope(
            "restores",
            vec![a(), b()],
            Faults::Any(1),
            5,
            vec![
                declares("a", "a"),
                declares("b", "b=x"),
                declares("c", "c"),
                Release("a"),
                Release("c"),
                BackUp,
                Restore,
                Resume,
                Repair,
                Reconcile,
            ],
        ),
    ]
}
