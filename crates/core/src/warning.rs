//! What a caller should know of an answer that is a success all the same.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(
    Clone, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum WarningCode {
    Behind,
    CannotApply,
    DataLoss,
    DeadDestination,
    DeadPrincipal,
    DeletionsPaused,
    Drift,
    ForeignParts,
    LastEntry,
    LeftBehind,
    LocksOut,
    NotRecorded,
    Replaced,
    RoleGap,
    RollsBack,
    SharedChange,
    SharedVia,
    StillPublished,
    Unverified,
    /// From a later server.
    #[serde(untagged)]
    #[strum(transparent)]
    Other(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Warning {
    #[schema(value_type = String)]
    pub code: WarningCode,
    pub message: String,
}

impl WarningCode {
    pub fn saying(self, message: impl Into<String>) -> Warning {
        Warning {
            code: self,
            message: message.into(),
        }
    }
}
