//! Whose each part is, and what a setting was before anyone declared it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::ledger::Ledger;
use super::respellings::Respellings;
use crate::model::address::Key;
use crate::model::documents;
use crate::model::schema::{Field, Fingerprint, Schema};
use crate::model::values::Values;
use crate::policy;
use crate::policy::principals::Names;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PartOrigin {
    /// The registry added it, and removes it when it is no longer in force.
    Made,
    /// It was there before anyone declared it, and is left as it is.
    Found,
    /// Found, and may be changed on request. It stays when its declarer leaves, and goes when an apply drops it.
    TakenOver,
    /// Whose it is was lost with the database. It is foreign until someone declares it as it is.
    Recovered,
}

#[derive(Clone, Copy, Debug)]
pub enum PartEvent {
    /// It is declared, and the object has it as declared.
    Matches,
    /// It is the registry's to take off: an entry that it has written and forgotten, or a part that someone asks it to.
    Reclaimed,
    /// It is declared, and the object has it with another value.
    Differs,
    /// Its declarer has set `take_over`.
    TakeOver,
    /// The registry puts it where there was none.
    Added,
    /// It is on the object, and no longer in force.
    Undeclared,
    /// It is off the object, and meant to be.
    Gone,
}

/// The one table of whose a part is. `None` is a part that the registry knows nothing of.
fn next(origin: Option<PartOrigin>, event: PartEvent) -> Option<PartOrigin> {
    use {PartEvent::*, PartOrigin::*};
    match (origin, event) {
        (_, Reclaimed) | (None | Some(Made), Added) => Some(Made),
        (None, Matches | Differs) | (Some(Recovered), Differs) => Some(Found),
        (Some(Recovered), Matches) | (Some(Found), TakeOver) | (Some(_), Added) => Some(TakenOver),
        // A part that turns up later under its name is someone else's.
        (Some(Found | TakenOver), Undeclared) | (_, Gone) => None,
        (origin, Matches | Differs | TakeOver | Undeclared) => origin,
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Provenance {
    parts: Arc<BTreeMap<Key, PartOrigin>>,
    /// What each setting in force was before it was declared, unless it came with the object.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub earlier_settings: BTreeMap<Key, Arc<Value>>,
    /// The principals and destinations in force that AWS did not know at the last write.
    #[serde(default, skip_serializing_if = "Names::is_empty")]
    pub dead: Names,
    /// What AWS contradicted after a restore. Only its own declarer's apply writes that again.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub contradicted: BTreeSet<Key>,
    #[serde(default, skip_serializing_if = "Respellings::is_empty")]
    pub respelled: Respellings,
    /// The grants that the object had when it was found or taken over. Any other that nobody declares is news.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    inherited: BTreeSet<Fingerprint>,
}

/// One for each statement of a policy, as a hand edit adds one among others.
fn marks(schema: &Schema, key: &Key, value: &Value) -> Vec<Fingerprint> {
    let statements = policy::statements(value).iter();
    let alone = statements
        .filter(|it| it["Effect"] != "Deny")
        .map(|it| json!({"Statement": it}));
    match schema.has(key, Field::is_policy) {
        true => alone.map(|it| schema.fingerprint(key, &it)).collect(),
        false => vec![schema.fingerprint(key, value)],
    }
}

fn parts<'a>(schema: &'a Schema, values: &'a Values) -> impl Iterator<Item = &'a Key> {
    let keys = values.iter().map(|(key, _)| key);
    keys.filter(|key| schema.has(key, Field::is_part))
}

impl FromIterator<(Key, PartOrigin)> for Provenance {
    fn from_iter<I: IntoIterator<Item = (Key, PartOrigin)>>(parts: I) -> Self {
        Self {
            parts: Arc::new(parts.into_iter().collect()),
            ..Self::default()
        }
    }
}

impl Provenance {
    /// For an object that the registry makes from `values`, in place of the one that this speaks of.
    pub fn made_again(&self, schema: &Schema, values: &Values) -> Self {
        let made = parts(schema, values).chain(self.with(PartOrigin::Made));
        Self {
            contradicted: self.contradicted.clone(),
            ..made.map(|key| (key.clone(), PartOrigin::Made)).collect()
        }
    }

    /// Takes each part of `present` that is not among the `known` for one that lost records may have held.
    pub fn recover(&mut self, schema: &Schema, present: &Values, known: &Values) {
        for key in parts(schema, present).filter(|key| !known.has(key)) {
            let origins = Arc::make_mut(&mut self.parts);
            origins.entry(key.clone()).or_insert(PartOrigin::Recovered);
        }
    }

    /// For an object that carries the registry's tag, after the database was lost.
    pub fn recovered(schema: &Schema, ledger: &Ledger, present: &Values) -> Self {
        let mut provenance = Self::default();
        provenance.recover(schema, present, &Values::default());
        for key in parts(schema, present).filter(|key| ledger.winner(key).is_some()) {
            provenance.note_declared(schema, key, true, false);
        }
        provenance
    }

    /// Notes what an object holds as it is found or taken over.
    pub fn inherit(&mut self, schema: &Schema, present: &Values) {
        let grants = present
            .iter()
            .filter(|(key, _)| schema.has(key, |it| it.grants || it.is_policy()));
        self.inherited = grants
            .flat_map(|(key, item)| marks(schema, key, &item.value))
            .collect();
    }

    pub fn has_inherited(&self, schema: &Schema, key: &Key, value: &Value) -> bool {
        marks(schema, key, value)
            .iter()
            .all(|it| self.inherited.contains(it))
    }

    pub fn of(&self, key: &str) -> Option<PartOrigin> {
        self.parts.get(key).copied()
    }

    fn with(&self, origin: PartOrigin) -> impl Iterator<Item = &Key> {
        let parts = self.parts.iter().filter(move |(_, it)| **it == origin);
        parts.map(|(key, _)| key)
    }

    /// The parts that a lost record may have held, and that nobody has declared since.
    pub fn unclaimed<'a>(&'a self, ledger: &'a Ledger) -> impl Iterator<Item = &'a Key> {
        self.with(PartOrigin::Recovered)
            .filter(|key| ledger.winner(key).is_none())
    }

    /// The parts that the registry made and that are no longer in force.
    pub fn leaving<'a>(&'a self, ledger: &'a Ledger) -> impl Iterator<Item = &'a Key> {
        self.with(PartOrigin::Made)
            .filter(|key| ledger.winner(key).is_none())
    }

    /// Notes a part that is both declared and on the object. With `trusts_sids`, a statement's `Sid` shows it to be the registry's.
    pub fn note_declared(&mut self, schema: &Schema, key: &Key, matches: bool, trusts_sids: bool) {
        let may_be_ours = self.of(key) == Some(PartOrigin::Recovered)
            || (trusts_sids && documents::holds_statements(schema, key));
        let event = match matches {
            true if may_be_ours && documents::is_entry(schema, key) => PartEvent::Reclaimed,
            true => PartEvent::Matches,
            false => PartEvent::Differs,
        };
        self.note(key, event);
    }

    pub fn note(&mut self, key: &Key, event: PartEvent) {
        let before = self.of(key);
        match next(before, event) {
            origin if origin == before => {}
            Some(origin) => _ = Arc::make_mut(&mut self.parts).insert(key.clone(), origin),
            None => _ = Arc::make_mut(&mut self.parts).remove(key),
        }
    }

    /// Forgets what `ledger` no longer asks for, given what the object now holds.
    pub fn tidy(&mut self, ledger: &Ledger, present: &Values) {
        for key in self.parts.clone().keys() {
            match (ledger.winner(key), present.has(key)) {
                (None, true) => self.note(key, PartEvent::Undeclared),
                (winner, false) if winner.is_none_or(|it| it.opinion.value().is_null()) => {
                    self.note(key, PartEvent::Gone)
                }
                _ => {}
            }
        }
        let is_in_force = |key: &Key| ledger.winner(key).is_some();
        self.earlier_settings.retain(|key, _| is_in_force(key));
        self.contradicted.retain(is_in_force);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    #[test]
    fn the_table_of_owners() {
        use {PartEvent::*, PartOrigin::*};
        let row = |owner: Option<PartOrigin>| {
            let events = [
                Matches, Reclaimed, Differs, TakeOver, Added, Undeclared, Gone,
            ];
            let cells = events
                .map(|event| next(owner, event).map_or("-".into(), |next| format!("{next:?}")));
            format!("{owner:?}: {}", cells.join(" "))
        };
        insta::assert_snapshot!([None, Some(Made), Some(Found), Some(TakenOver), Some(Recovered)].map(row).join("\n"), @r"
        None: Found Made Found - Made - -
        Some(Made): Made Made Made Made Made Made -
        Some(Found): Found Made Found TakenOver TakenOver - -
        Some(TakenOver): TakenOver Made TakenOver TakenOver TakenOver - -
        Some(Recovered): TakenOver Made Found Recovered TakenOver Recovered -
        ");
    }

    #[test]
    fn a_part_that_was_found_goes_when_it_is_dropped_but_outlasts_its_declarer() {
        let mut world = World::after([role("a", 1, "")]);
        world.edit_by_hand("p=x");
        world
            .ensure(&role("a", 1, "p=y").taking_over().refreshing())
            .ok();

        assert_eq!(world.clone().ensure(&role("a", 1, "")).writes(), "p=-");
        world.ensure(&role("b", 1, "")).ok();
        world.release("a").ok();
        assert_eq!(world.wait(2 * GRACE).reconcile().writes(), "");
        world
            .ensure(&role("a", 1, "p=z"))
            .refused(Code::SpecConflict);
    }

    #[test]
    fn a_part_that_turns_up_under_the_name_of_one_that_went_is_a_strangers() {
        let mut world = World::after([role("a", 1, "p=x"), role("a", 1, "")]);
        world.wait(LAG).edit_by_hand("p=x");
        assert_eq!(
            world
                .ensure(&role("a", 1, "").refreshing())
                .does(Action::None)
                .codes(),
            ["foreign_parts"]
        );
    }

    #[test]
    fn recovered_parts_are_foreign_unless_declared() {
        let mut world = World::after([role("a", 1, "d=x p=x")]);
        world.edit_by_hand("q=x");

        let provenance = Provenance::recovered(
            ROLE,
            &world.record().ledger,
            &world.cloud.as_ref().unwrap().values,
        );

        let of =
            ["description", "inline_policies.p", "inline_policies.q"].map(|key| provenance.of(key));
        assert_eq!(
            of,
            [
                None,
                Some(PartOrigin::TakenOver),
                Some(PartOrigin::Recovered)
            ]
        );
        assert_eq!(provenance.with(PartOrigin::Made).count(), 0);
    }

    #[test]
    fn a_profiles_own_role_comes_off_when_nobody_declares_it_and_a_strangers_does_not() {
        let profile = |spec| job("a", "iam_instance_profile", 1, spec, &[]);
        let mut world = World::after([
            profile(json!({})),
            profile(json!({"role": "ours"})),
            profile(json!({})),
        ]);
        world.release("a").ok();
        let mut swapped = world.clone();
        swapped.set_by_hand("role", "theirs".into());

        assert!(world.delete().trace.deletes);
        swapped.wait(HOUR).delete().refused(Code::InUse);
    }
}
