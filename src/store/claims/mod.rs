//! One writer for each resource, across replicas.
//!
//! A claim is a row that lapses, and not a lock: it holds no connection while AWS is slow, and a
//! replica that dies loses it within seconds.

pub(super) mod keeper;
pub(super) mod line;

use std::time::{Duration, Instant};

use ensured_aws::Fence;
use ensured_core::base::error::Code;
use ensured_core::rules::askers::Verb;
use tokio_util::task::TaskTracker;
use uuid::Uuid;

use super::pool::Pool;
use super::{Result, Store, Tx};
use keeper::{Held, Keeper, LIFETIME, MARGIN, Notice};
use line::HEAD_START;

pub struct Claim {
    holder: Uuid,
    pub fence: Fence,
    keeper: Keeper,
}

enum Attempt {
    Won(Claim),
    Lost(Held),
}

impl Drop for Claim {
    fn drop(&mut self) {
        let _ = self.keeper.send(Notice::Dropped(self.holder));
    }
}

impl Store {
    /// Whether a request of this replica waits for the claim.
    pub fn is_awaited(&self, key: &str) -> bool {
        self.lines.of(key).is_busy()
    }

    /// Waits its turn for up to `give_up_after`. Only the first in this replica's queue asks Postgres.
    pub async fn claim(
        &self,
        key: &str,
        give_up_after: Duration,
        tasks: &TaskTracker,
    ) -> Result<Claim> {
        let busy = || Code::Unavailable.because("Another request is changing this resource.");
        let (line, deadline) = (self.lines.of(key), Instant::now() + give_up_after);
        let ticket = line.tickets.clone();
        let turn = tokio::time::timeout_at(deadline.into(), line.turn.clone().lock_owned())
            .await
            .map_err(|_| busy())?;
        drop(ticket);
        let mut held = Held {
            key: key.to_owned(),
            line: line.clone(),
            fence: Fence::until(Instant::now()),
            _turn: turn,
            _delays_shutdown: tasks.token(),
        };
        if line.must_stand_back() {
            let _ = tokio::time::timeout(HEAD_START, line.next_chance()).await;
        }
        let mut has_asked = false;
        let claim = loop {
            // Made before the attempt, so that a notification during it is not missed.
            let next_chance = line.next_chance();
            // A task of its own, so that a claim is given back even if its caller has hung up.
            let attempt = tokio::spawn(attempt(self.pool.clone(), self.keeper.clone(), held));
            held = match attempt.await.map_err(|_| busy())?? {
                Attempt::Won(claim) => break claim,
                Attempt::Lost(held) => held,
            };
            if Instant::now() > deadline {
                return Err(busy().into());
            }
            line::tell(&self.pool, &[self.lines.message(Verb::Ask, key)]).await?;
            has_asked = true;
            next_chance.await;
        };
        if has_asked {
            line::tell(&self.pool, &[self.lines.message(Verb::Took, key)]).await?;
        }
        Ok(claim)
    }

    /// A transaction that can commit only while the claim is still ours.
    /// No claim holds on a restored database until [`Store::begin_beat`] has voided its journals.
    pub async fn begin_claimed(&self, claim: &Claim) -> Result<Tx> {
        let mut tx = self.begin().await?;
        let ours = sqlx::query_scalar!(
            "select holder from claims where holder = $1 and not database_may_be_restored() for key share",
            claim.holder
        );
        match ours.fetch_optional(&mut tx.0).await? {
            Some(_) => Ok(tx),
            None => Err(Code::Unavailable
                .because("This replica lost its claim on the resource.")
                .into()),
        }
    }
}

/// It locks no live claim, which its holder could then not give back. An upsert would, even when it loses.
async fn attempt(pool: Pool, keeper: Keeper, held: Held) -> sqlx::Result<Attempt> {
    let mut lease = pool.lease().await?;
    let (holder, asked) = (Uuid::new_v4(), Instant::now());
    let taking = sqlx::query!(
        r#"with lapsed as (update claims set holder = $2, expires_at = now() + $3::interval where key = (
               select key from claims where key = $1 and expires_at < now() for update skip locked) returning key),
             free as (insert into claims values ($1, $2, now() + $3::interval) on conflict do nothing returning key)
           select exists (select from lapsed) as "had_lapsed!", exists (select from free) as "was_free!""#,
        held.key,
        holder,
        LIFETIME as _
    );
    let taken = taking.fetch_one(&mut lease).await?;
    if !taken.had_lapsed && !taken.was_free {
        return Ok(Attempt::Lost(held));
    }
    metrics::counter!("ensured_claims_lapsed_total").increment(taken.had_lapsed.into());
    let fence = held.fence.clone();
    fence.move_to(asked + LIFETIME - MARGIN);
    let _ = keeper.send(Notice::Taken(holder, held));
    Ok(Attempt::Won(Claim {
        holder,
        fence,
        keeper,
    }))
}
