//! The use cases: each authorizes, and runs one of the core's procedures on the store and AWS.

mod access;
mod accounts;
mod apart;
mod approvals;
mod authorize;
mod commit;
mod consumers;
mod delete;
mod ensure;
mod entries;
mod explain;
mod findings;
mod graph;
mod host;
mod incident;
mod inquire;
mod intake;
mod lists;
mod notices;
mod observe;
mod order;
mod others;
mod pace;
#[cfg(feature = "provider-registry")]
mod packages;
mod passing;
mod proofs;
mod prune;
mod read;
mod recover;
mod release;
mod repair;
mod runs;
mod seen;
mod sketch;
mod specs;
mod sweep;
mod sync;
mod tokens;
mod turns;
mod upkeep;
mod wait;

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Mutex, Notify, Semaphore};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tracing::Instrument;

use crate::config::file::Config;
use crate::config::settings::Settings;
use crate::keyed::Keyed;
use crate::store::{Claim, Store};
pub use crate::store::{Delivery, Fitness, Proven, Purpose, StoredToken, Tie, audit, examine};
use ensured_core::base::error::{Code, Result};
pub use findings::Outline;
pub use proofs::PROOF_LASTS;
pub use sketch::{Sketch, Subject};

/// How long a request queues behind other writers before it is told to come again.
const CLAIM_DEADLINE: Duration = Duration::from_secs(45);

pub struct Service {
    store: Store,
    pub config: Config,
    pub settings: Settings,
    /// Work that outlives its request, and that a shutdown waits for.
    pub tasks: TaskTracker,
    pub stopping: CancellationToken,
    accounts: accounts::Accounts,
    apart: apart::Apart,
    observing: Keyed<observe::Looks>,
    sweeps: sweep::Sweeps,
    lanes: Keyed<Mutex<()>>,
    looks: Keyed<host::LastLook>,
    together: Keyed<turns::Queue>,
    wakers: Keyed<Notify>,
    waiters: Semaphore,
    /// Working out the order holds every edge in memory, so requests take turns.
    ordering: Mutex<()>,
    /// Held by the export for which Postgres sorts every dependency.
    sorting: Mutex<()>,
    seen: seen::Seen,
    specs: specs::Specs,
}

impl Service {
    pub async fn open(
        database_url: &str,
        config: Config,
        settings: Settings,
    ) -> anyhow::Result<Arc<Self>> {
        let store = Store::open(database_url, settings.db_pool).await?;
        let service = Self {
            accounts: accounts::Accounts::new(&config, settings.aws_retry_for).await,
            waiters: Semaphore::new(settings.max_waiters as usize),
            store,
            config,
            settings,
            tasks: TaskTracker::new(),
            stopping: CancellationToken::new(),
            apart: apart::Apart::new(),
            observing: Keyed::default(),
            sweeps: sweep::Sweeps::default(),
            lanes: Keyed::default(),
            looks: Keyed::default(),
            together: Keyed::default(),
            wakers: Keyed::default(),
            ordering: Mutex::default(),
            sorting: Mutex::default(),
            seen: seen::Seen::default(),
            specs: specs::Specs::default(),
        };
        service.beat().await?;
        Ok(Arc::new(service))
    }

    async fn claim(&self, key: &str) -> Result<Claim> {
        Ok(self.store.claim(key, CLAIM_DEADLINE, &self.tasks).await?)
    }

    /// Runs `work` to its end even if the caller hangs up.
    async fn detached<T, F>(self: &Arc<Self>, work: impl FnOnce(Arc<Self>) -> F) -> Result<T>
    where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        let task = self.tasks.spawn(work(self.clone()).in_current_span());
        task.await.unwrap_or_else(|_| {
            Err(Code::Internal
                .because("The work stopped on a bug. The server's log has the cause."))
        })
    }
}
