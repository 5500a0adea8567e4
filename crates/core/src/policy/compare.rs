//! Whether one document allows no more than another. Where it cannot tell, it says no.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Coverage, Work, statements, texts};

fn with_effect(document: &Value, effect: &str) -> BTreeSet<Coverage> {
    let all = statements(document).iter();
    all.filter(|statement| statement["Effect"] == effect)
        .map(Coverage::of)
        .collect()
}

/// The statements of one effect in a document, to hold those of another against.
pub struct Outer {
    statements: BTreeSet<Coverage>,
    /// The version decides whether `${…}` is a variable.
    reads_alike: bool,
    work: Work,
}

impl Outer {
    fn of(outer: &Value, effect: &str, [before, after]: [&Value; 2]) -> Self {
        let text = after.to_string();
        Self {
            statements: with_effect(outer, effect),
            reads_alike: before.is_null()
                || before["Version"] == after["Version"]
                || !text.contains("${"),
            work: Work::for_size(before.to_string().len() + text.len()),
        }
    }

    /// What `before` allows, to ask about parts of `after`.
    pub fn grants(before: &Value, after: &Value) -> Self {
        Self::of(before, "Allow", [before, after])
    }

    pub fn includes(&self, inner: &Coverage) -> bool {
        let is_within = |outer| inner.is_within(outer, &self.work);
        self.reads_alike
            && (self.statements.contains(inner) || self.statements.iter().any(is_within))
    }
}

/// Whether `after` denies all that `before` does. `Null` is no document.
pub fn keeps_denies(before: &Value, after: &Value) -> bool {
    !denies(before) || {
        let kept = Outer::of(after, "Deny", [before, after]);
        with_effect(before, "Deny")
            .iter()
            .all(|it| kept.includes(it))
    }
}

pub fn denies(document: &Value) -> bool {
    statements(document).iter().any(|it| it["Effect"] == "Deny")
}

pub fn adds_no_grant(before: &Value, after: &Value) -> bool {
    let given = Outer::grants(before, after);
    given.reads_alike
        && with_effect(after, "Allow")
            .iter()
            .all(|it| given.includes(it))
}

/// The actions of the statement `needed` that `granted` does not allow on each of its resources.
pub fn lacking(needed: &Value, granted: &[Value]) -> Vec<String> {
    let [allowing, denying] = ["Allow", "Deny"]
        .map(|effect| Vec::from_iter(granted.iter().flat_map(|it| with_effect(it, effect))));
    let whole = Coverage::of(needed);
    let is_allowed = |action: &str, resource: String| {
        let (single, work) = (
            whole.clone().doing(action).on(&resource),
            Work::for_a_plan(),
        );
        let is_within = |outer| single.is_within(outer, &work);
        allowing.iter().any(is_within) && !denying.iter().any(is_within)
    };
    texts(&needed["Action"])
        .filter(|action| !texts(&needed["Resource"]).all(|resource| is_allowed(action, resource)))
        .collect()
}

/// What a document allows and denies.
pub struct Rights<T = BTreeSet<Coverage>> {
    allowing: T,
    denying: T,
}

impl Rights {
    pub fn of(document: &Value) -> Self {
        Self {
            allowing: with_effect(document, "Allow"),
            denying: with_effect(document, "Deny"),
        }
    }

    /// The statements by which `after` could take something away: each Allow that goes, and each Deny that comes.
    pub fn lost_in(&self, after: &Self) -> Self {
        Self {
            allowing: &self.allowing - &after.allowing,
            denying: &after.denying - &self.denying,
        }
    }

    /// The statements that apply to all that `grant` does, for some principal.
    pub fn about(&self, grant: &Coverage, work: &Work) -> Rights<Vec<&Coverage>> {
        let [allowing, denying] = [&self.allowing, &self.denying]
            .map(|all| Vec::from_iter(all.iter().filter(|outer| grant.does_no_more(outer, work))));
        Rights { allowing, denying }
    }
}

impl Rights<Vec<&Coverage>> {
    pub fn is_empty(&self) -> bool {
        self.allowing.is_empty() && self.denying.is_empty()
    }

    /// Whether one statement allows all of `grant`'s principals, and none denies them all.
    pub fn let_in(&self, grant: &Coverage, work: &Work) -> bool {
        let names = |outer: &&Coverage| grant.names_no_more(outer, work);
        self.allowing.iter().any(names) && !self.denying.iter().any(names)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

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

    #[test]
    fn past_its_bound_a_comparison_cannot_tell() {
        let on = |count: usize, end: &str| {
            allowing(json!({"Resource": Vec::from_iter((0..count).map(|n| format!("{n}/{end}")))}))
        };
        assert!(adds_no_grant(&on(40, "*"), &on(40, "x")));
        assert!(!adds_no_grant(&on(2000, "*"), &on(2000, "x")));
        assert!(adds_no_grant(&on(2000, "*"), &on(1999, "*")));
    }
}
