//! What a request needs consent for, and the record of asking for it.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;
use uuid::Uuid;

use super::ownership::Era;
use crate::Time;
use crate::model::address::Address;
use crate::model::change::Change;
use crate::model::identity::{Dependent, Identity};
use crate::model::values::Values;

/// How long a request waits for its answer, and a denial stands.
pub const LAPSES_AFTER: Duration = Duration::from_secs(7 * 24 * 3600);

/// How many requests of one token may wait at once.
pub const MOST_OPEN: i64 = 100;

/// Whose consent it takes. Each can also give those before it.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    ToSchema,
    strum::Display,
)]
#[serde(rename_all = "snake_case")]
pub enum Authority {
    #[strum(to_string = "an owner")]
    Owner,
    #[strum(to_string = "a `write` token")]
    Write,
    #[strum(to_string = "a `take_over` token")]
    TakeOver,
    #[strum(to_string = "an admin")]
    Admin,
}

/// Consent to one of them is no consent to another, even with the same value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Deed {
    Declare,
    /// Changing or outranking what another has declared.
    Overrule,
    /// Bringing back what was revoked.
    Return,
    NameOwners,
    TakeOver,
    LetOutsiderIn,
    GrantPower,
    /// Opening a role to someone.
    HandOut,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
pub struct Need {
    pub of: Authority,
    pub deed: Deed,
    /// A setting or a part, or else `owners` or `take_over`.
    #[schema(value_type = String)]
    pub field: Address,
    pub value: Value,
    /// What the consent is for, in words.
    pub purpose: String,
    /// The token that has given it.
    pub given_by: Option<String>,
}

impl Need {
    pub fn new(of: Authority, deed: Deed, field: &Address, value: &Value, purpose: String) -> Self {
        Self {
            of,
            deed,
            field: field.clone(),
            value: value.clone(),
            purpose,
            given_by: None,
        }
    }

    /// For the history.
    pub fn as_change(&self) -> Change {
        Change {
            field: self.field.clone(),
            from: Value::Null,
            to: self.value.clone(),
        }
    }
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    ToSchema,
    strum::Display,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ApprovalStatus {
    Pending,
    Approved,
    Denied,
}

/// One dependent's request for consent.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Approval {
    pub id: Uuid,
    pub identity: Identity,
    /// `None` if the resource had no record.
    pub resource_id: Option<Uuid>,
    pub era: Era,
    pub dependent: Dependent,
    pub contact: Option<String>,
    /// The token's name, which a pipeline keeps however often it signs in.
    pub asked_by: String,
    pub asked_at: Time,
    pub needs: Vec<Need>,
    /// The values of its spec that deny something. Without them the rest would grant more than was shown.
    pub limits: Values,
    pub review: Option<String>,
    pub status: ApprovalStatus,
    pub decided_by: Option<String>,
    pub reason: Option<String>,
    /// Once it is approved, this ends only its consent to take over.
    pub lapses_at: Time,
}
