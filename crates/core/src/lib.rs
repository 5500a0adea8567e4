//! Every decision that the registry makes. Nothing here does I/O or reads a clock.
//!
//! Each folder uses only those before it: `base`, `policy`, `model`, `records`, `rules`, and then
//! `procedures`, `report` and `kinds`, which know nothing of each other.

pub mod base;
pub mod kinds;
pub mod model;
pub mod policy;
pub mod procedures;
pub mod records;
pub mod report;
pub mod rules;

#[cfg(test)]
mod layout_tests;
#[cfg(test)]
mod search;
#[cfg(test)]
mod testing;

pub type Time = chrono::DateTime<chrono::Utc>;
