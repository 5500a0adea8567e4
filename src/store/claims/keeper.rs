//! Renews all of this replica's claims in one statement, and gives back those that were dropped in another.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use ensured_aws::Fence;
use tokio::sync::{OwnedMutexGuard, mpsc};
use tokio::time::MissedTickBehavior;
use tokio_util::task::task_tracker::TaskTrackerToken;
use uuid::Uuid;

use super::line::{self, Line};
use crate::store::pool::{Pool, within};

pub(super) const LIFETIME: Duration = Duration::from_secs(4);
/// A holder stops this long before others may start, for the call that it has just sent.
pub(super) const MARGIN: Duration = Duration::from_millis(500);
const RENEW_EVERY: Duration = Duration::from_secs(1);
/// Short enough that a renewal on another connection still comes in time.
const RENEWAL_DEADLINE: Duration = Duration::from_secs(2);
/// For a claim whose row was locked when it was to be given back.
const TRY_AGAIN_AFTER: Duration = Duration::from_millis(20);

pub type Keeper = mpsc::UnboundedSender<Notice>;

pub enum Notice {
    Taken(Uuid, Held),
    Dropped(Uuid),
}

/// What lasts until a claim has been given back.
pub struct Held {
    pub(super) key: String,
    pub(super) line: Arc<Line>,
    pub(super) fence: Fence,
    pub(super) _turn: OwnedMutexGuard<()>,
    pub(super) _delays_shutdown: TaskTrackerToken,
}

pub fn start(pool: Pool) -> Keeper {
    let (keeper, mut notices) = mpsc::unbounded_channel();
    tokio::spawn(async move {
        let (mut held, mut dropped, mut batch) = (HashMap::new(), HashMap::new(), Vec::new());
        let mut renewals = tokio::time::interval(RENEW_EVERY);
        renewals.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            let is_due = tokio::select! {
                biased;
                _ = renewals.tick() => true,
                count = notices.recv_many(&mut batch, usize::MAX) => if count == 0 { return } else { false },
                () = tokio::time::sleep(TRY_AGAIN_AFTER), if !dropped.is_empty() => false,
            };
            for notice in batch
                .drain(..)
                .chain(std::iter::from_fn(|| notices.try_recv().ok()))
            {
                match notice {
                    Notice::Taken(holder, claim) => _ = held.insert(holder, claim),
                    Notice::Dropped(holder) => dropped.extend(held.remove_entry(&holder)),
                }
            }
            if is_due
                && !held.is_empty()
                && let Err(error) = within(RENEWAL_DEADLINE, renew(&pool, &held)).await
            {
                tracing::warn!(%error, "cannot renew the claims");
            }
            if !dropped.is_empty()
                && let Err(error) = within(RENEWAL_DEADLINE, give_back(&pool, &mut dropped)).await
            {
                tracing::warn!(%error, "cannot give claims back; they will lapse");
                dropped.clear();
            }
        }
    });
    keeper
}

async fn renew(pool: &Pool, held: &HashMap<Uuid, Held>) -> sqlx::Result<()> {
    let (asked, holders) = (Instant::now(), Vec::from_iter(held.keys().copied()));
    let renewal = sqlx::query_scalar!(
        "update claims set expires_at = now() + $2::interval where holder = any($1) returning holder",
        &holders,
        LIFETIME as _
    );
    let renewed: HashSet<Uuid> = HashSet::from_iter(renewal.fetch_all(pool).await?);
    for (holder, claim) in held {
        if renewed.contains(holder) {
            claim.fence.move_to(asked + LIFETIME - MARGIN);
        } else {
            claim.fence.move_to(asked);
            tracing::warn!("another writer has taken over a claim");
        }
    }
    Ok(())
}

/// Leaves in `dropped` those that a transaction still locks: it may be dead, and waiting for it
/// would hold up the renewals.
async fn give_back(pool: &Pool, dropped: &mut HashMap<Uuid, Held>) -> sqlx::Result<()> {
    let holders = Vec::from_iter(dropped.keys().copied());
    let deletion = sqlx::query_scalar!(
        "with gone as (delete from claims where holder in (
           select holder from claims where holder = any($1) for update skip locked) returning holder)
         select holder from claims
         where holder = any($1) and expires_at > now() and holder not in (select holder from gone)",
        &holders
    );
    let locked = deletion.fetch_all(pool).await?;
    let messages: Vec<String> = dropped
        .extract_if(|holder, _| !locked.contains(holder))
        .filter_map(|(_, claim)| claim.line.pass_on(&claim.key, Instant::now()))
        .collect();
    if messages.is_empty() {
        return Ok(());
    }
    line::tell(pool, &messages).await
}
