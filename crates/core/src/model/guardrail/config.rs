//! The guardrails, as the configuration file has them.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use strum::VariantNames;

use crate::base::arn::Arn;
use crate::base::glob::glob_matches;
use crate::base::{lenient, words};

/// An absent list allows anything; an empty one allows nothing.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Guardrails {
    #[serde(deserialize_with = "policy_arn")]
    pub permissions_boundary: Option<String>,
    #[serde(deserialize_with = "path")]
    pub path_prefix: Option<String>,
    pub allowed_managed_policies: Option<Vec<String>>,
    pub allowed_principals: Option<Vec<String>>,
    pub allowed_issuers: Option<Vec<String>>,
    pub allowed_subjects: Option<Vec<String>>,
    pub reserved_tags: Vec<String>,
    pub exemptions: Vec<Exemption>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, VariantNames)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Rule {
    PermissionsBoundary,
    PathPrefix,
    AllowedManagedPolicies,
    AllowedPrincipals,
    AllowedIssuers,
    AllowedSubjects,
    ReservedTags,
    WildcardTrust,
    NotPrincipal,
    GithubOwner,
    PublicGrant,
    ServiceLockOut,
    OwnRole,
    BoundaryPolicy,
    PublishedSecret,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Exemption {
    /// Globs of the form `KIND/NAME`.
    #[serde(deserialize_with = "resources")]
    pub resources: Vec<String>,
    #[serde(deserialize_with = "rules")]
    pub rules: Vec<Rule>,
    #[serde(deserialize_with = "reason")]
    pub reason: String,
}

impl Exemption {
    /// The globs for the names of one kind.
    pub fn names<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a str> {
        self.resources.iter().filter_map(move |glob| {
            let (kinds, names) = glob.split_once('/').unwrap_or((glob, "*"));
            glob_matches(kinds, kind, false).then_some(names)
        })
    }
}

impl Guardrails {
    /// By name, because IAM takes any path and letter case for the same policy.
    pub fn is_boundary(&self, policy_name: &str) -> bool {
        let boundary = self
            .permissions_boundary
            .as_deref()
            .and_then(Arn::parse)
            .filter(|arn| arn.account != "aws");
        boundary
            .and_then(|arn| arn.iam_name("policy"))
            .is_some_and(|name| name.eq_ignore_ascii_case(policy_name))
    }
}

fn checked<'de, D: Deserializer<'de>>(
    source: D,
    form: &str,
    fits: fn(&str) -> bool,
) -> Result<String, D::Error> {
    let text = String::deserialize(source)?;
    if fits(&text) {
        Ok(text)
    } else {
        Err(D::Error::custom(format!("`{text}` must be {form}")))
    }
}

fn policy_arn<'de, D: Deserializer<'de>>(source: D) -> Result<Option<String>, D::Error> {
    let fits = |text: &str| Arn::parse(text).is_some_and(|arn| arn.iam_name("policy").is_some());
    checked(source, "a policy's ARN", fits).map(Some)
}

fn path<'de, D: Deserializer<'de>>(source: D) -> Result<Option<String>, D::Error> {
    let fits = |text: &str| text.starts_with('/') && text.ends_with('/');
    checked(source, "a path that starts and ends with /", fits).map(Some)
}

fn reason<'de, D: Deserializer<'de>>(source: D) -> Result<String, D::Error> {
    checked(source, "the reason for the exemption", |text| {
        !text.trim().is_empty()
    })
}

fn each<'de, D: Deserializer<'de>, T>(
    source: D,
    read: fn(&str) -> Result<T, String>,
) -> Result<Vec<T>, D::Error> {
    let typed: Vec<String> = lenient::List::deserialize(source)?;
    if typed.is_empty() {
        return Err(D::Error::custom(
            "an exemption needs at least one resource and one rule",
        ));
    }
    typed
        .iter()
        .map(|text| read(text.trim()).map_err(D::Error::custom))
        .collect()
}

fn resources<'de, D: Deserializer<'de>>(source: D) -> Result<Vec<String>, D::Error> {
    each(source, |glob| {
        if glob
            .split('/')
            .next()
            .is_some_and(|kind| kind.contains(':'))
        {
            return Err(format!(
                "in `{glob}`, leave the account out: the table names it."
            ));
        }
        Ok(glob.to_owned())
    })
}

fn rules<'de, D: Deserializer<'de>>(source: D) -> Result<Vec<Rule>, D::Error> {
    each(source, |typed| match typed.parse() {
        Ok(Rule::OwnRole | Rule::BoundaryPolicy) => Err(format!(
            "`{typed}` cannot be exempted, as it is what keeps the other guardrails in force."
        )),
        Ok(Rule::PublishedSecret) => Err(format!(
            "`{typed}` cannot be exempted, as published values belong to no account."
        )),
        Ok(rule) => Ok(rule),
        Err(_) => Err(words::unknown(
            "rule",
            typed,
            Rule::VARIANTS.iter().copied(),
        )),
    })
}
