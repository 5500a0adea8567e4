//! Who is asking for a page.

use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::HeaderMap;
use axum::http::request::Parts;
use ensured_core::base::error::Code;
use ensured_core::records::access::Caller;

use super::cookies::{self, SESSION};
use super::frame::Frame;
use super::here::Here;
use crate::auth::form_token;
use crate::service::Service;
use crate::web::extract::Bearer;
use crate::web::{App, Refusal, Result};

/// A request for a page, by someone who sends a bearer token or has signed in.
pub struct Visit {
    pub service: Arc<Service>,
    pub caller: Arc<Caller>,
    pub here: Here,
    pub form_token: String,
}

impl Visit {
    pub fn frame(&self) -> Frame {
        Frame {
            viewer: Some(self.caller.name.clone()),
            here: self.here.clone(),
            form_token: self.form_token.clone(),
        }
    }
}

impl FromRequestParts<App> for Visit {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        let (caller, credential) = match (
            Bearer::from_request_parts(parts, app).await,
            cookies::read(&parts.headers, SESSION),
        ) {
            (Ok(Bearer(token)), _) => (app.auth.authenticate(&token).await?, token),
            (_, Some(session)) => (app.auth.session_caller(&session).await?, session),
            _ => return Err(Code::Unauthenticated.because("").into()),
        };
        Ok(Self {
            service: app.service.clone(),
            caller,
            here: Here::of(&parts.uri),
            form_token: form_token(&credential),
        })
    }
}

pub fn refuse_other_sites(headers: &HeaderMap) -> Result<()> {
    match headers.get("sec-fetch-site") {
        Some(site) if site != "same-origin" => Err(Code::Forbidden
            .because("This form came from another site.")
            .into()),
        _ => Ok(()),
    }
}
