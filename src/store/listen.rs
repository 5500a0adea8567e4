//! Tells every replica that a resource has become ready, and hears who waits for a claim.

use std::time::{Duration, Instant};

use sqlx::Executor;
use sqlx::postgres::PgListener;

use super::Result;
use super::claims::line;
use super::pool::{DEADLINE, Pool, within};
use super::{Store, Tx};

const CHANNEL: &str = "ensured_ready";
const CHECK_AFTER: Duration = Duration::from_secs(20);

impl Tx {
    pub async fn announce(&mut self, key: &str) -> Result<()> {
        sqlx::query!("select from pg_notify($1, $2)", CHANNEL, key)
            .execute(&mut self.0)
            .await?;
        Ok(())
    }
}

impl Store {
    /// Calls `heard` with each key, on a connection of its own, until that connection fails.
    pub async fn listen(&self, heard: impl Fn(&str)) -> Result<()> {
        let pool = Pool::new(&self.options, 1);
        let mut listener = PgListener::connect_with(&pool.connections).await?;
        within(DEADLINE, listener.listen_all([CHANNEL, line::CHANNEL])).await?;
        loop {
            match tokio::time::timeout(CHECK_AFTER, listener.recv()).await {
                Ok(notification) => match notification? {
                    ready if ready.channel() == CHANNEL => heard(ready.payload()),
                    other => self.lines.hear(other.payload(), Instant::now()),
                },
                // Silence may be a dead connection's.
                Err(_) => _ = within(DEADLINE, listener.execute("select")).await?,
            }
        }
    }
}
