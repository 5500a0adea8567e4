//! Making and ending tokens.

use std::sync::Arc;
use std::time::Duration;

use chrono::Utc;
use uuid::Uuid;

use super::{Auth, hash, new_secret};
use crate::service::StoredToken;
use ensured_client::wire::{IssuedToken, TokenBody, TokenItem};
use ensured_core::base::error::{Error, Result};
use ensured_core::kinds;
use ensured_core::model::identity;
use ensured_core::records::access::{Caller, Grant, Permission};

const MAX_LIFETIME: Duration = Duration::from_secs(10 * 366 * 86_400);

impl Auth {
    pub async fn create_token(&self, creator: &Caller, body: TokenBody) -> Result<IssuedToken> {
        creator.require(Permission::Admin, "create tokens")?;
        let name = identity::label("name", &body.name)?;
        if ["admin", "reconciler"].contains(&name.as_str()) {
            return Err(Error::invalid(
                "name",
                format!("`{name}` stands for the service's own in the history. Choose another."),
            ));
        }
        let grant = Grant::read(
            &body.permissions,
            &body.consumers,
            &body.resources,
            &body.blueprints,
            &kinds::names(),
        )?;
        let config = &self.service.config;
        let accounts: Vec<&str> = config.accounts.keys().map(String::as_str).collect();
        grant.check_names(
            &accounts,
            &config
                .blueprints
                .keys()
                .map(String::as_str)
                .collect::<Vec<_>>(),
        )?;
        if body
            .expires_in
            .is_some_and(|lifetime| lifetime.is_zero() || lifetime > MAX_LIFETIME)
        {
            return Err(Error::invalid(
                "expires_in",
                "must be from 1 second to 10 years; leave it out for no expiry.",
            ));
        }
        self.issue(name, grant, body.expires_in, Some(creator))
            .await
    }

    /// Without a creator, the token was exchanged for an issuer's.
    pub(super) async fn issue(
        &self,
        name: String,
        grant: Grant,
        lifetime: Option<Duration>,
        creator: Option<&Caller>,
    ) -> Result<IssuedToken> {
        let (id, secret) = (Uuid::now_v7(), new_secret());
        let caller = Arc::new(Caller {
            name,
            grant,
            token_id: Some(id),
        });
        let token = StoredToken {
            caller: caller.clone(),
            expires_at: lifetime.map(|lifetime| Utc::now() + lifetime),
            revoked_at: None,
        };
        self.service
            .add_token(id, &hash(&secret), &token, creator)
            .await?;
        // Tokens come and go with CI runs, and the limiter would remember them all.
        self.limiter
            .iter()
            .for_each(|limiter| limiter.retain_recent());
        Ok(IssuedToken {
            id,
            token: secret,
            name: caller.name.clone(),
            permissions: vec![caller.grant.permission],
            expires_at: token.expires_at,
        })
    }

    pub async fn revoke_token(&self, caller: &Caller, id: Uuid) -> Result<TokenItem> {
        let token = self.service.revoke_token(caller, id).await?;
        self.known.invalidate_all();
        Ok(token)
    }
}
