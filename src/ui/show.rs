//! Values as the pages show them.

use chrono::{DateTime, Utc};
use ensured_client::wire::{DependencyItem, FindingItem, Resource};
pub use ensured_core::base::words::count;
use ensured_core::kinds;
use ensured_core::model::schema::Declarers;
use ensured_core::report::findings::FindingCode;
use serde_json::Value;
use similar::{ChangeTag, TextDiff};

use super::here::Here;

/// In the query, because a name may hold slashes and dots that a path would lose.
pub fn consumer_link(name: &str) -> Here {
    Here::at("/consumer").with("name", name)
}

pub fn owner_link(owner: &str) -> Here {
    Here::at("/consumers").with("owner", owner)
}

pub fn resource_link(resource: &Resource) -> Here {
    Here::at(&format!("/resources/{}", resource.id.unwrap_or_default()))
}

pub fn texts(all: impl IntoIterator<Item: ToString>) -> Vec<String> {
    all.into_iter().map(|one| one.to_string()).collect()
}

/// With the account `default` too, as a page mixes accounts.
pub fn place(account: &str, region: &Option<String>) -> String {
    region.as_ref().map_or_else(
        || account.to_owned(),
        |region| format!("{account}, {region}"),
    )
}

pub fn role(item: &DependencyItem) -> String {
    let has_one_declarer =
        kinds::find(&item.kind).is_ok_and(|kind| kind.schema().declarers == Declarers::One);
    match item.spec_version {
        Some(_) if has_one_declarer => "publishes".to_owned(),
        _ => item.role(),
    }
}

/// Each piece of a message, with whether it stands between backticks. One that has no partner is text.
pub fn pieces(text: impl ToString) -> Vec<(String, bool)> {
    let text = text.to_string();
    let all = text.splitn(text.matches('`').count() / 2 * 2 + 1, '`');
    all.map(str::to_owned)
        .zip([false, true].into_iter().cycle())
        .collect()
}

/// "3 days ago", or "in 5 hours".
pub fn relative(at: &DateTime<Utc>) -> String {
    let minutes = (Utc::now() - *at).num_minutes();
    let span = match minutes.unsigned_abs() as usize {
        0 => return "just now".to_owned(),
        minutes @ ..90 => count(minutes, "minute"),
        minutes @ ..2880 => count((minutes + 30) / 60, "hour"),
        minutes => count((minutes + 720) / 1440, "day"),
    };
    if minutes > 0 {
        format!("{span} ago")
    } else {
        format!("in {span}")
    }
}

pub fn value(value: &Value) -> String {
    match value {
        Value::Null => "(absent)".to_owned(),
        Value::String(text) => text.clone(),
        value => format!("{value:#}"),
    }
}

/// On one line, if that is short enough to read.
pub fn in_brief(value: &Value) -> Option<String> {
    let text = if value.is_object() {
        value.to_string()
    } else {
        self::value(value)
    };
    (text.len() <= 320).then_some(text)
}

/// The lines of both values, each marked `-`, `+` or with a space.
pub fn diff(from: &Value, to: &Value) -> Vec<(char, String)> {
    let (from, to) = (value(from) + "\n", value(to) + "\n");
    let marked = |line: similar::Change<&str>| {
        let mark = match line.tag() {
            ChangeTag::Delete => '-',
            ChangeTag::Equal => ' ',
            ChangeTag::Insert => '+',
        };
        (mark, line.value().trim_end_matches(['\r', '\n']).to_owned())
    };
    TextDiff::from_lines(&from, &to)
        .iter_all_changes()
        .map(marked)
        .collect()
}

pub fn finding_title(code: FindingCode) -> &'static str {
    match code {
        FindingCode::PendingDeletion => "About to be deleted",
        FindingCode::Disabled => "Out of use",
        FindingCode::Exposed => "Opened in AWS against a guardrail",
        FindingCode::Unchecked => "Cannot be checked",
        FindingCode::ForeignGrant => "Grants that nobody declares",
        FindingCode::Replaced => "Replaced outside the registry",
        FindingCode::Missing => "Missing from AWS",
        FindingCode::Drift => "Drifted",
        FindingCode::Undelivered => "Alerts are not arriving",
        FindingCode::Respelled => "Shown otherwise than written",
        FindingCode::OutsideGuardrails => "Outside the guardrails",
        FindingCode::Frozen => "Frozen",
        FindingCode::Ownerless => "No owner",
        FindingCode::Unfinished => "Unfinished writes",
        FindingCode::NotReady => "Not ready",
        FindingCode::UnderWay => "Under way",
        FindingCode::Forgotten => "Held by a block that is gone",
        FindingCode::ReleasedParts => "Released parts",
        FindingCode::Behind => "Behind",
        FindingCode::Unused => "Unused",
    }
}

/// How many there are of each code, in a list that is sorted by it.
pub fn by_code(findings: &[FindingItem]) -> Vec<(FindingCode, usize)> {
    let alike = findings.chunk_by(|a, b| a.code == b.code);
    alike.map(|same| (same[0].code, same.len())).collect()
}

/// The class of the most urgent, which is the first.
pub fn worst(findings: &[FindingItem]) -> &'static str {
    findings
        .first()
        .map_or("ready", |it| finding_class(it.code))
}

/// The stylesheet's class, by how urgent it is.
pub fn finding_class(code: FindingCode) -> &'static str {
    match code {
        _ if code <= FindingCode::Missing => "missing",
        _ if code <= FindingCode::NotReady => "drifted",
        FindingCode::Behind => "behind",
        _ => "unused",
    }
}
