//! `ready_when`: what a probe asks for, and whether an answer passes.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::base::input::check_ascii;
use crate::base::{input, lenient};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ReadyWhen {
    /// A target in the server's configuration. Callers never choose a host.
    #[serde(with = "lenient::RequiredText")]
    pub probe: String,
    #[serde(
        default,
        with = "lenient::Text",
        skip_serializing_if = "Option::is_none"
    )]
    pub path: Option<String>,
    #[serde(
        default,
        with = "lenient::Integer",
        skip_serializing_if = "Option::is_none"
    )]
    pub status: Option<i64>,
    /// What the body must contain.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub json: Option<Map<String, Value>>,
}

impl ReadyWhen {
    pub fn read(typed: &Value) -> Result<Self, String> {
        let mut members = input::object(typed)?;
        members.retain(|_, value| !input::is_blank(value));
        let mut condition: Self =
            input::typed(Value::Object(members)).map_err(|error| error.detail)?;
        condition.path = condition
            .path
            .map(|path| read_path(&path).map_err(|why| format!("path: {why}")))
            .transpose()?;
        if condition
            .status
            .is_some_and(|status| !(100..=599).contains(&status))
        {
            return Err("status: must be an HTTP status, such as 200.".into());
        }
        Ok(condition)
    }

    pub fn is_http(&self) -> bool {
        self.path.is_some() || self.status.is_some() || self.json.is_some()
    }

    /// The reason never quotes the body, which the caller has no right to read.
    pub fn check(&self, status: u16, body: &[u8]) -> Result<(), String> {
        let wanted = self.status.unwrap_or(200);
        if i64::from(status) != wanted {
            return Err(format!(
                "the probe answered with status {status}, not {wanted}"
            ));
        }
        let Some(pattern) = &self.json else {
            return Ok(());
        };
        let body: Value =
            serde_json::from_slice(body).map_err(|_| "the probe's answer is not JSON")?;
        if contains(&body, &Value::Object(pattern.clone())) {
            return Ok(());
        }
        Err("the probe's answer does not meet the condition".into())
    }
}

/// No percent sign, semicolon, query or dot segment, so that no server can read it as leaving the base.
fn read_path(typed: &str) -> Result<String, String> {
    let path = typed.trim().strip_prefix('/').unwrap_or(typed.trim());
    check_ascii(path, 0..=1024, "/._~-")?;
    if path.starts_with('/')
        || path.contains("//")
        || path.split('/').any(|segment| matches!(segment, "." | ".."))
    {
        return Err("must stay under the probe's base URL: no `..`, `.` or empty segment.".into());
    }
    Ok(path.to_owned())
}

/// An object contains the pattern's members, and a list has a match for each of the pattern's items.
fn contains(actual: &Value, pattern: &Value) -> bool {
    match (actual, pattern) {
        (Value::Object(_), Value::Object(members)) => members
            .iter()
            .all(|(key, member)| contains(&actual[key], member)),
        (Value::Array(items), Value::Array(wanted)) => wanted
            .iter()
            .all(|pattern| items.iter().any(|item| contains(item, pattern))),
        _ => {
            actual == pattern
                || input::text(actual).is_ok_and(|text| Ok(text) == input::text(pattern))
        }
    }
}
