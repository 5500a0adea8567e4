//! The requests that one statement applies to, whatever its effect.

use std::collections::BTreeSet;
use std::rc::Rc;

use serde_json::{Value, json};

use super::Work;
use super::meaning::facts;

type Texts = BTreeSet<String>;

/// Some of a statement's facts, in order.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Aspect(Rc<[(Vec<String>, Texts)]>);

/// Copies share each aspect, so taking a large statement apart costs little.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Coverage {
    principals: Aspect,
    actions: Aspect,
    resources: Aspect,
    /// Its conditions, and any member that is not known.
    rest: Aspect,
}

impl Aspect {
    fn of(member: &str, value: Value) -> Self {
        Self(facts(&json!({member: value})).into_iter().collect())
    }

    fn at(&self, path: &[impl AsRef<str>]) -> Option<&Texts> {
        let order = |other: &Vec<String>| {
            other
                .iter()
                .map(String::as_str)
                .cmp(path.iter().map(AsRef::as_ref))
        };
        let found = self.0.binary_search_by(|(other, _)| order(other));
        Some(&self.0[found.ok()?].1)
    }

    /// Whether it meets each of `outer`'s demands.
    fn meets(&self, outer: &Self, work: &Work) -> bool {
        outer.0.iter().all(|(path, theirs)| {
            let is_operator = |word: &str| path.get(1).is_some_and(|it| it.contains(word));
            work.spend(path.iter().map(String::len).sum())
                && match (path[0].as_str(), self.at(path)) {
                    ("Principal", _) => true,
                    ("Action" | "Resource", Some(own)) => are_among(own, theirs, true, work),
                    ("NotAction", None) => self.at(&["Action"]).is_some_and(|actions| {
                        let is_left_out =
                            |action| theirs.iter().any(|glob| work.covers(glob, action));
                        actions.iter().all(|it| {
                            !it.contains(['*', '?']) && !is_left_out(it) && !work.is_spent()
                        })
                    }),
                    // A request passes such a condition by matching any of its values.
                    ("Condition", Some(own))
                        if path.len() > 1 && !is_operator("Not") && !own.is_empty() =>
                    {
                        are_among(own, theirs, is_operator("StringLike"), work)
                    }
                    (_, own) => own.is_some_and(|own| {
                        own.len() == theirs.len() && are_among(own, theirs, false, work)
                    }),
                }
        })
    }
}

fn are_among(own: &Texts, theirs: &Texts, takes_globs: bool, work: &Work) -> bool {
    own.iter().all(|own| {
        let is_covered = || theirs.iter().any(|glob| work.covers(glob, own));
        work.spend(4 * own.len()) && (theirs.contains(own) || (takes_globs && is_covered()))
    })
}

impl Coverage {
    pub fn of(statement: &Value) -> Self {
        let mut left = Vec::from_iter(facts(statement));
        left.retain(|(path, _)| !matches!(path[0].as_str(), "Sid" | "Effect"));
        let mut take = |member: &str| {
            let is_meant = |fact: &mut (Vec<String>, Texts)| fact.0[0].ends_with(member);
            Aspect(left.extract_if(.., is_meant).collect())
        };
        Self {
            principals: take("Principal"),
            actions: take("Action"),
            resources: take("Resource"),
            rest: take(""),
        }
    }

    pub fn by(self, principal: Value) -> Self {
        let principals = Aspect::of("Principal", principal);
        Self { principals, ..self }
    }

    pub fn doing(self, action: &str) -> Self {
        let actions = Aspect::of("Action", action.into());
        Self { actions, ..self }
    }

    pub fn on(self, resource: &str) -> Self {
        let resources = Aspect::of("Resource", resource.into());
        Self { resources, ..self }
    }

    /// Whether `outer` applies to every request that this does.
    pub fn is_within(&self, outer: &Self, work: &Work) -> bool {
        self.names_no_more(outer, work) && self.does_no_more(outer, work)
    }

    /// The same of its principals alone.
    pub fn names_no_more(&self, outer: &Self, work: &Work) -> bool {
        let (own, theirs) = (&self.principals, &outer.principals);
        let names_everyone = theirs.at(&["Principal"]).is_some_and(|it| it.contains("*"));
        work.spend(0)
            && own.0.iter().all(|(path, own)| match path[0].as_str() {
                "Principal" if names_everyone && path.len() == 2 => true,
                "Principal" => theirs
                    .at(path)
                    .is_some_and(|it| are_among(own, it, false, work)),
                "NotPrincipal" => theirs.at(path).is_some(),
                _ => true,
            })
            && own.meets(theirs, work)
    }

    /// The same of all but its principals.
    pub fn does_no_more(&self, outer: &Self, work: &Work) -> bool {
        work.spend(0)
            && self.actions.meets(&outer.actions, work)
            && self.resources.meets(&outer.resources, work)
            && self.rest.meets(&outer.rest, work)
    }
}
