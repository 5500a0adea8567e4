//! The provider's packages and their signatures. Whichever replica stores one first decides its bytes.

use super::{Result, Store};

/// So that neither a statement nor a download holds a whole package.
const PIECE_BYTES: usize = 1 << 20;

pub struct Package {
    pub file: String,
    pub version: String,
    pub os: String,
    pub arch: String,
    pub sha256: String,
    pub pieces: i32,
}

pub struct Signed {
    pub id: String,
    pub sums: String,
    pub signature: Vec<u8>,
    pub key_id: String,
    pub public_key: String,
}

impl Store {
    pub async fn packages(&self) -> Result<Vec<Package>> {
        let query = sqlx::query_as!(
            Package,
            r#"select * from provider_packages order by file collate "C""#
        );
        Ok(query.fetch_all(&self.pool).await?)
    }

    /// `named` is its version, system and architecture.
    pub async fn add_package(
        &self,
        file: &str,
        named: [&str; 3],
        sha256: &str,
        bytes: &[u8],
    ) -> Result<()> {
        let ([version, os, arch], pieces) = (named, bytes.chunks(PIECE_BYTES));
        let mut tx = self.begin().await?;
        let query = sqlx::query!(
            "insert into provider_packages values ($1, $2, $3, $4, $5, $6) on conflict do nothing",
            file,
            version,
            os,
            arch,
            sha256,
            pieces.len() as i32
        );
        if query.execute(&mut tx.0).await?.rows_affected() == 1 {
            for (number, piece) in (0..).zip(pieces) {
                let query = sqlx::query!(
                    "insert into provider_pieces values ($1, $2, $3)",
                    file,
                    number,
                    piece
                );
                query.execute(&mut tx.0).await?;
            }
        }
        tx.commit().await
    }

    pub async fn piece(&self, file: &str, number: i32) -> Result<Vec<u8>> {
        let query = sqlx::query_scalar!(
            "select bytes from provider_pieces where file = $1 and number = $2",
            file,
            number
        );
        Ok(query.fetch_one(&self.pool).await?)
    }

    pub async fn signed(&self, id: &[u8]) -> Result<Option<Signed>> {
        let query = sqlx::query_as!(
            Signed,
            "select * from provider_signatures where id = encode($1, 'hex')",
            id
        );
        Ok(query.fetch_optional(&self.pool).await?)
    }

    pub async fn add_signed(&self, signed: &Signed) -> Result<()> {
        let query = sqlx::query!(
            "insert into provider_signatures values ($1, $2, $3, $4, $5) on conflict do nothing",
            signed.id,
            signed.sums,
            signed.signature,
            signed.key_id,
            signed.public_key
        );
        query.execute(&self.pool).await?;
        Ok(())
    }
}
