//! A stop to every write of the registry to one resource, but a revocation.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::access::Permission;
use super::record::Record;
use crate::Time;
use crate::base::error::{Code, Result};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
pub struct Freeze {
    pub reason: String,
    /// The token's name.
    pub by: String,
    #[schema(value_type = String, format = DateTime)]
    pub since: Time,
    /// The least permission that ends it. With `contribute`, the token must cover an owner.
    pub thaw_needs: Permission,
}

impl Record {
    pub fn check_not_frozen(&self) -> Result<()> {
        let Some(Freeze { reason, .. }) = &self.freeze else {
            return Ok(());
        };
        let why = format!(
            "{} is frozen: {reason}. Nothing is written to it until `ensured thaw`.",
            self.identity
        );
        Err(Code::Frozen.because(why).with("reason", reason))
    }
}
