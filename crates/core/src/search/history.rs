//! What an onlooker remembers of a history. It is kept from requests, answers and the cloud, and
//! never from the ledger or the provenance, which it is there to judge.

use std::collections::{BTreeMap, BTreeSet};

use super::done::Done;
use super::steps::Step;
use crate::Time;
use crate::model::change::Change;
use crate::model::rank::Rank;
use crate::model::spec::Declaration;
use crate::rules::condition::Condition;
use crate::testing::{Call, ROLE, World, word_of};

/// The fields that histories touch: the description, then two inline policies.
pub const FIELDS: [&str; 3] = ["description", "inline_policies.p", "inline_policies.q"];
pub const ABSENT: Word = '-';

/// A value, by the first letter of its word.
pub type Word = char;

#[derive(Clone, Default, Hash)]
pub struct History {
    pub fields: [FieldHistory; 3],
    /// The registry made the object that is in the cloud.
    pub made_by_registry: bool,
    /// A take-over of that object has been committed.
    pub is_taken_over: bool,
    /// Some caller has been told that it is ready.
    pub is_handed_out: bool,
    /// When a dependent or a referrer last left.
    pub needed_until: Option<Time>,
    /// The dependents that have yet to hear of a stranger's replacement, once it has been seen.
    pub untold: BTreeSet<String>,
    /// No time has passed since the last write, so an edit that undoes it passes for lag.
    pub may_lag: bool,
    /// The request that was last cut short: its consumer, its start, and whether it may take over.
    pub interrupted: Option<(&'static str, Time, bool)>,
}

#[derive(Clone, Default, Hash)]
pub struct FieldHistory {
    /// Each value that was accepted, with its highest rank.
    pub accepted: BTreeMap<Word, Rank>,
    /// Each value that a higher rank overruled, with that rank.
    pub outranked: BTreeMap<Word, Rank>,
    /// Someone else put it there, and nobody has taken it over.
    pub is_foreign: bool,
    /// Some request has named it, so the registry may think it its own.
    pub was_named: bool,
    /// What it held before a write that is not committed.
    pub before_uncommitted: Option<Word>,
    /// What it held before a hand edit during an unfinished write. If the edit is just what that
    /// write was to make, nothing can tell them apart, and both are undone.
    pub before_hand_edit: Option<Word>,
    /// What an unfinished deletion has taken off.
    pub taken_off: Option<Word>,
    /// When a declarer of it, a user or a referrer last left.
    pub needed_until: Option<Time>,
}

pub fn word(value: &serde_json::Value) -> Word {
    word_of(value).chars().next().unwrap()
}

pub fn in_cloud(world: &World, field: &str) -> Word {
    world
        .cloud
        .as_ref()
        .map_or(ABSENT, |object| word(object.values.get(field)))
}

fn say(declaration: &Declaration, field: &str) -> Option<(Rank, Word)> {
    Some((
        declaration.rank(),
        word(declaration.spec.opinion(field)?.value()),
    ))
}

/// The rank and the value of each live declaration of the field.
pub fn declared<'a>(world: &'a World, field: &'a str) -> impl Iterator<Item = (Rank, Word)> + 'a {
    let declarations = world
        .dependencies
        .values()
        .filter_map(|dependency| dependency.declaration.as_ref());
    declarations.filter_map(move |declaration| say(declaration, field))
}

pub fn has_user(world: &World) -> bool {
    world.is_referenced
        || world
            .dependencies
            .values()
            .any(|dependency| dependency.declaration.is_none())
}

/// Whether the registry knows of a write that it has yet to finish or undo.
pub fn is_open(world: &World) -> bool {
    world.record.as_ref().is_some_and(|record| {
        let is_leaving = !Condition::of(ROLE, record).leaving.is_empty();
        let is_owed = match record.object() {
            Some(object) => !record.journal.owed(object).is_empty(),
            None => !record.journal.owes_nothing(),
        };
        record.proposal.is_some() || is_owed || is_leaving
    })
}

pub fn is_needed(world: &World) -> bool {
    world.is_referenced || !world.dependencies.is_empty()
}

impl History {
    pub fn after(&self, done: &Done) -> Self {
        let (before, world) = (&done.before.world, done.world);
        let mut history = self.clone();
        let is_new_record = before.record.is_none() || done.has_event(&["delete", "forget"]);
        if is_new_record || world.record.is_none() {
            history.forget_records();
        }
        let id = |world: &World| world.cloud.as_ref().map(|object| object.unique_id.clone());
        if id(before) != id(world) || done.trace.deletes {
            history.forget_object(done.trace.creates && world.cloud.is_some());
        }
        history.note_answer(done);
        if is_needed(before) && !is_needed(world) {
            history.needed_until = Some(world.now);
        }
        let is_strangers = !history.made_by_registry;
        for (field, name) in history.fields.iter_mut().zip(FIELDS) {
            field.note_hand_edit(done, name, is_strangers);
            field.note_declaration(done, name);
            field.note_writes(done, name);
        }
        history
    }

    fn forget_records(&mut self) {
        self.needed_until = None;
        self.untold.clear();
        self.is_taken_over = false;
        for field in &mut self.fields {
            *field = FieldHistory {
                is_foreign: field.is_foreign,
                before_uncommitted: field.before_uncommitted,
                before_hand_edit: field.before_hand_edit,
                ..Default::default()
            };
        }
    }

    fn forget_object(&mut self, made_by_registry: bool) {
        self.made_by_registry = made_by_registry;
        self.is_taken_over = false;
        self.is_handed_out = false;
        for field in &mut self.fields {
            field.is_foreign = false;
            field.before_uncommitted = None;
        }
    }

    fn note_answer(&mut self, done: &Done) {
        let (before, world) = (&done.before.world, done.world);
        self.is_handed_out |= done.has_event(&["create", "adopt"]);
        self.is_taken_over |= done.takes_over();
        let bound = |world: &World| {
            world
                .record
                .as_ref()
                .and_then(|record| record.unique_id.clone())
        };
        if !self.made_by_registry
            && bound(before)
                .zip(bound(world))
                .is_some_and(|(old, new)| old != new)
            && world.cloud.is_some()
        {
            self.untold = before.dependencies.keys().cloned().collect();
        }
        let applied = done.committer().or(done
            .ask()
            .filter(|_| done.succeeded())
            .map(|ask| ask.consumer));
        self.untold.retain(|consumer| {
            world.dependencies.contains_key(consumer) && Some(consumer.as_str()) != applied
        });

        let proposal = |world: &World| world.record.as_ref().and_then(|it| it.proposal.clone());
        match (done.ask(), proposal(world)) {
            (_, None) => self.interrupted = None,
            (Some(ask), now) if !done.succeeded() && now != proposal(before) => {
                self.interrupted = Some((ask.consumer, world.now, ask.job.request.take_over));
            }
            _ => {}
        }
        let writes = done.trace.calls.contains(&Call::Write);
        self.may_lag = writes || (self.may_lag && before.now == world.now);
    }
}

impl FieldHistory {
    fn note_hand_edit(&mut self, done: &Done, name: &str, is_strangers: bool) {
        let (was, is) = (
            in_cloud(&done.before.world, name),
            in_cloud(done.world, name),
        );
        if matches!(done.step, Step::Edit(_)) && was != is {
            let is_attached = was == ABSENT
                && (!self.was_named || (is_strangers && !done.before.history.is_taken_over));
            self.is_foreign = name != FIELDS[0] && is != ABSENT && (self.is_foreign || is_attached);
            let is_during_write = is_open(&done.before.world) || done.before.history.may_lag;
            let earliest = self
                .before_hand_edit
                .or(self.before_uncommitted)
                .unwrap_or(was);
            self.before_hand_edit = is_during_write.then_some(earliest);
            self.before_uncommitted = None;
        }
    }

    fn note_declaration(&mut self, done: &Done, name: &str) {
        let (before, world) = (&done.before.world, done.world);
        let asked = done
            .ask()
            .and_then(|ask| ask.job.request.declaration.as_ref());
        self.was_named |= asked.is_some_and(|declaration| say(declaration, name).is_some());
        let is_wanted = |world| has_user(world) || declared(world, name).next().is_some();
        if is_wanted(before) && !is_wanted(world) {
            self.needed_until = Some(world.now);
        }

        let own = done
            .committer()
            .and_then(|consumer| world.dependencies.get(consumer)?.declaration.as_ref());
        let Some((rank, value)) = own.and_then(|own| say(own, name)) else {
            return;
        };
        self.is_foreign &= !done.takes_over();
        self.outranked.retain(|old, by| *old != value || *by > rank);
        let highest = self.accepted.entry(value).or_insert(rank);
        *highest = rank.max(*highest);
        let mut outrank = |value, by: Rank| {
            _ = self
                .outranked
                .entry(value)
                .and_modify(|old| *old = by.max(*old))
                .or_insert(by)
        };
        let top = declared(world, name).max().unwrap();
        if top.1 != value {
            outrank(value, top.0);
        } else if in_cloud(world, name) == value {
            let lower =
                declared(before, name).filter(|(lower, other)| *lower < rank && *other != value);
            lower.for_each(|(_, other)| outrank(other, rank));
        }
    }

    fn note_writes(&mut self, done: &Done, name: &str) {
        let is = in_cloud(done.world, name);
        // A deletion that is called off puts back what it has taken off, which is no new write.
        let (of_deletion, others) = done.trace.writes.split_at(done.trace.writes_of_deletion);
        let is_of_field = |change: &&Change| &*change.field == name;
        let taken_off = of_deletion.iter().find(is_of_field);
        let taken_off = self.taken_off.or(taken_off.map(|it| word(&it.from)));
        let was_committed = self.before_uncommitted != Some(ABSENT);
        let taken_off = taken_off.filter(|_| was_committed && !done.trace.deletes);
        let mut own = others.iter().filter(is_of_field);
        let first = own.find(|change| Some(word(&change.to)) != taken_off);
        self.taken_off = taken_off.filter(|_| is == ABSENT && done.world.cloud.is_some());
        let original = self
            .before_uncommitted
            .or(first.map(|change| word(&change.from)));
        let is_declared = declared(done.world, name).any(|(_, value)| value == is);
        let committer = done
            .committer()
            .and_then(|consumer| done.world.dependencies.get(consumer));
        let is_open = is_open(done.world);
        // A join that AWS could not verify may leave the unfinished write as it was.
        let has_committed = (committer.is_some_and(|own| own.declaration.is_some())
            && !(done.is_unverified() && is_open))
            || done.has_event(&["collect"]);
        let is_committed = has_committed && (first.is_some() || is_declared || is == ABSENT);
        let is_over = done.world.cloud.is_none();
        let is_restored = first.is_some() && self.before_hand_edit == Some(is);
        self.before_uncommitted = original
            .filter(|original| *original != is && !is_committed && !is_over && !is_restored);
        if !is_open {
            self.before_hand_edit = None;
        }
    }
}
