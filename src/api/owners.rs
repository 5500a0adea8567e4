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
