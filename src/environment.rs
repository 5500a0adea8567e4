//! Values from flags and variables that the server and the command line both read.

use std::time::Duration;

use ensured_core::base::input;
use secrecy::SecretString;

/// A variable that is set and not blank.
pub fn secret(variable: &str) -> Option<SecretString> {
    std::env::var(variable)
        .ok()
        .filter(|value| !value.trim().is_empty())
        .map(|value| value.trim().into())
}

pub fn span(typed: &str) -> Result<Duration, String> {
    const CENTURY: Duration = Duration::from_secs(100 * 365 * 86_400);
    input::span(&typed.into()).and_then(|span| {
        if span <= CENTURY {
            Ok(span)
        } else {
            Err("is too long.".into())
        }
    })
}
