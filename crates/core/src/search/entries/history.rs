//! What an onlooker knows of the entries, from the requests, the dependencies and the cloud alone.

use std::collections::{BTreeMap, BTreeSet};

use super::Step;
use super::promises::Done;
use crate::Time;
use crate::model::spec::Declaration;
use crate::model::values::Values;
use crate::records::journal::MAY_LAND;
use crate::testing::*;

/// An entry's key, or the role that it trusts. Each is one letter.
pub type Letter = char;
pub type Entries = BTreeMap<Letter, Letter>;

/// In place of the role of an entry that AWS has rewritten, as that role was deleted.
pub const DELETED: Letter = '!';

/// Why an entry may be other than it is declared.
#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub enum Off {
    ByHand,
    /// By hand, but so soon after a write that it cannot be told from lag or a late write.
    Unsure,
    /// By hand, and a late write has undone that for now.
    Overwritten,
    Restored,
    Late,
    Dead,
}

#[derive(Clone, Default, Hash)]
pub struct History {
    pub faults: u8,
    /// The keys that a declarer has asked to keep.
    pub kept: BTreeSet<Letter>,
    /// What requests that were cut short have asked for.
    pub tried: BTreeSet<(Letter, Letter)>,
    pub off: BTreeMap<Letter, Off>,
    /// Until when a read may lag behind a write, or show one that has landed late.
    pub unsure_until: Option<Time>,
    pub backup: Option<Backup>,
}

fn entries(values: &Values) -> Entries {
    let entry = |(key, value): (&str, &Value)| {
        let role = value["Statement"][0]["Principal"]["AWS"].as_str().unwrap();
        let role = role
            .rsplit_once('/')
            .map_or(DELETED, |(_, name)| name.chars().next().unwrap());
        (key.chars().next().unwrap(), role)
    };
    values.parts("trust_statements").map(entry).collect()
}

pub fn in_cloud(world: &World) -> Entries {
    (world.cloud.as_ref()).map_or_else(Entries::new, |object| entries(&object.values))
}

pub fn of(declaration: Option<&Declaration>) -> Entries {
    declaration.map_or_else(Entries::new, |own| entries(&own.spec.values()))
}

pub fn declared_by(world: &World, consumer: &str) -> Entries {
    of(world
        .dependencies
        .get(consumer)
        .and_then(|own| own.declaration.as_ref()))
}

pub fn declared(world: &World) -> Entries {
    let all = world.dependencies.values();
    all.flat_map(|own| of(own.declaration.as_ref())).collect()
}

pub fn is_dead(world: &World, role: Letter) -> bool {
    role == DELETED
        || world
            .deleted_principals
            .iter()
            .any(|name| name.starts_with(role))
}

/// The keys in which `a` and `b` differ.
pub fn differing(a: &Entries, b: &Entries) -> BTreeSet<Letter> {
    let keys = a.keys().chain(b.keys());
    keys.filter(|key| a.get(key) != b.get(key))
        .copied()
        .collect()
}

impl History {
    pub fn note_kept(&mut self, job: &Job) {
        let own = job.request.declaration.as_ref();
        if own.is_some_and(|own| own.on_release.is_some()) {
            self.kept.extend(of(own).into_keys());
        }
    }

    pub fn after(&self, done: &Done) -> Self {
        let (before, world, mut history) = (&done.before.world, done.world, self.clone());
        let (is, wanted) = (in_cloud(world), declared(world));
        history.faults += u8::from(done.fault.is_some());
        for (job, answer) in &done.answers {
            history.note_kept(job);
            if answer.is_err() {
                history.tried.extend(of(job.request.declaration.as_ref()));
            }
        }
        let is_open = world
            .record
            .as_ref()
            .is_some_and(|it| it.proposal.is_some());
        (history.tried).retain(|(key, role)| is_open || is.get(key) == Some(role));
        if done
            .trace
            .calls
            .iter()
            .any(|call| matches!(call, Call::Write | Call::Create))
        {
            let late = if done.fault.is_some() {
                MAY_LAND
            } else {
                Default::default()
            };
            history.unsure_until = history.unsure_until.max(Some(world.now + late + ROLE.lag));
        }
        history.unsure_until.take_if(|until| *until <= world.now);

        let changed = differing(&in_cloud(before), &is);
        let (keys, why) = match done.step {
            Step::Land => (changed, Off::Late),
            Step::Restore => (differing(&is, &wanted), Off::Restored),
            Step::DeletePrincipal(_) => (changed, Off::Dead),
            Step::MakeByHand | Step::DeleteByHand => (differing(&is, &wanted), Off::ByHand),
            Step::Ensure(..) if done.misses_a_replacement() => {
                (differing(&is, &wanted), Off::ByHand)
            }
            Step::RevokeByHand(_) if history.unsure_until.is_some() => (changed, Off::Unsure),
            Step::RevokeByHand(_) => (changed, Off::ByHand),
            _ => (
                wanted
                    .iter()
                    .filter(|(_, role)| is_dead(world, **role))
                    .map(|(key, _)| *key)
                    .collect(),
                Off::Dead,
            ),
        };
        for key in keys {
            // Mending a late write also puts back the edit that it has overwritten.
            let was_edited = matches!(self.off.get(&key), Some(Off::ByHand | Off::Unsure));
            let is_overwritten = why == Off::Late && was_edited;
            (history.off).insert(
                key,
                if is_overwritten {
                    Off::Overwritten
                } else {
                    why
                },
            );
        }
        // Once a late write has been edited by hand, what it took off may as well have been revoked.
        for (key, why) in &mut history.off {
            if matches!(done.step, Step::RevokeByHand(_))
                && *why == Off::Late
                && !is.contains_key(key)
            {
                *why = Off::Unsure;
            }
        }
        // The next write finishes a repair that was cut short.
        let is_unplanned = done.answers.iter().any(|it| it.0.request.repairs.is_some());
        for (key, why) in history.off.iter_mut().filter(|_| done.fault.is_some()) {
            let is_own = done.is_by_its_declarer(*key) && !is_unplanned;
            match why {
                Off::ByHand if is_own || matches!(done.step, Step::Repair) => *why = Off::Unsure,
                Off::Restored if is_own => *why = Off::Unsure,
                _ => {}
            }
        }
        // A write that is not committed may yet be taken back.
        let is_right = |key: &Letter| is.get(key) == wanted.get(key) && done.fault.is_none();
        let is_unsure = history.unsure_until.is_some();
        (history.off).retain(|key, why| !is_right(key) || (*why == Off::Overwritten && is_unsure));
        match done.step {
            Step::BackUp => history.backup = Some(world.back_up()),
            Step::Restore => (history.backup, history.unsure_until) = (None, None),
            _ => {}
        }
        history
    }
}
