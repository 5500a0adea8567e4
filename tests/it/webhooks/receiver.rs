//! A webhook's receiver on loopback, which can be told to fail or to hang.

use std::sync::atomic::{AtomicU16, Ordering};
use std::sync::{Arc, Mutex};

use axum::http::{HeaderMap, StatusCode};
use base64::prelude::{BASE64_STANDARD, Engine};

use crate::harness::*;

/// In place of a status.
pub const HANG: u16 = 0;

const VERIFY: &str = "
import json, sys
from standardwebhooks import Webhook, WebhookVerificationError
def holds(message):
    try:
        Webhook(sys.argv[1]).verify(message['body'], message['headers'])
    except WebhookVerificationError:
        return False
    return True
print(json.dumps([holds(message) for message in json.load(open(sys.argv[2]))]))";

pub fn secret(seed: u8) -> String {
    format!("whsec_{}", BASE64_STANDARD.encode([seed; 32]))
}

#[derive(Clone)]
pub struct Receiver {
    pub url: String,
    status: Arc<AtomicU16>,
    /// Each with its `headers`, its `body` and the `status` that it got.
    attempts: Arc<Mutex<Vec<Value>>>,
    dir: Arc<tempfile::TempDir>,
}

impl Receiver {
    pub async fn start() -> Self {
        let mut receiver = Self {
            url: String::new(),
            status: Arc::new(200.into()),
            attempts: Arc::default(),
            dir: scratch().into(),
        };
        let own = receiver.clone();
        let take = async move |headers: HeaderMap, body: String| {
            let status = own.status.load(Ordering::SeqCst);
            let headers = Value::from_iter(
                headers
                    .iter()
                    .map(|(name, value)| (name.as_str(), value.to_str().unwrap())),
            );
            own.attempts
                .lock()
                .unwrap()
                .push(json!({"headers": headers, "body": body, "status": status}));
            if status == HANG {
                std::future::pending::<()>().await;
            }
            (
                StatusCode::from_u16(status).unwrap(),
                [("location", "/elsewhere")],
            )
        };
        receiver.url =
            serve(axum::Router::new().route("/hook/private-path", axum::routing::post(take))).await
                + "/hook/private-path";
        receiver
    }

    /// Its table in the configuration file. It signs with two keys.
    pub fn table(&self, name: &str, more: &str) -> String {
        let file = write_in(
            &self.dir,
            "secret",
            format!("{}\n{}\n", secret(1), secret(2)),
        );
        format!(
            "[webhooks.{name}]\nurl = {:?}\nsecret_file = {file:?}\n{more}\n",
            self.url
        )
    }

    pub fn answers(&self, status: u16) {
        self.status.store(status, Ordering::SeqCst);
    }

    pub fn attempts(&self) -> Vec<Value> {
        self.attempts.lock().unwrap().clone()
    }

    pub async fn is_tried(&self, status: u16) {
        eventually("an attempt", async || {
            self.attempts()
                .iter()
                .any(|it| it["status"] == status)
                .then_some(())
        })
        .await
    }

    /// The bodies that it has taken.
    pub fn taken(&self) -> Value {
        let taken = self.attempts().into_iter().filter(|it| it["status"] == 200);
        taken
            .map(|it| it["body"].text().parse::<Value>().unwrap())
            .collect()
    }

    /// What the `standardwebhooks` library says of each of `messages`.
    pub async fn verified(&self, secret: &str, messages: &[Value]) -> Vec<bool> {
        let mut python = command(python_with("standardwebhooks"));
        python.args([
            "-c",
            VERIFY,
            secret,
            &write_in(&self.dir, "messages", json!(messages).to_string()),
        ]);
        serde_json::from_str(&run(python).await.ok().stdout).unwrap()
    }
}
