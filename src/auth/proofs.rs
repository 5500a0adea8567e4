//! Proof that the sender of one request has a token, for the modules, whose headers Terraform stores.
//!
//! As in SCRAM (RFC 5802), the token's secret is masked by a hash of the request and of the token's stored hash.
//! A state lacks that hash, and so can neither unmask the secret nor mask it for another request. A dump of the
//! database lacks the secret. HCL has no XOR, so the mask is added. `templates/module/common/proofs.tf` is the other half.

use std::sync::Arc;

use chrono::{DateTime, TimeDelta, Utc};
use ensured_core::base::error::Result;
use ensured_core::records::access::Caller;
use sha2::{Digest, Sha256};

use super::{Auth, Hash, PREFIX, SECRET_BYTES, hash, refused, unknown};
use crate::service::{PROOF_LASTS, Proven};

/// How far the sender's clock may be ahead.
const LEEWAY: TimeDelta = TimeDelta::minutes(5);

pub(super) type Secret = [u8; SECRET_BYTES];

/// `ID TIME SUM`, after the scheme `Proof`.
pub struct Proof {
    id: Hash,
    time: String,
    planned_at: DateTime<Utc>,
    sum: [u8; 33],
}

fn from_hex<const N: usize>(text: &str) -> Option<[u8; N]> {
    hex::decode(text).ok()?.try_into().ok()
}

/// The first admin token may be any text. The service has that, and so can work this out for it.
pub(super) fn secret_of(token: &str) -> Secret {
    let own = token
        .strip_prefix(PREFIX)
        .filter(|it| !it.contains(char::is_uppercase));
    own.and_then(from_hex)
        .unwrap_or_else(|| std::array::from_fn(|index| hash(&format!("secret {token}"))[index]))
}

impl Proof {
    pub fn read(text: &str) -> Result<Self> {
        let read = || {
            let [id, time, sum] = Vec::from_iter(text.split(' ')).try_into().ok()?;
            Some(Self {
                id: from_hex(id)?,
                time: time.to_owned(),
                planned_at: time.parse().ok()?,
                sum: from_hex(sum)?,
            })
        };
        read().ok_or_else(|| refused("The proof is not as the modules make it."))
    }

    /// `None` if what the mask leaves is too large to be a secret.
    fn unmask(&self, mask: &Hash) -> Option<Secret> {
        let (mut rest, mut borrow) = (self.sum, false);
        for (byte, taken) in rest.iter_mut().rev().zip(mask.iter().rev().chain([&0])) {
            (*byte, borrow) = byte.borrowing_sub(*taken, borrow);
        }
        let (high, secret) = rest.split_last_chunk()?;
        high.iter().all(|byte| *byte == 0).then_some(*secret)
    }

    fn check_time(&self) -> Result<()> {
        let age = Utc::now() - self.planned_at;
        if age < -LEEWAY {
            return Err(refused(format!(
                "The plan is dated {}, which is yet to come. Set that machine's clock.",
                self.time
            )));
        }
        match age > PROOF_LASTS {
            true => Err(refused(format!(
                "The plan is over {} days old. Plan again.",
                PROOF_LASTS.num_days()
            ))),
            false => Ok(()),
        }
    }
}

impl Auth {
    /// `target` is the path and the query.
    pub async fn prove(
        &self,
        proof: &Proof,
        target: &str,
        body: &[u8],
    ) -> Result<(Arc<Caller>, Proven)> {
        let is_admin = proof.id == hash(&hex::encode(self.admin_hash));
        let load = async {
            self.service
                .token_hash(&proof.id)
                .await?
                .and_then(|it| it.try_into().ok())
                .ok_or_else(unknown)
        };
        let stored = match is_admin {
            true => self.admin_hash,
            false => self
                .hashes
                .try_get_with(proof.id, Box::pin(load))
                .await
                .map_err(Arc::unwrap_or_clone)?,
        };
        let request = hash(&format!(
            "{} {target} {}",
            proof.time,
            hex::encode(Sha256::digest(body))
        ));
        let mask = hash(&format!("{} {}", hex::encode(stored), hex::encode(request)));
        // Hashes are compared, so that the time which that takes tells nothing of a secret.
        let is_right = proof.unmask(&mask).is_some_and(|secret| match is_admin {
            true => Sha256::digest(secret) == Sha256::digest(self.admin_secret),
            false => hash(&format!("{PREFIX}{}", hex::encode(secret))) == stored,
        });
        if !is_right {
            return Err(refused("The proof is for another request."));
        }
        proof.check_time()?;
        Ok((
            self.caller_of(stored).await?,
            Proven {
                planned_at: proof.planned_at,
                digest: request,
            },
        ))
    }
}
