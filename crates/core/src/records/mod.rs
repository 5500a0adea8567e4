//! What the registry keeps of a resource, and of those who ask for it.

pub mod access;
pub mod event;
pub mod field;
pub mod format_1;
pub mod intent;
pub mod ledger;
pub mod owners;
pub mod record;
pub mod replacement;
pub mod request;
pub mod standing;
