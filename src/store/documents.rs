//! The JSON that is stored. Each document names its format, and one that does not is of format 1.

use std::sync::Arc;

use ensured_core::Time;
use ensured_core::model::change::Change;
use ensured_core::model::schema::{Field, Schema};
use ensured_core::model::values::Values;
use ensured_core::records::format_1::OldLedger;
use ensured_core::records::intent::{Intent, Sent, Stage};
use ensured_core::records::ledger::Ledger;
use ensured_core::records::owners::{Owner, Owners};
use ensured_core::records::record::{Record, Unchecked};
use ensured_core::records::replacement::Replacement;
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Serialize};

pub const FORMAT: i32 = 2;

#[derive(Serialize)]
struct Versioned<'a, T> {
    format: i32,
    #[serde(flatten)]
    document: &'a T,
}

#[derive(Deserialize)]
struct Heading {
    format: Option<i32>,
}

pub fn write(document: &impl Serialize) -> String {
    serde_json::to_string(&Versioned {
        format: FORMAT,
        document,
    })
    .expect("documents are objects with text keys")
}

fn format_of(text: &str) -> serde_json::Result<i32> {
    match serde_json::from_str::<Heading>(text)?.format.unwrap_or(1) {
        format @ 1..=FORMAT => Ok(format),
        format => Err(serde_json::Error::custom(format!(
            "a newer ensured has stored a document of format {format}"
        ))),
    }
}

/// For a document that every format so far has in the same shape.
pub fn read<T: DeserializeOwned>(text: &str) -> serde_json::Result<T> {
    format_of(text)?;
    serde_json::from_str(text)
}

/// The column `ledger`: what the rules know of a resource beyond its other columns.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct LedgerDocument {
    pub ledger: Ledger,
    pub owners: Owners,
    pub replacement: Option<Replacement>,
    pub unchecked: Option<Unchecked>,
    pub is_kept: bool,
    #[serde(skip)]
    pub was_format_1: bool,
}

impl LedgerDocument {
    pub fn of(record: &Record) -> Self {
        Self {
            ledger: record.ledger.clone(),
            owners: record.owners.clone(),
            replacement: record.replacement.clone(),
            unchecked: record.unchecked.clone(),
            is_kept: record.is_kept,
            was_format_1: false,
        }
    }

    pub fn read(text: &str, schema: &Schema) -> serde_json::Result<Self> {
        if format_of(text)? > 1 {
            return serde_json::from_str(text);
        }
        let (ledger, owners) = serde_json::from_str::<OldLedger>(text)?.upgrade(schema);
        Ok(Self {
            ledger,
            owners,
            was_format_1: true,
            ..Self::default()
        })
    }
}

pub fn read_intent(
    text: &str,
    schema: &Schema,
    document: &LedgerDocument,
) -> serde_json::Result<Intent> {
    #[derive(Deserialize)]
    struct Since {
        since: Time,
    }

    if format_of(text)? > 1 {
        return serde_json::from_str(text);
    }
    let sent: Sent = serde_json::from_str(text)?;
    // Format 1 kept no changes, but owned the parts that it was about to add.
    let requested = sent
        .request
        .declaration
        .as_ref()
        .map(|declaration| declaration.spec.values());
    let mut changes = Change::between(schema, &Values::default(), &requested.unwrap_or_default());
    changes.retain(|change| {
        let key = schema.key(&change.field);
        schema.has(&key, Field::is_part)
            && document.owners.of(&key) == Some(Owner::Made)
            && document.ledger.winner(&key).is_none()
    });
    Ok(Intent {
        stage: Stage::Running,
        sent: Some(Arc::new(sent)),
        since: serde_json::from_str::<Since>(text)?.since,
        changes,
        is_first: false,
    })
}

#[derive(Serialize, Deserialize)]
pub struct Changes {
    pub changes: Vec<Change>,
}

impl Changes {
    /// Format 1 stored the bare list.
    pub fn read(text: &str) -> serde_json::Result<Vec<Change>> {
        if text.starts_with('[') {
            return serde_json::from_str(text);
        }
        read(text).map(|Self { changes }| changes)
    }
}
