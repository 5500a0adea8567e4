//! Reading and writing the object, under the claim.

use super::{Commit, Writer};
use crate::base::error::{Error, Result};
use crate::model::change::Change;
use crate::model::object::{Object, Observation};
use crate::model::values::Values;
use crate::records::record::{Record, Snapshot};
use crate::rules::dead::{Contributors, Names};
use crate::rules::watch;
use crate::rules::writes;
use crate::rules::writes::{FieldWrite, Manner};

/// Puts an observation into `snapshot`, and commits it at once if it is news.
pub(super) async fn note(
    host: &impl Writer,
    snapshot: &mut Snapshot,
    observation: Observation,
) -> Result<()> {
    let Some(before) = &snapshot.record else {
        snapshot.set_observation(observation);
        return Ok(());
    };
    let (record, events) = watch::observed(host.kind().schema(), before, observation);
    if !events.is_empty()
        || record.needed_until != before.needed_until
        || record.intent != before.intent
    {
        host.commit(Commit::of(&record).with(events)).await?;
    }
    snapshot.record = Some(record);
    Ok(())
}

/// The record with an observation made now.
pub(super) async fn observed(host: &impl Writer, mut snapshot: Snapshot) -> Result<Option<Record>> {
    let observation = host.observe(&snapshot).await?;
    note(host, &mut snapshot, observation).await?;
    Ok(snapshot.record)
}

/// Writes `changes` in order, and keeps `object` equal to the cloud.
pub(super) async fn write(
    host: &impl Writer,
    object: &mut Object,
    changes: &[Change],
    contributors: &mut Contributors,
) -> Result<()> {
    let schema = host.kind().schema();
    let ours = contributors.keys();
    for changes in writes::calls(schema, changes) {
        let present = object.values.clone();
        let mut write = FieldWrite {
            schema,
            present: &present,
            changes,
            ours: &ours,
            manner: Manner::Patient,
        };
        write.manner = contributors.manner(&write);
        let dead = match call(host, object, &write).await {
            Ok(()) => Names::new(),
            Err(refusal) if refusal.is_for_a_name => {
                Box::pin(get_past(host, object, &write, contributors, refusal)).await?
            }
            Err(error) => return Err(error),
        };
        contributors.note_written(schema, changes, &object.values, dead);
    }
    Ok(())
}

async fn call(host: &impl Writer, object: &mut Object, write: &FieldWrite<'_>) -> Result<()> {
    let schema = write.schema;
    let Err(refusal) = host.write(object, write).await else {
        object.values = write.result();
        return Ok(());
    };
    if refusal.is_transient() || refusal.is_for_a_name {
        return Err(refusal);
    }
    // When a reply is lost, the retry is refused for what the first attempt did.
    let Ok(Some(now)) = host.read_back(object).await else {
        return Err(refusal);
    };
    for Change { field, .. } in write.changes {
        object.values.set(
            schema,
            field.clone(),
            now.values.get(&schema.key(field)).clone(),
        );
    }
    if write
        .changes
        .iter()
        .all(|change| change.shows_in(schema, &now.values))
    {
        Ok(())
    } else {
        Err(refusal)
    }
}

/// Writes a document that AWS has refused for what an earlier entry names. Gives what is dead.
async fn get_past(
    host: &impl Writer,
    object: &mut Object,
    write: &FieldWrite<'_>,
    contributors: &Contributors,
    mut refusal: Error,
) -> Result<Names> {
    if let Some(dead) = contributors.to_write_past(write, &refusal) {
        call(
            host,
            object,
            &FieldWrite {
                manner: Manner::Unchecked,
                ..*write
            },
        )
        .await?;
        return Ok(dead);
    }
    let without = |names: &Names| contributors.leaving_out(write.schema, &write.result(), names);
    for mut dead in contributors.to_leave_out(write, &refusal) {
        let Some(target) = without(&dead) else {
            continue;
        };
        if let Some(again) = make_it(host, object, write, &target, contributors).await? {
            refusal = again;
            continue;
        }
        // One of them is dead, which says nothing of the others.
        for name in dead.clone() {
            let fewer = &dead - &Names::from([name]);
            if let Some(target) = without(&fewer).filter(|_| !fewer.is_empty())
                && make_it(host, object, write, &target, contributors)
                    .await?
                    .is_none()
            {
                dead = fewer;
            }
        }
        return Ok(dead);
    }
    Err(contributors.explain(write, refusal))
}

/// Sends `target` in place of what `refused` would have left. Gives AWS's refusal of a name in it.
async fn make_it(
    host: &impl Writer,
    object: &mut Object,
    refused: &FieldWrite<'_>,
    target: &Values,
    contributors: &Contributors,
) -> Result<Option<Error>> {
    let present = object.values.clone();
    let changes = refused.instead(&present, target);
    if changes.is_empty() {
        return Ok(None);
    }
    let mut write = FieldWrite {
        present: &present,
        changes: &changes,
        ..*refused
    };
    write.manner = contributors.manner(&write);
    match call(host, object, &write).await {
        Err(refusal) if refusal.is_for_a_name => Ok(Some(refusal)),
        outcome => outcome.map(|()| None),
    }
}
