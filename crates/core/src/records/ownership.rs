//! Who owns a resource, and what they have said that others may do.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::access::{Caller, Permission};
use crate::base::glob::glob_matches;
use crate::model::address::Key;
use crate::model::allow::Allow;
use crate::model::identity::{Consumer, Dependent};

/// Counts the times that consent was taken back. A clock could give two of them the same time.
pub type Era = u32;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Ownership {
    /// Globs of consumers.
    pub owners: Vec<String>,
    /// The owner that made the resource or took it over, and so chose the others.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub founder: Option<Consumer>,
    /// The owners that have had consent to take over.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub took_over: Vec<Consumer>,
    /// With the owner that declares each.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub allow: Vec<(Dependent, Vec<Allow>)>,
    /// Those that an owner has applied, and that therefore speak for it whoever applies them.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub blueprints: BTreeSet<String>,
    /// An owner has left, and none has declared it since.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_left: bool,
    pub era: Era,
    /// Consent from before this era is void.
    valid_from: Era,
    /// The same for one key.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    keys_valid_from: BTreeMap<Key, Era>,
}

impl Ownership {
    pub fn of(owners: Vec<String>) -> Self {
        Self {
            owners,
            ..Self::default()
        }
    }

    pub fn includes(&self, consumer: &Consumer) -> bool {
        (self.owners.iter()).any(|glob| glob_matches(glob, consumer.as_str(), false))
    }

    /// Whether the token covers some owner, whatever it may do.
    pub fn is_covered_by(&self, caller: &Caller) -> bool {
        self.owners
            .iter()
            .any(|it| caller.grant.meets_consumers(it))
    }

    /// Whether the token may declare as an owner.
    pub fn is_held_by(&self, caller: &Caller) -> bool {
        let held = caller.grant.permission;
        held >= Permission::Write || (held >= Permission::Contribute && self.is_covered_by(caller))
    }

    pub fn rules(&self) -> BTreeSet<&Allow> {
        self.allow.iter().flat_map(|(_, rules)| rules).collect()
    }

    pub fn set_allow(&mut self, owner: &Dependent, rules: &[Allow]) {
        match self.allow.iter().position(|(by, _)| by == owner) {
            Some(index) if rules.is_empty() => _ = self.allow.remove(index),
            Some(index) => self.allow[index].1 = rules.to_vec(),
            None if rules.is_empty() => {}
            None => self.allow.push((owner.clone(), rules.to_vec())),
        }
    }

    /// Whoever is no owner any more loses its say.
    pub fn set_owners(&mut self, owners: Vec<String>) {
        let before = std::mem::replace(&mut self.owners, owners);
        let (was, is) = (Self::of(before), Self::of(self.owners.clone()));
        self.allow
            .retain(|(by, _)| !was.includes(&by.consumer) || is.includes(&by.consumer));
        self.took_over.retain(|it| is.includes(it));
        self.founder.take_if(|it| !is.includes(it));
        self.is_left = false;
    }

    /// Starts afresh with one owner. What earlier ones consented to ends.
    pub fn found(&mut self, founder: &Consumer) {
        if !self.owners.is_empty() {
            self.void_all();
        }
        self.blueprints.clear();
        self.set_owners(vec![founder.glob()]);
        self.founder = Some(founder.clone());
    }

    pub fn rename(&mut self, from: &Dependent, to: &Dependent) {
        let (old, new) = (&from.consumer, &to.consumer);
        let was_owner = self.includes(old);
        self.owners.retain(|glob| *glob != old.glob());
        if was_owner && !self.includes(new) {
            self.owners.push(new.glob());
            self.owners.sort();
        }
        let names = self.founder.iter_mut().chain(&mut self.took_over);
        names
            .filter(|it| *it == old)
            .for_each(|it| *it = new.clone());
        if let Some((_, rules)) = self.allow.iter().find(|(by, _)| by == from).cloned() {
            self.set_allow(from, &[]);
            self.set_allow(to, &rules);
        }
    }

    /// Whether consent that was asked for in `era` still holds for `key`.
    pub fn honours(&self, era: Era, key: &str) -> bool {
        era >= self.valid_from
            && self
                .keys_valid_from
                .get(key)
                .is_none_or(|from| era >= *from)
    }

    pub fn void(&mut self, key: Key) {
        self.era += 1;
        self.keys_valid_from.insert(key, self.era);
    }

    pub fn void_all(&mut self) {
        self.era += 1;
        self.valid_from = self.era;
        self.keys_valid_from.clear();
        self.allow.clear();
    }
}
