//! The registry's own entries come from its records, because a read may be stale and a write
//! replaces all of them.

use super::dead;
use super::watch::LONGEST_LAG;
use crate::Time;
use crate::model::address::Key;
use crate::model::change::Change;
use crate::model::documents::{holding, is_in};
use crate::model::schema::{Compare, Field, Schema};
use crate::model::values::Values;
use crate::records::ledger::Ledger;
use crate::records::owners::{Owner, Owners};
use crate::records::record::{Origin, Record};

/// What the registry knows of an object without reading it.
pub struct Records<'a> {
    pub ledger: &'a Ledger,
    pub owners: &'a Owners,
    /// What a request that has not been committed may have written.
    pub unfinished: &'a [Change],
    /// Whether a read may still miss the last write.
    pub may_lag: bool,
}

impl<'a> Records<'a> {
    pub fn of(record: &'a Record, now: Time) -> Option<Self> {
        (record.origin != Origin::Adopted).then(|| Self {
            ledger: &record.ledger,
            owners: &record.owners,
            unfinished: record.intent.as_ref().map_or(&[], |intent| &intent.changes),
            may_lag: record.was_written_within(LONGEST_LAG, now),
        })
    }

    /// Adds to `changes` what makes each document that they write agree with the records.
    pub fn restore(&self, schema: &Schema, present: &Values, changes: &mut Vec<Change>) {
        let is_written = |field: &&Field| changes.iter().any(|change| is_in(field, &change.field));
        let written: Vec<&Field> = schema.documents().filter(is_written).collect();
        for field in written {
            for change in self.differences(schema, field, present) {
                let key = schema.key(&change.field);
                if changes.iter().all(|other| schema.key(&other.field) != key) {
                    changes.push(change);
                }
            }
        }
    }

    fn differences(&self, schema: &Schema, field: &Field, present: &Values) -> Vec<Change> {
        let own = self.ledger.in_force().filter(|(key, winner)| {
            // Once reads can be believed, what nobody declares may be taken off by hand.
            let is_kept = self.may_lag && self.owners.of(key) == Some(Owner::Made);
            is_in(field, key)
                && (winner.is_declared || is_kept)
                && self.owners.of(key) != Some(Owner::Found)
        });
        let lacking = own
            .filter(|(key, winner)| {
                !dead::is_all_that_lacks(schema, key, winner.opinion, present, &self.owners.dead)
            })
            .filter_map(|(key, winner)| Change::towards(schema, key, winner.opinion, present));
        // One that was spared as the last or never committed, and whose principal has gone since, would block the write.
        let added = self
            .unfinished
            .iter()
            .filter(|change| change.from.is_null());
        let added: Vec<Key> = added.map(|change| schema.key(&change.field)).collect();
        let dead = self
            .owners
            .made()
            .chain(&added)
            .filter(|key| dead::shows_deleted(present.get(key)));
        let leaving = self
            .owners
            .leaving()
            .chain(dead)
            .filter(|key| is_in(field, key) && self.ledger.winner(key).is_none());
        lacking
            .chain(
                leaving
                    .filter_map(|key| present.item(key))
                    .map(Change::removal),
            )
            .collect()
    }
}

/// Statements that look like entries and are nobody's, beside a declared base: like any other
/// statement there, they are drift.
pub fn strays(schema: &Schema, ledger: &Ledger, owners: &Owners, present: &Values) -> Vec<Change> {
    let has_base = |key: &str| {
        let base = holding(schema, key).and_then(|field| ledger.winner(field.written_with?));
        base.is_some_and(|base| base.is_declared && !base.opinion.value().is_null())
    };
    let strays = present.iter().filter(|(key, _)| {
        schema.has(key, |field| field.compare == Compare::Statements)
            && ledger.winner(key).is_none()
            && owners.of(key).is_none()
            && has_base(key)
    });
    strays.map(|(_, item)| Change::removal(item)).collect()
}
