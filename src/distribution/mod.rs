//! Terraform's registry protocols, by which `terraform init` installs the modules and the provider.
//!
//! They need no token. The tools would send none for the files anyway.

mod modules;
#[cfg(feature = "provider-registry")]
mod provider;

use axum::routing::get;
use axum::{Json, Router};
use serde_json::json;

use crate::web::App;

pub fn router() -> Router<App> {
    let mut services = json!({"modules.v1": "/registry/modules/"});
    if cfg!(feature = "provider-registry") {
        services["providers.v1"] = "/registry/providers/".into();
    }
    let routes = modules::router().route("/.well-known/terraform.json", get(Json(services)));
    #[cfg(feature = "provider-registry")]
    let routes = routes.merge(provider::router());
    routes
}
