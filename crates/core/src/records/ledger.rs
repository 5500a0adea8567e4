//! All declarations on one resource. It grows with the spec, and not with the number of dependents.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::field::{Declared, FieldLedger, InForce, Say};
use super::lingering::Lingering;
use super::record::Dependency;
use crate::Time;
use crate::model::address::Key;
use crate::model::change::Change;
use crate::model::documents::{self, Lends};
use crate::model::rank::Rank;
use crate::model::schema::{Field, Schema};
use crate::model::spec::{Declaration, Opinion, Wanted};
use crate::model::values::Values;
use crate::policy::principals;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Ledger {
    /// Shared between copies until one changes, as most decisions change nothing.
    pub(crate) fields: Arc<BTreeMap<Key, FieldLedger>>,
    pub declarers: usize,
    /// Dependents without a declaration.
    pub users: usize,
    /// Declarers that have nothing in the document that [lends](documents::lending) its entries.
    pub borrowers: usize,
    /// Declarers whose declaration yields.
    #[serde(default)]
    pub yielding: usize,
    /// The parts that are out of force whoever declares them, each as it last was.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub revoked: BTreeMap<Key, Opinion>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lingering: Vec<Lingering>,
}

/// A requested value that cannot come into force beside what others declare.
#[derive(Debug)]
pub struct Disagreement {
    pub key: Key,
    /// From what the others declare to what was requested.
    pub difference: Change,
    /// That of the others.
    pub rank: Rank,
    pub declarers: usize,
    /// The lowest version at which the requested value would be in force. `None` if an owner's wins at any.
    pub winning_version: Option<i32>,
    /// The request yields, and might have won as an owner's.
    pub is_for_yielding: bool,
}

fn say<'a>(declaration: &'a Declaration, key: &Key) -> Option<Say<'a>> {
    Some(Say {
        rank: declaration.rank(),
        opinion: declaration.spec.opinion(key)?,
    })
}

impl Ledger {
    pub fn dependents(&self) -> usize {
        self.declarers + self.users
    }

    /// Whether someone declares it as an owner.
    pub fn has_owner(&self) -> bool {
        self.declarers > self.yielding
    }

    /// How many values it holds.
    pub fn size(&self) -> usize {
        self.fields
            .values()
            .map(|field| field.live.len().max(1))
            .sum()
    }

    pub fn winner(&self, key: &str) -> Option<InForce<'_>> {
        self.fields
            .get(key)?
            .in_force()
            .filter(|_| !self.revoked.contains_key(key))
    }

    pub fn in_force(&self) -> impl Iterator<Item = (&Key, InForce<'_>)> {
        self.unrevoked()
            .filter_map(|(key, field)| Some((key, field.in_force()?)))
    }

    fn unrevoked(&self) -> impl Iterator<Item = (&Key, &FieldLedger)> {
        self.fields
            .iter()
            .filter(|(key, _)| !self.revoked.contains_key(*key))
    }

    /// The spec in force, without what is declared absent.
    pub fn values(&self) -> Values {
        self.in_force()
            .filter_map(|(key, winner)| Some((key.clone(), winner.opinion.item()?)))
            .collect()
    }

    /// What would make `present` satisfy all that is in force, released or not.
    pub fn drift(&self, schema: &Schema, present: &Values) -> Vec<Change> {
        self.in_force()
            .filter_map(|(key, winner)| Change::towards(schema, key, winner.opinion, present))
            .collect()
    }

    /// Each field and rank that is declared, with its value and the number of its declarers.
    pub fn live(&self) -> impl Iterator<Item = (&Key, Rank, &Opinion, usize)> {
        self.fields.iter().flat_map(|(key, field)| {
            field
                .live
                .iter()
                .map(move |(rank, declared)| (key, *rank, &declared.opinion, declared.declarers))
        })
    }

    /// Each rank that declares the field, lowest first, with its value and the number of its declarers.
    pub fn ranks_of(&self, key: &str) -> impl Iterator<Item = (Rank, &Opinion, usize)> {
        let live = self
            .fields
            .get(key)
            .into_iter()
            .flat_map(|field| &field.live);
        live.map(|(rank, declared)| (*rank, &declared.opinion, declared.declarers))
    }

    /// The ranks at which the value in force is declared at its own version, each with the number of its declarers.
    pub fn declarers_of(&self, schema: &Schema, key: &str) -> Vec<(Rank, usize)> {
        let winner = self.winner(key);
        let declaring = self.ranks_of(key).filter(|(rank, opinion, _)| {
            winner.is_some_and(|it| {
                [it.rank, it.rank.twin()].contains(rank) && it.opinion.agrees(opinion, schema)
            })
        });
        declaring.map(|(rank, _, count)| (rank, count)).collect()
    }

    /// Each field in which the version in force is above that of a live declaration, with that version.
    pub fn leading_fields(&self) -> impl Iterator<Item = (&Key, i32)> {
        self.in_force().filter_map(|(key, winner)| {
            let lowest = self.ranks_of(key).map(|(rank, ..)| rank.version()).min()?;
            Some((key, winner.rank.version())).filter(|(_, leading)| *leading > lowest)
        })
    }

    pub fn leading_version(&self) -> Option<i32> {
        self.leading_fields().map(|(_, version)| version).max()
    }

    pub fn count(
        &mut self,
        schema: &Schema,
        before: Option<&Dependency>,
        after: Option<&Dependency>,
    ) {
        if let Some(before) = before {
            *self.counter_of(before) -= 1;
            self.borrowers -= usize::from(before.borrows(schema));
            self.yielding -= usize::from(before.yields());
        }
        if let Some(after) = after {
            *self.counter_of(after) += 1;
            self.borrowers += usize::from(after.borrows(schema));
            self.yielding += usize::from(after.yields());
        }
    }

    fn counter_of(&mut self, dependency: &Dependency) -> &mut usize {
        match dependency.declaration {
            Some(_) => &mut self.declarers,
            None => &mut self.users,
        }
    }

    /// Replaces one dependency's declaration with another. `present` is what the object holds.
    pub(crate) fn declare(
        &mut self,
        schema: &Schema,
        earlier: Option<&Declaration>,
        new: &Declaration,
        present: Option<&Values>,
        now: Time,
    ) -> Result<(), Box<Disagreement>> {
        for (key, opinion) in new.spec.iter() {
            self.check_agreement(
                schema,
                key,
                earlier,
                Say {
                    rank: new.rank(),
                    opinion,
                },
            )?;
        }
        let dropped = earlier.into_iter().flat_map(|earlier| earlier.spec.iter());
        let dropped = dropped.filter(|(key, _)| new.spec.opinion(key).is_none());
        let fields = Arc::make_mut(&mut self.fields);
        for (key, Opinion { address, .. }) in new.spec.iter().chain(dropped) {
            let field = fields.entry(key.clone()).or_default();
            // With no value in force, a part counts as absent, and a setting as what the object holds.
            let as_it_is = match present {
                _ if schema.has(key, Field::is_part) => Some(Wanted::Absent),
                Some(present) => Some(
                    present
                        .item(key)
                        .map_or(Wanted::Absent, |item| Wanted::Value(item.value.clone())),
                ),
                None => None,
            };
            let as_it_is = as_it_is.map(|wanted| Opinion {
                address: address.clone(),
                wanted,
            });
            field.declare(
                schema,
                earlier.and_then(|earlier| say(earlier, key)),
                say(new, key),
                as_it_is,
                now,
            );
        }
        fields.retain(|_, field| !field.is_spent());
        Ok(())
    }

    pub(crate) fn check_agreement(
        &self,
        schema: &Schema,
        key: &Key,
        earlier: Option<&Declaration>,
        new: Say,
    ) -> Result<(), Box<Disagreement>> {
        let Some(field) = self.fields.get(key) else {
            return Ok(());
        };
        let Some(theirs) =
            field.disagreement(schema, earlier.and_then(|earlier| say(earlier, key)), new)
        else {
            return Ok(());
        };
        Err(self.disagreement(schema, key, new, new.rank, theirs))
    }

    /// The same if `new`, which has been declared, is not what is in force.
    pub(crate) fn check_wins(
        &self,
        schema: &Schema,
        key: &Key,
        new: Say,
    ) -> Result<(), Box<Disagreement>> {
        let overruling = self
            .winner(key)
            .filter(|it| !it.opinion.agrees(new.opinion, schema));
        let Some(InForce { opinion, rank, .. }) = overruling else {
            return Ok(());
        };
        let theirs = Declared {
            opinion: opinion.clone(),
            declarers: self.declarers_of(schema, key).iter().map(|it| it.1).sum(),
        };
        Err(self.disagreement(schema, key, new, rank, theirs))
    }

    fn disagreement(
        &self,
        schema: &Schema,
        key: &Key,
        new: Say,
        rank: Rank,
        theirs: Declared,
    ) -> Box<Disagreement> {
        let winner = self.winner(key);
        let is_final = winner.is_some_and(|it| {
            new.rank.yields() && !it.rank.yields() && !it.opinion.agrees(new.opinion, schema)
        });
        let ranks = self.ranks_of(key).map(|(rank, ..)| rank);
        let peers = ranks.chain(winner.map(|it| it.rank));
        let highest = peers.filter(|it| it.yields() == new.rank.yields()).max();
        Box::new(Disagreement {
            key: key.clone(),
            difference: Change {
                field: new.opinion.address.clone(),
                from: theirs.opinion.value().clone(),
                to: new.opinion.value().clone(),
            },
            rank,
            declarers: theirs.declarers,
            is_for_yielding: new.rank.yields(),
            winning_version: (!is_final).then(|| highest.unwrap_or(new.rank).version() + 1),
        })
    }

    /// Whether a higher rank has overruled this value before.
    pub(crate) fn has_outranked(&self, schema: &Schema, key: &str, opinion: &Opinion) -> bool {
        let field = self.fields.get(key);
        field.is_some_and(|it| it.outranked.contains_key(&opinion.fingerprint(schema)))
    }

    /// Ends a declaration. The spec in force stays as it was, but for the parts that it takes along.
    /// Of those, what dependents may rely on is lent to them.
    pub fn release(&mut self, schema: &Schema, declaration: &Declaration, now: Time) {
        let lending = documents::lending(schema).filter(|_| declaration.on_release.is_none());
        for (key, _) in declaration.spec.iter() {
            let Some(field) = Arc::make_mut(&mut self.fields).get_mut(key) else {
                continue;
            };
            field.release(schema, declaration.rank(), now);
            let is_taken = field.live.is_empty() && declaration.takes_along(schema, key);
            let Some(hold) = field.hold.as_mut().filter(|_| is_taken) else {
                continue;
            };
            let lent = match lending.filter(|(field, _)| documents::is_in(field, key)) {
                Some((_, Lends::ServiceTrust)) => principals::only_services(hold.opinion.value()),
                Some((_, Lends::LastEntries)) => hold.opinion.value().clone(),
                _ => Value::Null,
            };
            match lent {
                Value::Null => self.expire(key),
                lent => (hold.opinion.wanted, hold.is_lent) = (lent.into(), true),
            }
        }
    }

    /// The released parts that stay only while a dependent may rely on them.
    pub fn loans(&self) -> impl Iterator<Item = &Key> {
        let is_lent = |field: &FieldLedger| {
            field.live.is_empty() && field.hold.as_ref().is_some_and(|hold| hold.is_lent)
        };
        let lent = self.unrevoked().filter(move |(_, field)| is_lent(field));
        lent.map(|(key, _)| key)
    }

    /// The parts that only released dependencies declared, and when the last of those left.
    pub fn released_parts<'a>(
        &'a self,
        schema: &'a Schema,
    ) -> impl Iterator<Item = (&'a Key, Time)> {
        let undeclared = self
            .unrevoked()
            .filter(|(key, field)| field.live.is_empty() && schema.has(key, Field::is_part));
        undeclared.filter_map(|(key, field)| Some((key, field.hold.as_ref()?.grace_from?)))
    }

    pub fn revoke(&mut self, key: &Key, last: Opinion) {
        if self.ranks_of(key).next().is_none() {
            self.expire(key);
        }
        self.revoked.insert(key.clone(), last);
    }

    /// Puts back in force each revoked part that `own`, which has been declared, would win.
    pub(crate) fn reinstate(&mut self, schema: &Schema, own: &Declaration) {
        let fields = &self.fields;
        self.revoked.retain(|key, _| {
            let asked = own.spec.opinion(key).filter(|it| !it.value().is_null());
            let winner = fields.get(key).and_then(FieldLedger::in_force);
            !asked
                .zip(winner)
                .is_some_and(|(asked, it)| asked.agrees(it.opinion, schema))
        });
    }

    /// Ends a released part. What it outranked stays outranked.
    pub fn expire(&mut self, key: &Key) {
        let fields = Arc::make_mut(&mut self.fields);
        if let Some(field) = fields.get_mut(key) {
            field.hold = None;
            field.former.clear();
        }
        fields.retain(|_, field| !field.is_spent());
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn parts_add_up_and_a_field_that_is_left_out_is_no_opinion() {
        let world = World::after([role("a", 1, "d=x p=x"), role("b", 1, "q=x"), user("c")]);
        let ledger = &world.record().ledger;

        assert_eq!(world.role(), "d=x p=x q=x");
        assert_eq!(
            (ledger.declarers, ledger.users, ledger.dependents()),
            (2, 1, 3)
        );
        let declarers = |key| Vec::from_iter(ledger.ranks_of(key).map(|it| (it.0.version(), it.2)));
        assert_eq!(declarers("assume_role_policy"), [(1, 2)]);
        assert_eq!(declarers("description"), [(1, 1)]);
    }

    #[test]
    fn a_disagreement_counts_the_others_and_gives_the_version_that_would_win() {
        let mut world = World::after([
            role("a", 1, "d=x"),
            role("b", 1, "d=x"),
            role("c", 4, "d=y"),
        ]);
        let conflict = |world: &mut World, consumer| {
            world
                .ensure(&role(consumer, 1, "d=z"))
                .refused(Code::SpecConflict)
        };

        assert_eq!(
            conflict(&mut world, "d"),
            "2 others at version 1; 5 would win."
        );
        assert_eq!(
            conflict(&mut world, "a"),
            "1 others at version 1; 5 would win."
        );
    }

    #[test]
    fn the_leading_version_is_the_highest_that_outranks_a_live_one() {
        let mut world = World::after([role("a", 2, "d=x")]);
        assert_eq!(world.record().ledger.leading_version(), None);
        world.ensure(&role("b", 3, "d=x")).ok();
        assert_eq!(world.record().ledger.leading_version(), Some(3));
        world.release("a").ok();
        assert_eq!(world.record().ledger.leading_version(), None);
    }

    #[test]
    fn a_part_is_released_only_once_its_last_declarer_has_left() {
        let mut world = World::after([
            role("a", 2, "d=x p=x"),
            role("b", 1, "p=x"),
            role("c", 1, "q=x"),
        ]);
        let released = |world: &World| -> Vec<_> {
            let parts = world.record().ledger.released_parts(ROLE);
            parts.map(|(key, since)| (key.to_string(), since)).collect()
        };
        world.release("a").ok();
        assert_eq!(released(&world), []);

        world.wait(DAY).release("b").ok();
        assert_eq!(released(&world), [("inline_policies.p".into(), world.now)]);
    }

    #[test]
    fn an_expired_part_leaves_nothing_in_the_record() {
        let mut world = World::after([role("a", 1, ""), role("b", 1, "p=x")]);
        world.release("b").ok();
        world.wait(GRACE).reconcile().ok();
        assert_eq!(
            world.record().ledger,
            World::after([role("a", 1, "")]).record().ledger
        );
    }
}
