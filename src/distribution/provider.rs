//! The provider registry.

use std::collections::BTreeMap;

use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::routing::get;
use axum::{Json, Router};
use serde_json::{Value, json};

use crate::package::VERSION;
use crate::web::{App, Result};

const PROTOCOLS: [&str; 1] = ["6.0"];

pub fn router() -> Router<App> {
    Router::new()
        .route(
            "/registry/providers/ensured/ensured/versions",
            get(versions),
        )
        .route(
            "/registry/providers/ensured/ensured/{version}/download/{os}/{arch}",
            get(download),
        )
        .route("/registry/packages/{version}/{os}/{arch}", get(package))
        .route("/registry/sums/{id}", get(sums))
        .route("/registry/signatures/{id}", get(signature))
}

async fn versions(State(app): State<App>) -> Result<Json<Value>> {
    let mut platforms = BTreeMap::<_, Vec<_>>::new();
    for package in app.service.packages().await? {
        let platform = json!({"os": package.os, "arch": package.arch});
        platforms.entry(package.version).or_default().push(platform);
    }
    let listed = |(version, platforms)| json!({"version": version, "protocols": PROTOCOLS, "platforms": platforms});
    Ok(Json(
        json!({"versions": Vec::from_iter(platforms.into_iter().map(listed))}),
    ))
}

async fn download(
    State(app): State<App>,
    Path((version, os, arch)): Path<(String, String, String)>,
) -> Result<Json<Value>> {
    let package = app.service.package(&version, &os, &arch).await?;
    let signed = app.service.signed_sums(&version).await?;
    Ok(Json(json!({
        "protocols": PROTOCOLS,
        "os": os,
        "arch": arch,
        "filename": package.file,
        "shasum": package.sha256,
        "download_url": format!("/registry/packages/{version}/{os}/{arch}"),
        "shasums_url": format!("/registry/sums/{}", signed.id),
        "shasums_signature_url": format!("/registry/signatures/{}", signed.id),
        "signing_keys": {"gpg_public_keys": [{"key_id": signed.key_id, "ascii_armor": signed.public_key}]},
    })))
}

/// `latest` is for a pipeline, which installs the command line from here.
async fn package(
    State(app): State<App>,
    Path((version, os, arch)): Path<(String, String, String)>,
) -> Result<impl IntoResponse> {
    let version = if version == "latest" {
        VERSION
    } else {
        &version
    };
    let package = app.service.package(version, &os, &arch).await?;
    let body = Body::from_stream(app.service.bytes_of(package));
    Ok(([(CONTENT_TYPE, "application/zip")], body))
}

async fn sums(State(app): State<App>, Path(id): Path<String>) -> Result<String> {
    Ok(app.service.signed_by_id(&id).await?.sums)
}

async fn signature(State(app): State<App>, Path(id): Path<String>) -> Result<Vec<u8>> {
    Ok(app.service.signed_by_id(&id).await?.signature)
}
