//! Errors as RFC 9457 problems.

use axum::Json;
use axum::http::header::{CONNECTION, CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use ensured_core::base::error::{Code, Error};

use super::track;
use ensured_client::wire::Problem;

pub const MEDIA_TYPE: &str = "application/problem+json";

pub type Result<T> = std::result::Result<T, Refusal>;

/// An error on its way to the caller. It is also left on the response, for the log and the report.
#[derive(Clone)]
pub struct Refusal(pub Error);

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

pub(super) fn too_large(mib: usize) -> Refusal {
    Refusal(Code::TooLarge.because(format!(
        "The body is larger than {mib} MiB, which is the most that this route takes."
    )))
}

pub fn status_of(code: Code) -> StatusCode {
    match code {
        Code::Malformed => StatusCode::BAD_REQUEST,
        Code::Invalid => StatusCode::UNPROCESSABLE_ENTITY,
        Code::Unauthenticated => StatusCode::UNAUTHORIZED,
        Code::Forbidden | Code::NeedsApproval | Code::Guardrail => StatusCode::FORBIDDEN,
        Code::NotFound => StatusCode::NOT_FOUND,
        Code::MethodNotAllowed => StatusCode::METHOD_NOT_ALLOWED,
        Code::RequestTimeout => StatusCode::REQUEST_TIMEOUT,
        Code::SpecConflict
        | Code::ImmutableField
        | Code::InUse
        | Code::NotReady
        | Code::AccountMismatch
        | Code::Frozen
        | Code::DeletionsPaused => StatusCode::CONFLICT,
        Code::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
        Code::CloudRefused => StatusCode::FAILED_DEPENDENCY,
        Code::RateLimited => StatusCode::TOO_MANY_REQUESTS,
        Code::Internal => StatusCode::INTERNAL_SERVER_ERROR,
        Code::InProgress | Code::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let error = &self.0;
        let status = status_of(error.code);
        let problem = Problem {
            problem_type: "about:blank".into(),
            title: status.canonical_reason().unwrap_or_default().into(),
            status: status.as_u16(),
            code: <&str>::from(error.code).into(),
            detail: error.detail.clone(),
            request_id: track::request_id(),
            members: error.members.clone(),
        };
        let mut response = (status, [(CONTENT_TYPE, MEDIA_TYPE)], Json(problem)).into_response();
        // A refused waiter that kept its connection would still hold a file.
        if error.code == Code::RateLimited {
            response
                .headers_mut()
                .insert(CONNECTION, HeaderValue::from_static("close"));
        }
        let extra = match error.code {
            Code::RateLimited | Code::Unavailable => Some((RETRY_AFTER, "1")),
            // The modules count their attempts by it.
            Code::InProgress => Some((RETRY_AFTER, "5")),
            Code::Unauthenticated => Some((WWW_AUTHENTICATE, "Bearer")),
            _ => None,
        };
        response
            .headers_mut()
            .extend(extra.map(|(name, value)| (name, HeaderValue::from_static(value))));
        response.extensions_mut().insert(self);
        response
    }
}
