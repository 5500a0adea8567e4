//! The bounds of the search. CONTRIBUTING.md states them.
//!
//! All steps together can be tried only a few deep, so narrower scopes go further.

use super::steps::{Ask, Step};
use crate::records::access::Permission;
use crate::testing::{DAY, HOUR};

pub struct Scope {
    pub name: &'static str,
    pub steps: Vec<Step>,
    /// Whether each procedure is also run with each fault at each of its calls.
    pub has_faults: bool,
    pub depth: usize,
}

type Specs<'a> = &'a [(i32, &'static str)];

/// Each of `consumers` declares each of `specs`, only uses the role, and releases.
fn comings_and_goings(consumers: &[&'static str], specs: Specs) -> Vec<Step> {
    let of = |&consumer: &&'static str| {
        let declaring = specs
            .iter()
            .map(move |&(version, fields)| Step::Ensure(Ask::declaring(consumer, version, fields)));
        declaring.chain([Step::Ensure(Ask::using(consumer)), Step::Release(consumer)])
    };
    consumers.iter().flat_map(of).collect()
}

fn replacing(consumer: &'static str, specs: Specs) -> Vec<Step> {
    specs
        .iter()
        .map(|&(version, fields)| Step::Replace(Ask::declaring(consumer, version, fields)))
        .collect()
}

/// Each spec with the trust policy and without, as that is a field that others declare too.
fn contributions(consumer: &'static str, specs: Specs) -> Vec<Step> {
    let asks = specs.iter().flat_map(|&(version, fields)| {
        let ask = || Ask::declaring(consumer, version, fields).by(Permission::Contribute);
        [ask(), ask().with_parts_alone()]
    });
    asks.map(Step::Ensure)
        .chain([Step::Release(consumer)])
        .collect()
}

fn hand_edits() -> Vec<Step> {
    let edits = ["d=hand", "p=hand", "p=-"].map(Step::Edit);
    edits
        .into_iter()
        .chain([Step::MakeByHand, Step::DeleteByHand])
        .collect()
}

fn tokens() -> Vec<Step> {
    vec![
        Step::Ensure(Ask::declaring("a", 1, "d=x p=x").taking_over()),
        Step::Ensure(Ask::declaring("b", 2, "p=y").by(Permission::Use)),
    ]
}

pub fn all() -> Vec<Scope> {
    let versions: Specs = &[
        (1, "p=x"),
        (1, "d=x p=y"),
        (2, "d=y p=y"),
        (2, "p=-"),
        (2, ""),
        (3, "p=x"),
    ];
    let upgrade: Specs = &[(1, "d=x p=x"), (2, "d=y p=- q=x")];
    let upkeep = || {
        vec![
            Step::Wait(2 * HOUR),
            Step::Wait(8 * DAY),
            Step::Reconcile,
            Step::Delete,
        ]
    };
    let scope = |name, has_faults, depth, steps: Vec<Vec<Step>>| Scope {
        name,
        steps: steps.into_iter().flatten().collect(),
        has_faults,
        depth,
    };
    vec![
        scope(
            "versions",
            false,
            4,
            vec![
                comings_and_goings(&["a", "b"], versions),
                comings_and_goings(&["c"], &versions[..3]),
                replacing("a", &versions[..3]),
            ],
        ),
        scope(
            "contributors",
            false,
            4,
            vec![
                comings_and_goings(&["a"], &[(1, "d=x p=x"), (2, "p=y"), (3, "p=-")]),
                comings_and_goings(&["b"], &[(1, "d=x p=x"), (2, "p=y")]),
                contributions(
                    "c",
                    &[
                        (1, "p=x q=x"),
                        (1, "p=-"),
                        (2, "p=y"),
                        (2, "d=y P=-"),
                        (3, "p=x"),
                        (4, "q=y"),
                    ],
                ),
                vec![Step::Wait(8 * DAY), Step::Reconcile],
            ],
        ),
        scope(
            "time",
            false,
            7,
            vec![
                comings_and_goings(&["a"], &[(1, "p=x"), (2, "p=-")]),
                comings_and_goings(&["b"], &[(1, "")]),
                vec![
                    Step::Wait(4 * DAY),
                    Step::Reconcile,
                    Step::Refer(true),
                    Step::Refer(false),
                ],
            ],
        ),
        scope(
            "hand edits",
            false,
            5,
            vec![
                comings_and_goings(&["a", "b"], &[(1, "d=x p=x"), (2, "p=-")]),
                tokens(),
                hand_edits(),
                upkeep(),
                vec![Step::Check],
            ],
        ),
        scope(
            "faults",
            true,
            3,
            vec![
                comings_and_goings(&["a"], &upgrade[..1]),
                comings_and_goings(&["b"], upgrade),
                upkeep(),
                vec![Step::Revoke("b")],
            ],
        ),
        scope(
            "everything",
            true,
            3,
            vec![
                comings_and_goings(&["a", "b"], upgrade),
                comings_and_goings(&["c"], &[]),
                replacing("b", &upgrade[..1]),
                tokens(),
                hand_edits(),
                upkeep(),
                vec![
                    Step::Check,
                    Step::Revoke("a"),
                    Step::Refer(true),
                    Step::Refer(false),
                ],
            ],
        ),
    ]
}
