//! Gives each request an id, a line in the log and a place in the metrics.

use std::time::Instant;

use axum::extract::{MatchedPath, Request};
use axum::http::Method;
use axum::middleware::Next;
use axum::response::Response;
use ensured_core::base::error::Code;
use tracing::Instrument;

use super::Refusal;

tokio::task_local! {
    static REQUEST_ID: u64;
}

pub fn request_id() -> String {
    REQUEST_ID
        .try_with(|id| format!("{id:016x}"))
        .unwrap_or_default()
}

pub async fn track(request: Request, next: Next) -> Response {
    let (started, id) = (Instant::now(), rand::random::<u64>());
    let request_id = format!("{id:016x}");
    // The route's pattern and not the URL: it keeps labels few, and a sign-in code out of the log.
    let route = request
        .extensions()
        .get::<MatchedPath>()
        .map_or("other", MatchedPath::as_str)
        .to_owned();
    let method = ["GET", "POST", "PUT", "DELETE", "HEAD"]
        .into_iter()
        .find(|known| request.method() == *known)
        .unwrap_or("other");
    // Plans are most of the traffic and change nothing, so they are logged only when they fail.
    let is_routine = request.method() == Method::GET || route == "/v1/plan";
    let span = if is_routine {
        tracing::debug_span!("request", request_id)
    } else {
        tracing::info_span!("request", request_id)
    };
    let mut response = REQUEST_ID
        .scope(id, next.run(request))
        .instrument(span)
        .await;

    let (status, seconds) = (response.status().as_u16(), started.elapsed().as_secs_f64());
    let refusal = response.extensions().get::<Refusal>();
    match refusal.map(|Refusal(error)| (<&str>::from(error.code), &error.detail)) {
        Some((code, detail)) if status >= 500 && code != <&str>::from(Code::InProgress) => {
            tracing::warn!(
                request_id, method, route, status, seconds, code, detail, "request"
            )
        }
        // Without the detail, which quotes what the caller sent, and that might be a secret in the wrong place.
        Some((code, _)) => {
            tracing::info!(request_id, method, route, status, seconds, code, "request")
        }
        None if is_routine => {
            tracing::debug!(request_id, method, route, status, seconds, "request")
        }
        None => tracing::info!(request_id, method, route, status, seconds, "request"),
    }
    metrics::histogram!("ensured_request_seconds", "method" => method, "route" => route, "status" => status.to_string()).record(seconds);
    response.headers_mut().insert(
        "x-request-id",
        request_id.try_into().expect("hex digits fit a header"),
    );
    response
}
