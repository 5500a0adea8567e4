//! Exchanging a CI system's token, against an issuer on loopback.

use std::sync::{Arc, Mutex};

use axum::extract::State;
use axum::routing::get;
use axum::{Json, Router};
use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, EncodingKey, Header};

use crate::harness::*;

const RULES: &str = r#"
    audience = "ensured"
    [[issuers.ci.rules]]
    claims = { repository_owner = "acme", ref = "refs/heads/main", event_name = ["push", "workflow_dispatch"] }
    permissions = ["write"]
    consumers = ["{repository}/*"]
    resources = ["iam_role/*"]
    expires_in = "20m"
    [[issuers.ci.rules]]
    claims = { repository_owner = "acme" }
    permissions = ["read"]
    consumers = ["{repository}/*"]
    resources = ["*"]
"#;

#[derive(Clone, Default)]
pub struct Issuer {
    url: Arc<Mutex<String>>,
    published: Arc<Mutex<Vec<Jwk>>>,
    fetches: Arc<Mutex<usize>>,
}

fn new_key() -> EncodingKey {
    EncodingKey::from_ec_der(
        &rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)
            .unwrap()
            .serialize_der(),
    )
}

pub fn sign(key: &EncodingKey, algorithm: Algorithm, id: &str, claims: &Value) -> String {
    jsonwebtoken::encode(
        &Header {
            kid: Some(id.into()),
            ..Header::new(algorithm)
        },
        claims,
        key,
    )
    .unwrap()
}

impl Issuer {
    pub async fn start() -> Self {
        let discovery =
            async |State(issuer): State<Self>| Json(json!({"jwks_uri": issuer.url() + "/keys"}));
        let keys = async |State(issuer): State<Self>| {
            *issuer.fetches.lock().unwrap() += 1;
            Json(json!({"keys": *issuer.published.lock().unwrap()}))
        };
        let routes = Router::new()
            .route("/.well-known/openid-configuration", get(discovery))
            .route("/keys", get(keys));
        let issuer = Self::default();
        let url = serve(routes.with_state(issuer.clone())).await;
        *issuer.url.lock().unwrap() = url;
        issuer
    }

    pub fn url(&self) -> String {
        self.url.lock().unwrap().clone()
    }

    /// Publishes a new key in place of the earlier ones.
    pub fn rotate(&self, id: &str) -> EncodingKey {
        let key = new_key();
        let mut public = Jwk::from_encoding_key(&key, Algorithm::ES256).unwrap();
        public.common.key_id = Some(id.into());
        *self.published.lock().unwrap() = vec![public];
        key
    }

    pub fn claims(&self, more: Value) -> Value {
        let usual = json!({"iss": self.url(), "aud": "ensured", "exp": chrono::Utc::now().timestamp() + 600, "event_name": "push",
            "sub": "repo:acme/orders:ref:refs/heads/main", "repository": "acme/orders", "repository_owner": "acme", "ref": "refs/heads/main"});
        usual.and(more)
    }

    pub async fn trusted_by_a_registry(&self) -> World {
        World::with(
            &format!("[issuers.ci]\nurl = \"{}\"\n{RULES}", self.url()),
            &[],
        )
        .await
    }
}

async fn exchange(w: &World, oidc_token: &str) -> Reply {
    w.with_token(oidc_token)
        .post("/v1/tokens/exchange", &json!({}))
        .await
}

#[tokio::test]
async fn main_writes_as_its_own_consumers_and_a_pull_request_only_reads() {
    let issuer = Issuer::start().await;
    let (key, w) = (issuer.rotate("one"), issuer.trusted_by_a_registry().await);
    let token_for = |more| sign(&key, Algorithm::ES256, "one", &issuer.claims(more));
    let own = role("acme/orders/prod", json!({}));

    let pull = exchange(&w, &token_for(json!({"event_name": "pull_request_target"})))
        .await
        .ok();
    w.with_token(pull["token"].text())
        .plan(&own)
        .await
        .does("create");
    w.with_token(pull["token"].text())
        .ensure(&own)
        .await
        .refused(403, "forbidden");

    let mut piped = command(env!("CARGO_BIN_EXE_ensured"));
    piped.args(["token", "exchange", "--url", &w.url]);
    piped.stdin(std::fs::File::open(w.file("jwt", token_for(json!({})) + "\n")).unwrap());
    let main = w.with_token(run(piped).await.ok().stdout.trim());
    main.ensure(&role("acme/billing/prod", json!({})))
        .await
        .refused(403, "forbidden");
    main.ensure(&own).await.does("create");

    assert_eq!(
        w.items("/v1/events").await[0]["actor"],
        "ci:repo:acme/orders:ref:refs/heads/main"
    );
    assert_eq!(
        w.ground
            .db
            .count("tokens where expires_at < now() + interval '21 minutes'")
            .await,
        1
    );
    assert_eq!(*issuer.fetches.lock().unwrap(), 1);
}

#[tokio::test]
async fn forged_expired_and_misdirected_tokens_are_refused() {
    let (issuer, stranger) = (Issuer::start().await, Issuer::start().await);
    let (key, w) = (issuer.rotate("one"), issuer.trusted_by_a_registry().await);
    let signed = |more| sign(&key, Algorithm::ES256, "one", &issuer.claims(more));
    let (genuine, now) = (signed(json!({})), chrono::Utc::now().timestamp());
    let [head, body, signature] = genuine.split('.').collect::<Vec<_>>()[..] else {
        panic!()
    };
    let other_body = signed(json!({"repository": "acme/billing"}))
        .split('.')
        .nth(1)
        .unwrap()
        .to_owned();
    let header_without_algorithm = "eyJhbGciOiJub25lIiwia2lkIjoib25lIn0";

    for (token, words) in [
        (
            sign(
                &new_key(),
                Algorithm::ES256,
                "one",
                &issuer.claims(json!({})),
            ),
            "signature",
        ),
        (format!("{head}.{other_body}.{signature}"), "signature"),
        (format!("{header_without_algorithm}.{body}."), "algorithm"),
        (
            sign(
                &EncodingKey::from_secret(b"one").unwrap(),
                Algorithm::HS256,
                "one",
                &issuer.claims(json!({})),
            ),
            "algorithm",
        ),
        (signed(json!({"exp": now - 120})), "expired"),
        (signed(json!({"exp": null})), "exp"),
        (signed(json!({"nbf": now + 300})), "not valid yet"),
        (signed(json!({"aud": "sts.amazonaws.com"})), "audience"),
        (signed(json!({"aud": null})), "aud"),
        (
            sign(
                &stranger.rotate("one"),
                Algorithm::ES256,
                "one",
                &stranger.claims(json!({})),
            ),
            "not in the server's",
        ),
    ] {
        assert_mentions(
            &exchange(&w, &token).await.refused(401, "unauthenticated"),
            &[words],
        );
    }
    for claims in [
        json!({"repository_owner": "acme-evil"}),
        json!({"repository": "*"}),
        json!({"repository": null}),
    ] {
        exchange(&w, &signed(claims))
            .await
            .refused(403, "forbidden");
    }
    w.with_token(&genuine)
        .get("/v1/resources")
        .await
        .refused(401, "unauthenticated");

    assert_eq!(
        (
            w.ground.db.count("tokens").await,
            *stranger.fetches.lock().unwrap()
        ),
        (0, 0)
    );
}

#[tokio::test]
async fn follows_key_rotation() {
    let issuer = Issuer::start().await;
    let (old, w) = (issuer.rotate("old"), issuer.trusted_by_a_registry().await);
    let claims = issuer.claims(json!({}));
    exchange(&w, &sign(&old, Algorithm::ES256, "old", &claims))
        .await
        .ok();

    let new = issuer.rotate("new");

    exchange(&w, &sign(&new, Algorithm::ES256, "new", &claims))
        .await
        .ok();
    exchange(&w, &sign(&old, Algorithm::ES256, "old", &claims))
        .await
        .refused(401, "unauthenticated");
}

#[tokio::test]
async fn a_rule_that_any_user_of_a_shared_issuer_could_match_does_not_load() {
    let dir = scratch();
    let check = async |claims: &str| {
        let rule = |claims: &str| {
            format!(
                "[[issuers.ci.rules]]\nclaims = {{ {claims} }}\npermissions = 'read'\nconsumers = '*'\nresources = '*'\n"
            )
        };
        let issuer =
            "[issuers.ci]\nurl = 'https://token.actions.githubusercontent.com'\naudience = 'a'\n";
        let config = [issuer, &rule("repository_owner_id = 42"), &rule(claims)].concat();
        ensured(
            &["config", "check", &write_in(&dir, "ensured.toml", config)],
            &[],
        )
        .await
    };

    check("sub = 'repo:acme/*', ref = 'refs/heads/main'")
        .await
        .ok();
    for open in [
        "sub = 'repo:*'",
        "ref = 'refs/heads/main'",
        "repository = ['acme/*', '*/shop']",
    ] {
        let refused = check(open).await.exits(1);
        assert_mentions(&refused.stderr, &["line 9", "`repository_owner_id`"]);
    }
}
