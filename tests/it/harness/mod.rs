//! Real parts for each test: its own database, its own account in moto behind its own proxy, and
//! the real binary.

mod api;
mod browser;
mod bulk;
mod call;
mod clock;
mod cloud;
mod documents;
mod eks;
mod kubernetes;
mod lag;
mod ministack;
mod mirror;
mod postgres;
mod process;
pub mod proxy;
mod s3;
mod samples;
mod server;
mod shared;
mod terraform;
mod wire;

use std::ops::Deref;
use std::os::unix::fs::PermissionsExt;
use std::time::{Duration, Instant};

pub use serde_json::{Value, json};
use tempfile::TempDir;

pub use api::{Api, Reply};
pub use browser::Browser;
pub use clock::{DAY, HOUR};
pub use cloud::xml;
pub use kubernetes::Kubernetes;
pub use lag::{Lag, Landing};
pub use ministack::Ministack;
pub use postgres::{Cluster, Database};
pub use process::{Daemon, Ran, command, free_port, python_with, run};
pub use proxy::{Effect, Proxy};
pub use server::Server;
pub use shared::Document;
pub use terraform::Terraform;
pub(crate) use terraform::in_both;
pub use wire::Wire;

pub const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

/// The usual pace would make the larger tests wait for nothing.
pub const UNPACED: &str = "calls_per_second = { eks = 1000, elasticloadbalancing = 1000, ec2 = 1000, apigateway = 1000, ecr = 1000, iam = 1000, kms = 1000, logs = 1000, route53 = 1000, s3 = 1000, sns = 1000, sqs = 1000, sts = 1000 }";

/// What replicas share.
pub struct Ground {
    pub aws: Proxy,
    pub db: Database,
    pub dir: TempDir,
    config: String,
}

/// A running registry. It derefs to its API, called with the admin token.
pub struct World {
    pub server: Server,
    pub ground: Ground,
    pub aws: Proxy,
}

impl Deref for World {
    type Target = Api;

    fn deref(&self) -> &Api {
        &self.server.api
    }
}

impl Ground {
    /// `{account}` in `config` stands for this test's AWS account id, and `{other}` for a second.
    pub async fn new(config: &str) -> Self {
        let aws = Proxy::start().await;
        let config = format!("{config}\n[accounts.default]\n{UNPACED}\n");
        let config = config
            .replace("{account}", &aws.account)
            .replace("{other}", &aws.other_account());
        Self {
            aws,
            db: Cluster::shared().database().await,
            dir: scratch(),
            config,
        }
    }
}

impl World {
    pub async fn new() -> Self {
        Self::with("", &[]).await
    }

    pub async fn with(config: &str, env: &[(&str, &str)]) -> Self {
        Self::on(Ground::new(config).await, env).await
    }

    pub async fn on(ground: Ground, env: &[(&str, &str)]) -> Self {
        Self {
            server: Server::start(&ground, env).await,
            aws: ground.aws.clone(),
            ground,
        }
    }

    pub async fn replica(&self, env: &[(&str, &str)]) -> Server {
        Server::start(&self.ground, env).await
    }

    /// Makes the grace period pass: a replica with none runs the reconciler once.
    pub async fn collect(&self) {
        self.replica(&[("ENSURED_GRACE", "0s")])
            .await
            .reconcile()
            .await;
    }

    /// Writes a file that lasts as long as the test, and gives its path.
    pub fn file(&self, name: &str, contents: impl AsRef<[u8]>) -> String {
        write_in(&self.ground.dir, name, contents)
    }

    pub fn arn(&self, resource: &str) -> String {
        format!("arn:aws:iam::{}:{resource}", self.aws.account)
    }
}

/// A folder that the user whom Postgres runs as can pass through.
pub fn scratch() -> TempDir {
    let dir = tempfile::Builder::new()
        .prefix("ensured-test.")
        .tempdir_in("/tmp")
        .unwrap();
    std::fs::set_permissions(dir.path(), std::fs::Permissions::from_mode(0o711)).unwrap();
    dir
}

pub fn write_in(dir: &TempDir, name: &str, contents: impl AsRef<[u8]>) -> String {
    let path = dir.path().join(name);
    std::fs::write(&path, contents).unwrap();
    path.display().to_string()
}

/// Serves `router` on loopback for the rest of the test, and gives its URL.
pub async fn serve(router: axum::Router) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, router).into_future());
    url
}

pub async fn ensured(arguments: &[&str], env: &[(&str, &str)]) -> Ran {
    let mut cli = command(env!("CARGO_BIN_EXE_ensured"));
    cli.args(arguments).envs(env.iter().copied());
    run(cli).await
}

/// The config table of a second account, named `other`.
pub const OTHER_ACCOUNT: &str = "[accounts.other]\nrole_arn = \"arn:aws:iam::{other}:role/ensured\"\nexternal_id = \"outside\"\ncalls_per_second = 1000\n";

/// Polls until `check` gives something. The limit only keeps a broken test from hanging.
pub async fn eventually<T>(what: &str, mut check: impl AsyncFnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(120);
    loop {
        if let Some(found) = check().await {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        tokio::time::sleep(Duration::from_millis(40)).await;
    }
}

#[track_caller]
pub fn assert_mentions(text: &str, words: &[&str]) {
    for word in words {
        assert!(text.contains(word), "expected `{word}` in: {text}");
    }
}

pub fn trusting(principal: Value) -> Value {
    json!({"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Principal": principal, "Action": "sts:AssumeRole"}]})
}

pub fn trust() -> Value {
    trusting(json!({"Service": "ecs-tasks.amazonaws.com"}))
}

pub fn allowing(action: &str) -> Value {
    json!({"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": action, "Resource": "*"}]})
}

pub fn request(consumer: &str, kind: &str, name: &str, spec: Value) -> Value {
    json!({"consumer": consumer, "kind": kind, "name": name, "spec": spec})
}

/// A request for the role `shared` with the usual trust, and `more` in its spec.
pub fn role(consumer: &str, more: Value) -> Value {
    request(
        consumer,
        "iam_role",
        "shared",
        json!({"assume_role_policy": trust()}).and(more),
    )
}

/// A request that publishes a value, where it does not matter which.
pub fn published(consumer: &str, name: &str) -> Value {
    request(consumer, "published", name, json!({"outputs": {"a": 1}}))
}

/// A request that only uses the role `shared`.
pub fn user(consumer: &str) -> Value {
    request(consumer, "iam_role", "shared", Value::Null)
}

pub trait JsonExt {
    /// Adds the members of `more`.
    fn and(self, more: Value) -> Value;
    fn text(&self) -> &str;
    fn list(&self) -> &[Value];
    /// One member of each item, as text.
    fn each(&self, member: &str) -> Vec<&str>;
}

impl JsonExt for Value {
    fn and(mut self, more: Value) -> Value {
        self.as_object_mut()
            .unwrap()
            .extend(more.as_object().unwrap().clone());
        self
    }

    #[track_caller]
    fn text(&self) -> &str {
        self.as_str().unwrap_or_else(|| panic!("not text: {self}"))
    }

    #[track_caller]
    fn list(&self) -> &[Value] {
        self.as_array()
            .unwrap_or_else(|| panic!("not a list: {self}"))
    }

    fn each(&self, member: &str) -> Vec<&str> {
        self.list().iter().map(|item| item[member].text()).collect()
    }
}

/// `RECORD=1 scripts/test NAME` writes the files that a test compares with.
pub fn is_recording() -> bool {
    std::env::var_os("RECORD").is_some()
}

pub const NONE: [&str; 0] = [];
