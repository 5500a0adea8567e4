//! The report's cookies, which no script can read and the API does not accept.

use std::time::Duration;

use axum::http::header::{COOKIE, SET_COOKIE};
use axum::http::{HeaderMap, HeaderName};
use axum::response::AppendHeaders;
use cookie::{Cookie, SameSite};

use crate::web::App;

pub const SESSION: &str = "ensured_session";

type Header = AppendHeaders<[(HeaderName, String); 1]>;

pub fn read(headers: &HeaderMap, name: &str) -> Option<String> {
    let lines = headers
        .get_all(COOKIE)
        .into_iter()
        .filter_map(|line| line.to_str().ok());
    let ours = lines
        .flat_map(Cookie::split_parse)
        .flatten()
        .find(|cookie| cookie.name() == name);
    ours.map(|cookie| cookie.value().to_owned())
}

/// Whether the browser speaks TLS, to the service or to a proxy before it.
pub fn is_https(app: &App, headers: &HeaderMap) -> bool {
    let settings = &app.service.settings;
    let forwarded = headers
        .get("x-forwarded-proto")
        .and_then(|it| it.to_str().ok());
    let mut schemes = forwarded.into_iter().chain(settings.public_url.as_deref());
    settings.tls_cert.is_some() || schemes.any(|it| it.to_ascii_lowercase().starts_with("https"))
}

pub fn set(
    app: &App,
    headers: &HeaderMap,
    (name, value): (&str, String),
    lasts: Duration,
) -> Header {
    // Lax, so that a link from a chat, a ticket or the issuer opens its page. No GET changes a record.
    let cookie = Cookie::build((name, value))
        .path("/")
        .http_only(true)
        .same_site(SameSite::Lax)
        .secure(is_https(app, headers))
        .max_age(cookie::time::Duration::seconds(lasts.as_secs() as i64));
    AppendHeaders([(SET_COOKIE, cookie.to_string())])
}

pub fn clear(app: &App, headers: &HeaderMap, name: &str) -> Header {
    set(app, headers, (name, String::new()), Duration::ZERO)
}
