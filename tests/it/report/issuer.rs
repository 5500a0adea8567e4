//! oidc-provider-mock, which is Authlib's server, behind a relay that adds the check of PKCE which it lacks.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use axum::http::{HeaderMap, Method, StatusCode, Uri};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use sha2::{Digest, Sha256};

use super::*;

#[derive(Default)]
pub struct Relay {
    /// Sends the issuer another nonce than the registry's.
    pub swaps_nonce: bool,
    /// Answers a used code as it did the first time, as a careless issuer would.
    pub takes_codes_again: bool,
    /// What `userinfo` answers in place of the issuer's. `null` is a failure.
    pub profile: Option<Value>,
    challenges: HashMap<String, String>,
    tokens: HashMap<String, String>,
}

pub struct Issuer {
    pub url: String,
    pub relay: Arc<Mutex<Relay>>,
    dir: tempfile::TempDir,
    _server: Daemon,
}

pub fn parameter(form: &str, name: &str) -> String {
    let mut all =
        url::form_urlencoded::parse(form.split_once('?').map_or(form, |it| it.1).as_bytes());
    all.find(|(known, _)| known == name)
        .unwrap_or_default()
        .1
        .into_owned()
}

async fn pass_on(
    relay: &Mutex<Relay>,
    port: u16,
    (method, uri, mut headers, body): (Method, Uri, HeaderMap, String),
) -> (StatusCode, HeaderMap, String) {
    let (mut target, code) = (uri.to_string(), parameter(&body, "code"));
    {
        let relay = relay.lock().unwrap();
        if relay.swaps_nonce {
            target = target.replace("nonce=", "nonce=other");
        }
        let json = || {
            HeaderMap::from_iter([(
                "content-type".parse().unwrap(),
                "application/json".parse().unwrap(),
            )])
        };
        let proven =
            BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(parameter(&body, "code_verifier")));
        if uri.path() == "/oauth2/token" && relay.challenges.get(&code) != Some(&proven) {
            return (
                StatusCode::BAD_REQUEST,
                json(),
                json!({"error": "invalid_grant", "error_description": "PKCE"}).to_string(),
            );
        }
        match relay.profile.as_ref().filter(|_| uri.path() == "/userinfo") {
            Some(Value::Null) => return (StatusCode::BAD_GATEWAY, json(), String::new()),
            Some(profile) => return (StatusCode::OK, json(), profile.to_string()),
            None => {}
        }
        if let Some(earlier) = relay.tokens.get(&code).filter(|_| relay.takes_codes_again) {
            return (StatusCode::OK, json(), earlier.clone());
        }
    }
    headers.remove("accept-encoding");
    let request = Api::new(&format!("http://127.0.0.1:{port}"), "").bare(method, &target);
    let reply = Reply::to(request.headers(headers).body(body)).await;
    let mut relay = relay.lock().unwrap();
    if let Some(back) = reply.headers.get("location") {
        relay.challenges.insert(
            parameter(back.to_str().unwrap(), "code"),
            parameter(&target, "code_challenge"),
        );
    } else if uri.path() == "/oauth2/token" {
        relay.tokens.entry(code).or_insert(reply.text.clone());
    }
    (
        StatusCode::from_u16(reply.status).unwrap(),
        reply.headers,
        reply.text,
    )
}

impl Issuer {
    /// Each of `people` is one person's claims.
    pub async fn start(people: &[Value]) -> Self {
        let (port, dir, relay) = (free_port(), scratch(), Arc::<Mutex<Relay>>::default());
        let mut arguments = [
            &python_with("oidc-provider-mock"),
            "-m",
            "oidc_provider_mock",
            "--port",
            &port.to_string(),
        ]
        .map(str::to_owned)
        .to_vec();
        arguments.extend(
            people
                .iter()
                .map(|claims| format!("--user-claims={claims}")),
        );
        let log = dir.path().join("log");
        let server = Daemon::start(
            command("sh"),
            &Vec::from_iter(arguments.iter().map(String::as_str)),
            "TERM",
            &log,
            None,
        );
        let shared = relay.clone();
        let relaying = async move |method: Method, uri: Uri, headers: HeaderMap, body: String| {
            pass_on(&shared, port, (method, uri, headers, body)).await
        };
        Self {
            url: serve(axum::Router::new().fallback(relaying)).await,
            relay,
            _server: server.await_port(port, &log),
            dir,
        }
    }

    /// `[sign_in]`, to which the caller adds rules.
    pub fn table(&self) -> String {
        let secret = write_in(&self.dir, "secret", "the-client-secret\n");
        format!(
            "[sign_in]\nurl = {:?}\nclient_id = 'ensured'\nclient_secret_file = {secret:?}\nscopes = 'profile groups'\n",
            self.url
        )
    }
}
