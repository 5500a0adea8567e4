//! Refuses the documents that IAM would, before any cloud call.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

use super::{check_latin1, members, statements};
use crate::base::arn::{Arn, is_account_id};
use crate::base::{input, words};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Usage {
    Trust,
    Permissions,
    /// Of a bucket, a topic or a key.
    Resource,
    /// The same, but ECR and SQS take a statement with no `Resource` to be about their own.
    ImpliedResource,
}

/// Both lists are in the order of IAM's grammar.
pub(super) const DOCUMENT_KEYS: [&str; 3] = ["Version", "Id", "Statement"];
pub(super) const STATEMENT_KEYS: [&str; 9] = [
    "Sid",
    "Effect",
    "Principal",
    "NotPrincipal",
    "Action",
    "NotAction",
    "Resource",
    "NotResource",
    "Condition",
];

const OPERATORS: &str = "StringEquals StringNotEquals StringEqualsIgnoreCase StringNotEqualsIgnoreCase StringLike \
    StringNotLike NumericEquals NumericNotEquals NumericLessThan NumericLessThanEquals NumericGreaterThan \
    NumericGreaterThanEquals DateEquals DateNotEquals DateLessThan DateLessThanEquals DateGreaterThan \
    DateGreaterThanEquals Bool BinaryEquals IpAddress NotIpAddress ArnEquals ArnLike ArnNotEquals ArnNotLike Null";

pub fn read(typed: &Value, usage: Usage) -> Result<Value, String> {
    let mut document = Value::Object(input::object(typed)?);
    tidy(&mut document);
    quote_scalars(&mut document);
    if matches!(usage, Usage::Trust | Usage::Permissions) {
        check_characters(&document)?;
    }
    known_keys(&document, "policy key", &DOCUMENT_KEYS)?;
    let version = &document["Version"];
    if !version.is_null() && version != "2012-10-17" && version != "2008-10-17" {
        return Err(format!(
            "Version must be \"2012-10-17\", not {}.",
            words::show(version)
        ));
    }
    if !document["Id"].is_null() && !document["Id"].is_string() {
        return Err("Id must be text.".into());
    }
    if statements(&document).is_empty() {
        return Err("needs a Statement with at least one entry.".into());
    }
    let mut sids = BTreeSet::new();
    for (index, statement) in statements(&document).iter().enumerate() {
        check_statement(statement, usage).map_err(|why| format!("Statement[{index}]: {why}"))?;
        if let Some(sid) = statement["Sid"]
            .as_str()
            .filter(|sid| !sid.is_empty() && !sids.insert(*sid))
        {
            return Err(format!(
                "two statements have the Sid `{sid}`; each must be unique."
            ));
        }
    }
    Ok(document)
}

/// Drops the `null`s and empty lists that HCL's optional attributes leave, which IAM would refuse.
fn tidy(document: &mut Value) {
    let drop_blanks = |value: &mut Value| {
        if let Some(members) = value.as_object_mut() {
            members.retain(|_, member| !input::is_blank(member));
        }
    };
    drop_blanks(document);
    let statements = match document.get_mut("Statement") {
        Some(Value::Array(statements)) => statements.as_mut_slice(),
        Some(single) => std::slice::from_mut(single),
        None => &mut [],
    };
    for statement in statements {
        if let Some(principal) = statement.get_mut("Principal") {
            drop_blanks(principal);
        }
        drop_blanks(statement);
    }
}

/// IAM reads a number or a boolean as its text, and text survives every JSON library unchanged.
fn quote_scalars(value: &mut Value) {
    match value {
        Value::Number(_) | Value::Bool(_) => *value = value.to_string().into(),
        Value::Array(items) => items.iter_mut().for_each(quote_scalars),
        Value::Object(members) => members.values_mut().for_each(quote_scalars),
        Value::String(_) | Value::Null => {}
    }
}

fn check_characters(value: &Value) -> Result<(), String> {
    match value {
        Value::String(text) => check_latin1(text),
        Value::Array(items) => items.iter().try_for_each(check_characters),
        _ => members(value).try_for_each(|(key, member)| {
            check_latin1(key).and_then(|()| check_characters(member))
        }),
    }
}

fn known_keys(object: &Value, what: &str, known: &[&str]) -> Result<(), String> {
    match members(object).find(|(key, _)| !known.contains(&key.as_str())) {
        Some((key, _)) => Err(words::unknown(what, key, known.iter().copied())),
        None => Ok(()),
    }
}

fn check_statement(statement: &Value, usage: Usage) -> Result<(), String> {
    let all = statement.as_object().ok_or("must be an object.")?;
    known_keys(statement, "key", &STATEMENT_KEYS)?;
    if statement["Effect"] != "Allow" && statement["Effect"] != "Deny" {
        return Err(format!(
            "Effect must be \"Allow\" or \"Deny\", not {}.",
            words::show(&statement["Effect"])
        ));
    }
    let plain = |sid: &Value| {
        sid.as_str()
            .is_some_and(|sid| sid.bytes().all(|byte| byte.is_ascii_alphanumeric()))
    };
    if all.get("Sid").is_some_and(|sid| !plain(sid)) {
        return Err("Sid may hold only ASCII letters and digits.".into());
    }
    each(one_of(all, "Action")?, |action| check_action(action, usage))?;
    let without = |key: &str, why: &str| match all.keys().any(|other| other.ends_with(key)) {
        true => Err(format!("drop {key}: {why}.")),
        false => Ok(()),
    };
    match usage {
        Usage::Trust => without("Resource", "a trust policy applies to its own role")?,
        Usage::Permissions => without(
            "Principal",
            "a policy that is attached to a role names none",
        )?,
        Usage::Resource | Usage::ImpliedResource => {}
    }
    if usage != Usage::Permissions {
        check_principal(
            one_of(all, "Principal")?,
            usage,
            statement["Effect"] == "Allow",
        )?;
    }
    if matches!(usage, Usage::Permissions | Usage::Resource)
        || all.keys().any(|key| key.ends_with("Resource"))
    {
        each(one_of(all, "Resource")?, check_resource)?;
    }
    all.get("Condition").map_or(Ok(()), check_condition)
}

fn one_of<'a>(statement: &'a Map<String, Value>, key: &str) -> Result<&'a Value, String> {
    match (statement.get(key), statement.get(&format!("Not{key}"))) {
        (Some(value), None) | (None, Some(value)) => Ok(value),
        (None, None) => Err(format!("needs {key}.")),
        (Some(_), Some(_)) => Err(format!("has both {key} and Not{key}; keep one.")),
    }
}

fn each(list: &Value, check: impl Fn(&str) -> Result<(), String>) -> Result<(), String> {
    input::as_list(list)
        .iter()
        .try_for_each(|item| check(&input::text(item).map_err(|why| format!("a value {why}"))?))
}

fn check_action(action: &str, usage: Usage) -> Result<(), String> {
    let made_of = |text: &str, extra: &str| {
        !text.is_empty()
            && text
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || extra.contains(c))
    };
    match action.split_once(':') {
        Some((service, _)) if usage == Usage::Trust && !service.eq_ignore_ascii_case("sts") => {
            Err(format!(
                "a trust policy takes only sts actions, not `{action}`; put that in `inline_policies`."
            ))
        }
        Some((service, name)) if made_of(service, "-") && made_of(name, "*?-_") => Ok(()),
        None if action == "*" && usage != Usage::Trust => Ok(()),
        _ => Err(format!(
            "the action `{action}` must look like `service:Action`."
        )),
    }
}

fn check_resource(resource: &str) -> Result<(), String> {
    if resource == "*" || (resource.starts_with("arn:") && resource.split(':').count() > 3) {
        return Ok(());
    }
    Err(format!(
        "the resource `{resource}` must be an ARN or \"*\"."
    ))
}

fn check_principal(principal: &Value, usage: Usage, allows: bool) -> Result<(), String> {
    // Trusting everyone is left for the guardrail, whose refusal says what is really wrong.
    if principal == "*" && (allows || usage != Usage::Trust) {
        return Ok(());
    }
    if !principal.is_object() || input::is_blank(principal) {
        return Err(
            "Principal must be an object such as {\"Service\": \"ecs-tasks.amazonaws.com\"}."
                .into(),
        );
    }
    let types = ["AWS", "Service", "Federated", "CanonicalUser"];
    known_keys(
        principal,
        "principal type",
        &types[..if usage == Usage::Trust { 3 } else { 4 }],
    )?;
    members(principal).try_for_each(|(principal_type, names)| {
        each(names, |name| {
            let is_identity =
                |arn: Arn| matches!(arn.service, "iam" | "sts") && is_account_id(arn.account);
            let is_arn = Arn::parse(name).is_some_and(|arn| {
                (arn.account == "cloudfront" && usage == Usage::Resource) || is_identity(arn)
            });
            let is_host = name.contains('.')
                && name
                    .bytes()
                    .all(|b| b.is_ascii_alphanumeric() || b".-".contains(&b));
            let (fits, form) = match principal_type.as_str() {
                "AWS" => (
                    is_arn || is_account_id(name),
                    "a 12-digit account id or an IAM ARN",
                ),
                "Service" => (is_host, "a service name such as ecs-tasks.amazonaws.com"),
                "CanonicalUser" => (
                    name.bytes().all(|byte| byte.is_ascii_hexdigit()),
                    "a canonical user id",
                ),
                _ => (is_arn || is_host, "an identity provider's ARN"),
            };
            if fits || name.contains('*') {
                return Ok(());
            }
            Err(format!(
                "the {principal_type} principal `{name}` must be {form}."
            ))
        })
    })
}

fn check_condition(condition: &Value) -> Result<(), String> {
    let operators = condition
        .as_object()
        .ok_or("Condition must be an object, keyed by operator.")?;
    for (operator, tests) in operators {
        let unquantified = ["ForAllValues:", "ForAnyValue:"]
            .iter()
            .find_map(|prefix| operator.strip_prefix(prefix));
        let base = unquantified.unwrap_or(operator);
        let base = base
            .strip_suffix("IfExists")
            .filter(|base| *base != "Null")
            .unwrap_or(base);
        if !OPERATORS.split(' ').any(|known| known == base) {
            return Err(words::unknown(
                "condition operator",
                operator,
                OPERATORS.split(' '),
            ));
        }
        let tests = tests
            .as_object()
            .ok_or_else(|| format!("{operator} must be an object, keyed by condition key."))?;
        let mut keys = BTreeSet::new();
        for (key, values) in tests {
            if !keys.insert(key.to_lowercase()) {
                return Err(format!(
                    "{operator} has `{key}` twice, as IAM ignores the case of keys; keep one."
                ));
            }
            if values.is_null() {
                return Err(format!("the condition on `{key}` has no value."));
            }
            each(values, |_| Ok(()))?;
        }
    }
    Ok(())
}
