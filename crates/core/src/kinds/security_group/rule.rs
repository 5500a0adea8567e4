//! One rule of a security group. EC2 knows it by its protocol, its ports and its peer.

use ipnet::IpNet;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::base::lenient;
use crate::kinds::readers;
use crate::model::types::Type;

/// Stands for the group itself, whose id nobody knows before it exists.
pub const ITSELF: &str = "self";
const ALL: &str = "-1";
const NAMED: [(&str, &str); 5] = [
    ("tcp", "6"),
    ("udp", "17"),
    ("icmp", "1"),
    ("icmpv6", "58"),
    (ALL, "all"),
];

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rule {
    #[serde(with = "lenient::Text")]
    pub ip_protocol: Option<String>,
    #[serde(with = "lenient::Integer")]
    pub from_port: Option<i64>,
    #[serde(with = "lenient::Integer")]
    pub to_port: Option<i64>,
    #[serde(with = "lenient::Text")]
    pub cidr_ipv4: Option<String>,
    #[serde(with = "lenient::Text")]
    pub cidr_ipv6: Option<String>,
    #[serde(with = "lenient::Text")]
    pub referenced_security_group_id: Option<String>,
    #[serde(with = "lenient::Text")]
    pub prefix_list_id: Option<String>,
    #[serde(with = "lenient::Text")]
    pub description: Option<String>,
}

pub(super) const TYPE: Type = Type::Object(&[
    Type::Text.required("ip_protocol"),
    Type::Number.optional("from_port"),
    Type::Number.optional("to_port"),
    Type::Text.optional("cidr_ipv4"),
    Type::Text.optional("cidr_ipv6"),
    Type::Text.optional("referenced_security_group_id"),
    Type::Text.optional("prefix_list_id"),
    Type::Text.optional("description"),
]);

fn protocol(typed: &str) -> Option<String> {
    let typed = typed.trim().to_lowercase();
    let number = typed.parse::<u8>().ok().map(|it| it.to_string());
    let typed = number.as_ref().unwrap_or(&typed);
    let named = NAMED
        .iter()
        .find(|(name, other)| name == typed || other == typed);
    named.map(|(name, _)| name.to_string()).or(number)
}

impl Rule {
    /// Of a clean entry.
    pub fn of(entry: &Value) -> Self {
        Self::deserialize(entry).unwrap_or_default()
    }

    fn protocol(&self) -> &str {
        self.ip_protocol.as_deref().unwrap_or_default()
    }

    fn has_ports(&self) -> bool {
        ["tcp", "udp"].contains(&self.protocol())
    }

    /// Its two numbers are then a type and a code, and -1 is any.
    fn is_icmp(&self) -> bool {
        self.protocol().starts_with("icmp")
    }

    fn peers(&self) -> impl Iterator<Item = &String> {
        [
            &self.cidr_ipv4,
            &self.cidr_ipv6,
            &self.referenced_security_group_id,
            &self.prefix_list_id,
        ]
        .into_iter()
        .flatten()
    }

    pub fn clean(mut self) -> Value {
        self.ip_protocol = protocol(self.protocol()).or(self.ip_protocol);
        (self.from_port, self.to_port) = match () {
            _ if self.has_ports() => (self.from_port, self.to_port.or(self.from_port)),
            _ if self.is_icmp() => (self.from_port.or(Some(-1)), self.to_port.or(Some(-1))),
            _ => (None, None),
        };
        for range in [&mut self.cidr_ipv4, &mut self.cidr_ipv6]
            .into_iter()
            .flatten()
        {
            *range = readers::cidr(range).map_or(range.clone(), |it| it.to_string());
        }
        self.description.take_if(|it| it.is_empty());
        readers::pruned(json!(self))
    }

    /// Such as `tcp:5432`, `udp:60000-61000` or `all`.
    pub(super) fn traffic(&self) -> String {
        match (self.protocol(), self.from_port.zip(self.to_port)) {
            (ALL, _) => "all".to_owned(),
            (protocol, None | Some((-1, -1))) => protocol.to_owned(),
            (protocol, Some((sort, code))) if self.is_icmp() => format!("{protocol}:{sort}/{code}"),
            (protocol, Some((from, to))) if from == to => format!("{protocol}:{from}"),
            (protocol, Some((from, to))) => format!("{protocol}:{from}-{to}"),
        }
    }

    pub(super) fn peer(&self) -> &str {
        self.peers().next().map_or("", String::as_str)
    }

    /// A few such ranges would add up to the whole internet. S3 draws the same line for what it calls public.
    pub(super) fn is_for_the_internet(&self) -> bool {
        match readers::cidr(self.peer()) {
            Ok(IpNet::V4(range)) => range.prefix_len() < 8,
            Ok(IpNet::V6(range)) => {
                range.prefix_len() < 32
                    && !(range.prefix_len() >= 7 && range.addr().is_unique_local())
            }
            Err(_) => false,
        }
    }
}

pub fn name(entry: &Value) -> String {
    let rule = Rule::of(entry);
    format!("{}:{}", rule.traffic(), rule.peer())
}

/// EC2 takes two rules that differ only in their description for one.
pub(super) fn meaning(entry: &Value) -> Value {
    name(entry).into()
}

fn check_ports(rule: &Rule) -> Result<(), String> {
    let ports = [rule.from_port, rule.to_port];
    let are_within =
        |range: std::ops::RangeInclusive<i64>| ports.iter().flatten().all(|it| range.contains(it));
    let why = match ports {
        [None, _] if rule.has_ports() => "needs `from_port`. All ports are 0 to 65535.",
        _ if rule.has_ports() && !are_within(0..=65_535) => "a port must be from 0 to 65535.",
        [Some(from), Some(to)] if rule.has_ports() && from > to => {
            "`from_port` must not be above `to_port`."
        }
        _ if rule.is_icmp() && !are_within(-1..=255) => {
            "ICMP's type and code must be from -1, which is any, to 255."
        }
        [None | Some(-1), Some(0..)] if rule.is_icmp() => {
            "ICMP's code, in `to_port`, needs a type in `from_port`."
        }
        [None | Some(-1 | 0), None | Some(-1 | 0 | 65_535)] => return Ok(()),
        _ if !rule.has_ports() && !rule.is_icmp() => {
            "this protocol opens all ports, whatever is given. Name tcp or udp, or leave the ports out."
        }
        _ => return Ok(()),
    };
    Err(why.into())
}

pub(super) fn read(typed: &Value) -> Result<Value, String> {
    let mut rule: Rule = readers::members(typed)?;
    let known = protocol(rule.protocol());
    rule.ip_protocol = Some(known.ok_or(
        "ip_protocol: must be tcp, udp, icmp, icmpv6, a number up to 255, or -1 for all.",
    )?);
    check_ports(&rule)?;
    if rule.peers().count() != 1 {
        return Err("needs exactly one of `cidr_ipv4`, `cidr_ipv6`, `referenced_security_group_id` and `prefix_list_id`.".into());
    }
    for (member, range, is_v6) in [
        ("cidr_ipv4", &rule.cidr_ipv4, false),
        ("cidr_ipv6", &rule.cidr_ipv6, true),
    ] {
        let range = range
            .as_deref()
            .map(readers::cidr)
            .transpose()
            .map_err(|why| format!("{member}: {why}"))?;
        if range.is_some_and(|it| it.addr().is_ipv6() != is_v6) {
            return Err(format!("{member}: is of the other IP version."));
        }
    }
    if let Some(id) = &mut rule.referenced_security_group_id {
        *id = match id.trim().eq_ignore_ascii_case(ITSELF) {
            true => ITSELF.to_owned(),
            false => readers::ec2_id("sg", id).map_err(|why| {
                format!("referenced_security_group_id: {why} The group itself is `{ITSELF}`.")
            })?,
        };
    }
    if let Some(id) = &mut rule.prefix_list_id {
        *id = readers::ec2_id("pl", id).map_err(|why| format!("prefix_list_id: {why}"))?;
    }
    (rule
        .description
        .as_deref()
        .map_or(Ok(()), super::check_text))
    .map_err(|why| format!("description: {why}"))?;
    Ok(rule.clean())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_of_a_rule_has_the_same_name() {
        for (typed, expected) in [
            (
                json!({"ip_protocol": "TCP", "from_port": "5432", "cidr_ipv4": "10.0.3.7/16"}),
                "tcp:5432:10.0.0.0/16",
            ),
            (
                json!({"ip_protocol": 6, "from_port": 5432, "to_port": 5432, "cidr_ipv4": " 10.0.0.0/16"}),
                "tcp:5432:10.0.0.0/16",
            ),
            (
                json!({"ip_protocol": "all", "from_port": 0, "to_port": 0, "cidr_ipv4": "10.0.0.1"}),
                "all:10.0.0.1/32",
            ),
            (
                json!({"ip_protocol": -1, "cidr_ipv6": "2001:DB8:0::1/64"}),
                "all:2001:db8::/64",
            ),
            (
                json!({"ip_protocol": "icmp", "from_port": 8, "referenced_security_group_id": "Self"}),
                "icmp:8/-1:self",
            ),
            (
                json!({"ip_protocol": "50", "prefix_list_id": "pl-1A"}),
                "50:pl-1a",
            ),
        ] {
            let clean = read(&typed).unwrap();
            assert_eq!(
                (name(&clean).as_str(), read(&clean)),
                (expected, Ok(clean.clone()))
            );
        }
    }

    #[test]
    fn a_rule_that_ec2_would_refuse_or_widen_is_refused() {
        for (typed, words) in [
            (
                json!({"ip_protocol": "-1", "from_port": 443, "to_port": 443, "cidr_ipv4": "10.0.0.0/8"}),
                "opens all ports",
            ),
            (
                json!({"ip_protocol": "tcp", "cidr_ipv4": "10.0.0.0/8"}),
                "needs `from_port`",
            ),
            (
                json!({"ip_protocol": "tcp", "from_port": 2, "to_port": 1, "cidr_ipv4": "10.0.0.0/8"}),
                "not be above",
            ),
            (
                json!({"ip_protocol": "tcp", "from_port": 1}),
                "exactly one of",
            ),
            (
                json!({"ip_protocol": "tcp", "from_port": 1, "cidr_ipv4": "::/0"}),
                "other IP version",
            ),
            (
                json!({"ip_protocol": "https", "from_port": 1, "cidr_ipv4": "10.0.0.0/8"}),
                "must be tcp",
            ),
            (
                json!({"ip_protocol": "tcp", "from_port": 1, "cidr_blocks": ["10.0.0.0/8"]}),
                "unknown field",
            ),
        ] {
            assert!(read(&typed).unwrap_err().contains(words), "{typed}");
        }
    }
}
