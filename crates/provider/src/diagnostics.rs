//! What the tool shows to a person. It folds those with one summary, so each names its resource.

use ensured_client::wire::Answer;
use ensured_core::base::error::Error;
use ensured_core::base::warning::{Warning, WarningCode};

use crate::plugin::messages::{Diagnostic, ERROR, Path, WARNING};

pub type Outcome<T> = Result<T, Box<Diagnostic>>;

pub fn error(summary: impl Into<String>, detail: impl Into<String>) -> Box<Diagnostic> {
    Box::new(Diagnostic {
        severity: ERROR,
        summary: summary.into(),
        detail: detail.into(),
        path: None,
    })
}

pub fn warning(summary: String, detail: String) -> Diagnostic {
    Diagnostic {
        severity: WARNING,
        summary,
        detail,
        path: None,
    }
}

/// A value that the core has refused, with no call to the registry.
pub fn invalid(attribute: &str, cause: Error) -> Diagnostic {
    Diagnostic {
        path: Some(Path::to(attribute)),
        ..*error(format!("Invalid {attribute}"), cause.detail)
    }
}

pub fn failed(subject: &str, cause: &anyhow::Error) -> Box<Diagnostic> {
    match cause.downcast_ref() {
        Some(ensured_client::Error::Refused(problem)) => {
            error(format!("{}: {subject}", problem.code), &problem.detail)
        }
        _ => error(format!("No answer for {subject}"), format!("{cause:#}")),
    }
}

pub fn warned(subject: &str, it: &Warning) -> Diagnostic {
    // Each of a consumer's blocks hears this one alike.
    let subject = if it.code == WarningCode::Forgotten {
        "a block that is gone"
    } else {
        subject
    };
    warning(format!("{}: {subject}", it.code), it.message.clone())
}

pub fn review(title: &str, answer: &Answer) -> Diagnostic {
    let review = answer.review.as_deref().unwrap_or_default();
    warning(
        format!("{title}: {}", answer.resource),
        format!("The apply will {}.\n\n{review}", answer.summary),
    )
}
