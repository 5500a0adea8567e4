//! From credentials to callers.

mod oidc;
mod passes;
#[cfg(feature = "sign-in")]
pub mod people;
mod proofs;
mod tokens;

pub use oidc::Issuers;

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use chrono::Utc;
use governor::{DefaultKeyedRateLimiter, Quota};
use moka::future::Cache;
use secrecy::{ExposeSecret, SecretString};
use sha2::{Digest, Sha256};

pub use passes::{SESSION_LASTS, form_token};
pub use proofs::Proof;

use crate::service::Service;
use crate::service::StoredToken;
use ensured_core::base::error::{Code, Error, Result};
use ensured_core::records::access::{Caller, Grant};

const PREFIX: &str = "ensured_";
const SECRET_BYTES: usize = 24;
/// How long another replica may go on accepting a revoked token.
const CACHED_FOR: Duration = Duration::from_secs(2);

/// Tokens are long and random, so a plain hash keeps them safe. It is never shown, as it unmasks a proof.
type Hash = [u8; 32];

pub struct Auth {
    service: Arc<Service>,
    admin_hash: Hash,
    admin_secret: proofs::Secret,
    admin: Arc<Caller>,
    /// By what a proof names them.
    hashes: Cache<Hash, Hash>,
    known: Cache<Hash, StoredToken>,
    limiter: Option<DefaultKeyedRateLimiter<Hash>>,
    issuers: oidc::Issuers,
    #[cfg(feature = "sign-in")]
    company: Option<people::Company>,
}

pub fn new_secret() -> String {
    format!(
        "{PREFIX}{}",
        hex::encode(rand::random::<[u8; SECRET_BYTES]>())
    )
}

fn hash(secret: &str) -> Hash {
    Sha256::digest(secret).into()
}

fn refused(why: impl Into<String>) -> Error {
    Code::Unauthenticated.because(why)
}

fn unknown() -> Error {
    refused("The token is not known to this registry. Check ENSURED_TOKEN and ENSURED_URL.")
}

impl Auth {
    pub fn new(service: Arc<Service>, admin_token: &SecretString) -> anyhow::Result<Self> {
        let quota =
            |rate: NonZeroU32| Quota::per_second(rate).allow_burst(rate.saturating_add(rate.get()));
        Ok(Self {
            admin_hash: hash(admin_token.expose_secret()),
            admin_secret: proofs::secret_of(admin_token.expose_secret()),
            hashes: Cache::new(10_000),
            admin: Arc::new(Caller {
                name: "admin".into(),
                grant: Grant::admin(),
                token_id: None,
            }),
            known: Cache::builder().time_to_live(CACHED_FOR).build(),
            limiter: NonZeroU32::new(service.settings.rate_limit)
                .map(quota)
                .map(DefaultKeyedRateLimiter::keyed),
            issuers: oidc::Issuers::new(&service.config.issuers)?,
            #[cfg(feature = "sign-in")]
            company: service
                .config
                .sign_in
                .as_ref()
                .map(people::Company::new)
                .transpose()?,
            service,
        })
    }

    pub async fn authenticate(&self, token: &str) -> Result<Arc<Caller>> {
        self.caller_of(hash(token.trim())).await
    }

    async fn caller_of(&self, hash: Hash) -> Result<Arc<Caller>> {
        let caller = if hash == self.admin_hash {
            self.admin.clone()
        } else {
            self.stored_caller(hash).await?
        };
        self.limit(&hash)?;
        Ok(caller)
    }

    fn limit(&self, key: &Hash) -> Result<()> {
        if self
            .limiter
            .as_ref()
            .is_some_and(|limiter| limiter.check_key(key).is_err())
        {
            let rate = self.service.settings.rate_limit;
            return Err(Code::RateLimited.because(format!(
                "This token has sent more than {rate} requests a second."
            )));
        }
        Ok(())
    }

    async fn stored_caller(&self, hash: Hash) -> Result<Arc<Caller>> {
        let load = async {
            Box::pin(self.service.token(&hash))
                .await?
                .ok_or_else(unknown)
        };
        let token = self
            .known
            .try_get_with(hash, load)
            .await
            .map_err(Arc::unwrap_or_clone)?;
        let ended = |how: &str, at: chrono::DateTime<Utc>| {
            refused(format!(
                "The token `{}` {how} at {}. Get a new one.",
                token.caller.name,
                at.format("%Y-%m-%d %H:%M:%S UTC")
            ))
        };
        match (token.revoked_at, token.expires_at) {
            (Some(at), _) => Err(ended("was revoked", at)),
            (_, Some(at)) if at <= Utc::now() => Err(ended("expired", at)),
            _ => Ok(token.caller),
        }
    }
}
