//! The one error type. Its `detail` is read by people, so it names the cause and the cure.

use serde::Serialize;
use serde_json::{Map, Value};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Its word is stable, for programs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Code {
    /// The request cannot be read at all.
    #[strum(serialize = "invalid_request")]
    Malformed,
    #[strum(serialize = "invalid_request")]
    Invalid,
    Unauthenticated,
    Forbidden,
    Guardrail,
    NotFound,
    MethodNotAllowed,
    RequestTimeout,
    SpecConflict,
    ImmutableField,
    InUse,
    NotReady,
    AccountMismatch,
    DeletionsPaused,
    TooLarge,
    CloudRefused,
    RateLimited,
    Internal,
    /// Nothing is wrong with the request: send it again.
    Unavailable,
}

impl Code {
    pub fn because(self, detail: impl Into<String>) -> Error {
        Error {
            code: self,
            detail: detail.into(),
            members: Map::new(),
            is_premature: false,
            rests_on_observation: false,
            is_for_a_name: false,
        }
    }
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{detail}")]
pub struct Error {
    pub code: Code,
    pub detail: String,
    /// What `detail` says, for programs.
    pub members: Map<String, Value>,
    /// Set when, whatever the code, another consumer's apply could make the request succeed.
    pub is_premature: bool,
    /// Set when a newer observation could give another answer.
    pub rests_on_observation: bool,
    /// Set when AWS has refused a document for a principal or a destination that it names.
    pub is_for_a_name: bool,
}

impl Error {
    pub fn invalid(field: &str, problem: impl std::fmt::Display) -> Self {
        Code::Invalid
            .because(format!("{field}: {problem}"))
            .with("field", field)
    }

    pub fn with(mut self, member: &str, value: impl Serialize) -> Self {
        self.members
            .insert(member.to_owned(), serde_json::json!(value));
        self
    }

    pub fn observed(self) -> Self {
        Self {
            rests_on_observation: true,
            ..self
        }
    }

    /// True when the same request could succeed later, through no change of the caller's.
    pub fn is_transient(&self) -> bool {
        matches!(self.code, Code::Unavailable | Code::Internal)
    }

    /// True when waiting could turn this answer into a success.
    pub fn is_not_yet(&self) -> bool {
        self.is_premature || matches!(self.code, Code::NotFound | Code::NotReady)
    }
}
