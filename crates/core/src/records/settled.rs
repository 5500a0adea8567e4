//! Whose an observed object is, and what on it counts.

use super::field::InForce;
use super::provenance::{PartOrigin, Provenance};
use crate::model::change::Change;
use crate::{Time, policy};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::ledger::Ledger;
use super::record::{Origin, Phase, Record};
use crate::model::address::Key;
use crate::model::object::Object;
use crate::model::schema::{Compare, Field, Schema};
use crate::model::values::{Item, Values};
use crate::model::{documents, statements};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Whose {
    /// The one on record.
    Known,
    /// Made by a write that has not been committed.
    HalfMade,
    /// A stranger's, where the registry knew of none.
    Found,
    /// A stranger's, in place of the one on record.
    Replaced,
}

impl Whose {
    pub fn of(schema: &Schema, record: Option<&Record>, object: &Object) -> Self {
        let Some(record) = record else {
            return Self::Found;
        };
        let may_be_ours = object.marker == Some(record.id) || !schema.has_tags();
        match &record.unique_id {
            Some(unique_id) if *unique_id == object.unique_id => Self::Known,
            _ if record.phase == Phase::Creating && may_be_ours => Self::HalfMade,
            Some(_) => Self::Replaced,
            None if object.marker == Some(record.id) => Self::HalfMade,
            None => Self::Found,
        }
    }

    pub fn is_strangers(self) -> bool {
        matches!(self, Self::Found | Self::Replaced)
    }
}

/// How the object has come into the registry, or will have. `whose` is `None` for one that is yet to be made.
pub fn origin_of(whose: Option<Whose>, record: Option<&Record>) -> Origin {
    match (whose, record.map(|record| record.origin)) {
        (Some(Whose::Found | Whose::Replaced), _) => Origin::Adopted,
        // Whoever made the first one may think it theirs, so the new one is never collected.
        (None | Some(Whose::HalfMade), Some(Origin::Adopted)) => Origin::TakenOver,
        (_, origin) => origin.unwrap_or(Origin::Created),
    }
}

/// An object as it is once the journal owes nothing. All rules look at this, so a request that
/// failed has gained nothing.
pub struct Settled {
    pub whose: Whose,
    pub values: Values,
    pub provenance: Provenance,
    /// The writes that would get it there.
    pub owed: Vec<Change>,
}

/// Something that AWS holds and nobody declares.
#[derive(Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Undeclared {
    pub field: String,
    /// A part's value, or one statement.
    pub value: Value,
    /// The title of the shared document that it stands in.
    pub document: Option<String>,
    /// Whether AWS itself put it there.
    pub is_default: bool,
}

impl Record {
    pub fn settled(&self, schema: &Schema) -> Option<Settled> {
        Some(Settled::of(schema, Some(self), self.object()?))
    }

    /// From `present` to what is in force, but for what AWS only respells.
    pub fn drift(&self, schema: &Schema, present: &Values) -> Vec<Change> {
        let mut drift = self.ledger.drift(schema, present);
        drift.retain(|change| !self.provenance.respelled.explain(schema, change));
        drift
    }

    /// Whether the spec in force has `value` under `key`, or of a policy each of its statements.
    pub fn vouches_for(&self, schema: &Schema, key: &Key, value: &Value) -> bool {
        let Some(winner) = self.ledger.winner(key) else {
            return false;
        };
        let meaning = |statement| {
            policy::meaning(&statements::without_sids(&json!({"Statement": statement})))
        };
        let declared = || {
            policy::statements(winner.opinion.value())
                .iter()
                .map(meaning)
        };
        match schema.has(key, Field::is_policy) {
            true => (policy::statements(value).iter().map(meaning))
                .all(|own| declared().any(|it| it == own)),
            false => schema.same(key, winner.opinion.value(), value),
        }
    }

    /// Until when the reconciler must look at it often.
    pub fn watch_until(&self, schema: &Schema) -> Option<Time> {
        (self.journal.watch_until(schema)).max(self.provenance.respelled.watch_until())
    }
}

impl Settled {
    pub fn of(schema: &Schema, record: Option<&Record>, object: &Object) -> Self {
        let whose = Whose::of(schema, record, object);
        let owed = record.map_or_else(Vec::new, |record| record.journal.owed(object));
        let values = object.values.after(schema, &owed);
        let provenance = match (whose, record) {
            (Whose::Known, Some(record)) => record.provenance.clone(),
            (Whose::HalfMade, Some(record)) => {
                (record.provenance).made_again(schema, &record.ledger.values())
            }
            // Its tag shows that it has had a record, in a database that is gone.
            (Whose::Found, _) if object.marker.is_some() => {
                Provenance::recovered(schema, &Ledger::default(), &values)
            }
            _ => Provenance::default(),
        };
        Self {
            whose,
            values,
            provenance,
            owed,
        }
    }

    /// Whether the registry may take this part or setting off.
    fn may_remove(&self, schema: &Schema, ledger: &Ledger, key: &Key) -> bool {
        let is_in_force =
            |winner: InForce| schema.same(key, winner.opinion.value(), self.values.get(key));
        match self.provenance.of(key) {
            Some(origin) => matches!(origin, PartOrigin::Made | PartOrigin::TakenOver),
            None => !schema.has(key, Field::is_part) && ledger.winner(key).is_some_and(is_in_force),
        }
    }

    /// The parts that someone attached directly, and that nobody declares.
    pub fn foreign_parts<'a>(
        &'a self,
        schema: &'a Schema,
        ledger: &'a Ledger,
    ) -> impl Iterator<Item = &'a Item> {
        let is_foreign = |(key, _): &(&Key, &Item)| {
            schema.has(key, Field::is_part)
                && ledger.winner(key).is_none()
                && !self.may_remove(schema, ledger, key)
        };
        self.values.iter().filter(is_foreign).map(|(_, item)| item)
    }

    /// The foreign parts, and each statement of a policy's rest if nobody declares that.
    pub fn undeclared(&self, schema: &Schema, ledger: &Ledger, account: &str) -> Vec<Undeclared> {
        let of = |item: &Item, value: &Value| Undeclared {
            field: item.address.to_string(),
            value: value.clone(),
            document: documents::title_of(schema, &item.address),
            is_default: statements::is_aws_default(value, account),
        };
        let rests = schema
            .documents()
            .filter(|field| field.compare == Compare::Statements)
            .filter_map(|field| field.written_with);
        let rests = rests
            .filter(|rest| ledger.winner(rest).is_none())
            .filter_map(|rest| self.values.item(rest));
        let statements = rests.flat_map(|rest| {
            policy::statements(&rest.value)
                .iter()
                .map(|statement| of(rest, statement))
        });
        let parts = self
            .foreign_parts(schema, ledger)
            .map(|item| of(item, &item.value));
        parts.chain(statements).collect()
    }

    /// Those of them that give someone rights.
    pub fn foreign_grants<'a>(
        &'a self,
        schema: &'a Schema,
        ledger: &'a Ledger,
    ) -> impl Iterator<Item = &'a Item> {
        self.foreign_parts(schema, ledger)
            .filter(|item| schema.has(&item.address, |field| field.grants))
    }

    /// The rest of a policy with entries, if nobody declares it and AWS did not put it there.
    pub fn foreign_statements<'a>(
        &'a self,
        schema: &'a Schema,
        ledger: &'a Ledger,
        account: &str,
    ) -> Option<&'a Item> {
        let entries = schema
            .documents()
            .find(|field| field.compare == Compare::Statements)?;
        let rest = entries
            .written_with
            .filter(|rest| ledger.winner(rest).is_none())?;
        // A base that was dropped with nothing in its place is a setting like any other.
        let is_shared = !schema.has(rest, |field| field.declarable)
            || self.values.parts(entries.name).next().is_some();
        let grants = |statement: &Value| {
            statement["Effect"] == "Allow" && !statements::is_aws_default(statement, account)
        };
        self.values
            .item(rest)
            .filter(|item| is_shared && policy::statements(&item.value).iter().any(grants))
    }

    /// What is attached that the registry may not take off, and that therefore stops a delete.
    pub fn foreign_attachments<'a>(
        &'a self,
        schema: &'a Schema,
        ledger: &'a Ledger,
    ) -> impl Iterator<Item = &'a Item> {
        let is_foreign = |(key, _): &(&Key, &Item)| {
            schema.has(key, |field| field.attachment) && !self.may_remove(schema, ledger, key)
        };
        self.values.iter().filter(is_foreign).map(|(_, item)| item)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    #[test]
    fn an_object_is_told_by_its_id_and_then_by_the_tag() {
        use {Phase::*, Whose::*};
        let untagged = &crate::kinds::iam_service_linked_role::SCHEMA;
        let world = World::after([role("a", 1, "")]);
        for (schema, phase, unique_id, is_tagged, whose) in [
            (ROLE, Live, Some("1"), false, Known),
            (ROLE, Creating, Some("1"), true, Known),
            (ROLE, Live, Some("old"), true, Replaced),
            (ROLE, Creating, Some("old"), true, HalfMade),
            (ROLE, Creating, Some("old"), false, Replaced),
            (ROLE, Creating, None, false, Found),
            (ROLE, Live, None, true, HalfMade),
            (untagged, Creating, None, false, HalfMade),
            (untagged, Live, None, false, Found),
        ] {
            let record = Record {
                phase,
                unique_id: unique_id.map(str::to_owned),
                ..world.record().clone()
            };
            let mut object = world.cloud.clone().unwrap();
            object.marker = object.marker.filter(|_| is_tagged);
            assert_eq!(
                Whose::of(schema, Some(&record), &object),
                whose,
                "{phase:?} {unique_id:?} {is_tagged}"
            );
        }
    }

    #[test]
    fn a_foreign_tag_is_neither_a_grant_nor_in_the_way_of_a_delete() {
        let mut world = World::after([role("a", 1, "p=x")]);
        world.edit_by_hand("d=x");
        world.edit_by_hand("q=x");
        world.set_by_hand("tags.Team", "x".into());
        let (record, object) = (world.record(), world.cloud.as_ref().unwrap());
        let settled = Settled::of(ROLE, Some(record), object);
        let list = |items: &mut dyn Iterator<Item = &Item>| {
            crate::model::address::list(items.map(|item| &item.address))
        };

        assert_eq!(
            list(&mut settled.foreign_parts(ROLE, &record.ledger)),
            "inline_policies.q, tags.Team"
        );
        assert_eq!(
            list(&mut settled.foreign_grants(ROLE, &record.ledger)),
            "inline_policies.q"
        );
        assert_eq!(
            list(&mut settled.foreign_attachments(ROLE, &record.ledger)),
            "inline_policies.q"
        );
    }

    #[test]
    fn a_create_for_an_object_that_only_lagged_has_not_touched_it() {
        let mut world = World::after([role("a", 1, "d=x")]);
        world.edit_by_hand("p=y");
        let lag = [(0, Fault::Lag), (1, Fault::Lag), (4, Fault::Kill)];
        world.ensure_with(&role("b", 1, "p=y").refreshing(), &lag);

        let settled = Settled::of(ROLE, world.record.as_ref(), world.cloud.as_ref().unwrap());

        assert_eq!(world.record().phase, Phase::Creating);
        assert!(settled.owed.is_empty() && settled.values.has("inline_policies.p"));
    }
}
