//! `ensured serve`: wiring, and a shutdown that finishes what it has begun.

mod admin_token;
mod files;
pub mod postgres;
mod telemetry;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use axum_server::Handle;
use axum_server::accept::NoDelayAcceptor;
use axum_server::tls_rustls::{RustlsAcceptor, RustlsConfig};
use hyper_util::rt::TokioTimer;
use secrecy::ExposeSecret;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::{AcquireError, Semaphore};
use tower::Layer;

use crate::auth::Auth;
use crate::config::file::Config;
use crate::config::settings::Settings;
use crate::environment::secret;
use crate::service::Service;
use crate::{api, distribution, ui, web};
use postgres::PrivatePostgres;

const FIRST_REQUEST_DEADLINE: Duration = Duration::from_secs(10);
/// Longer than load balancers keep an idle connection, so that they close it first.
const IDLE_DEADLINE: Duration = Duration::from_secs(75);
const DRAIN: Duration = Duration::from_secs(25);

pub async fn serve(settings: Settings) -> anyhow::Result<()> {
    telemetry::start_logs(settings.log_format);

    let (mut terminate, mut interrupt) = (
        signal(SignalKind::terminate())?,
        signal(SignalKind::interrupt())?,
    );
    let stop = async move {
        tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
    };
    let config = Config::load(settings.config.as_deref())?;
    let tls = match settings.tls_cert.as_ref().zip(settings.tls_key.as_ref()) {
        Some((cert, key)) => Some(
            RustlsConfig::from_pem_file(cert, key)
                .await
                .context("cannot use ENSURED_TLS_CERT and ENSURED_TLS_KEY")?,
        ),
        None => None,
    };
    let listen = settings.listen;
    let listener = tokio::net::TcpSocket::new_v4().and_then(|v4| {
        let socket = if listen.is_ipv4() {
            v4
        } else {
            tokio::net::TcpSocket::new_v6()?
        };
        socket.set_reuseaddr(true)?;
        socket.bind(listen).map(|()| socket)
    });
    let socket = listener.with_context(|| {
        format!("cannot listen on {listen}; choose another address with --listen")
    })?;

    let Some(url) = secret("DATABASE_URL") else {
        let postgres = PrivatePostgres::start(&settings.data.path()?).await?;
        let url = postgres.url();
        let served = tokio::select! {
            served = run(url.expose_secret(), config, settings, socket, tls, stop) => served,
            () = postgres.keep_running() => Ok(()),
        };
        return served.and(postgres.stop().await);
    };
    run(url.expose_secret(), config, settings, socket, tls, stop).await
}

async fn run(
    database_url: &str,
    config: Config,
    mut settings: Settings,
    socket: tokio::net::TcpSocket,
    tls: Option<RustlsConfig>,
    stop: impl Future<Output = ()> + Send + 'static,
) -> anyhow::Result<()> {
    let most_connections = files::share_out(&mut settings)?;
    let admin_token = admin_token::find_or_make(&settings.data)?;
    let service = Service::open(database_url, config, settings).await?;
    let auth = Auth::new(service.clone(), &admin_token)?;
    let app = Arc::new(web::Parts {
        service: service.clone(),
        auth,
        metrics: telemetry::start_metrics()?,
    });
    let app = web::serve(
        api::router()
            .merge(distribution::router())
            .merge(ui::router(&app)),
        app,
    );
    warn_of_risks(&service, tls.is_some()).await?;
    crate::reconcile::start(&service).await?;

    let listener = socket.listen(4096).context("cannot listen")?.into_std()?;
    let url = format!(
        "{}://{}",
        if tls.is_some() { "https" } else { "http" },
        listener.local_addr()?
    );
    let handle = Handle::new();
    let (stopping, draining) = (service.stopping.clone(), handle.clone());
    tokio::spawn(async move {
        stop.await;
        tracing::info!("shutting down: finishing the requests under way");
        stopping.cancel();
        draining.graceful_shutdown(Some(DRAIN));
    });
    let mut server = axum_server::from_tcp(listener)?
        .handle(handle)
        .first_request_timeout(FIRST_REQUEST_DEADLINE);
    server
        .http_builder()
        .http1()
        .timer(TokioTimer::new())
        .header_read_timeout(IDLE_DEADLINE);
    let places = Arc::new(Semaphore::new(most_connections));
    // While a connection waits here for a place, those behind it wait in the kernel, and hold no file.
    let admitting = tower::service_fn(move |_| {
        let (app, place) = (app.clone(), places.clone().acquire_owned());
        async move {
            let place = Arc::new(place.await?);
            Ok::<_, AcquireError>(axum::Extension(place).layer(app))
        }
    });
    tracing::info!(url, "listening");
    match tls {
        Some(tls) => {
            server
                .acceptor(RustlsAcceptor::new(tls).acceptor(NoDelayAcceptor))
                .serve(admitting)
                .await?
        }
        None => server.acceptor(NoDelayAcceptor).serve(admitting).await?,
    }

    service.tasks.close();
    let finishing = async { tokio::join!(service.tasks.wait(), service.flush_seen()) };
    if tokio::time::timeout(DRAIN, finishing).await.is_err() {
        tracing::warn!("some work was cut short; the next ensure or the reconciler will finish it");
    }
    Ok(())
}

async fn warn_of_risks(service: &Arc<Service>, has_tls: bool) -> anyhow::Result<()> {
    for warning in service.config.warnings() {
        tracing::warn!("{warning}");
    }
    if !has_tls && !service.settings.listen.ip().is_loopback() {
        tracing::warn!(
            "serving plain HTTP off loopback exposes tokens. Set ENSURED_TLS_CERT and ENSURED_TLS_KEY, or put TLS in front."
        );
    }
    if service.deletions().await?.paused {
        tracing::warn!(
            "deletions are paused: the database may have been restored. See `ensured deletions`."
        );
    }
    // In the background, as the service is of use without AWS.
    for name in service.config.accounts.keys() {
        let (service, name) = (service.clone(), name.clone());
        tokio::spawn(async move {
            match service.verified_account(&name).await {
                Ok(account) => {
                    tracing::info!(
                        account = name,
                        aws_id = account.id,
                        "AWS accepts the credentials"
                    )
                }
                Err(error) => tracing::error!(account = name, "{error}"),
            }
        });
    }
    Ok(())
}
