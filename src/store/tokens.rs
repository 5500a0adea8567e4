//! Tokens and the report's passes. Only hashes are stored.

use std::sync::Arc;
use std::time::Duration;

use chrono::{DateTime, Utc};
use uuid::Uuid;

use super::Result;
use super::documents;
use super::paging::{after, page_of, page_size};
use super::rows::undecodable;
use super::{Store, Tx};
use ensured_client::wire::{Page, TokenItem, TokenQuery};
use ensured_core::records::access::{Caller, Grant};

#[derive(Clone)]
pub struct StoredToken {
    pub caller: Arc<Caller>,
    pub expires_at: Option<DateTime<Utc>>,
    pub revoked_at: Option<DateTime<Utc>>,
}

#[derive(Clone, Copy, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Purpose {
    Session,
    /// Works once.
    Link,
    /// Works once, and gives the command line a token.
    Login,
    /// Stands for nothing. It is there so that a sign-in is not finished twice.
    #[cfg(feature = "sign-in")]
    State,
}

struct TokenRow {
    id: Uuid,
    name: String,
    scope: String,
    created_by: String,
    created_at: DateTime<Utc>,
    expires_at: Option<DateTime<Utc>>,
    revoked_at: Option<DateTime<Utc>>,
}

fn token_item(row: TokenRow) -> sqlx::Result<TokenItem> {
    let grant: Grant = documents::read(&row.scope).map_err(undecodable)?;
    Ok(TokenItem {
        id: row.id,
        name: row.name,
        permissions: vec![grant.permission],
        consumers: grant.consumers,
        resources: grant.resources,
        blueprints: grant.blueprints,
        created_by: row.created_by,
        created_at: row.created_at,
        expires_at: row.expires_at,
        revoked_at: row.revoked_at,
    })
}

impl Store {
    pub async fn token(&self, hash: &[u8]) -> Result<Option<StoredToken>> {
        let query = sqlx::query!(
            r#"select id, name, scope::text as "scope!", expires_at, revoked_at from tokens where hash = $1"#,
            hash
        );
        let Some(row) = query.fetch_optional(&self.pool).await? else {
            return Ok(None);
        };
        let caller = Caller {
            name: row.name,
            grant: documents::read(&row.scope).map_err(undecodable)?,
            token_id: Some(row.id),
        };
        Ok(Some(StoredToken {
            caller: Arc::new(caller),
            expires_at: row.expires_at,
            revoked_at: row.revoked_at,
        }))
    }

    pub async fn token_hash(&self, proof_id: &[u8]) -> Result<Option<Vec<u8>>> {
        let query = sqlx::query_scalar!(
            "select hash from tokens where sha256(encode(hash, 'hex')::bytea) = $1",
            proof_id
        );
        Ok(query.fetch_optional(&self.pool).await?)
    }

    pub async fn is_revoked(&self, caller: &Caller) -> Result<bool> {
        let query = sqlx::query_scalar!(
            r#"select exists (select from tokens where revoked_at is not null and id = $1) as "exists!""#,
            caller.token_id
        );
        Ok(query.fetch_one(&self.pool).await?)
    }

    /// The tokens that work, but for those of CI runs, which soon end by themselves.
    pub async fn lasting_tokens(&self) -> Result<Vec<(Uuid, Caller)>> {
        let query = sqlx::query!(
            r#"select id, name, scope::text as "scope!" from tokens
               where not exchanged and revoked_at is null and (expires_at is null or expires_at > now()) order by id"#
        );
        let lasting = query.try_map(|row| {
            let caller = Caller {
                name: row.name,
                grant: documents::read(&row.scope).map_err(undecodable)?,
                token_id: Some(row.id),
            };
            Ok((row.id, caller))
        });
        Ok(lasting.fetch_all(&self.pool).await?)
    }

    /// Leaves out the tokens of finished CI runs.
    pub async fn tokens(&self, filter: &TokenQuery) -> Result<Page<TokenItem>> {
        let size = page_size(filter.limit)?;
        let query = sqlx::query_as!(
            TokenRow,
            r#"select id, name, scope::text as "scope!", created_by, created_at, expires_at, revoked_at from tokens
               where not (exchanged and expires_at < now()) and id > $1 order by id limit $2"#,
            after::<Uuid>(&filter.cursor)?.unwrap_or_default(),
            size as i64 + 1
        );
        let tokens = query.try_map(token_item).fetch_all(&self.pool).await?;
        let keyed = tokens.into_iter().map(|token| (token.id, token));
        Ok(page_of(
            keyed.map(|(id, token)| (token, id)).collect(),
            size,
        ))
    }

    /// False if there is such a pass already.
    pub async fn add_pass(
        &self,
        hash: &[u8],
        purpose: Purpose,
        token_hash: &[u8],
        lasts: Duration,
    ) -> Result<bool> {
        let query = sqlx::query!(
            "insert into passes values ($1, $2, $3, now() + $4::interval) on conflict do nothing",
            hash,
            <&str>::from(purpose),
            token_hash,
            lasts as _
        );
        Ok(query.execute(&self.pool).await?.rows_affected() == 1)
    }

    /// Gives a token another secret. The answer is its id, unless it has been revoked.
    pub async fn rekey_token(&self, from: &[u8], to: &[u8]) -> Result<Option<Uuid>> {
        let query = sqlx::query_scalar!(
            "update tokens set hash = $2 where hash = $1 and revoked_at is null returning id",
            from,
            to
        );
        Ok(query.fetch_optional(&self.pool).await?)
    }

    /// The hash of the token that the pass stands for.
    pub async fn redeem_pass(&self, hash: &[u8], purpose: Purpose) -> Result<Option<Vec<u8>>> {
        let query = match purpose {
            Purpose::Session => sqlx::query_scalar!(
                "select token_hash from passes where hash = $1 and purpose = 'session' and expires_at > now()",
                hash
            ),
            _ => sqlx::query_scalar!(
                "delete from passes where hash = $1 and purpose = $2 and expires_at > now() returning token_hash",
                hash,
                <&str>::from(purpose)
            ),
        };
        Ok(query.fetch_optional(&self.pool).await?)
    }

    pub async fn remove_pass(&self, hash: &[u8]) -> Result<()> {
        sqlx::query!("delete from passes where hash = $1", hash)
            .execute(&self.pool)
            .await?;
        Ok(())
    }
}

impl Tx {
    pub async fn add_token(
        &mut self,
        id: Uuid,
        hash: &[u8],
        token: &StoredToken,
        created_by: &str,
        exchanged: bool,
    ) -> Result<()> {
        let query = sqlx::query!(
            "insert into tokens (id, hash, name, scope, exchanged, created_by, expires_at)
             values ($1, $2, $3, $4::text::json, $5, $6, $7)",
            id,
            hash,
            token.caller.name,
            documents::write(&token.caller.grant),
            exchanged,
            created_by,
            token.expires_at
        );
        query.execute(&mut self.0).await?;
        Ok(())
    }

    pub async fn revoke_token(&mut self, id: Uuid) -> Result<Option<TokenItem>> {
        let query = sqlx::query_as!(
            TokenRow,
            r#"update tokens set revoked_at = coalesce(revoked_at, now()) where id = $1
               returning id, name, scope::text as "scope!", created_by, created_at, expires_at, revoked_at"#,
            id
        );
        Ok(query
            .try_map(token_item)
            .fetch_optional(&mut self.0)
            .await?)
    }
}
