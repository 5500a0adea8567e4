//! Postgres's failures, sorted into those that pass and those that are bugs.

use ensured_core::base::error::{Code, Error};

pub type Result<T> = std::result::Result<T, StoreError>;

#[derive(Clone, Debug, thiserror::Error)]
#[error(transparent)]
pub struct StoreError(#[from] Error);

impl From<StoreError> for Error {
    fn from(StoreError(error): StoreError) -> Self {
        error
    }
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        let is_transient = match &error {
            sqlx::Error::Io(_) | sqlx::Error::Tls(_) | sqlx::Error::Protocol(_) => true,
            sqlx::Error::PoolTimedOut | sqlx::Error::PoolClosed => true,
            // Lost connections, failovers, deadlocks, shortages and shutdowns.
            sqlx::Error::Database(error) => error.code().is_some_and(|code| {
                ["08", "25", "40", "53", "57"]
                    .iter()
                    .any(|class| code.starts_with(class))
            }),
            _ => false,
        };
        if is_transient {
            tracing::warn!(%error, "Postgres is unavailable");
            let cause = match error
                .as_database_error()
                .and_then(|error| error.code())
                .as_deref()
            {
                Some("53100") => ": its disk is full",
                Some("25006") => ": it is read-only",
                _ => "",
            };
            return Self(
                Code::Unavailable
                    .because(format!("The registry's database is unavailable{cause}.")),
            );
        }
        tracing::error!(%error, "a query failed");
        Self(Code::Internal.because("A database query failed. The server's log has the cause."))
    }
}
