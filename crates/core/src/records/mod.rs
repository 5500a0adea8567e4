//! What the registry keeps of a resource, and of those who ask for it.

pub mod access;
pub mod approval;
pub mod event;
pub mod field;
pub mod format_1;
pub mod freeze;
pub mod journal;
pub mod ledger;
pub mod lingering;
pub mod ownership;
pub mod profile;
pub mod proposal;
pub mod provenance;
pub mod record;
pub mod repairs;
pub mod replacement;
pub mod request;
pub mod respellings;
pub mod settled;
pub mod shares;
