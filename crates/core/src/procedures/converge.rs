//! The one way in which an object is changed: look, work out the target, and write what differs.

use super::{Commit, Writer, send};
use crate::base::error::{Code, Error, Result};
use crate::base::warning::Warning;
use crate::model::change::Change;
use crate::model::object::Observation;
use crate::model::spec::Declaration;
use crate::records::access::Caller;
use crate::records::event::{Event, EventAction};
use crate::records::record::{Phase, Record, Snapshot};
use crate::rules::target::Target;
use crate::rules::{delete, look, writes};

/// Puts what is believed of `read` into `snapshot`, and commits it at once if it is news.
pub(super) async fn note(
    host: &impl Writer,
    snapshot: &mut Snapshot,
    read: Observation,
) -> Result<()> {
    let Some(before) = &snapshot.record else {
        snapshot.set_observation(read);
        return Ok(());
    };
    let (record, events) = look::observed(host.kind(), before, read);
    if !events.is_empty() || record.needed_until != before.needed_until || before.is_restored {
        host.commit(Commit::of(&record).with(events)).await?;
    }
    snapshot.record = Some(record);
    Ok(())
}

/// The record with a look made now.
pub(super) async fn look(host: &impl Writer, mut snapshot: Snapshot) -> Result<Option<Record>> {
    let read = host.observe(&snapshot).await?;
    note(host, &mut snapshot, read).await?;
    Ok(snapshot.record)
}

pub(super) async fn look_at_registered(host: &impl Writer) -> Result<Record> {
    let record = look(host, host.load(None).await?).await?;
    record.ok_or_else(|| Code::NotFound.because("The resource has just been deleted."))
}

/// Writes `asked` in the name of a proposal that would make `record` into `proposed`, and stops at the
/// first failure. Until the journal confirms them, the next converge takes the writes back.
pub(super) async fn try_out(
    host: &impl Writer,
    record: &mut Record,
    proposed: &Record,
    asked: &[Change],
    own: Option<&Declaration>,
) -> Result<()> {
    let aim = Record {
        observation: record.observation.clone(),
        journal: record.journal.clone(),
        ..proposed.clone()
    };
    let paused = host.deletions_paused().await?;
    let changes = Target::of(host.kind(), host.account(), &aim, paused).with(asked);
    for call in writes::calls(host.kind().schema(), &changes) {
        send::call(host, record, call, own).await?;
    }
    Ok(())
}

/// What a converge has done.
#[derive(Default)]
pub(super) struct Converged {
    pub written: Vec<Change>,
    /// Of what is leaving, and may not yet.
    pub warnings: Vec<Warning>,
    /// The first. A failure blocks only its own call.
    pub failure: Option<Error>,
}

/// Writes `asked`, or else all that the registry owes the object, each call for good. The caller commits `record`.
pub(super) async fn converge(
    host: &impl Writer,
    record: &mut Record,
    asked: Option<&[Change]>,
) -> Result<Converged> {
    let (kind, schema) = (host.kind(), host.kind().schema());
    // Without the tag, what a create seems to have made may be a stranger's.
    let is_tagged = record
        .object()
        .is_some_and(|it| it.marker == Some(record.id));
    if record.phase == Phase::Deleting || (record.phase == Phase::Creating && !is_tagged) {
        return Ok(Converged::default());
    }
    let target = Target::of(kind, host.account(), record, host.deletions_paused().await?);
    let changes = asked.map_or_else(|| target.owed(), |asked| target.with(asked));
    let mut done = Converged {
        warnings: target.warnings,
        ..Converged::default()
    };
    if !changes.is_empty() {
        kind.protect(host.account(), &record.identity.name)?;
    }
    for call in writes::calls(schema, &changes) {
        match send::call(host, record, call, None).await {
            Ok(()) => {
                record.journal.confirm(schema, call);
                done.written.extend_from_slice(call);
            }
            Err(error) => _ = done.failure.get_or_insert(error),
        }
    }
    look::tidy(schema, record);
    *record = delete::ended_if_empty(schema, record.clone());
    Ok(done)
}

/// Converges on all that is owed, and commits that with its events. `record` has just been observed.
pub(super) async fn catch_up(
    host: &impl Writer,
    caller: &Caller,
    record: &mut Record,
) -> Result<Vec<Warning>> {
    let schema = host.kind().schema();
    let leaving = Vec::from_iter(record.provenance.leaving(&record.ledger).cloned());
    let mut done = converge(host, record, None).await?;
    done.written.retain(|change| change.from != change.to);
    let (removed, mended): (Vec<Change>, _) =
        (done.written.into_iter()).partition(|it| leaving.contains(&schema.key(&it.field)));
    let event = |action, what, changes: Vec<Change>| {
        let summary = format!(
            "{what} of {}: {}",
            record.identity,
            Change::fields(&changes)
        );
        (!changes.is_empty()).then(|| Event::new(action, caller, summary).with_changes(changes))
    };
    let events = [
        event(
            EventAction::Undo,
            "put right a failed or late write",
            mended,
        ),
        event(EventAction::Collect, "removed released parts", removed),
    ];
    host.commit(Commit::of(record).with(events.into_iter().flatten()))
        .await?;
    done.failure.map_or(Ok(done.warnings), Err)
}
