//! The dependency report: pages rendered on the server, with no script and no outside asset.
//!
//! A page asks the service what the API's routes ask it, and only arranges the answers.

mod actions;
mod approvals;
mod attention;
#[cfg(feature = "sign-in")]
mod company;
mod consumers;
mod cookies;
mod filters;
mod frame;
mod graph;
mod here;
mod history;
mod impact;
mod listing;
mod order;
mod overview;
mod picture;
mod problem;
mod resource;
mod session;
mod show;
mod sign_in;

use askama::Template;
use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::response::Html;
use axum::routing::{get, post};
use ensured_core::base::error::Code;

use crate::web::{self, App, Result};

fn render(page: impl Template) -> Result<Html<String>> {
    page.render().map(Html).map_err(|error| {
        Code::Internal
            .because(format!("Cannot render the page: {error}."))
            .into()
    })
}

pub fn router(app: &App) -> Router<App> {
    let asset = |media_type, text| get(move || async move { ([(CONTENT_TYPE, media_type)], text) });
    let routes = Router::new();
    #[cfg(feature = "sign-in")]
    let routes = routes
        .route("/sign-in/start", get(company::start))
        .route("/sign-in/callback", get(company::callback));
    routes
        .route("/", get(overview::page))
        .route("/resources/{id}", get(resource::page))
        .route("/resources/{id}/revoke", post(actions::revoke))
        .route("/resources/{id}/freeze", post(actions::freeze))
        .route("/resources/{id}/thaw", post(actions::thaw))
        .route("/approvals", get(approvals::page))
        .route("/approvals/{id}", post(actions::decide))
        .route("/consumers", get(consumers::list))
        .route("/consumer", get(consumers::page))
        .route("/findings", get(attention::page))
        .route("/behind", get(consumers::behind))
        .route("/history", get(history::page))
        .route("/graph", get(graph::page))
        .route("/export", get(graph::export))
        .route("/order", get(order::page))
        .route("/sign-in", get(sign_in::follow_link).post(sign_in::sign_in))
        .route("/sign-out", post(sign_in::sign_out))
        .route(
            "/report.css",
            asset(
                "text/css; charset=utf-8",
                include_str!("../../templates/report.css"),
            ),
        )
        .route(
            "/icon.svg",
            asset("image/svg+xml", include_str!("../../templates/icon.svg")),
        )
        .method_not_allowed_fallback(web::wrong_method)
        .route_layer(axum::middleware::from_fn_with_state(
            app.clone(),
            problem::as_pages,
        ))
        .fallback(problem::stray)
}
