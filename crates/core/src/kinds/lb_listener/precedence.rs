//! Which of two rules must come first, so that a request which both match reaches the narrower.

use std::cmp::{Ordering, Reverse};

use serde_json::Value;

use super::rule::Rule;
use crate::base::glob::{glob_covers, globs_meet};

/// One host and one path of a rule.
#[derive(PartialEq)]
pub(super) struct Route {
    host: String,
    path: String,
}

pub(super) enum Precedence {
    /// No request matches both.
    Unrelated,
    First,
    Second,
    /// No order serves both, for this reason.
    Neither(String),
}

/// A pattern that matches less than another has more to spell out, or fewer wildcards.
fn width(pattern: &str) -> (Reverse<usize>, usize, usize) {
    let stars = pattern.matches('*').count();
    (
        Reverse(pattern.len() - stars),
        pattern.matches('?').count(),
        stars,
    )
}

/// Most patterns differ before their first wildcard, which is quick to see.
fn meet(a: &str, b: &str) -> bool {
    let mut starts = a
        .bytes()
        .zip(b.bytes())
        .take_while(|(a, b)| !b"*?".contains(a) && !b"*?".contains(b));
    starts.all(|(a, b)| a == b) && globs_meet(a, b)
}

impl Route {
    /// Where neither holds the other, the host decides, as it does in a web server.
    fn against(&self, other: &Self) -> Ordering {
        let [own, others] =
            [self, other].map(|it| (width(&it.host), width(&it.path), &it.host, &it.path));
        own.cmp(&others)
    }

    fn covers(&self, other: &Self) -> bool {
        glob_covers(&self.host, &other.host) && glob_covers(&self.path, &other.path)
    }
}

/// A rule with its routes worked out.
pub(super) struct Routed<'a> {
    rule: &'a Rule,
    routes: Vec<Route>,
}

impl<'a> Routed<'a> {
    pub fn new(rule: &'a Rule) -> Self {
        let patterns = |all: &[String]| {
            let mut all = Vec::from_iter(all.iter().map(|pattern| {
                let mut letters = Vec::from_iter(pattern.chars());
                letters.dedup_by(|a, b| (*a, *b) == ('*', '*'));
                // Every path starts with a slash.
                if letters == ['/', '*'] {
                    "*".to_owned()
                } else {
                    String::from_iter(letters)
                }
            }));
            all.extend(all.is_empty().then(|| "*".to_owned()));
            all
        };
        let paths = patterns(&rule.path_patterns);
        let of_host = |host: String| {
            paths.iter().map(move |path| Route {
                host: host.clone(),
                path: path.clone(),
            })
        };
        Self {
            rule,
            routes: patterns(&rule.host_headers)
                .into_iter()
                .flat_map(of_host)
                .collect(),
        }
    }

    pub fn against(&self, other: &Self) -> Precedence {
        let pairs = self
            .routes
            .iter()
            .flat_map(|a| other.routes.iter().map(move |b| (a, b)));
        let met =
            Vec::from_iter(pairs.filter(|(a, b)| meet(&a.host, &b.host) && meet(&a.path, &b.path)));
        let find = |order| met.iter().find(|(a, b)| a.against(b) == order);
        match (
            find(Ordering::Less),
            find(Ordering::Equal),
            find(Ordering::Greater),
        ) {
            (None, None, None) => Precedence::Unrelated,
            _ if self.rule.stays_ahead() => Precedence::First,
            _ if other.rule.stays_ahead() => Precedence::Second,
            (_, Some((Route { host, path }, _)), _) => Precedence::Neither(format!(
                "both are for the path {path} on the host {host}. Narrow one of them."
            )),
            (Some((a, _)), _, Some((_, b))) => Precedence::Neither(format!(
                "one is the narrower for {}{} and the other for {}{}, so no order serves both. Split one into two rules.",
                a.host, a.path, b.host, b.path
            )),
            (Some(_), ..) => Precedence::First,
            _ => Precedence::Second,
        }
    }

    fn hides(&self, later: &Self) -> bool {
        !self.rule.other_conditions
            && (later.routes.iter()).all(|route| self.routes.iter().any(|it| it.covers(route)))
    }
}

/// Between two that have their priorities, only one that is of no use is refused.
pub(super) fn clash(new: &Value, other: &Value) -> Option<String> {
    let rules = [new, other].map(Rule::of);
    let [new, other] = rules.each_ref().map(Routed::new);
    if other.rule.guards && other.hides(&new) {
        return Some("that rule asks for a login or turns these requests away, and the registry puts no rule before it.".into());
    }
    let Some((own, others)) = new.rule.priority.zip(other.rule.priority) else {
        return match new.against(&other) {
            Precedence::Neither(why) => Some(why),
            _ => None,
        };
    };
    if other.rule.guards && own < others && !matches!(new.against(&other), Precedence::Unrelated) {
        return Some(format!(
            "that rule asks for a login or turns some of these requests away. Pin this one behind it, at over {others}."
        ));
    }
    let (earlier, later) = if own < others {
        (new, other)
    } else {
        (other, new)
    };
    if own == others {
        return Some(format!(
            "both have the priority {own}. Leave it to the registry, or pin another."
        ));
    }
    earlier.hides(&later).then(|| {
        format!(
            "the rule at {} could never match, as that at {} takes all of its requests.",
            own.max(others),
            own.min(others)
        )
    })
}
