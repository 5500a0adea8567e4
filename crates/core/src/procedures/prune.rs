//! Taking off released parts, when their time has come or on request.

use super::{Commit, Writer, cloud};
use crate::base::error::{Code, Result};
use crate::model::address;
use crate::model::change::Change;
use crate::records::access::Caller;
use crate::records::event::{Event, EventAction};
use crate::records::record::Record;
use crate::rules::collect::Expiry;
use crate::rules::dead::Contributors;
use crate::rules::prune;
use crate::rules::prune::Prune;

/// What a prune would do, with the record that it would do it to.
pub async fn plan_prune(host: &impl Writer, parts: &[String]) -> Result<(Record, Prune)> {
    let snapshot = host.load(None).await?;
    let record = cloud::observed(host, snapshot)
        .await?
        .ok_or_else(|| Code::NotFound.because("The resource has just been deleted."))?;
    let prune = prune::decide(
        host.kind(),
        host.account(),
        &record,
        parts,
        host.now().await?,
    )?;
    if !prune.parts.is_empty() && host.deletions_paused().await? {
        let why = "Deletions are paused, as the database may have lost a declaration. See `ensured deletions`.";
        return Err(Code::DeletionsPaused.because(why));
    }
    Ok((record, prune))
}

pub async fn prune(
    host: &impl Writer,
    caller: &Caller,
    record: &Record,
    prune: &Prune,
) -> Result<()> {
    if prune.parts.is_empty() {
        return Ok(());
    }
    let summary = format!(
        "pruned {}: {}",
        record.identity,
        address::list(&prune.parts)
    );
    let event = Event::new(EventAction::Prune, caller, summary);
    expire(
        host,
        record,
        &prune.expiry,
        Commit::of(&prune.expiry.intended),
        Some(event),
    )
    .await
}

/// Stops if another resource has come to name this one, as that may rely on any part.
pub(super) async fn collect_parts(
    host: &impl Writer,
    record: &Record,
    expiry: &Expiry,
) -> Result<()> {
    let summary = format!(
        "removed released parts of {}: {}",
        record.identity,
        Change::fields(&expiry.removals)
    );
    let event =
        (!expiry.removals.is_empty()).then(|| Event::noticed(EventAction::Collect, summary));
    expire(
        host,
        record,
        expiry,
        Commit::of(&expiry.intended).unless_referenced(),
        event,
    )
    .await
}

async fn expire(
    host: &impl Writer,
    record: &Record,
    expiry: &Expiry,
    intent: Commit<'_>,
    event: Option<Event>,
) -> Result<()> {
    let (removals, mut committed) = (&expiry.removals, expiry.committed.clone());
    if let Some(mut object) = record.object().cloned().filter(|_| !removals.is_empty()) {
        host.kind().protect(host.account(), &record.identity.name)?;
        host.commit(intent).await?;
        let mut contributors = Contributors::of(host.kind().schema(), &committed, None);
        cloud::write(host, &mut object, removals, &mut contributors).await?;
        committed.written_at = Some(host.now().await?);
    }
    host.commit(
        Commit::of(&committed).with(event.map(|event| event.with_changes(removals.clone()))),
    )
    .await
}
