//! Errors as pages with a way on, and the headers that keep every page inert and private.

use askama::Template;
use axum::extract::{Request, State};
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::frame::Frame;
use super::here::Here;
use super::{render, show, sign_in};
use crate::web::{self, App, Refusal};

const POLICY: &str = "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

#[derive(Template)]
#[template(path = "problem.html")]
struct ProblemPage {
    frame: Frame,
    title: &'static str,
    detail: String,
    ways_on: Vec<(String, Here)>,
}

pub async fn as_pages(State(app): State<App>, request: Request, next: Next) -> Response {
    let here = match request.uri().path().rsplit_once('/') {
        // A form's own address is no page. The one above it has the form.
        Some((page, _)) if request.method() == Method::POST && !page.is_empty() => Here::at(page),
        _ => Here::of(request.uri()),
    };
    as_page(&app, &here, next.run(request).await)
}

/// An address that no route has. A browser gets a page, and a program a problem.
pub async fn stray(State(app): State<App>, request: Request) -> Response {
    let response = web::no_route(request.uri()).into_response();
    let accepted = request
        .headers()
        .get(header::ACCEPT)
        .and_then(|types| types.to_str().ok());
    match accepted.is_some_and(|types| types.contains("text/html"))
        && !request.uri().path().starts_with("/v1/")
    {
        true => as_page(&app, &Here::of(request.uri()), response),
        false => response,
    }
}

fn ways_on(here: &Here, status: StatusCode) -> Vec<(String, Here)> {
    let named = ["name", "consumer", "waits_on"]
        .map(|name| here.get(name))
        .into_iter()
        .find(|name| !name.is_empty());
    let mut ways = Vec::new();
    match here.path.as_str() {
        _ if status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS => {
            ways.push(("Try again".into(), here.clone()))
        }
        "/consumers" | "/findings" | "/behind" | "/graph" | "/order" | "/history" => {
            ways.push(("Show this page with no filter".into(), Here::at(&here.path)));
        }
        "/approvals" => ways.push(("Show the requests that wait".into(), Here::at(&here.path))),
        _ => {}
    }
    ways.extend(named.map(|name| (format!("Search for {name}"), Here::at("/").with("q", name))));
    ways.push(("Go to the overview".into(), Here::at("/")));
    ways
}

fn as_page(app: &App, here: &Here, response: Response) -> Response {
    let (mut parts, mut body) = response.into_parts();
    if let Some(Refusal(error)) = parts.extensions.get::<Refusal>().cloned() {
        if parts.status == StatusCode::UNPROCESSABLE_ENTITY {
            parts.status = StatusCode::BAD_REQUEST;
        }
        let page = match parts.status {
            StatusCode::UNAUTHORIZED => {
                let wanted = parts
                    .extensions
                    .get::<sign_in::Wanted>()
                    .map_or_else(|| here.to_string(), |wanted| wanted.0.clone());
                sign_in::form(app, &wanted, error.detail)
            }
            status => render(ProblemPage {
                frame: Frame::outside(""),
                title: match status {
                    StatusCode::BAD_REQUEST => "That cannot be done as asked",
                    StatusCode::NOT_FOUND => "Not found",
                    _ => status.canonical_reason().unwrap_or_default(),
                },
                detail: error.detail,
                ways_on: ways_on(here, status),
            }),
        };
        let (page_parts, page_body) = page.into_response().into_parts();
        parts.headers.remove(header::CONTENT_LENGTH);
        parts.headers.extend(page_parts.headers);
        body = page_body;
    }
    let headers = [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "no-referrer"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    parts
        .headers
        .extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    Response::from_parts(parts, body)
}
