//! The routes that need no token.

use std::time::Duration;

use axum::Json;
use axum::extract::State;
use axum::http::Uri;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use ensured_core::records::access::Grant;
use utoipa::openapi::OpenApi;

use crate::modules::archive;
use crate::web::{App, Result};
use ensured_core::base::error::Code;

const DATABASE_DEADLINE: Duration = Duration::from_secs(2);

/// Whether the process is alive
#[utoipa::path(get, path = "/healthz", tag = "operations", security(()), responses((status = 200, description = "Alive", body = String)))]
pub async fn healthz() -> &'static str {
    "ok\n"
}

/// Whether this replica should get requests
///
/// It follows Postgres and not AWS, as plans are answered while AWS is down.
#[utoipa::path(get, path = "/readyz", tag = "operations", security(()), responses((status = 200, description = "Ready", body = String)))]
pub async fn readyz(State(app): State<App>) -> Result<&'static str> {
    if app.service.stopping.is_cancelled() {
        return Err(Code::Unavailable
            .because("This replica is shutting down.")
            .into());
    }
    let ping = tokio::time::timeout(DATABASE_DEADLINE, app.service.check_database()).await;
    ping.map_err(|_| Code::Unavailable.because("The registry's database is unavailable."))??;
    Ok("ok\n")
}

/// Metrics for Prometheus
#[utoipa::path(get, path = "/metrics", tag = "operations", security(()), responses((status = 200, description = "In the text format", body = String)))]
pub async fn metrics(State(app): State<App>) -> String {
    let service = &app.service;
    let (open, idle) = service.pool_usage();
    metrics::gauge!("ensured_db_connections", "state" => "idle").set(idle as f64);
    metrics::gauge!("ensured_db_connections", "state" => "busy")
        .set((f64::from(open) - idle as f64).max(0.0));
    metrics::gauge!("ensured_waiters").set(app.service.waiter_count() as f64);
    let everything = Grant::admin();
    let from_records =
        async { tokio::try_join!(service.deletions(), service.count_findings(&everything)) };
    if let Ok(Ok((deletions, findings))) =
        tokio::time::timeout(DATABASE_DEADLINE, from_records).await
    {
        metrics::gauge!("ensured_deletions_paused").set(u8::from(deletions.paused));
        for (code, count) in findings {
            metrics::gauge!("ensured_findings", "code" => <&str>::from(code)).set(count as f64);
        }
    }
    app.metrics.render()
}

/// This document
#[utoipa::path(get, path = "/openapi.json", tag = "operations", security(()), responses((status = 200, description = "OpenAPI 3.1", body = Object)))]
pub async fn openapi() -> Json<OpenApi> {
    Json(super::document())
}

/// The Terraform modules, as an archive
#[utoipa::path(get, path = "/modules/{file}", tag = "operations", security(()),
    params(("file" = String, Path, description = "`VERSION.tar.gz` of this release or an earlier one, or `latest.tar.gz`", example = "latest.tar.gz")),
    responses((status = 200, description = "One folder for each module", content_type = "application/gzip")))]
pub async fn modules(uri: Uri) -> Result<impl IntoResponse> {
    let version = uri
        .path()
        .strip_prefix("/modules/")
        .and_then(|file| file.strip_suffix(".tar.gz"));
    let Some(bytes) = version.and_then(archive::of) else {
        let known = archive::versions().join(", ");
        return Err(Code::NotFound
            .because(format!(
                "The modules are at /modules/VERSION.tar.gz, for one of: {known}."
            ))
            .into());
    };
    Ok(([(CONTENT_TYPE, "application/gzip")], bytes))
}
