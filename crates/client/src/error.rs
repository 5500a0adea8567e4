//! Why a call gave no answer.

use crate::wire::Problem;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: {}", .0.code, .0.detail)]
    Refused(Box<Problem>),
    #[error("cannot reach {url}: {cause}. Check ENSURED_URL.")]
    Unreachable { url: String, cause: String },
    #[error("{url} answered HTTP {status}, and not as the registry would. Check ENSURED_URL.")]
    NotTheRegistry { url: String, status: u16 },
    #[error(
        "set ENSURED_TOKEN. A new server keeps its admin token in `admin-token` in its data folder."
    )]
    NoToken,
    #[error("the registry's URL `{0}` must start with https:// or http://")]
    BadUrl(String),
    #[error("cannot set up TLS")]
    Tls(#[source] reqwest::Error),
}

impl Error {
    pub fn status(&self) -> Option<u16> {
        match self {
            Self::Refused(problem) => Some(problem.status),
            Self::NotTheRegistry { status, .. } => Some(*status),
            _ => None,
        }
    }

    /// Whether the same call could succeed later.
    pub fn is_transient(&self) -> bool {
        matches!(self, Self::Unreachable { .. }) || matches!(self.status(), Some(429 | 502..=504))
    }

    /// What AWS is at work on, if the request must wait for that.
    pub fn under_way(&self) -> Option<&str> {
        match self {
            Self::Refused(problem) if problem.code == "in_progress" => Some(&problem.detail),
            _ => None,
        }
    }

    /// Whether the resource is absent or not ready.
    pub fn is_not_yet(&self) -> bool {
        matches!(self, Self::Refused(problem) if matches!(&*problem.code, "not_found" | "not_ready" | "in_progress"))
    }
}
