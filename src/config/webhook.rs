//! Where to send news, and of what.

use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use ensured_core::base::lenient;
use ensured_core::report::notices::{Audience, Format};
use secrecy::SecretSlice;
use serde::Deserialize;
use url::Url;

use super::issuer::SafeUrl;

/// What Standard Webhooks asks for.
const SHORTEST_KEY: usize = 24;

#[derive(Deserialize)]
#[serde(try_from = "Table")]
pub struct Webhook {
    /// It is never shown, as Slack's is a secret.
    pub url: Url,
    pub format: Format,
    pub audience: Audience,
    secret_file: Option<PathBuf>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    url: String,
    secret_file: Option<PathBuf>,
    #[serde(default)]
    format: Format,
    #[serde(default, with = "lenient::List")]
    consumers: Vec<String>,
    #[serde(default, with = "lenient::List")]
    events: Vec<String>,
}

impl TryFrom<Table> for Webhook {
    type Error = String;

    fn try_from(table: Table) -> Result<Self, String> {
        if table.secret_file.is_none() && table.format == Format::Standard {
            return Err("a webhook needs `secret_file`, by which its receiver tells that a message is genuine".into());
        }
        let url = SafeUrl::try_from(table.url)
            .map_err(|_| "a webhook's `url` must be a URL that starts with https://")?;
        Ok(Self {
            url: url.parsed,
            format: table.format,
            audience: Audience::read(&table.consumers, &table.events)
                .map_err(|error| error.detail)?,
            secret_file: table.secret_file,
        })
    }
}

impl Webhook {
    /// One for each line of the file, so that a new key can stand beside the old for a while.
    pub fn keys(&self) -> Result<Vec<SecretSlice<u8>>, String> {
        let Some(path) = &self.secret_file else {
            return Ok(Vec::new());
        };
        let text = std::fs::read_to_string(path)
            .map_err(|why| format!("cannot read {}: {why}", path.display()))?;
        let read = |line: &str| {
            let key = BASE64_STANDARD
                .decode(line.strip_prefix("whsec_").unwrap_or(line))
                .ok();
            key.filter(|it| it.len() >= SHORTEST_KEY).map(Into::into)
        };
        let keys: Option<Vec<_>> = text.split_whitespace().map(read).collect();
        keys.filter(|it| !it.is_empty()).ok_or_else(|| {
            format!("{} must hold whsec_ and {SHORTEST_KEY} or more bytes in base64, as from `echo whsec_$(openssl rand -base64 32)`", path.display())
        })
    }
}
