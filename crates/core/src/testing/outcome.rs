//! What a procedure gave and did, in the words that the tests assert on.

use super::{Trace, word_of};
use crate::base::error::{Code, Result};
use crate::rules::decision::{Action, Decision};

pub struct Outcome<T> {
    pub result: Result<T>,
    pub trace: Trace,
}

impl<T> Outcome<T> {
    pub(super) fn map<U>(self, change: impl FnOnce(T) -> U) -> Outcome<U> {
        Outcome {
            result: self.result.map(change),
            trace: self.trace,
        }
    }

    #[track_caller]
    pub fn ok(self) -> T {
        self.result.unwrap()
    }

    /// Gives the error's detail.
    #[track_caller]
    pub fn refused(self, code: Code) -> String {
        let error = self.result.err().expect("it succeeded");
        assert_eq!(error.code, code, "{error}");
        error.detail
    }

    pub fn events(&self) -> Vec<&'static str> {
        self.trace
            .events
            .iter()
            .map(|event| event.action.into())
            .collect()
    }

    /// Like `p=x q=-`.
    pub fn writes(&self) -> String {
        let writes = self
            .trace
            .writes
            .iter()
            .filter(|change| &*change.field != "assume_role_policy");
        let short = writes.map(|change| match change.field.part() {
            "" => format!("d={}", word_of(&change.to)),
            part => format!("{part}={}", word_of(&change.to)),
        });
        short.collect::<Vec<_>>().join(" ")
    }
}

impl Outcome<Decision> {
    #[track_caller]
    pub fn does(self, action: Action) -> Decision {
        let decision = self.ok();
        assert_eq!(decision.action, action, "{decision:?}");
        decision
    }
}

impl Decision {
    pub fn codes(&self) -> Vec<String> {
        self.warnings
            .iter()
            .map(|warning| warning.code.to_string())
            .collect()
    }
}
