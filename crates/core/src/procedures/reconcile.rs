//! What the reconciler does to one resource: it finishes or drops a proposal, converges, and collects.

use super::{Commit, Writer, converge, delete, ensure, slow};
use crate::base::error::{Code, Result};
use crate::model::identity::Dependent;
use crate::records::access::Caller;
use crate::records::event::{Event, EventAction};
use crate::records::proposal::Sent;
use crate::records::record::{Phase, Record};
use crate::records::request::Job;
use crate::rules::collect::{self, Collect, Grace};
use crate::rules::half_made::{self, GiveUp};

pub async fn reconcile(host: &impl Writer) -> Result<()> {
    match tend(host).await {
        Err(error) if error.code == Code::InProgress => Ok(()),
        outcome => outcome,
    }
}

async fn tend(host: &impl Writer) -> Result<()> {
    // Asked first: a referrer that leaves after this has restarted the grace period by the load.
    let is_referenced = host.is_referenced().await?;
    let finished = match slow::carry_on(host).await {
        // What is quick need not wait for it.
        Err(error) => Err(error),
        Ok(()) => end_proposal(host, None).await,
    };
    let Some(record) = converge::look(host, host.load(None).await?).await? else {
        return finished;
    };
    // A write that AWS keeps refusing must not hold up collection.
    let finished = match take_back(host, record).await {
        Err(error) if error.code != Code::CloudRefused => return Err(error),
        taken_back => finished.and(taken_back),
    };
    let snapshot = host.load(None).await?;
    let Some(record) = snapshot.record.filter(|it| it.journal.operation.is_none()) else {
        return finished;
    };
    let is_paused = host.deletions_paused().await?;
    let grace = Grace {
        period: host.grace().filter(|_| !is_paused),
        now: snapshot.now,
    };
    match collect::decide(host.kind().schema(), &record, is_referenced, grace) {
        Collect::Nothing => {}
        Collect::Keep(kept) => delete::keep(host, &record, &kept).await?,
        Collect::Delete => delete::remove_or_keep(host, &record).await?,
        Collect::ExpireParts(due) => {
            let expire = || collect::expire_parts(host.kind(), host.account(), &record, &due);
            let mut record = host.apart(expire).await;
            // Another resource that has come to name this one may rely on any part.
            host.commit(Commit::of(&record).unless_referenced()).await?;
            converge::catch_up(host, &Caller::reconciler(), &mut record).await?;
        }
    }
    finished
}

/// Runs each request again whose writer was killed or is away, unless its hour is up or its token revoked.
/// That of `returned` is left to its own new request.
pub(super) async fn end_proposal(host: &impl Writer, returned: Option<&Dependent>) -> Result<()> {
    let snapshot = host.load(None).await?;
    let Some((mut record, proposal)) = snapshot
        .record
        .filter(|it| it.journal.operation.is_none())
        .and_then(|it| Some((it.clone(), it.proposal?)))
    else {
        return Ok(());
    };
    // A restored database may hold a request that others have long overtaken. A slow one is resumed as a rule.
    let is_doubted = !host.kind().schema().is_slow() && host.deletions_paused().await?;
    let has_lapsed = proposal.lapses_at <= snapshot.now || is_doubted;
    let (mut jobs, mut events) = (Vec::new(), Vec::new());
    for Sent { caller, request } in proposal.requests {
        if returned == Some(&request.dependent) {
            continue;
        } else if has_lapsed || host.is_revoked(&caller).await? {
            let (dependent, identity) = (&request.dependent, &request.identity);
            let summary = format!("gave up the unfinished request of {dependent} for {identity}");
            events.push(Event::noticed(EventAction::Undo, summary).about(dependent));
            record.withdraw(|other| other.dependent == *dependent);
        } else if !proposal.has_failed {
            let (kind, account) = (host.kind(), host.account().clone());
            jobs.push(Job {
                caller,
                request,
                kind,
                account,
            });
        }
    }
    if !events.is_empty() {
        host.commit(Commit::of(&record).with(events)).await?;
    }
    for job in &jobs {
        let snapshot = host.load(Some(&job.request.dependent)).await?;
        ensure::carry_out(host, job, snapshot, Some(proposal.lapses_at)).await?;
    }
    Ok(())
}

/// Undoes what no request is behind any more, a create included. `record` has just been observed.
pub(super) async fn take_back(host: &impl Writer, mut record: Record) -> Result<()> {
    let schema = host.kind().schema();
    let has_half = record.object().is_some();
    record.proposal.take_if(|it| it.has_failed && !has_half);
    let is_awaited = record.proposal.is_some() || record.journal.operation.is_some();
    if record.phase == Phase::Creating && !is_awaited {
        let (paused, now) = (host.deletions_paused().await?, host.now().await?);
        match (
            half_made::decide(schema, &record, paused, now),
            record.object(),
        ) {
            (GiveUp::Forget, _) => half_made::forget(schema, &mut record),
            (GiveUp::Delete, Some(object)) if host.users(object).await?.is_empty() => {
                return delete::remove_half_made(host, record).await;
            }
            _ => {}
        }
    }
    if record.phase == Phase::Creating && is_awaited {
        host.commit(Commit::of(&record)).await?;
    } else if !record.never_was() {
        converge::catch_up(host, &Caller::reconciler(), &mut record).await?;
    }
    match record.never_was() {
        true => host.discard(&record).await,
        false => Ok(()),
    }
}

#[cfg(test)]
mod tests;
