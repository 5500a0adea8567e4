//! What the IAM kinds have in common.

use serde_json::{Value, json};
use unicode_normalization::UnicodeNormalization;

use crate::base::error::Result;
use crate::base::input::check_ascii;
use crate::base::{input, words};
use crate::model::account::Account;
use crate::model::kind::Outputs;
use crate::model::schema::{Field, Takes};
use crate::policy;

pub const NAME_PUNCTUATION: &str = "_+=,.@-";

pub const PATH: Field = Field {
    immutable: true,
    empty_is_omitted: true,
    ..Field::setting("path", Takes::Text, read_path).or("/")
};

pub const DESCRIPTION: Field = Field {
    removable: true,
    ..Field::setting("description", Takes::Text, read_description)
};

pub fn read_name(typed: &str, most: usize) -> Result<String, String> {
    if typed.starts_with("arn:") || typed.contains('/') {
        return Err("must be the name alone, not an ARN; a path goes in `spec.path`.".into());
    }
    check_ascii(typed, 1..=most, NAME_PUNCTUATION).map(|()| typed.to_owned())
}

pub fn read_path(typed: &Value) -> Result<Value, String> {
    let path = input::text(typed)?;
    let is_framed = path.starts_with('/') && path.ends_with('/') && path != "//";
    if !is_framed || path.len() > 512 || !path.bytes().all(|byte| byte.is_ascii_graphic()) {
        let shown = words::show(typed);
        return Err(format!(
            "{shown} must start and end with /, as in \"/shared/\", in at most 512 ASCII characters and no space."
        ));
    }
    if path.starts_with("/aws-service-role/") || path.starts_with("/aws-reserved/") {
        return Err(format!(
            "{path} is kept for roles that AWS manages; see the kind iam_service_linked_role."
        ));
    }
    Ok(path.into())
}

fn read_description(typed: &Value) -> Result<Value, String> {
    // IAM takes an accented letter only as one character, and macOS may give it as two.
    let text: String = input::text(typed)?.nfc().collect();
    policy::check_latin1(&text)?;
    if text.chars().any(|c| ('\u{7f}'..='\u{a0}').contains(&c)) {
        return Err("holds a no-break space or a control character; use a plain space.".into());
    }
    read_any_description(&text.into())
}

/// Only a role's is held to Latin-1.
pub(super) fn read_any_description(typed: &Value) -> Result<Value, String> {
    let text: String = input::text(typed)?.nfc().collect();
    match text.chars().count() {
        0 => Ok(Value::Null),
        1..=1000 => Ok(text.into()),
        length => Err(format!("is {length} characters long, and IAM allows 1000.")),
    }
}

pub fn outputs(arn: Option<&str>, name: Option<&str>, unique_id: Option<&str>) -> Outputs {
    [("arn", arn), ("name", name), ("unique_id", unique_id)]
        .map(|(key, value)| (key.to_owned(), json!(value)))
        .into_iter()
        .collect()
}

pub fn predict(account: &Account, resource_type: &str, path: &str, name: &str) -> Outputs {
    outputs(
        Some(&account.arn("iam", None, &format!("{resource_type}{path}{name}"))),
        Some(name),
        None,
    )
}
