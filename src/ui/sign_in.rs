//! Signing in with a token or a link, and signing out.

use askama::Template;
use axum::Extension;
use axum::extract::State;
use axum::http::{HeaderMap, Method};
use axum::response::{Html, IntoResponse, Redirect, Response};
use ensured_core::base::error::{self, Error};
use serde::Deserialize;

use super::cookies::{self, SESSION};
use super::frame::Frame;
use super::here::Here;
use super::session::refuse_other_sites;
use super::{render, show};
use crate::auth::SESSION_LASTS;
use crate::web::extract::{Bytes, Query, read_form};
use crate::web::{App, Refusal, Result};

/// Left on a failed sign-in, so that the next try still leads to the page.
#[derive(Clone)]
pub struct Wanted(pub String);

#[derive(Template)]
#[template(path = "sign_in.html")]
struct SignInPage<'a> {
    frame: Frame,
    next: &'a str,
    problem: String,
    /// The link that leads to the company's issuer.
    company: Option<Here>,
}

/// `wanted` is the page to go on to.
pub fn form(app: &App, wanted: &str, problem: String) -> Result<Html<String>> {
    let next = own_page(Some(wanted));
    render(SignInPage {
        frame: Frame::outside("/sign-in"),
        company: app
            .service
            .config
            .signs_people_in()
            .then(|| Here::at("/sign-in/start").with("next", next)),
        next,
        problem,
    })
}

/// Browsers read `//host` and `/\host` as another site.
pub fn own_page(wanted: Option<&str>) -> &str {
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
    let Some(code) = link.code.filter(|_| method == Method::GET) else {
        return form(&app, next, String::new()).into_response();
    };
    match app.auth.sign_in_with_code(&code).await {
        Err(error) => unless_signed_in(&app, &headers, error, next).await,
        session => go_on(&app, &headers, session, next).await,
    }
}

/// For a link that has been used: whoever still has a session only wants its page.
pub async fn unless_signed_in(
    app: &App,
    headers: &HeaderMap,
    error: Error,
    next: &str,
) -> Response {
    match cookies::read(headers, SESSION) {
        Some(session) if app.auth.session_caller(&session).await.is_ok() => {
            Redirect::to(next).into_response()
        }
        _ => go_on(app, headers, Err(error), next).await,
    }
}

pub async fn sign_in(
    State(app): State<App>,
    headers: HeaderMap,
    Bytes(body): Bytes,
) -> Result<Response> {
    refuse_other_sites(&headers)?;
    let form: Form = read_form(&body)?;
    let session = app.auth.sign_in_with_token(&form.token).await;
    Ok(go_on(&app, &headers, session, own_page(form.next.as_deref())).await)
}

/// The new session takes the place of the browser's last, which would otherwise outlive a sign-out.
pub async fn go_on(
    app: &App,
    headers: &HeaderMap,
    session: error::Result<String>,
    next: &str,
) -> Response {
    let replacing = async {
        let session = session?;
        end_session(app, headers).await?;
        Ok(cookies::set(
            app,
            headers,
            (SESSION, session),
            SESSION_LASTS,
        ))
    };
    match replacing.await {
        Ok(cookie) => (cookie, Redirect::to(next)).into_response(),
        Err(error) => (Extension(Wanted(next.to_owned())), Refusal(error)).into_response(),
    }
}

async fn end_session(app: &App, headers: &HeaderMap) -> error::Result<()> {
    match cookies::read(headers, SESSION) {
        Some(session) => app.auth.sign_out(&session).await,
        None => Ok(()),
    }
}

pub async fn sign_out(State(app): State<App>, headers: HeaderMap) -> Result<Response> {
    refuse_other_sites(&headers)?;
    end_session(&app, &headers).await?;
    Ok((
        cookies::clear(&app, &headers, SESSION),
        Redirect::to("/sign-in"),
    )
        .into_response())
}
