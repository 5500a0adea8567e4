//! Signing in to the report. A session stands for a token, but only the report accepts it.

use std::sync::Arc;
use std::time::Duration;

use super::{Auth, Hash, hash, new_secret, refused};
use crate::service::Purpose;
use ensured_core::base::error::Result;
use ensured_core::records::access::Caller;

pub const SESSION_LASTS: Duration = Duration::from_secs(12 * 3600);
const LINK_LASTS: Duration = Duration::from_secs(3600);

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
