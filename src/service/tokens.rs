//! Keeping tokens and the report's passes. `auth` checks secrets, and only their hashes come here.

use std::time::Duration;

use ensured_core::base::error::{Code, Result};
use ensured_core::records::access::{Caller, Permission};
use uuid::Uuid;

use super::Service;
use crate::store::{Purpose, StoredToken};
use ensured_client::wire::{Page, TokenItem, TokenQuery};
use ensured_core::records::event::{Event, EventAction};

impl Service {
    pub async fn token(&self, hash: &[u8]) -> Result<Option<StoredToken>> {
        Ok(self.store.token(hash).await?)
    }

    pub async fn token_hash(&self, proof_id: &[u8]) -> Result<Option<Vec<u8>>> {
        Ok(self.store.token_hash(proof_id).await?)
    }

    /// Without a creator, the token was exchanged for an issuer's.
    pub async fn add_token(
        &self,
        id: Uuid,
        hash: &[u8],
        token: &StoredToken,
        creator: Option<&Caller>,
    ) -> Result<()> {
        let created_by = creator.map_or("exchange", |creator| &creator.name);
        let mut tx = self.store.begin().await?;
        tx.add_token(id, hash, token, created_by, creator.is_none())
            .await?;
        if let Some(creator) = creator {
            let (name, permission) = (&token.caller.name, token.caller.grant.permission);
            let summary = format!("created the token {name} ({id}) with `{permission}`");
            tx.add_event(None, Event::new(EventAction::CreateToken, creator, summary))
                .await?;
        }
        Ok(tx.commit().await?)
    }

    pub async fn tokens(&self, caller: &Caller, query: &TokenQuery) -> Result<Page<TokenItem>> {
        caller.require(Permission::Admin, "list tokens")?;
        Ok(self.store.tokens(query).await?)
    }

    pub async fn revoke_token(&self, caller: &Caller, id: Uuid) -> Result<TokenItem> {
        caller.require(Permission::Admin, "revoke tokens")?;
        let mut tx = self.store.begin().await?;
        let token = tx.revoke_token(id).await?.ok_or_else(|| {
            Code::NotFound.because(format!(
                "There is no token {id}. `ensured token list` shows the ids."
            ))
        })?;
        let summary = format!("revoked the token {} ({id})", token.name);
        tx.add_event(None, Event::new(EventAction::RevokeToken, caller, summary))
            .await?;
        tx.commit().await?;
        Ok(token)
    }

    pub async fn add_pass(
        &self,
        hash: &[u8],
        purpose: Purpose,
        token_hash: &[u8],
        lasts: Duration,
    ) -> Result<bool> {
        Ok(self
            .store
            .add_pass(hash, purpose, token_hash, lasts)
            .await?)
    }

    pub async fn rekey_token(&self, from: &[u8], to: &[u8]) -> Result<Option<Uuid>> {
        Ok(self.store.rekey_token(from, to).await?)
    }

    /// The hash of the token that the pass stands for.
    pub async fn redeem_pass(&self, hash: &[u8], purpose: Purpose) -> Result<Option<Vec<u8>>> {
        Ok(self.store.redeem_pass(hash, purpose).await?)
    }

    pub async fn remove_pass(&self, hash: &[u8]) -> Result<()> {
        Ok(self.store.remove_pass(hash).await?)
    }
}
