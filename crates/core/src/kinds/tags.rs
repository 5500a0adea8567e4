//! The field for tags, and AWS's limits on them.

use serde_json::Value;

use crate::base::error::{Error, Result};
use crate::base::input;
use crate::model::schema::{Field, Shape, Takes};
use crate::model::values::Values;

const MAX_TAGS: usize = 50;

pub const FIELD: Field = Field {
    is_open: true,
    ..Field::parts("tags", Shape::Map(check_key), Takes::Text, read_value)
};

fn check_text(text: &str, most: usize) -> Result<(), String> {
    let is_allowed = |c: char| {
        c.is_alphanumeric() || (c.is_whitespace() && !c.is_control()) || "_.:/=+-@".contains(c)
    };
    if let Some(odd) = text.chars().find(|c| !is_allowed(*c)) {
        return Err(format!(
            "holds {odd:?}; a tag takes only letters, digits, spaces and _.:/=+-@"
        ));
    }
    if text.chars().count() > most {
        return Err(format!("is longer than {most} characters."));
    }
    Ok(())
}

fn check_key(key: &str) -> Result<(), String> {
    if key.is_empty() || is_system(key) {
        return Err(
            "a tag's key must not be empty or start with `aws:`, which AWS keeps for itself."
                .into(),
        );
    }
    check_text(key, 128)
}

fn read_value(typed: &Value) -> Result<Value, String> {
    let text = input::text(typed)?;
    check_text(&text, 256).map(|()| text.into())
}

fn is_system(key: &str) -> bool {
    key.get(..4)
        .is_some_and(|start| start.eq_ignore_ascii_case("aws:"))
}

pub fn check_count(values: &Values) -> Result<()> {
    check_count_beside(values, 1)
}

/// `own` is how many tags the registry adds.
pub fn check_count_beside(values: &Values, own: usize) -> Result<()> {
    match values
        .parts("tags")
        .filter(|(key, _)| !is_system(key))
        .count()
    {
        count if count + own > MAX_TAGS => Err(Error::invalid(
            "spec.tags",
            format!(
                "{count} tags are too many: AWS allows {MAX_TAGS}, and the registry needs {own}. Drop some."
            ),
        )),
        _ => Ok(()),
    }
}
