//! From changes to the calls that make them: which can be sent, in what order, and how many at once.

use serde_json::Value;
use strum::VariantArray;

use crate::model::account::Account;
use crate::model::address::Key;
use crate::model::change::Change;
use crate::model::kind::Kind;
use crate::model::schema::{Field, Schema};
use crate::model::values::Values;
use crate::model::{documents, statements};
use crate::records::ledger::Ledger;

/// One call's worth of changes, to one field and any that is written with it.
pub struct FieldWrite<'a> {
    pub schema: &'a Schema,
    /// The whole object before the write.
    pub present: &'a Values,
    pub changes: &'a [Change],
    /// The keys that were written lately. Of these, a driver's own read proves nothing.
    pub recent: &'a [Key],
    pub name_check: NameCheck,
    /// What the driver gave when it last answered that this write goes on.
    pub token: Option<&'a str>,
}

/// What to do about AWS's check of a document's principals or destinations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameCheck {
    /// One of them may be so new that AWS does not know it yet.
    Wait,
    Once,
    /// AWS is asked not to check destinations.
    Skip,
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

    /// Whether one of its entries sends to somewhere that it did not before.
    pub fn has_new_destination(&self) -> bool {
        self.changes.iter().any(|Change { field, from, to }| {
            let document = self.schema.field(field).and_then(|field| field.document);
            let [before, after] = [from, to].map(|entry| (document?.destination)(entry));
            after.is_some() && after != before
        })
    }

    /// The whole policy afterwards, or `Null` if it is to come off.
    pub fn policy(&self) -> Value {
        statements::for_aws(self.schema, &self.result())
    }

    /// The changes that leave `target` in place of this write's result. Its own keys are written whatever they seem to hold.
    pub fn instead(&self, present: &Values, target: &Values) -> Vec<Change> {
        let own = self.changes.iter().map(|change| {
            let key = self.schema.key(&change.field);
            Change {
                field: change.field.clone(),
                from: present.get(&key).clone(),
                to: target.get(&key).clone(),
            }
        });
        let others = Change::between(self.schema, present, target);
        let mut changes = Vec::from_iter(own);
        add_others(self.schema, &mut changes, others);
        changes
    }

    fn position(&self) -> usize {
        self.schema
            .position(self.name())
            .expect("changes are made from the schema's fields")
    }
}

/// Adds those of `more` whose key `changes` lacks.
pub fn add_others(
    schema: &Schema,
    changes: &mut Vec<Change>,
    more: impl IntoIterator<Item = Change>,
) {
    let taken: Vec<Key> = changes.iter().map(|it| schema.key(&it.field)).collect();
    let is_other = |change: &Change| !taken.contains(&schema.key(&change.field));
    changes.extend(more.into_iter().filter(is_other));
}

/// Adds the change that `changes` imply, unless they or `ledger` have their own word on that setting.
pub fn add_implied(kind: &dyn Kind, ledger: &Ledger, present: &Values, changes: &mut Vec<Change>) {
    if changes.is_empty() {
        return;
    }
    let schema = kind.schema();
    if let Some((name, value)) = kind.implied(present, &present.after(schema, &*changes)) {
        let (address, key) = (name.into(), schema.key(&name.into()));
        let change = Change::setting(schema, &key, &address, &value, present);
        add_others(
            schema,
            changes,
            change.filter(|_| ledger.winner(&key).is_none()),
        );
    }
}

/// The changes of each call, in order.
pub fn calls<'a>(schema: &'a Schema, changes: &'a [Change]) -> impl Iterator<Item = &'a [Change]> {
    changes.chunk_by(|a, b| schema.is_one_call(&a.field, &b.field))
}

/// Takes out a removal that would leave a field empty which AWS will not have empty.
pub fn spare_last_part(
    schema: &Schema,
    present: &Values,
    changes: &mut Vec<Change>,
) -> Option<Change> {
    let is_emptied = |change: &Change| {
        schema.has(&change.field, |field| {
            field.keeps_last && documents::is_empty(field, &present.after(schema, &*changes))
        })
    };
    let last = changes.iter().rposition(is_emptied)?;
    Some(changes.remove(last))
}

/// Adds before it removes, so that renaming a policy leaves no gap in rights. When a limit leaves
/// no room for that, what shrinks goes first.
pub fn order(kind: &dyn Kind, account: &Account, present: &Values, changes: &mut [Change]) {
    let schema = kind.schema();
    let is_single = |change: &Change| {
        let is_followed = |name| schema.fields.iter().any(|it| it.written_with == Some(name));
        schema.has(&change.field, |field| {
            !field.written_whole && field.written_with.is_none() && !is_followed(field.name)
        })
    };
    changes.sort_by_key(|change| {
        (
            change.is_removal() && is_single(change),
            schema.position(change.field.field()),
        )
    });
    let mut between = present.clone();
    let fits = |call: &[Change]| {
        between = between.after(schema, call);
        kind.check_limits(account, &between).is_ok()
    };
    let count = calls(schema, changes).count();
    if !calls(schema, changes)
        .take(count.saturating_sub(1))
        .all(fits)
    {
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
