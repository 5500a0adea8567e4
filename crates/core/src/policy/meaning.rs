//! A form that is equal for documents that differ only in ways AWS ignores or rewrites.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{members, statements, texts};
use crate::base::arn::Arn;
use serde::Serialize;
use std::fmt;

/// A path of keys, and the set of values at its end. Unknown keys are kept, so they make a difference.
pub(super) type Facts = BTreeSet<(Vec<String>, BTreeSet<String>)>;

#[derive(PartialEq, Eq, Serialize)]
pub struct Meaning {
    heading: BTreeMap<String, String>,
    statements: BTreeSet<Facts>,
}

impl fmt::Display for Meaning {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}

pub fn meaning(document: &Value) -> Meaning {
    let mut heading =
        BTreeMap::from([("Version".to_owned(), Value::from("2008-10-17").to_string())]);
    match document {
        Value::Object(all) => {
            let given = all
                .iter()
                .filter(|(key, value)| *key != "Statement" && !value.is_null() && *value != "");
            heading.extend(given.map(|(key, value)| (key.clone(), value.to_string())));
        }
        unreadable => heading.extend([(String::new(), unreadable.to_string())]),
    }
    let statements = statements(document).iter().map(facts).collect();
    Meaning {
        heading,
        statements,
    }
}

/// A principal in one spelling, as AWS rewrites an account id as the ARN of its root.
pub fn as_account(name: String) -> String {
    match Arn::parse(&name) {
        Some(Arn {
            service: "iam",
            region: "",
            resource: "root",
            account,
            ..
        }) => account.to_owned(),
        _ => name,
    }
}

pub(super) fn facts(statement: &Value) -> Facts {
    let mut facts = Facts::new();
    let mut add = |path: &[&str], values: BTreeSet<String>| {
        // A condition with no values still decides; an empty list elsewhere says nothing.
        if !values.is_empty() || path[0] == "Condition" {
            facts.insert((path.iter().map(ToString::to_string).collect(), values));
        }
    };
    for (key, value) in members(statement) {
        match key.as_str() {
            "Sid" => add(&[key], texts(value).filter(|sid| !sid.is_empty()).collect()),
            "Action" | "NotAction" => add(
                &[key],
                texts(value).map(|action| action.to_lowercase()).collect(),
            ),
            "Principal" | "NotPrincipal" if value.is_object() => {
                for (principal_type, names) in members(value) {
                    let spelled = |name| {
                        if principal_type == "AWS" {
                            as_account(name)
                        } else {
                            name
                        }
                    };
                    add(&[key, principal_type], texts(names).map(spelled).collect());
                }
            }
            "Condition" if value.is_object() => {
                for (operator, tests) in members(value) {
                    for (condition_key, values) in members(tests) {
                        add(
                            &[key, operator, &condition_key.to_lowercase()],
                            texts(values).collect(),
                        );
                    }
                }
            }
            _ => add(&[key], texts(value).collect()),
        }
    }
    facts
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    fn statement(members: Value) -> Meaning {
        meaning(&json!({"Statement": [members]}))
    }

    #[test]
    fn what_aws_ignores_or_rewrites_makes_no_difference() {
        for (a, b) in [
            (
                json!({"Action": "s3:Get"}),
                json!({"Action": ["S3:get"], "Sid": ""}),
            ),
            (
                json!({"Resource": ["a", "b"]}),
                json!({"Resource": ["b", "a"]}),
            ),
            (
                json!({"Principal": {"AWS": "123456789012"}}),
                json!({"Principal": {"AWS": "arn:aws:iam::123456789012:root"}}),
            ),
            (
                json!({"Condition": {"Bool": {"aws:X": true}}}),
                json!({"Condition": {"Bool": {"AWS:x": ["true"]}}}),
            ),
        ] {
            assert!(statement(a.clone()) == statement(b), "{a}");
        }
    }

    #[test]
    fn anything_else_does() {
        for (a, b) in [
            (json!({"Resource": "a"}), json!({"Resource": "A"})),
            (json!({"Action": "a"}), json!({"NotAction": "a"})),
            (json!({}), json!({"Condition": {"StringEquals": {"k": []}}})),
            (json!({}), json!({"Unknown": "x"})),
        ] {
            assert!(statement(a.clone()) != statement(b), "{a}");
        }
    }
}
