//! Deleting a resource, or only its record.

use uuid::Uuid;

use super::{Commit, Writer, converge, slow};
use crate::base::error::{Code, Error, Result};
use crate::model::change::Change;
use crate::model::object::Object;
use crate::model::schema::Life;
use crate::records::access::Caller;
use crate::records::event::{Event, EventAction};
use crate::records::journal::Work;
use crate::records::record::{Phase, Record};
use crate::records::settled::Settled;
use crate::rules::collect;
use crate::rules::collect::{Grace, Kept};
use crate::rules::delete;
use crate::rules::delete::{Asked, Removal};

pub struct Deleted {
    pub record: Record,
    /// False when only the record went.
    pub removed_from_cloud: bool,
    pub summary: String,
}

/// `None` if the resource `id` is deleted already.
pub async fn delete(
    host: &impl Writer,
    caller: &Caller,
    id: Uuid,
    only_forget: bool,
) -> Result<Option<Deleted>> {
    let mut snapshot = host.load(None).await?;
    let now = snapshot.now;
    let Some(mut recorded) = snapshot.record.clone().filter(|record| record.id == id) else {
        return Ok(None);
    };
    let is_referenced = host.is_referenced().await?;
    match delete::asked(
        host.kind().schema(),
        caller,
        &recorded,
        is_referenced,
        only_forget,
    )? {
        Asked::InUse => return Err(host.in_use(caller, &recorded, None).await),
        Asked::Forget => return end(host, caller, &recorded, Fate::Left).await.map(Some),
        Asked::UndoAndForget => {
            let mut record = converge::look(host, snapshot).await?.unwrap_or(recorded);
            converge::catch_up(host, caller, &mut record).await?;
            return end(host, caller, &record, Fate::Left).await.map(Some);
        }
        Asked::Remove => {}
    }
    if recorded.journal.operation.is_some() {
        slow::carry_on(host).await?;
        snapshot = host.load(None).await?;
        recorded = snapshot.record.clone().unwrap_or(recorded);
    }
    // Believing a read that lags would leave an orphan, and deleting what is gone does no harm.
    let may_lag = recorded.journal.is_recent(host.kind().schema(), now);
    let observed = converge::look(host, snapshot).await?;
    let record = observed
        .filter(|record| record.object().is_some() || !may_lag)
        .unwrap_or(recorded);
    let removal = check(host, caller, &record).await?;
    remove(host, caller, &record, removal).await?.map(Some)
}

/// A deletion that nobody is waiting for. `record` has just been observed.
pub(super) async fn remove_or_keep(host: &impl Writer, record: &Record) -> Result<()> {
    let caller = &Caller::reconciler();
    let removal = match check(host, caller, record).await {
        Ok(removal) => removal,
        Err(error) => {
            return keep(host, record, &delete::reason_to_keep(&error).ok_or(error)?).await;
        }
    };
    let grace = Grace {
        period: host.grace(),
        now: host.now().await?,
    };
    if let (Removal::Delete(_), Some(waiting)) = (&removal, collect::after_keeping(record, grace)) {
        return host.commit(Commit::of(&waiting)).await;
    }
    remove(host, caller, record, removal).await.map(drop)
}

/// Gives up on a deletion, and says why in the resource's note and history.
pub(super) async fn keep(host: &impl Writer, record: &Record, kept: &Kept) -> Result<()> {
    let is_news = record.note.as_ref() != Some(&kept.why);
    let event = is_news.then(|| {
        Event::noticed(
            EventAction::Keep,
            format!("kept {}: {}", record.identity, kept.why),
        )
    });
    let mut record = delete::kept(record, kept);
    host.commit(Commit::of(&record).with(event)).await?;
    if !record.journal.owes_nothing() {
        // What cannot be attached again now is left to the reconciler.
        let _ = converge::catch_up(host, &Caller::reconciler(), &mut record).await;
    }
    Ok(())
}

async fn check(host: &impl Writer, caller: &Caller, record: &Record) -> Result<Removal> {
    let removal = delete::decide(
        host.kind(),
        host.account(),
        record,
        host.deletions_paused().await?,
    )?;
    if let (Removal::Delete(_), Some(object)) = (&removal, record.object()) {
        host.check_alias(object).await?;
        delete::check_users(caller, record, &host.users(object).await?)?;
    }
    Ok(removal)
}

/// The inner error is AWS's refusal, after which the resource has been kept.
async fn remove(
    host: &impl Writer,
    caller: &Caller,
    record: &Record,
    removal: Removal,
) -> Result<Result<Deleted, Error>> {
    let (detachments, object) = match (removal, record.object()) {
        (Removal::Delete(detachments), Some(object)) => (detachments, object.clone()),
        (removal, _) => {
            let fate = match removal {
                Removal::Forget => Fate::Left,
                _ if record.phase == Phase::Deleting => Fate::Removed,
                _ => Fate::WasGone,
            };
            return end(host, caller, record, fate).await.map(Ok);
        }
    };
    let mut deleting = delete::deleting(host.kind().schema(), record, &object);
    if let Err(error) = host.commit(Commit::of(&deleting).unless_referenced()).await {
        return Err(if error.code == Code::InUse {
            host.in_use(caller, record, None).await
        } else {
            error
        });
    }
    let outcome = detach_and_delete(host, &mut deleting, &object, &detachments).await;
    let refusal = match outcome {
        Ok(()) => return end(host, caller, &deleting, Fate::Removed).await.map(Ok),
        // It stays `deleting`, for the next request or the reconciler to finish.
        Err(error) if error.is_transient() => return Err(error),
        Err(refusal) => refusal,
    };
    let kept = Kept {
        why: refusal.detail.clone(),
        is_needed: false,
    };
    keep(host, &deleting, &kept).await?;
    Ok(Err(refusal))
}

/// The detachments are never confirmed, so they are taken back unless the object goes.
async fn detach_and_delete(
    host: &impl Writer,
    record: &mut Record,
    object: &Object,
    detachments: &[Change],
) -> Result<()> {
    let proposed = record.clone();
    let deleting = async {
        converge::try_out(host, record, &proposed, detachments, None).await?;
        let outcome = host.delete(record.object().unwrap_or(object)).await;
        slow::note(host, record, Work::Delete, outcome).await
    };
    let outcome = deleting.await;
    if record.journal.operation.is_some() {
        host.commit(Commit::of(record)).await?;
    }
    outcome
}

/// Deletes what a create that nobody will finish has made.
pub(super) async fn remove_half_made(host: &impl Writer, mut record: Record) -> Result<()> {
    let (schema, Some(object)) = (host.kind().schema(), record.object().cloned()) else {
        return Ok(());
    };
    let settled = Settled::of(schema, Some(&record), &object);
    let detachments = delete::all_detachments(schema, &object, &settled);
    detach_and_delete(host, &mut record, &object, &detachments).await?;
    if record.ledger.dependents() == 0 {
        // The row stays, so that a stale read of the object is known for one.
        record.unique_id = Some(object.unique_id);
        return host.commit(Commit::of(&delete::deleted(&record))).await;
    }
    (record.phase, record.journal) = (Phase::Live, Default::default());
    record.set_object(None);
    host.commit(Commit::of(&record)).await
}

/// What has become of the object of a record that ends.
#[derive(PartialEq)]
enum Fate {
    Left,
    WasGone,
    Removed,
}

async fn end(host: &impl Writer, caller: &Caller, record: &Record, fate: Fate) -> Result<Deleted> {
    let identity = &record.identity;
    let (action, summary) = match fate {
        Fate::Left => (
            EventAction::Forget,
            format!("forgot {identity}, and left the cloud as it is"),
        ),
        _ => (EventAction::Delete, format!("deleted {identity}")),
    };
    // A successor of one that is only its entries has the same unique id, and would be taken for a stale read.
    let record = match fate == Fate::Left || host.kind().schema().life == Life::WithLastEntry {
        true => delete::forgotten(record),
        false => delete::deleted(record),
    };
    let event = Event::new(action, caller, summary.clone());
    host.commit(Commit::of(&record).with([event])).await?;
    Ok(Deleted {
        record,
        removed_from_cloud: fate == Fate::Removed,
        summary,
    })
}
