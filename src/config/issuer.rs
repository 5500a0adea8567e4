//! The OIDC issuers whose tokens can be exchanged, and the rules that say for what.

use jsonwebtoken::Algorithm;
use serde::Deserialize;
use toml::Spanned;
use url::{Host, Url};

use super::rule::Rule;
use ensured_core::base::lenient;
use ensured_core::policy::shared_issuers::SharedIssuer;

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Issuer {
    /// As it stands in the `iss` claim.
    pub url: SafeUrl,
    #[serde(with = "lenient::RequiredText")]
    pub audience: String,
    /// Only for an issuer that keeps its keys on another host.
    pub jwks_url: Option<SafeUrl>,
    #[serde(default = "usual_algorithms", deserialize_with = "asymmetric")]
    pub algorithms: Vec<Algorithm>,
    /// The first that matches counts.
    rules: Vec<Spanned<Rule>>,
}

impl Issuer {
    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.rules.iter().map(Spanned::get_ref)
    }

    /// Gives the offset of a rule that gives too much or to too many, and why.
    pub fn check_rules(&self) -> Result<(), (usize, String)> {
        if let Some(rule) = self
            .rules
            .iter()
            .find(|rule| rule.get_ref().grant.is_admin())
        {
            let why = "a rule cannot give `admin`, with which a short-lived token could make a lasting one";
            return Err((rule.span().start, why.into()));
        }
        check_owner_is_pinned(&self.url, &self.rules)
    }
}

/// Gives the offset of a rule that a stranger could match at an issuer that anyone can join, and why.
pub(super) fn check_owner_is_pinned(
    url: &SafeUrl,
    rules: &[Spanned<Rule>],
) -> Result<(), (usize, String)> {
    let Some(shared) = SharedIssuer::at(&url.text) else {
        return Ok(());
    };
    let pins_owner = |rule: &Rule| {
        let mut claims = rule.claims.iter();
        claims.any(|(claim, globs)| globs.iter().all(|glob| shared.pins_owner(claim, glob)))
    };
    match rules.iter().find(|rule| !pins_owner(rule.get_ref())) {
        None => Ok(()),
        Some(open) => Err((
            open.span().start,
            format!(
                "anyone with an account at {} could match this rule. Add your own `{}` to its `claims`",
                url.text, shared.own_claims[0]
            ),
        )),
    }
}

/// HTTPS, or HTTP on loopback. It keeps the text as typed, which a parsed URL would not.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct SafeUrl {
    pub text: String,
    pub parsed: Url,
}

impl TryFrom<String> for SafeUrl {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let parsed = Url::parse(&text).map_err(|why| format!("`{text}` is not a URL: {why}"))?;
        let is_loopback = match parsed.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            host => host == Some(Host::Domain("localhost")),
        };
        if parsed.scheme() == "https" || (parsed.scheme() == "http" && is_loopback) {
            return Ok(Self { text, parsed });
        }
        Err(format!(
            "`{text}` must start with https://, or anyone on the way could swap the keys"
        ))
    }
}

fn usual_algorithms() -> Vec<Algorithm> {
    vec![Algorithm::RS256, Algorithm::ES256]
}

fn asymmetric<'de, D: serde::Deserializer<'de>>(source: D) -> Result<Vec<Algorithm>, D::Error> {
    let algorithms = Vec::<Algorithm>::deserialize(source)?;
    if algorithms.iter().any(|algorithm| {
        matches!(
            algorithm,
            Algorithm::HS256 | Algorithm::HS384 | Algorithm::HS512
        )
    }) {
        return Err(serde::de::Error::custom(
            "an HS algorithm would let anyone who reads the keys sign tokens",
        ));
    }
    Ok(algorithms)
}
