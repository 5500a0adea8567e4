//! The OIDC issuers whose tokens can be exchanged, and the rules that say for what.

use std::collections::BTreeMap;
use std::time::Duration;

use jsonwebtoken::Algorithm;
use serde::Deserialize;
use serde_json::{Map, Value};
use toml::Spanned;
use url::{Host, Url};

use ensured_core::base::glob::glob_matches;
use ensured_core::base::{input, lenient};
use ensured_core::kinds;
use ensured_core::policy::shared_issuers::SharedIssuer;
use ensured_core::policy::texts;
use ensured_core::records::access::Grant;

const MAX_LIFETIME: Duration = Duration::from_secs(12 * 3600);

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

    /// Gives the offset of a rule that a stranger's token could match, and why.
    pub fn check_rules(&self) -> Result<(), (usize, String)> {
        let Some(shared) = SharedIssuer::at(&self.url.text) else {
            return Ok(());
        };
        let pins_owner = |rule: &Rule| {
            let mut claims = rule.claims.iter();
            claims.any(|(claim, globs)| globs.iter().all(|glob| shared.pins_owner(claim, glob)))
        };
        match self.rules.iter().find(|rule| !pins_owner(rule.get_ref())) {
            None => Ok(()),
            Some(open) => Err((
                open.span().start,
                format!(
                    "anyone with an account at {} could match this rule. Add your own `{}` to its `claims`",
                    self.url.text, shared.own_claims[0]
                ),
            )),
        }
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

#[derive(Clone, Deserialize)]
#[serde(try_from = "RuleTable")]
pub struct Rule {
    /// Each claim must match one of its globs.
    claims: BTreeMap<String, Vec<String>>,
    /// Its globs may hold `{claim}`.
    grant: Grant,
    pub lifetime: Duration,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RuleTable {
    claims: Map<String, Value>,
    #[serde(with = "lenient::List")]
    permissions: Vec<String>,
    #[serde(with = "lenient::List")]
    consumers: Vec<String>,
    #[serde(with = "lenient::List")]
    resources: Vec<String>,
    #[serde(default, with = "lenient::List")]
    blueprints: Vec<String>,
    #[serde(default, with = "lenient::Span")]
    expires_in: Option<Duration>,
}

impl TryFrom<RuleTable> for Rule {
    type Error = String;

    fn try_from(table: RuleTable) -> Result<Self, String> {
        let claims: BTreeMap<String, Vec<String>> = table
            .claims
            .iter()
            .map(|(name, globs)| (name.clone(), texts(globs).collect()))
            .collect();
        let narrows = |globs: &Vec<String>| {
            globs
                .iter()
                .all(|glob| !glob.trim_matches(['*', '/', ':']).is_empty())
        };
        if !claims.values().any(narrows) {
            return Err("`claims` must pin something, such as the repository's owner, or anyone with an account at the issuer matches".into());
        }
        let grant = Grant::read(
            &table.permissions,
            &table.consumers,
            &table.resources,
            &table.blueprints,
            &kinds::names(),
        );
        let grant = grant.map_err(|error| error.detail)?;
        if grant.is_admin() {
            return Err(
                "a rule cannot give `admin`, with which a short-lived token could make a lasting one".into(),
            );
        }
        match table.expires_in.unwrap_or(Duration::from_secs(3600)) {
            lifetime if lifetime <= MAX_LIFETIME => Ok(Self {
                claims,
                grant,
                lifetime,
            }),
            _ => Err("`expires_in` must be at most 12h".into()),
        }
    }
}

impl Rule {
    /// Refuses a rule that names an account or a blueprint which does not exist.
    pub fn check_names(
        &self,
        accounts: &[&str],
        blueprints: &[&str],
    ) -> ensured_core::base::error::Result<()> {
        let mut grant = self.grant.clone();
        grant.resources.retain(|glob| {
            !glob
                .split('/')
                .next()
                .is_some_and(|start| start.contains('{'))
        });
        grant.blueprints.retain(|glob| !glob.contains('{'));
        grant.check_names(accounts, blueprints)
    }

    pub fn matches(&self, claims: &Value) -> bool {
        self.claims.iter().all(|(name, globs)| {
            texts(&claims[name])
                .any(|value| globs.iter().any(|glob| glob_matches(glob, &value, false)))
        })
    }

    pub fn grant_for(&self, claims: &Value) -> Result<Grant, String> {
        let fill = |globs: &[String]| {
            globs
                .iter()
                .map(|glob| fill_in(glob, claims))
                .collect::<Result<_, _>>()
        };
        let Grant {
            permission,
            consumers,
            resources,
            blueprints,
        } = &self.grant;
        Ok(Grant {
            permission: *permission,
            consumers: fill(consumers)?,
            resources: fill(resources)?,
            blueprints: fill(blueprints)?,
        })
    }
}

/// A claim is the caller's text, so it must not be able to widen the glob or name an account.
fn fill_in(glob: &str, claims: &Value) -> Result<String, String> {
    let Some((before, (name, after))) = glob
        .split_once('{')
        .and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
    else {
        return Ok(glob.to_owned());
    };
    let is_plain = |value: &String| {
        !value.is_empty()
            && !value.contains(|c: char| "*?:".contains(c) || c.is_whitespace() || c.is_control())
    };
    let value = input::text(&claims[name]).ok().filter(is_plain);
    let value = value.ok_or_else(|| {
        format!("its claim `{name}` is missing, or holds a space or one of * ? :")
    })?;
    Ok(format!("{before}{value}{}", fill_in(after, claims)?))
}
