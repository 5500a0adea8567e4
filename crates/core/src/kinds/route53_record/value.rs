//! One value of a record: the form that its type asks for, and which values mean the same.

use std::net::{Ipv4Addr, Ipv6Addr};

use serde_json::Value;

/// For each type: how many numbers start a value, how many words it may have, and an example.
const FORMS: [(&str, usize, [usize; 2], &str); 12] = [
    ("CAA", 1, [3, usize::MAX], r#"0 issue "amazon.com""#),
    ("CNAME", 0, [1, 1], "www.example.com"),
    ("DS", 3, [4, usize::MAX], "123 13 2 5E1F…"),
    ("HTTPS", 1, [2, usize::MAX], r#"1 . alpn="h2""#),
    ("MX", 1, [2, 2], "10 mail.example.com"),
    (
        "NAPTR",
        2,
        [6, usize::MAX],
        r#"100 50 "U" "E2U+sip" "!^.*$!sip:a@example.com!" ."#,
    ),
    ("NS", 0, [1, 1], "ns1.example.com"),
    ("PTR", 0, [1, 1], "host.example.com"),
    ("SRV", 3, [4, 4], "10 5 80 host.example.com"),
    ("SSHFP", 2, [3, 3], "1 1 09F6…"),
    ("SVCB", 1, [2, usize::MAX], "1 host.example.com"),
    ("TLSA", 3, [4, usize::MAX], "3 1 1 D2AB…"),
];

/// A name that has two values with one of these counts as having none.
const SOLE_POLICIES: [&str; 6] = [
    "v=spf1",
    "v=DMARC1",
    "v=DKIM1",
    "v=STSv1",
    "v=TLSRPTv1",
    "v=BIMI1",
];

/// Why Route 53 would refuse it, as that reads after the value.
pub(super) fn fault(record_type: &str, value: &str) -> Option<String> {
    match record_type {
        "A" if value.parse::<Ipv4Addr>().is_err() => return Some("is no IPv4 address".into()),
        "AAAA" if value.parse::<Ipv6Addr>().is_err() => return Some("is no IPv6 address".into()),
        _ => {}
    }
    let (_, numbers, [least, most], example) = FORMS.iter().find(|it| it.0 == record_type)?;
    let words = Vec::from_iter(value.split_whitespace());
    let fits = (*least..=*most).contains(&words.len())
        && words[..*numbers].iter().all(|it| it.parse::<u16>().is_ok())
        && (record_type != "CAA" || (words[2].starts_with('"') && value.ends_with('"')));
    (!fits).then(|| format!("is no {record_type} value, which looks like `{example}`"))
}

/// Whether a record that has `known` needs no `typed` beside it.
pub(super) fn stands_for(record_type: &str, known: &str, typed: &str) -> bool {
    let host = |value: &str| {
        let words = Vec::from_iter(value.trim_end_matches('.').split_whitespace());
        words.join(" ").to_lowercase()
    };
    match record_type {
        "CNAME" | "MX" | "NS" | "PTR" | "SRV" => host(known) == host(typed),
        "AAAA" => known
            .parse::<Ipv6Addr>()
            .is_ok_and(|it| typed.parse() == Ok(it)),
        "TXT" | "SPF" => known.replace("\"\"", "") == typed.replace("\"\"", ""),
        _ => known == typed,
    }
}

pub(super) fn clash(a: &Value, b: &Value) -> Option<String> {
    let policy = |value: &Value| {
        let start = value.as_str()?.split([' ', ';', '"']).next()?;
        SOLE_POLICIES
            .into_iter()
            .find(|it| it.eq_ignore_ascii_case(start))
    };
    let both = policy(a).filter(|it| policy(b) == Some(it))?;
    Some(format!(
        "both start with `{both}`, and a name with two such values counts as having none. Agree on one that says all of it."
    ))
}
