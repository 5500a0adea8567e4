//! Sending a request, with retries for "again" and a sign of life on long ones.

use std::time::{Duration, Instant};

use backon::{ExponentialBuilder, Retryable};
use reqwest::{Method, RequestBuilder, Response};
use secrecy::{ExposeSecret, SecretString};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::wire::Page;
use crate::{Error, Result};

const PROGRESS_EVERY: Duration = Duration::from_secs(10);
/// How long a request is sent again while AWS is at work.
pub const WAITS_FOR_AWS: Duration = Duration::from_secs(3600);
const ASK_EVERY: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct Client {
    pub url: String,
    pub token: Option<SecretString>,
    /// Told how long a request has been waiting, and for what work of AWS, if any.
    pub on_progress: fn(Duration, Option<&str>),
    /// How often a request is repeated while the answer is "again".
    pub retries: usize,
    http: reqwest::Client,
}

impl Client {
    /// `authority` is the PEM certificate to trust in place of the system's.
    pub fn new(url: &str, token: Option<SecretString>, authority: Option<&[u8]>) -> Result<Self> {
        let url = url.trim().trim_end_matches('/').to_owned();
        if !reqwest::Url::parse(&url).is_ok_and(|url| matches!(url.scheme(), "http" | "https")) {
            return Err(Error::BadUrl(url));
        }
        let mut http = reqwest::Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(Duration::from_secs(10));
        if let Some(pem) = authority {
            http = http
                .tls_certs_only(reqwest::Certificate::from_pem_bundle(pem).map_err(Error::Tls)?);
        }
        Ok(Self {
            url,
            token,
            on_progress: |_, _| {},
            retries: 4,
            http: http.build().map_err(Error::Tls)?,
        })
    }

    /// A `POST` sends `input` as its body. Other methods send it as the query, without its nulls.
    pub(crate) async fn send(
        &self,
        method: Method,
        path: &str,
        input: impl Serialize,
    ) -> Result<Response> {
        let token = self.token.as_ref().ok_or(Error::NoToken)?;
        let input = json!(input);
        let members = input.as_object().into_iter().flatten();
        let query: Vec<_> = members.filter(|(_, value)| !value.is_null()).collect();
        let attempt = || {
            let request = self
                .http
                .request(method.clone(), format!("{}{path}", self.url));
            let request = match method {
                Method::POST => request.json(&input),
                _ => request.query(&query),
            };
            self.send_once(request.bearer_auth(token.expose_secret()))
        };
        let pauses = ExponentialBuilder::new()
            .with_min_delay(Duration::from_millis(250))
            .with_max_delay(Duration::from_secs(4))
            .with_max_times(self.retries);
        let is_passing = |error: &Error| error.is_transient() && error.under_way().is_none();
        let (started, mut told) = (Instant::now(), None::<(Instant, String)>);
        loop {
            let mut answer = std::pin::pin!(attempt.retry(pauses).when(is_passing));
            let answer = loop {
                match tokio::time::timeout(PROGRESS_EVERY, &mut answer).await {
                    Ok(answer) => break answer,
                    Err(_) => (self.on_progress)(started.elapsed(), None),
                }
            };
            let doing = answer.as_ref().err().and_then(Error::under_way);
            let Some(doing) = doing.filter(|_| started.elapsed() < WAITS_FOR_AWS) else {
                return answer;
            };
            if (told.as_ref())
                .is_none_or(|(at, last)| last != doing || at.elapsed() >= PROGRESS_EVERY)
            {
                (self.on_progress)(started.elapsed(), Some(doing));
                told = Some((Instant::now(), doing.to_owned()));
            }
            tokio::time::sleep(ASK_EVERY).await;
        }
    }

    async fn send_once(&self, request: RequestBuilder) -> Result<Response> {
        let response = request.send().await.map_err(|error| {
            let first: &dyn std::error::Error = &error;
            let causes = std::iter::successors(Some(first), |&cause| cause.source());
            Error::Unreachable {
                url: self.url.clone(),
                cause: causes.last().unwrap_or(first).to_string(),
            }
        })?;
        if response.status() == 200 {
            return Ok(response);
        }
        Err(Error::Refused(self.read(response).await?))
    }

    async fn read<T: DeserializeOwned>(&self, response: Response) -> Result<T> {
        let status = response.status().as_u16();
        response.json().await.map_err(|_| Error::NotTheRegistry {
            url: self.url.clone(),
            status,
        })
    }

    pub(crate) async fn call<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        input: impl Serialize,
    ) -> Result<T> {
        self.read(self.send(method, path, input).await?).await
    }

    /// Follows the pages, up to `most` items.
    pub(crate) async fn list<T: DeserializeOwned>(
        &self,
        path: &str,
        query: impl Serialize,
        most: usize,
    ) -> Result<Vec<T>> {
        let mut query = json!(query);
        let mut items = Vec::new();
        while items.len() < most {
            query["limit"] = (most - items.len()).min(1000).into();
            let page: Page<T> = self.call(Method::GET, path, &query).await?;
            items.extend(page.items);
            let Some(cursor) = page.next_cursor else {
                break;
            };
            query["cursor"] = cursor.into();
        }
        Ok(items)
    }
}
