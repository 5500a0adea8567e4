//! Reading a request, with errors that are problems like any other.

use std::sync::Arc;
use std::time::Duration;

use axum::body::HttpBody;
use axum::extract::{DefaultBodyLimit, FromRequest, FromRequestParts, Path, Request};
use axum::http::header::AUTHORIZATION;
use axum::http::request::Parts;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use uuid::Uuid;

use super::{App, Refusal, Result, problem};
use crate::auth::Proof;
use crate::service::Proven;
use axum::http::StatusCode;
use ensured_core::base::error::{Code, Error};
use ensured_core::base::{input, words};
use ensured_core::records::access::Caller;

const BODY_DEADLINE: Duration = Duration::from_secs(10);

/// The bearer token, not yet checked.
pub struct Bearer(pub String);

impl<S: Sync> FromRequestParts<S> for Bearer {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        let header = parts
            .headers
            .get(AUTHORIZATION)
            .and_then(|value| value.to_str().ok()?.split_once(' '));
        let token = header
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            .map(|(_, token)| Self(token.to_owned()));
        Ok(token.ok_or_else(|| {
            Code::Unauthenticated
                .because("No token was sent. Send the header `Authorization: Bearer TOKEN`.")
        })?)
    }
}

pub struct Known(pub Arc<Caller>);

impl FromRequestParts<App> for Known {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        let Bearer(token) = Bearer::from_request_parts(parts, app).await?;
        Ok(Self(app.auth.authenticate(&token).await?))
    }
}

/// The caller by its token, or by a module's proof of one, with the body that a proof covers.
pub struct Sent {
    pub caller: Arc<Caller>,
    pub proven: Option<Proven>,
    pub body: axum::body::Bytes,
}

impl FromRequest<App> for Sent {
    type Rejection = Refusal;

    async fn from_request(request: Request, app: &App) -> Result<Self> {
        let (mut parts, body) = request.into_parts();
        let read = async |parts| {
            Bytes::<1>::from_request(Request::from_parts(parts, body), app)
                .await
                .map(|it| it.0)
        };
        let header = parts
            .headers
            .get(AUTHORIZATION)
            .and_then(|it| it.to_str().ok());
        let Some(proof) = header.and_then(|it| it.strip_prefix("Proof ")) else {
            let Known(caller) = Known::from_request_parts(&mut parts, app).await?;
            return Ok(Self {
                caller,
                proven: None,
                body: read(parts).await?,
            });
        };
        let (proof, target) = (
            Proof::read(proof)?,
            parts.uri.path_and_query().map(ToString::to_string),
        );
        let body = read(parts).await?;
        let (caller, proven) = app
            .auth
            .prove(&proof, &target.unwrap_or_default(), &body)
            .await?;
        Ok(Self {
            caller,
            proven: Some(proven),
            body,
        })
    }
}

/// A body within the limits on size and time.
pub struct Bytes<const MIB: usize = 1>(pub axum::body::Bytes);

impl<S: Send + Sync, const MIB: usize> FromRequest<S> for Bytes<MIB> {
    type Rejection = Refusal;

    async fn from_request(mut request: Request, state: &S) -> Result<Self> {
        if request.body().size_hint().lower() > (MIB << 20) as u64 {
            return Err(problem::too_large(MIB));
        }
        DefaultBodyLimit::max(MIB << 20).apply(&mut request);
        // For the whole body: a layer's timeout is between chunks, and a slow drip would pass it.
        let reading = axum::body::Bytes::from_request(request, state);
        match tokio::time::timeout(BODY_DEADLINE, reading).await {
            Ok(Ok(bytes)) => Ok(Self(bytes)),
            Ok(Err(why)) if why.status() == StatusCode::PAYLOAD_TOO_LARGE => {
                Err(problem::too_large(MIB))
            }
            Ok(Err(_)) => Err(Refusal(Code::Malformed.because("The body was cut short."))),
            Err(_) => Err(Refusal(Code::RequestTimeout.because(format!(
                "The body did not arrive within {} seconds.",
                BODY_DEADLINE.as_secs()
            )))),
        }
    }
}

/// JSON whatever the `Content-Type`: Terraform sends none, and `curl -d` sends a form's.
pub struct Body<T, const MIB: usize = 1>(pub T);

impl<S: Send + Sync, T: DeserializeOwned, const MIB: usize> FromRequest<S> for Body<T, MIB> {
    type Rejection = Refusal;

    async fn from_request(request: Request, state: &S) -> Result<Self> {
        let Bytes(bytes) = Bytes::<MIB>::from_request(request, state).await?;
        Ok(Self(input::body(&bytes)?))
    }
}

/// An empty parameter is an omitted one, as forms and templates send them.
pub struct Query<T>(pub T);

pub fn read_form<T: DeserializeOwned>(encoded: &[u8]) -> Result<T> {
    let mut members = Map::new();
    for (name, value) in url::form_urlencoded::parse(encoded).filter(|(_, value)| !value.is_empty())
    {
        if value.contains('\0') || members.insert(name.to_string(), value.into()).is_some() {
            return Err(Error::invalid(
                &words::shorten(&name, 80),
                "must be given once, and hold no NUL character.",
            )
            .into());
        }
    }
    Ok(input::typed(Value::Object(members))?)
}

impl<S: Sync, T: DeserializeOwned> FromRequestParts<S> for Query<T> {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        read_form(parts.uri.query().unwrap_or_default().as_bytes()).map(Self)
    }
}

pub struct Id(pub Uuid);

impl<S: Send + Sync> FromRequestParts<S> for Id {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self> {
        let id = Path::from_request_parts(parts, state).await;
        id.map(|Path(id)| Self(id)).map_err(|_| {
            Error::invalid(
                "id",
                "must be a UUID. /v1/lookup finds a resource by its name.",
            )
            .into()
        })
    }
}
