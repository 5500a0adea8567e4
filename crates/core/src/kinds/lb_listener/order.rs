//! The priorities of a listener's rules. A rule with a `priority` keeps it, and the others move as little as they can.

use std::collections::{BTreeMap, BTreeSet};

use super::precedence::{Precedence, Routed};
use super::rule::Rule;

pub const LAST: i64 = 50_000;

/// A rule, and where it stands in AWS if it is there.
pub struct Placed {
    pub key: String,
    pub rule: Rule,
    pub at: Option<i64>,
}

type Priorities = Vec<Option<i64>>;

/// What must come before what, by the rules' places in `all`.
struct Order<'a> {
    all: &'a [Placed],
    before: Vec<Vec<usize>>,
    after: Vec<Vec<usize>>,
}

impl<'a> Order<'a> {
    fn of(all: &'a [Placed]) -> Self {
        let routed = Vec::from_iter(all.iter().map(|it| Routed::new(&it.rule)));
        let (mut before, mut after) = (vec![Vec::new(); all.len()], vec![Vec::new(); all.len()]);
        for a in 0..all.len() {
            for b in (0..a).filter(|b| all[a].rule.priority.and(all[*b].rule.priority).is_none()) {
                let (first, second) = match routed[a].against(&routed[b]) {
                    Precedence::First => (a, b),
                    Precedence::Second => (b, a),
                    // A plan refuses the latter. It is there for a moment while a rule changes its key.
                    Precedence::Unrelated | Precedence::Neither(_) => continue,
                };
                before[second].push(first);
                after[first].push(second);
            }
        }
        Self { all, before, after }
    }

    fn pinned(&self) -> Priorities {
        self.all.iter().map(|it| it.rule.priority).collect()
    }

    /// The two numbers that it must lie between.
    fn gap(&self, rule: usize, given: &Priorities) -> (i64, i64) {
        let low = self.before[rule].iter().filter_map(|it| given[*it]).max();
        let high = self.after[rule].iter().filter_map(|it| given[*it]).min();
        (low.unwrap_or(0), high.unwrap_or(LAST + 1))
    }

    fn fits(&self, rule: usize, at: i64, given: &Priorities) -> bool {
        let (low, high) = self.gap(rule, given);
        low < at && at < high
    }

    /// Leaves each where it is if it can. Any other goes to the middle of the longest run of free numbers in its gap.
    fn filled_in(&self) -> Option<Priorities> {
        let mut given = self.pinned();
        for (rule, placed) in self.all.iter().enumerate() {
            let can_stay = |at: &i64| !given.contains(&Some(*at)) && self.fits(rule, *at, &given);
            given[rule] = given[rule].or(placed.at.filter(can_stay));
        }
        while let Some(rule) = given.iter().position(Option::is_none) {
            let (low, high) = self.gap(rule, &given);
            let inside = given
                .iter()
                .flatten()
                .copied()
                .filter(|it| (low..high).contains(it));
            let posts = Vec::from_iter(BTreeSet::from_iter(inside.chain([low, high])));
            let run = posts.windows(2).max_by_key(|run| run[1] - run[0]);
            let run = run.filter(|run| low < high && run[1] - run[0] > 1)?;
            given[rule] = Some(run[0].midpoint(run[1]));
        }
        Some(given)
    }

    /// Numbers all anew, `step` apart: next comes whichever a pinned rule leaves the least room.
    fn renumbered(&self, step: i64) -> Result<Priorities, usize> {
        let mut given = self.pinned();
        let mut latest = Vec::from_iter((0..given.len()).map(|rule| self.gap(rule, &given).1 - 1));
        let is_free = |rule: &usize| self.all[*rule].rule.priority.is_none();
        for _ in 0..given.len() {
            let known = latest.clone();
            for rule in (0..given.len()).filter(is_free) {
                let of_later = self.after[rule]
                    .iter()
                    .filter(|it| is_free(it))
                    .map(|it| latest[*it] - 1);
                latest[rule] = of_later.fold(latest[rule], i64::min);
            }
            if known == latest {
                break;
            }
        }
        let mut at = 0;
        while let Some(waiting) = given.iter().position(Option::is_none) {
            let is_ready = |rule: &usize| {
                given[*rule].is_none() && self.before[*rule].iter().all(|it| given[*it].is_some())
            };
            let ready = (0..given.len()).filter(is_ready);
            let starts = ready.map(|rule| (self.gap(rule, &given).0.max(at), latest[rule], rule));
            let (start, _, rule) = starts.min().ok_or(waiting)?;
            at = start + step;
            if given.contains(&Some(at)) {
                continue;
            }
            if at > latest[rule] {
                return Err(rule);
            }
            given[rule] = Some(at);
        }
        Ok(given)
    }

    fn why_not(&self, rule: usize) -> String {
        let key = &self.all[rule].key;
        let pins = self.after[rule]
            .iter()
            .filter_map(|it| Some((self.all[*it].rule.priority?, &self.all[*it].key)));
        match pins.min() {
            Some((at, wider)) => format!(
                "`{key}` must come before the wider `{wider}`, which is held at the priority {at}, and no free priority allows that. \
                 Give that rule a higher number."
            ),
            None => format!(
                "no priority puts `{key}` after each narrower rule and before each wider one. Split it, or pin it."
            ),
        }
    }
}

/// By key. Of two rules that stand in the wrong order, the later in `all` moves.
pub fn arrange(all: &[Placed]) -> Result<BTreeMap<&str, i64>, String> {
    let order = Order::of(all);
    let roomy = order.filled_in().or_else(|| order.renumbered(100).ok());
    let given = roomy
        .map_or_else(|| order.renumbered(1), Ok)
        .map_err(|rule| order.why_not(rule))?;
    Ok(all
        .iter()
        .map(|it| &*it.key)
        .zip(given.into_iter().flatten())
        .collect())
}

/// The keys of the rules that someone has put out of order, and that the registry may move.
pub fn misplaced(all: &[Placed]) -> BTreeSet<String> {
    let (order, given) = (Order::of(all), all.iter().map(|it| it.at).collect());
    let is_misplaced = |(rule, it): &(usize, &Placed)| {
        it.rule.priority.is_none() && it.at.is_some_and(|at| !order.fits(*rule, at, &given))
    };
    all.iter()
        .enumerate()
        .filter(is_misplaced)
        .map(|(_, it)| it.key.clone())
        .collect()
}

#[cfg(test)]
mod tests {
    use uuid::Uuid;

    use super::*;
    use crate::base::glob::glob_matches;

    /// `route` is like `a.example/path*`, and ends in `@5` if it is pinned.
    fn placed(route: &str) -> Placed {
        let (matched, priority) = route
            .split_once('@')
            .map_or((route, None), |(a, b)| (a, b.parse().ok()));
        let (host, path) = matched.split_at(matched.find('/').unwrap_or(matched.len()));
        let some = |text: &str| Vec::from_iter((!text.is_empty()).then(|| text.to_owned()));
        let rule = Rule {
            host_headers: some(host),
            path_patterns: some(path),
            priority,
            ..Rule::default()
        };
        Placed {
            key: route.into(),
            at: priority,
            rule,
        }
    }

    /// Adds them one by one. Gives them in their order, and how often one had to move.
    fn added(routes: &[&str]) -> Result<(Vec<Placed>, usize), String> {
        let (mut all, mut moves) = (Vec::new(), 0);
        for route in routes {
            all.push(placed(route));
            let given = arrange(&all)?;
            let given = Vec::from_iter(all.iter().map(|it| given[&*it.key]));
            assert_eq!(BTreeSet::from_iter(&given).len(), all.len());
            for (it, at) in all.iter_mut().zip(given) {
                assert!((1..=LAST).contains(&at) && it.rule.priority.is_none_or(|pin| pin == at));
                moves += usize::from(it.at.replace(at).is_some_and(|was| was != at));
            }
            assert!(misplaced(&all).is_empty());
        }
        all.sort_by_key(|it| it.at);
        Ok((all, moves))
    }

    fn keys(all: &[Placed]) -> Vec<&str> {
        all.iter().map(|it| &*it.key).collect()
    }

    #[test]
    fn a_request_reaches_the_narrowest_rule_in_any_order_of_arrival() {
        let mut routes = [
            "/*",
            "/a/*",
            "/a/b/*",
            "/a/b/c",
            "/a/?/c",
            "/*.png",
            "*.x.io",
            "*.x.io/a/*",
            "m.x.io",
            "m.x.io/a/b/*",
            "/z*@20000",
        ];
        let expected = [
            ("y.io", "/q", "/*"),
            ("y.io", "/a/q", "/a/*"),
            ("y.io", "/a/b/q", "/a/b/*"),
            ("y.io", "/a/b/c", "/a/b/c"),
            ("y.io", "/a/q/c", "/a/?/c"),
            ("y.io", "/q.png", "/*.png"),
            ("y.io", "/zq", "/z*@20000"),
            ("n.x.io", "/a/b/c", "*.x.io/a/*"),
            ("n.x.io", "/zq", "*.x.io"),
            ("m.x.io", "/a/q", "m.x.io"),
            ("m.x.io", "/a/b/c", "m.x.io/a/b/*"),
        ];
        for seed in (0..500).map(Uuid::from_u128) {
            routes.sort_by_key(|it| Uuid::new_v5(&seed, it.as_bytes()));
            let (all, _) = added(&routes).unwrap();
            for (host, path, route) in expected {
                let takes = |patterns: &[String], text| {
                    patterns.iter().all(|it| glob_matches(it, text, false))
                };
                let first = all.iter().find(|it| {
                    takes(&it.rule.host_headers, host) && takes(&it.rule.path_patterns, path)
                });
                assert_eq!(first.unwrap().key, route, "{host}{path} after {routes:?}");
            }
        }
    }

    #[test]
    fn nobody_moves_while_there_is_room() {
        assert_eq!(
            added(&["/a/*", "/*", "/a/b/c", "/a/b/*", "/z"]).unwrap().1,
            0
        );
    }

    #[test]
    fn all_are_numbered_anew_when_a_gap_is_used_up() {
        let ever_narrower =
            Vec::from_iter((1..40).map(|length| format!("/{}*", "a".repeat(length))));
        let routes = Vec::from_iter(ever_narrower.iter().map(String::as_str));
        let (all, _) = added(&routes).unwrap();
        assert!(keys(&all).into_iter().eq(routes.into_iter().rev()));
    }

    #[test]
    fn the_last_free_numbers_before_a_foreign_rule_are_found_and_then_a_rule_is_refused() {
        let routes = ["/*@5", "/other@2", "/a/*", "/a/b/*", "/a/b/c", "/b"];
        let (all, _) = added(&routes[..5]).unwrap();
        assert_eq!(keys(&all), ["/a/b/c", "/other@2", "/a/b/*", "/a/*", "/*@5"]);
        let why = added(&routes).err().unwrap();
        assert!(why.contains("before the wider `/*@5`"), "{why}");
    }

    #[test]
    fn a_foreign_rule_with_other_conditions_stays_ahead() {
        let mut guard = placed("/*@40000");
        guard.rule.other_conditions = true;
        assert!(arrange(&[guard, placed("/admin")]).unwrap()["/admin"] > 40_000);
    }

    #[test]
    fn rules_that_were_swapped_by_hand_are_misplaced() {
        let (mut all, _) = added(&["/a/*", "/a/b", "/z"]).unwrap();
        all.iter_mut()
            .for_each(|it| it.at = it.at.map(|at| LAST - at));
        assert_eq!(Vec::from_iter(misplaced(&all)), ["/a/*", "/a/b"]);
    }
}
