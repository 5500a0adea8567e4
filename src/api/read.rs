//! The routes that any token may read, within its scope.

use axum::Json;
use axum::extract::State;
use axum::http::Uri;
use axum::response::Response;

use crate::web::extract::{Id, Known, Query, Sent, read_form};
use crate::web::{App, Result};
use ensured_client::wire::*;
use ensured_core::report::order::Order;

/// Find a resource by its name
#[utoipa::path(get, path = "/v1/lookup", tag = "records", params(LookupQuery),
    responses((status = 200, description = "From the registry's records", body = Found)))]
pub async fn lookup(
    State(app): State<App>,
    Known(caller): Known,
    Query(query): Query<LookupQuery>,
) -> Result<Json<Found>> {
    Ok(Json(Found {
        resource: app.service.lookup(&caller, query).await?,
    }))
}

/// The ARN that a resource has or will have
#[utoipa::path(get, path = "/v1/arn", tag = "records", params(ArnQuery),
    responses((status = 200, description = "Null when it cannot be known yet", body = ArnAnswer)))]
pub async fn arn(
    State(app): State<App>,
    uri: Uri,
    Sent { caller, .. }: Sent,
) -> Result<Json<ArnAnswer>> {
    let query = read_form(uri.query().unwrap_or_default().as_bytes())?;
    Ok(Json(app.service.arn(&caller, query).await?))
}

/// List resources
#[utoipa::path(get, path = "/v1/resources", tag = "records", params(ResourceQuery),
    responses((status = 200, description = "By account, kind and name", body = Page<ResourceItem>)))]
pub async fn resources(
    State(app): State<App>,
    Known(caller): Known,
    Query(query): Query<ResourceQuery>,
) -> Result<Json<Page<ResourceItem>>> {
    Ok(Json(app.service.resources(&caller, &query).await?))
}

/// A resource with its spec, drift and references
#[utoipa::path(get, path = "/v1/resources/{id}", tag = "records", params(("id" = uuid::Uuid, Path), DetailQuery),
    responses((status = 200, description = "Also for one that was deleted", body = Detailed)))]
pub async fn resource(
    State(app): State<App>,
    Known(caller): Known,
    Id(id): Id,
    Query(query): Query<DetailQuery>,
) -> Result<Json<Detailed>> {
    if query.refresh {
        app.service.refresh(&caller, id).await?;
    }
    Ok(Json(Detailed {
        resource: app.service.resource(&caller, id).await?,
    }))
}

/// Who can reach a resource, who declared that, and who consented
#[utoipa::path(get, path = "/v1/resources/{id}/access", tag = "records", params(("id" = uuid::Uuid, Path), AccessQuery),
    responses((status = 200, description = "As AWS was last seen, with what cannot be seen", body = Access)))]
pub async fn access(
    State(app): State<App>,
    Known(caller): Known,
    Id(id): Id,
    Query(query): Query<AccessQuery>,
) -> Result<Json<Access>> {
    Ok(Json(app.service.access(&caller, id, &query).await?))
}

/// List who depends on a resource, or what a consumer needs
#[utoipa::path(get, path = "/v1/dependencies", tag = "records", params(DependencyQuery),
    responses((status = 200, description = "By resource and consumer. With `consumer` or `behind`, the resources go by account, kind and name", body = Page<DependencyItem>)))]
pub async fn dependencies(
    State(app): State<App>,
    Known(caller): Known,
    Query(query): Query<DependencyQuery>,
) -> Result<Json<Page<DependencyItem>>> {
    Ok(Json(app.service.dependencies(&caller, &query).await?))
}

/// List consumers
#[utoipa::path(get, path = "/v1/consumers", tag = "records", params(ConsumerQuery),
    responses((status = 200, description = "By name", body = Page<ConsumerItem>)))]
pub async fn consumers(
    State(app): State<App>,
    Known(caller): Known,
    Query(query): Query<ConsumerQuery>,
) -> Result<Json<Page<ConsumerItem>>> {
    Ok(Json(app.service.consumers(&caller, &query).await?))
}

/// Who did what
#[utoipa::path(get, path = "/v1/events", tag = "records", params(EventQuery),
    responses((status = 200, description = "Newest first", body = Page<EventItem>)))]
pub async fn events(
    State(app): State<App>,
    Known(caller): Known,
    Query(query): Query<EventQuery>,
) -> Result<Json<Page<EventItem>>> {
    Ok(Json(app.service.events(&caller, &query).await?))
}

/// What needs a person
#[utoipa::path(get, path = "/v1/findings", tag = "records", params(FindingQuery),
    responses((status = 200, description = "The most urgent code first, then by resource", body = Page<FindingItem>)))]
pub async fn findings(
    State(app): State<App>,
    Known(caller): Known,
    Query(query): Query<FindingQuery>,
) -> Result<Json<Page<FindingItem>>> {
    Ok(Json(app.service.findings(&caller, &query).await?))
}

/// The dependency graph
#[utoipa::path(get, path = "/v1/graph", tag = "records", params(GraphQuery),
    responses((status = 200, description = "In the chosen format", content(
        (Graph = "application/json"), (String = "text/vnd.graphviz"), (String = "text/plain"), (String = "text/csv")))))]
pub async fn graph(
    State(app): State<App>,
    Known(caller): Known,
    Query(query): Query<GraphQuery>,
) -> Result<Response> {
    crate::web::graph_file(&app, caller, query, "").await
}

/// The order in which consumers can be applied
#[utoipa::path(get, path = "/v1/order", tag = "records", params(OrderQuery),
    responses((status = 200, description = "Waves, and any cycles", body = Order)))]
pub async fn order(
    State(app): State<App>,
    Known(caller): Known,
    Query(query): Query<OrderQuery>,
) -> Result<Json<Order>> {
    Ok(Json(app.service.order(&caller, &query).await?))
}

/// The configured accounts that the token reaches
#[utoipa::path(get, path = "/v1/accounts", tag = "records",
    responses((status = 200, description = "By name, on one page", body = Page<AccountItem>)))]
pub async fn accounts(
    State(app): State<App>,
    Known(caller): Known,
) -> Result<Json<Page<AccountItem>>> {
    let mut items = app.service.accounts().await?;
    items.retain(|account| caller.grant.reaches_account(&account.name));
    Ok(Json(Page::new(items, None)))
}
