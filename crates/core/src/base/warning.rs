//! What a caller should know of an answer that is a success all the same.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(
    Clone,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::VariantNames,
    strum::EnumIter,
    strum::EnumMessage,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum WarningCode {
    /// A higher `spec_version` is in force in a field that you declare.
    #[strum(
        message = "Upgrade when you can. If no consumer declares that version any more, raise yours to it."
    )]
    Behind,
    /// This token could not apply the plan.
    #[strum(
        message = "Nothing, on a pull request. Otherwise use a token with the named permission."
    )]
    CannotApply,
    /// The change may expire log events, images, objects or messages, or it suspends versioning.
    #[strum(message = "Check that no consumer needs that data.")]
    DataLoss,
    /// A queue, topic or function that your entry notifies no longer exists.
    #[strum(message = "Make it again, or drop it from the spec.")]
    DeadDestination,
    /// A principal that your entry names no longer exists, so the registry leaves it out.
    #[strum(message = "Make it again and apply, or drop it from the spec.")]
    DeadPrincipal,
    /// A part that nobody declares stays until deletions resume.
    #[strum(message = "Finish the steps after a restore.")]
    DeletionsPaused,
    /// AWS differs from the spec, and this request will not repair it.
    #[strum(
        message = "Plan and apply a consumer that declares the field, or run `ensured repair`. For an adopted resource, match the spec to AWS or set `take_over`."
    )]
    Drift,
    /// Policies are attached that nobody declares. The registry leaves them alone.
    #[strum(message = "Declare them, or take them off in AWS.")]
    ForeignParts,
    /// A dependency is kept by a block that the consumer's runs no longer seem to have.
    #[strum(
        message = "Run `ensured sync` on the consumer's state, or the `ensured release` that it names."
    )]
    Forgotten,
    /// The resource is frozen, so the apply will fail.
    #[strum(message = "Wait until whoever froze it runs `ensured thaw`.")]
    Frozen,
    /// A part that nobody declares is still in AWS: the write failed, a dependent may rely on it, or the registry may not take it off.
    #[strum(
        message = "After a failed write, nothing: the reconciler keeps trying. Otherwise do as the message says."
    )]
    LeftBehind,
    /// A token of retired consumers still works.
    #[strum(message = "Have an admin revoke it, unless the team will be back.")]
    LiveToken,
    /// The change shuts out a principal whom another consumer lets in.
    #[strum(message = "Add an entry, and leave the base as it is.")]
    LocksOut,
    /// The apply will ask for consent, and write nothing until it has it.
    #[strum(message = "Tell whom it names. Set `wait` to have the apply wait for their answer.")]
    NeedsApproval,
    /// The request has an `allow`, which counts only from an owner.
    #[strum(message = "Ask an owner to declare it.")]
    NotOwner,
    /// A sync was told to keep a dependency that the registry does not have, or a retire matched nobody.
    #[strum(message = "Check the name for a slip, or apply again.")]
    NotRecorded,
    /// An owner declares another value for a field that you declare, or names it in `remove`.
    #[strum(message = "Leave the field out or match the owner's, as no `spec_version` wins it.")]
    Overruled,
    /// Someone deleted the resource and made it again.
    #[strum(message = "Write again the policies that trusted the old one.")]
    Replaced,
    /// AWS has taken a value, and shows it in another form. The registry does not write it again.
    #[strum(message = "Check that the two mean the same, and declare the form that AWS shows.")]
    Respelled,
    /// The profile's instances are briefly without a role.
    #[strum(message = "Apply when they can do without one.")]
    RoleGap,
    /// A lower version replaces what a higher one left behind.
    #[strum(message = "Check that this is no old branch.")]
    RollsBack,
    /// The apply stops declaring a setting that cannot go back to what it was.
    #[strum(message = "Declare the value that it should have, or name it in `remove`.")]
    SettingStays,
    /// The change reaches the named other consumers.
    #[strum(message = "Tell them, if it takes something away.")]
    SharedChange,
    /// Another block has the same consumer and `via`, and declares what this one changes or drops.
    #[strum(message = "Change both alike. If the other is gone, run `ensured sync`.")]
    SharedVia,
    /// A publisher sent no values, so its earlier ones stay.
    #[strum(message = "Publish at least one output, or release the name.")]
    StillPublished,
    /// AWS is at work on the resource, and takes one such change at a time.
    #[strum(
        message = "Nothing. An apply waits its turn, and the registry finishes what it has begun."
    )]
    UnderWay,
    /// The resource is disabled in AWS, or is to be deleted there.
    #[strum(message = "Do as the message says. No apply puts it back into use.")]
    Unusable,
    /// AWS did not answer, so the answer rests on the registry's last look.
    #[strum(message = "Plan again later, if a hand edit matters.")]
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
