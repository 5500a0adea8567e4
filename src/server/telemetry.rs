//! Logs and metrics.

use std::io::IsTerminal;
use std::time::Duration;

use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusHandle};
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

use crate::config::settings::LogFormat;

const BUCKETS: [f64; 9] = [0.001, 0.005, 0.025, 0.1, 0.5, 2.0, 10.0, 60.0, 900.0];

pub fn start_logs(format: Option<LogFormat>) {
    let usual = Targets::new()
        .with_default(LevelFilter::ERROR)
        .with_target("ensured", LevelFilter::INFO);
    let filter = std::env::var("RUST_LOG")
        .ok()
        .and_then(|typed| typed.parse().ok())
        .unwrap_or(usual);
    let is_terminal = std::io::stderr().is_terminal();
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(std::io::stderr)
        .with_target(false)
        .with_ansi(is_terminal);
    let lines = match format.map_or(is_terminal, |format| format == LogFormat::Text) {
        true => lines.boxed(),
        false => lines
            .json()
            .flatten_event(true)
            .with_span_list(false)
            .boxed(),
    };
    tracing_subscriber::registry()
        .with(lines)
        .with(filter)
        .init();
}

pub fn start_metrics() -> anyhow::Result<PrometheusHandle> {
    let handle = PrometheusBuilder::new()
        .set_buckets(&BUCKETS)?
        .install_recorder()?;
    // A counter that first appears at 1 shows no increase.
    metrics::counter!("ensured_claims_lapsed_total").increment(0);
    let upkeep = handle.clone();
    // Samples pile up until they are folded into the buckets, whether or not anyone scrapes.
    tokio::spawn(async move {
        loop {
            tokio::time::sleep(Duration::from_secs(5)).await;
            upkeep.run_upkeep();
        }
    });
    Ok(handle)
}
