//! One line of the history.

use super::access::Caller;
use crate::model::change::Change;
use crate::model::identity::{Consumer, Dependent, Identity};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum EventAction {
    Create,
    Adopt,
    Update,
    Join,
    Release,
    Rename,
    Retire,
    Ask,
    Approve,
    Deny,
    Revoke,
    Freeze,
    Thaw,
    Prune,
    Repair,
    Refused,
    Undo,
    Ready,
    Drift,
    Respelled,
    Missing,
    Replaced,
    ForeignGrant,
    Exposed,
    PendingDeletion,
    Disabled,
    Collect,
    Keep,
    Delete,
    Forget,
    Recover,
    Pause,
    Resume,
    CreateToken,
    RevokeToken,
}

/// `summary` names no consumer but `consumer`, so that a token's scope can hide the others.
#[derive(Clone, Debug)]
pub struct Event {
    pub action: EventAction,
    pub actor: String,
    pub summary: String,
    pub changes: Vec<Change>,
    pub consumer: Option<Consumer>,
}

impl Event {
    pub fn new(action: EventAction, caller: &Caller, summary: String) -> Self {
        Self {
            action,
            actor: caller.name.clone(),
            summary,
            changes: Vec::new(),
            consumer: None,
        }
    }

    /// For what the service does or notices by itself.
    pub fn noticed(action: EventAction, summary: String) -> Self {
        Self::new(action, &Caller::reconciler(), summary)
    }

    /// `None` if nothing was written.
    pub fn of_writes(
        action: EventAction,
        caller: &Caller,
        deed: &str,
        identity: &Identity,
        changes: Vec<Change>,
    ) -> Option<Self> {
        let summary = format!("{deed} {identity}: {}", Change::fields(&changes));
        (!changes.is_empty()).then(|| Self::new(action, caller, summary).with_changes(changes))
    }

    pub fn with_changes(self, changes: Vec<Change>) -> Self {
        Self { changes, ..self }
    }

    pub fn about(self, dependent: &Dependent) -> Self {
        Self {
            consumer: Some(dependent.consumer.clone()),
            ..self
        }
    }
}
