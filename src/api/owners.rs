//! The routes that owners act through.

use axum::Json;
use axum::extract::State;
use ensured_client::wire::*;

use crate::web::extract::{Body, Id, Known, Query};
use crate::web::{App, Result};

/// List requests for approval
///
/// A token sees those of its own consumers, and those on resources whose owners it covers. So a page may be short, or empty, and have a next.
#[utoipa::path(get, path = "/v1/approvals", tag = "owners", params(ApprovalQuery),
    responses((status = 200, description = "Oldest first", body = Page<ApprovalItem>)))]
pub async fn approvals(
    State(app): State<App>,
    Known(caller): Known,
    Query(query): Query<ApprovalQuery>,
) -> Result<Json<Page<ApprovalItem>>> {
    Ok(Json(app.service.approvals(&caller, &query).await?))
}

/// Approve or deny a request
#[utoipa::path(post, path = "/v1/approvals/{id}", tag = "owners", params(("id" = uuid::Uuid, Path)), request_body = ApprovalBody,
    responses((status = 200, description = "Still `pending` if it also needs someone else", body = ApprovalItem)))]
pub async fn decide(
    State(app): State<App>,
    Known(caller): Known,
    Id(id): Id,
    Body(body): Body<ApprovalBody>,
) -> Result<Json<ApprovalItem>> {
    Ok(Json(app.service.decide_approval(&caller, id, body).await?))
}

/// Take parts off at once, until someone consents to their return
#[utoipa::path(post, path = "/v1/revoke", tag = "owners", request_body = RevokeBody,
    responses((status = 200, description = "What came off, or would", body = Revoked)))]
pub async fn revoke(
    State(app): State<App>,
    Known(caller): Known,
    Body(body): Body<RevokeBody>,
) -> Result<Json<Revoked>> {
    Ok(Json(app.service.revoke(caller, body).await?))
}

/// Stop every write to a resource but a revocation
#[utoipa::path(post, path = "/v1/freeze", tag = "owners", request_body = FreezeBody,
    responses((status = 200, description = "No write is under way any more", body = Frozen)))]
pub async fn freeze(
    State(app): State<App>,
    Known(caller): Known,
    Body(body): Body<FreezeBody>,
) -> Result<Json<Frozen>> {
    Ok(Json(app.service.freeze(caller, body).await?))
}

/// End a freeze
#[utoipa::path(post, path = "/v1/thaw", tag = "owners", request_body = ThawBody,
    responses((status = 200, description = "Also when it was not frozen", body = Frozen)))]
pub async fn thaw(
    State(app): State<App>,
    Known(caller): Known,
    Body(body): Body<ThawBody>,
) -> Result<Json<Frozen>> {
    Ok(Json(app.service.thaw(caller, body).await?))
}
