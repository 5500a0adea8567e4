//! What `ensured check` says of each change in a plan.

pub mod markdown;

use serde::Serialize;

use crate::base::words;
use crate::model::change::Change;

/// The worst first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Deletes,
    TakesAway,
    /// Only the apply knows the new value, or the registry does not read it.
    CannotTell,
    Changes,
}

impl Verdict {
    /// A review does not read a managed policy, which may deny anything.
    pub fn of(takes_away: bool, changes: &[Change]) -> Self {
        let attaches = |it: &Change| it.field.field() == "managed_policy_arns" && !it.is_removal();
        match takes_away {
            true => Self::TakesAway,
            false if changes.iter().any(attaches) => Self::CannotTell,
            false => Self::Changes,
        }
    }
}

#[derive(Serialize)]
pub struct Judged {
    pub verdict: Verdict,
    pub fails: bool,
    pub address: String,
    pub resource: String,
    /// The others that depend on the resource.
    pub consumers: Vec<String>,
    /// Those outside the token's scope included.
    pub consumer_count: usize,
    pub contacts: Vec<String>,
    pub review: Option<String>,
}

impl Judged {
    pub fn sentence(&self) -> String {
        let deed = match self.verdict {
            Verdict::Deletes => "would delete or replace",
            Verdict::TakesAway => "would take a part off",
            Verdict::CannotTell => {
                "would make a change whose effect is known only after the apply to"
            }
            Verdict::Changes => "would create or change",
        };
        let mut sentence = format!("{} {deed} {}", self.address, self.resource);
        if self.consumer_count > 0 {
            let named = &self.consumers[..self.consumers.len().min(20)];
            sentence += &format!(
                ", which is needed by {}",
                words::some_of(named, self.consumer_count)
            );
        }
        if !self.contacts.is_empty() && self.verdict != Verdict::Changes {
            sentence += &format!(". Contact: {}", self.contacts.join(", "));
        }
        sentence
    }
}
