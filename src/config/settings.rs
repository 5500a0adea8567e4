//! The flags and variables of `ensured serve`.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueEnum};

use crate::environment::span;

#[derive(Args, Clone)]
#[command(after_help = "Secrets have no flag:\n  \
    DATABASE_URL         Postgres to use. Without it, a private one runs under the data folder\n  \
    ENSURED_ADMIN_TOKEN  Without it, one is made and kept in the data folder, as admin-token")]
pub struct Settings {
    /// Address to listen on
    #[arg(long, env = "ENSURED_LISTEN", default_value = "127.0.0.1:8080", value_parser = address)]
    pub listen: SocketAddr,

    /// The URL at which people reach the service, for links in webhooks and the way back from a sign-in
    #[arg(long, env = "ENSURED_PUBLIC_URL", value_parser = origin)]
    pub public_url: Option<String>,

    #[command(flatten)]
    pub data: DataDir,

    /// TOML file with accounts, guardrails, blueprints, issuers, sign-in, webhooks and probes
    #[arg(long, env = "ENSURED_CONFIG")]
    pub config: Option<PathBuf>,

    /// PEM certificate chain, to serve HTTPS
    #[arg(long, env = "ENSURED_TLS_CERT", requires = "tls_key")]
    pub tls_cert: Option<PathBuf>,

    /// PEM file with the certificate's private key
    #[arg(long, env = "ENSURED_TLS_KEY", requires = "tls_cert")]
    pub tls_key: Option<PathBuf>,

    /// Folder with the releases' packages of the provider, to serve it for other platforms than the service's own
    #[arg(long, env = "ENSURED_PROVIDER_DIR", value_parser = folder)]
    pub provider_dir: Option<PathBuf>,

    /// How long one observation of the cloud serves all callers
    #[arg(long, env = "ENSURED_MAX_AGE", default_value = "5s", value_parser = span)]
    pub max_age: Duration,

    /// How long something stays unused before it is collected, or `off`
    #[arg(long, env = "ENSURED_GRACE", default_value = "7d", value_parser = span_or_off)]
    pub grace: SpanOrOff,

    /// How long the history keeps an event: at least 1d, or `off` to keep all
    #[arg(long, env = "ENSURED_HISTORY", default_value = "off", value_parser = history)]
    pub history: SpanOrOff,

    /// How often to look for unfinished work, things to collect, and drift
    #[arg(long, env = "ENSURED_RECONCILE_INTERVAL", default_value = "60s", value_parser = interval)]
    pub reconcile_interval: Duration,

    /// AWS calls that each replica may spend on finding drift, per account and interval
    #[arg(long, env = "ENSURED_DRIFT_BUDGET", default_value_t = 60)]
    pub drift_budget: usize,

    /// How long to repeat one AWS call while AWS throttles or lags. A principal that IAM does not know yet gets four times as long
    #[arg(long = "aws-patience", value_name = "AWS_PATIENCE", env = "ENSURED_AWS_PATIENCE", default_value = "30s", value_parser = span)]
    pub aws_retry_for: Duration,

    /// How long a request that needs no write waits for AWS, before it is answered from the records. Its wait for a turn does not count
    #[arg(long, env = "ENSURED_FALLBACK_AFTER", default_value = "3s", value_parser = interval)]
    pub fallback_after: Duration,

    /// Requests a second for each token on each replica, 0 for no limit
    #[arg(long, env = "ENSURED_RATE_LIMIT", default_value_t = 1000)]
    pub rate_limit: u32,

    /// Requests that may be waiting at once on this replica. It is held 256 under the hard limit on open files
    #[arg(long, env = "ENSURED_MAX_WAITERS", default_value_t = 5000)]
    pub max_waiters: u32,

    /// Connections to Postgres for requests. Five more serve shared reads, claims, notifications and /readyz
    #[arg(long, env = "ENSURED_DB_POOL", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..))]
    pub db_pool: u32,

    /// How to write the log. The default is text on a terminal, and JSON elsewhere
    #[arg(long, env = "ENSURED_LOG_FORMAT")]
    pub log_format: Option<LogFormat>,
}

#[derive(Args, Clone)]
pub struct DataDir {
    /// Folder for the private Postgres and the admin token. The default is ~/.local/share/ensured, or /var/lib/ensured for root
    #[arg(long, env = "ENSURED_DATA_DIR")]
    data_dir: Option<PathBuf>,
}

impl DataDir {
    pub fn path(&self) -> anyhow::Result<PathBuf> {
        let usual = || match nix::unistd::geteuid().is_root() {
            true => Some(PathBuf::from("/var/lib/ensured")),
            false => std::env::home_dir().map(|home| home.join(".local/share/ensured")),
        };
        let path = self
            .data_dir
            .clone()
            .or_else(usual)
            .ok_or_else(|| anyhow::anyhow!("there is no home folder; set ENSURED_DATA_DIR"))?;
        Ok(std::path::absolute(path)?)
    }
}

/// `None` is off.
#[derive(Clone, Copy)]
pub struct SpanOrOff(pub Option<Duration>);

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum LogFormat {
    Json,
    Text,
}

fn folder(typed: &str) -> Result<PathBuf, String> {
    std::fs::read_dir(typed).map_err(|why| format!("cannot be read: {why}."))?;
    Ok(typed.into())
}

fn origin(typed: &str) -> Result<String, String> {
    let url = url::Url::parse(typed.trim()).ok();
    let url = url.filter(|it| matches!(it.scheme(), "http" | "https") && it.path() == "/");
    url.map(|it| it.origin().ascii_serialization())
        .ok_or_else(|| "must be a URL with no path, such as https://ensured.example.com.".into())
}

fn interval(typed: &str) -> Result<Duration, String> {
    span(typed).and_then(|span| {
        if span.is_zero() {
            Err("must be above zero.".into())
        } else {
            Ok(span)
        }
    })
}

fn span_or_off(typed: &str) -> Result<SpanOrOff, String> {
    if typed.trim().eq_ignore_ascii_case("off") {
        Ok(SpanOrOff(None))
    } else {
        span(typed).map(|span| SpanOrOff(Some(span)))
    }
}

fn history(typed: &str) -> Result<SpanOrOff, String> {
    match span_or_off(typed)? {
        // A bare number is seconds, and was probably meant as days.
        SpanOrOff(Some(span)) if span.as_secs() < 86_400 => {
            Err("must be at least 1d, as in 90d, or off.".into())
        }
        kept => Ok(kept),
    }
}

fn address(typed: &str) -> Result<SocketAddr, String> {
    let first = std::net::ToSocketAddrs::to_socket_addrs(typed.trim())
        .ok()
        .and_then(|mut all| all.next());
    first.ok_or_else(|| {
        "must be an address and a port, such as 127.0.0.1:8080 or 0.0.0.0:8080.".into()
    })
}
