//! Reads JSON as people and HCL write it: strict about what is ambiguous, lenient about the rest.

use std::fmt;
use std::time::Duration;

use serde::de::{self, Deserialize, DeserializeOwned, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::error::{Code, Error, Result};
use super::words;

pub const MAX_NESTING: usize = 32;

/// Refuses what a plain parser would lose in silence: a duplicate key, or a number's last digits.
pub fn parse(bytes: &[u8]) -> Result<Value, String> {
    let mut parser = serde_json::Deserializer::from_slice(
        bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes),
    );
    let value = de::DeserializeSeed::deserialize(Strict { depth: 0 }, &mut parser);
    value
        .and_then(|value| parser.end().map(|()| value))
        .map_err(|error| error.to_string())
}

/// Reads a request body. `null` stands for an omitted member.
pub fn body<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let malformed = |why| Code::Malformed.because(format!("The body is not valid JSON: {why}."));
    let Value::Object(mut members) = parse(bytes).map_err(malformed)? else {
        return Err(Code::Invalid.because("The body must be a JSON object."));
    };
    members.retain(|_, value| !value.is_null());
    typed(Value::Object(members))
}

/// Deserializes, and names the member at fault.
pub fn typed<'de, T: Deserialize<'de>, D: Deserializer<'de>>(source: D) -> Result<T> {
    serde_path_to_error::deserialize(source).map_err(|error| {
        let message = error.inner().to_string();
        match message.strip_prefix("missing field `") {
            Some(rest) => Error::invalid(rest.trim_end_matches('`'), "is required."),
            None => Error::invalid(
                &words::shorten(&error.path().to_string(), 80),
                with_suggestion(&message),
            ),
        }
    })
}

/// Rewrites serde's "unknown field `x`, expected one of …" to offer the nearest word.
pub fn with_suggestion(message: &str) -> String {
    let mut quoted = message.split('`').skip(1).step_by(2);
    match (message.split(" `").next(), quoted.next()) {
        (Some("unknown field"), Some(typed)) => words::unknown("field", typed, quoted),
        (Some("unknown variant"), Some(typed)) => words::unknown("value", typed, quoted),
        _ => words::shorten(message, 300),
    }
}

pub fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Array(items) => items.is_empty(),
        Value::Object(members) => members.is_empty(),
        _ => false,
    }
}

/// One value stands for a list of one.
pub fn as_list(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(items) => items,
        single => std::slice::from_ref(single),
    }
}

pub fn text(value: &Value) -> Result<String, String> {
    match value {
        Value::String(text) => Ok(text.clone()),
        Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
        _ => Err(format!("must be text, not {}.", words::show(value))),
    }
}

pub fn integer(value: &Value) -> Result<i64, String> {
    let number = text(value)
        .ok()
        .and_then(|text| text.trim().parse::<f64>().ok());
    let whole = number.filter(|number| number.fract() == 0.0 && number.abs() < 1e15);
    whole
        .map(|number| number as i64)
        .ok_or_else(|| format!("must be a whole number, not {}.", words::show(value)))
}

pub fn flag(value: &Value) -> Result<bool, String> {
    let flag = text(value)
        .ok()
        .and_then(|text| text.trim().to_lowercase().parse().ok());
    flag.ok_or_else(|| format!("must be true or false, not {}.", words::show(value)))
}

/// An object, or a string that holds one, as `jsonencode` gives.
pub fn object(value: &Value) -> Result<Map<String, Value>, String> {
    let value = match value {
        Value::String(text) => {
            parse(text.as_bytes()).map_err(|why| format!("is not valid JSON: {why}."))?
        }
        value => value.clone(),
    };
    match value {
        Value::Object(members) => Ok(members),
        other => Err(format!(
            "must be a JSON object, or a string that holds one, not {}.",
            words::show(&other)
        )),
    }
}

/// Seconds, or a span such as `90s` or `7d`.
pub fn span(value: &Value) -> Result<Duration, String> {
    let seconds = integer(value)
        .ok()
        .and_then(|seconds| u64::try_from(seconds).ok())
        .map(Duration::from_secs);
    seconds
        .or_else(|| humantime::parse_duration(value.as_str()?.trim()).ok())
        .ok_or_else(|| {
            format!(
                "must be seconds or a span such as \"15m\", not {}.",
                words::show(value)
            )
        })
}

#[derive(Clone, Copy)]
struct Strict {
    depth: usize,
}

impl Strict {
    fn deeper<E: de::Error>(self) -> Result<Self, E> {
        if self.depth == MAX_NESTING {
            return Err(E::custom(format!(
                "it is nested more than {MAX_NESTING} levels deep"
            )));
        }
        Ok(Self {
            depth: self.depth + 1,
        })
    }
}

fn without_nul<E: de::Error>(text: &str) -> Result<(), E> {
    if text.contains('\0') {
        Err(E::custom("text holds the NUL character"))
    } else {
        Ok(())
    }
}

impl<'de> de::DeserializeSeed<'de> for Strict {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, source: D) -> Result<Value, D::Error> {
        source.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Strict {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<Value, E> {
        let digits = value
            .to_string()
            .trim_start_matches(['-', '0', '.'])
            .replace('.', "")
            .len();
        if digits > f64::DIGITS as usize {
            return Err(E::custom(
                "a number has too many digits to be kept exactly; put it in quotes",
            ));
        }
        Ok(value.into())
    }

    fn visit_str<E: de::Error>(self, value: &str) -> Result<Value, E> {
        without_nul(value).map(|()| value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut source: A) -> Result<Value, A::Error> {
        let inner = self.deeper()?;
        let mut items = Vec::new();
        while let Some(item) = source.next_element_seed(inner)? {
            items.push(item);
        }
        Ok(Value::Array(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut source: A) -> Result<Value, A::Error> {
        let inner = self.deeper()?;
        let mut members = Map::new();
        while let Some(key) = source.next_key::<String>()? {
            without_nul(&key)?;
            if members.contains_key(&key) {
                let key = words::shorten(&key, 80);
                return Err(de::Error::custom(format!(
                    "duplicate key `{key}`; keep one of the two"
                )));
            }
            members.insert(key, source.next_value_seed(inner)?);
        }
        Ok(Value::Object(members))
    }
}

/// Checks text that AWS limits to ASCII letters, digits and `punctuation`.
pub fn check_ascii(
    text: &str,
    length: std::ops::RangeInclusive<usize>,
    punctuation: &str,
) -> Result<(), String> {
    if let Some(odd) = text
        .chars()
        .find(|c| !c.is_ascii_alphanumeric() && !punctuation.contains(*c))
    {
        let text = words::shorten(text, 80);
        return Err(format!(
            "{text:?} holds {odd:?}; use only ASCII letters, digits and {punctuation}"
        ));
    }
    if !length.contains(&text.len()) {
        return Err(format!(
            "must be {} to {} characters long, not {}.",
            length.start(),
            length.end(),
            text.len()
        ));
    }
    Ok(())
}
