//! What names a resource, and who uses it.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::kind::Kind;
use super::schema::Location;
use crate::base::error::{Error, Result};
use crate::base::words;

pub const DEFAULT: &str = "default";
const MAX_LABEL: usize = 256;
const MAX_GLOBS: usize = 100;
const DIRECTIONS: &str = "central north northeast east southeast south southwest west northwest";

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Identity {
    pub kind: String,
    pub account: String,
    pub region: Option<String>,
    pub name: String,
    /// `ACCOUNT KIND/NAME REGION`, equal for every spelling of one resource. No part can hold a
    /// space, so a glob for one part never reaches into the next.
    pub key: String,
    pub ignores_case: bool,
}

impl Identity {
    /// `region` is dropped for a global kind: one module may be called from many regions.
    pub fn new(
        kind: &dyn Kind,
        account: &str,
        region: Option<&str>,
        typed_name: &str,
    ) -> Result<Self> {
        let schema = kind.schema();
        let name = kind
            .read_name(typed_name.trim())
            .map_err(|why| Error::invalid("name", why))?;
        let region = kind.region_in(&name).or(region);
        let region = match (schema.location == Location::Regional, region) {
            (false, _) => None,
            (true, Some(region)) => Some(read_region(region)?),
            (true, None) => {
                let why = format!(
                    "is required, because {} is regional and the account has no default.",
                    schema.kind
                );
                return Err(Error::invalid("region", why));
            }
        };
        let folded = kind.fold_name(&name);
        Ok(Self {
            key: format!(
                "{account} {}/{folded} {}",
                schema.kind,
                region.as_deref().unwrap_or_default()
            ),
            kind: schema.kind.to_owned(),
            account: account.to_owned(),
            region,
            name,
            ignores_case: schema.names_ignore_case,
        })
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} {}", self.kind, self.name)?;
        if let Some(region) = &self.region {
            write!(out, " in {region}")?;
        }
        if self.account != DEFAULT {
            write!(out, " of account {}", self.account)?;
        }
        Ok(())
    }
}

/// The account and the region, as far as they need saying.
pub fn place(account: &str, region: Option<&str>) -> String {
    Some(account)
        .filter(|account| *account != DEFAULT)
        .into_iter()
        .chain(region)
        .collect::<Vec<_>>()
        .join(", ")
}

pub fn read_region(typed: &str) -> Result<String> {
    let region = typed.trim().to_lowercase();
    let parts: Vec<&str> = region.split('-').collect();
    let made_of = |part: &str, allowed: fn(&u8) -> bool| {
        !part.is_empty() && part.bytes().all(|b| allowed(&b))
    };
    match parts.as_slice() {
        [words @ .., direction, number]
            if !words.is_empty()
                && region.len() <= 32
                && words
                    .iter()
                    .all(|word| made_of(word, u8::is_ascii_lowercase))
                && DIRECTIONS.split(' ').any(|known| known == *direction)
                && made_of(number, u8::is_ascii_digit) =>
        {
            Ok(region)
        }
        _ => Err(Error::invalid(
            "region",
            format!(
                "`{}` is not a region such as eu-west-1.",
                words::shorten(typed, 40)
            ),
        )),
    }
}

/// One root configuration, such as `prod/orders`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Consumer(String);

impl Consumer {
    pub fn read(typed: &str) -> Result<Self> {
        label("consumer", typed).map(Self)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// A glob that matches it, and as little else as a glob can.
    pub fn glob(&self) -> String {
        self.0.replace(['*', ','], "?")
    }
}

impl fmt::Display for Consumer {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}

/// One use of a resource by one consumer.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Dependent {
    pub consumer: Consumer,
    pub via: String,
}

impl Dependent {
    pub fn new(consumer: &str, via: Option<&str>) -> Result<Self> {
        Ok(Self {
            consumer: Consumer::read(consumer)?,
            via: label("via", via.unwrap_or(DEFAULT))?,
        })
    }

    /// The arguments that name its dependency on `identity`, quoted for a shell.
    pub fn in_a_command(&self, identity: &Identity) -> String {
        let flags = [
            (
                "account",
                Some(identity.account.as_str()).filter(|it| *it != DEFAULT),
            ),
            ("region", identity.region.as_deref()),
            ("consumer", Some(self.consumer.as_str())),
            ("via", Some(self.via.as_str()).filter(|it| *it != DEFAULT)),
        ];
        let flags = flags
            .into_iter()
            .filter_map(|(flag, value)| Some(format!(" --{flag}={}", words::for_a_shell(value?))));
        format!(
            "{} {}{}",
            identity.kind,
            words::for_a_shell(&identity.name),
            String::from_iter(flags)
        )
    }
}

impl fmt::Display for Dependent {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.via.as_str() {
            DEFAULT => self.consumer.fmt(out),
            via => write!(out, "{} (via {via})", self.consumer),
        }
    }
}

/// A name that the user is free to choose.
pub fn label(field: &str, typed: &str) -> Result<String> {
    let label = typed.trim();
    if label.is_empty() || label.len() > MAX_LABEL {
        return Err(Error::invalid(
            field,
            format!("must be 1 to {MAX_LABEL} bytes long."),
        ));
    }
    if label.chars().any(char::is_control) {
        return Err(Error::invalid(
            field,
            "must not hold line breaks or other control characters.",
        ));
    }
    Ok(label.to_owned())
}

pub fn read_globs(field: &str, typed: &[String]) -> Result<Vec<String>> {
    if typed.len() > MAX_GLOBS {
        return Err(Error::invalid(
            field,
            format!("has more than {MAX_GLOBS} globs."),
        ));
    }
    if let Some(glob) = typed.iter().find(|glob| glob.contains(',')) {
        let why = format!(
            "`{}` holds a comma. Give each glob by itself; `?` matches a comma.",
            words::shorten(glob, 80)
        );
        return Err(Error::invalid(field, why));
    }
    typed.iter().map(|glob| label(field, glob)).collect()
}

/// Globs of consumers, in an order that does not depend on how they were typed.
pub fn read_consumer_globs(field: &str, typed: &[String]) -> Result<Vec<String>> {
    let mut globs = read_globs(field, typed)?;
    if let Some(glob) = globs.iter().find(|glob| glob.ends_with('/')) {
        let why = format!("`{glob}` must match a whole name. Did you mean `{glob}*`?");
        return Err(Error::invalid(field, why));
    }
    globs.sort();
    globs.dedup();
    Ok(globs)
}
