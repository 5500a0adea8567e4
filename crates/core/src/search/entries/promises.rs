//! What must hold of shared entries, judged by the dependencies and the cloud alone.

use std::time::Duration;

use super::history::{
    History, Letter, Off, declared, declared_by, differing, in_cloud, is_dead, of,
};
use super::{State, Step};
use crate::base::error::Result;
use crate::base::warning::Warning;
use crate::model::object::{Object, Observation};
use crate::rules::decision::Decision;
use crate::testing::*;

type Kept = std::result::Result<(), String>;

pub struct Done<'a> {
    pub step: &'a Step,
    pub before: &'a State,
    pub world: &'a World,
    pub trace: &'a Trace,
    pub answers: Vec<(&'a Job, Result<Decision>)>,
    pub released: Option<Result<Vec<Warning>>>,
    pub fault: Option<Fault>,
}

fn promise(holds: bool, otherwise: &str) -> Kept {
    holds.then_some(()).ok_or_else(|| otherwise.to_owned())
}

fn has_base(world: &World) -> bool {
    let mut declarations = world.dependencies.values().flat_map(|it| &it.declaration);
    declarations.any(|own| own.spec.opinion("assume_role_policy").is_some())
}

impl Done<'_> {
    fn recent_look(&self) -> Option<&Observation> {
        let before = &self.before.world;
        let last = before.record.as_ref()?.observation.as_ref();
        last.filter(|it| before.now < it.at + MINUTE)
    }

    /// Whether the step rests on a look from just before someone deleted the role or made it anew.
    pub fn misses_a_replacement(&self) -> bool {
        let id = |object: &Option<Object>| object.as_ref().map(|it| it.unique_id.clone());
        let is_replaced = |last: &Observation| id(&last.object) != id(&self.before.world.cloud);
        !self.trace.calls.contains(&Call::Read) && self.recent_look().is_some_and(is_replaced)
    }

    /// Whether the step is by a consumer that declares the key, or did until now.
    pub fn is_by_its_declarer(&self, key: Letter) -> bool {
        let declares =
            |consumer: &str| declared_by(&self.before.world, consumer).contains_key(&key);
        let asks = |(job, _): &(&Job, _)| {
            of(job.request.declaration.as_ref()).contains_key(&key)
                || declares(job.request.dependent.consumer.as_str())
        };
        self.answers.iter().any(asks)
            || matches!(self.step, Step::Release(consumer) if declares(consumer))
    }
}

pub fn in_step(done: &Done, history: &History) -> Kept {
    writes_are_asked_for(done)?;
    answers_are_true(done, history)?;
    a_leavers_grant_goes(done, history)
}

fn writes_are_asked_for(done: &Done) -> Kept {
    let (
        State {
            world: before,
            history,
        },
        world,
    ) = (done.before, done.world);
    if !done.trace.calls.contains(&Call::Write) || done.trace.deletes || done.trace.creates {
        return Ok(());
    }
    let (was, is, wanted) = (in_cloud(before), in_cloud(world), declared(world));
    let asked = done
        .answers
        .iter()
        .flat_map(|(job, _)| of(job.request.declaration.as_ref()));
    let asked = Vec::from_iter(asked.chain(history.tried.iter().copied()));
    for key in differing(&was, &is) {
        let (role, off) = (is.get(&key), history.off.get(&key));
        let is_asked_for =
            role.is_none_or(|role| asked.contains(&(key, *role)) || history.kept.contains(&key));
        // What a stale read hides of a late write is put right by the next look.
        promise(
            role == wanted.get(&key) || is_asked_for || off == Some(&Off::Late),
            "a write has brought back an entry or a value that had gone",
        )?;
        let is_retried = history.tried.iter().any(|(tried, _)| *tried == key);
        let is_own = done.is_by_its_declarer(key) || is_retried;
        let is_unplanned = |(job, _): &(&Job, _)| job.request.repairs.is_some();
        match (off, done.step) {
            (Some(Off::ByHand), Step::Repair) => {}
            (Some(Off::ByHand), _) => promise(
                is_own && !done.answers.iter().any(is_unplanned),
                "promise 8: an edit by hand was undone by another's apply, or by one whose plan did not show it",
            )?,
            (Some(Off::Restored), _) => promise(
                is_own || (role.is_none() && !world.deletions_paused && !wanted.contains_key(&key)),
                "a restored database was believed over AWS",
            )?,
            _ => {}
        }
    }
    promise(
        before.holds("assume_role_policy") == world.holds("assume_role_policy") || has_base(world),
        "a write has changed a foreign statement",
    )
}

fn answers_are_true(done: &Done, history: &History) -> Kept {
    let is = in_cloud(done.world);
    for (job, answer) in &done.answers {
        let own = of(job.request.declaration.as_ref());
        let names_the_dead = own.values().any(|role| is_dead(done.world, *role));
        // A look may be a minute old, and a lagging one cannot show what has just happened.
        let may_be_unseen = |key: &Letter| match done.before.history.off.get(key) {
            None | Some(Off::Restored) => done.misses_a_replacement(),
            Some(Off::Unsure | Off::Overwritten) => true,
            Some(_) => done.fault.is_some() || done.recent_look().is_some(),
        };
        match answer {
            Ok(decision) if decision.warnings.is_empty() && !names_the_dead => promise(
                own.iter()
                    .all(|(key, role)| is.get(key) == Some(role) || may_be_unseen(key)),
                "an ensure has succeeded, and AWS does not have its entry as declared",
            )?,
            Err(error) if done.fault.is_none() && error.code == Code::CloudRefused => promise(
                names_the_dead,
                "another consumer's dead principal has blocked an ensure",
            )?,
            _ => {}
        }
    }
    let wanted = declared(done.world);
    let is_accounted_for = |key: &Letter| {
        let is_tried = is
            .get(key)
            .is_some_and(|role| history.tried.contains(&(*key, *role)));
        is.get(key) == wanted.get(key) || is_tried || history.off.contains_key(key)
    };
    promise(
        wanted.keys().all(is_accounted_for),
        "an entry that was acknowledged is off",
    )
}

fn a_leavers_grant_goes(done: &Done, history: &History) -> Kept {
    let (Step::Release(consumer), Some(outcome)) = (done.step, &done.released) else {
        return Ok(());
    };
    let has_failed_to_commit = done.trace.calls.len() == 1 && done.fault.is_some();
    promise(
        outcome.is_ok() || has_failed_to_commit,
        "AWS has kept a consumer from releasing",
    )?;
    let Ok(warnings) = outcome else { return Ok(()) };
    let (is, wanted) = (in_cloud(done.world), declared(done.world));
    let stays = |key: &Letter| {
        let is_excused = history.kept.contains(key) || done.before.history.off.contains_key(key);
        is.contains_key(key) && !wanted.contains_key(key) && !is_excused
    };
    let own = declared_by(&done.before.world, consumer);
    promise(
        !own.keys().any(stays) || !warnings.is_empty(),
        "an entry has outlasted its last declarer, unwarned",
    )?;
    let is_unclaimed = |(key, why): (&Letter, &Off)| {
        *why == Off::Restored && is.contains_key(key) && !wanted.contains_key(key)
    };
    let only_tells_of_unclaimed = done.before.history.off.iter().any(is_unclaimed)
        && (warnings.iter()).all(|it| it.message.contains("lost with the database"));
    promise(
        warnings.is_empty()
            || only_tells_of_unclaimed
            || done.fault.is_some()
            || done.world.deletions_paused
            || done.world.cloud.is_none(),
        "a release was held up with AWS answering",
    )
}

/// Left alone, the reconciler ends every release and every write that was cut short, and mends a late one.
pub fn in_state(State { world, history }: &State) -> Kept {
    let faults = world.audit();
    promise(faults.is_empty(), &faults.join("; "))?;
    let is_right = |world: &World| {
        let (is, wanted) = (in_cloud(world), declared(world));
        differing(&is, &wanted)
            .iter()
            .all(|key| match wanted.get(key) {
                _ if history
                    .off
                    .get(key)
                    .is_some_and(|why| *why != Off::Late && *why != Off::Dead) =>
                {
                    true
                }
                Some(role) => is_dead(world, *role) || history.off.get(key) == Some(&Off::Dead),
                None => history.kept.contains(key) || world.deletions_paused,
            })
    };
    let mut world = world.clone();
    if world.record.is_none() || world.cloud.is_none() {
        return Ok(());
    }
    // The reconciler looks within seconds of a late write, so one that it has missed is excused.
    let was_watching =
        history.unsure_until.is_some() || !history.off.values().any(|why| *why == Off::Late);
    world.wait(Duration::from_secs(10)).reconcile();
    let is_half_made = world
        .record
        .as_ref()
        .is_some_and(|it| it.proposal.is_some());
    if is_half_made {
        world.wait(HOUR).reconcile();
    }
    promise(
        is_right(&world) || !was_watching,
        "the reconciler has left AWS other than it is declared",
    )
}
