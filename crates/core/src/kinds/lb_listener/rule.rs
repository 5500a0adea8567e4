//! One rule of a listener.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::order::LAST;
use crate::base::input::check_ascii;
use crate::base::lenient;
use crate::kinds::readers;
use crate::model::types::Type;

/// Of all its conditions together.
const MOST_VALUES: usize = 5;
const MOST_WILDCARDS: usize = 5;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rule {
    #[serde(with = "lenient::List")]
    pub host_headers: Vec<String>,
    #[serde(with = "lenient::List")]
    pub path_patterns: Vec<String>,
    #[serde(with = "lenient::Text")]
    pub target_group_arn: Option<String>,
    /// Set if the registry may not move it.
    #[serde(with = "lenient::Integer")]
    pub priority: Option<i64>,
    /// Only a foreign rule has these three.
    pub other_conditions: bool,
    pub other_actions: bool,
    /// It asks for a login or turns requests away, so no rule may get round it.
    pub guards: bool,
    /// Someone has moved it behind a wider rule, or before a narrower. It then differs from what is declared.
    pub misplaced: bool,
}

pub(super) const TYPE: Type = Type::Object(&[
    Type::Set(&Type::Text).optional("host_headers"),
    Type::Set(&Type::Text).optional("path_patterns"),
    Type::Text.required("target_group_arn"),
    Type::Number.optional("priority"),
]);

impl Rule {
    /// Of a clean entry.
    pub fn of(entry: &Value) -> Self {
        Self::deserialize(entry).unwrap_or_default()
    }

    pub fn clean(mut self) -> Value {
        let hosts = self.host_headers.iter().map(|it| it.trim().to_lowercase());
        self.host_headers = Vec::from_iter(BTreeSet::from_iter(hosts));
        let paths = self.path_patterns.iter().map(|it| it.trim().to_owned());
        self.path_patterns = Vec::from_iter(BTreeSet::from_iter(paths));
        readers::pruned(json!(self))
    }

    pub fn is_for_all(&self) -> bool {
        let is_any = |it: &String| ["*", "/*"].contains(&it.as_str());
        [&self.host_headers, &self.path_patterns]
            .iter()
            .all(|all| all.is_empty() || all.iter().any(is_any))
    }

    /// Other conditions may be a guard's, such as one that turns an address away.
    pub(super) fn stays_ahead(&self) -> bool {
        self.guards || self.other_conditions
    }

    /// Such as "/orders/* on shop.example.com".
    pub(super) fn requests(&self) -> String {
        let either = |all: &[String], otherwise: &str| match all {
            [] => otherwise.to_owned(),
            some => some.join(" or "),
        };
        format!(
            "{} on {}",
            either(&self.path_patterns, "any path"),
            either(&self.host_headers, "any host")
        )
    }
}

fn check_host(host: &str) -> Result<(), String> {
    check_ascii(host, 3..=128, "-._*?")
        .map_err(|why| format!("{why} A host has no scheme, port or path."))?;
    match host
        .rsplit_once('.')
        .is_some_and(|(_, end)| !end.is_empty())
    {
        true => Ok(()),
        false => Err(format!("`{host}` must hold a dot, and not end in one.")),
    }
}

fn check_path(path: &str) -> Result<(), String> {
    check_ascii(path, 1..=128, "_-.$/~\"'@:+&*?")?;
    match path.starts_with(['/', '*', '?']) {
        true => Ok(()),
        false => Err(format!(
            "`{path}` could never match, as a path starts with a slash."
        )),
    }
}

pub(super) fn read(typed: &Value) -> Result<Value, String> {
    let mut rule: Rule = readers::members(typed)?;
    if rule.other_conditions || rule.other_actions || rule.guards || rule.misplaced {
        return Err("can only match hosts and paths, and forward to one group. Keep any other rule in the `aws` provider.".into());
    }
    let group = rule
        .target_group_arn
        .as_deref()
        .unwrap_or_default()
        .trim()
        .to_owned();
    if !readers::arn_of("elasticloadbalancing", &group)
        .is_some_and(|arn| arn.resource.starts_with("targetgroup/"))
    {
        return Err("target_group_arn: must be a target group's ARN.".into());
    }
    rule.target_group_arn = Some(group);
    if rule.priority.is_some_and(|it| !(1..=LAST).contains(&it)) {
        return Err(format!(
            "priority: must be from 1 to {LAST}, or left to the registry."
        ));
    }
    let entry = rule.clean();
    let Rule {
        host_headers,
        path_patterns,
        ..
    } = Rule::of(&entry);
    let values = [&host_headers[..], &path_patterns].concat();
    if !(1..=MOST_VALUES).contains(&values.len()) {
        return Err(format!(
            "needs 1 to {MOST_VALUES} values in `host_headers` and `path_patterns` together."
        ));
    }
    if values.concat().matches(['*', '?']).count() > MOST_WILDCARDS {
        return Err(format!(
            "has more than the {MOST_WILDCARDS} wildcards that AWS takes in a rule."
        ));
    }
    host_headers
        .iter()
        .try_for_each(|it| check_host(it))
        .map_err(|why| format!("host_headers: {why}"))?;
    path_patterns
        .iter()
        .try_for_each(|it| check_path(it))
        .map_err(|why| format!("path_patterns: {why}"))?;
    Ok(entry)
}

pub(super) fn keeps_to(entry: &Value, prefix: &str) -> bool {
    let paths = Rule::of(entry).path_patterns;
    let is_under = |path: &String| {
        path.strip_prefix('/')
            .is_some_and(|it| it.starts_with(prefix))
    };
    !paths.is_empty() && paths.iter().all(is_under)
}

#[cfg(test)]
mod tests {
    use super::*;

    const GROUP: &str = "arn:aws:elasticloadbalancing:us-east-1:123456789012:targetgroup/a/1";

    #[test]
    fn each_way_to_type_one_gives_the_clean_form() {
        let typed = json!({"host_headers": " Shop.Example.com", "path_patterns": ["/b/*", "/A", "/b/*"], "priority": "7", "target_group_arn": GROUP});
        let clean = json!({"host_headers": ["shop.example.com"], "path_patterns": ["/A", "/b/*"], "priority": 7, "target_group_arn": GROUP});
        assert_eq!(read(&typed), Ok(clean.clone()));
        assert_eq!(read(&clean), Ok(clean));
    }

    #[test]
    fn a_rule_that_could_never_match_or_that_aws_would_refuse_is_refused() {
        for (mut typed, words) in [
            (json!({"path_patterns": "orders/*"}), "could never match"),
            (json!({"host_headers": "https://a.example"}), "no scheme"),
            (json!({"path_patterns": []}), "needs 1 to 5"),
            (json!({"path_patterns": "/*/*/*/*/*/*"}), "wildcards"),
            (
                json!({"path_patterns": "/a", "priority": 0}),
                "from 1 to 50000",
            ),
        ] {
            typed["target_group_arn"] = GROUP.into();
            assert!(read(&typed).unwrap_err().contains(words), "{typed}");
        }
    }
}
