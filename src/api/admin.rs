//! The routes for tokens and for running the service.

use axum::Json;
use axum::extract::State;

use crate::web::extract::{Bearer, Body, Id, Known, Query};
use crate::web::{App, Result};
use ensured_client::wire::*;
use ensured_core::records::access::Permission;

/// Create a token
#[utoipa::path(post, path = "/v1/tokens", tag = "tokens", request_body = TokenBody,
    responses((status = 200, description = "The secret is shown this once", body = IssuedToken)))]
pub async fn create_token(
    State(app): State<App>,
    Known(caller): Known,
    Body(body): Body<TokenBody>,
) -> Result<Json<IssuedToken>> {
    Ok(Json(app.auth.create_token(&caller, body).await?))
}

/// List tokens
#[utoipa::path(get, path = "/v1/tokens", tag = "tokens", params(TokenQuery),
    responses((status = 200, description = "Oldest first, without secrets", body = Page<TokenItem>)))]
pub async fn tokens(
    State(app): State<App>,
    Known(caller): Known,
    Query(query): Query<TokenQuery>,
) -> Result<Json<Page<TokenItem>>> {
    Ok(Json(app.service.tokens(&caller, &query).await?))
}

/// Revoke a token
#[utoipa::path(delete, path = "/v1/tokens/{id}", tag = "tokens", params(("id" = uuid::Uuid, Path)),
    responses((status = 200, description = "Every replica refuses it within seconds", body = TokenItem)))]
pub async fn revoke_token(
    State(app): State<App>,
    Known(caller): Known,
    Id(id): Id,
) -> Result<Json<TokenItem>> {
    Ok(Json(app.auth.revoke_token(&caller, id).await?))
}

/// Exchange an OIDC token, sent as the bearer token, for a short-lived one
#[utoipa::path(post, path = "/v1/tokens/exchange", tag = "tokens",
    responses((status = 200, description = "With the rights of the first rule that matches", body = IssuedToken)))]
pub async fn exchange(State(app): State<App>, Bearer(token): Bearer) -> Result<Json<IssuedToken>> {
    Ok(Json(app.auth.exchange(&token).await?))
}

/// Finish `ensured login`. The bearer token is the browser's code, a dot, and the secret whose SHA-256 was the challenge
#[utoipa::path(post, path = "/v1/tokens/login", tag = "tokens",
    responses((status = 200, description = "With the rights of the person who signed in", body = IssuedToken)))]
pub async fn log_in(State(app): State<App>, Bearer(proof): Bearer) -> Result<Json<IssuedToken>> {
    Ok(Json(app.auth.log_in(&proof).await?))
}

/// A link that signs in to the report once, as this token
#[utoipa::path(post, path = "/v1/sign-in-links", tag = "tokens",
    responses((status = 200, description = "It lasts an hour", body = SignInLink)))]
pub async fn sign_in_link(
    State(app): State<App>,
    Bearer(token): Bearer,
) -> Result<Json<SignInLink>> {
    Ok(Json(SignInLink {
        path: format!("/sign-in?code={}", app.auth.sign_in_code(&token).await?),
    }))
}

/// Run the reconciler now
#[utoipa::path(post, path = "/v1/reconcile", tag = "operations",
    responses((status = 200, description = "The pass has ended", body = Reconciled)))]
pub async fn reconcile(State(app): State<App>, Known(caller): Known) -> Result<Json<Reconciled>> {
    caller.require(Permission::Admin, "run the reconciler")?;
    Ok(Json(crate::reconcile::run_now(&app.service).await?))
}

/// Rebuild ownership from the `ensured:id` tags, and pause deletions
#[utoipa::path(post, path = "/v1/recover", tag = "operations", request_body = RecoverBody,
    responses((status = 200, description = "What was recovered, or would be", body = Recovered)))]
pub async fn recover(
    State(app): State<App>,
    Known(caller): Known,
    Body(body): Body<RecoverBody>,
) -> Result<Json<Recovered>> {
    Ok(Json(app.service.recover(caller, body).await?))
}

/// Whether deletions are paused
#[utoipa::path(get, path = "/v1/deletions", tag = "operations",
    responses((status = 200, description = "A restored database pauses them", body = Deletions)))]
pub async fn deletions(State(app): State<App>, _: Known) -> Result<Json<Deletions>> {
    Ok(Json(app.service.deletions().await?))
}

/// Pause or resume deletions
#[utoipa::path(post, path = "/v1/deletions", tag = "operations", request_body = Deletions,
    responses((status = 200, description = "The new state", body = Deletions)))]
pub async fn set_deletions(
    State(app): State<App>,
    Known(caller): Known,
    Body(body): Body<Deletions>,
) -> Result<Json<Deletions>> {
    Ok(Json(app.service.set_deletions(&caller, body).await?))
}
