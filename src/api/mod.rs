//! The HTTP API. One registration gives both the route and its entry in the OpenAPI document.

mod admin;
mod health;
mod owners;
mod read;
mod specs;
mod write;

use axum::Router;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{ContentBuilder, OpenApi, Ref, ResponseBuilder};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::web::{App, problem};
use ensured_client::wire::Problem;

#[derive(utoipa::OpenApi)]
#[openapi(
    info(title = "ensured", description = "Read or create shared cloud resources. Every body is read as JSON, whatever its type."),
    components(schemas(Problem, ensured_core::report::graph::Format)),
    security(("bearer" = []))
)]
struct Document;

fn routes() -> (Router<App>, OpenApi) {
    OpenApiRouter::with_openapi(<Document as utoipa::OpenApi>::openapi())
        .routes(routes!(write::ensure))
        .routes(routes!(write::plan))
        .routes(routes!(write::release))
        .routes(routes!(write::run))
        .routes(routes!(write::sync))
        .routes(routes!(write::prune))
        .routes(routes!(write::repair))
        .routes(routes!(write::rename))
        .routes(routes!(write::retire))
        .routes(routes!(owners::approvals))
        .routes(routes!(owners::decide))
        .routes(routes!(owners::revoke))
        .routes(routes!(owners::freeze))
        .routes(routes!(owners::thaw))
        .routes(routes!(read::lookup))
        .routes(routes!(read::arn))
        .routes(routes!(read::resources))
        .routes(routes!(read::resource, write::delete))
        .routes(routes!(read::access))
        .routes(routes!(read::dependencies))
        .routes(routes!(read::consumers))
        .routes(routes!(read::events))
        .routes(routes!(read::findings))
        .routes(routes!(read::graph))
        .routes(routes!(read::order))
        .routes(routes!(read::accounts))
        .routes(routes!(admin::create_token, admin::tokens))
        .routes(routes!(admin::revoke_token))
        .routes(routes!(admin::exchange))
        .routes(routes!(admin::log_in))
        .routes(routes!(admin::sign_in_link))
        .routes(routes!(admin::reconcile))
        .routes(routes!(admin::recover))
        .routes(routes!(admin::deletions, admin::set_deletions))
        .routes(routes!(health::healthz))
        .routes(routes!(health::readyz))
        .routes(routes!(health::metrics))
        .routes(routes!(health::openapi))
        .routes(routes!(health::modules))
        .split_for_parts()
}

/// Adds what every operation shares: the bearer scheme, and problems as errors.
pub fn document() -> OpenApi {
    let mut document = routes().1;
    let components = document.components.get_or_insert_default();
    components.schemas.extend(specs::schemas());
    components.add_security_scheme(
        "bearer",
        SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer)),
    );
    let problem = |description: &str| {
        let content = ContentBuilder::new()
            .schema(Some(Ref::from_schema_name("Problem")))
            .build();
        ResponseBuilder::new()
            .description(description)
            .content(problem::MEDIA_TYPE, content)
            .build()
            .into()
    };
    for item in document
        .paths
        .paths
        .iter_mut()
        .filter(|(path, _)| {
            path.starts_with("/v1/") || path.starts_with("/modules/") || *path == "/readyz"
        })
        .map(|(_, item)| item)
    {
        for operation in [
            &mut item.get,
            &mut item.post,
            &mut item.put,
            &mut item.delete,
        ]
        .into_iter()
        .flatten()
        {
            let responses = &mut operation.responses.responses;
            responses.insert(
                "4XX".into(),
                problem(
                    "Refused. `code` says why, and `detail` what to do. 429 means only: again.",
                ),
            );
            responses.insert(
                "503".into(),
                problem("Send it again after `Retry-After` seconds."),
            );
        }
    }
    document
}

pub fn router() -> Router<App> {
    routes().0
}
