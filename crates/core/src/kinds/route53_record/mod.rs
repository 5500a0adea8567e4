//! `route53_record`: the values of one name and type in a hosted zone.

pub mod txt;

use std::time::Duration;

use std::net::{Ipv4Addr, Ipv6Addr};

use serde_json::{Value, json};

use super::readers;
use crate::base::error::{Error, Result};
use crate::base::input::check_ascii;
use crate::base::{input, words};
use crate::model::account::Account;
use crate::model::documents::{Document, Lends};
use crate::model::identity::Identity;
use crate::model::kind::{Kind, Outputs};
use crate::model::schema::{Declarers, Field, Life, Location, Schema, Shape, Takes, fields};
use crate::model::terraform::Form;
use crate::model::values::Values;

pub const DEFAULT_TTL: i64 = 300;
const MAX_VALUES: usize = 400;
const MAX_LENGTH: usize = 4000;
const TYPES: [&str; 16] = [
    "A", "AAAA", "CAA", "CNAME", "DS", "HTTPS", "MX", "NAPTR", "NS", "PTR", "SPF", "SRV", "SSHFP",
    "SVCB", "TLSA", "TXT",
];

const VALUES: Document = Document {
    lends: Lends::LastEntries,
    ..Document::titled("record")
};

pub struct Route53Record;

fields! {
    pub enum RecordField {
        /// How long resolvers keep it, in seconds. A new record gets 300.
        Ttl = Field {
            written_whole: true,
            ..Field::setting("ttl", Takes::Integer, |typed| readers::within(typed, 0..=2_147_483_647)).or("300")
        },
        /// Its values. Text needs no quotes.
        Records = Field {
            required: true,
            attachment: true,
            written_with: Some("ttl"),
            ..Field::entries("records", Shape::Set, Takes::Text, read_value, &VALUES)
        },
    }
}

pub static SCHEMA: Schema = Schema {
    kind: "route53_record",
    about: "The values of one name and type in a hosted zone.",
    named: "ZONE_ID/NAME/TYPE: the hosted zone's id, the record's whole name, and a type such as TXT.",
    outputs: &[
        ("fqdn", "The record's name, without the last dot."),
        ("type", "Its type."),
        ("zone_id", "The hosted zone's id."),
    ],
    location: Location::Global,
    names_ignore_case: true,
    life: Life::WithLastEntry,
    lag: Duration::from_secs(60),
    declarers: Declarers::Many,
    fields: FIELDS,
    terraform: Some(Form {
        name_attributes: &["zone_id", "name", "type"],
        respell: |name, value| match Name::of(name).is_text() {
            true => txt::for_provider(value),
            false => value.to_owned(),
        },
        ..Form::new("aws_route53_record", "route53-record")
    }),
};

/// The parts of a clean name.
#[derive(Clone, Copy)]
pub struct Name<'a> {
    pub zone_id: &'a str,
    /// Without the last dot.
    pub domain: &'a str,
    pub record_type: &'a str,
}

impl<'a> Name<'a> {
    pub fn of(name: &'a str) -> Self {
        let mut parts = name.split('/');
        let mut next = || parts.next().unwrap_or_default();
        Self {
            zone_id: next(),
            domain: next(),
            record_type: next(),
        }
    }

    pub fn is_text(self) -> bool {
        matches!(self.record_type, "TXT" | "SPF")
    }

    /// A clean value as Route 53 takes it.
    pub fn spell(self, value: &str) -> String {
        if self.is_text() {
            txt::quoted(value)
        } else {
            value.to_owned()
        }
    }

    pub fn outputs(self) -> Outputs {
        Outputs::from_iter([
            ("fqdn".into(), json!(self.domain)),
            ("type".into(), json!(self.record_type)),
            ("zone_id".into(), json!(self.zone_id)),
        ])
    }

    fn fault_of(self, value: &str) -> Option<&'static str> {
        match self.record_type {
            "A" if value.parse::<Ipv4Addr>().is_err() => Some("is no IPv4 address"),
            "AAAA" if value.parse::<Ipv6Addr>().is_err() => Some("is no IPv6 address"),
            _ if self.spell(value).len() > MAX_LENGTH => {
                Some("is longer than Route 53's 4000 characters")
            }
            _ => None,
        }
    }
}

fn read_value(typed: &Value) -> Result<Value, String> {
    let text = input::text(typed)?;
    match txt::plain(text.trim()) {
        value if value.is_empty() || value.contains(char::is_control) => {
            Err("a value must be one line, and not empty.".into())
        }
        value => Ok(value.into()),
    }
}

impl Kind for Route53Record {
    fn schema(&self) -> &'static Schema {
        &SCHEMA
    }

    fn read_name(&self, typed: &str) -> Result<String, String> {
        let rest = typed
            .trim_start_matches('/')
            .trim_start_matches("hostedzone/");
        let [zone_id, domain, record_type] = rest.split('/').map(str::trim).collect::<Vec<_>>()[..]
        else {
            return Err(
                "must be ZONE_ID/NAME/TYPE, as in Z0123456789ABC/_verify.example.com/TXT.".into(),
            );
        };
        check_ascii(zone_id, 1..=32, "").map_err(|_| {
            format!(
                "`{}` must be a hosted zone's id, not its name.",
                words::shorten(zone_id, 80)
            )
        })?;
        let domain = domain
            .strip_suffix('.')
            .unwrap_or(domain)
            .replace(r"\052", "*");
        check_ascii(&domain, 1..=253, "._-*").map_err(|why| format!("the record's name {why}"))?;
        if !domain.contains('.')
            || domain
                .split('.')
                .any(|label| !(1..=63).contains(&label.len()))
        {
            return Err(format!(
                "`{domain}` must be the whole name, zone included, with 1 to 63 characters between dots."
            ));
        }
        let record_type = readers::word(record_type, &TYPES)?;
        Ok(format!(
            "{}/{}/{record_type}",
            zone_id.to_uppercase(),
            domain.to_lowercase()
        ))
    }

    fn predict(&self, _account: &Account, identity: &Identity, _path: &str) -> Outputs {
        Name::of(&identity.name).outputs()
    }

    fn has_unique_id(&self) -> bool {
        false
    }

    fn check_for_name(&self, name: &str, values: &Values) -> Result<()> {
        let name = Name::of(name);
        let all: Vec<&str> = values.parts("records").map(|(value, _)| value).collect();
        let faulty = all
            .iter()
            .find_map(|value| Some((words::shorten(value, 80), name.fault_of(value)?)));
        let why = match faulty {
            Some((value, fault)) => format!("`{value}` {fault}."),
            None if name.record_type == "CNAME" && all.len() > 1 => {
                format!(
                    "a CNAME holds one value, and these differ, if only by a last dot: {}.",
                    all.join(", ")
                )
            }
            None if all.len() > MAX_VALUES => {
                format!("{} values are over Route 53's {MAX_VALUES}.", all.len())
            }
            None => return Ok(()),
        };
        Err(Error::invalid("spec.records", why))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_of_a_name_gives_the_clean_one() {
        for (typed, clean) in [
            (
                "/hostedzone/z1/WWW.Example.com./txt",
                "Z1/www.example.com/TXT",
            ),
            (r"Z1/\052.example.com/A", "Z1/*.example.com/A"),
        ] {
            assert_eq!(Route53Record.read_name(typed).unwrap(), clean);
        }
    }

    #[test]
    fn a_name_that_aws_would_not_take_is_refused_with_its_cause() {
        for (typed, cause) in [
            ("www.example.com", "ZONE_ID/NAME/TYPE"),
            ("example.com/www.example.com/A", "not its name"),
            ("Z1/www/A", "the whole name"),
            ("Z1/example.com/SOA", "SOA"),
        ] {
            let why = Route53Record.read_name(typed).unwrap_err();
            assert!(why.contains(cause), "{why}");
        }
    }
}
