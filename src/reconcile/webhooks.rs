//! Sends what is queued for webhooks. Each has a sender of its own, so a slow receiver holds up nothing else.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::anyhow;
use base64::prelude::{BASE64_STANDARD, Engine};
use ensured_core::base::error::Result;
use hmac::{Hmac, KeyInit, Mac};
use reqwest::StatusCode;
use secrecy::{ExposeSecret, SecretSlice};
use sha2::Sha256;
use tokio::sync::Mutex;

use crate::service::{Delivery, Service};

pub const EVERY: Duration = Duration::from_secs(1);
const ANSWER_WITHIN: Duration = Duration::from_secs(10);
/// After this, another replica takes a message whose sender was killed.
const LEASE: Duration = Duration::from_secs(15);
const LONGEST_PAUSE: Duration = Duration::from_secs(300);

pub struct Senders {
    client: reqwest::Client,
    /// Each is locked while it sends or pauses.
    by_webhook: BTreeMap<String, Mutex<Sender>>,
}

struct Sender {
    keys: Vec<SecretSlice<u8>>,
    failures: u32,
    /// Its receiver has answered 410, which asks for no more.
    is_gone: bool,
}

fn pause_after(failures: u32) -> Duration {
    Duration::from_secs(2u64.saturating_pow(failures.saturating_sub(1))).min(LONGEST_PAUSE)
}

impl Senders {
    pub fn new(service: &Service) -> anyhow::Result<Self> {
        let mut by_webhook = BTreeMap::new();
        for (name, webhook) in &service.config.webhooks {
            let keys = webhook
                .keys()
                .map_err(|why| anyhow!("webhooks.{name}: {why}"))?;
            by_webhook.insert(
                name.clone(),
                Mutex::new(Sender {
                    keys,
                    failures: 0,
                    is_gone: false,
                }),
            );
        }
        // A redirect would lead to a host that nobody has configured.
        let client = reqwest::Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .timeout(ANSWER_WITHIN);
        Ok(Self {
            client: client.build()?,
            by_webhook,
        })
    }

    pub async fn send_due(self: Arc<Self>, service: Arc<Service>) -> Result<()> {
        for webhook in service.webhooks_due().await? {
            let (senders, service) = (self.clone(), service.clone());
            tokio::spawn(async move {
                let sending = service
                    .stopping
                    .run_until_cancelled(senders.drain(&service, &webhook));
                if let Some(Err(error)) = sending.await {
                    tracing::warn!(webhook, %error, "cannot work through the queue");
                }
            });
        }
        Ok(())
    }

    async fn drain(&self, service: &Service, webhook: &str) -> Result<()> {
        let Ok(mut sender) = self.by_webhook[webhook].try_lock() else {
            return Ok(());
        };
        while !sender.is_gone
            && let Some(delivery) = service.take_delivery(webhook, LEASE).await?
        {
            let answer = self.post(service, webhook, &sender.keys, &delivery).await;
            let cause = match answer {
                Ok(status) if status.is_success() => {
                    sender.failures = 0;
                    service.end_delivery(delivery.id).await?;
                    continue;
                }
                Ok(StatusCode::GONE) => {
                    sender.is_gone = true;
                    "Its receiver answered 410 Gone, so nothing more is sent until the service restarts.".to_owned()
                }
                Ok(status) => format!("Its receiver answered {status}."),
                Err(error) if error.is_timeout() => format!(
                    "Its receiver did not answer within {} seconds.",
                    ANSWER_WITHIN.as_secs()
                ),
                Err(error) => {
                    tracing::warn!(
                        webhook,
                        error = format!("{:#}", anyhow!(error.without_url())),
                        "cannot reach the receiver"
                    );
                    "Its receiver cannot be reached.".to_owned()
                }
            };
            // The message waits by its own failures, so that one which is always refused holds up no other.
            service
                .put_off_delivery(delivery.id, pause_after(delivery.attempts), &cause)
                .await?;
            sender.failures += 1;
            tokio::time::sleep(pause_after(sender.failures).min(LEASE)).await;
        }
        Ok(())
    }

    async fn post(
        &self,
        service: &Service,
        webhook: &str,
        keys: &[SecretSlice<u8>],
        delivery: &Delivery,
    ) -> reqwest::Result<StatusCode> {
        let webhook = &service.config.webhooks[webhook];
        let body = delivery
            .notice
            .body(webhook.format, service.settings.public_url.as_deref())
            .to_string();
        let (id, timestamp) = (delivery.id.to_string(), chrono::Utc::now().timestamp());
        let sign = |key: &SecretSlice<u8>| {
            let mac = Hmac::<Sha256>::new_from_slice(key.expose_secret())
                .expect("HMAC takes a key of any length");
            let signature = mac
                .chain_update(format!("{id}.{timestamp}.{body}"))
                .finalize()
                .into_bytes();
            format!("v1,{}", BASE64_STANDARD.encode(signature))
        };
        let mut request = self
            .client
            .post(webhook.url.clone())
            .header("webhook-id", &id)
            .header("webhook-timestamp", timestamp);
        if !keys.is_empty() {
            request = request.header(
                "webhook-signature",
                Vec::from_iter(keys.iter().map(sign)).join(" "),
            );
        }
        Ok(request
            .header("content-type", "application/json")
            .body(body)
            .send()
            .await?
            .status())
    }
}
