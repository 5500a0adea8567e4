pub fn router() -> axum::Router<crate::api::App> {
    axum::Router::new()
}
