//! The readers of [`crate::base::input`], for `#[serde(with)]`. To them `""`, `{}` and `[]` are omitted.
//!
//! serde_with's ready-made `PickFirst` and `OneOrMany` would not say what is wrong with a value.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::Value;
use serde_with::serde_conv;

use super::input;

type Read<T> = Result<T, String>;

serde_conv!(pub Text, Option<String>, Clone::clone, text);
serde_conv!(pub RequiredText, String, Clone::clone, required_text);
serde_conv!(pub TextUnlessEmpty, Option<String>, Clone::clone, text_unless_empty);
serde_conv!(pub Integer, Option<i64>, Clone::clone, integer);
serde_conv!(pub Flag, bool, Clone::clone, flag);
serde_conv!(pub Span, Option<Duration>, seconds, span);
serde_conv!(pub List, Vec<String>, Clone::clone, list);
serde_conv!(pub Labels, BTreeMap<String, String>, Clone::clone, labels);

fn unless_omitted<T>(value: Value, read: impl Fn(&Value) -> Read<T>) -> Read<Option<T>> {
    if input::is_blank(&value) || value == "" {
        return Ok(None);
    }
    read(&value).map(Some)
}

fn text(value: Value) -> Read<Option<String>> {
    unless_omitted(value, input::text)
}

fn required_text(value: Value) -> Read<String> {
    text(value)?.ok_or_else(|| "must not be empty.".into())
}

/// For a member whose absence means "all", so that an unset shell variable does not.
fn text_unless_empty(value: Value) -> Read<Option<String>> {
    if value == "" {
        return Err("is empty. Give a value, or leave it out to mean all.".into());
    }
    text(value)
}

fn integer(value: Value) -> Read<Option<i64>> {
    unless_omitted(value, input::integer)
}

fn flag(value: Value) -> Read<bool> {
    Ok(unless_omitted(value, input::flag)?.unwrap_or(false))
}

fn span(value: Value) -> Read<Option<Duration>> {
    unless_omitted(value, input::span)
}

fn seconds(span: &Option<Duration>) -> Option<u64> {
    span.map(|span| span.as_secs())
}

fn list(value: Value) -> Read<Vec<String>> {
    let read = |value: &Value| input::as_list(value).iter().map(input::text).collect();
    Ok(unless_omitted(value, read)?.unwrap_or_default())
}

fn labels(value: Value) -> Read<BTreeMap<String, String>> {
    let members = unless_omitted(value, input::object)?.unwrap_or_default();
    let given = members.into_iter().filter(|(_, value)| !value.is_null());
    given
        .map(|(key, value)| Ok((key, input::text(&value)?)))
        .collect()
}
