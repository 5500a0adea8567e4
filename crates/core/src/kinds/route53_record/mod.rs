//! `route53_record`: the values of one name and type in a hosted zone.

pub mod txt;
mod value;

use std::time::Duration;

use serde_json::{Value, json};

use super::readers;
use crate::base::error::{Error, Result};
use crate::base::input::check_ascii;
use crate::base::{input, words};
use crate::model::account::Account;
use crate::model::documents::{Document, Lends};
use crate::model::identity::Identity;
use crate::model::kind::{Kind, Outputs, Spelling};
use crate::model::schema::{Declarers, Field, Life, Location, Schema, Shape, Takes, fields};
use crate::model::terraform::{Form, Home};
use crate::model::values::Values;

pub const DEFAULT_TTL: i64 = 300;
const MAX_VALUES: usize = 400;
const MAX_LENGTH: usize = 4000;
/// A request takes twice this, and each change sends the record as it was and as it is to be.
const MAX_TOTAL_LENGTH: usize = 16_000;
const TYPES: [&str; 16] = [
    "A", "AAAA", "CAA", "CNAME", "DS", "HTTPS", "MX", "NAPTR", "NS", "PTR", "SPF", "SRV", "SSHFP",
    "SVCB", "TLSA", "TXT",
];

const ESCAPES: [(&str, &str); 2] = [("*", r"\052"), ("/", r"\057")];

const VALUES: Document = Document {
    clash: value::clash,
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
        name_abouts: &[
            "The hosted zone's id.",
            "The record's whole name, its zone included.",
            "The record's type, such as TXT or CNAME.",
        ],
        home: Home::Anywhere,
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
        let (zone_id, rest) = name.split_once('/').unwrap_or_default();
        let (domain, record_type) = rest.rsplit_once('/').unwrap_or_default();
        Self {
            zone_id,
            domain,
            record_type,
        }
    }

    /// The name as Route 53 lists it.
    pub fn escaped_domain(self) -> String {
        let escape = |domain: String, (plain, code)| domain.replace::<&str>(plain, code);
        ESCAPES
            .into_iter()
            .fold(format!("{}.", self.domain), escape)
    }

    /// Whether Route 53's spelling of a name is this one.
    pub fn has_domain(self, listed: &str) -> bool {
        unescaped(listed).eq_ignore_ascii_case(self.domain)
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

    fn fault_of(self, value: &str) -> Option<String> {
        match self.spell(value).len() > MAX_LENGTH {
            true => Some(format!("is longer than Route 53's {MAX_LENGTH} characters")),
            false => value::fault(self.record_type, value),
        }
    }
}

fn unescaped(domain: &str) -> String {
    let domain = domain.strip_suffix('.').unwrap_or(domain).to_owned();
    ESCAPES
        .into_iter()
        .fold(domain, |domain, (plain, code)| domain.replace(code, plain))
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
        let parts = Name::of(rest);
        let [zone_id, domain, record_type] =
            [parts.zone_id, parts.domain, parts.record_type].map(str::trim);
        if record_type.is_empty() {
            return Err(
                "must be ZONE_ID/NAME/TYPE, as in Z0123456789ABC/_verify.example.com/TXT.".into(),
            );
        }
        check_ascii(zone_id, 1..=32, "").map_err(|_| {
            format!(
                "`{}` must be a hosted zone's id, not its name.",
                words::shorten(zone_id, 80)
            )
        })?;
        let domain = unescaped(domain);
        check_ascii(&domain, 1..=253, "._-*/").map_err(|why| format!("the record's name {why}"))?;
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
        if record_type == "NS" && domain.starts_with("*.") {
            return Err("Route 53 takes no wildcard for an NS record.".into());
        }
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

    fn other_spelling(&self) -> Option<Spelling> {
        Some(|name, known, typed| value::stands_for(Name::of(name).record_type, known, typed))
    }

    fn check_result(&self, name: &str, values: &Values) -> Result<()> {
        let lengths = values
            .parts("records")
            .map(|(value, _)| Name::of(name).spell(value).len());
        match lengths.sum::<usize>() {
            length if length > MAX_TOTAL_LENGTH => Err(Error::invalid(
                "spec.records",
                format!(
                    "its values have {length} characters together, and Route 53 could not change more than {MAX_TOTAL_LENGTH} safely."
                ),
            )),
            _ => Ok(()),
        }
    }

    fn check_for_name(&self, name: &str, values: &Values) -> Result<()> {
        let name = Name::of(name);
        let all: Vec<&str> = values.parts("records").map(|(value, _)| value).collect();
        let faulty = all
            .iter()
            .find_map(|value| Some((words::shorten(value, 80), name.fault_of(value)?)));
        let why = match faulty {
            Some((value, fault)) => format!("`{value}` {fault}."),
            None if name.record_type == "CNAME"
                && all.iter().any(|it| !value::stands_for("CNAME", all[0], it)) =>
            {
                format!(
                    "a CNAME holds one value, and these differ: {}.",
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
    use crate::model::identity::DEFAULT;
    use crate::rules::decide::check_request;
    use crate::testing::*;

    fn record(consumer: &str, record_type: &str, values: &[&str]) -> Job {
        let mut job = job(consumer, SCHEMA.kind, 1, json!({"records": values}), &[]);
        let name = format!("Z1/a.example.com/{record_type}");
        job.request.identity = Identity::new(&Route53Record, DEFAULT, None, &name).unwrap();
        job
    }

    #[test]
    fn each_spelling_of_a_name_gives_the_clean_one() {
        for (typed, clean) in [
            (
                "/hostedzone/z1/WWW.Example.com./txt",
                "Z1/www.example.com/TXT",
            ),
            (r"Z1/\052.example.com/A", "Z1/*.example.com/A"),
            ("Z1/0/26.example.com/NS", "Z1/0/26.example.com/NS"),
            (r"Z1/0\05726.example.com./NS", "Z1/0/26.example.com/NS"),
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
            ("Z1/*.example.com/NS", "no wildcard"),
        ] {
            let why = Route53Record.read_name(typed).unwrap_err();
            assert!(why.contains(cause), "{why}");
        }
    }

    #[test]
    fn a_slash_in_the_name_stays_in_the_name_for_terraform() {
        let (form, name) = (SCHEMA.terraform.as_ref().unwrap(), "Z1/0/26.example.com/NS");
        assert_eq!(form.naming(name).nth(1).unwrap().1, "0/26.example.com");
        assert_eq!(
            form.import_id(name, &Outputs::new()),
            "Z1_0/26.example.com_NS"
        );
    }

    #[test]
    fn a_value_has_the_form_of_its_type() {
        for (record_type, good, bad) in [
            ("MX", "10 mail.example.com", "mail.example.com"),
            ("MX", "0 .", "70000 mail.example.com"),
            ("SRV", "1 2 3 a.example.com", "1 2 a.example.com"),
            ("CAA", r#"0 issue "a.com; b=c""#, "0 issue a.com"),
            ("CNAME", "a.example.com.", "a.example.com b.example.com"),
        ] {
            let check = |value| {
                check_request(
                    &Route53Record,
                    &ACCOUNT,
                    &record("a", record_type, &[value]).request,
                )
            };
            check(good).unwrap();
            assert!(
                check(bad).unwrap_err().detail.contains("looks like"),
                "{bad}"
            );
        }
    }

    #[test]
    fn another_spelling_of_a_value_is_that_value() {
        for (record_type, first, second) in [
            ("CNAME", "b.example.com.", "B.example.com"),
            ("MX", "10 b.example.com", "10  b.example.com."),
            ("AAAA", "2001:db8::1", "2001:DB8:0:0:0:0:0:1"),
            ("TXT", r#"one""two"#, "onetwo"),
            ("TXT", "onetwo", r#""one" "two""#),
        ] {
            let (a, b) = (
                record("a", record_type, &[first]),
                record("b", record_type, &[second]),
            );
            let mut world = World::after([a]);

            world.ensure(&b).does(Action::Join);
            world.release("a").ok();

            world.ensure(&b).does(Action::None);
            assert_eq!(*world.holds(&format!("records.{first}")), first);
        }
        let both = World::after([record("a", "CNAME", &["b.example.com", "b.example.com."])]);
        assert_eq!(both.cloud.unwrap().values.parts("records").count(), 1);
    }

    #[test]
    fn a_name_takes_one_spf_policy() {
        let spf =
            |consumer, host| record(consumer, "TXT", &[&format!("v=spf1 include:{host} ~all")]);
        let mut world = World::after([spf("a", "a.com"), record("c", "TXT", &["v=spf10"])]);

        assert!(
            world
                .ensure(&spf("b", "b.com"))
                .refused(Code::SpecConflict)
                .contains("v=spf1")
        );
        world.ensure(&spf("a", "b.com")).does(Action::Update);
    }

    #[test]
    fn a_record_stays_small_enough_to_be_changed_in_one_request() {
        let values = Vec::from_iter((0..200).map(|n| format!("{n:078}")));
        let mut world = World::after([record(
            "a",
            "TXT",
            &Vec::from_iter(values.iter().map(String::as_str)),
        )]);

        let why = world
            .plan(&record("b", "TXT", &["x"]))
            .refused(Code::Invalid);

        assert!(why.contains("16003 characters"), "{why}");
    }

    #[test]
    fn a_value_that_aws_has_come_to_spell_otherwise_is_not_added_again() {
        let job = record("a", "CNAME", &["b.example.com"]);
        let mut world = World::after([job.clone()]);
        world
            .wait(HOUR)
            .set_by_hand("records.b.example.com", Value::Null);
        world.set_by_hand("records.b.example.com.", "b.example.com.".into());

        assert_eq!(world.ensure(&job).writes(), "");
        world.ensure(&job).does(Action::None);
    }
}
