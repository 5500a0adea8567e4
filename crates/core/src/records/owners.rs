//! Whose each part is.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::ledger::Ledger;
use crate::model::address::Key;
use crate::model::change::Change;
use crate::model::schema::{Compare, Field, Schema};
use crate::model::spec::Wanted;
use crate::model::values::Values;
use crate::rules::dead;
use crate::rules::dead::Names;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Owner {
    /// The registry added it, and removes it when nobody declares it.
    Made,
    /// It was there before anyone declared it, and is left as it is.
    Found,
    /// Found, and may be changed on request. It stays when nobody declares it.
    TakenOver,
    /// Whose it is was lost with the database. It is foreign until someone declares it as it is.
    Recovered,
    /// The registry added it, and it is to come off at once. It is remembered until no stale read can
    /// show it, or the next write of its document would bring it back.
    Leaving,
}

#[derive(Clone, Copy, Debug)]
pub enum PartEvent {
    /// It is declared, and the object has it as declared.
    Matches,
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
    /// It has left with its last declarer, or is an entry that was just taken off.
    LetGo,
    /// It was to come off, but AWS would not have its document empty.
    Spared,
}

/// The one table of who owns a part. `None` is a part that the registry knows nothing of.
fn next(owner: Option<Owner>, event: PartEvent) -> Option<Owner> {
    use {Owner::*, PartEvent::*};
    match (owner, event) {
        (None, Matches | Differs) => Some(Found),
        (Some(Recovered), Matches) => Some(TakenOver),
        (Some(Recovered), Differs) => Some(Found),
        (Some(Found), TakeOver) => Some(TakenOver),
        (None | Some(Made), Added) | (Some(Leaving), Matches | Differs | Added | Spared) => {
            Some(Made)
        }
        (Some(Made), LetGo) => Some(Leaving),
        (Some(Found | TakenOver | Recovered), Added) => Some(TakenOver),
        (Some(Found | TakenOver), Undeclared) => None,
        // A part that turns up later under its name is someone else's.
        (_, Gone) => None,
        (owner, Matches | Differs | TakeOver | Undeclared | LetGo | Spared) => owner,
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Owners {
    parts: Arc<BTreeMap<Key, Owner>>,
    /// The last declared value of each setting that attaches something, such as a profile's role.
    /// It stays attached when nobody declares it, and is still the registry's to take off.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    settings: BTreeMap<Key, Arc<Value>>,
    /// The principals and destinations in force that AWS did not know at the last write.
    #[serde(default, skip_serializing_if = "Names::is_empty")]
    pub dead: Names,
}

impl FromIterator<(Key, Owner)> for Owners {
    fn from_iter<I: IntoIterator<Item = (Key, Owner)>>(parts: I) -> Self {
        Self {
            parts: Arc::new(parts.into_iter().collect()),
            ..Self::default()
        }
    }
}

/// Whether the part itself shows that the registry wrote it, by its `Sid`.
fn is_stamped(schema: &Schema, key: &str) -> bool {
    schema.has(key, |field| field.compare == Compare::Statements)
}

impl Owners {
    /// For an object that the registry makes from `values`.
    pub fn of_new_object(schema: &Schema, values: &Values) -> Self {
        let parts = values
            .iter()
            .filter(|(key, _)| schema.has(key, Field::is_part));
        let mut owners: Self = parts.map(|(key, _)| (key.clone(), Owner::Made)).collect();
        owners.remember_settings(schema, values);
        owners
    }

    /// For an object that carries the registry's tag, after the database was lost.
    pub fn recovered(schema: &Schema, ledger: &Ledger, present: &Values) -> Self {
        let parts = present
            .iter()
            .filter(|(key, _)| schema.has(key, Field::is_part));
        let owner = |key: &Key| match ledger.winner(key) {
            None => Owner::Recovered,
            Some(_) if is_stamped(schema, key) => Owner::Made,
            Some(_) => Owner::TakenOver,
        };
        parts.map(|(key, _)| (key.clone(), owner(key))).collect()
    }

    pub fn of(&self, key: &str) -> Option<Owner> {
        self.parts.get(key).copied()
    }

    pub fn made(&self) -> impl Iterator<Item = &Key> {
        self.parts
            .iter()
            .filter(|(_, owner)| **owner == Owner::Made)
            .map(|(key, _)| key)
    }

    pub fn leaving(&self) -> impl Iterator<Item = &Key> {
        self.parts
            .iter()
            .filter(|(_, owner)| **owner == Owner::Leaving)
            .map(|(key, _)| key)
    }

    /// Notes a part that is both declared and on the object.
    pub fn note_declared(&mut self, schema: &Schema, key: &Key, matches: bool) {
        if self.of(key) == Some(Owner::Recovered) && is_stamped(schema, key) {
            Arc::make_mut(&mut self.parts).insert(key.clone(), Owner::Made);
        }
        self.note(
            key,
            if matches {
                PartEvent::Matches
            } else {
                PartEvent::Differs
            },
        );
    }

    /// Remembers each entry that `changes` take off, whoever had put it there.
    pub fn note_removed(&mut self, schema: &Schema, changes: &[Change]) {
        let is_entry =
            |change: &&Change| schema.has(&change.field, |field| field.document.is_some());
        for key in changes
            .iter()
            .filter(|change| change.is_removal())
            .filter(is_entry)
            .map(|change| schema.key(&change.field))
        {
            if self.of(&key).is_none() {
                Arc::make_mut(&mut self.parts).insert(key, Owner::Leaving);
            }
        }
    }

    /// Forgets the leaving parts that `present` lacks. It must be sure to show all that was written.
    pub fn forget_left(&mut self, present: &Values) {
        let left: Vec<Key> = self
            .leaving()
            .filter(|key| !present.has(key))
            .cloned()
            .collect();
        left.iter().for_each(|key| self.note(key, PartEvent::Gone));
    }

    /// Whether the registry may take this part or setting off.
    pub fn may_remove(&self, schema: &Schema, key: &str, value: &Value) -> bool {
        let is_our_setting = self
            .settings
            .get(key)
            .is_some_and(|ours| schema.same(key, ours, value));
        is_our_setting
            || matches!(
                self.of(key),
                Some(Owner::Made | Owner::TakenOver | Owner::Leaving)
            )
    }

    pub fn note(&mut self, key: &Key, event: PartEvent) {
        let before = self.of(key);
        match next(before, event) {
            owner if owner == before => {}
            Some(owner) => _ = Arc::make_mut(&mut self.parts).insert(key.clone(), owner),
            None => _ = Arc::make_mut(&mut self.parts).remove(key),
        }
    }

    /// Lets go of the parts that `ledger` no longer asks for, given what the object now holds.
    pub fn settle(&mut self, schema: &Schema, ledger: &Ledger, present: &Values) {
        for key in self.parts.clone().keys() {
            let wanted = ledger.winner(key).map(|winner| &winner.opinion.wanted);
            let may_return = match self.of(key) {
                Some(Owner::Made) => schema.has(key, |field| field.document.is_some()),
                owner => owner == Some(Owner::Leaving),
            };
            match (wanted, present.has(key)) {
                (None | Some(Wanted::Absent), false) if may_return => {
                    self.note(key, PartEvent::LetGo)
                }
                (None | Some(Wanted::Absent), false) => self.note(key, PartEvent::Gone),
                (None, true) => self.note(key, PartEvent::Undeclared),
                (Some(_), _) => {}
            }
        }
        self.dead = dead::still_named(schema, ledger, &self.dead);
    }

    pub fn remember_settings(&mut self, schema: &Schema, declared: &Values) {
        for (key, item) in declared.iter() {
            if schema.has(key, |field| field.attachment && !field.is_part()) {
                self.settings.insert(key.clone(), item.value.clone());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    #[test]
    fn the_table_of_owners() {
        use {Owner::*, PartEvent::*};
        let row = |owner: Option<Owner>| {
            let events = [Matches, Differs, TakeOver, Added, Undeclared, Gone];
            let cells = events
                .map(|event| next(owner, event).map_or("-".into(), |next| format!("{next:?}")));
            format!("{owner:?}: {}", cells.join(" "))
        };
        insta::assert_snapshot!([None, Some(Made), Some(Found), Some(TakenOver), Some(Recovered)].map(row).join("\n"), @r"
        None: Found Found - Made - -
        Some(Made): Made Made Made Made Made -
        Some(Found): Found Found TakenOver TakenOver - -
        Some(TakenOver): TakenOver TakenOver TakenOver TakenOver - -
        Some(Recovered): TakenOver Found Recovered TakenOver Recovered -
        ");
    }

    #[test]
    fn a_part_that_was_found_stays_when_nobody_declares_it_and_is_foreign_again() {
        let mut world = World::after([role("a", 1, "")]);
        world.edit_by_hand("p=x");
        world
            .ensure(&role("a", 1, "p=y").taking_over().refreshing())
            .ok();

        assert_eq!(world.ensure(&role("a", 1, "")).writes(), "");
        world
            .ensure(&role("a", 1, "p=z"))
            .refused(Code::SpecConflict);
    }

    #[test]
    fn a_part_that_turns_up_under_the_name_of_one_that_went_is_a_strangers() {
        let mut world = World::after([role("a", 1, "p=x"), role("a", 1, "")]);
        world.edit_by_hand("p=x");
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

        let owners = Owners::recovered(
            ROLE,
            &world.record().ledger,
            &world.cloud.as_ref().unwrap().values,
        );

        let of =
            ["description", "inline_policies.p", "inline_policies.q"].map(|key| owners.of(key));
        assert_eq!(of, [None, Some(Owner::TakenOver), Some(Owner::Recovered)]);
        assert_eq!(owners.made().count(), 0);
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
