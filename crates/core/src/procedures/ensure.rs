//! Carrying out requests: propose, write, and commit. On failure the proposal is dropped.

use std::collections::BTreeSet;

use super::ask::{Answered, decide};
use super::create::Creation;
use super::{Commit, DependencyChange, Writer, consent, converge, delete, reconcile, slow};
use crate::Time;
use crate::base::error::{Code, Error, Result};
use crate::base::warning::Warning;
use crate::model::address::Key;
use crate::model::object::Observation;
use crate::records::access::Caller;
use crate::records::event::{Event, EventAction};
use crate::records::proposal::{FINISH_WITHIN, Proposal};
use crate::records::record::{Phase, Record, Snapshot, Status};
use crate::records::request::{Job, Request};
use crate::records::settled::Whose;
use crate::rules::decide::check_request;
use crate::rules::{look, permission, respell, writes};

/// `unverified` is the warning of [`super::ensure_without_claim`], if it gave one.
pub async fn ensure(
    host: &impl Writer,
    job: &Job,
    unverified: Option<Warning>,
) -> Result<Answered> {
    let dependent = Some(&job.request.dependent);
    let mut snapshot = host.load(dependent).await?;
    // A dying object is never handed out: the deletion ends first, or is called off if it cannot.
    if snapshot.phase() == Some(Phase::Deleting) {
        permission::check_may_recreate(job)?;
        slow::unless_refused(slow::carry_on(host).await)?;
        let record = converge::look(host, host.load(None).await?).await?;
        if let Some(record) = record.filter(|it| it.phase == Phase::Deleting) {
            delete::remove_or_keep(host, &record).await?;
        }
        snapshot = host.load(dependent).await?;
    }

    let is_in_aws = job.kind.schema().is_in_aws();
    if !is_in_aws || snapshot.status().is_some_and(Status::is_usable) {
        let mut decision = decide(host, job, &snapshot).await?;
        if decision.only_joins() || !is_in_aws {
            consent::require(host, job, &snapshot, &decision, false).await?;
            decision.warnings.extend(unverified);
            let was_usable = snapshot.status().is_some_and(Status::is_usable);
            if let Some(object) = decision.described(job) {
                let (object, at) = (Some(object), snapshot.now);
                snapshot.set_observation(Observation { object, at });
            }
            let record = decision.committed(job, &snapshot, host.new_id());
            let mut answered = Answered { snapshot, decision };
            commit(host, &record, &mut [(job, &mut answered)], was_usable).await?;
            return Ok(answered);
        }
        // It should not wait its turn only to be refused.
        if (snapshot.record.as_ref()).is_some_and(|it| it.is_busy(job.kind.schema())) {
            consent::require(host, job, &snapshot, &decision, false).await?;
        }
    }
    if job.kind.schema().is_slow() {
        Box::pin(slow::await_turn(host, job)).await?;
        snapshot = host.load(dependent).await?;
    }
    carry_out(host, job, snapshot, None).await
}

/// With `resumed`, the request is one whose writer was killed or is away, and that lapses then. Nobody waits for its answer.
pub(super) async fn carry_out(
    host: &impl Writer,
    job: &Job,
    mut snapshot: Snapshot,
    resumed: Option<Time>,
) -> Result<Answered> {
    let proposal = Proposal::of([job], resumed.unwrap_or(snapshot.now + FINISH_WITHIN));
    let mut creation = Creation::default();
    let deciding = async {
        loop {
            let mut read = host.observe(&snapshot).await?;
            creation.recognize(host.kind(), &snapshot, &mut read);
            converge::note(host, &mut snapshot, read).await?;
            check_request(job.kind, &job.account, &job.request)?;
            let decision = decide(host, job, &snapshot).await?;
            consent::require(host, job, &snapshot, &decision, true).await?;
            if decision.creates() {
                (creation.advance(host, job, &mut snapshot, &decision, &proposal)).await?;
            } else if !(creation.await_ready(host, &mut snapshot, &decision, &proposal)).await? {
                return Ok(decision);
            }
        }
    };
    let (mut record, outcome) = match deciding.await {
        Ok(decision) => {
            let mut record = decision.begun(job, &snapshot, host.new_id());
            record.provenance.dead.extend(creation.dead);
            let proposed = decision.committed(job, &snapshot, record.id);
            let mut answered = Answered { snapshot, decision };
            let answers = &mut [(job, &mut answered)];
            match write(host, &mut record, proposed, proposal, answers).await {
                // If this fails the proposal stays, and the next ensure or the reconciler commits.
                Ok(done) => {
                    let was_usable = record.status().is_usable();
                    return commit(host, &done, answers, was_usable)
                        .await
                        .map(|()| answered);
                }
                Err(error) => (record, error),
            }
        }
        Err(error) => match snapshot.record {
            Some(record) if creation.has_begun() || resumed.is_some() => (record, error),
            _ => return Err(error),
        },
    };
    // If one of these fails the proposal stays, and the first error says more.
    let _ = if outcome.is_transient() && (resumed.is_some() || job.kind.schema().is_slow()) {
        host.commit(Commit::of(&record)).await
    } else if resumed.is_some() {
        drop_resumed(host, &mut record, &outcome).await
    } else {
        let event = refusal(&job.caller, &job.request, &outcome, false);
        drop_proposal(host, &mut record, &outcome, event).await
    };
    Err(outcome)
}

/// Answers those of `jobs` that can be one proposal. The others, and all of them if this fails, are as if
/// they had not been tried, and must each be ensured alone.
pub async fn ensure_together(host: &impl Writer, jobs: &[Job]) -> Result<Vec<Option<Answered>>> {
    let (schema, snapshot) = (host.kind().schema(), host.load(None).await?);
    let lapses_at = snapshot.now + FINISH_WITHIN;
    let mut answers: Vec<Option<Answered>> = jobs.iter().map(|_| None).collect();
    let record = match snapshot.status().is_some_and(Status::is_usable) {
        true => converge::look(host, snapshot).await?,
        false => None,
    };
    let Some(mut record) = record else {
        return Ok(answers);
    };
    let (mut proposed, mut dependents) = (record.clone(), BTreeSet::new());
    for (job, answer) in jobs.iter().zip(&mut answers) {
        // A second request of one dependent must see what the first has committed.
        if dependents.insert(job.request.dependent.to_string()) {
            *answer = decide_after(host, job, &proposed).await;
        }
        if let Some(Answered { snapshot, decision }) = answer {
            proposed = look::as_if_written(
                schema,
                decision.committed(job, snapshot, record.id),
                &decision.changes,
            );
        }
    }
    let accepted = jobs.iter().zip(&mut answers);
    let mut accepted: Vec<_> = accepted
        .filter_map(|(job, it)| Some((job, it.as_mut()?)))
        .collect();
    if !accepted.is_empty() {
        let proposal = Proposal::of(accepted.iter().map(|(job, _)| *job), lapses_at);
        match write(host, &mut record, proposed, proposal, &mut accepted).await {
            Ok(done) => commit(host, &done, &mut accepted, true).await?,
            Err(error) => {
                let _ = drop_proposal(host, &mut record, &error, None).await;
                return Err(error);
            }
        }
    }
    Ok(answers)
}

/// Decides as if `record` were committed. A refusal could rest on a request before this one, which may
/// yet fail, so it is left to be found again. What changes whose the object is goes alone.
async fn decide_after(host: &impl Writer, job: &Job, record: &Record) -> Option<Answered> {
    let mut snapshot = host.load(Some(&job.request.dependent)).await.ok()?;
    snapshot.record = Some(record.clone());
    let decision = decide(host, job, &snapshot).await.ok();
    let decision = decision.filter(|it| it.whose == Some(Whose::Known) && !it.takes_over)?;
    consent::require(host, job, &snapshot, &decision, true)
        .await
        .ok()?;
    Some(Answered { snapshot, decision })
}

/// Makes the changes of `answers`. Gives `proposed` as they leave it, which is ready to commit.
async fn write(
    host: &impl Writer,
    record: &mut Record,
    mut proposed: Record,
    proposal: Proposal,
    answers: &mut [(&Job, &mut Answered)],
) -> Result<Record> {
    let (schema, mut asked) = (host.kind().schema(), Vec::new());
    for (_, Answered { decision, .. }) in answers.iter().rev() {
        writes::add_others(schema, &mut asked, decision.changes.clone());
    }
    if !asked.is_empty() {
        // Waiting for a new principal holds up all the others, so only a request that goes alone may.
        let own = match &*answers {
            [(job, _)] => job.request.declaration.as_ref(),
            _ => None,
        };
        record.proposal = Some(proposal);
        converge::try_out(host, record, &proposed, &asked, own).await?;
        proposed.proposal = None;
    }
    proposed.observation = record.observation.clone();
    proposed.journal = record.journal.clone();
    proposed.journal.confirm(schema, &asked);
    proposed.provenance.dead = record.provenance.dead.clone();
    look::tidy(schema, &mut proposed);
    let mut respelled = None;
    if let Some(sent) = proposed
        .object()
        .filter(|_| !asked.is_empty() && proposed.journal.is_idle())
    {
        let is_asked = |key: &Key| asked.iter().any(|it| schema.key(&it.field) == *key);
        let unread = sent.values.only(|key| !is_asked(key));
        if let Some(shown) = host.read_written(sent, &unread).await {
            let read = (shown, host.now().await?);
            respelled = respell::note(schema, record, &mut proposed, &asked, read);
        }
    }
    for (job, answered) in answers {
        answered.decision.note_dead(job, &proposed.provenance.dead);
        let has_written = !answered.decision.changes.is_empty();
        (answered.decision.warnings).extend(respelled.clone().filter(|_| has_written));
    }
    Ok(proposed)
}

/// The record, the dependencies and the events, in one transaction.
async fn commit(
    host: &impl Writer,
    record: &Record,
    answers: &mut [(&Job, &mut Answered)],
    was_usable: bool,
) -> Result<()> {
    let mut commit = Commit::of(record);
    commit.announces = record.status().is_usable() && !was_usable;
    for (job, Answered { snapshot, decision }) in answers {
        let dependency = match decision.dependency.clone() {
            dependency if decision.displaces_declarer => DependencyChange::Displace(dependency),
            dependency => DependencyChange::Put(dependency),
        };
        commit
            .dependencies
            .push((&job.request.dependent, dependency));
        commit.events.extend(decision.event(job, record));
        snapshot.record = Some(record.clone());
    }
    host.commit(commit).await
}

/// Leaves the earlier declarations in force. After a refusal, AWS is there to take the writes back at once.
async fn drop_proposal(
    host: &impl Writer,
    record: &mut Record,
    error: &Error,
    event: Option<Event>,
) -> Result<()> {
    end_in_failure(host, record, error);
    host.commit(Commit::of(record).with(event)).await?;
    match error.is_transient() {
        true => Ok(()),
        false => reconcile::take_back(host, record.clone()).await,
    }
}

/// The same for requests whose callers are not there to hear `error`. The reconciler takes their writes back.
pub(super) async fn drop_resumed(
    host: &impl Writer,
    record: &mut Record,
    error: &Error,
) -> Result<()> {
    let (mut events, now) = (Vec::new(), host.now().await?);
    let waiting = record.proposal.clone().filter(|it| !it.has_failed);
    for sent in waiting.iter().flat_map(|it| &it.requests) {
        events.extend(refusal(&sent.caller, &sent.request, error, true));
        // Any other refusal is found again at no cost.
        if error.code == Code::CloudRefused && host.kind().schema().is_slow() {
            record.journal.keep_refusal(&sent.request, error, now);
        }
    }
    end_in_failure(host, record, error);
    host.commit(Commit::of(record).with(events)).await
}

/// A half-made object is kept for the next try if AWS was down, or if it took long to make and is sound.
fn end_in_failure(host: &impl Writer, record: &mut Record, error: &Error) {
    let is_dear = host.kind().schema().is_slow() && record.object().is_some_and(|it| !it.not_ready);
    let keeps_half = record.phase == Phase::Creating && (error.is_transient() || is_dear);
    match &mut record.proposal {
        Some(proposal) if keeps_half => proposal.has_failed = true,
        proposal => *proposal = None,
    }
}

fn refusal(caller: &Caller, request: &Request, error: &Error, is_resumed: bool) -> Option<Event> {
    // Other refusals may name consumers that a reader of this event must not see.
    let why = match error.code {
        Code::CloudRefused => &error.detail,
        code if is_resumed => <&str>::from(code),
        _ => return None,
    };
    let (dependent, identity) = (&request.dependent, &request.identity);
    let summary = format!("{dependent} could not write {identity}: {why}");
    Some(Event::new(EventAction::Refused, caller, summary).about(dependent))
}
