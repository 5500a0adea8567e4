//! The one way in which an object is changed: look, work out the target, and write what differs.

use super::{Commit, Writer, send};
use crate::base::error::{Code, Result};
use crate::base::warning::{Warning, WarningCode};
use crate::model::change::Change;
use crate::model::object::Observation;
use crate::model::schema::Field;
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

pub async fn look_at_registered(host: &impl Writer) -> Result<Record> {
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
    let target = || Target::of(host.kind(), host.account(), &aim, paused).with(asked);
    let changes = host.apart(target).await;
    for call in writes::calls(host.kind().schema(), &changes) {
        send::call(host, record, call, own).await?;
    }
    Ok(())
}

/// Writes `asked`, or else all that the registry owes the object, each call for good, and commits that with
/// what `tell` says of it. A failure blocks only its own call. Gives the warnings of what is not done yet.
pub(super) async fn converge(
    host: &impl Writer,
    record: &mut Record,
    asked: Option<&[Change]>,
    tell: impl FnOnce(&Record, Vec<Change>) -> Vec<Event>,
) -> Result<Vec<Warning>> {
    let (kind, schema) = (host.kind(), host.kind().schema());
    // Without the tag, what a create seems to have made may be a stranger's.
    let is_tagged = record
        .object()
        .is_some_and(|it| it.marker == Some(record.id));
    if record.phase == Phase::Deleting || (record.phase == Phase::Creating && !is_tagged) {
        return host.commit(Commit::of(record)).await.map(|()| Vec::new());
    }
    let paused = host.deletions_paused().await?;
    let aim = || {
        let target = Target::of(kind, host.account(), record, paused);
        let changes = asked.map_or_else(|| target.owed(), |asked| target.with(asked));
        (changes, target.warnings)
    };
    let (changes, warnings) = host.apart(aim).await;
    let (mut outcome, mut written, mut later) = (Ok(warnings), Vec::new(), Vec::new());
    if !changes.is_empty() {
        kind.protect(host.account(), &record.identity.name)?;
    }
    for call in writes::calls(schema, &changes) {
        let key = schema.key(&call[0].field);
        // What the journal owes may then be a request's, which is not to be taken back.
        let is_owed = record.journal.owes(&key);
        let is_slow = schema.has(&key, Field::is_slow);
        if is_slow && asked.is_none() && record.journal.is_resting(&key, host.now().await?) {
            continue;
        }
        let is_revoked = record.ledger.revoked.contains_key(&key);
        if record.is_busy(schema) && (is_slow || (is_owed && !is_revoked)) {
            if let Some(object) = record
                .object()
                .cloned()
                .filter(|_| !is_owed && asked.is_some())
            {
                let now = host.now().await?;
                (call.iter()).for_each(|it| record.journal.owe(schema, &object, it, now));
            }
            later.extend(call.iter().filter(|_| !is_owed || asked.is_some()).cloned());
            continue;
        }
        match send::call(host, record, call, None).await {
            Err(error) if error.code != Code::InProgress => outcome = outcome.and(Err(error)),
            sent => {
                record.journal.confirm(schema, call);
                written.extend(call.iter().filter(|it| it.from != it.to).cloned());
                later.extend(call.iter().filter(|_| sent.is_err()).cloned());
            }
        }
    }
    if let (Ok(warnings), false) = (&mut outcome, later.is_empty()) {
        warnings.push(WarningCode::UnderWay.saying(format!(
            "AWS has yet to finish with {} of {}. The registry sees to that by itself.",
            Change::fields(&later),
            record.identity
        )));
    }
    look::tidy(schema, record);
    *record = delete::ended_if_empty(schema, record.clone());
    let events = tell(record, written);
    host.commit(Commit::of(record).with(events)).await?;
    outcome
}

/// Converges on all that is owed. `record` has just been observed.
pub(super) async fn catch_up(
    host: &impl Writer,
    caller: &Caller,
    record: &mut Record,
) -> Result<Vec<Warning>> {
    let schema = host.kind().schema();
    let leaving = Vec::from_iter(record.provenance.leaving(&record.ledger).cloned());
    let tell = |record: &Record, written: Vec<Change>| {
        let (removed, mended) =
            (written.into_iter()).partition(|it| leaving.contains(&schema.key(&it.field)));
        let all = [
            (
                EventAction::Undo,
                "put right a failed or late write of",
                mended,
            ),
            (EventAction::Collect, "removed released parts of", removed),
        ];
        let event = |(action, deed, changes)| {
            Event::of_writes(action, caller, deed, &record.identity, changes)
        };
        all.into_iter().filter_map(event).collect()
    };
    converge(host, record, None, tell).await
}
