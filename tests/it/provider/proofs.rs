//! What someone can do with all that a module's state holds.

use chrono::{TimeDelta, Utc};
use reqwest::Method;
use sha2::{Digest, Sha256};

use super::*;
use crate::terraform::role_module;

#[derive(Clone)]
struct Stored {
    method: Method,
    target: String,
    body: String,
    header: String,
}

impl Stored {
    /// The steps `arn`, `ensure` and `plan`.
    fn all_in(tf: &Terraform, w: &World) -> [Self; 3] {
        let state: Value = std::fs::read_to_string(tf.state_file())
            .unwrap()
            .parse()
            .unwrap();
        ["arn", "ensure", "plan"].map(|name| {
            let step = state["resources"]
                .list()
                .iter()
                .find(|it| it["name"] == name)
                .unwrap();
            let stored = &step["instances"][0]["attributes"];
            Self {
                method: stored["method"].as_str().unwrap_or("GET").parse().unwrap(),
                target: stored["url"].text().replace(&w.url, ""),
                body: stored["request_body"]
                    .as_str()
                    .unwrap_or_default()
                    .to_owned(),
                header: stored["request_headers"]["Authorization"].text().to_owned(),
            }
        })
    }

    async fn send(&self, w: &World) -> Reply {
        let request = w
            .bare(self.method.clone(), &self.target)
            .body(self.body.clone());
        Reply::to(request.header("authorization", &self.header)).await
    }

    async fn is_refused(&self, w: &World) -> String {
        self.send(w).await.refused(401, "unauthenticated")
    }

    fn with(&self, from: &str, to: &str) -> Self {
        let [target, body, header] =
            [&self.target, &self.body, &self.header].map(|it| it.replace(from, to));
        assert!([&target, &body, &header] != [&self.target, &self.body, &self.header]);
        Self {
            method: self.method.clone(),
            target,
            body,
            header,
        }
    }
}

/// A proof has the time of its plan to the second.
async fn next_second() {
    let now = Utc::now().timestamp();
    eventually("the next second", async || {
        (Utc::now().timestamp() > now).then_some(())
    })
    .await;
}

async fn a_state_opens_no_other_route_or_resource_and_no_older_spec(program: &'static str) {
    for is_admin in [true, false] {
        let w = World::new().await;
        let token = if is_admin {
            w.token.clone()
        } else {
            w.team("a").await.token
        };
        let granting = |action| {
            role_module(
                "a",
                &format!(
                    "inline_policies = {{ p = {:?} }}",
                    allowing(action).to_string()
                ),
            )
        };
        let tf = Terraform::new(&w, program, "a", &granting("s3:*"))
            .await
            .with_token(&token);
        tf.apply().await.ok();
        let state = std::fs::read_to_string(tf.state_file()).unwrap();
        for secret in [
            token.trim_start_matches("ensured_"),
            &hex::encode(Sha256::digest(&token)),
        ] {
            assert!(!state.contains(secret));
        }
        let first = Stored::all_in(&tf, &w);
        let [arn, ensure, plan] = &first;
        ensure.send(&w).await.does("none");

        let document = w.get("/openapi.json").await.ok();
        for (path, methods) in document["paths"]
            .as_object()
            .unwrap()
            .iter()
            .filter(|it| it.0.starts_with("/v1/"))
        {
            for method in methods.as_object().unwrap().keys() {
                let target = path.replace("{id}", &uuid::Uuid::nil().to_string());
                for stored in first.iter().filter(|it| it.target != target) {
                    let method = method.to_uppercase().parse().unwrap();
                    Stored {
                        method,
                        target: target.clone(),
                        ..stored.clone()
                    }
                    .is_refused(&w)
                    .await;
                }
            }
        }
        for stored in &first {
            stored.with("shared", "another").is_refused(&w).await;
            let time = stored.header.split(' ').nth(2).unwrap();
            stored
                .with(time, "2099-01-01T00:00:00Z")
                .is_refused(&w)
                .await;
            for word in stored.header.split(' ') {
                w.with_token(word)
                    .get("/v1/resources")
                    .await
                    .refused(401, "unauthenticated");
            }
        }
        ensure.with("s3:*", "*").is_refused(&w).await;
        ensure
            .with("\"consumer\":\"a\"", "\"consumer\":\"b\"")
            .is_refused(&w)
            .await;
        arn.send(&w).await.ok();

        next_second().await;
        tf.write(&granting("s3:GetObject"));
        tf.apply().await.ok();
        for stored in [ensure, plan] {
            assert_mentions(&stored.is_refused(&w).await, &["since this plan was made"]);
        }
        let [_, ensure, plan] = Stored::all_in(&tf, &w);
        next_second().await;
        tf.destroy().await.ok();
        for stored in [ensure, plan] {
            stored.is_refused(&w).await;
        }
        assert_eq!(w.dependents().await, NONE);
        tf.apply().await.ok();
    }
}

#[tokio::test]
async fn the_proof_of_an_ensure_that_failed_ends_with_the_destroy() {
    let w = World::new().await;
    let tf = Terraform::new(&w, "terraform", "a", &role_module("a", "")).await;
    w.aws.next(
        1,
        "CreateRole",
        Effect::Fail(403, "AccessDenied", "Not authorized"),
    );
    tf.apply().await.exits(1);
    assert_eq!(w.ground.db.count("proofs where spent_at is null").await, 1);
    tf.destroy().await.ok();
    assert_eq!(w.ground.db.count("proofs where spent_at is null").await, 0);
}

in_both!(a_state_opens_no_other_route_or_resource_and_no_older_spec);

#[tokio::test]
async fn a_proof_needs_the_secret_and_ends_with_its_week_or_its_token() {
    let w = World::new().await;
    let (token, target) = (w.team("a").await.token, "/v1/arn?kind=iam_role&name=shared");
    let sha256 = |text: &str| hex::encode(Sha256::digest(text));
    let proof = |secret: &str, age: TimeDelta| {
        let time = (Utc::now() - age).format("%Y-%m-%dT%H:%M:%SZ");
        let request = sha256(&format!("{time} {target} {}", sha256("")));
        let mask = sha256(&format!("{} {request}", sha256(&token)));
        let [mut sum, secret] =
            [&*mask, secret].map(|it| hex::decode(format!("{it:0>66}")).unwrap());
        let mut carry = false;
        for (byte, added) in sum.iter_mut().zip(secret).rev() {
            (*byte, carry) = byte.carrying_add(added, carry);
        }
        let header = format!(
            "Proof {} {time} {}",
            sha256(&sha256(&token)),
            hex::encode(sum)
        );
        Stored {
            method: Method::GET,
            target: target.to_owned(),
            body: String::new(),
            header,
        }
    };
    let secret = token.trim_start_matches("ensured_");

    proof(secret, TimeDelta::days(6)).send(&w).await.ok();
    assert_mentions(
        &proof(secret, TimeDelta::days(8)).is_refused(&w).await,
        &["Plan again"],
    );
    assert_mentions(
        &proof(secret, TimeDelta::hours(-1)).is_refused(&w).await,
        &["clock"],
    );
    // All that a dump of the database has is the hash.
    for guess in ["0", &sha256(&token), &sha256(&token)[..48]] {
        proof(guess, TimeDelta::zero()).is_refused(&w).await;
    }
    w.cli(&["token", "revoke", "a"]).await.ok();
    assert_mentions(
        &proof(secret, TimeDelta::zero()).is_refused(&w).await,
        &["revoked"],
    );
}
