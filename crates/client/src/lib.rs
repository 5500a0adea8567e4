//! The wire types of the registry's API, and a client for it.

mod error;
mod http;
mod routes;
pub mod wire;

pub use error::{Error, Result};
pub use http::{Client, WAITS_FOR_AWS};
