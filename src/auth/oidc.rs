//! Exchanging a CI system's OIDC token for a short-lived one of the registry's.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::jwk::{Jwk, JwkSet};
use jsonwebtoken::{DecodingKey, Validation};
use serde_json::Value;
use tokio::sync::Mutex;
use url::Url;

use super::{Auth, hash, refused};
use crate::config::issuer::Issuer;
use ensured_client::wire::IssuedToken;
use ensured_core::base::error::{Code, Result};
use ensured_core::base::words;

/// So that a key which the issuer has withdrawn stops working.
const KEYS_LAST: Duration = Duration::from_secs(300);
/// So that made-up key ids cannot turn the service against the issuer.
const FETCH_AT_MOST_EVERY: Duration = Duration::from_secs(1);
const USUAL_LIFETIME: Duration = Duration::from_secs(3600);
const CLOCK_SKEW_SECONDS: u64 = 30;

pub struct Issuers {
    all: Vec<(String, Issuer, Mutex<Option<Fetched>>)>,
    client: reqwest::Client,
}

struct Fetched {
    at: Instant,
    /// `None` when the issuer could not be read.
    keys: Option<JwkSet>,
}

impl Issuers {
    pub fn new(configured: &BTreeMap<String, Issuer>) -> anyhow::Result<Self> {
        let client = reqwest::Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .timeout(Duration::from_secs(5));
        let all = configured
            .iter()
            .map(|(name, issuer)| (name.clone(), issuer.clone(), Mutex::default()))
            .collect();
        Ok(Self {
            all,
            client: client.build().context("cannot set up an HTTP client")?,
        })
    }

    async fn get<T: serde::de::DeserializeOwned>(&self, url: Url) -> anyhow::Result<T> {
        Ok(self
            .client
            .get(url)
            .send()
            .await?
            .error_for_status()?
            .json()
            .await?)
    }

    pub async fn fetch(&self, issuer: &Issuer) -> anyhow::Result<JwkSet> {
        if let Some(url) = &issuer.jwks_url {
            return self.get(url.parsed.clone()).await;
        }
        let discovery = format!(
            "{}/.well-known/openid-configuration",
            issuer.url.text.trim_end_matches('/')
        );
        let discovered: Value = self.get(discovery.parse()?).await?;
        let url: Url = discovered["jwks_uri"]
            .as_str()
            .context("the discovery document has no jwks_uri")?
            .parse()?;
        ensure!(
            url.origin() == issuer.url.parsed.origin(),
            "the keys are on another host; set `jwks_url` to {url} if you trust it"
        );
        self.get(url).await
    }

    async fn key(&self, issuer: &Issuer, cache: &Mutex<Option<Fetched>>, id: &str) -> Result<Jwk> {
        let arrived = Instant::now();
        let mut cache = cache.lock().await;
        let find = |fetched: &Fetched| fetched.keys.as_ref()?.find(id).cloned();
        let is_current = |fetched: &Fetched| {
            fetched.at >= arrived || (fetched.at.elapsed() < KEYS_LAST && find(fetched).is_some())
        };
        let fetched = match cache.take() {
            Some(fetched) if is_current(&fetched) => cache.insert(fetched),
            outdated => {
                // Put back first, so that a caller who hangs up meanwhile does not lift the limit.
                let last_fetch = outdated.map(|fetched| cache.insert(fetched).at);
                tokio::time::sleep(last_fetch.map_or(Duration::ZERO, |at| {
                    FETCH_AT_MOST_EVERY.saturating_sub(at.elapsed())
                }))
                .await;
                let (at, keys) = (Instant::now(), self.fetch(issuer).await);
                let keys = keys.inspect_err(|error| {
                    tracing::warn!(
                        issuer = issuer.url.text,
                        error = format!("{error:#}"),
                        "cannot fetch keys"
                    )
                });
                cache.insert(Fetched {
                    at,
                    keys: keys.ok(),
                })
            }
        };
        if fetched.keys.is_none() {
            return Err(Code::Unavailable
                .because("The issuer's keys cannot be fetched. The server's log has the cause."));
        }
        find(fetched).ok_or_else(|| {
            refused("The OIDC token is signed with a key that its issuer does not publish.")
        })
    }

    /// The issuer's name and configuration, and the claims that it vouches for.
    async fn verify(&self, token: &str) -> Result<(&str, &Issuer, Value)> {
        let unreadable = |_| {
            refused("The bearer token is not an OIDC token (a JWT) with a supported algorithm.")
        };
        let header = jsonwebtoken::decode_header(token).map_err(unreadable)?;
        // Unverified, and used only to choose among the configured issuers.
        let claimed: Value =
            jsonwebtoken::dangerous::insecure_decode_claims(token).map_err(unreadable)?;
        let (name, issuer, cache) = self
            .all
            .iter()
            .find(|(_, issuer, _)| claimed["iss"] == issuer.url.text)
            .ok_or_else(|| {
                refused(format!(
                    "The issuer {} is not in the server's configuration.",
                    words::show(&claimed["iss"])
                ))
            })?;
        if !issuer.algorithms.contains(&header.alg) {
            return Err(refused(format!(
                "The algorithm {:?} is not allowed for this issuer.",
                header.alg
            )));
        }
        let key = self
            .key(
                issuer,
                cache,
                &header
                    .kid
                    .ok_or_else(|| refused("The OIDC token names no key."))?,
            )
            .await?;

        let mut validation = Validation::new(header.alg);
        validation.set_issuer(&[&issuer.url.text]);
        validation.set_audience(&[&issuer.audience]);
        validation.set_required_spec_claims(&["exp", "iss", "aud", "sub"]);
        (validation.leeway, validation.validate_nbf) = (CLOCK_SKEW_SECONDS, true);
        let verified = DecodingKey::from_jwk(&key)
            .and_then(|key| jsonwebtoken::decode::<Value>(token, &key, &validation));
        let claims = verified.map_err(|error| match error.kind() {
            ErrorKind::ExpiredSignature => {
                refused("The OIDC token has expired. Ask the CI system for a new one.")
            }
            ErrorKind::ImmatureSignature => {
                refused("The OIDC token is not valid yet. Check the clocks.")
            }
            ErrorKind::InvalidAudience => refused(format!(
                "The OIDC token's audience must be `{}`.",
                issuer.audience
            )),
            ErrorKind::MissingRequiredClaim(claim) => {
                refused(format!("The OIDC token lacks the claim `{claim}`."))
            }
            _ => refused("The OIDC token's signature does not verify."),
        })?;
        Ok((name, issuer, claims.claims))
    }
}

impl Auth {
    pub async fn exchange(&self, oidc_token: &str) -> Result<IssuedToken> {
        let (name, issuer, claims) = self.issuers.verify(oidc_token.trim()).await?;
        let subject: String = claims["sub"]
            .as_str()
            .unwrap_or_default()
            .chars()
            .filter(|c| !c.is_control())
            .collect();
        let name = format!("{name}:{}", words::shorten(&subject, 200));
        self.limit(&hash(&name))?;
        let forbidden = |why: String| {
            Code::Forbidden.because(format!("The OIDC token of {name} is genuine, but {why}."))
        };
        let rule = issuer.rules().find(|rule| rule.matches(&claims));
        let rule = rule.ok_or_else(|| {
            forbidden("no rule in the server's configuration matches its claims".into())
        })?;
        let grant = rule.grant_for(&claims).map_err(forbidden)?;
        self.issue(name, grant, rule.lifetime.or(Some(USUAL_LIFETIME)), None)
            .await
    }
}
