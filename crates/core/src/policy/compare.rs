//! Whether one document allows no more than another. Where it cannot tell, it says no.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::meaning::{Facts, facts};
use super::statements;
use crate::base::glob::{glob_covers, glob_matches};

fn with_effect(document: &Value, effect: &str) -> Vec<Facts> {
    let all = statements(document).iter();
    all.filter(|statement| statement["Effect"] == effect)
        .map(facts)
        .collect()
}

fn values_at<'a>(statement: &'a Facts, path: &[String]) -> Option<&'a BTreeSet<String>> {
    statement
        .iter()
        .find(|(other, _)| other == path)
        .map(|(_, values)| values)
}

fn names_everyone(statement: &Facts) -> bool {
    values_at(statement, &["Principal".into()]).is_some_and(|names| names.contains("*"))
}

/// Whether `outer` applies to every request that `inner` does.
fn is_within(inner: &Facts, outer: &Facts) -> bool {
    let actions = values_at(inner, &["Action".into()]);
    let meets_outer =
        outer.iter().all(
            |(path, theirs)| match (path[0].as_str(), values_at(inner, path)) {
                ("Sid" | "Principal", _) => true,
                ("Action" | "Resource", Some(own)) => own
                    .iter()
                    .all(|own| theirs.iter().any(|glob| glob_covers(glob, own))),
                ("NotAction", None) => actions.is_some_and(|actions| {
                    let is_left_out = |action: &String| {
                        theirs.iter().any(|glob| glob_matches(glob, action, false))
                    };
                    actions
                        .iter()
                        .all(|action| !action.contains(['*', '?']) && !is_left_out(action))
                }),
                // A request passes such a condition by matching any of its values.
                ("Condition", Some(own))
                    if path
                        .get(1)
                        .is_some_and(|operator| !operator.contains("Not"))
                        && !own.is_empty() =>
                {
                    let takes_globs = path[1].contains("StringLike");
                    own.iter().all(|own| {
                        theirs.contains(own)
                            || (takes_globs && theirs.iter().any(|glob| glob_covers(glob, own)))
                    })
                }
                (_, own) => own == Some(theirs),
            },
        );
    let names_no_more = inner.iter().all(|(path, own)| match path[0].as_str() {
        "Principal" if names_everyone(outer) && path.len() == 2 => true,
        "Principal" => values_at(outer, path).is_some_and(|theirs| own.is_subset(theirs)),
        "NotPrincipal" => values_at(outer, path).is_some(),
        _ => true,
    });
    meets_outer && names_no_more
}

fn all_within(inner: &Value, outer: &Value, effect: &str) -> bool {
    let outer = with_effect(outer, effect);
    with_effect(inner, effect)
        .iter()
        .all(|inner| outer.iter().any(|outer| is_within(inner, outer)))
}

/// The version decides whether `${…}` is a variable.
fn read_alike(before: &Value, after: &Value) -> bool {
    before.is_null() || before["Version"] == after["Version"] || !after.to_string().contains("${")
}

/// Whether `after` denies all that `before` does. `Null` is no document.
pub fn keeps_denies(before: &Value, after: &Value) -> bool {
    all_within(before, after, "Deny")
        && (with_effect(before, "Deny").is_empty() || read_alike(before, after))
}

pub fn denies(document: &Value) -> bool {
    statements(document).iter().any(|it| it["Effect"] == "Deny")
}

pub fn adds_no_grant(before: &Value, after: &Value) -> bool {
    all_within(after, before, "Allow") && read_alike(before, after)
}

/// The actions of the statement `needed` that `granted` does not allow on each of its resources.
pub fn lacking(needed: &Value, granted: &[Value]) -> Vec<String> {
    let is_allowed = |action: &str, resource: String| {
        let mut single = needed.clone();
        (single["Action"], single["Resource"]) = (action.into(), resource.into());
        let allowing = json!({"Statement": single});
        single["Effect"] = "Deny".into();
        let denying = json!({"Statement": single});
        granted
            .iter()
            .any(|policy| all_within(&allowing, policy, "Allow"))
            && !granted
                .iter()
                .any(|policy| all_within(&denying, policy, "Deny"))
    };
    super::texts(&needed["Action"])
        .filter(|action| {
            !super::texts(&needed["Resource"]).all(|resource| is_allowed(action, resource))
        })
        .collect()
}

/// The requests that one statement applies to.
pub struct Coverage(Facts);

impl Coverage {
    pub fn of(statement: &Value) -> Self {
        Self(facts(statement))
    }

    pub fn is_within(&self, outer: &Self) -> bool {
        is_within(&self.0, &outer.0)
    }
}

/// A document, ready to be asked about many grants.
pub struct Rights {
    allowing: Vec<Facts>,
    denying: Vec<Facts>,
}

impl Rights {
    pub fn of(document: &Value) -> Self {
        Self {
            allowing: with_effect(document, "Allow"),
            denying: with_effect(document, "Deny"),
        }
    }

    /// Whether one statement allows all that `grant` does, and none denies all of it.
    pub fn include(&self, grant: &Value) -> bool {
        let mut denial = grant.clone();
        denial["Effect"] = "Deny".into();
        let (grant, denial) = (facts(grant), facts(&denial));
        self.allowing.iter().any(|outer| is_within(&grant, outer))
            && !self.denying.iter().any(|outer| is_within(&denial, outer))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allowing(mut members: Value) -> Value {
        members["Effect"] = "Allow".into();
        json!({"Statement": members})
    }

    #[test]
    fn fewer_actions_resources_or_principals_and_more_conditions_narrow() {
        let pinned = json!({"Bool": {"aws:SecureTransport": "true"}});
        for (wide, narrow) in [
            (
                json!({"Action": "s3:*", "Resource": "*"}),
                json!({"Action": ["S3:Get*"], "Resource": "*", "Sid": "New"}),
            ),
            (
                json!({"Action": "a:b", "Resource": "arn:b/*"}),
                json!({"Action": "a:b", "Resource": "arn:b/c"}),
            ),
            (
                json!({"Action": "a:b", "Resource": "arn:*"}),
                json!({"Action": "a:b", "Resource": "arn:?"}),
            ),
            (
                json!({"NotAction": "iam:*", "Resource": "*"}),
                json!({"Action": "s3:GetObject", "Resource": "*"}),
            ),
            (
                json!({"Action": "a:b", "Principal": {"AWS": ["x", "y"], "Service": "s"}}),
                json!({"Action": "a:b", "Principal": {"AWS": "x"}}),
            ),
            (
                json!({"Action": "a:b", "Resource": "*"}),
                json!({"Action": "a:b", "Resource": "*", "Condition": pinned}),
            ),
            (
                json!({"Condition": {"StringLike": {"sub": ["a/*", "b"]}}}),
                json!({"Condition": {"StringLike": {"sub": "a/x"}}}),
            ),
            (
                json!({"Resource": "arn:b/*"}),
                json!({"Resource": "arn:b/${aws:userid}"}),
            ),
        ] {
            let (wide, narrow) = (allowing(wide), allowing(narrow));
            assert!(adds_no_grant(&wide, &narrow), "{narrow}");
            assert!(!adds_no_grant(&narrow, &wide), "{wide}");
        }
    }

    #[test]
    fn what_cannot_be_told_is_no_narrowing() {
        for (before, after) in [
            (
                json!({"NotAction": "iam:Put*", "Resource": "*"}),
                json!({"Action": "iam:*", "Resource": "*"}),
            ),
            (
                json!({"Action": "a:b", "Resource": "arn:${*}"}),
                json!({"Action": "a:b", "Resource": "arn:${aws:userid}"}),
            ),
            (
                json!({"Action": "a:b", "Resource": "arn:x"}),
                json!({"Action": "a:b", "NotResource": "arn:x"}),
            ),
            (
                json!({"Action": "a:b", "Principal": {"AWS": "x"}}),
                json!({"Action": "a:b", "NotPrincipal": {"AWS": "x"}}),
            ),
            (
                json!({"Resource": "arn:b/*}"}),
                json!({"Resource": "arn:b/${aws:userid}"}),
            ),
            (
                json!({"Condition": {"StringNotEquals": {"k": ["a", "b"]}}}),
                json!({"Condition": {"StringNotEquals": {"k": "a"}}}),
            ),
            (
                json!({"Condition": {"StringEquals": {"k": "*"}}}),
                json!({"Condition": {"StringEquals": {"k": "a"}}}),
            ),
        ] {
            assert!(
                !adds_no_grant(&allowing(before), &allowing(after.clone())),
                "{after}"
            );
        }
    }

    #[test]
    fn a_right_is_lacking_when_it_is_left_out_held_to_less_or_denied() {
        let needed = json!({"Effect": "Allow", "Action": ["a:Get", "a:Put", "a:Tag"], "Resource": ["arn:x/*", "arn:y/*"]});
        let granted = [
            allowing(json!({"Action": ["a:Get", "a:Tag"], "Resource": "*"})),
            allowing(json!({"Action": "a:Put", "Resource": "arn:x/*"})),
            json!({"Statement": [{"Effect": "Deny", "Action": "a:T*", "Resource": "*"}, {"Effect": "Deny", "Action": "*", "Resource": "arn:x/own"}]}),
        ];
        assert_eq!(lacking(&needed, &granted), ["a:Put", "a:Tag"]);
    }
}
