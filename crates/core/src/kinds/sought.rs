//! What to search for, given text as it is pasted from a policy, a plan, a console or an error.

use unicode_normalization::UnicodeNormalization;

use super::mentions::{self, Mention};
use crate::base::arn::{Arn, is_unique_id};

/// The part of `typed` that a resource's name, ARN or id would hold.
pub fn sought(typed: &str) -> String {
    let bare = typed
        .trim()
        .trim_end_matches(',')
        .trim_matches(['"', '“', '”', '\'', '`']);
    let name = match (Arn::parse(bare), bare.split_once(['/', ' ', ':'])) {
        (Some(arn), _) => in_arn(bare, &arn).to_owned(),
        (_, Some((kind, name))) if super::names().contains(&kind) => name.trim().to_owned(),
        (_, Some((id, _session))) if is_unique_id(id) => id.to_owned(),
        _ => in_url(bare).unwrap_or_else(|| bare.to_owned()),
    };
    if name.is_empty() { typed.trim() } else { &name }
        .nfc()
        .collect()
}

/// The ARN of something within a resource leads to that resource.
fn in_arn<'a>(whole: &'a str, arn: &Arn<'a>) -> &'a str {
    let before = |mark: &str| whole.split(mark).next().unwrap_or(whole);
    let second = arn.resource.split('/').nth(1).unwrap_or_default();
    match (arn.service, arn.resource.split(['/', ':']).next()) {
        ("sts", _) => arn.role_name().unwrap_or(whole),
        ("s3", _) => before("/"),
        ("kms", Some("alias")) => arn.resource,
        ("eks", Some("nodegroup" | "access-entry" | "addon")) => second,
        ("sns", Some(topic)) => &whole[..whole.len() - arn.resource.len() + topic.len()],
        _ => before(":log-stream:")
            .trim_end_matches('*')
            .trim_end_matches([':', '/']),
    }
}

fn in_url(text: &str) -> Option<String> {
    if let Some(Mention::Name { kind, name, .. }) = mentions::in_word(text) {
        // As its ARN has it, since other kinds have such names too.
        return Some(if kind == "ecr_repository" {
            format!(":repository/{name}")
        } else {
            name
        });
    }
    let address = text.strip_prefix("https://").unwrap_or(text);
    let (host, path) = address.split_once('/').unwrap_or((address, ""));
    let is_aws = host.contains(".amazonaws.com");
    Some(match host.rsplit_once(".s3").filter(|_| is_aws) {
        Some((bucket, _)) => bucket.to_owned(),
        None if is_aws && host.starts_with("s3.") => path.split('/').next()?.to_owned(),
        // An issuer is kept without its scheme.
        None => text
            .strip_prefix("https://")?
            .trim_end_matches('/')
            .to_owned(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pasted_name_is_cut_down_to_what_the_records_hold() {
        for (typed, name) in [
            (" \"tasks\", ", "tasks"),
            ("iam_role tasks", "tasks"),
            ("log_group//aws/app", "/aws/app"),
            ("prod/orders", "prod/orders"),
            ("arn:aws:sts::1:assumed-role/tasks/session", "tasks"),
            ("AROAEXAMPLE123:session", "AROAEXAMPLE123"),
            ("arn:aws:s3:::uploads/images/*", "arn:aws:s3:::uploads"),
            ("s3://uploads/images/a.png", "uploads"),
            (
                "https://up.loads.s3.eu-west-1.amazonaws.com/a.png",
                "up.loads",
            ),
            (
                "https://s3.eu-west-1.amazonaws.com/uploads/a.png",
                "uploads",
            ),
            (
                "arn:aws:logs:r:1:log-group:/app:*",
                "arn:aws:logs:r:1:log-group:/app",
            ),
            (
                "arn:aws:logs:r:1:log-group:/app:log-stream:web/1",
                "arn:aws:logs:r:1:log-group:/app",
            ),
            ("arn:aws:kms:r:1:alias/shared", "alias/shared"),
            ("arn:aws:sns:r:1:orders:0b0e6f0c", "arn:aws:sns:r:1:orders"),
            ("arn:aws:eks:r:1:nodegroup/main/web/12", "main"),
            (
                "123456789012.dkr.ecr.eu-west-1.amazonaws.com/team/api:1.2",
                ":repository/team/api",
            ),
            (
                "https://sqs.eu-west-1.amazonaws.com/123456789012/jobs",
                "jobs",
            ),
            ("https://id.example.com/", "id.example.com"),
            ("e\u{301}quipe", "équipe"),
            ("\"", "\""),
        ] {
            assert_eq!(sought(typed), name);
        }
    }
}
