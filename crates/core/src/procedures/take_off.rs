//! Taking off what a release has let go.

use super::{Commit, Writer, cloud};
use crate::base::error::Result;
use crate::base::warning::Warning;
use crate::model::address::Key;
use crate::model::change::Change;
use crate::records::access::Caller;
use crate::records::event::{Event, EventAction};
use crate::records::record::Record;
use crate::rules::dead::Contributors;
use crate::rules::take_off;
use crate::rules::take_off::{Earlier, TakeOff};
use crate::rules::watch;

/// Follows a release that has let [`parts`](super::Released::parts) go. If it fails, the reconciler finishes.
pub async fn take_off(host: &impl Writer, caller: &Caller, parts: &[Key]) -> Result<Vec<Warning>> {
    let snapshot = host.load(None).await?;
    let earlier = snapshot
        .object()
        .map(|object| object.values.clone())
        .unwrap_or_default();
    let Some(record) = cloud::observed(host, snapshot).await? else {
        return Ok(Vec::new());
    };
    let earlier = Earlier {
        values: earlier,
        just_left: parts,
    };
    let decided = decide(host, &record, &earlier).await?;
    carry_out(host, caller, record, &decided).await?;
    Ok(decided.warnings)
}

pub(super) async fn decide(
    host: &impl Writer,
    record: &Record,
    earlier: &Earlier<'_>,
) -> Result<TakeOff> {
    let (paused, now) = (host.deletions_paused().await?, host.now().await?);
    Ok(take_off::decide(
        host.kind(),
        host.account(),
        record,
        earlier,
        paused,
        now,
    ))
}

pub(super) async fn carry_out(
    host: &impl Writer,
    caller: &Caller,
    mut record: Record,
    decided: &TakeOff,
) -> Result<()> {
    let schema = host.kind().schema();
    let mut event = None;
    if let Some(mut object) = record
        .object()
        .cloned()
        .filter(|_| !decided.changes.is_empty())
    {
        host.kind().protect(host.account(), &record.identity.name)?;
        // So that whoever comes after a kill knows that reads may lag.
        let mut begun = record.clone();
        watch::distrust(&mut begun, host.now().await?);
        host.commit(Commit::of(&begun)).await?;

        let mut contributors = Contributors::of(schema, &record, None);
        cloud::write(host, &mut object, &decided.changes, &mut contributors).await?;
        watch::set_written(schema, &mut record, object.values);
        record.owners.dead = contributors.dead;
        record.written_at = Some(host.now().await?);
        let summary = format!(
            "removed released parts of {}: {}",
            record.identity,
            Change::fields(&decided.changes)
        );
        event = Some(
            Event::new(EventAction::Collect, caller, summary).with_changes(decided.changes.clone()),
        );
    }
    host.commit(Commit::of(&decided.done(schema, record)).with(event))
        .await
}
