//! Deleting a resource, or only its record.

use uuid::Uuid;

use super::{Commit, Writer, cloud, undo};
use crate::base::error::{Code, Error, Result};
use crate::model::change::Change;
use crate::model::schema::Life;
use crate::records::access::Caller;
use crate::records::event::{Event, EventAction};
use crate::records::record::{Phase, Record};
use crate::rules::collect;
use crate::rules::collect::{Grace, Kept};
use crate::rules::dead::Contributors;
use crate::rules::delete;
use crate::rules::delete::{Asked, Removal};
use crate::rules::watch;
use crate::rules::watch::LONGEST_LAG;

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
    let snapshot = host.load(None).await?;
    let now = snapshot.now;
    let Some(recorded) = snapshot.record.clone().filter(|record| record.id == id) else {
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
        Asked::Forget => return forget(host, caller, &recorded).await.map(Some),
        Asked::UndoAndForget => {
            let left = undo::take_back(host, snapshot).await?;
            return forget(host, caller, &left.unwrap_or(recorded))
                .await
                .map(Some);
        }
        Asked::Remove => {}
    }
    // Believing a read that lags would leave an orphan, and deleting what is gone does no harm.
    let may_lag = recorded.was_written_within(LONGEST_LAG, now);
    let observed = cloud::observed(host, snapshot).await?;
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
    host.commit(Commit::of(&delete::kept(record, kept)).with(event))
        .await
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
    let (detachments, mut object) = match (removal, record.object()) {
        (Removal::Delete(detachments), Some(object)) => (detachments, object.clone()),
        (Removal::Forget, _) => return forget(host, caller, record).await.map(Ok),
        _ => {
            return mark_deleted(host, caller, record, record.phase == Phase::Deleting)
                .await
                .map(Ok);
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
    let outcome = match cloud::write(
        host,
        &mut object,
        &detachments,
        &mut Contributors::default(),
    )
    .await
    {
        Ok(()) => host.delete(&object).await,
        failure => failure,
    };
    let refusal = match outcome {
        Ok(()) => return mark_deleted(host, caller, &deleting, true).await.map(Ok),
        // It stays `deleting`, for the next request or the reconciler to finish.
        Err(error) if error.is_transient() => return Err(error),
        Err(refusal) => refusal,
    };
    let schema = host.kind().schema();
    let taken_off = detachments
        .iter()
        .rev()
        .filter(|change| change.shows_in(schema, &object.values));
    let restoring: Vec<Change> = taken_off.map(Change::reversed).collect();
    // What cannot be attached again shows as drift.
    let _ = cloud::write(host, &mut object, &restoring, &mut Contributors::default()).await;
    watch::set_values(&mut deleting, object.values);
    keep(
        host,
        &deleting,
        &Kept {
            why: refusal.detail.clone(),
            is_needed: false,
        },
    )
    .await?;
    Ok(Err(refusal))
}

async fn forget(host: &impl Writer, caller: &Caller, record: &Record) -> Result<Deleted> {
    let summary = format!("forgot {}, and left the cloud as it is", record.identity);
    let record = delete::forgotten(record);
    let event = Event::new(EventAction::Forget, caller, summary.clone());
    host.commit(Commit::of(&record).with([event])).await?;
    Ok(Deleted {
        record,
        removed_from_cloud: false,
        summary,
    })
}

async fn mark_deleted(
    host: &impl Writer,
    caller: &Caller,
    record: &Record,
    removed_from_cloud: bool,
) -> Result<Deleted> {
    let summary = format!("deleted {}", record.identity);
    // Its successor would have the same unique id, and be taken for a stale read.
    let record = if host.kind().schema().life == Life::WithLastEntry {
        delete::forgotten(record)
    } else {
        delete::deleted(record)
    };
    let event = Event::new(EventAction::Delete, caller, summary.clone());
    host.commit(Commit::of(&record).with([event])).await?;
    Ok(Deleted {
        record,
        removed_from_cloud,
        summary,
    })
}
