//! Signing in to the report. A session stands for a token, but only the report accepts it.

use std::sync::Arc;
use std::time::Duration;

use super::{Auth, Hash, hash, new_secret, refused};
use crate::service::Purpose;
use ensured_client::wire::IssuedToken;
use ensured_core::base::error::Result;
use ensured_core::records::access::Caller;

pub const SESSION_LASTS: Duration = Duration::from_secs(12 * 3600);
const LINK_LASTS: Duration = Duration::from_secs(3600);

/// What a page's forms carry to show that they are the page's own. Only the holder of `credential` can work it out.
pub fn form_token(credential: &str) -> String {
    hex::encode(hash(&format!("form {}", credential.trim())))
}

/// The code alone is of no use: it counts only with the secret whose hash is `challenge`.
pub(super) fn login_pass(code: &str, challenge: &str) -> String {
    format!("login {code} {challenge}")
}

impl Auth {
    async fn add_pass(&self, token: Hash, purpose: Purpose, lasts: Duration) -> Result<String> {
        self.caller_of(token).await?;
        let secret = new_secret();
        self.service
            .add_pass(&hash(&secret), purpose, &token, lasts)
            .await?;
        Ok(secret)
    }

    async fn redeem(&self, secret: &str, purpose: Purpose, otherwise: &str) -> Result<Hash> {
        let token = self.service.redeem_pass(&hash(secret), purpose).await?;
        token
            .and_then(|token| token.try_into().ok())
            .ok_or_else(|| refused(otherwise))
    }

    pub async fn sign_in_code(&self, token: &str) -> Result<String> {
        self.add_pass(hash(token.trim()), Purpose::Link, LINK_LASTS)
            .await
    }

    pub async fn sign_in_with_token(&self, token: &str) -> Result<String> {
        self.add_pass(hash(token.trim()), Purpose::Session, SESSION_LASTS)
            .await
    }

    pub async fn sign_in_with_code(&self, code: &str) -> Result<String> {
        let token = self
            .redeem(
                code,
                Purpose::Link,
                "This link has been used or has expired. `ensured report` makes a new one.",
            )
            .await?;
        self.add_pass(token, Purpose::Session, SESSION_LASTS).await
    }

    /// `proof` is the code that the browser has shown, a dot, and the command line's own secret.
    pub async fn log_in(&self, proof: &str) -> Result<IssuedToken> {
        let otherwise = "This code has been used, has expired, or is for another `ensured login`. Run that again.";
        let (code, verifier) = proof
            .trim()
            .rsplit_once('.')
            .ok_or_else(|| refused(otherwise))?;
        let pass = login_pass(code, &hex::encode(hash(verifier)));
        let (unused, token) = (
            self.redeem(&pass, Purpose::Login, otherwise).await?,
            new_secret(),
        );
        let id = self.service.rekey_token(&unused, &hash(&token)).await?;
        let (id, stored) = id
            .zip(self.service.token(&hash(&token)).await?)
            .ok_or_else(|| refused(otherwise))?;
        Ok(IssuedToken {
            id,
            token,
            name: stored.caller.name.clone(),
            permissions: vec![stored.caller.grant.permission],
            expires_at: stored.expires_at,
        })
    }

    pub async fn session_caller(&self, session: &str) -> Result<Arc<Caller>> {
        self.caller_of(
            self.redeem(session, Purpose::Session, "Your session has ended.")
                .await?,
        )
        .await
    }

    pub async fn sign_out(&self, session: &str) -> Result<()> {
        self.service.remove_pass(&hash(session)).await
    }
}
