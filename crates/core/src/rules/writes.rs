//! From changes to the calls that make them: which can be sent, in what order, and how many at once.

use serde_json::Value;
use strum::VariantArray;

use super::dead;
use super::restore::Records;
use crate::Time;
use crate::model::account::Account;
use crate::model::address::Key;
use crate::model::change::Change;
use crate::model::kind::Kind;
use crate::model::schema::{Field, Schema};
use crate::model::values::Values;
use crate::model::{documents, statements};
use crate::records::record::Record;

/// One call's worth of changes, to one field and any that is written with it.
pub struct FieldWrite<'a> {
    pub schema: &'a Schema,
    /// The whole object before the write.
    pub present: &'a Values,
    pub changes: &'a [Change],
    /// The registry's entries, and those that it took off lately. Of these, a driver's own read proves nothing.
    pub ours: &'a [Key],
    pub manner: Manner,
}

/// How to send a document whose principals or destinations AWS checks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Manner {
    /// One of them may be so new that AWS does not know it yet.
    Patient,
    Once,
    /// AWS is asked not to check destinations.
    Unchecked,
}

impl FieldWrite<'_> {
    pub fn name(&self) -> &str {
        self.changes[0].field.field()
    }

    /// The field, as the kind's own enum.
    pub fn field<F: VariantArray + Copy>(&self) -> F {
        F::VARIANTS[self.position()]
    }

    /// The field's value as a spec has it, with all of its parts. `Null` is absent.
    pub fn before(&self) -> Value {
        self.present.nested(&self.schema.fields[self.position()])
    }

    pub fn after(&self) -> Value {
        self.result().nested(&self.schema.fields[self.position()])
    }

    /// The whole object afterwards, for a call that sets several fields.
    pub fn result(&self) -> Values {
        self.present.after(self.schema, self.changes)
    }

    /// The name and the new value of each part that changes.
    pub fn parts(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.changes
            .iter()
            .map(|change| (change.field.part(), &change.to))
    }

    /// The whole policy afterwards, or `Null` if it has no statement.
    pub fn policy(&self) -> Value {
        statements::join(self.schema, &self.result())
    }

    /// The changes that leave `target` in place of this write's result. What a read has missed is still removed.
    pub fn instead(&self, present: &Values, target: &Values) -> Vec<Change> {
        let mut changes = Change::between(self.schema, present, target);
        let is_unlisted = |change: &&Change| {
            change.is_removal() && !self.present.has(&self.schema.key(&change.field))
        };
        changes.extend(self.changes.iter().filter(is_unlisted).cloned());
        changes
    }

    fn position(&self) -> usize {
        self.schema
            .position(self.name())
            .expect("changes are made from the schema's fields")
    }
}

/// The changes of each call, in order.
pub fn calls<'a>(schema: &'a Schema, changes: &'a [Change]) -> impl Iterator<Item = &'a [Change]> {
    changes.chunk_by(|a, b| {
        schema.has(&b.field, |next| {
            (next.written_whole && next.name == a.field.field())
                || next.written_with == Some(a.field.field())
        })
    })
}

/// Takes out a removal that would leave a field empty which AWS will not have empty.
pub fn spare_last_part(
    schema: &Schema,
    present: &Values,
    changes: &mut Vec<Change>,
) -> Option<Change> {
    let is_emptied = |change: &Change| {
        let field = documents::holding(schema, &change.field).or(schema.field(&change.field));
        field.is_some_and(|field| {
            field.keeps_last && documents::is_empty(field, &present.after(schema, &*changes))
        })
    };
    // AWS would refuse a policy that keeps a deleted principal.
    let emptying = changes
        .iter()
        .enumerate()
        .filter(|(_, change)| is_emptied(change));
    let (last, _) = emptying.max_by_key(|(_, change)| {
        (
            present.has(&schema.key(&change.field)),
            !dead::shows_deleted(&change.from),
        )
    })?;
    Some(changes.remove(last))
}

/// Adds before it removes, so that renaming a policy leaves no gap in rights. When a limit leaves
/// no room for that, what shrinks goes first.
pub fn order(kind: &dyn Kind, account: &Account, present: &Values, changes: &mut [Change]) {
    let schema = kind.schema();
    let is_single = |change: &Change| schema.has(&change.field, |field| !field.written_whole);
    changes.sort_by_key(|change| {
        (
            change.is_removal() && is_single(change),
            schema.position(change.field.field()),
        )
    });
    let fits = |done: usize| {
        kind.check_limits(account, &present.after(schema, &changes[..done]))
            .is_ok()
    };
    if !(1..changes.len()).all(fits) {
        let size = |value: &Value| {
            if value.is_null() {
                0
            } else {
                value.to_string().len()
            }
        };
        changes.sort_by_key(|change| {
            let is_sized = schema.has(&change.field, Field::is_part) && is_single(change);
            is_sized.then(|| size(&change.to) >= size(&change.from))
        });
    }
}

/// What can be sent of `changes`, in a safe order, and with each document as `record` has it.
pub fn sendable(
    kind: &dyn Kind,
    account: &Account,
    record: &Record,
    present: &Values,
    mut changes: Vec<Change>,
    now: Time,
) -> Vec<Change> {
    if let Some(records) = Records::of(record, now) {
        records.restore(kind.schema(), present, &mut changes);
    }
    spare_last_part(kind.schema(), present, &mut changes);
    order(kind, account, present, &mut changes);
    changes
}
