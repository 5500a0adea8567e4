//! How an observed object stands against its record.

use crate::model::change::Change;
use crate::model::documents;
use crate::model::schema::Schema;
use crate::model::values::Item;
use crate::records::record::{Origin, Phase, Record};
use crate::records::settled::{Settled, Whose};

use super::target;

#[derive(Default)]
pub struct Condition {
    pub is_replaced: bool,
    /// From what the cloud holds to what is in force.
    pub drift: Vec<Change>,
    /// On a resource that was taken over, only those that have come since, or have the registry's own `Sid`.
    pub foreign_grants: Vec<Item>,
    /// Someone has attached something to it, or taken its tag off.
    pub is_claimed: bool,
    /// The removal of what nobody declares any more.
    pub leaving: Vec<Change>,
    /// The writes that the journal owes.
    pub owed: Vec<Change>,
}

impl Condition {
    pub fn of(schema: &Schema, record: &Record) -> Self {
        let Some(object) = record.object().filter(|_| record.phase == Phase::Live) else {
            return Self::default();
        };
        let (settled, ledger) = (Settled::of(schema, Some(record), object), &record.ledger);
        let is_news = |item: &&Item| match record.origin {
            Origin::Created => true,
            Origin::TakenOver => {
                let has_own_sid = documents::is_entry(schema, &item.address)
                    && documents::holds_statements(schema, &item.address);
                has_own_sid
                    || !record.provenance.has_inherited(
                        schema,
                        &schema.key(&item.address),
                        &item.value,
                    )
            }
            Origin::Adopted => false,
        };
        let account = record.aws_id.as_deref().unwrap_or_default();
        let foreign_grants = settled
            .foreign_grants(schema, ledger)
            .chain(settled.foreign_statements(schema, ledger, account))
            .filter(|item| settled.whose == Whose::Known && is_news(item));
        Self {
            is_replaced: settled.whose.is_strangers() && !record.is_provisional(),
            drift: record.drift(schema, &settled.values),
            foreign_grants: foreign_grants.cloned().collect(),
            is_claimed: settled.foreign_attachments(schema, ledger).next().is_some()
                || object.marker != Some(record.id),
            leaving: target::leaving(schema, record, &settled),
            owed: settled.owed.clone(),
        }
    }
}
