//! The registry as the provider block configures it.

use std::io::Write;
use std::sync::Once;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use ensured_client::{Client, WAITS_FOR_AWS};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;

use crate::sign_in::{AwsIdentity, Method, SignIn, variable};
use crate::value::Object;
use crate::watcher;

/// Beyond the wait for AWS's work, the longest `wait`, and the repeats of a request.
const GIVE_UP_AFTER: Duration = WAITS_FOR_AWS.saturating_add(Duration::from_secs(1200));

/// How to reach it. It holds no secret.
#[derive(Clone, Serialize, Deserialize)]
pub struct Connection {
    url: String,
    authority: Option<String>,
    retries: usize,
    sign_in: Option<String>,
    audience: Option<String>,
}

pub struct Registry {
    /// `Null` if none is set.
    pub consumer: Value,
    pub labels: Map<String, Value>,
    /// Stands for this run of the tool.
    pub run: String,
    connection: Connection,
    watcher: Once,
    /// With the number of times that it has signed in.
    client: Mutex<(Client, usize)>,
    /// `None` with a token from the environment.
    sign_in: Option<SignIn>,
    stopping: CancellationToken,
}

impl Registry {
    pub fn new(
        config: &Object,
        aws: Option<AwsIdentity>,
        stopping: CancellationToken,
    ) -> Result<Self> {
        let setting = |name: &str, fallback: &str| config.text(name).or_else(|| variable(fallback));
        let connection = Connection {
            url: setting("url", "ENSURED_URL")
                .context("Set `url` in the provider block, or ENSURED_URL.")?,
            authority: match (config.text("ca_cert_pem"), variable("ENSURED_CA_CERT")) {
                (None, Some(path)) => Some(
                    std::fs::read_to_string(&path)
                        .with_context(|| format!("cannot read {path}"))?,
                ),
                (pem, _) => pem,
            },
            retries: match config.get("retries").filter(|retries| !retries.is_null()) {
                Some(typed) => serde_json::from_value(typed)
                    .ok()
                    .context("`retries` must be a whole number, at least 0.")?,
                None => 10,
            },
            sign_in: setting("sign_in", "ENSURED_SIGN_IN"),
            audience: config.text("audience"),
        };
        Ok(Self {
            consumer: setting("consumer", "ENSURED_CONSUMER").into(),
            labels: config
                .get("source_labels")
                .and_then(|labels| labels.as_object().cloned())
                .unwrap_or_default(),
            ..Self::connect(connection, aws, stopping)?
        })
    }

    pub fn connect(
        connection: Connection,
        aws: Option<AwsIdentity>,
        stopping: CancellationToken,
    ) -> Result<Self> {
        let authority = connection.authority.as_ref().map(String::as_bytes);
        let mut client = Client::new(
            &connection.url,
            variable("ENSURED_TOKEN").map(Into::into),
            authority,
        )?;
        client.retries = connection.retries;
        // The tool shows the time itself, and gives a provider no other voice meanwhile than its log.
        client.on_progress = |waited, doing| {
            if let Some(doing) = doing {
                let _ = writeln!(std::io::stderr(), "[INFO] {doing} ({}s)", waited.as_secs());
            }
        };
        let sign_in = SignIn {
            method: Method::read(connection.sign_in.as_deref(), aws)?,
            audience: connection
                .audience
                .clone()
                .unwrap_or_else(|| client.url.clone()),
        };
        Ok(Self {
            consumer: Value::Null,
            labels: Map::new(),
            run: uuid::Uuid::new_v4().to_string(),
            connection,
            watcher: Once::new(),
            sign_in: client.token.is_none().then_some(sign_in),
            client: Mutex::new((client, 0)),
            stopping,
        })
    }

    /// Sees to it that the registry hears when this run ends.
    pub fn watch_run(&self) {
        self.watcher
            .call_once(|| watcher::start(&self.run, &self.connection));
    }

    /// Signs in unless that has happened since `expired` was handed out.
    async fn signed_in(&self, expired: usize) -> Result<(Client, usize)> {
        let mut held = self.client.lock().await;
        if let Some(sign_in) = self.sign_in.as_ref().filter(|_| held.1 == expired) {
            held.0.token = Some(sign_in.token(&held.0).await?);
            held.1 += 1;
        }
        Ok(held.clone())
    }

    pub async fn call<T, F>(&self, route: impl Fn(Client) -> F) -> Result<T>
    where
        F: Future<Output = ensured_client::Result<T>>,
    {
        let answer = async {
            let (client, count) = self.signed_in(0).await?;
            match route(client).await {
                // An apply can outlast its token.
                Err(error) if error.status() == Some(401) && self.sign_in.is_some() => {
                    Ok(route(self.signed_in(count).await?.0).await?)
                }
                outcome => Ok(outcome?),
            }
        };
        match self
            .stopping
            .run_until_cancelled(tokio::time::timeout(GIVE_UP_AFTER, answer))
            .await
        {
            Some(answer) => answer.context("the registry did not answer in time")?,
            None => bail!("interrupted. What the registry has begun, it finishes. Apply again."),
        }
    }
}

/// The code of a refusal that repeating would not change.
pub fn refusal(error: &anyhow::Error) -> Option<&str> {
    match error.downcast_ref()? {
        ensured_client::Error::Refused(problem) if problem.status < 500 => Some(&problem.code),
        _ => None,
    }
}
