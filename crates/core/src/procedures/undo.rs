//! Taking back an unfinished write.

use super::{Commit, Writer, cloud};
use crate::base::error::Result;
use crate::model::documents;
use crate::records::event::{Event, EventAction};
use crate::records::intent::Stage;
use crate::records::record::{Record, Snapshot};
use crate::records::request::Request;
use crate::rules::dead::Contributors;
use crate::rules::undo;
use crate::rules::undo::Undo;
use crate::rules::watch;

/// Records the intent's new stage, and that the object must be observed again.
pub(super) async fn mark(
    host: &impl Writer,
    record: &Record,
    stage: Stage,
    event: Option<Event>,
) -> Result<()> {
    let mut record = record.clone();
    if let Some(intent) = &mut record.intent {
        intent.stage = stage;
    }
    watch::distrust(&mut record, host.now().await?);
    host.commit(Commit::of(&record).with(event)).await
}

/// Undoes a write whose writer is gone. Gives what is left of the record.
pub(super) async fn take_back(
    host: &impl Writer,
    mut snapshot: Snapshot,
) -> Result<Option<Record>> {
    let now = snapshot.now;
    // Committed first, so that a kill from here on cannot bring the request back.
    if let Some(record) = &mut snapshot.record
        && let Some(intent) = record
            .intent
            .as_mut()
            .filter(|intent| intent.stage != Stage::Abandoned)
    {
        intent.stage = Stage::Abandoned;
        let event = intent.request().map(
            |Request {
                 dependent,
                 identity,
                 ..
             }| {
                let summary =
                    format!("gave up the unfinished request of {dependent} for {identity}");
                Event::noticed(EventAction::Undo, summary).about(dependent)
            },
        );
        host.commit(Commit::of(record).with(event)).await?;
    }
    let Some(record) = cloud::observed(host, snapshot).await? else {
        return Ok(None);
    };
    undo(host, &record, undo::is_settled(&record, now), None).await
}

/// `record` has the object as it is now. Gives what is left of the record.
pub(super) async fn undo(
    host: &impl Writer,
    record: &Record,
    is_settled: bool,
    event: Option<Event>,
) -> Result<Option<Record>> {
    let undo = match put_back(host, record).await {
        Ok(undo) => undo,
        Err(error) => {
            // The event is told once, and not at each of the reconciler's attempts.
            let is_news = record
                .intent
                .as_ref()
                .is_some_and(|intent| intent.stage != Stage::Abandoned);
            mark(host, record, Stage::Abandoned, event.filter(|_| is_news)).await?;
            return Err(error);
        }
    };
    let Some(mut undone) = undo::undone(host.kind().schema(), record, &undo, is_settled) else {
        host.discard(record, Vec::from_iter(event)).await?;
        return Ok(None);
    };
    if undo != Undo::default() {
        undone.written_at = Some(host.now().await?);
    }
    host.commit(Commit::of(&undone).with(event)).await?;
    Ok(Some(undone))
}

async fn put_back(host: &impl Writer, record: &Record) -> Result<Undo> {
    let Some(mut object) = record.object().cloned() else {
        return Ok(Undo::default());
    };
    let is_used =
        undo::may_delete(host.kind().schema(), record) && !host.users(&object).await?.is_empty();
    let undo = undo::decide(
        host.kind(),
        host.account(),
        record,
        is_used,
        host.now().await?,
    );
    // After a kill, a stale read of the document must not be believed: the next write would send it back.
    if undo
        .changes
        .iter()
        .any(|change| documents::holding(host.kind().schema(), &change.field).is_some())
    {
        let written_at = Some(host.now().await?);
        host.commit(Commit::of(&Record {
            written_at,
            ..record.clone()
        }))
        .await?;
    }
    let mut contributors = Contributors::of(host.kind().schema(), record, None);
    cloud::write(host, &mut object, &undo.changes, &mut contributors).await?;
    if undo.deletes_object {
        host.delete(&object).await?;
    }
    Ok(undo)
}
