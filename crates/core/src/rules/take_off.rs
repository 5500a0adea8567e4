//! Taking off the parts that have left with their last declarer.
//!
//! The release has committed them as leaving, so this needs no intent: whoever finds it cut short
//! does it again.

use serde_json::Value;

use super::dead;
use super::delete;
use super::restore::Records;
use super::writes;
use crate::Time;
use crate::base::error::Error;
use crate::base::warning::{Warning, WarningCode};
use crate::model::account::Account;
use crate::model::address::Key;
use crate::model::change::Change;
use crate::model::documents;
use crate::model::identity::Identity;
use crate::model::kind::{Effect, Kind};
use crate::model::schema::{Life, Schema};
use crate::model::values::Values;
use crate::records::owners::PartEvent;
use crate::records::record::{Phase, Record};
use crate::records::standing::Standing;
use crate::rules::guard;

#[derive(Default)]
pub struct TakeOff {
    pub changes: Vec<Change>,
    /// It stays until the document has another entry.
    pub last_entry: Option<Key>,
    pub warnings: Vec<Warning>,
}

/// What was known before the latest read, which may be stale.
#[derive(Default)]
pub struct Earlier<'a> {
    pub values: Values,
    /// The parts that were declared until a moment ago.
    pub just_left: &'a [Key],
}

/// `record` has just been observed.
pub fn decide(
    kind: &dyn Kind,
    account: &Account,
    record: &Record,
    earlier: &Earlier,
    deletions_paused: bool,
    now: Time,
) -> TakeOff {
    let (schema, identity) = (kind.schema(), &record.identity);
    let is_known = |object: &&_| {
        record.phase == Phase::Live && Standing::of(schema, Some(record), object) == Standing::Known
    };
    let Some((object, records)) = record
        .object()
        .filter(is_known)
        .zip(Records::of(record, now))
    else {
        return TakeOff::default();
    };
    let shown = |key: &Key| {
        object
            .values
            .item(key)
            .or(earlier.values.item(key).filter(|_| records.may_lag))
    };
    let mut changes: Vec<Change> = record
        .owners
        .leaving()
        .filter_map(shown)
        .map(Change::removal)
        .collect();
    if deletions_paused && !changes.is_empty() {
        return TakeOff {
            warnings: vec![paused(&changes)],
            ..TakeOff::default()
        };
    }
    records.restore(schema, &object.values, &mut changes);

    let is_outside = guard::breach(kind, account, record).is_some();
    let may_widen = |change: &mut Change| {
        is_outside
            && change.is_removal()
            && matches!(kind.effect(change), Effect::LiftsLimit | Effect::Detaches)
    };
    let withheld: Vec<Change> = changes.extract_if(.., may_widen).collect();
    let mut warnings = Vec::from_iter((!withheld.is_empty()).then(|| {
        WarningCode::LeftBehind.saying(format!(
            "{identity} keeps {} while it is outside the guardrails, as that may deny something.",
            Change::fields(&withheld)
        ))
    }));
    // An entry that may have to be left out cannot be what keeps the policy from being empty.
    let is_doubtful =
        |change: &mut Change| !change.is_removal() && dead::shows_only_deleted(&change.from);
    let doubtful: Vec<Change> = changes.extract_if(.., is_doubtful).collect();
    let has_doubts = !doubtful.is_empty();
    let mut sure = object.values.clone();
    doubtful
        .iter()
        .for_each(|change| sure.set(schema, change.field.clone(), Value::Null));
    // A stale read may show an entry that has long been taken off, and sparing that would bring it back.
    let is_surely_there = |change: &Change| {
        let key = schema.key(&change.field);
        !records.may_lag || (earlier.just_left.contains(&key) && earlier.values.has(&key))
    };
    changes.sort_by_key(is_surely_there);
    let mut spared = writes::spare_last_part(schema, &sure, &mut changes);
    // Nor would AWS take a document that is left with a deleted principal.
    if let Some(unsure) =
        spared.take_if(|spared| !is_surely_there(spared) || dead::shows_deleted(&spared.from))
    {
        let is_beside = |change: &mut Change| {
            documents::holding(schema, &unsure.field)
                .is_some_and(|field| documents::is_in(field, &change.field))
        };
        let waiting: Vec<Change> = changes.extract_if(.., is_beside).collect();
        warnings.push(last_entry(
            identity,
            waiting
                .iter()
                .rfind(|change| is_surely_there(change))
                .unwrap_or(&unsure),
        ));
    } else {
        changes.extend(doubtful);
    }

    warnings.extend(spared.as_ref().map(|spared| last_entry(identity, spared)));
    if !changes.iter().any(Change::is_removal) {
        changes.clear();
    }
    writes::order(kind, account, &object.values, &mut changes);
    TakeOff {
        changes,
        // If it may not be the last, it stays leaving, and the reconciler looks again.
        last_entry: spared
            .filter(|_| !has_doubts)
            .map(|spared| schema.key(&spared.field)),
        warnings,
    }
}

impl TakeOff {
    /// The record once the changes have been written to its object.
    pub fn done(&self, schema: &Schema, mut record: Record) -> Record {
        if let Some(key) = &self.last_entry {
            record.owners.note(key, PartEvent::Spared);
        }
        ended_if_empty(schema, record)
    }
}

/// A resource that is nothing but its entries goes with the last of them and of its dependents.
pub fn ended_if_empty(schema: &Schema, record: Record) -> Record {
    let is_idle =
        record.phase == Phase::Live && record.intent.is_none() && record.ledger.dependents() == 0;
    match schema.life == Life::WithLastEntry && is_idle && record.object().is_none() {
        true => delete::forgotten(&record),
        false => record,
    }
}

pub(super) fn paused(withheld: &[Change]) -> Warning {
    WarningCode::DeletionsPaused.saying(format!(
        "Nobody declares {}, which stays for now: deletions are paused, as the database may have lost \
         a declaration. See `ensured deletions`.",
        Change::fields(withheld)
    ))
}

pub(super) fn last_entry(identity: &Identity, spared: &Change) -> Warning {
    WarningCode::LastEntry.saying(format!(
        "Nobody declares `{}`, but it stays in force on {identity}, as AWS takes no empty policy. \
         It goes when another statement comes, or with the resource.",
        spared.field
    ))
}

/// The release stands although `error` has kept its parts from coming off.
pub fn put_off(identity: &Identity, error: &Error) -> Warning {
    WarningCode::LeftBehind.saying(format!(
        "What was declared is still on {identity}, and the registry will keep trying to take it off. {error}"
    ))
}
