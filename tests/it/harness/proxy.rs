//! Stands between the registry and moto: counts calls, injects faults, and keeps tests apart by
//! giving each an account of its own.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use axum::extract::State;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use nix::sys::signal::{Signal, kill};
use nix::sys::wait::{Id, WaitPidFlag, waitid};
use nix::unistd::Pid;

use super::api::HTTP;
pub use super::call::Call;
use super::cloud::Corrections;
use super::lag::{History, Lag};
use super::{Daemon, command, eventually, free_port, scratch};

pub type Answer = (u16, String);

#[derive(Clone)]
pub enum Effect {
    /// Answers with this status, code and message, and does not pass the call on.
    Fail(u16, &'static str, &'static str),
    /// Passes the call on, and answers as if it had failed.
    LoseReply,
    /// Passes the call on, and stops or kills this process before it can read the answer.
    SignalAfter(Pid, Signal),
    /// Holds the call until [`Proxy::heal`].
    Hang,
    /// Holds the call for this long.
    Slow(Duration),
    Rewrite(Rewrite),
    /// Answers so, and does not pass the call on.
    Answer(Answer),
    /// Answers a read as AWS stood earlier. It needs [`Proxy::keep_history`].
    Lag(Lag),
    /// Answers 500, and passes the call on at [`Proxy::land_late_writes`].
    Late,
    /// Answers 500, and passes the call on after this long.
    LateBy(Duration),
}

type Rewrite = Arc<dyn Fn(&Call, Answer) -> Answer + Send + Sync>;

impl Effect {
    pub const THROTTLE: Self = Self::Fail(400, "Throttling", "Rate exceeded");
    pub const OUTAGE: Self = Self::Fail(500, "ServiceFailure", "Internal error");
    pub const MISSING: Self = Self::Fail(404, "NoSuchEntity", "It cannot be found");

    /// For `AssumeRole`: credentials that must be renewed before each call.
    pub fn expiring() -> Self {
        Self::rewrite(|_, (status, body)| {
            let soon =
                (chrono::Utc::now() + chrono::Duration::seconds(2)).format("%Y-%m-%dT%H:%M:%SZ");
            (
                status,
                body.replace(super::xml(&body, "Expiration")[0], &soon.to_string()),
            )
        })
    }

    pub fn rewrite(rewrite: impl Fn(&Call, Answer) -> Answer + Send + Sync + 'static) -> Self {
        Self::Rewrite(Arc::new(rewrite))
    }
}

struct Rule {
    /// An action; `Name=value`; `*` for all but STS; `**` for all; or `assumed` for those of an assumed role.
    pattern: String,
    skip: usize,
    times: usize,
    effect: Effect,
}

#[derive(Clone)]
pub struct Proxy {
    pub url: String,
    pub account: String,
    calls: Arc<Mutex<Vec<Call>>>,
    rules: Arc<Mutex<Vec<Rule>>>,
    struck: Arc<Mutex<Vec<Effect>>>,
    healed: Arc<tokio::sync::Notify>,
    controls_access: Arc<AtomicBool>,
    pub(super) corrections: Arc<Corrections>,
    pub(super) history: Arc<History>,
}

fn moto() -> &'static str {
    static MOTO: OnceLock<(String, Daemon)> = OnceLock::new();
    let (url, _) = MOTO.get_or_init(|| {
        let (port, dir) = (free_port(), scratch().keep());
        let mut sh = command("sh");
        // Else each account's first call to EC2 loads a thousand images.
        sh.env("MOTO_EC2_LOAD_DEFAULT_AMIS", "false");
        let (log, arguments) = (
            dir.join("log"),
            [
                "sh", "-c", r#"exec "$(dirname "$(readlink -f "$(command -v moto_server)")")/python3" -B "$0" "$@""#,
concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/harness/moto_server.py"), "--host",
                "127.0.0.1",
                "--port",
                &port.to_string(),
            ],
        );
        (
            format!("http://127.0.0.1:{port}"),
            Daemon::start(sh, &arguments, "TERM", &log, Some(&dir))
                .await_port(port, &log),
        )
    });
    url
}

impl Proxy {
    pub async fn start() -> Self {
        static ACCOUNTS: AtomicU64 = AtomicU64::new(100_000_000_001);
        Self::for_account(ACCOUNTS.fetch_add(1, Ordering::Relaxed).to_string()).await
    }

    pub async fn for_account(account: String) -> Self {
        moto();
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let proxy = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            account,
            calls: Arc::default(),
            rules: Arc::default(),
            struck: Arc::default(),
            healed: Arc::default(),
            controls_access: Arc::default(),
            corrections: Arc::default(),
            history: Arc::default(),
        };
        tokio::spawn(
            axum::serve(
                listener,
                axum::Router::new()
                    .fallback(handle)
                    .with_state(proxy.clone()),
            )
            .into_future(),
        );
        proxy
    }

    pub fn other_account(&self) -> String {
        self.account.replacen('1', "2", 1)
    }

    /// For calls by hand in the second account.
    pub fn in_other_account(&self) -> Self {
        Self {
            account: self.other_account(),
            ..self.clone()
        }
    }

    /// Applies `effect` to the next `times` calls that match, after letting `skip` through.
    pub fn after(&self, skip: usize, pattern: &str, times: usize, effect: Effect) {
        self.rules.lock().unwrap().push(Rule {
            pattern: pattern.to_owned(),
            skip,
            times,
            effect,
        });
    }

    pub fn next(&self, times: usize, pattern: &str, effect: Effect) {
        self.after(0, pattern, times, effect);
    }

    pub fn always(&self, pattern: &str, effect: Effect) {
        self.next(usize::MAX, pattern, effect);
    }

    /// From now on, moto holds the calls of an assumed role against that role's policies.
    pub fn control_access(&self) {
        self.controls_access.store(true, Ordering::SeqCst);
    }

    pub fn heal(&self) {
        self.rules.lock().unwrap().clear();
        self.healed.notify_waiters();
    }

    pub fn calls(&self) -> Vec<Call> {
        self.calls.lock().unwrap().clone()
    }

    pub fn count(&self, action: &str) -> usize {
        self.calls()
            .iter()
            .filter(|call| call.action == action)
            .count()
    }

    /// How many calls have met with such an effect.
    pub fn struck(&self, is_meant: impl Fn(&Effect) -> bool) -> usize {
        let struck = self.struck.lock().unwrap();
        struck.iter().filter(|effect| is_meant(effect)).count()
    }

    pub async fn sees(&self, action: &str) {
        eventually(action, async || (self.count(action) > 0).then_some(())).await;
    }

    /// The actions since the last take, without the identity checks that starting makes.
    pub fn take_calls(&self) -> Vec<Call> {
        std::mem::take(&mut *self.calls.lock().unwrap())
            .into_iter()
            .filter(|call| call.service != "sts")
            .collect()
    }

    pub fn take_writes(&self) -> Vec<String> {
        self.take_calls()
            .into_iter()
            .filter(Call::is_write)
            .map(|call| call.action)
            .collect()
    }

    fn effect_for(&self, call: &Call) -> Option<Effect> {
        let matches = |rule: &&mut Rule| match rule.pattern.as_str() {
            "*" => call.service != "sts",
            "**" => true,
            "assumed" => call.headers.contains_key("x-amz-security-token"),
            pattern if pattern.contains('=') => call.body.contains(pattern),
            action => call.action == action,
        };
        let mut rules = self.rules.lock().unwrap();
        let rule = rules
            .iter_mut()
            .filter(|rule| rule.times > 0)
            .find(matches)?;
        if rule.skip > 0 {
            rule.skip -= 1;
            return None;
        }
        rule.times -= 1;
        self.struck.lock().unwrap().push(rule.effect.clone());
        Some(rule.effect.clone())
    }

    pub(super) async fn to_moto(&self, call: &Call) -> Answer {
        let mut headers = call.headers.clone();
        for name in ["host", "content-length", "accept-encoding"] {
            headers.remove(name);
        }
        // Credentials from an assumed role name their own account.
        if !headers.contains_key("x-amz-security-token") {
            headers.insert("x-moto-account-id", self.account.parse().unwrap());
        } else if self.controls_access.load(Ordering::SeqCst) {
            headers.insert("x-access-control", call.right().parse().unwrap());
        }
        let response = HTTP
            .request(call.method.clone(), format!("{}{}", moto(), call.uri))
            .headers(headers)
            .body(call.body.clone())
            .send()
            .await
            .unwrap();
        for name in [
            "location",
            "x-amzn-errortype",
            "x-amz-bucket-region",
            "x-amz-transition-default-minimum-object-size",
        ] {
            call.reply_headers
                .lock()
                .unwrap()
                .extend(response.headers().get(name).map(|value| {
                    (
                        name.parse::<axum::http::HeaderName>().unwrap(),
                        value.clone(),
                    )
                }));
        }
        (response.status().as_u16(), response.text().await.unwrap())
    }
}

async fn handle(
    State(proxy): State<Proxy>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: String,
) -> (StatusCode, HeaderMap, String) {
    let call = Call::read(
        method,
        uri.path_and_query().unwrap().to_string(),
        headers,
        body,
    );
    let (healed, effect) = (proxy.healed.notified(), proxy.effect_for(&call));
    proxy.calls.lock().unwrap().push(call.clone());
    proxy.history.learn(&call);
    let (status, body) = match effect {
        None if call.has_version_late() => call.failure(
            400,
            "MalformedPolicyDocument",
            "The policy failed legacy parsing",
        ),
        // moto has no S3 Control under this host. The `aws` provider then reads a bucket's tags from S3.
        None if call.uri.starts_with("/v20180820/") => {
            let why = "User is not authorized to perform: s3:ListTagsForResource";
            let (status, error) = call.failure(403, "AccessDenied", why);
            (status, format!("<ErrorResponse>{error}</ErrorResponse>"))
        }
        None => proxy.pass_on(&call).await,
        Some(Effect::Fail(status, code, message)) => call.failure(status, code, message),
        Some(Effect::Rewrite(rewrite)) => rewrite(&call, proxy.pass_on(&call).await),
        Some(Effect::Answer(answer)) => answer,
        Some(Effect::Lag(lag)) => proxy.as_it_stood(&call, lag).await,
        Some(Effect::Late) => proxy.put_off(&call, None),
        Some(Effect::LateBy(delay)) => proxy.put_off(&call, Some(delay)),
        Some(Effect::Hang) => {
            healed.await;
            proxy.pass_on(&call).await
        }
        Some(Effect::Slow(delay)) => {
            tokio::time::sleep(delay).await;
            proxy.pass_on(&call).await
        }
        Some(Effect::LoseReply) => {
            proxy.pass_on(&call).await;
            (504, String::new())
        }
        Some(Effect::SignalAfter(pid, signal)) => {
            let answer = proxy.pass_on(&call).await;
            kill(pid, signal).unwrap();
            // On a busy machine, its threads run on for a while after the signal is sent.
            waitid(
                Id::Pid(pid),
                WaitPidFlag::WSTOPPED | WaitPidFlag::WEXITED | WaitPidFlag::WNOWAIT,
            )
            .unwrap();
            answer
        }
    };
    let headers = call.reply_headers.lock().unwrap().clone();
    (StatusCode::from_u16(status).unwrap(), headers, body)
}
