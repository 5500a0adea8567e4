//! What becomes of a create that nobody will finish.

use crate::Time;
use crate::model::schema::Schema;
use crate::records::record::{Phase, Record};
use crate::records::settled::{Settled, Whose};

#[derive(Debug, PartialEq)]
pub enum GiveUp {
    /// Its object may yet come.
    Wait,
    /// Nothing came of it, or nothing that is known to be the registry's.
    Forget,
    /// Unless something in AWS uses it.
    Delete,
    /// Someone has a use for the half that there is.
    Keep,
}

/// `record` is being created, has no proposal, and has just been observed.
pub fn decide(schema: &Schema, record: &Record, deletions_paused: bool, now: Time) -> GiveUp {
    let Some(object) = record.object() else {
        return match record.journal.awaits_object(schema, now) {
            true => GiveUp::Wait,
            false => GiveUp::Forget,
        };
    };
    let (settled, ledger) = (Settled::of(schema, Some(record), object), &record.ledger);
    // Without the tag, it may be a stranger's that came meanwhile.
    if settled.whose != Whose::HalfMade || object.marker != Some(record.id) {
        return GiveUp::Forget;
    }
    // For dependents who had one like it, half an object is better than none.
    let is_wanted = ledger.dependents() > 0 && schema.lacking(&ledger.values()).is_empty();
    let is_claimed = settled.foreign_attachments(schema, ledger).next().is_some();
    match is_wanted || is_claimed || deletions_paused {
        true => GiveUp::Keep,
        false => GiveUp::Delete,
    }
}

/// What the journal says of an object that was there all along still holds.
pub fn forget(schema: &Schema, record: &mut Record) {
    if record
        .settled(schema)
        .is_some_and(|it| it.whose == Whose::HalfMade)
    {
        record.journal = Default::default();
    }
    (record.phase, record.journal.create) = (Phase::Live, None);
}

#[cfg(test)]
mod tests;
