//! Standing consent: what an owner lets other consumers declare without asking.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::address::Address;
use super::identity::{self, Consumer};
use super::schema::{Compare, Field, Schema};
use crate::base::error::{Error, Result};
use crate::base::glob::{glob_covers, glob_matches};
use crate::base::{input, lenient, words};
use crate::policy;

const MOST: usize = 50;
const CONSUMER: &str = "{consumer}";
/// What a policy reads as a pattern or a variable.
const NOT_LITERAL: [char; 5] = ['*', '?', '$', '{', '}'];

/// Terraform takes it untyped, as it would drop a misspelt `prefix` from a typed object in silence.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Allow {
    /// A glob such as `prod/*`.
    #[serde(with = "lenient::RequiredText")]
    pub consumers: String,
    /// The fields in which they may declare, such as `policy_statements`.
    #[serde(with = "lenient::List")]
    pub fields: Vec<String>,
    /// Holds a bucket's entries to the keys that start with it, and a listener's rules to such paths. `{consumer}` stands for each one's name.
    #[serde(
        default,
        with = "lenient::Text",
        skip_serializing_if = "Option::is_none"
    )]
    pub prefix: Option<String>,
    /// Holds statements to allowing these, such as `sqs:SendMessage` or `s3:Get*`.
    #[serde(default, with = "lenient::List", skip_serializing_if = "Vec::is_empty")]
    pub actions: Vec<String>,
}

impl Allow {
    /// Reads one rule, or a list of them.
    pub fn read_all(schema: &Schema, typed: &Value) -> Result<Vec<Self>> {
        let typed = input::as_list(typed);
        if typed.len() > MOST {
            return Err(Error::invalid(
                "allow",
                format!("has more than {MOST} rules."),
            ));
        }
        let read = |(index, typed): (usize, &Value)| {
            let at = |why| Error::invalid(&format!("allow[{index}]"), why);
            let mut members = input::object(typed).map_err(at)?;
            members.retain(|_, value| !value.is_null());
            // An unset variable must not open the whole bucket.
            if members.get("prefix").is_some_and(|it| *it == "") {
                return Err(at(
                    "prefix: is empty. Give one, or leave it out to mean all keys.".into(),
                ));
            }
            let rule = input::typed(Value::Object(members)).and_then(|it| Self::clean(it, schema));
            rule.map_err(|error| at(error.detail))
        };
        let mut all = typed
            .iter()
            .enumerate()
            .map(read)
            .collect::<Result<Vec<_>>>()?;
        all.sort();
        all.dedup();
        Ok(all)
    }

    fn clean(mut self, schema: &Schema) -> Result<Self> {
        self.consumers = identity::read_consumer_globs("consumers", &[self.consumers])?.remove(0);
        for (name, list) in [("fields", &mut self.fields), ("actions", &mut self.actions)] {
            *list = identity::read_globs(name, list)?;
            list.sort();
            list.dedup();
        }
        if self.fields.is_empty() {
            return Err(Error::invalid("fields", "needs at least one field."));
        }
        let mut fields = Vec::new();
        for name in &self.fields {
            let unknown = || {
                let known = schema.declarable().map(|it| it.name);
                Error::invalid(
                    "fields",
                    words::unknown(&format!("{} field", schema.kind), name, known),
                )
            };
            fields.push(
                schema
                    .declarable()
                    .find(|it| it.name == name)
                    .ok_or_else(unknown)?,
            );
        }
        if let Some(prefix) = &self.prefix {
            check_prefix(&identity::label("prefix", prefix)?, &fields)
                .map_err(|why| Error::invalid("prefix", why))?;
        }
        self.prefix = self.prefix.map(|it| it.trim().to_owned());
        if !self.actions.is_empty() && !fields.iter().any(|it| it.compare == Compare::Statements) {
            return Err(Error::invalid(
                "actions",
                "holds only statements, and `fields` has none.",
            ));
        }
        match self.actions.iter().find(|it| !it.contains(':')) {
            Some(odd) => Err(Error::invalid(
                "actions",
                format!("`{odd}` must start with its service, as in s3:GetObject."),
            )),
            None => Ok(self),
        }
    }

    /// Whether it lets `consumer` give the setting or part `address` this value.
    pub fn covers(
        &self,
        schema: &Schema,
        consumer: &Consumer,
        address: &Address,
        value: &Value,
    ) -> bool {
        let Some(field) = schema.field(address) else {
            return false;
        };
        let keeps_to_prefix = |prefix: &String| {
            let prefix = prefix.replace(CONSUMER, consumer.as_str());
            let keeps_to = field.document.and_then(|it| it.keeps_to);
            !prefix.contains(NOT_LITERAL) && keeps_to.is_some_and(|it| it(value, &prefix))
        };
        let keeps_to_actions = |statement: &Value| {
            let is_listed = |action: String| {
                let mut globs = self.actions.iter();
                globs.any(|glob| glob_covers(&glob.to_lowercase(), &action.to_lowercase()))
            };
            statement["Effect"] == "Allow"
                && statement["NotAction"].is_null()
                && policy::texts(&statement["Action"]).all(is_listed)
        };
        glob_matches(&self.consumers, consumer.as_str(), false)
            && self.fields.iter().any(|name| name == field.name)
            && self.prefix.as_ref().is_none_or(keeps_to_prefix)
            && (self.actions.is_empty() || policy::statements(value).iter().all(keeps_to_actions))
    }
}

fn check_prefix(prefix: &str, fields: &[&Field]) -> Result<(), String> {
    let has_keys = |field: &&&Field| field.document.is_some_and(|it| it.keeps_to.is_some());
    if let Some(other) = fields.iter().find(|it| !has_keys(it)) {
        return Err(format!(
            "holds only a bucket's entries and a listener's rules, and not `{}`. Give that a rule of its own.",
            other.name
        ));
    }
    if prefix.replace(CONSUMER, "").contains(NOT_LITERAL) || prefix.starts_with('/') {
        return Err(format!(
            "must be the plain start of a key or a path, with no slash before it, such as `uploads/{CONSUMER}/`."
        ));
    }
    match prefix
        .split(CONSUMER)
        .skip(1)
        .all(|rest| rest.starts_with('/'))
    {
        true => Ok(()),
        false => Err(format!(
            "needs a `/` after `{CONSUMER}`, or `ads` would get the keys of `ads-eu`."
        )),
    }
}

impl fmt::Display for Allow {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(
            out,
            "{} may declare {}",
            self.consumers,
            self.fields.join(", ")
        )?;
        if let Some(prefix) = &self.prefix {
            write!(out, " under {prefix}")?;
        }
        match self.actions.is_empty() {
            true => Ok(()),
            false => write!(out, ", for {}", self.actions.join(", ")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kinds::s3_bucket::SCHEMA;
    use crate::testing::json;

    #[test]
    fn a_rule_reads_the_same_however_it_is_typed() {
        let clean =
            json!([{"consumers": "prod/*", "fields": ["notifications", "policy_statements"]}]);
        for typed in [
            json!({"consumers": " prod/* ", "fields": ["policy_statements", " notifications"], "prefix": null, "actions": []}),
            json!([clean[0].to_string(), clean[0]]),
        ] {
            assert_eq!(json!(Allow::read_all(&SCHEMA, &typed).unwrap()), clean);
        }
    }

    #[test]
    fn a_rule_that_would_allow_more_or_less_than_it_seems_to_is_refused() {
        for (member, value, cause) in [
            ("prefix", json!(""), "is empty"),
            ("prefix", json!("{consumer}"), "needs a `/`"),
            ("prefix", json!("{consumer}/*"), "plain start"),
            ("prefix", json!("{team}/"), "plain start"),
            ("prefix", json!("/{consumer}/"), "plain start"),
            ("fields", json!(["versioning"]), "a rule of its own"),
            (
                "fields",
                json!(["policy_statement"]),
                "`policy_statements`?",
            ),
            ("fields", json!([]), "at least one"),
            ("consumers", json!("prod/"), "`prod/*`?"),
            ("consumers", json!("a,b"), "comma"),
            ("actions", json!(["GetObject"]), "its service"),
            ("prefixes", json!("a/"), "`prefix`?"),
        ] {
            let mut rule = json!({"consumers": "*", "fields": "policy_statements", "prefix": "a/"});
            rule[member] = value;
            let why = Allow::read_all(&SCHEMA, &rule).unwrap_err().detail;
            assert!(why.starts_with("allow[0]") && why.contains(cause), "{why}");
        }
    }
}
