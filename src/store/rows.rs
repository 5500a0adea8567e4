//! From rows to records.

use std::collections::HashMap;
use std::str::FromStr;

use ensured_core::Time;
use ensured_core::model::identity::Identity;
use ensured_core::model::object::{Object, Observation};
use ensured_core::model::spec::Declaration;
use ensured_core::records::journal::Journal;
use ensured_core::records::record::{
    Departure, Dependency, Labels, Phase, Record, Snapshot, Status,
};
use ensured_core::records::shares::Shares;
use sqlx::Row;
use sqlx::postgres::PgRow;
use sqlx::types::Json;
use uuid::Uuid;

use super::documents::{self, LedgerDocument};

/// Of one column's text. The parsed documents take about ten times as much.
const REMEMBERED_BYTES: usize = 256 << 10;

/// A resource and one dependency on it. Either may be absent.
pub(super) struct SnapshotRow {
    pub id: Option<Uuid>,
    pub key: Option<String>,
    pub kind: Option<String>,
    pub account: Option<String>,
    pub region: Option<String>,
    pub name: Option<String>,
    pub ignores_case: Option<bool>,
    pub aws_id: Option<String>,
    pub phase: Option<String>,
    pub origin: Option<String>,
    pub unique_id: Option<String>,
    pub ledger: Option<String>,
    pub proposal: Option<String>,
    pub journal: Option<String>,
    pub is_restored: Option<bool>,
    pub unused_since: Option<Time>,
    pub needed_until: Option<Time>,
    pub note: Option<String>,
    pub revision: Option<i64>,
    pub observation: Option<String>,
    pub observed_at: Option<Time>,
    pub holders: Option<Vec<String>>,
    pub inherits_holders: Option<bool>,
    pub shares: Option<String>,
    pub unseen_holders: Option<Vec<String>>,
    pub declaration: Option<String>,
    pub source: Option<Json<Labels>>,
    pub told_of: Option<String>,
    pub last_seen_at: Option<Time>,
    pub departed: Option<String>,
    pub now: Time,
}

pub(super) fn undecodable(error: impl std::error::Error + Send + Sync + 'static) -> sqlx::Error {
    sqlx::Error::Decode(error.into())
}

fn given<T>(column: Option<T>) -> sqlx::Result<T> {
    column.ok_or_else(|| undecodable(sqlx::error::UnexpectedNullError))
}

pub(super) fn word<T: FromStr<Err = strum::ParseError>>(text: &str) -> sqlx::Result<T> {
    text.parse().map_err(undecodable)
}

/// From a row of a list, whose query is built at run time.
pub(super) fn identity(row: &PgRow) -> sqlx::Result<Identity> {
    Ok(Identity {
        kind: row.try_get("kind")?,
        account: row.try_get("account")?,
        region: row.try_get("region")?,
        name: row.try_get("name")?,
        key: row.try_get("key")?,
        ignores_case: row.try_get("ignores_case")?,
    })
}

pub(super) fn json<T: serde::de::DeserializeOwned + Default>(
    row: &PgRow,
    column: &str,
) -> sqlx::Result<T> {
    Ok(row
        .try_get::<Option<Json<T>>, _>(column)?
        .map(|json| json.0)
        .unwrap_or_default())
}

/// One column's documents by their text, so that nothing here can be out of date.
struct Parsed<T> {
    by_text: HashMap<String, T>,
    bytes: usize,
}

impl<T> Default for Parsed<T> {
    fn default() -> Self {
        Self {
            by_text: HashMap::new(),
            bytes: 0,
        }
    }
}

impl<T: Clone + serde::de::DeserializeOwned> Parsed<T> {
    fn read(&mut self, text: Option<String>) -> sqlx::Result<Option<T>> {
        let Some(text) = text else { return Ok(None) };
        if let Some(known) = self.by_text.get(&text) {
            return Ok(Some(known.clone()));
        }
        if self.bytes > REMEMBERED_BYTES {
            *self = Self::default();
        }
        let parsed: T = documents::read(&text).map_err(undecodable)?;
        self.bytes += text.len();
        self.by_text.insert(text, parsed.clone());
        Ok(Some(parsed))
    }
}

/// All consumers of a resource read the same documents, and parsing them is much of a plan's cost.
#[derive(Default)]
pub(super) struct Parser {
    documents: Parsed<LedgerDocument>,
    journals: Parsed<Journal>,
    objects: Parsed<Object>,
    declarations: Parsed<Declaration>,
    departures: Parsed<Departure>,
    shares: Parsed<Shares>,
}

impl Parser {
    /// The part of a snapshot that is the same for all who ask.
    pub fn resource(&mut self, row: &mut SnapshotRow) -> sqlx::Result<Snapshot> {
        let object = self.objects.read(row.observation.take())?;
        let observation = row.observed_at.map(|at| Observation { object, at });
        let (record, unregistered) = match row.id {
            Some(id) => (Some(self.record(id, row, observation)?), None),
            None => (None, observation),
        };
        Ok(Snapshot {
            record,
            unregistered,
            dependency: None,
            departed: None,
            last_seen_at: None,
            now: row.now,
        })
    }

    pub fn with_dependency(
        &mut self,
        resource: Snapshot,
        mut row: SnapshotRow,
    ) -> sqlx::Result<Snapshot> {
        let declaration = self.declarations.read(row.declaration.take())?;
        let shares = self.shares.read(row.shares.take())?;
        let dependency =
            row.holders
                .take()
                .zip(row.source.take())
                .map(|(holders, Json(source))| Dependency {
                    declaration,
                    holders,
                    inherits_holders: row.inherits_holders.unwrap_or_default(),
                    shares: shares.unwrap_or_default(),
                    unseen: row.unseen_holders.take().unwrap_or_default(),
                    source,
                    told_of: row.told_of.take(),
                });
        Ok(Snapshot {
            dependency,
            departed: self.departures.read(row.departed)?,
            last_seen_at: row.last_seen_at,
            ..resource
        })
    }

    fn record(
        &mut self,
        id: Uuid,
        row: &mut SnapshotRow,
        observation: Option<Observation>,
    ) -> sqlx::Result<Record> {
        let document = given(self.documents.read(row.ledger.take())?)?;
        let proposal = row.proposal.as_deref().map(documents::read).transpose();
        let status: Status = word(&given(row.phase.take())?)?;
        let object = observation.as_ref().and_then(|it| it.object.as_ref());
        let phase = match status {
            Status::Pending if !object.is_some_and(|object| object.not_ready) => Phase::Creating,
            Status::Deleting => Phase::Deleting,
            Status::Deleted => Phase::Deleted,
            _ => Phase::Live,
        };
        Ok(Record {
            id,
            identity: Identity {
                kind: given(row.kind.take())?,
                account: given(row.account.take())?,
                region: row.region.take(),
                name: given(row.name.take())?,
                key: given(row.key.take())?,
                ignores_case: given(row.ignores_case)?,
            },
            aws_id: row.aws_id.take(),
            phase,
            origin: word(&given(row.origin.take())?)?,
            unique_id: row.unique_id.take(),
            ledger: document.ledger,
            provenance: document.provenance,
            ownership: document.ownership,
            freeze: document.freeze,
            replacement: document.replacement,
            observation,
            unchecked: document.unchecked,
            proposal: proposal.map_err(undecodable)?,
            journal: self.journals.read(row.journal.take())?.unwrap_or_default(),
            is_restored: given(row.is_restored)?,
            unused_since: row.unused_since,
            needed_until: row.needed_until,
            is_kept: document.is_kept,
            note: row.note.take(),
            revision: given(row.revision)?,
        })
    }
}
