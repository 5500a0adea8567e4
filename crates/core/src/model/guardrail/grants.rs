//! Whom a resource's own policy may let in.

use serde_json::Value;

use super::trust::{PINS, is_organization, is_within_one_account};
use super::{Guard, Rule};
use crate::base::arn::{Arn, is_account_id};
use crate::base::error::Result;
use crate::model::statements::has_default_sid;
use crate::policy::trust;
use crate::policy::trust::Trusted;
use crate::policy::{as_account, statements, texts};

const ACCOUNT_KEYS: [&str; 4] = [
    "aws:SourceAccount",
    "aws:SourceOwner",
    "kms:CallerAccount",
    "s3:DataAccessPointAccount",
];

/// Whom a source stands for: its account or, as a bucket's ARN has none, S3.
fn source(pattern: &str) -> Option<String> {
    let arn = Arn::parse(pattern)?;
    let is_one_bucket = arn.service == "s3" && !pattern.contains(['*', '?']);
    let account = is_within_one_account(pattern).then(|| arn.account.to_owned());
    account.or(is_one_bucket.then(|| "s3.amazonaws.com".to_owned()))
}

/// S3 calls anything wider public.
fn is_narrow(range: &str) -> bool {
    let least = if range.contains(':') { 32 } else { 8 };
    range
        .split_once('/')
        .is_none_or(|(_, bits)| bits.parse().is_ok_and(|bits: u8| bits >= least))
}

/// For each condition that keeps a wildcard from being everyone, whom it still lets in.
pub(super) fn pins(trusted: &Trusted) -> Vec<Vec<String>> {
    let mut all = Vec::new();
    let mut pin = |key: &str, whom: &dyn Fn(&str) -> Option<String>| {
        all.extend(
            trusted
                .held_to(key)
                .filter_map(|values| values.iter().map(|value| whom(value)).collect()),
        );
    };
    let accounts = ACCOUNT_KEYS.map(|key| (key, is_account_id as fn(&str) -> bool));
    for (key, holds) in PINS
        .into_iter()
        .chain(accounts)
        .chain([("aws:SourceOrgID", is_organization as _)])
    {
        pin(key, &|value| holds(value).then(|| value.to_owned()));
    }
    pin("aws:SourceArn", &source);
    // A network says nothing of whose the caller is.
    for key in ["aws:SourceVpc", "aws:SourceVpce"] {
        pin(key, &|id| {
            (!id.contains(['*', '?'])).then(|| "*".to_owned())
        });
    }
    let tests = trusted.statement["Condition"]["IpAddress"]
        .as_object()
        .into_iter()
        .flatten();
    let mut ranges = tests.filter(|(key, _)| key.eq_ignore_ascii_case("aws:SourceIp"));
    if ranges.any(|(_, ranges)| texts(ranges).all(|range| is_narrow(&range))) {
        all.push(vec!["*".to_owned()]);
    }
    all
}

impl Guard<'_> {
    /// `account` is the id of the account that holds the resource.
    pub fn check_grants(&self, document: &Value, account: &str) -> Result<()> {
        let allows_all_but = |statement: &Value| {
            statement["Effect"] != "Deny" && !statement["NotPrincipal"].is_null()
        };
        if statements(document).iter().any(allows_all_but) {
            self.refuse(
                Rule::PublicGrant,
                "Allow with NotPrincipal lets in all but a few. Name who may instead.",
            )?;
            self.check_principal("*")?;
        }
        for statement in statements(document) {
            let (wildcards, named): (Vec<_>, Vec<_>) =
                trust::trusted_by(statement).partition(|it| it.name.contains(['*', '?']));
            // The conditions that hold one wildcard hold them all.
            for trusted in named.iter().chain(wildcards.first()) {
                self.check_grant(trusted, account)?;
            }
        }
        Ok(())
    }

    fn check_grant(&self, trusted: &Trusted, account: &str) -> Result<()> {
        // AWS writes such a statement for the own account. Any other name in it is someone's edit.
        let check = |name: &String| {
            if has_default_sid(trusted.statement) && as_account(name.clone()) == account {
                Ok(())
            } else {
                self.check_principal(name)
            }
        };
        if !trusted.name.contains(['*', '?']) {
            return check(&trusted.name);
        }
        let verdicts = pins(trusted)
            .into_iter()
            .map(|names| names.iter().try_for_each(check));
        verdicts.reduce(Result::or).unwrap_or_else(|| {
            let which = trusted.statement["Sid"].as_str().map_or("a statement".to_owned(), |sid| format!("the statement `{sid}`"));
            let why = format!(
                "{which} lets in everyone. Name the accounts, roles or services instead, or hold it to your own with \
                 a condition such as StringEquals on aws:PrincipalOrgID or aws:SourceAccount, or ArnLike on an \
                 aws:SourceArn that has the account's id."
            );
            self.refuse(Rule::PublicGrant, why)?;
            self.check_principal("*")
        })
    }
}

#[cfg(test)]
mod tests {
    use crate::kinds::sqs_queue::SCHEMA;
    use crate::model::guardrail::Guardrails;
    use crate::testing::*;

    const OWN: &str = "999999999999";

    fn allows(guardrails: &Guardrails, statement: Value) -> bool {
        guardrails
            .on(&SCHEMA, "jobs")
            .check_grants(&json!({"Statement": [statement]}), OWN)
            .is_ok()
    }

    fn anyone_if(operator: &str, key: &str, value: &str) -> Value {
        json!({"Effect": "Allow", "Principal": "*", "Action": "sqs:*", "Condition": {operator: {key: value}}})
    }

    #[test]
    fn a_wildcard_passes_only_with_a_condition_that_pins_it() {
        for (operator, key, value, is_pinned) in [
            ("StringEquals", "aws:SourceAccount", "111111111111", true),
            ("StringEquals", "AWS:PRINCIPALORGID", "o-abcdefghij", true),
            (
                "ArnLike",
                "aws:SourceArn",
                "arn:aws:sns:us-east-1:111111111111:*",
                true,
            ),
            ("ArnEquals", "aws:SourceArn", "arn:aws:s3:::uploads", true),
            (
                "ArnLike",
                "aws:SourceArn",
                "arn:aws:sns:*:111111111111:alerts",
                true,
            ),
            ("ArnLike", "aws:SourceArn", "arn:aws:s3:*:*:uploads", true),
            (
                "ArnLike",
                "aws:PrincipalArn",
                "arn:*:iam::111111111111:role/*",
                true,
            ),
            (
                "StringLike",
                "aws:SourceArn",
                "arn:aws:sns:*:111111111111:alerts",
                false,
            ),
            (
                "StringLike",
                "aws:SourceArn",
                "arn:aws:s3:*:*:uploads",
                false,
            ),
            (
                "ArnLike",
                "aws:SourceArn",
                "arn:aws:s3:*:*:accesspoint/a",
                false,
            ),
            ("StringEquals", "aws:SourceVpce", "vpce-1", true),
            ("IpAddress", "aws:SourceIp", "10.0.0.0/8", true),
            (
                "StringNotEquals",
                "aws:SourceAccount",
                "111111111111",
                false,
            ),
            (
                "StringEqualsIfExists",
                "aws:SourceAccount",
                "111111111111",
                false,
            ),
            ("StringLike", "aws:SourceAccount", "1*", false),
            ("ArnLike", "aws:SourceArn", "arn:aws:sns:*:*:news", false),
            ("ArnLike", "aws:SourceArn", "arn:aws:s3:::uploads-*", false),
            ("StringLike", "aws:SourceVpc", "vpc-*", false),
            ("IpAddress", "aws:SourceIp", "0.0.0.0/1", false),
            ("IpAddress", "aws:SourceIp", "::/0", false),
            ("Bool", "aws:SecureTransport", "true", false),
        ] {
            assert_eq!(
                allows(&Guardrails::default(), anyone_if(operator, key, value)),
                is_pinned,
                "{operator} {key} {value}"
            );
        }
    }

    #[test]
    fn all_but_a_few_is_public_and_a_deny_is_not() {
        let any = Guardrails::default();
        assert!(!allows(
            &any,
            json!({"Effect": "Allow", "NotPrincipal": {"AWS": role_arn("a")}})
        ));
        assert!(!allows(
            &any,
            json!({"Effect": "Allow", "Principal": {"AWS": [role_arn("a"), "*"]}})
        ));
        assert!(allows(&any, json!({"Effect": "Deny", "Principal": "*"})));
    }

    #[test]
    fn whom_a_condition_lets_in_must_be_allowed() {
        let only = Guardrails {
            allowed_principals: Some(vec!["111111111111".into()]),
            ..Guardrails::default()
        };
        assert!(allows(
            &only,
            anyone_if("StringEquals", "aws:SourceAccount", "111111111111")
        ));
        assert!(!allows(
            &only,
            anyone_if("StringEquals", "aws:SourceAccount", "222222222222")
        ));
        assert!(!allows(
            &only,
            anyone_if("StringEquals", "aws:SourceVpc", "vpc-1")
        ));
    }

    #[test]
    fn a_default_statement_is_exempt_only_for_the_own_account() {
        let only = Guardrails {
            allowed_principals: Some(vec!["111111111111".into()]),
            ..Guardrails::default()
        };
        for (account, is_allowed) in [(OWN, true), ("222222222222", false)] {
            let mut of_topic = anyone_if("StringEquals", "AWS:SourceOwner", account);
            of_topic["Sid"] = "__default_statement_ID".into();
            let root = format!("arn:aws:iam::{account}:root");
            let of_key = json!({"Sid": "Enable IAM User Permissions", "Effect": "Allow", "Principal": {"AWS": root}});
            assert_eq!(allows(&only, of_topic), is_allowed, "{account}");
            assert_eq!(allows(&only, of_key), is_allowed, "{account}");
        }
    }
}
