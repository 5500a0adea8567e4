//! The name of one setting or part.

use std::borrow::Borrow;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// As someone spelled it: `description`, or `tags.Env`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Address(Arc<str>);

/// An address in the form that is equal for all of its spellings.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Key(Arc<str>);

/// Splits `tags.Env` into its field and its part. A setting's part is empty.
pub fn split(address: &str) -> (&str, &str) {
    // By bytes, as each decision does this hundreds of times on a few letters.
    match address.bytes().position(|byte| byte == b'.') {
        Some(dot) => (&address[..dot], &address[dot + 1..]),
        None => (address, ""),
    }
}

impl Address {
    pub fn of_part(field: &str, part: &str) -> Self {
        Self(format!("{field}.{part}").into())
    }

    pub fn field(&self) -> &str {
        split(self).0
    }

    pub fn part(&self) -> &str {
        split(self).1
    }

    pub(crate) fn key(&self, ignore_case: bool) -> Key {
        if ignore_case
            && self
                .chars()
                .any(|c| !c.is_ascii() || c.is_ascii_uppercase())
        {
            return Key(self.to_lowercase().into());
        }
        Key(self.0.clone())
    }
}

impl From<&str> for Address {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl Deref for Address {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self)
    }
}

impl Deref for Key {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for Key {
    fn borrow(&self) -> &str {
        self
    }
}

/// "a, b, c", for a sentence.
pub fn list<'a>(addresses: impl IntoIterator<Item = &'a Address>) -> String {
    let all: Vec<&str> = addresses.into_iter().map(Deref::deref).collect();
    all.join(", ")
}
