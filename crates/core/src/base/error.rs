//! The one error type. Its `detail` is read by people, so it names the cause and the cure.

use serde::Serialize;
use serde_json::{Map, Value};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Its word is stable, for programs.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::VariantArray, strum::EnumMessage,
)]
#[strum(serialize_all = "snake_case")]
pub enum Code {
    /// The body is not JSON, has a key twice, nests too deeply or was cut short.
    #[strum(
        serialize = "invalid_request",
        message = "Correct it at the named place."
    )]
    Malformed,
    /// A value is one that the registry or AWS would refuse. Limits on size count other consumers' parts too, and released ones.
    #[strum(
        serialize = "invalid_request",
        message = "Correct the named field. `ensured prune` takes released parts off."
    )]
    Invalid,
    /// The token is missing, unknown, expired or revoked.
    #[strum(
        message = "Get a new one. With the modules, plan again: a saved plan uses the token that made it, for 7 days, and until something newer is applied."
    )]
    Unauthenticated,
    /// The token's permission or globs do not allow what the request would do.
    #[strum(
        message = "Use a token that has what the detail names. The glob `*` covers only the account `default`."
    )]
    Forbidden,
    /// The request needs consent. Nothing is written, and `approval_id` names the request for it.
    #[strum(
        message = "Have whom it names run `ensured approve`, and apply again. With `wait`, the apply waits for that."
    )]
    NeedsApproval,
    /// The named `rule` refuses the spec, or the resource as it would be.
    #[strum(message = "Change the spec, or ask whoever keeps the guardrails.")]
    Guardrail,
    /// The resource does not exist, and the spec is too little to create it. Or it was deleted after the plan, or before a repair.
    #[strum(
        message = "Apply its creator first, set `wait`, or add the named field. If it was deleted, plan and apply a declarer again."
    )]
    NotFound,
    /// The route takes another method.
    #[strum(message = "Use one from the `Allow` header.")]
    MethodNotAllowed,
    /// The body took more than 10 seconds.
    #[strum(message = "Send it again.")]
    RequestTimeout,
    /// Another consumer declares another value at this version. Or the resource or part was there already, and differs.
    #[strum(
        message = "With a consumer: agree, leave the field out, or raise `spec_version`. With what was there: match it, or set `take_over`."
    )]
    SpecConflict,
    /// The change would replace the resource.
    #[strum(message = "Declare the present value, or choose another name.")]
    ImmutableField,
    /// Something depends on the resource, is attached to it or lives in it.
    #[strum(
        message = "Release that first. For a consumer that no longer exists, run `ensured consumers retire`."
    )]
    InUse,
    /// The resource is being created, or its probe has not passed.
    #[strum(message = "Set `wait`. The detail says what the probe last saw.")]
    NotReady,
    /// The credentials reach another AWS account than the one that the resources were recorded in.
    #[strum(message = "Correct the credentials, or the account in the configuration file.")]
    AccountMismatch,
    /// The database may have been restored.
    #[strum(message = "Take the steps after a restore. The last of them resumes deletions.")]
    DeletionsPaused,
    /// The resource is frozen for the quoted reason, and the request would write to it.
    #[strum(message = "Wait until whoever froze it runs `ensured thaw`.")]
    Frozen,
    /// The body is over 1 MiB, or that of a sync over 16 MiB.
    #[strum(message = "Send less.")]
    TooLarge,
    /// AWS refused, in the quoted words, or the service has no credentials.
    #[strum(
        message = "For `AccessDenied`, `ensured doctor` on the service's own machine names the rights that it lacks."
    )]
    CloudRefused,
    /// The token sent too many requests, or too many are waiting.
    #[strum(
        message = "The modules and the provider retry. If it lasts, raise `ENSURED_RATE_LIMIT` or `ENSURED_MAX_WAITERS`."
    )]
    RateLimited,
    /// The registry has a bug.
    #[strum(message = "Find the `request_id` in the server's log, which has the cause.")]
    Internal,
    /// AWS is at work on the resource, for this request or for one before it. The registry carries that on by itself.
    #[strum(
        message = "Send it again until it is answered. The modules, the provider and the command line do so for an hour."
    )]
    InProgress,
    /// Nothing is wrong with the request. Postgres or AWS is down, the resource is busy, or the replica is stopping.
    #[strum(message = "Send it again, as the modules and the provider do.")]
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
            token: None,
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
    /// With [`Code::InProgress`] from a driver: what it needs to carry its write on.
    pub token: Option<Box<str>>,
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
        matches!(
            self.code,
            Code::Unavailable | Code::Internal | Code::InProgress
        )
    }

    /// True when waiting could turn this answer into a success.
    pub fn is_not_yet(&self) -> bool {
        self.is_premature
            || matches!(
                self.code,
                Code::NotFound | Code::NotReady | Code::InProgress
            )
    }
}
