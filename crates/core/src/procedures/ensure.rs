//! Carrying out a request: the intent, then calls that can each be repeated, then the commit.

use super::ask::{Answered, decide};
use super::{Commit, DependencyChange, Writer, cloud, delete, undo};
use crate::base::error::{Code, Error, Result};
use crate::base::warning::Warning;
use crate::model::object::{MARKER_TAG, Observation};
use crate::records::event::{Event, EventAction};
use crate::records::intent;
use crate::records::intent::{Next, Stage, WriteEvent};
use crate::records::record::{Phase, Record, Snapshot, Status};
use crate::records::request::Job;
use crate::rules::dead::{Contributors, Names};
use crate::rules::ensure;
use crate::rules::ensure::Decision;
use crate::rules::watch;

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
        ensure::check_may_recreate(job)?;
        if let Some(record) = cloud::observed(host, snapshot).await? {
            delete::remove_or_keep(host, &record).await?;
        }
        snapshot = host.load(dependent).await?;
    }

    let is_in_aws = job.kind.schema().is_in_aws();
    let is_known = snapshot.record.as_ref().is_some_and(|record| {
        watch::is_enough_to_join(job.kind.schema(), record, unverified.is_some())
    });
    if is_known || !is_in_aws {
        let mut decision = decide(host, job, &snapshot).await?;
        if decision.only_joins() || !is_in_aws {
            host.authorize(job, &snapshot, &decision, false).await?;
            decision.warnings.extend(unverified);
            return commit(host, job, snapshot, decision).await;
        }
    }
    Attempt::new(host, job, snapshot, false).run().await
}

/// Runs an interrupted request again. Nobody waits for its answer.
pub(super) async fn resume(host: &impl Writer, job: &Job) -> Result<()> {
    let snapshot = host.load(Some(&job.request.dependent)).await?;
    Attempt::new(host, job, snapshot, true)
        .run()
        .await
        .map(drop)
}

/// The record, the dependency and the event, in one transaction.
async fn commit(
    host: &impl Writer,
    job: &Job,
    mut snapshot: Snapshot,
    decision: Decision,
) -> Result<Answered> {
    let was_usable = snapshot.status().is_some_and(Status::is_usable);
    if let Some(object) = decision.described(job) {
        snapshot.set_observation(Observation {
            object: Some(object),
            at: snapshot.now,
        });
    }
    let record = decision.committed(job, &snapshot, host.new_id());
    let dependency = match decision.dependency.clone() {
        dependency if decision.displaces_declarer => DependencyChange::Displace(dependency),
        dependency => DependencyChange::Put(dependency),
    };
    host.commit(Commit {
        dependencies: vec![(&job.request.dependent, dependency)],
        announces: record.status().is_usable() && !was_usable,
        ..Commit::of(&record).with(decision.event(job, &record))
    })
    .await?;
    snapshot.record = Some(record);
    Ok(Answered { snapshot, decision })
}

/// What the attempt knows of the create that it has sent.
#[derive(Clone, Copy, PartialEq)]
enum Create {
    NotSent,
    /// No answer, or "it exists" with no look since.
    Unknown,
    NotMade,
    Made,
}

struct Attempt<'a, H> {
    host: &'a H,
    job: &'a Job,
    /// The records as last committed, with the object as the attempt has left it.
    snapshot: Snapshot,
    is_resumed: bool,
    /// Whether the intent on record is this request's.
    has_intent: bool,
    /// Whether an earlier write may still show.
    is_unsettled: bool,
    /// Whether the object in `snapshot` was observed by this attempt.
    has_observed: bool,
    create: Create,
    refused_in_create: Names,
}

impl<'a, H: Writer> Attempt<'a, H> {
    fn new(host: &'a H, job: &'a Job, snapshot: Snapshot, is_resumed: bool) -> Self {
        let is_unsettled = snapshot.record.as_ref().is_some_and(|record| {
            record.intent.is_some() && !watch::is_settled(record, snapshot.now)
        });
        Self {
            host,
            job,
            snapshot,
            is_resumed,
            has_intent: is_resumed,
            is_unsettled,
            has_observed: false,
            create: Create::NotSent,
            refused_in_create: Names::new(),
        }
    }

    async fn run(mut self) -> Result<Answered> {
        match self.write().await {
            // If this fails the intent stays, and the next ensure or the reconciler commits.
            Ok(decision) => commit(self.host, self.job, self.snapshot, decision).await,
            Err(error) => {
                // If this fails the intent stays too, and the first error says more.
                let _ = self.recover(&error).await;
                Err(error)
            }
        }
    }

    async fn write(&mut self) -> Result<Decision> {
        let (host, job) = (self.host, self.job);
        let mut obstacle = None;
        loop {
            self.observe().await?;
            ensure::check_request(job.kind, &job.account, &job.request)?;
            let mut decision = decide(host, job, &self.snapshot).await?;
            host.authorize(job, &self.snapshot, &decision, true).await?;
            if !decision.creates() {
                self.change(&mut decision).await?;
                return Ok(decision);
            }
            // AWS has said that the object exists, but does not show it yet.
            if let Some(obstacle) = obstacle.clone() {
                if !host.pause().await {
                    return Err(obstacle);
                }
                if self.create == Create::Made {
                    continue;
                }
            }
            obstacle = Some(self.create(&decision).await?);
        }
    }

    async fn observe(&mut self) -> Result<()> {
        let mut observation = self.host.observe(&self.snapshot).await?;
        let record = self.snapshot.record.as_ref();
        match (self.create, observation.object.as_mut().zip(record)) {
            // Tags can show later than the object.
            (Create::Made, Some((object, record))) => {
                if object.marker.is_none()
                    && !self.job.kind.has_unique_id()
                    && self.job.kind.schema().has_tags()
                {
                    object.unique_id = record.id.to_string();
                }
                object.marker = object.marker.or(Some(record.id))
            }
            (Create::Unknown, _) => self.create = Create::NotMade,
            _ => {}
        }
        cloud::note(self.host, &mut self.snapshot, observation).await?;
        self.has_observed = true;
        Ok(())
    }

    async fn intend(&mut self, decision: &Decision) -> Result<Record> {
        let record = decision.intended(
            self.job,
            &self.snapshot,
            self.host.new_id(),
            self.has_intent,
        );
        self.host.commit(Commit::of(&record)).await?;
        self.has_intent = true;
        Ok(self.snapshot.record.insert(record).clone())
    }

    /// Gives what to say should the object never show.
    async fn create(&mut self, decision: &Decision) -> Result<Error> {
        let schema = self.job.kind.schema();
        let record = self.intend(decision).await?;
        let mut values = decision.result.clone();
        values.set_part(schema, "tags", MARKER_TAG, record.id.to_string());
        let mut contributors = Contributors::of(schema, &record, None);
        let mut outcome = self.host.create(&record.identity.name, &values).await;
        while let Some(left) = outcome
            .as_ref()
            .err()
            .and_then(|refusal| contributors.without_named(schema, &values, refusal))
        {
            values = left;
            outcome = self.host.create(&record.identity.name, &values).await;
        }
        self.refused_in_create = contributors.dead;
        self.create = match &outcome {
            Ok(None) => Create::Made,
            Err(error) if !error.is_transient() => Create::NotMade,
            _ => Create::Unknown,
        };
        match outcome? {
            None => Ok(Code::Unavailable.because(format!(
                "AWS has made {}, but does not show it yet.",
                record.identity
            ))),
            Some(taken) if schema.has_tags() => Ok(taken),
            // With no tag to tell by, the intent would lay claim to a stranger's object.
            Some(taken) => {
                self.snapshot.record = undo::undo(self.host, &record, true, None).await?;
                self.has_intent = false;
                Ok(taken)
            }
        }
    }

    async fn change(&mut self, decision: &mut Decision) -> Result<()> {
        let Some(mut object) = self
            .snapshot
            .object()
            .cloned()
            .filter(|_| decision.writes())
        else {
            return Ok(());
        };
        let mut record = self.intend(decision).await?;
        let schema = self.job.kind.schema();
        let mut contributors =
            Contributors::of(schema, &record, self.job.request.declaration.as_ref());
        contributors.dead.append(&mut self.refused_in_create);
        let outcome =
            cloud::write(self.host, &mut object, &decision.changes, &mut contributors).await;
        decision.note_dead(self.job, &contributors.dead);
        watch::set_written(schema, &mut record, object.values);
        let record = self.snapshot.record.insert(record);
        outcome?;
        record.written_at = Some(self.host.now().await?);
        Ok(())
    }

    /// Leaves the earlier declarations in force, and nothing that would be retried for ever.
    async fn recover(&self, error: &Error) -> Result<()> {
        let Some(record) = self.snapshot.record.as_ref().filter(|_| self.has_intent) else {
            return Ok(());
        };
        let event = if !error.is_transient() {
            WriteEvent::Refused
        } else if self.create == Create::Unknown && !self.job.kind.schema().has_tags() {
            WriteEvent::OutageInUntaggedCreate
        } else if self.is_resumed {
            WriteEvent::OutageOnResume
        } else {
            WriteEvent::Outage
        };
        let refusal = (error.code == Code::CloudRefused
            || (self.is_resumed && !error.is_transient()))
        .then(|| {
            let request = &self.job.request;
            // Other refusals may name consumers that a reader of this event must not see.
            let why = if error.code == Code::CloudRefused {
                &error.detail
            } else {
                <&str>::from(error.code)
            };
            let summary = format!(
                "{} could not write {}: {why}",
                request.dependent, request.identity
            );
            Event::new(EventAction::Refused, &self.job.caller, summary).about(&request.dependent)
        });
        let has_unseen_object = record.object().is_none()
            && match self.create {
                Create::Made => true,
                Create::Unknown => event == WriteEvent::Refused,
                Create::NotSent => self.is_resumed,
                Create::NotMade => false,
            };
        match intent::next(Stage::Running, event) {
            // The reconciler undoes it, once it has seen how far it got.
            Next::Undo if has_unseen_object || !self.has_observed => {
                undo::mark(self.host, record, Stage::Abandoned, refusal).await
            }
            Next::Undo => undo::undo(self.host, record, !self.is_unsettled, refusal)
                .await
                .map(drop),
            Next::Become(stage) => undo::mark(self.host, record, stage, None).await,
            Next::Stay | Next::Finish => Ok(()),
        }
    }
}
