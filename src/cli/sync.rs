//! `ensured sync`: releases what a consumer's state no longer holds.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::client::Client;
use super::output::{self, line};
use super::state::{Accounts, Document};
use ensured_client::wire::{
    DependencyItem, DependencyQuery, ReleaseBody, SyncBody, Synced, SyncedItem,
};
use ensured_core::model::identity::DEFAULT;

#[derive(clap::Args)]
pub struct Sync {
    /// A state file, or the output of `terraform show -json`
    #[arg(default_value = "-")]
    state: PathBuf,
    /// The default is the one that the state's modules name
    #[arg(long, env = "ENSURED_CONSUMER")]
    consumer: Option<String>,
    /// Release, and do not only preview
    #[arg(long)]
    apply: bool,
    /// Trust a state that has no ensured module, and so does not say whose it is
    #[arg(long)]
    allow_empty: bool,
}

/// For a state that is known to be the consumer's.
pub async fn apply_for(client: &Client, state: &Document, consumer: String) -> Result<()> {
    let (apply, allow_empty) = (true, true);
    sync_as(
        client,
        consumer,
        (apply, allow_empty),
        state,
        &mut Accounts::fetch(client).await?,
    )
    .await
}

pub async fn sync(client: &Client, sync: Sync) -> Result<()> {
    let states = Document::read_all(&sync.state)?;
    ensure!(
        states.iter().all(|state| state.steps.is_none()),
        "this is a plan, and sync needs a state. Run `terraform show -json` with no file"
    );
    let mut accounts = Accounts::fetch(client).await?;
    if let [state] = &states[..] {
        return sync_one(client, &sync, state, &mut accounts).await;
    }
    ensure!(
        sync.consumer.is_none() && !sync.allow_empty,
        "these are {} states, so --consumer, ENSURED_CONSUMER and --allow-empty could mean any of them. Leave those out, or give one state",
        states.len()
    );
    let mut by_consumer = BTreeMap::new();
    for (state, number) in states.iter().zip(1..) {
        match state
            .consumer(None)
            .with_context(|| format!("state {number}"))?
        {
            None => output::note(format!(
                "passing over state {number}, which names no consumer"
            )),
            Some(consumer) => ensure!(
                by_consumer.insert(consumer.clone(), state).is_none(),
                "two of these states belong to {consumer}, and each would release what the other holds. Give each its own consumer"
            ),
        }
    }
    for state in by_consumer.values() {
        sync_one(client, &sync, state, &mut accounts).await?;
    }
    Ok(())
}

async fn sync_one(
    client: &Client,
    sync: &Sync,
    state: &Document,
    accounts: &mut Accounts,
) -> Result<()> {
    let consumer = state.consumer(sync.consumer.as_deref())?.context(
        "this state is empty or has no ensured module, so it names no consumer. Give --consumer",
    )?;
    sync_as(
        client,
        consumer,
        (sync.apply, sync.allow_empty),
        state,
        accounts,
    )
    .await
}

async fn sync_as(
    client: &Client,
    consumer: String,
    (apply, allow_empty): (bool, bool),
    state: &Document,
    accounts: &mut Accounts,
) -> Result<()> {
    let mut keep = state.dependencies();
    keep.retain(|dependency| dependency.consumer.as_ref() == Some(&consumer));
    let is_vouched_for = !keep.is_empty() || allow_empty;

    // What `ensured import` recorded has no module, and lasts while the state still names the resource.
    let named = state.named(accounts);
    let recorded: Vec<DependencyItem> = client
        .dependencies(&DependencyQuery {
            consumer: Some(consumer.clone()),
            ..Default::default()
        })
        .await?;
    let imported = recorded
        .into_iter()
        .filter(|item| item.via == DEFAULT)
        .map(|item| ReleaseBody {
            kind: item.kind,
            name: item.name,
            account: Some(item.account),
            region: item.region,
            ..Default::default()
        });
    keep.extend(imported.filter(|dependency| {
        accounts
            .key_of(dependency)
            .is_some_and(|key| named.contains_key(&key))
    }));
    let shows_something = !keep.is_empty();

    let body = SyncBody {
        consumer: consumer.clone(),
        keep,
        dry_run: !(apply && is_vouched_for),
    };
    let synced = client.sync(&body).await?;
    ensure!(
        is_vouched_for || (shows_something && synced.released.is_empty()),
        "this state has no ensured module, so it may be another consumer's or an empty workspace. If it is {consumer}'s, add --allow-empty"
    );
    client.show(&synced, |synced| print_released(synced, Some(&consumer)))
}

pub fn describe(item: &SyncedItem) -> String {
    let via = if item.via == DEFAULT {
        String::new()
    } else {
        format!(" (via {})", item.via)
    };
    format!("{} {}{via}", item.kind, item.name)
}

/// `only` is the consumer, if there can be no other.
pub fn print_released(synced: &Synced, only: Option<&str>) -> Result<()> {
    output::warnings(&synced.warnings);
    let verb = if synced.dry_run {
        "would release"
    } else {
        "released"
    };
    for item in &synced.released {
        let who = if only.is_some() {
            String::new()
        } else {
            format!("{} ", item.consumer)
        };
        let what = if item.ends { "" } else { "stale holders of " };
        line(format!("{who}{verb} {what}{}", describe(item)))?;
    }
    if synced.hidden > 0 {
        output::note(format!(
            "{} outside this token's scope were left alone.",
            synced.hidden
        ));
    }
    match (synced.released.is_empty(), only) {
        (true, Some(consumer)) => line(format!("{consumer} has nothing to release")),
        (true, None) => line("There is nothing to release."),
        (false, _) => output::previewed(!synced.dry_run, "release"),
    }
}
