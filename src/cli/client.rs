//! The command line's way to the registry, and the exit code of each failure.

use std::ops::Deref;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Serialize;

use super::output;
use crate::environment::secret;

#[derive(clap::Args)]
#[command(next_help_heading = "Connection")]
pub struct Connection {
    /// The registry's URL
    #[arg(
        long,
        global = true,
        env = "ENSURED_URL",
        default_value = "http://127.0.0.1:8080"
    )]
    url: String,
    /// PEM file with the authority of the registry's certificate
    #[arg(long, global = true, env = "ENSURED_CA_CERT")]
    ca_cert: Option<PathBuf>,
    /// Print JSON, for scripts
    #[arg(long, global = true)]
    json: bool,
}

/// A failure with an exit code of its own.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Exit {
    pub code: u8,
    pub message: String,
}

impl Exit {
    pub const WORK_TO_DO: u8 = 2;
    pub const NOT_YET: u8 = 3;
    pub const CONFLICT: u8 = 4;
    pub const NOT_ALLOWED: u8 = 5;
    pub const UNAVAILABLE: u8 = 6;

    pub fn with(code: u8, message: impl Into<String>) -> anyhow::Error {
        Self {
            code,
            message: message.into(),
        }
        .into()
    }

    pub fn code_of(error: &anyhow::Error) -> u8 {
        let Some(failure) = error.downcast_ref::<ensured_client::Error>() else {
            return error.downcast_ref::<Self>().map_or(1, |exit| exit.code);
        };
        match (failure, failure.status()) {
            _ if failure.is_not_yet() => Self::NOT_YET,
            _ if failure.is_transient() => Self::UNAVAILABLE,
            (ensured_client::Error::NoToken, _) | (_, Some(401 | 403)) => Self::NOT_ALLOWED,
            (_, Some(409)) => Self::CONFLICT,
            _ => 1,
        }
    }
}

/// Turns "not found" into `None`.
pub fn found<T>(outcome: Result<T, impl Into<anyhow::Error>>) -> Result<Option<T>> {
    match outcome.map_err(Into::into) {
        Err(error) if Exit::code_of(&error) == Exit::NOT_YET => Ok(None),
        other => other.map(Some),
    }
}

pub struct Client {
    registry: ensured_client::Client,
    pub wants_json: bool,
}

impl Deref for Client {
    type Target = ensured_client::Client;

    fn deref(&self) -> &Self::Target {
        &self.registry
    }
}

impl Client {
    pub fn new(connection: Connection) -> Result<Self> {
        let read = |path: PathBuf| {
            std::fs::read(&path).with_context(|| format!("cannot read {}", path.display()))
        };
        let authority = connection.ca_cert.map(read).transpose()?;
        let mut registry = ensured_client::Client::new(
            &connection.url,
            secret("ENSURED_TOKEN"),
            authority.as_deref(),
        )?;
        registry.on_progress = |waited, doing| {
            let seconds = waited.as_secs();
            output::note(match doing {
                Some(doing) => format!("{doing} ({seconds}s)"),
                None => format!("still waiting for the registry ({seconds}s)"),
            })
        };
        Ok(Self {
            registry,
            wants_json: connection.json,
        })
    }

    /// Prints `answer` as JSON if that was asked for, and otherwise for people.
    pub fn show<T: Serialize>(
        &self,
        answer: &T,
        for_people: impl FnOnce(&T) -> Result<()>,
    ) -> Result<()> {
        if self.wants_json {
            output::json(answer)
        } else {
            for_people(answer)
        }
    }
}
