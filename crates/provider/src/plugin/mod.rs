//! Being a plugin: the handshake, and gRPC until the tool says to shut down.

pub mod messages;
mod routes;
mod tls;

use std::convert::Infallible;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use hyper::server::conn::http2;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;

use crate::provider::Provider;
use crate::{AwsIdentity, watcher};

/// How often to look whether the tool has died without a word.
const WATCH_EVERY: Duration = Duration::from_secs(1);

pub fn is_launched() -> bool {
    std::env::var_os("TF_PLUGIN_MAGIC_COOKIE").is_some() && std::env::args_os().len() == 1
}

pub async fn serve(aws: Option<AwsIdentity>) -> Result<()> {
    if let Some(watched) = watcher::asked() {
        return watcher::watch(watched, aws).await;
    }
    let client = std::env::var("PLUGIN_CLIENT_CERT")
        .context("the tool sent no certificate. Unset TF_DISABLE_PLUGIN_TLS")?;
    let (acceptor, certificate) = tls::acceptor(&client)?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    let provider = Arc::new(Provider::new(aws));
    // Ctrl-C reaches the whole process group. The tool then says what to stop, and saves the state.
    tokio::spawn(async { while tokio::signal::ctrl_c().await.is_ok() {} });
    println!("1|6|tcp|{}|grpc|{certificate}", listener.local_addr()?);

    let mut orphaned = std::pin::pin!(orphaned());
    let mut connections = tokio::task::JoinSet::new();
    loop {
        tokio::select! {
            accepted = listener.accept() => drop(connections.spawn(answer(accepted?.0, acceptor.clone(), provider.clone()))),
            () = provider.closing.cancelled() => return Ok(()),
            () = &mut orphaned => return Ok(()),
        }
    }
}

async fn answer(stream: TcpStream, acceptor: TlsAcceptor, provider: Arc<Provider>) -> Result<()> {
    stream.set_nodelay(true)?;
    let stream = TokioIo::new(acceptor.accept(stream).await?);
    let service = service_fn(move |request| {
        let provider = provider.clone();
        async move { Ok::<_, Infallible>(routes::route(&provider, request).await) }
    });
    Ok(http2::Builder::new(TokioExecutor::new())
        .serve_connection(stream, service)
        .await?)
}

async fn orphaned() {
    #[cfg(unix)]
    let parent = std::os::unix::process::parent_id;
    #[cfg(not(unix))]
    let parent = || 0;
    let first = parent();
    while parent() == first {
        tokio::time::sleep(WATCH_EVERY).await;
    }
}
