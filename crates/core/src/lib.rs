//! Every decision that the registry makes. Nothing here does I/O or reads a clock.

pub mod access;
pub mod account;
pub mod address;
pub mod audit;
pub mod change;
pub mod documents;
pub mod error;
pub mod event;
pub mod findings;
pub mod graph;
pub mod guardrail;
pub mod identity;
pub mod input;
pub mod kinds;
pub mod lenient;
pub mod life_cycle;
pub mod merging;
pub mod object;
pub mod order;
pub mod ownership;
pub mod policy;
pub mod probe;
pub mod procedures;
pub mod record;
pub mod region;
pub mod request;
pub mod review;
pub mod spec;
pub mod values;
pub mod warning;
pub mod words;
pub mod writes;

#[cfg(test)]
mod search;
#[cfg(test)]
mod testing;

pub type Time = chrono::DateTime<chrono::Utc>;
