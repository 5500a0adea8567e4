//! One call that changes an object: the journal first, then AWS, and then its answer.

use super::{Commit, Writer, slow};
use crate::base::error::{Code, Error, Result};
use crate::model::change::Change;
use crate::model::documents;
use crate::model::object::Object;
use crate::model::schema::Field;
use crate::model::spec::Declaration;
use crate::policy::principals::Names;
use crate::records::journal::Work;
use crate::records::record::Record;
use crate::rules::dead::Contributors;
use crate::rules::target;
use crate::rules::writes::{FieldWrite, NameCheck};

/// Keeps `record` equal to what is believed of the cloud. `own` is what the request declares, if there is one.
pub(super) async fn call(
    host: &impl Writer,
    record: &mut Record,
    changes: &[Change],
    own: Option<&Declaration>,
) -> Result<()> {
    let (schema, object) = (host.kind().schema(), object_of(record)?);
    let is_done = |change: &Change| {
        change.shows_in(schema, &object.values)
            && !record
                .journal
                .is_unknown(&object, &schema.key(&change.field))
    };
    if changes.iter().all(is_done) {
        return Ok(());
    }
    let (mut contributors, recent) = (
        Contributors::of(schema, record, own),
        record.journal.keys(&object),
    );
    let mut write = FieldWrite {
        schema,
        present: &object.values,
        changes,
        recent: &recent,
        name_check: NameCheck::Wait,
        token: None,
    };
    write.name_check = contributors.name_check(&write);
    let dead = match attempt(host, record, &write).await {
        Ok(()) => Names::new(),
        Err(refusal) if refusal.is_for_a_name => {
            let trying = without_the_dead(host, record, &write, &contributors, &refusal);
            let dead = Box::pin(trying).await?;
            dead.ok_or_else(|| contributors.explain(&write, refusal))?
        }
        Err(error) => return Err(error),
    };
    let written = object_of(record)?.values;
    contributors.note_written(&write, &written, dead);
    record.provenance.dead = contributors.dead;
    if documents::is_gone(schema, &written) {
        record.set_object(None);
    }
    Ok(())
}

fn object_of(record: &Record) -> Result<Object> {
    let gone = || Code::Unavailable.because(format!("{} has just gone.", record.identity));
    record.object().cloned().ok_or_else(gone)
}

async fn attempt(host: &impl Writer, record: &mut Record, write: &FieldWrite<'_>) -> Result<()> {
    let (schema, object, unsent) = (write.schema, object_of(record)?, record.journal.clone());
    let (in_force, first) = (target::in_force(schema, record), &write.changes[0].field);
    (record.journal).send(schema, &object, write.changes, &in_force, host.now().await?);
    if let Err(error) = host.commit(Commit::of(record)).await {
        record.journal = unsent;
        return Err(error);
    }

    let unanswered = host.unanswered();
    let outcome = host.write(&object, write).await;
    let was_repeated = host.unanswered() > unanswered;
    let takes_steps = schema.has(first, Field::takes_steps);
    if let Err(error) = &outcome
        && takes_steps
        && (error.code == Code::InProgress || !error.is_transient())
    {
        if !was_repeated {
            record.journal.answered();
        }
        if !error.is_transient() {
            record.journal.give_up(schema, write.changes);
        }
        return slow::note(host, record, Work::Write(write.changes.to_vec()), outcome).await;
    }
    if let Some(refusal) = outcome.err() {
        // When a reply is lost, the next attempt may be refused for what the first one did.
        let may_be_done = !refusal.is_transient()
            && !refusal.is_for_a_name
            && (was_repeated || unsent.may_have_landed(schema, &schema.key(first)));
        if !(may_be_done && shows(host, &object, write).await) {
            let is_swap = schema.has(first, |field| field.is_swapped());
            if !refusal.is_transient() && !was_repeated && !is_swap {
                record.journal = unsent;
            }
            return Err(refusal);
        }
    }
    (record.journal).acknowledge(schema, was_repeated, host.now().await?);
    record.set_object(Some(Object {
        values: write.result(),
        ..object
    }));
    Ok(())
}

async fn shows(host: &impl Writer, object: &Object, write: &FieldWrite<'_>) -> bool {
    let Ok(Some(now)) = host.read_back(object).await else {
        return false;
    };
    (write.changes.iter()).all(|it| it.shows_in(write.schema, &now.values))
}

/// Writes a document that AWS has refused for what an earlier entry names. Gives what is dead, if that was the cause.
async fn without_the_dead(
    host: &impl Writer,
    record: &mut Record,
    refused: &FieldWrite<'_>,
    contributors: &Contributors,
    refusal: &Error,
) -> Result<Option<Names>> {
    if let Some(dead) = contributors.to_write_past(refused, refusal) {
        let unchecked = FieldWrite {
            name_check: NameCheck::Skip,
            ..*refused
        };
        return attempt(host, record, &unchecked).await.map(|()| Some(dead));
    }
    for mut dead in contributors.to_leave_out(refused, refusal) {
        if !is_taken_without(host, record, refused, contributors, &dead).await? {
            continue;
        }
        // One of them is dead, which says nothing of the others.
        for name in dead.clone() {
            let fewer = &dead - &Names::from([name]);
            if !fewer.is_empty()
                && is_taken_without(host, record, refused, contributors, &fewer).await?
            {
                dead = fewer;
            }
        }
        return Ok(Some(dead));
    }
    Ok(None)
}

/// Sends what `refused` would have left, but for `names`. False if AWS still refuses a name in it.
async fn is_taken_without(
    host: &impl Writer,
    record: &mut Record,
    refused: &FieldWrite<'_>,
    contributors: &Contributors,
    names: &Names,
) -> Result<bool> {
    let present = object_of(record)?.values;
    let target = contributors.leaving_out(refused.schema, &refused.result(), names);
    let changes = refused.instead(&present, &target);
    let mut write = FieldWrite {
        present: &present,
        changes: &changes,
        ..*refused
    };
    write.name_check = contributors.name_check(&write);
    match attempt(host, record, &write).await {
        Err(refusal) if refusal.is_for_a_name => Ok(false),
        outcome => outcome.map(|()| true),
    }
}
