//! What a consumer does, for scripts that have no Terraform module.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use serde_json::Value;

use super::client::{Client, Exit};
use super::output;
use super::state::read_input;
use super::target::Target;
use crate::environment::span;
use ensured_client::wire::{Answer, EnsureBody, Found, ReleaseBody, Resource};
use ensured_core::base::{input, words};
use ensured_core::records::request::MAX_WAIT;
use ensured_core::rules::decision::Action;

#[derive(clap::Args)]
pub struct Release {
    #[command(flatten)]
    target: Target,
    /// Who depends on it, such as prod/orders
    #[arg(long, env = "ENSURED_CONSUMER")]
    consumer: String,
    /// Tells apart two uses by one consumer
    #[arg(long)]
    via: Option<String>,
    /// One of several holders of the dependency
    #[arg(long)]
    holder: Option<String>,
}

#[derive(clap::Args)]
pub struct Ensure {
    #[command(flatten)]
    dependency: Release,
    /// A JSON object, a file with one, or - for standard input. Without it the resource is only used
    #[arg(long)]
    spec: Option<String>,
    /// The highest version that sets a field wins
    #[arg(long)]
    spec_version: Option<i64>,
    /// A field that must be absent, such as inline_policies.admin
    #[arg(long, value_name = "FIELD")]
    remove: Vec<String>,
    /// A reviewed spec in the server's configuration
    #[arg(long)]
    blueprint: Option<String>,
    /// What becomes of its own parts when it releases: keep holds its entries too, and remove takes all off at once
    #[arg(long, value_name = "RULE")]
    on_release: Option<String>,
    /// A consumer, or a glob of them, whose consent others need
    #[arg(long = "owner", value_name = "GLOB")]
    owners: Vec<String>,
    /// What others may declare without asking: a JSON rule or a list of them, or a file with that
    #[arg(long, value_name = "RULES")]
    allow: Option<String>,
    /// Allow changing what the registry did not make
    #[arg(long)]
    take_over: bool,
    /// Look at AWS now
    #[arg(long)]
    refresh: bool,
    /// How long to wait for a resource that someone else makes or for an approval, at most 15m
    #[arg(long, value_parser = span)]
    wait: Option<Duration>,
    /// A label for the report, such as owner=team-orders
    #[arg(long, value_name = "KEY=VALUE", value_parser = pair)]
    source: Vec<(String, String)>,
}

#[derive(clap::Args)]
pub struct Plan {
    #[command(flatten)]
    ensure: Ensure,
    /// Exit with 2 when there is work to do
    #[arg(long)]
    detailed_exitcode: bool,
}

#[derive(clap::Args)]
pub struct Lookup {
    #[command(flatten)]
    target: Target,
    /// Print only this output, such as arn
    #[arg(long)]
    output: Option<String>,
}

#[derive(clap::Args)]
pub struct Wait {
    #[command(flatten)]
    lookup: Lookup,
    /// When to give up
    #[arg(long, default_value = "15m", value_parser = span)]
    timeout: Duration,
}

fn pair(typed: &str) -> Result<(String, String), String> {
    typed
        .split_once('=')
        .map(|(key, value)| (key.to_owned(), value.to_owned()))
        .ok_or_else(|| "must be KEY=VALUE".to_owned())
}

fn read_json(flag: &str, typed: Option<&str>) -> Result<Value> {
    let Some(typed) = typed else {
        return Ok(Value::Null);
    };
    let is_inline = typed.trim_start().starts_with(['{', '[']);
    let bytes = if is_inline {
        typed.as_bytes().to_vec()
    } else {
        read_input(typed.trim_start_matches('@').as_ref())?
    };
    input::parse(&bytes).map_err(|why| anyhow!("--{flag} is not valid JSON: {why}"))
}

impl Ensure {
    async fn body(self, client: &Client) -> Result<EnsureBody> {
        let Release {
            target,
            consumer,
            via,
            holder,
        } = self.dependency;
        Ok(EnsureBody {
            via,
            holder,
            spec: read_json("spec", self.spec.as_deref())?,
            owners: self.owners,
            allow: read_json("allow", self.allow.as_deref())?,
            spec_version: self.spec_version,
            remove: self.remove,
            blueprint: self.blueprint,
            on_release: self.on_release,
            take_over: self.take_over,
            refresh: self.refresh,
            wait: self.wait,
            source: BTreeMap::from_iter(self.source),
            ..EnsureBody::using(&consumer, target.named(client).await?)
        })
    }
}

/// The review of a create only repeats the spec.
fn print_answer(client: &Client, answer: &Answer) -> Result<()> {
    client.show(answer, |answer| {
        output::warnings(&answer.warnings);
        output::line(&answer.summary)?;
        answer
            .review
            .iter()
            .filter(|_| answer.action == Action::Update)
            .try_for_each(output::lines)?;
        print_outputs(&answer.resource)
    })
}

pub async fn plan(client: &Client, plan: Plan) -> Result<()> {
    let answer = client.plan(&plan.ensure.body(client).await?).await?;
    print_answer(client, &answer)?;
    match answer.action {
        action if action != Action::None && plan.detailed_exitcode => {
            Err(Exit::with(Exit::WORK_TO_DO, ""))
        }
        _ => Ok(()),
    }
}

pub async fn ensure(client: &Client, ensure: Ensure) -> Result<()> {
    print_answer(client, &client.ensure(&ensure.body(client).await?).await?)
}

pub async fn release(client: &Client, release: Release) -> Result<()> {
    let named = release.target.named(client).await?;
    let body = ReleaseBody {
        consumer: Some(release.consumer),
        kind: named.kind,
        name: named.name,
        account: named.account,
        region: named.region,
        via: release.via,
        holder: release.holder,
        ..Default::default()
    };
    let released = client.release(&body).await?;
    client.show(&released, |released| {
        output::warnings(&released.warnings);
        output::line(&released.summary)
    })
}

fn as_text(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}

pub fn print_outputs(resource: &Resource) -> Result<()> {
    resource
        .outputs
        .iter()
        .try_for_each(|(name, value)| output::line(format!("{name} = {}", as_text(value))))
}

fn print_found(client: &Client, found: &Found, only: Option<&String>) -> Result<()> {
    let outputs = &found.resource.outputs;
    let Some(name) = only else {
        return client.show(found, |found| print_outputs(&found.resource));
    };
    let value = outputs
        .get(name)
        .with_context(|| words::unknown("output", name, outputs.keys().map(String::as_str)))?;
    // By lines, so that a certificate can be sent to a file.
    client.show(value, |value| output::lines(as_text(value)))
}

pub async fn lookup(client: &Client, lookup: Lookup) -> Result<()> {
    let found = client.lookup(&lookup.target.named(client).await?).await?;
    let Resource {
        kind, name, status, ..
    } = &found.resource;
    if !status.is_usable() {
        return Err(Exit::with(
            Exit::NOT_YET,
            format!(
                "{kind} {name} is {status}. `ensured show` says more, and `ensured wait` waits for it."
            ),
        ));
    }
    print_found(client, &found, lookup.output.as_ref())
}

/// Asks again when the server's longest wait runs out, or a replica goes away.
pub async fn wait(client: &Client, Wait { lookup, timeout }: Wait) -> Result<()> {
    let mut query = lookup.target.named(client).await?;
    let deadline = Instant::now() + timeout;
    loop {
        let left = deadline
            .saturating_duration_since(Instant::now())
            .min(MAX_WAIT);
        query.wait = Some(Duration::from_secs_f64(left.as_secs_f64().ceil().max(1.0)));
        match client.lookup(&query).await {
            Err(error)
                if Instant::now() < deadline && (error.is_not_yet() || error.is_transient()) =>
            {
                output::note(error.to_string())
            }
            outcome => return print_found(client, &outcome?, lookup.output.as_ref()),
        }
    }
}
