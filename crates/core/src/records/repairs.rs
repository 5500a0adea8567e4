//! The drift that a plan showed, as a text that its apply hands back.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result};
use crate::model::change::Change;
use crate::model::schema::Schema;

pub const NONE: &str = "none";
/// The whole resource is gone.
pub const MISSING: &str = "missing";

/// A word for each field and the value that was found there, so a second edit of a field is new drift.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Repairs(BTreeSet<String>);

fn word(schema: &Schema, Change { field, from, .. }: &Change) -> String {
    schema.fingerprint(field, from).word(&schema.key(field))
}

impl Repairs {
    pub fn read(typed: &str) -> Result<Self> {
        let words = typed.split_whitespace().map(str::to_lowercase);
        let words: BTreeSet<String> = words.filter(|word| word != NONE).collect();
        let is_known = |word: &String| {
            word == MISSING || (word.len() == 12 && word.bytes().all(|it| it.is_ascii_hexdigit()))
        };
        match words.iter().all(is_known) {
            true => Ok(Self(words)),
            false => Err(Error::invalid(
                "repairs",
                format!("must be the `repairs` of a plan's answer, or `{NONE}`."),
            )),
        }
    }

    pub fn of_missing() -> Self {
        Self([MISSING.to_owned()].into())
    }

    pub fn has_missing(&self) -> bool {
        self.0.contains(MISSING)
    }

    pub fn add(&mut self, schema: &Schema, change: &Change) {
        self.0.insert(word(schema, change));
    }

    pub fn has(&self, schema: &Schema, change: &Change) -> bool {
        self.0.contains(&word(schema, change))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl fmt::Display for Repairs {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&Vec::from_iter(self.0.iter().map(String::as_str)).join(" "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_read_as_people_type_it_and_refused_when_mangled() {
        let read = Repairs::read(" 0123456789AB\nmissing ").unwrap();
        assert_eq!(read.to_string(), "0123456789ab missing");
        assert!(!read.is_empty() && Repairs::read("None").unwrap().is_empty());
        for mangled in ["0123456789a", "0123456789ax"] {
            assert!(Repairs::read(mangled).is_err(), "{mangled}");
        }
    }
}
