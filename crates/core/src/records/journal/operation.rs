//! What AWS is still working on after it has answered. It outlives its request, and any replica carries it on.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Journal;
use crate::Time;
use crate::base::error::{Code, Error};
use crate::model::address::Key;
use crate::model::change::Change;
use crate::model::identity::{Dependent, Identity};
use crate::model::schema::{Field, Schema};
use crate::model::spec::Declaration;
use crate::records::proposal::FINISH_WITHIN;
use crate::records::request::Request;

/// AWS gives up on its own work long before that.
const WATCHED_FOR: Duration = Duration::from_secs(30 * 24 * 3600);
/// Else one group that EKS cannot delete would keep its cluster busy for ever.
const REST: Duration = Duration::from_secs(1800);

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Operation {
    pub work: Work,
    /// Only its driver can read it.
    pub token: Option<Box<str>>,
    /// A sentence, such as "EKS is creating the node group web."
    pub doing: String,
    pub since: Time,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Work {
    Create,
    Write(Vec<Change>),
    Delete,
}

/// AWS has failed a request while its caller was away. Without this, each retry would begin it anew.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Untold {
    dependent: Dependent,
    declaration: Option<Declaration>,
    why: String,
    at: Time,
}

impl Operation {
    pub(super) fn watch_until(&self) -> Time {
        self.since + WATCHED_FOR
    }

    pub fn in_words(&self, identity: &Identity) -> String {
        format!("AWS is at work on {identity}. {}", self.doing)
    }

    /// The answer to whoever must wait for it.
    pub fn refusal(&self, identity: &Identity) -> Error {
        (Code::InProgress.because(self.in_words(identity))).with("since", self.since)
    }
}

impl Untold {
    pub(super) fn is_news(&self, now: Time) -> bool {
        now < self.at + FINISH_WITHIN
    }
}

impl Journal {
    /// AWS has taken `work`, and says in `answer` that it goes on.
    pub fn begin(&mut self, work: Work, answer: &Error, now: Time) {
        let earlier = self.operation.take().filter(|it| it.work == work);
        self.operation = Some(Box::new(Operation {
            work,
            token: answer.token.clone(),
            doing: answer.detail.clone(),
            since: earlier.map_or(now, |it| it.since),
        }));
    }

    /// The call that was sent last has had an answer, though not that it is done.
    pub fn answered(&mut self) {
        self.unanswered.pop();
    }

    /// The operation has ended well.
    pub fn finish(&mut self, schema: &Schema, now: Time) {
        match self.operation.take().map(|it| it.work) {
            Some(Work::Write(changes)) => {
                self.take_for_done(schema, &schema.key(&changes[0].field), now);
                if schema.has(&changes[0].field, |field| field.is_one_way) {
                    self.confirm(schema, &changes);
                }
            }
            Some(Work::Delete) => {
                (self.keys, self.create) = (Arc::default(), None);
                self.unanswered.clear();
            }
            Some(Work::Create) | None => {}
        }
    }

    /// AWS has refused `changes`, perhaps half-way. What is to go back or come off stays owed.
    /// A value in force that cannot be written is drift, and is not tried for ever.
    pub fn give_up(&mut self, schema: &Schema, changes: &[Change]) {
        for change in changes
            .iter()
            .filter(|it| !schema.same(&it.field, &it.from, &it.to))
        {
            let (key, keys) = (schema.key(&change.field), Arc::make_mut(&mut self.keys));
            match keys
                .get_mut(&key)
                .filter(|it| it.prior.is_none() && !it.sent.is_null())
            {
                // Going back takes away what it has left, such as a successor that failed.
                Some(written) if schema.has(&key, Field::is_slow) => {
                    written.prior = Some(change.from.clone().into())
                }
                Some(_) => _ = keys.remove(&key),
                None => {}
            }
        }
    }

    /// Whether the key was written for a request that has yet to be committed.
    pub fn is_on_trial(&self, key: &Key) -> bool {
        self.keys.get(key).is_some_and(|it| it.prior.is_some())
    }

    pub fn rest(&mut self, key: &Key, now: Time) {
        if let Some(written) = Arc::make_mut(&mut self.keys).get_mut(key) {
            written.rests_until = Some(now + REST);
        }
    }

    pub fn is_resting(&self, key: &Key, now: Time) -> bool {
        self.keys
            .get(key)
            .is_some_and(|it| it.rests_until > Some(now))
    }

    pub fn keep_refusal(&mut self, request: &Request, refusal: &Error, now: Time) {
        self.untold.retain(|it| it.dependent != request.dependent);
        self.untold.push(Untold {
            dependent: request.dependent.clone(),
            declaration: request.declaration.clone(),
            why: refusal.detail.clone(),
            at: now,
        });
    }

    /// The refusal that this very request has yet to hear. It is told once.
    pub fn take_refusal(&mut self, request: &Request, now: Time) -> Option<Error> {
        let is_its = |it: &mut Untold| {
            (&it.dependent, &it.declaration) == (&request.dependent, &request.declaration)
        };
        let untold = self.untold.extract_if(.., is_its).last();
        let news = untold.filter(|it| it.is_news(now))?;
        Some(Code::CloudRefused.because(news.why))
    }
}
