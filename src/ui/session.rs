//! Signing in and out. The cookie holds a session, which the API does not accept.

use std::sync::Arc;

use askama::Template;
use axum::Extension;
use axum::extract::{FromRequestParts, State};
use axum::http::header::{COOKIE, SET_COOKIE};
use axum::http::request::Parts;
use axum::http::{HeaderMap, Method};
use axum::response::{Html, IntoResponse, Redirect, Response};
use cookie::{Cookie, SameSite};
use serde::Deserialize;

use super::frame::Frame;
use super::here::Here;
use super::{render, show};
use crate::auth::SESSION_LASTS;
use crate::service::Service;
use crate::web::extract::{Bearer, Bytes, Query, read_form};
use crate::web::{App, Refusal, Result};
use ensured_core::base::error;
use ensured_core::base::error::Code;
use ensured_core::records::access::Caller;

const NAME: &str = "ensured_session";

/// A request for a page, by someone who sends a bearer token or has signed in.
pub struct Visit {
    pub service: Arc<Service>,
    pub caller: Arc<Caller>,
    pub here: Here,
}

/// Left on a failed sign-in, so that the next try still leads to the page.
#[derive(Clone)]
pub struct Wanted(pub String);

impl Visit {
    pub fn frame(&self) -> Frame {
        Frame {
            viewer: Some(self.caller.name.clone()),
            here: self.here.clone(),
        }
    }
}

impl FromRequestParts<App> for Visit {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        let caller = match (
            Bearer::from_request_parts(parts, app).await,
            session_in(&parts.headers),
        ) {
            (Ok(Bearer(token)), _) => app.auth.authenticate(&token).await?,
            (_, Some(session)) => app.auth.session_caller(&session).await?,
            _ => return Err(Code::Unauthenticated.because("").into()),
        };
        Ok(Self {
            service: app.service.clone(),
            caller,
            here: Here::of(&parts.uri),
        })
    }
}

fn session_in(headers: &HeaderMap) -> Option<String> {
    let lines = headers
        .get_all(COOKIE)
        .into_iter()
        .filter_map(|line| line.to_str().ok());
    let ours = lines
        .flat_map(Cookie::split_parse)
        .flatten()
        .find(|cookie| cookie.name() == NAME);
    ours.map(|cookie| cookie.value().to_owned())
}

#[derive(Template)]
#[template(path = "sign_in.html")]
struct SignInPage<'a> {
    frame: Frame,
    next: &'a str,
    problem: String,
}

/// `wanted` is the page to go on to.
pub fn form(wanted: &str, problem: String) -> Result<Html<String>> {
    render(SignInPage {
        frame: Frame {
            viewer: None,
            here: Here::at("/sign-in"),
        },
        next: own_page(Some(wanted)),
        problem,
    })
}

/// Browsers read `//host` and `/\host` as another site.
fn own_page(wanted: Option<&str>) -> &str {
    let is_ours = |page: &&str| {
        page.starts_with('/')
            && !page[1..].starts_with(['/', '\\'])
            && !page.starts_with("/sign-")
            && page.bytes().all(|byte| byte.is_ascii_graphic())
    };
    wanted.filter(is_ours).unwrap_or("/")
}

#[derive(Deserialize)]
pub struct Link {
    code: Option<String>,
    next: Option<String>,
}

#[derive(Deserialize)]
struct Form {
    #[serde(default)]
    token: String,
    next: Option<String>,
}

pub async fn follow_link(
    State(app): State<App>,
    method: Method,
    headers: HeaderMap,
    Query(link): Query<Link>,
) -> Response {
    let next = own_page(link.next.as_deref());
    // A link checker asks with HEAD, and must not use the link up.
    match link.code.filter(|_| method == Method::GET) {
        Some(code) => go_on(
            &app,
            &headers,
            app.auth.sign_in_with_code(&code).await,
            next,
        ),
        None => form(next, String::new()).into_response(),
    }
}

pub async fn sign_in(
    State(app): State<App>,
    headers: HeaderMap,
    Bytes(body): Bytes,
) -> Result<Response> {
    refuse_other_sites(&headers)?;
    let form: Form = read_form(&body)?;
    Ok(go_on(
        &app,
        &headers,
        app.auth.sign_in_with_token(&form.token).await,
        own_page(form.next.as_deref()),
    ))
}

fn go_on(app: &App, headers: &HeaderMap, session: error::Result<String>, next: &str) -> Response {
    match session {
        Ok(session) => with_session(app, headers, Some(session), next),
        Err(error) => (Extension(Wanted(next.to_owned())), Refusal(error)).into_response(),
    }
}

pub async fn sign_out(State(app): State<App>, headers: HeaderMap) -> Result<Response> {
    refuse_other_sites(&headers)?;
    if let Some(session) = session_in(&headers) {
        app.auth.sign_out(&session).await?;
    }
    Ok(with_session(&app, &headers, None, "/sign-in"))
}

fn refuse_other_sites(headers: &HeaderMap) -> Result<()> {
    match headers.get("sec-fetch-site") {
        Some(site) if site != "same-origin" => Err(Code::Forbidden
            .because("This form came from another site.")
            .into()),
        _ => Ok(()),
    }
}

fn with_session(app: &App, headers: &HeaderMap, session: Option<String>, next: &str) -> Response {
    let is_https = app.service.settings.tls_cert.is_some()
        || headers
            .get("x-forwarded-proto")
            .is_some_and(|scheme| scheme == "https");
    let seconds = if session.is_some() {
        SESSION_LASTS.as_secs() as i64
    } else {
        0
    };
    // Lax, so that a link from a chat or a ticket opens its page. No GET changes a record.
    let cookie = Cookie::build((NAME, session.unwrap_or_default()))
        .path("/")
        .http_only(true)
        .same_site(SameSite::Lax)
        .secure(is_https)
        .max_age(cookie::time::Duration::seconds(seconds));
    ([(SET_COOKIE, cookie.to_string())], Redirect::to(next)).into_response()
}
