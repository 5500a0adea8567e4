//! The JSON that is stored. A change to its shape comes with a migration, so a read knows only one.

use std::sync::Arc;

use ensured_core::records::freeze::Freeze;
use ensured_core::records::ledger::Ledger;
use ensured_core::records::ownership::Ownership;
use ensured_core::records::provenance::Provenance;
use ensured_core::records::record::{Record, Unchecked};
use ensured_core::records::replacement::Replacement;
use serde::{Deserialize, Serialize};

pub use serde_json::from_str as read;

pub fn write(document: &impl Serialize) -> String {
    serde_json::to_string(document).expect("documents have text keys")
}

/// The column `ledger`: what the rules know of a resource beyond its other columns.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct LedgerDocument {
    pub ledger: Ledger,
    pub provenance: Provenance,
    pub ownership: Arc<Ownership>,
    pub freeze: Option<Freeze>,
    pub replacement: Option<Replacement>,
    pub unchecked: Option<Unchecked>,
    pub is_kept: bool,
}

impl LedgerDocument {
    pub fn of(record: &Record) -> Self {
        Self {
            ledger: record.ledger.clone(),
            provenance: record.provenance.clone(),
            ownership: record.ownership.clone(),
            freeze: record.freeze.clone(),
            replacement: record.replacement.clone(),
            unchecked: record.unchecked.clone(),
            is_kept: record.is_kept,
        }
    }
}
