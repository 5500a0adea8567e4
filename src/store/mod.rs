//! All SQL.

mod access;
mod accounts;
mod approvals;
mod audit;
mod claims;
mod deliveries;
mod dependencies;
mod documents;
mod error;
mod events;
mod filters;
mod findings;
mod fitness;
mod graph;
mod listen;
mod lists;
mod needs;
#[cfg(feature = "provider-registry")]
mod packages;
mod paging;
mod pool;
mod proofs;
mod reader;
mod references;
mod resources;
mod restores;
mod rows;
mod runs;
mod scope;
mod search;
mod seen;
mod sketch;
mod tokens;
mod told;
mod upgrade;
mod upkeep;

use std::collections::HashSet;
use std::str::FromStr;
use std::sync::RwLock;

use anyhow::Context;
use sqlx::postgres::PgConnectOptions;
use sqlx::{ConnectOptions, PgConnection};

use pool::{Lease, Pool};

pub use audit::audit;
pub use claims::Claim;
pub use deliveries::{Concern, Delivery};
pub use dependencies::Sample;
pub use fitness::{Fitness, examine};
pub use graph::Extent;
pub use lists::{Related, View};
pub use needs::Fallout;
#[cfg(feature = "provider-registry")]
pub use packages::{Package, Signed};
pub use proofs::Proven;
pub use runs::EndedRun;
pub use sketch::Tie;
pub use tokens::{Purpose, StoredToken};

pub use error::{Result, StoreError};

pub struct Store {
    pool: Pool,
    /// Apart from `pool`, so that a rush of requests does not make a replica unready.
    probes: Pool,
    /// It has connections of its own, as a late renewal loses a claim.
    keeper: claims::keeper::Keeper,
    reader: tokio::sync::mpsc::UnboundedSender<reader::Question>,
    options: PgConnectOptions,
    lines: claims::line::Lines,
    common_words: RwLock<HashSet<String>>,
}

/// A change, and everything that must be committed with it.
pub struct Tx(Lease);

fn options(url: &str) -> anyhow::Result<PgConnectOptions> {
    let options = PgConnectOptions::from_str(url).context("DATABASE_URL is not a Postgres URL")?;
    Ok(options
        .application_name("ensured")
        // PgBouncer refuses it.
        .extra_float_digits(None)
        .disable_statement_logging())
}

async fn connect(options: &PgConnectOptions) -> anyhow::Result<PgConnection> {
    let place = format!("{}:{}", options.get_host(), options.get_port());
    pool::within(pool::DEADLINE, options.connect())
        .await
        .with_context(|| format!("cannot connect to Postgres at {place}"))
}

impl Store {
    /// Connects and migrates.
    pub async fn open(url: &str, pool_size: u32) -> anyhow::Result<Self> {
        let options = options(url)?;
        fitness::migrate(&options).await?;
        let store = Self {
            pool: Pool::new(&options, pool_size),
            keeper: claims::keeper::start(Pool::new(&options, 2)),
            probes: Pool::new(&options, 1),
            reader: reader::start(options.clone()),
            options,
            lines: claims::line::Lines::new(),
            common_words: RwLock::default(),
        };
        store
            .convert_records()
            .await
            .context("cannot bring the records to the current format")?;
        store.sample_names().await?;
        Ok(store)
    }

    /// Open and idle connections.
    pub fn pool_usage(&self) -> (u32, usize) {
        (
            self.pool.connections.size(),
            self.pool.connections.num_idle(),
        )
    }

    pub async fn begin(&self) -> Result<Tx> {
        let mut lease = self.pool.lease().await?;
        lease.begin().await?;
        Ok(Tx(lease))
    }
}

impl Tx {
    pub async fn commit(self) -> Result<()> {
        Ok(self.0.commit().await?)
    }
}
