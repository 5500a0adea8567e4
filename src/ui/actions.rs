//! The forms that change something. Each does what the API's route of the same name does.

use askama::Template;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::response::{IntoResponse, Redirect, Response};
use ensured_client::wire::{ApprovalBody, FreezeBody, Resource, RevokeBody, Revoked, ThawBody};
use ensured_core::base::error::{Code, Error};
use ensured_core::base::input;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use uuid::Uuid;

use super::frame::Frame;
use super::here::Here;
use super::session::{Visit, refuse_other_sites};
use super::{render, show};
use crate::web::extract::{Bytes, Id, read_form};
use crate::web::{App, Refusal, Result};

#[derive(Deserialize)]
struct Form {
    #[serde(default)]
    form_token: String,
    reason: Option<String>,
    part: Option<String>,
    /// The button that was pressed.
    answer: Option<String>,
}

/// A form that one of the report's own pages has given to this visitor.
pub struct Posted {
    visit: Visit,
    id: Uuid,
    form: Form,
}

impl FromRequest<App> for Posted {
    type Rejection = Refusal;

    async fn from_request(request: Request, app: &App) -> Result<Self> {
        let (mut parts, body) = request.into_parts();
        refuse_other_sites(&parts.headers)?;
        let visit = Visit::from_request_parts(&mut parts, app).await?;
        let Id(id) = Id::from_request_parts(&mut parts, app).await?;
        let Bytes::<1>(body) = Bytes::from_request(Request::from_parts(parts, body), app).await?;
        let mut form: Form = read_form(&body)?;
        // A browser does not say where a form is from over plain HTTP, and an old one never does.
        if Sha256::digest(&form.form_token) != Sha256::digest(&visit.form_token) {
            let why = "This form came from another site, or from before your last sign-in. Nothing was changed.";
            return Err(Code::Forbidden.because(why).into());
        }
        form.reason.take_if(|it| it.trim().is_empty());
        Ok(Self { visit, id, form })
    }
}

impl Posted {
    /// The resource, and a route's body that names it and has `more`.
    async fn body<T: DeserializeOwned>(&self, mut more: Value) -> Result<(Resource, T)> {
        let item = self.visit.service.item(&self.visit.caller, self.id).await?;
        // Its name may be another resource's by now.
        if item.deleted_at.is_some() {
            return Err(Code::NotFound
                .because(format!("{} has been deleted.", item.resource))
                .into());
        }
        let it = item.resource;
        (more["kind"], more["name"]) = (json!(it.kind), json!(it.name));
        (more["account"], more["region"]) = (json!(it.account), json!(it.region));
        Ok((it, input::typed(more)?))
    }
}

fn back_to(resource: &Resource) -> Response {
    Redirect::to(&show::resource_link(resource).to_string()).into_response()
}

pub async fn decide(Posted { visit, id, form }: Posted) -> Result<Redirect> {
    let approve = match form.answer.as_deref() {
        Some("approve") => true,
        Some("deny") => false,
        _ => return Err(Error::invalid("answer", "must be `approve` or `deny`.").into()),
    };
    let body = ApprovalBody {
        approve,
        reason: form.reason,
    };
    let item = visit
        .service
        .decide_approval(&visit.caller, id, body)
        .await?;
    let its_own = Here::at("/approvals")
        .with("status", item.status)
        .with("consumer", item.consumer);
    Ok(Redirect::to(&format!("{its_own}#{id}")))
}

#[derive(Template)]
#[template(path = "revoke.html")]
struct RevokePage {
    frame: Frame,
    resource: Resource,
    revoked: Revoked,
    reason: String,
}

/// It shows who would lose what, and acts once that is confirmed.
pub async fn revoke(posted: Posted) -> Result<Response> {
    let Posted { visit, form, .. } = &posted;
    let asked =
        json!({"parts": form.part, "reason": form.reason, "dry_run": form.answer.is_none()});
    let (resource, body): (_, RevokeBody) = posted.body(asked).await?;
    let revoked = visit.service.revoke(visit.caller.clone(), body).await?;
    if !revoked.dry_run {
        return Ok(back_to(&resource));
    }
    let reason = form.reason.clone().unwrap_or_default();
    Ok(render(RevokePage {
        frame: visit.frame(),
        resource,
        revoked,
        reason,
    })
    .into_response())
}

pub async fn freeze(posted: Posted) -> Result<Response> {
    let reason = posted.form.reason.as_deref().unwrap_or_default();
    let (resource, body): (_, FreezeBody) = posted.body(json!({"reason": reason})).await?;
    posted
        .visit
        .service
        .freeze(posted.visit.caller.clone(), body)
        .await?;
    Ok(back_to(&resource))
}

pub async fn thaw(posted: Posted) -> Result<Response> {
    let (resource, body): (_, ThawBody) = posted.body(json!({})).await?;
    posted
        .visit
        .service
        .thaw(posted.visit.caller.clone(), body)
        .await?;
    Ok(back_to(&resource))
}
