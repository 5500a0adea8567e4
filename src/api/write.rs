//! The routes that consumers act through.

use axum::Json;
use axum::extract::State;

use crate::web::extract::{Body, Id, Known, Query, Sent};
use crate::web::{App, Result};
use ensured_client::wire::*;
use ensured_core::base::input;

/// Read or create a resource, and record the dependency
#[utoipa::path(post, path = "/v1/ensure", tag = "consumers", request_body = EnsureBody,
    responses((status = 200, description = "The resource is ready, or its values are published", body = Answer)))]
pub async fn ensure(State(app): State<App>, sent: Sent) -> Result<Json<Answer>> {
    Ok(Json(
        app.service
            .ensure(sent.caller, input::body(&sent.body)?, sent.proven)
            .await?,
    ))
}

/// Say what an ensure would do, with no effect
#[utoipa::path(post, path = "/v1/plan", tag = "consumers", request_body = EnsureBody,
    responses((status = 200, description = "The answer that an ensure would give", body = Answer)))]
pub async fn plan(State(app): State<App>, sent: Sent) -> Result<Json<Answer>> {
    Ok(Json(
        app.service
            .plan(sent.caller, input::body(&sent.body)?, sent.proven)
            .await?,
    ))
}

/// End a dependency, or one holder of it
#[utoipa::path(post, path = "/v1/release", tag = "consumers", request_body = ReleaseBody,
    responses((status = 200, description = "Also when there was nothing to release", body = Released)))]
pub async fn release(
    State(app): State<App>,
    Known(caller): Known,
    Body(body): Body<ReleaseBody>,
) -> Result<Json<Released>> {
    Ok(Json(app.service.release(caller, body).await?))
}

/// Say that a run of Terraform goes on, or has ended
#[utoipa::path(post, path = "/v1/runs", tag = "consumers", request_body = RunBody,
    responses((status = 200, description = "Also for a run that has released nothing", body = Run)))]
pub async fn run(
    State(app): State<App>,
    Known(caller): Known,
    Body(body): Body<RunBody>,
) -> Result<Json<Run>> {
    Ok(Json(app.service.note_run(&caller, body).await?))
}

/// Release all of a consumer's dependencies and holders but those listed
#[utoipa::path(post, path = "/v1/sync", tag = "consumers", request_body = SyncBody,
    responses((status = 200, description = "What was released, or would be", body = Synced)))]
pub async fn sync(
    State(app): State<App>,
    Known(caller): Known,
    Body(body): Body<SyncBody, 16>,
) -> Result<Json<Synced>> {
    Ok(Json(app.service.sync(caller, body).await?))
}

/// Take released parts off a resource now
#[utoipa::path(post, path = "/v1/prune", tag = "consumers", request_body = PruneBody,
    responses((status = 200, description = "What came off, or would", body = Pruned)))]
pub async fn prune(
    State(app): State<App>,
    Known(caller): Known,
    Body(body): Body<PruneBody>,
) -> Result<Json<Pruned>> {
    Ok(Json(app.service.prune(caller, body).await?))
}

/// Put everything that is in force on a resource back
#[utoipa::path(post, path = "/v1/repair", tag = "consumers", request_body = RepairBody,
    responses((status = 200, description = "What was repaired, or would be", body = Repaired)))]
pub async fn repair(
    State(app): State<App>,
    Known(caller): Known,
    Body(body): Body<RepairBody>,
) -> Result<Json<Repaired>> {
    Ok(Json(app.service.repair(caller, body).await?))
}

/// Hand all of a consumer's dependencies to another name
#[utoipa::path(post, path = "/v1/consumers/rename", tag = "consumers", request_body = RenameBody,
    responses((status = 200, description = "What was handed over, or would be", body = Renamed)))]
pub async fn rename(
    State(app): State<App>,
    Known(caller): Known,
    Body(body): Body<RenameBody>,
) -> Result<Json<Renamed>> {
    Ok(Json(app.service.rename(caller, body).await?))
}

/// Release all that the consumers matching a glob hold
#[utoipa::path(post, path = "/v1/consumers/retire", tag = "consumers", request_body = RetireBody,
    responses((status = 200, description = "What was released, or would be", body = Synced)))]
pub async fn retire(
    State(app): State<App>,
    Known(caller): Known,
    Body(body): Body<RetireBody>,
) -> Result<Json<Synced>> {
    Ok(Json(app.service.retire(caller, body).await?))
}

/// Delete a resource that nothing depends on
///
/// An adopted resource is only forgotten.
#[utoipa::path(delete, path = "/v1/resources/{id}", tag = "records", params(("id" = uuid::Uuid, Path), DeleteQuery),
    responses((status = 200, description = "Also when it was deleted before", body = Deleted)))]
pub async fn delete(
    State(app): State<App>,
    Known(caller): Known,
    Id(id): Id,
    Query(query): Query<DeleteQuery>,
) -> Result<Json<Deleted>> {
    Ok(Json(app.service.delete(caller, id, query.forget).await?))
}
