//! A client for the registry.

use std::sync::LazyLock;
use std::time::Duration;

use reqwest::header::HeaderMap;
use reqwest::{Client, Method};

use super::{JsonExt, Ran, Value, ensured, json};

/// Without a pool, as a connection belongs to the runtime of the test that opened it.
pub static HTTP: LazyLock<Client> = LazyLock::new(|| {
    let client = Client::builder()
        .pool_max_idle_per_host(0)
        .no_proxy()
        .redirect(reqwest::redirect::Policy::none());
    client.timeout(Duration::from_secs(150)).build().unwrap()
});

#[derive(Clone)]
pub struct Api {
    pub url: String,
    pub token: String,
}

/// The status is 0 when no answer came.
#[derive(Debug, Default)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
    pub body: Value,
}

impl Reply {
    pub async fn to(request: reqwest::RequestBuilder) -> Self {
        let Ok(response) = request.send().await else {
            return Self::default();
        };
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let text = response.text().await.unwrap_or_default();
        Self {
            status,
            headers,
            body: serde_json::from_str(&text).unwrap_or_default(),
            text,
        }
    }

    #[track_caller]
    pub fn ok(self) -> Value {
        assert_eq!(self.status, 200, "{}", self.text);
        self.body
    }

    #[track_caller]
    pub fn does(self, action: &str) -> Value {
        let answer = self.ok();
        assert_eq!(answer["action"], action, "{answer}");
        answer
    }

    /// Gives the problem's `detail`.
    #[track_caller]
    pub fn refused(self, status: u16, code: &str) -> String {
        assert_eq!(
            (self.status, self.body["code"].as_str()),
            (status, Some(code)),
            "{}",
            self.text
        );
        assert_eq!(self.headers["content-type"], "application/problem+json");
        assert_eq!(
            self.headers.contains_key("retry-after"),
            matches!(status, 429 | 503)
        );
        self.body["detail"].text().to_owned()
    }
}

impl Api {
    pub fn new(url: &str, token: &str) -> Self {
        Self {
            url: url.to_owned(),
            token: token.to_owned(),
        }
    }

    pub fn with_token(&self, token: &str) -> Self {
        Self::new(&self.url, token)
    }

    /// With no token.
    pub fn bare(&self, method: Method, path: &str) -> reqwest::RequestBuilder {
        HTTP.request(method, format!("{}{path}", self.url))
    }

    pub async fn send(&self, method: Method, path: &str, body: String) -> Reply {
        Reply::to(self.bare(method, path).bearer_auth(&self.token).body(body)).await
    }

    pub async fn get(&self, path: &str) -> Reply {
        self.send(Method::GET, path, String::new()).await
    }

    pub async fn post(&self, path: &str, body: &Value) -> Reply {
        self.send(Method::POST, path, body.to_string()).await
    }

    pub async fn items(&self, path: &str) -> Value {
        self.get(path).await.ok()["items"].take()
    }

    pub async fn ensure(&self, request: &Value) -> Reply {
        self.post("/v1/ensure", request).await
    }

    /// With the modules' retries of a 503.
    pub async fn ensure_as_modules_do(&self, request: &Value) -> Reply {
        for _ in 0..5 {
            let reply = self.ensure(request).await;
            if reply.status != 503 {
                return reply;
            }
        }
        self.ensure(request).await
    }

    pub async fn plan(&self, request: &Value) -> Reply {
        self.post("/v1/plan", request).await
    }

    /// Plans after a fresh look at the cloud.
    pub async fn replan(&self, request: &Value) -> Reply {
        self.plan(&request.clone().and(json!({"refresh": true})))
            .await
    }

    /// Releases what `request` ensured.
    pub async fn release(&self, request: &Value) -> Reply {
        let mut body = request.clone();
        let named = [
            "consumer", "kind", "name", "account", "region", "via", "holder",
        ];
        body.as_object_mut()
            .unwrap()
            .retain(|member, _| named.contains(&member.as_str()));
        self.post("/v1/release", &body).await
    }

    /// Deletes the resource of an answer.
    pub async fn delete(&self, answer: &Value) -> Reply {
        self.send(
            Method::DELETE,
            &format!("/v1/resources/{}", answer["resource"]["id"].text()),
            String::new(),
        )
        .await
    }

    /// The resource of an answer, as it is now.
    pub async fn detail(&self, answer: &Value) -> Value {
        self.get(&format!(
            "/v1/resources/{}",
            answer["resource"]["id"].text()
        ))
        .await
        .ok()["resource"]
            .take()
    }

    /// The consumer of each dependency, sorted.
    pub async fn dependents(&self) -> Vec<String> {
        let mut names: Vec<_> = self
            .items("/v1/dependencies?limit=1000")
            .await
            .each("consumer")
            .into_iter()
            .map(str::to_owned)
            .collect();
        names.sort();
        names
    }

    pub async fn reconcile(&self) -> Value {
        self.post("/v1/reconcile", &json!({})).await.ok()
    }

    pub async fn grant(&self, permission: &str, consumers: &str, resources: &str) -> Self {
        let body = json!({"name": permission.to_owned() + "-token", "permissions": [permission], "consumers": [consumers], "resources": [resources]});
        self.with_token(self.post("/v1/tokens", &body).await.ok()["token"].text())
    }

    /// With a `contribute` token for one consumer, and of that name.
    pub async fn team(&self, consumer: &str) -> Self {
        let body = json!({"name": consumer, "permissions": "contribute", "consumers": consumer, "resources": "*"});
        self.with_token(self.post("/v1/tokens", &body).await.ok()["token"].text())
    }

    /// The value of the metric whose name and labels start like this.
    pub async fn metric(&self, start: &str) -> f64 {
        let text = self.get("/metrics").await.text;
        text.lines()
            .find(|line| line.starts_with(start))
            .map_or(0.0, |line| {
                line.rsplit(' ').next().unwrap().parse().unwrap()
            })
    }

    pub async fn cli(&self, arguments: &[&str]) -> Ran {
        ensured(
            arguments,
            &[("ENSURED_URL", &self.url), ("ENSURED_TOKEN", &self.token)],
        )
        .await
    }
}
