//! The way to the company's issuer and back, for the report and for `ensured login`.

use askama::Template;
use axum::extract::State;
use axum::http::header::HOST;
use axum::http::{HeaderMap, Uri};
use axum::response::{IntoResponse, Redirect, Response};
use ensured_core::base::error::{Code, Error};
use serde::{Deserialize, Serialize};

use super::frame::Frame;
use super::here::Here;
use super::sign_in::{go_on, own_page, unless_signed_in};
use super::{cookies, render};
use crate::auth::people::{ATTEMPT_LASTS, Attempt};
use crate::web::extract::Query;
use crate::web::{App, Result};

const COOKIE: &str = "ensured_sign_in";
/// A cookie holds 4,096 bytes, and this one has each as two digits.
const LONGEST_NEXT: usize = 1400;

#[derive(Serialize, Deserialize)]
pub struct Purpose {
    next: Option<String>,
    /// From `ensured login`.
    challenge: Option<String>,
    /// It has been sent on to the public URL, and must not be again.
    moved: Option<String>,
}

#[derive(Deserialize)]
pub struct Answer {
    #[serde(default)]
    state: String,
    code: Option<String>,
    error: Option<String>,
}

#[derive(Template)]
#[template(path = "login.html")]
struct LoginPage {
    frame: Frame,
    code: String,
}

pub async fn start(
    State(app): State<App>,
    uri: Uri,
    headers: HeaderMap,
    Query(mut purpose): Query<Purpose>,
) -> Result<Response> {
    if purpose
        .challenge
        .as_ref()
        .is_some_and(|it| hex::decode_to_slice(it, &mut [0; 32]).is_err())
    {
        return Err(Error::invalid(
            "challenge",
            "is cut short. Copy the whole link that `ensured login` has printed.",
        )
        .into());
    }
    purpose.next.take_if(|it| it.len() > LONGEST_NEXT);
    let host = headers
        .get(HOST)
        .and_then(|it| it.to_str().ok())
        .or(uri.authority().map(|it| it.as_str()));
    let scheme = if cookies::is_https(&app, &headers) {
        "https"
    } else {
        "http"
    };
    let asked = format!("{scheme}://{}", host.unwrap_or_default());
    let own = app.service.settings.public_url.as_ref().unwrap_or(&asked);
    // The cookie must be set by the host that the issuer sends the browser back to.
    if *own != asked && purpose.moved.is_none() {
        return Ok(
            Redirect::to(&format!("{own}{}", Here::of(&uri).with("moved", true))).into_response(),
        );
    }
    let (issuer, attempt) = app
        .auth
        .begin_sign_in(format!("{own}/sign-in/callback"))
        .await?;
    let kept = hex::encode(serde_json::json!((attempt, purpose)).to_string());
    Ok((
        cookies::set(&app, &headers, (COOKIE, kept), ATTEMPT_LASTS),
        Redirect::to(&issuer),
    )
        .into_response())
}

pub async fn callback(
    State(app): State<App>,
    headers: HeaderMap,
    Query(answer): Query<Answer>,
) -> Result<Response> {
    let kept = cookies::read(&headers, COOKIE)
        .and_then(|it| serde_json::from_slice(&hex::decode(it).ok()?).ok());
    let Some((attempt, purpose)): Option<(Attempt, Purpose)> = kept else {
        let why = "This sign-in has been used, took over 10 minutes, or began in another browser. Sign in again, or for `ensured login` open its link once more.";
        return Ok(unless_signed_in(&app, &headers, Code::Unauthenticated.because(why), "/").await);
    };
    let code = answer
        .code
        .ok_or(answer.error.unwrap_or("it gave no code".into()));
    let token = app.auth.finish_sign_in(&attempt, &answer.state, code).await;
    let next = own_page(purpose.next.as_deref());
    let response = match (token, &purpose.challenge) {
        // The sign-in page would lead to the report, and never to a code.
        (Err(error), Some(_)) if error.code == Code::Unauthenticated => {
            return Err(Code::Forbidden
                .because(format!(
                    "{error} For that, open the link of `ensured login` once more."
                ))
                .into());
        }
        (Err(error), _) => return Ok(go_on(&app, &headers, Err(error), next).await),
        (Ok(token), Some(challenge)) => {
            let code = app.auth.login_code(&token, challenge).await?;
            render(LoginPage {
                frame: Frame::outside("/sign-in"),
                code,
            })
            .into_response()
        }
        (Ok(token), None) => {
            go_on(
                &app,
                &headers,
                app.auth.sign_in_with_token(&token).await,
                next,
            )
            .await
        }
    };
    Ok((cookies::clear(&app, &headers, COOKIE), response).into_response())
}
