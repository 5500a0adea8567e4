//! One read of all of an account's roles, for a burst of plans that each need a look at one.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use ensured_aws::{Lane, drivers};
use ensured_core::Time;
use ensured_core::base::error::{Error, Result};
use ensured_core::kinds::iam_role;
use ensured_core::model::object::Object;
use ensured_core::records::record::Snapshot;
use ensured_core::rules::sweep::{self, Demand};
use tokio::sync::SetOnce;

use super::Service;
use super::observe::Located;

/// A sweep that takes this many times as long as was expected goes on, but nobody waits for it.
const OVERDUE: u32 = 3;
/// Whatever `max_age` is, as it holds every policy of the account in memory.
const KEPT_FOR: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(super) struct Sweeps(Mutex<HashMap<String, InAccount>>);

#[derive(Default)]
struct InAccount {
    demand: Demand,
    latest: Option<Arc<Sweep>>,
}

struct Sweep {
    started: Instant,
    overdue_at: Instant,
    /// The roles by their unique ids, and the database's time of the start. `None` if it has failed.
    found: SetOnce<Option<(HashMap<String, Object>, Time)>>,
}

impl Service {
    /// `stale` with a fresh look, if a sweep is the quicker way to one and shows no change.
    pub(super) async fn swept(
        self: &Arc<Self>,
        located: &Located,
        stale: &Snapshot,
    ) -> Option<Snapshot> {
        let is_role = located.identity.kind == iam_role::SCHEMA.kind;
        let last = stale
            .object()
            .filter(|_| is_role && sweep::may_confirm(stale))?;
        let sweep = self.sweep_for(located, last).ok()??;
        let ended = tokio::time::timeout_at(sweep.overdue_at.into(), sweep.found.wait());
        let (roles, at) = ended.await.ok()?.as_ref()?;
        sweep::confirmed(
            located.kind.schema(),
            stale,
            (roles.get(&last.unique_id)?, *at),
            self.settings.max_age,
        )
    }

    /// The one that is under way or fresh, or a new one if that is worth it.
    fn sweep_for(self: &Arc<Self>, located: &Located, last: &Object) -> Result<Option<Arc<Sweep>>> {
        let (identity, max_age, now) = (&located.identity, self.settings.max_age, Instant::now());
        let cost = drivers::of(located.kind)?.cost_of_look(Some(last));
        let one_look = self.connection(&identity.account)?.time_of(cost);
        let mut all = self.sweeps.0.lock().expect("no holder panics");
        let InAccount { demand, latest } = all.entry(identity.account.clone()).or_default();
        demand.ask(&identity.key, now);
        match latest {
            Some(sweep) if now < sweep.started + max_age => return Ok(Some(sweep.clone())),
            Some(sweep) if !sweep.found.initialized() => return Ok(None),
            _ => {}
        }
        let Some(takes) = demand.worth_a_sweep(one_look, max_age, now) else {
            return Ok(None);
        };
        let overdue_at = now + (takes * OVERDUE).max(self.settings.fallback_after);
        let sweep = Arc::new(Sweep {
            started: now,
            overdue_at,
            found: SetOnce::new(),
        });
        tokio::spawn(self.clone().run_sweep(located.clone(), sweep.clone()));
        Ok(Some(latest.insert(sweep).clone()))
    }

    async fn run_sweep(self: Arc<Self>, located: Located, sweep: Arc<Sweep>) {
        let account = &located.identity.account;
        let reading = async {
            let at = self.store.now().await?;
            let aws = self
                .aws(&located.identity, &located.account, Lane::alone(), None)
                .await?;
            let roles = drivers::of(located.kind)?.observe_all(&aws).await?;
            Ok::<_, Error>((
                roles
                    .into_iter()
                    .map(|it| (it.unique_id.clone(), it))
                    .collect(),
                at,
            ))
        };
        let warn = |error: &_| tracing::warn!(account, %error, "cannot read all roles at once, so each is read by itself");
        let found = reading.await.inspect_err(warn).ok();
        let lock = || self.sweeps.0.lock().expect("no holder panics");
        let took = found.is_some().then(|| sweep.started.elapsed());
        lock()
            .entry(account.clone())
            .or_default()
            .demand
            .time(took, Instant::now());
        let _ = sweep.found.set(found);
        tokio::time::sleep_until((sweep.started + self.settings.max_age.min(KEPT_FOR)).into())
            .await;
        lock()
            .entry(account.clone())
            .or_default()
            .latest
            .take_if(|it| Arc::ptr_eq(it, &sweep));
    }
}
