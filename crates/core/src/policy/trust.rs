//! Whom a trust policy lets in.

use serde_json::Value;

use super::{members, statements, texts};
use crate::base::arn::Arn;

pub struct Trusted<'a> {
    /// `AWS`, `Service` or `Federated`.
    pub principal_type: &'a str,
    pub name: String,
    pub statement: &'a Value,
}

pub fn trusted(document: &Value) -> Vec<Trusted<'_>> {
    statements(document).iter().flat_map(trusted_by).collect()
}

pub fn trusted_by(statement: &Value) -> impl Iterator<Item = Trusted<'_>> {
    let principal = &statement["Principal"];
    let bare = (!principal.is_object()).then_some(("AWS", principal));
    let by_type = members(principal).map(|(key, names)| (key.as_str(), names));
    let by_type = by_type
        .chain(bare)
        .filter(|_| statement["Effect"] != "Deny");
    by_type.flat_map(move |(principal_type, names)| {
        texts(names).map(move |name| Trusted {
            principal_type,
            name,
            statement,
        })
    })
}

pub fn has_not_principal(document: &Value) -> bool {
    statements(document)
        .iter()
        .any(|statement| !statement["NotPrincipal"].is_null())
}

/// An `Arn` operator matches each part alone, so a wildcard ahead of the account cannot reach past it.
fn without_harmless_wildcards(pattern: String) -> String {
    let Some(arn) = Arn::parse(&pattern).filter(|_| !pattern.contains("${")) else {
        return pattern;
    };
    let head = [arn.partition, arn.service, arn.region].join(":");
    // A bucket's ARN has no account, and AWS's guides write `*` there.
    let is_bucket = arn.service == "s3" && arn.account == "*" && !arn.resource.contains('/');
    let account = if is_bucket { "" } else { arn.account };
    format!(
        "arn:{}:{account}:{}",
        head.replace(['*', '?'], "any"),
        arn.resource
    )
}

impl Trusted<'_> {
    /// The OIDC issuer, without its scheme.
    pub fn issuer(&self) -> Option<String> {
        let issuer = match Arn::parse(&self.name) {
            Some(arn) => arn.iam("oidc-provider")?,
            None if self.principal_type == "Federated" => &self.name,
            None => return None,
        };
        Some(issuer.trim_end_matches('/').to_lowercase())
    }

    /// Whether it is `{"AWS": "*"}`, the one wildcard that IAM takes in a trust policy.
    pub fn is_any_aws_caller(&self) -> bool {
        self.principal_type == "AWS" && self.name == "*" && self.statement["Principal"].is_object()
    }

    /// The values of each condition that holds `key` to them. `IfExists` and `ForAllValues` do not,
    /// because they pass a caller that lacks the key. Nor does a variable, whose value is the caller's.
    pub fn held_to(&self, key: &str) -> impl Iterator<Item = Vec<String>> {
        let binds = |operator: &str| {
            let operator = operator.strip_prefix("ForAnyValue:").unwrap_or(operator);
            [
                "StringEquals",
                "StringLike",
                "StringEqualsIgnoreCase",
                "ArnEquals",
                "ArnLike",
            ]
            .contains(&operator)
        };
        members(&self.statement["Condition"])
            .filter(move |(operator, _)| binds(operator))
            .flat_map(|(operator, tests)| members(tests).map(move |test| (operator, test)))
            .filter(move |(_, (other, _))| other.eq_ignore_ascii_case(key))
            .map(|(operator, (_, values))| match operator.contains("Arn") {
                true => texts(values).map(without_harmless_wildcards).collect(),
                false => texts(values).collect::<Vec<_>>(),
            })
            .filter(|values| !values.is_empty() && !values.concat().contains("${"))
    }

    /// Whether some condition holds a claim of the issuer's token to values that all pass `acceptable`.
    pub fn claim_is_held_to(&self, claim: &str, acceptable: impl Fn(&str) -> bool) -> bool {
        let keys = self
            .issuer()
            .map(|issuer| [format!("{issuer}:{claim}"), format!("{issuer}/:{claim}")]);
        let mut conditions = keys.iter().flatten().flat_map(|key| self.held_to(key));
        conditions.any(|values| values.iter().all(|value| acceptable(value)))
    }
}
