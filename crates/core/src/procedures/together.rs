//! Carrying out several requests with one write, as each would replace the same document.

use std::collections::BTreeSet;

use super::{Answered, Commit, DependencyChange, Writer, ask, cloud};
use crate::base::error::Result;
use crate::rules::dead::Contributors;
use crate::rules::together::Batch;
use crate::rules::watch;

use crate::records::request::Job;

/// Answers those of `jobs` that can go together. The others, and all of them if this fails, are as if
/// they had not been tried, and must each be ensured alone.
pub async fn ensure_together(host: &impl Writer, jobs: &[Job]) -> Result<Vec<Option<Answered>>> {
    let schema = host.kind().schema();
    let snapshot = host.load(None).await?;
    let record = match Batch::may_start(snapshot.record.as_ref()) {
        true => cloud::observed(host, snapshot).await?,
        false => None,
    };
    let Some(mut batch) = record.and_then(|record| Batch::on(schema, record)) else {
        return Ok(jobs.iter().map(|_| None).collect());
    };

    let mut answers = Vec::new();
    let mut dependents = BTreeSet::new();
    for job in jobs {
        // A second request of one dependent must see what the first has committed.
        let is_first = dependents.insert(job.request.dependent.to_string());
        answers.push(if is_first {
            add(host, &mut batch, job).await
        } else {
            None
        });
    }
    if answers.iter().all(Option::is_none) {
        return Ok(answers);
    }

    let changes = batch.changes(host.kind(), host.account());
    let mut record = batch.record.clone();
    if let Some(mut object) = batch
        .before
        .object()
        .cloned()
        .filter(|_| !changes.is_empty())
    {
        host.commit(Commit::of(&batch.intended(&changes, host.now().await?)))
            .await?;
        let mut contributors = Contributors::of(schema, &batch.before, None);
        cloud::write(host, &mut object, &changes, &mut contributors).await?;
        watch::set_written(schema, &mut record, object.values);
        record.written_at = Some(host.now().await?);
        for (job, answered) in jobs
            .iter()
            .zip(&mut answers)
            .filter_map(|(job, answer)| Some((job, answer.as_mut()?)))
        {
            answered.decision.note_dead(job, &contributors.dead);
            record.owners.dead = answered.decision.owners.dead.clone();
        }
    }

    let mut commit = Commit::of(&record);
    for (job, Answered { decision, .. }) in jobs
        .iter()
        .zip(&answers)
        .filter_map(|(job, answer)| Some((job, answer.as_ref()?)))
    {
        commit.dependencies.push((
            &job.request.dependent,
            DependencyChange::Put(decision.dependency.clone()),
        ));
        commit.events.extend(decision.event(job, &record));
    }
    host.commit(commit).await?;
    answers
        .iter_mut()
        .flatten()
        .for_each(|answered| answered.snapshot.record = Some(record.clone()));
    Ok(answers)
}

/// Decides as if the requests before it had been carried out. A refusal could rest on one of those,
/// which may yet fail, so it is left to be found again.
async fn add(host: &impl Writer, batch: &mut Batch, job: &Job) -> Option<Answered> {
    let mut snapshot = host.load(Some(&job.request.dependent)).await.ok()?;
    snapshot.record = Some(batch.record.clone());
    let decision = ask::decide(host, job, &snapshot)
        .await
        .ok()
        .filter(Batch::may_hold)?;
    host.authorize(job, &snapshot, &decision, true).await.ok()?;
    batch.add(job, &snapshot, &decision);
    Some(Answered { snapshot, decision })
}
