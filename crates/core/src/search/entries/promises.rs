//! What must hold of shared entries, judged by the dependencies and the cloud alone.

use std::collections::BTreeSet;

use super::State;
use crate::base::error::Result;
use crate::base::warning::Warning;
use crate::model::spec::Declaration;
use crate::rules::ensure::Decision;
use crate::testing::*;

type Kept = std::result::Result<(), String>;
type Keys = BTreeSet<String>;

#[derive(Clone, Default, Hash)]
pub struct History {
    /// The entries that a declarer has asked to keep.
    kept: Keys,
}

pub struct Done<'a> {
    pub before: &'a State,
    pub world: &'a World,
    pub trace: &'a Trace,
    pub answers: Vec<(&'a Job, Result<Decision>)>,
    pub released: Option<(&'a str, Result<Vec<Warning>>)>,
    pub fault: Option<Fault>,
}

fn promise(holds: bool, otherwise: &str) -> Kept {
    if holds {
        Ok(())
    } else {
        Err(otherwise.to_owned())
    }
}

fn in_cloud(world: &World) -> Keys {
    let entries = world
        .cloud
        .iter()
        .flat_map(|object| object.values.parts("trust_statements"));
    entries.map(|(key, _)| key.to_owned()).collect()
}

fn keys_of(declaration: Option<&Declaration>) -> Keys {
    let values = declaration
        .map(|declaration| declaration.spec.values())
        .unwrap_or_default();
    values
        .parts("trust_statements")
        .map(|(key, _)| key.to_owned())
        .collect()
}

fn declared(world: &World) -> Keys {
    world
        .dependencies
        .values()
        .flat_map(|dependency| keys_of(dependency.declaration.as_ref()))
        .collect()
}

fn names_the_dead(world: &World, declaration: Option<&Declaration>) -> bool {
    let text = serde_json::to_string(&declaration).unwrap();
    world
        .deleted_principals
        .iter()
        .any(|name| text.contains(&format!("{:?}", role_arn(name))))
}

fn rest(world: &World) -> Value {
    world
        .cloud
        .as_ref()
        .map(|object| object.values.get("assume_role_policy").clone())
        .unwrap_or_default()
}

impl History {
    pub fn after(&self, done: &Done) -> Self {
        let asked = done
            .answers
            .iter()
            .filter_map(|(job, _)| job.request.declaration.as_ref());
        let kept = asked
            .filter(|own| own.on_release.is_some())
            .flat_map(|own| keys_of(Some(own)));
        Self {
            kept: self.kept.iter().cloned().chain(kept).collect(),
        }
    }
}

pub fn in_step(done: &Done) -> Kept {
    let (before, world) = (&done.before.world, done.world);
    let (was, is) = (in_cloud(before), in_cloud(world));
    if done.trace.calls.contains(&Call::Write) && !done.trace.deletes {
        // In these histories, each role that is ever deleted has an entry of its name.
        let lost = &(&(&was - &is) & &declared(world)) - &world.deleted_principals;
        let showed_dead = |key: &String| {
            before
                .cloud
                .as_ref()
                .unwrap()
                .values
                .get(&format!("trust_statements.{key}"))
                .to_string()
                .contains("AROA")
        };
        promise(
            lost.iter().all(showed_dead),
            "a write has lost an entry that is declared",
        )?;

        let asked: Keys = done
            .answers
            .iter()
            .flat_map(|(job, _)| keys_of(job.request.declaration.as_ref()))
            .collect();
        let is_finishing = before
            .record
            .as_ref()
            .is_some_and(|record| record.intent.is_some());
        let unasked = &(&(&is - &was) - &(&declared(world) | &asked)) - &done.before.history.kept;
        promise(
            unasked.is_empty() || is_finishing,
            "a write has brought back an entry that had left",
        )?;

        let has_base = |world: &World| {
            serde_json::to_string(&Vec::from_iter(
                world.dependencies.values().map(|it| &it.declaration),
            ))
            .unwrap()
            .contains("assume_role_policy")
        };
        promise(
            rest(before) == rest(world) || has_base(world) || done.trace.creates,
            "a write has changed a foreign statement",
        )?;
    }

    for (job, answer) in &done.answers {
        let own = job.request.declaration.as_ref();
        let is_informed = before.snapshot(None).object() == before.cloud.as_ref()
            || !done.trace.writes.is_empty();
        match answer {
            Ok(decision)
                if decision.warnings.is_empty() && is_informed && !names_the_dead(world, own) =>
            {
                promise(
                    keys_of(own).is_subset(&is),
                    "an ensure has succeeded, and its entry is not there",
                )?;
            }
            Err(error) if done.fault.is_none() && error.code == Code::CloudRefused => {
                promise(
                    names_the_dead(world, own),
                    "another consumer's dead principal has blocked an ensure",
                )?;
            }
            _ => {}
        }
    }

    if let Some((consumer, outcome)) = &done.released {
        let has_failed_to_commit = done.trace.calls.len() == 1 && done.fault.is_some();
        promise(
            outcome.is_ok() || has_failed_to_commit,
            "AWS has kept a consumer from releasing",
        )?;
        let own = keys_of(
            before
                .dependencies
                .get(*consumer)
                .and_then(|own| own.declaration.as_ref()),
        );
        let stayed = &(&(&own - &declared(world)) - &done.before.history.kept) & &is;
        if let (Ok(warnings), None) = (outcome, done.fault) {
            promise(
                stayed.is_empty() || !warnings.is_empty(),
                "an entry has outlasted its last declarer, unwarned",
            )?;
            promise(
                warnings
                    .iter()
                    .all(|warning| warning.code.to_string() == "last_entry"),
                "a release was held up with AWS answering",
            )?;
        }
    }
    Ok(())
}

/// Left alone, the reconciler ends every release and every write that was cut short.
pub fn in_state(State { world, history }: &State) -> Kept {
    let faults = world.audit();
    promise(faults.is_empty(), &faults.join("; "))?;
    let mut world = world.clone();
    for _ in 0..3 {
        world.wait(2 * HOUR).reconcile();
    }
    let left = &(&in_cloud(&world) - &declared(&world)) - &history.kept;
    let is_last = left.len() == 1
        && world
            .trusted()
            .split(' ')
            .filter(|name| !name.starts_with("AROA"))
            .count()
            <= 1;
    promise(
        left.is_empty() || is_last || world.record.is_none(),
        "an entry that nobody declares stays for good",
    )
}
