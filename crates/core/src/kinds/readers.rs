//! Readers for values that several kinds take.

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::ops::RangeInclusive;

use ipnet::IpNet;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::base::arn::{Arn, is_account_id};
use crate::base::input::check_ascii;
use crate::base::{input, words};
use crate::model::kind::Reference;

pub fn flag(typed: &Value) -> Result<Value, String> {
    input::flag(typed).map(Value::from)
}

pub fn within(typed: &Value, range: RangeInclusive<i64>) -> Result<Value, String> {
    match input::integer(typed)? {
        number if range.contains(&number) => Ok(number.into()),
        number => Err(format!(
            "must be from {} to {}, not {number}.",
            range.start(),
            range.end()
        )),
    }
}

/// One of `known`, in any letter case.
pub fn word(typed: &str, known: &[&'static str]) -> Result<&'static str, String> {
    let found = known
        .iter()
        .find(|word| word.eq_ignore_ascii_case(typed.trim()));
    found
        .copied()
        .ok_or_else(|| words::unknown("value", typed, known.iter().copied()))
}

pub fn one_of(typed: &Value, known: &[&'static str]) -> Result<Value, String> {
    word(&input::text(typed)?, known).map(Value::from)
}

/// An object with fixed members. `null` and `[]` stand for one that is left out, as HCL gives them.
pub fn members<T: DeserializeOwned>(typed: &Value) -> Result<T, String> {
    let mut members = input::object(typed)?;
    members.retain(|_, value| !input::is_blank(value));
    input::typed(Value::Object(members)).map_err(|error| error.detail)
}

/// Leaves out, at any depth, the members that say nothing.
pub fn pruned(mut value: Value) -> Value {
    match &mut value {
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| *item = pruned(item.take())),
        Value::Object(members) => members.retain(|_, member| {
            *member = pruned(member.take());
            !input::is_blank(member) && *member != false
        }),
        _ => {}
    }
    value
}

/// The ARN of something regional that `service` has.
pub fn arn_of<'a>(service: &str, text: &'a str) -> Option<Arn<'a>> {
    Arn::parse(text).filter(|arn| {
        arn.service == service
            && !arn.region.is_empty()
            && is_account_id(arn.account)
            && check_ascii(arn.resource, 1..=300, "._-/:$").is_ok()
    })
}

/// For services that show a key's ARN whatever they were given, so that an alias would look like drift.
pub fn key_arn(typed: &Value) -> Result<Value, String> {
    let text = input::text(typed)?;
    match arn_of("kms", text.trim()).is_some_and(|arn| arn.resource.starts_with("key/")) {
        true => Ok(text.trim().into()),
        false => Err(format!(
            "{} must be a key's own ARN, as in arn:aws:kms:REGION:ACCOUNT:key/ID, and not an alias or an id.",
            words::show(typed)
        )),
    }
}

/// A key's id, an alias, or the ARN of either.
pub fn key(typed: &Value) -> Result<Value, String> {
    let text = input::text(typed)?;
    let key = text.trim();
    let is_id = uuid::Uuid::try_parse(key.trim_start_matches("mrk-")).is_ok();
    let is_alias = key.starts_with("alias/") && check_ascii(key, 7..=256, "/_-").is_ok();
    match is_id || is_alias || arn_of("kms", key).is_some() {
        true => Ok(key.into()),
        false => Err(format!(
            "{} must be a KMS key's id or ARN, or an alias such as alias/shared.",
            words::show(typed)
        )),
    }
}

/// The registry knows a key only by its alias.
pub fn key_reference(key: Option<&str>) -> Option<Reference> {
    match Arn::parse(key?) {
        Some(arn) => {
            Some(Reference::to("kms_key", &arn)).filter(|_| arn.resource.starts_with("alias/"))
        }
        None => key
            .filter(|key| key.starts_with("alias/"))
            .map(|alias| Reference {
                kind: "kms_key",
                account_id: None,
                name: alias.to_owned(),
                passes_rights: false,
            }),
    }
}

/// The name of a queue or a topic. `.fifo` at its end decides its type.
pub fn messaging_name(typed: &str, most: usize) -> Result<String, String> {
    if typed.contains([':', '/']) {
        return Err("must be the name alone, not an ARN or a URL.".into());
    }
    let stem = typed.strip_suffix(".fifo").unwrap_or(typed);
    check_ascii(stem, 1..=most - (typed.len() - stem.len()), "_-").map(|()| typed.to_owned())
}

/// The typed key of a part that is [named by](crate::model::schema::Field::named_by) its value.
pub fn label(key: &str) -> Result<(), String> {
    match (1..=700).contains(&key.len()) && !key.contains(char::is_control) {
        true => Ok(()),
        false => Err("must be one line of 1 to 700 bytes.".into()),
    }
}

/// Those of a state's attributes that have one of `names`, and are set.
pub fn picked(attributes: &Value, names: &str) -> Value {
    let all = names
        .split_whitespace()
        .map(|name| (name, attributes[name].clone()));
    all.filter(|(_, value)| !input::is_blank(value) && value != "")
        .collect()
}

/// A range of addresses as AWS keeps it, with no host bits. One address is a range of one.
pub fn cidr(typed: &str) -> Result<IpNet, String> {
    let typed = typed.trim();
    let range = typed
        .parse::<IpNet>()
        .or_else(|_| typed.parse::<IpAddr>().map(IpNet::from));
    range.map(|it| it.trunc()).map_err(|_| {
        format!(
            "`{}` must be a range of addresses, such as 10.0.0.0/16.",
            words::shorten(typed, 80)
        )
    })
}

/// An id that EC2 has chosen, such as `sg-0a1b2c3d`.
pub fn ec2_id(prefix: &str, typed: &str) -> Result<String, String> {
    let id = typed.trim().to_lowercase();
    let digits = id.strip_prefix(prefix).and_then(|it| it.strip_prefix('-'));
    match digits
        .is_some_and(|it| (1..=32).contains(&it.len()) && it.bytes().all(|b| b.is_ascii_hexdigit()))
    {
        true => Ok(id),
        false => Err(format!(
            "`{}` must be an id such as {prefix}-0a1b2c3d.",
            words::shorten(typed, 80)
        )),
    }
}

/// A list whose order and repeats mean nothing.
pub fn sorted(
    typed: &[String],
    read: impl Fn(&str) -> Result<String, String>,
) -> Result<Vec<String>, String> {
    let all: Result<BTreeSet<_>, _> = typed.iter().map(|it| read(it.trim())).collect();
    all.map(Vec::from_iter)
}
