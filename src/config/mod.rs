//! What an operator sets: flags and variables for the process, and a file for policy.

pub mod file;
pub mod issuer;
pub mod probe;
pub mod rule;
pub mod settings;
#[cfg(feature = "sign-in")]
pub mod sign_in;
pub mod webhook;
