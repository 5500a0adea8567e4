//! What the reconciler does to one resource: it ends unfinished writes and releases, and collects.

use super::{Writer, cloud, delete, ensure, prune, take_off, undo};
use crate::base::error::Result;
use crate::records::access::Caller;
use crate::records::intent;
use crate::records::intent::Next;
use crate::records::record::Phase;
use crate::records::request::Job;
use crate::rules::collect;
use crate::rules::collect::{Collect, Grace};
use crate::rules::take_off::Earlier;

pub async fn reconcile(host: &impl Writer) -> Result<()> {
    let deletions_paused = host.deletions_paused().await?;
    // Asked first: a referrer that leaves after this has restarted the grace period by the load.
    let is_referenced = host.is_referenced().await?;
    let snapshot = host.load(None).await?;
    let now = snapshot.now;
    let Some(record) = &snapshot.record else {
        return Ok(());
    };

    if let Some(intent) = record
        .intent
        .clone()
        .filter(|_| record.phase != Phase::Deleting)
    {
        let is_revoked = match &intent.sent {
            Some(sent) => host.is_revoked(&sent.caller).await?,
            None => false,
        };
        match (
            intent::next(
                intent.stage,
                intent.found(is_revoked, deletions_paused, now),
            ),
            &intent.sent,
        ) {
            (Next::Stay, _) => {}
            (Next::Become(stage), _) => return undo::mark(host, record, stage, None).await,
            (Next::Finish, Some(sent)) => {
                let job = Job {
                    kind: host.kind(),
                    account: host.account().clone(),
                    caller: sent.caller.clone(),
                    request: sent.request.clone(),
                };
                return ensure::resume(host, &job).await;
            }
            (Next::Finish | Next::Undo, _) => {
                return undo::take_back(host, snapshot).await.map(drop);
            }
        }
    }

    let had_leaving = record.owners.leaving().next().is_some();
    let Some(mut record) = cloud::observed(host, snapshot).await? else {
        return Ok(());
    };
    if had_leaving {
        let decided = take_off::decide(host, &record, &Earlier::default()).await?;
        take_off::carry_out(host, &Caller::reconciler(), record, &decided).await?;
        let Some(left) = host.load(None).await?.record else {
            return Ok(());
        };
        record = left;
    }
    let grace = Grace {
        period: host.grace().filter(|_| !deletions_paused),
        now,
    };
    match collect::decide(host.kind().schema(), &record, is_referenced, grace) {
        Collect::Nothing => Ok(()),
        Collect::GiveUpCreate => undo::undo(host, &record, true, None).await.map(drop),
        Collect::Keep(kept) => delete::keep(host, &record, &kept).await,
        Collect::Delete => delete::remove_or_keep(host, &record).await,
        Collect::ExpireParts(due) => {
            let expiry = collect::expire_parts(host.kind(), host.account(), &record, &due, now);
            prune::collect_parts(host, &record, &expiry).await
        }
    }
}
