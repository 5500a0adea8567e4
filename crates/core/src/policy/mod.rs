//! IAM policy documents: what AWS accepts, what a document means, and whom it trusts.

mod compare;
mod coverage;
mod grammar;
mod meaning;
pub mod powers;
pub mod principals;
pub mod shared_issuers;
mod text;
pub mod trust;
mod work;

use serde_json::Value;

pub use compare::{Outer, Rights, adds_no_grant, denies, keeps_denies, lacking};
pub use coverage::Coverage;
pub use grammar::{Usage, read};
pub use meaning::{as_account, meaning};
pub use text::{InOrder, text};
pub use work::Work;

use crate::base::input;

/// The size that IAM's quotas count.
pub fn size(document: &Value) -> usize {
    serde_json::to_string(document)
        .unwrap_or_default()
        .chars()
        .filter(|c| !c.is_whitespace())
        .count()
}

pub fn statements(document: &Value) -> &[Value] {
    input::as_list(&document["Statement"])
}

/// The members of a list, or a single value, as text.
pub fn texts(value: &Value) -> impl Iterator<Item = String> {
    input::as_list(value)
        .iter()
        .map(|item| input::text(item).unwrap_or_else(|_| item.to_string()))
}

fn members(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// The characters that IAM allows in documents and descriptions.
pub fn check_latin1(text: &str) -> Result<(), String> {
    match text
        .chars()
        .find(|c| !matches!(c, '\t' | '\n' | '\r' | ' '..='\u{ff}'))
    {
        Some(odd) => Err(format!(
            "holds {odd:?} (U+{:04X}), and IAM takes only Latin-1 text here.",
            u32::from(odd)
        )),
        None => Ok(()),
    }
}

/// Whether the document plainly makes its holder an administrator.
pub fn allows_all_of_iam(document: &Value) -> bool {
    let is_all = |action: String| action == "*" || action.eq_ignore_ascii_case("iam:*");
    statements(document)
        .iter()
        .any(|statement| statement["Effect"] == "Allow" && texts(&statement["Action"]).any(is_all))
}
