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

in_both!(
    a_plan_saved_with_a_read_token_is_applied_with_a_write_token,
    it_signs_in_with_a_ci_systems_token_or_an_aws_identity
);
