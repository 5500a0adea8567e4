//! The module registry. It points into the archives at `/modules`.

use axum::extract::Path;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use axum::routing::get;
use axum::{Json, Router};
use ensured_core::base::error::Code;
use serde_json::{Value, json};

use crate::modules::archive;
use crate::web::{App, Refusal, Result};

pub fn router() -> Router<App> {
    Router::new()
        .route(
            "/registry/modules/ensured/{name}/aws/versions",
            get(versions),
        )
        .route(
            "/registry/modules/ensured/{name}/aws/{version}/download",
            get(download),
        )
}

fn unknown() -> Refusal {
    Refusal(Code::NotFound.because("There is no such module, or it has no such version."))
}

async fn versions(Path(name): Path<String>) -> Result<Json<Value>> {
    let all = archive::versions_of(&name).ok_or_else(unknown)?;
    let versions = Vec::from_iter(all.iter().map(|it| json!({"version": it})));
    Ok(Json(json!({"modules": [{"versions": versions}]})))
}

async fn download(Path((name, version)): Path<(String, String)>) -> Result<impl IntoResponse> {
    let all = archive::versions_of(&name);
    all.filter(|all| all.contains(&version.as_str()))
        .ok_or_else(unknown)?;
    let place = format!("/modules/{version}.tar.gz//{name}");
    Ok((StatusCode::NO_CONTENT, [("x-terraform-get", place)]))
}
