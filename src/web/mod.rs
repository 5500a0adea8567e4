//! What the API and the report share: the state, the extractors, problems and the request layers.

pub mod extract;
pub mod problem;
mod track;

use std::sync::Arc;

use axum::Router;
use axum::body::Body;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::http::{Method, Uri};
use axum::response::{IntoResponse, Response};
use ensured_core::base::error::Code;
use ensured_core::base::words;
use ensured_core::records::access::Caller;
use futures_util::{StreamExt, stream};
use metrics_exporter_prometheus::PrometheusHandle;
use tower::ServiceBuilder;
use tower_http::catch_panic::CatchPanicLayer;

use crate::auth::Auth;
use crate::service::Service;
use ensured_client::wire::GraphQuery;
pub use problem::{Refusal, Result};

pub struct Parts {
    pub service: Arc<Service>,
    pub auth: Auth,
    pub metrics: PrometheusHandle,
}

pub type App = Arc<Parts>;

/// Adds to `routes` what every request goes through.
pub fn serve(routes: Router<App>, app: App) -> Router {
    let on_panic =
        |_| Refusal(Code::Internal.because("The request stopped on a bug.")).into_response();
    let layers = ServiceBuilder::new()
        .layer(axum::middleware::from_fn(track::track))
        .layer(CatchPanicLayer::custom(on_panic));
    routes
        .method_not_allowed_fallback(wrong_method)
        .layer(layers)
        .with_state(app)
}

pub fn no_route(uri: &Uri) -> Refusal {
    let path = words::shorten(uri.path(), 100);
    Refusal(Code::NotFound.because(format!(
        "There is no route {path}. /openapi.json lists them."
    )))
}

pub async fn wrong_method(method: Method) -> Refusal {
    Refusal(Code::MethodNotAllowed.because(format!(
        "This route does not take {method}. The Allow header lists what it does take."
    )))
}

/// The graph as a file to save, after `prefix`.
pub async fn graph_file(
    app: &App,
    caller: Arc<Caller>,
    query: GraphQuery,
    prefix: &str,
) -> Result<Response> {
    let format = query.format.unwrap_or_default();
    let body = Body::from_stream(
        stream::iter([Ok(prefix.to_owned())]).chain(app.service.graph(caller, query).await?),
    );
    let file = format!(
        "attachment; filename=\"dependencies.{}\"",
        format.extension()
    );
    let headers = [
        (CONTENT_TYPE, format.media_type()),
        (CONTENT_DISPOSITION, &file),
    ];
    Ok((headers, body).into_response())
}
