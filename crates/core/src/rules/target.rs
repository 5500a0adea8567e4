//! What an object is to hold, and the writes that get it there.
//!
//! A key that is asked for has its value. One that the registry made and that is no longer in force
//! is absent. A write that was not confirmed goes back. All else stays as it is believed to be.

use super::writes::{self, add_others};
use super::{drift, escalation, guard};
use crate::base::warning::{Warning, WarningCode};
use crate::model::account::Account;
use crate::model::address::Key;
use crate::model::change::Change;
use crate::model::documents;
use crate::model::kind::{Effect, Kind};
use crate::model::object::Object;
use crate::model::schema::Schema;
use crate::model::values::Values;
use crate::policy::principals::{shows_deleted, without_deleted};
use crate::records::provenance::PartOrigin;
use crate::records::record::Record;
use crate::records::settled::{Settled, origin_of};

/// The writes that the registry owes an object, whoever applies.
pub struct Target<'a> {
    kind: &'a dyn Kind,
    account: &'a Account,
    record: &'a Record,
    settled: Option<(&'a Object, Settled)>,
    owed: Vec<Change>,
    /// Of what is leaving, and may not yet.
    pub warnings: Vec<Warning>,
}

/// The removal of each part that the registry made and that is no longer in force.
fn out_of_force(record: &Record, settled: &Settled) -> Vec<Change> {
    let keys = settled.provenance.leaving(&record.ledger);
    let items = keys.filter_map(|key| settled.values.item(key));
    items.map(Change::removal).collect()
}

/// The same, as far as AWS lets them go with nothing in their place.
pub fn leaving(schema: &Schema, record: &Record, settled: &Settled) -> Vec<Change> {
    let mut removals = out_of_force(record, settled);
    writes::spare_last_part(schema, &settled.values, &mut removals);
    removals
}

/// The values in force that are the registry's to write on the object.
pub fn in_force(schema: &Schema, record: &Record) -> Values {
    let Some(settled) = record.settled(schema) else {
        return Values::default();
    };
    let origin = origin_of(Some(settled.whose), Some(record));
    let may_write =
        |key: &Key| drift::may_write(schema, origin, &settled.provenance, &settled, key);
    record.ledger.values().only(may_write)
}

/// Whether a converge would have anything to write, going by the last look.
pub fn has_work(record: &Record) -> bool {
    !record.journal.owes_nothing() || record.provenance.leaving(&record.ledger).next().is_some()
}

/// Outside the guardrails, or beside a power, what could deny something does not leave by itself.
pub fn must_stay(kind: &dyn Kind, account: &Account, record: &Record, removal: &Change) -> bool {
    matches!(kind.effect(removal), Effect::LiftsLimit | Effect::Detaches)
        && (guard::breach(kind, account, record).is_some()
            || escalation::frees_a_power(kind, account, &record.ledger.values(), removal))
}

pub fn paused(withheld: &[Change]) -> Warning {
    WarningCode::DeletionsPaused.saying(format!(
        "Nobody declares {}, which stays for now: deletions are paused, as the database may have lost \
         a declaration. See `ensured deletions`.",
        Change::fields(withheld)
    ))
}

impl<'a> Target<'a> {
    /// `record` has what is to be in force, and the object as it is believed to be now.
    pub fn of(
        kind: &'a dyn Kind,
        account: &'a Account,
        record: &'a Record,
        deletions_paused: bool,
    ) -> Self {
        let schema = kind.schema();
        let settled = (record.object()).map(|it| (it, Settled::of(schema, Some(record), it)));
        let (mut owed, mut warnings) = (Vec::new(), Vec::new());
        let is_revocation = |it: &Change| {
            it.is_removal() && record.ledger.revoked.contains_key(&schema.key(&it.field))
        };
        if let Some((object, settled)) = &settled {
            owed = out_of_force(record, settled);
            let mut withhold = |stays: &dyn Fn(&Change) -> bool| {
                // What a failed write was to put back must not be written only to be withheld.
                let is_there =
                    |it: &Change| object.values.has(&schema.key(&it.field)) && !is_revocation(it);
                let withheld = Vec::from_iter(owed.extract_if(.., |it| is_there(it) && stays(it)));
                Some(withheld).filter(|it| !it.is_empty())
            };
            warnings.extend(withhold(&|_| deletions_paused).map(|it| paused(&it)));
            let limits = withhold(&|it| must_stay(kind, account, record, it));
            warnings.extend(limits.map(|it| {
                WarningCode::LeftBehind.saying(format!(
                    "{} keeps {} while it is outside the guardrails or has a right that needs an admin, as that may deny something.",
                    record.identity,
                    Change::fields(&it)
                ))
            }));
            add_others(schema, &mut owed, settled.owed.clone());
            owed.retain(|it| record.freeze.is_none() || is_revocation(it));
        }
        Self {
            kind,
            account,
            record,
            settled,
            owed,
            warnings,
        }
    }

    /// All that is owed, in a safe order.
    pub fn owed(&self) -> Vec<Change> {
        self.with(&self.owed)
    }

    /// `asked` in a safe order, with whatever is owed in the calls that it takes anyway.
    pub fn with(&self, asked: &[Change]) -> Vec<Change> {
        let Some((object, settled)) = &self.settled else {
            return Vec::new();
        };
        let schema = self.kind.schema();
        let rides_along = |change: &Change| {
            let mut all = asked.iter();
            all.any(|asked| schema.is_one_call(&asked.field, &change.field))
        };
        let mut changes = asked.to_vec();
        for more in [self.owed.clone(), self.dead(object, settled).collect()] {
            add_others(schema, &mut changes, more.into_iter().filter(rides_along));
        }
        writes::add_implied(self.kind, &self.record.ledger, &object.values, &mut changes);
        for change in &mut changes {
            change.from = object.values.get(&schema.key(&change.field)).clone();
            if documents::holds_statements(schema, &change.field) {
                change.to = without_deleted(&change.to);
            }
        }
        writes::spare_last_part(schema, &object.values, &mut changes);
        writes::order(self.kind, self.account, &object.values, &mut changes);
        changes
    }

    /// The registry's own statements that name a deleted principal, for which AWS would refuse their whole policy.
    /// A stale read looks the same, so what was written lately is tried again.
    fn dead(&self, object: &Object, settled: &Settled) -> impl Iterator<Item = Change> {
        let (schema, record) = (self.kind.schema(), self.record);
        let is_ours = move |key: &Key| match settled.provenance.of(key) {
            Some(origin) => matches!(origin, PartOrigin::Made | PartOrigin::TakenOver),
            None => record.ledger.winner(key).is_some(),
        };
        let dead = object.values.iter().filter(move |(key, item)| {
            documents::holds_statements(schema, key) && shows_deleted(&item.value) && is_ours(key)
        });
        dead.map(move |(key, item)| Change {
            to: record
                .journal
                .due(object, key)
                .unwrap_or(&item.value)
                .clone(),
            ..Change::removal(item)
        })
    }
}
