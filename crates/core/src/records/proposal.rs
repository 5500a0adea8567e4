//! The requests whose writes have begun and are not committed.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::access::Caller;
use super::request::{Job, Request};
use crate::Time;

/// How long the reconciler may finish a request whose writer was killed.
pub const FINISH_WITHIN: Duration = Duration::from_secs(3600);

/// It gives its requests nothing: they come into force only when all of their writes are done.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Proposal {
    pub requests: Vec<Sent>,
    pub lapses_at: Time,
    /// Its caller got a 503, so nobody else finishes it. It keeps a half-made object for that caller's next try.
    pub has_failed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Sent {
    pub caller: Arc<Caller>,
    pub request: Request,
}

impl Proposal {
    pub fn of<'a>(jobs: impl IntoIterator<Item = &'a Job>, lapses_at: Time) -> Self {
        let sent = |job: &Job| Sent {
            caller: job.caller.clone(),
            request: job.request.clone(),
        };
        Self {
            requests: jobs.into_iter().map(sent).collect(),
            lapses_at,
            has_failed: false,
        }
    }

    /// `None` once no request is left.
    pub fn without(mut self, is_withdrawn: impl Fn(&Request) -> bool) -> Option<Self> {
        self.requests.retain(|sent| !is_withdrawn(&sent.request));
        (!self.requests.is_empty()).then_some(self)
    }
}
