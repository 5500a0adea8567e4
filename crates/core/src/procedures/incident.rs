//! Revoking parts, and freezing and thawing a resource.

use super::{Commit, Writer, converge, slow};
use crate::base::error::{Code, Result};
use crate::base::warning::Warning;
use crate::model::address;
use crate::records::access::Caller;
use crate::records::event::{Event, EventAction};
use crate::records::record::Record;
use crate::rules::incident::{self, Revocation};

/// The parts go out of force first. If they do not come off now, the reconciler finishes.
pub async fn revoke(
    host: &impl Writer,
    caller: &Caller,
    revocation: &Revocation,
    reason: Option<&str>,
) -> Result<Vec<Warning>> {
    let Revocation {
        parts,
        removals,
        revoked,
        ..
    } = revocation;
    let because = reason.map(|it| format!(": {it}")).unwrap_or_default();
    let summary = format!(
        "revoked {} of {}{because}",
        address::list(parts),
        revoked.identity
    );
    let event = Event::new(EventAction::Revoke, caller, summary).with_changes(removals.clone());
    let mut record = revoked.clone();
    host.commit(Commit::of(&record).with([event])).await?;
    converge::converge(host, &mut record, Some(removals), |_, _| Vec::new())
        .await
        .map(slow::warnings_among)
}

/// It needs nothing of AWS. Gives the record as it then is.
pub async fn freeze(host: &impl Writer, caller: &Caller, reason: &str) -> Result<Record> {
    let record = registered(host).await?;
    let frozen = incident::freeze(caller, &record, reason, host.now().await?)?;
    let summary = format!("froze {}: {reason}", record.identity);
    commit(
        host,
        record,
        frozen,
        Event::new(EventAction::Freeze, caller, summary),
    )
    .await
}

pub async fn thaw(host: &impl Writer, caller: &Caller) -> Result<Record> {
    let record = registered(host).await?;
    let (thawed, summary) = (
        incident::thaw(caller, &record)?,
        format!("thawed {}", record.identity),
    );
    commit(
        host,
        record,
        thawed,
        Event::new(EventAction::Thaw, caller, summary),
    )
    .await
}

async fn registered(host: &impl Writer) -> Result<Record> {
    let record = host.load(None).await?.record;
    record.ok_or_else(|| Code::NotFound.because("The resource has just been deleted."))
}

async fn commit(
    host: &impl Writer,
    before: Record,
    after: Option<Record>,
    event: Event,
) -> Result<Record> {
    let Some(after) = after else {
        return Ok(before);
    };
    host.commit(Commit::of(&after).with([event])).await?;
    Ok(after)
}
