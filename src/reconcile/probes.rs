//! Runs the `ready_when` probes of published values until they pass.

use std::sync::Arc;
use std::time::Duration;

use crate::config::probe::{TIMEOUT, Target};
use crate::service::Service;
use ensured_core::base::error::Result;
use ensured_core::base::input;
use ensured_core::model::probe::ReadyWhen;
use ensured_core::records::record::Record;

pub const EVERY: Duration = Duration::from_millis(500);
const AGAIN_AFTER: Duration = Duration::from_secs(1);
const MAX_BODY: usize = 4 << 20;

pub async fn run_due(service: &Arc<Service>) -> Result<()> {
    for record in service.due_probes(AGAIN_AFTER).await? {
        // Each on its own, so that a target that hangs delays no other.
        let service = service.clone();
        tokio::spawn(async move {
            if let Err(error) = run(&service, &record).await {
                tracing::warn!(%error, "cannot record a probe");
            }
        });
    }
    Ok(())
}

async fn run(service: &Service, record: &Record) -> Result<()> {
    let Some(declared) = record
        .object()
        .and_then(|object| object.values.item("ready_when"))
    else {
        return Ok(());
    };
    let ready_when: ReadyWhen = input::typed(&*declared.value)?;
    let outcome = match service.probe_target(&ready_when) {
        Ok(target) => probe(target, &ready_when).await,
        Err(_) => Err("its probe is no longer in the server's configuration".to_owned()),
    };
    service.settle_probe(record, outcome).await
}

async fn probe(target: &Target, ready_when: &ReadyWhen) -> Result<(), String> {
    let unreachable = |cause: &dyn std::fmt::Debug| {
        tracing::debug!(probe = ready_when.probe, ?cause, "a probe failed");
        "the probe could not reach its target".to_owned()
    };
    let (base, client, token_file) = match target {
        Target::Http {
            base,
            client,
            token_file,
        } => (base, client, token_file),
        Target::Tcp { address } => {
            let connected =
                tokio::time::timeout(TIMEOUT, tokio::net::TcpStream::connect(address)).await;
            return connected
                .map_err(|cause| unreachable(&cause))?
                .map(drop)
                .map_err(|cause| unreachable(&cause));
        }
    };
    let mut url = base.clone();
    if let Some(path) = &ready_when.path {
        url.set_path(&format!("{}/{path}", base.path().trim_end_matches('/')));
    }
    let mut request = client.get(url);
    if let Some(path) = token_file {
        let token = tokio::fs::read_to_string(path)
            .await
            .map_err(|_| "the probe's token file cannot be read")?;
        request = request.bearer_auth(token.trim());
    }
    let mut response = request.send().await.map_err(|cause| unreachable(&cause))?;
    let mut body = Vec::new();
    while ready_when.json.is_some()
        && let Some(chunk) = response
            .chunk()
            .await
            .map_err(|cause| unreachable(&cause))?
    {
        body.extend(chunk);
        if body.len() > MAX_BODY {
            return Err("the probe's answer is larger than 4 MiB".into());
        }
    }
    ready_when.check(response.status().as_u16(), &body)
}
