//! Whom a role may trust.

use serde_json::Value;

use super::{Guard, Rule};
use crate::base::arn;
use crate::base::arn::{Arn, is_account_id};
use crate::base::error::Result;
use crate::base::glob::glob_covers;
use crate::policy::shared_issuers::{GITHUB, SharedIssuer};
use crate::policy::trust;
use crate::policy::trust::Trusted;

const GITHUB_CURE: &str = "Add a StringLike condition on `token.actions.githubusercontent.com:sub`. Use \
    `repo:OWNER@OWNER_ID/REPOSITORY@REPOSITORY_ID:*` for a repository that was created or renamed since 15 July 2026, \
    and `repo:OWNER/REPOSITORY:*` for an older one, or list both. The owner must have no wildcard.";

type Pins = fn(&str) -> bool;

/// The condition keys that can hold `{"AWS": "*"}` to known callers, each with the values that do.
pub(super) const PINS: [(&str, Pins); 4] = [
    ("aws:PrincipalOrgID", is_organization),
    ("aws:PrincipalOrgPaths", |path| {
        path.split_once('/')
            .is_some_and(|(start, _)| is_organization(start))
    }),
    ("aws:PrincipalAccount", is_account_id),
    ("aws:PrincipalArn", is_within_one_account),
];

pub(super) fn is_organization(text: &str) -> bool {
    text.strip_prefix("o-")
        .is_some_and(|id| !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_alphanumeric()))
}

/// A wildcard ahead of the account could reach into the path of a stranger's role.
pub(super) fn is_within_one_account(pattern: &str) -> bool {
    Arn::parse(pattern).is_some_and(|arn| {
        is_account_id(arn.account)
            && ![arn.partition, arn.service, arn.region]
                .concat()
                .contains(['*', '?'])
    })
}

fn is_held_to_an_owner(trusted: &Trusted) -> bool {
    SharedIssuer::at(GITHUB).is_some_and(|github| {
        let mut claims = github.own_claims.iter().chain(&["sub"]);
        claims.any(|claim| trusted.claim_is_held_to(claim, |glob| github.pins_owner(claim, glob)))
    })
}

impl Guard<'_> {
    pub fn check_trust(&self, document: &Value) -> Result<()> {
        if trust::has_not_principal(document) {
            self.refuse(
                Rule::NotPrincipal,
                "NotPrincipal trusts all but a few. Name who is trusted instead.",
            )?;
            self.check_principal("*")?;
        }
        trust::trusted(document)
            .iter()
            .try_for_each(|trusted| match trusted.issuer() {
                _ if trusted.name.contains(['*', '?']) => self.check_wildcard(trusted),
                Some(issuer) => self.check_federated(trusted, &issuer),
                None => self.check_principal(&trusted.name),
            })
    }

    fn check_wildcard(&self, trusted: &Trusted) -> Result<()> {
        let pins = PINS
            .iter()
            .filter(|_| trusted.is_any_aws_caller())
            .flat_map(|(key, pins)| {
                trusted
                    .held_to(key)
                    .filter(|values| values.iter().all(|value| pins(value)))
            });
        let verdicts = pins.map(|values| {
            values
                .iter()
                .try_for_each(|value| self.check_principal(value))
        });
        // All conditions must hold, so one that is allowed is enough.
        verdicts.reduce(Result::or).unwrap_or_else(|| {
            let why = format!(
                "the principal `{}` is a wildcard. Name the accounts, roles or services instead. Or write \
                 {{\"AWS\": \"*\"}}, and hold it to your own with StringEquals or StringLike on one of {}.",
                trusted.name,
                PINS.map(|(key, _)| key).join(", ")
            );
            self.refuse(Rule::WildcardTrust, why)?;
            self.check_principal("*")
        })
    }

    fn check_federated(&self, trusted: &Trusted, issuer: &str) -> Result<()> {
        let (name, guardrails) = (&trusted.name, self.guardrails);
        if issuer == GITHUB && !is_held_to_an_owner(trusted) {
            let why = format!("any repository on GitHub could assume this role. {GITHUB_CURE}");
            self.refuse(Rule::GithubOwner, why)?;
        }
        if let Some(globs) = &guardrails.allowed_subjects
            && !trusted.claim_is_held_to("sub", |subject| {
                globs.iter().any(|glob| glob_covers(glob, subject))
            })
        {
            let why = format!(
                "a condition must hold `{issuer}:sub` within [{}].",
                globs.join(", ")
            );
            self.refuse(Rule::AllowedSubjects, why)?;
        }
        match (&guardrails.allowed_issuers, Arn::parse(name)) {
            (Some(_), _) => self.check_issuer(issuer),
            (None, Some(_)) => self.check_principal(name),
            // `*.amazonaws.com` is meant for services, and would let in anyone's Cognito pool.
            (None, None) => self.check_allowed(&format!("trusting the issuer {name}"), |glob| {
                glob == "*" || glob == name
            }),
        }
    }

    /// A listed account allows each of its identities, and a listed organization each of its paths.
    pub(super) fn check_principal(&self, name: &str) -> Result<()> {
        // What is left of a deleted principal lets nobody in.
        if arn::is_unique_id(name) {
            return Ok(());
        }
        let holder = match Arn::parse(name) {
            Some(arn) => Some(arn.account).filter(|_| !arn.resource.contains("-provider/")),
            None => name
                .split('/')
                .next()
                .filter(|start| is_organization(start)),
        };
        // Or `*.amazonaws.com` would match a stranger's role with such a name.
        let form = |text: &str| ["arn:", "o-"].map(|start| text.starts_with(start));
        let fits = |glob: &str| {
            let is_its_root =
                Arn::parse(glob).is_some_and(|arn| arn.resource == "root" && arn.account == name);
            glob == "*"
                || (form(glob) == form(name) && glob_covers(glob, name))
                || holder == Some(glob)
                || is_its_root
        };
        self.check_allowed(&format!("trusting {name}"), fits)
    }
}

#[cfg(test)]
mod tests {
    use crate::model::guardrail::Guardrails;
    use crate::testing::*;

    const SAFE: [(&str, &str); 4] = [
        ("aws:PrincipalOrgID", "o-abcdefghij"),
        ("aws:principalorgpaths", "o-abcdefghij/r-ab12/*"),
        ("aws:PrincipalAccount", "111111111111"),
        ("aws:PrincipalArn", "arn:aws:iam::111111111111:role/app-*"),
    ];

    /// The rule that refuses it, or `-`.
    fn verdict(guardrails: Value, principal: Value, condition: Value) -> String {
        let guardrails: Guardrails = serde_json::from_value(guardrails).unwrap();
        let document = json!({"Statement": {"Effect": "Allow", "Principal": principal, "Condition": condition}});
        let error = guardrails.on(ROLE, "shared").check_trust(&document).err();
        error.map_or("-".into(), |error| {
            error.members["rule"].as_str().unwrap().into()
        })
    }

    fn anyone(condition: Value) -> String {
        verdict(json!({}), json!({"AWS": "*"}), condition)
    }

    #[test]
    fn anyone_may_be_trusted_under_a_condition_that_pins_the_caller() {
        for (key, value) in SAFE {
            for operator in [
                "StringEquals",
                "StringLike",
                "ArnLike",
                "ForAnyValue:StringLike",
            ] {
                assert_eq!(
                    anyone(json!({operator: {key: [value]}})),
                    "-",
                    "{operator} {key}"
                );
            }
        }
    }

    #[test]
    fn no_unsafe_twin_of_such_a_condition_passes() {
        for (key, value) in SAFE {
            for operator in [
                "StringNotEquals",
                "ArnNotLike",
                "StringEqualsIfExists",
                "ForAllValues:StringLike",
                "Null",
            ] {
                assert_eq!(
                    anyone(json!({operator: {key: value}})),
                    "wildcard_trust",
                    "{operator} {key}"
                );
            }
            for values in [
                json!([value, "*"]),
                json!([]),
                json!(format!("{value}${{aws:userid}}")),
            ] {
                assert_eq!(
                    anyone(json!({"StringLike": {key: values}})),
                    "wildcard_trust",
                    "{values}"
                );
            }
            for principal in [
                json!("*"),
                json!({"Service": "*"}),
                json!({"Federated": "*"}),
                json!({"AWS": "arn:*"}),
            ] {
                assert_eq!(
                    verdict(json!({}), principal, json!({"StringLike": {key: value}})),
                    "wildcard_trust"
                );
            }
        }
        for (key, value) in [
            ("aws:PrincipalOrgID", "o-*"),
            ("aws:PrincipalOrgPaths", "o-abc*/r-ab12/"),
            ("aws:PrincipalOrgPaths", "*/ou-ab12-11111111/*"),
            ("aws:PrincipalAccount", "11111111111?"),
            ("aws:PrincipalArn", "arn:aws:iam::*:role/app"),
            ("aws:PrincipalArn", "arn:*:iam::111111111111:role/app"),
            ("aws:PrincipalArn", "arn:aws:iam:*:111111111111:role/app"),
            ("aws:SourceAccount", "111111111111"),
            ("sts:ExternalId", "o-abcdefghij"),
        ] {
            assert_eq!(
                anyone(json!({"StringLike": {key: value}})),
                "wildcard_trust",
                "{value}"
            );
        }
    }

    #[test]
    fn what_a_condition_pins_must_be_an_allowed_principal() {
        let under = |allowed: &[&str], condition| {
            verdict(
                json!({"allowed_principals": allowed}),
                json!({"AWS": "*"}),
                condition,
            )
        };
        for (key, value) in SAFE {
            let condition = || json!({"StringLike": {key: value}});
            assert_eq!(under(&["o-abcdefghij", "111111111111"], condition()), "-");
            assert_eq!(
                under(
                    &[
                        "*.amazonaws.com",
                        "o-other",
                        "arn:aws:iam::111111111111:role/app-?"
                    ],
                    condition()
                ),
                "allowed_principals"
            );
        }
        let both = json!({"StringEquals": {"aws:PrincipalOrgID": "o-other", "aws:PrincipalAccount": "111111111111"}});
        assert_eq!(under(&["111111111111"], both), "-");
    }

    #[test]
    fn github_may_be_pinned_by_a_claim_of_its_own() {
        let issuer = super::GITHUB;
        let pinned = |operator: &str, claim: &str, value: &str| {
            let principal =
                json!({"Federated": format!("arn:aws:iam::111111111111:oidc-provider/{issuer}")});
            verdict(
                json!({}),
                principal,
                json!({operator: {format!("{issuer}:{claim}"): value}}),
            )
        };
        assert_eq!(pinned("StringEquals", "repository_owner_id", "42"), "-");
        assert_eq!(pinned("StringLike", "repository", "acme/*"), "-");
        for (operator, claim, value) in [
            ("StringLike", "repository", "*/shop"),
            ("StringEquals", "actor", "acme"),
            ("StringNotEquals", "repository_id", "7"),
            ("StringEqualsIfExists", "repository_id", "7"),
            ("ForAllValues:StringEquals", "repository_id", "7"),
        ] {
            assert_eq!(
                pinned(operator, claim, value),
                "github_owner",
                "{operator} {claim}"
            );
        }
    }

    #[test]
    fn an_exemption_lifts_only_its_rules_from_its_resources() {
        let exempting = |resource: &str, rules: &[&str]| {
            let exemption = json!({"resources": [resource], "rules": rules, "reason": "a test"});
            verdict(
                json!({"allowed_principals": [], "exemptions": [exemption]}),
                json!({"AWS": "*"}),
                json!({}),
            )
        };
        assert_eq!(
            exempting("iam_role/SHA*", &["wildcard_trust", "allowed_principals"]),
            "-"
        );
        assert_eq!(
            exempting("iam_role/shared", &["wildcard_trust"]),
            "allowed_principals"
        );
        assert_eq!(
            exempting("iam_role/other", &["wildcard_trust"]),
            "wildcard_trust"
        );
        assert_eq!(
            exempting("iam_policy/*", &["wildcard_trust"]),
            "wildcard_trust"
        );
    }
}
