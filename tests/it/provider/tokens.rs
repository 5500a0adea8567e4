//! Where the provider's token comes from, and where it never goes.

use axum::http::{HeaderMap, Uri};
use jsonwebtoken::Algorithm;

use super::*;
use crate::oidc::{Issuer, sign};

async fn a_plan_saved_with_a_read_token_is_applied_with_a_write_token(program: &'static str) {
    let w = World::new().await;
    let (read, write) = (
        w.grant("read", "a", "*").await.token,
        w.grant("write", "a", "*").await.token,
    );
    let tf = Terraform::with_provider(&w, program, "a", &role_block("it", "")).await;
    // Only the modules need these variables, and a plan file holds every variable.
    std::fs::remove_file(tf.dir.join("registry.tf")).unwrap();
    assert_mentions(
        &tf.clone()
            .with_token(&read)
            .run("plan -out=plan")
            .await
            .ok()
            .said(),
        &["cannot_apply"],
    );
    tf.clone().with_token(&write).run("apply plan").await.ok();
    assert_eq!(w.dependents().await, ["a"]);

    let mut plan = zip::ZipArchive::new(std::fs::File::open(tf.dir.join("plan")).unwrap()).unwrap();
    let mut stored = std::fs::read(tf.state_file()).unwrap();
    for index in 0..plan.len() {
        std::io::copy(&mut plan.by_index(index).unwrap(), &mut stored).unwrap();
    }
    let stored = String::from_utf8_lossy(&stored);
    assert!(
        stored.contains("ensured_iam_role") && !stored.contains(&read) && !stored.contains(&write)
    );
}

async fn it_signs_in_with_a_ci_systems_token_or_an_aws_identity(program: &'static str) {
    let issuer = Issuer::start().await;
    let (key, w) = (issuer.rotate("one"), issuer.trusted_by_a_registry().await);
    let proof = sign(&key, Algorithm::ES256, "one", &issuer.claims(json!({})));
    let main = |number: usize| {
        role_block("it", &format!("description = \"{number}\""))
            + "provider \"ensured\" {\nconsumer = \"acme/orders/prod\"\naudience = \"ensured\"\n}"
    };
    let tf = Terraform::with_provider(&w, program, "a", &main(0))
        .await
        .with("ENSURED_TOKEN", "");
    assert_mentions(
        &tf.plan().await.exits(1).said(),
        &["Set ENSURED_TOKEN", "id-token: write"],
    );

    let answer = json!({"value": proof});
    let github = axum::routing::get(async move |headers: HeaderMap, uri: Uri| {
        assert_eq!(
            (
                uri.query().unwrap(),
                headers["authorization"].to_str().unwrap()
            ),
            ("api-version=2&audience=ensured", "Bearer job")
        );
        axum::Json(answer)
    });
    let github = serve(axum::Router::new().route("/token", github)).await + "/token?api-version=2";
    let of_sts = format!(
        "<GetWebIdentityTokenResponse><GetWebIdentityTokenResult><WebIdentityToken>{proof}</WebIdentityToken></GetWebIdentityTokenResult></GetWebIdentityTokenResponse>"
    );
    w.aws
        .always("GetWebIdentityToken", Effect::Answer((200, of_sts)));
    let ways = [
        tf.clone()
            .with("ACTIONS_ID_TOKEN_REQUEST_URL", &github)
            .with("ACTIONS_ID_TOKEN_REQUEST_TOKEN", "job"),
        tf.clone().with("ENSURED_OIDC_TOKEN", &proof),
        tf.clone()
            .with("TFC_WORKLOAD_IDENTITY_TOKEN_ENSURED", &proof),
        tf.clone().with("ENSURED_SIGN_IN", "aws"),
    ];
    for (number, tf) in ways.iter().enumerate() {
        assert_eq!(w.aws.count("GetWebIdentityToken"), 0);
        tf.write(&main(number));
        tf.apply().await.ok();
        assert_eq!(
            w.aws.role("shared").await["description"],
            number.to_string()
        );
    }
    let asked = w
        .aws
        .calls()
        .into_iter()
        .find(|call| call.action == "GetWebIdentityToken")
        .unwrap();
    assert_mentions(
        &asked.body,
        &["Audience.member.1=ensured", "SigningAlgorithm=RS256"],
    );
}

async fn it_signs_in_again_when_its_token_ends_and_waits_out_a_429(program: &'static str) {
    let issuer = Issuer::start().await;
    let (key, w) = (issuer.rotate("one"), issuer.trusted_by_a_registry().await);
    let proof = sign(&key, Algorithm::ES256, "one", &issuer.claims(json!({})));
    let seen = std::sync::Arc::new(std::sync::Mutex::new(Vec::new()));
    let (api, noted) = (w.server.api.clone(), seen.clone());
    let relay = async move |method, uri: Uri, headers: HeaderMap, body: String| {
        let token = headers["authorization"]
            .to_str()
            .unwrap()
            .replace("Bearer ", "");
        let attempt = {
            let mut seen = noted.lock().unwrap();
            seen.extend((uri.path() == "/v1/ensure").then(|| token.clone()));
            seen.len()
        };
        let reply = match (uri.path(), attempt) {
            ("/v1/ensure", 1) => {
                api.with_token("expired")
                    .send(method, uri.path(), body)
                    .await
            }
            ("/v1/ensure", 2) => Reply {
                status: 429,
                ..Reply::default()
            },
            _ => {
                api.with_token(&token)
                    .send(method, &uri.to_string(), body)
                    .await
            }
        };
        (
            axum::http::StatusCode::from_u16(reply.status).unwrap(),
            reply.text,
        )
    };
    let main = role_block("it", "consumer = \"acme/orders/prod\"");
    let tf = Terraform::with_provider(&w, program, "a", &main)
        .await
        .with(
            "ENSURED_URL",
            &serve(axum::Router::new().fallback(relay)).await,
        )
        .with("ENSURED_TOKEN", "")
        .with("ENSURED_OIDC_TOKEN", &proof);
    tf.apply().await.ok();
    assert_eq!(w.dependents().await, ["acme/orders/prod"]);
    let tokens = seen.lock().unwrap();
    assert!(tokens.len() == 3 && tokens[0] != tokens[1] && tokens[1] == tokens[2]);
}

in_both!(
    it_signs_in_again_when_its_token_ends_and_waits_out_a_429,
    a_plan_saved_with_a_read_token_is_applied_with_a_write_token,
    it_signs_in_with_a_ci_systems_token_or_an_aws_identity
);
