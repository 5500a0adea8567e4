//! What the procedures ask for, answered from a [`World`], with one thing going wrong on the way.

use std::cell::RefCell;
use std::sync::Arc;
use std::time::Duration;

use uuid::Uuid;

use super::cloud::Packet;
use super::{ACCOUNT, GRACE, World};
use crate::Time;
use crate::base::error::{Code, Error, Result};
use crate::base::warning::{Warning, WarningCode};
use crate::model::account::Account;
use crate::model::change::Change;
use crate::model::identity::Dependent;
use crate::model::kind::{CloudUser, Kind};
use crate::model::object::{MARKER_TAG, Object, Observation};
use crate::model::schema::Field;
use crate::model::values::Values;
use crate::procedures::{Commit, DependencyChange, Reader, Writer};
use crate::records::access::Caller;
use crate::records::approval::{Approval, ApprovalStatus, Need};
use crate::records::event::Event;
use crate::records::record::{Phase, Record, Snapshot};
use crate::records::request::Job;
use crate::rules::consent::Question;
use crate::rules::decision::{Action, Decision};
use crate::rules::look;
use crate::rules::merge::Conflict;
use crate::rules::writes::{FieldWrite, NameCheck};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Call {
    Read,
    Create,
    Write,
    Delete,
    Commit,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// The process dies just before the call.
    Kill,
    /// AWS is down from this call on. For a commit, Postgres fails that once.
    Outage,
    /// The call takes effect, and AWS is down from then on.
    LostReply,
    /// AWS refuses this call for good.
    Refusal,
    /// This read does not show the object, and later ones do.
    Lag,
    /// This read shows the object as it was before the last write, if that is within the lag.
    Stale,
    /// The same before all writes within the lag.
    Staler,
    /// This write gets no answer and AWS is down from then on, but it may yet [land](World::land).
    Late,
    /// The same, but it is repeated with success.
    Repeated,
}

/// What a procedure did.
#[derive(Debug, Default)]
pub struct Trace {
    pub calls: Vec<Call>,
    pub writes: Vec<Change>,
    /// How many of the first writes were part of a deletion.
    pub writes_of_deletion: usize,
    /// Of each write that was sent.
    pub name_checks: Vec<NameCheck>,
    pub events: Vec<Event>,
    pub creates: bool,
    pub deletes: bool,
    pub announces: bool,
    pub works_apart: bool,
    is_dead: bool,
    is_aws_down: bool,
    pauses: usize,
    unanswered: usize,
}

pub(super) struct Host<'a> {
    world: RefCell<&'a mut World>,
    /// With the numbers of the calls that they strike.
    faults: &'a [(usize, Fault)],
    pub trace: RefCell<Trace>,
}

fn unavailable() -> Error {
    Code::Unavailable.because("No answer.")
}

impl<'a> Host<'a> {
    pub fn new(world: &'a mut World, faults: &'a [(usize, Fault)]) -> Self {
        Self {
            world: RefCell::new(world),
            faults,
            trace: RefCell::default(),
        }
    }

    fn call<T>(
        &self,
        call: Call,
        effect: impl FnOnce(&mut World, &mut Trace, Option<Fault>) -> Result<T>,
    ) -> Result<T> {
        let trace = &mut *self.trace.borrow_mut();
        let fault = self
            .faults
            .iter()
            .find(|(number, _)| *number == trace.calls.len())
            .map(|(_, fault)| *fault);
        trace.calls.push(call);
        trace.is_dead |= fault == Some(Fault::Kill);
        let is_cloud = call != Call::Commit;
        trace.is_aws_down |= is_cloud && fault == Some(Fault::Outage);
        if trace.is_dead || fault == Some(Fault::Outage) || (is_cloud && trace.is_aws_down) {
            return Err(unavailable());
        }
        if fault == Some(Fault::Refusal) {
            return Err(Code::CloudRefused.because("AWS refused."));
        }
        let outcome = effect(&mut self.world.borrow_mut(), trace, fault);
        let is_lost = matches!(fault, Some(Fault::LostReply | Fault::Late));
        trace.is_aws_down |= is_lost;
        if is_lost { Err(unavailable()) } else { outcome }
    }

    fn read(&self) -> Result<Observation> {
        self.call(Call::Read, |world, _, fault| {
            Ok(Observation {
                object: match fault {
                    Some(Fault::Lag) => None,
                    // The service knows a read of a deleted object by the row that stays, which is not kept here.
                    Some(Fault::Stale | Fault::Staler) if world.cloud.is_some() => {
                        let past = if fault == Some(Fault::Stale) {
                            world.past.last()
                        } else {
                            world.past.first()
                        };
                        past.map(|(_, object)| object.clone())
                            .or(world.cloud.clone())
                    }
                    _ => world.cloud.clone(),
                },
                at: world.now,
            })
        })
    }

    /// An observation without the claim, as plans and the search for drift make it.
    pub fn check(&self) -> Result<()> {
        let outcome = self.read();
        let mut world = self.world.borrow_mut();
        match (&outcome, &world.record) {
            (_, Some(record)) if record.phase == Phase::Deleting => {}
            (Ok(observation), None) => world.unregistered = Some(observation.clone()),
            (Ok(observation), Some(record)) => {
                let (record, events) = look::observed(world.kind.0, record, observation.clone());
                world.save(record);
                self.trace.borrow_mut().events.extend(events);
            }
            (Err(error), Some(record)) => {
                if let Some(record) = look::unobserved(record, error, true, world.now) {
                    world.save(record);
                }
            }
            (Err(_), None) => {}
        }
        outcome.map(drop)
    }
}

impl Reader for Host<'_> {
    fn kind(&self) -> &'static dyn Kind {
        self.world.borrow().kind.0
    }

    async fn load(&self, dependent: Option<&Dependent>) -> Result<Snapshot> {
        Ok(self.world.borrow().snapshot(dependent))
    }

    async fn deletions_paused(&self) -> Result<bool> {
        Ok(self.world.borrow().deletions_paused)
    }

    async fn apart<T>(&self, work: impl FnOnce() -> T) -> T {
        self.trace.borrow_mut().works_apart = true;
        work()
    }

    async fn refresh(
        &self,
        dependent: &Dependent,
        stale: Snapshot,
        _: bool,
    ) -> Result<(Snapshot, Option<Warning>)> {
        match self.check() {
            Ok(()) => Ok((self.load(Some(dependent)).await?, None)),
            Err(error) if stale.record.is_some() => {
                Ok((stale, Some(WarningCode::Unverified.saying(error.detail))))
            }
            Err(error) => Err(error),
        }
    }

    async fn authorize(&self, job: &Job, _: &Snapshot, decision: &Decision, _: bool) -> Result<()> {
        if decision.action == Action::None {
            Ok(())
        } else {
            decision.check_permission(job)
        }
    }

    /// A managed policy or a role is what its name says.
    async fn inquire(
        &self,
        _: &Job,
        _: &Snapshot,
        question: &Question,
        _: bool,
    ) -> Result<Option<String>> {
        let is_so = match question {
            Question::Denies(arn) => arn.contains("Deny"),
            Question::HavePower(arns) => arns.concat().contains("Power"),
            Question::RoleHasPower(name) => name.contains("Power"),
            Question::RoleIsAnothers(name) => name.contains("Anothers"),
            Question::HasUnboundedUser => self.world.borrow().is_used_in_aws,
        };
        Ok(is_so.then(String::new))
    }

    async fn approvals(&self, job: &Job) -> Result<Vec<Approval>> {
        let mut all = self.world.borrow().approvals.clone();
        all.retain(|it| it.dependent.consumer == job.request.dependent.consumer);
        Ok(all)
    }

    async fn ask(
        &self,
        job: &Job,
        snapshot: &Snapshot,
        decision: &Decision,
        needs: Vec<Need>,
    ) -> Result<Approval> {
        let new = Approval::asking(Uuid::nil(), job, snapshot, decision, needs);
        let approvals = &mut self.world.borrow_mut().approvals;
        let is_open = |it: &mut Approval| {
            it.dependent == new.dependent && it.status != ApprovalStatus::Approved
        };
        let open = approvals.extract_if(.., is_open).last();
        approvals.push(open.filter(|it| it.stands_for(&new)).unwrap_or(new));
        Ok(approvals.last().unwrap().clone())
    }

    async fn owner_contacts(&self, _: &Record) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    async fn explain(&self, _: &Job, _: &Snapshot, conflict: Conflict) -> Error {
        match conflict {
            Conflict::Clash(it) => Code::SpecConflict.because(format!(
                "{} and {}: {}",
                it.address, it.other.address, it.why
            )),
            Conflict::Oversize(it) => {
                let shares = it
                    .shares
                    .iter()
                    .map(|share| format!(" {}={}", share.address, share.size));
                Error {
                    detail: it.error.detail.clone() + &shares.collect::<String>(),
                    ..it.error
                }
            }
            Conflict::OtherDeclarer => Code::SpecConflict.because("Another declarer."),
            Conflict::Disagreement(it) => Code::SpecConflict.because(format!(
                "{} others at version {}; {} would win.",
                it.declarers,
                it.rank.version(),
                it.winning_version
                    .map_or("none".into(), |it| it.to_string())
            )),
        }
    }
}

impl Writer for Host<'_> {
    fn account(&self) -> &Arc<Account> {
        &ACCOUNT
    }

    fn new_id(&self) -> Uuid {
        self.world.borrow().unused_record_id()
    }

    fn grace(&self) -> Option<Duration> {
        Some(GRACE)
    }

    async fn now(&self) -> Result<Time> {
        Ok(self.world.borrow().now)
    }

    async fn commit(&self, commit: Commit<'_>) -> Result<()> {
        self.call(Call::Commit, |world, trace, _| {
            if commit.unless_referenced && world.is_referenced {
                return Err(Code::InUse.because("Referenced."));
            }
            for (dependent, change) in commit.dependencies {
                world.change_dependency(dependent, change);
            }
            world.save(commit.record.clone());
            trace.events.extend(commit.events);
            trace.announces |= commit.announces;
            Ok(())
        })
    }

    async fn discard(&self, record: &Record) -> Result<()> {
        self.commit(Commit::of(&Record {
            phase: Phase::Deleted,
            ..record.clone()
        }))
        .await
    }

    async fn is_revoked(&self, caller: &Caller) -> Result<bool> {
        Ok(self.world.borrow().revoked.contains(&caller.name))
    }

    async fn is_referenced(&self) -> Result<bool> {
        Ok(self.world.borrow().is_referenced)
    }

    async fn in_use(&self, _: &Caller, _: &Record, _: Option<&Dependent>) -> Error {
        Code::InUse.because("It has dependents.")
    }

    async fn check_alias(&self, _: &Object) -> Result<()> {
        Ok(())
    }

    async fn observe(&self, _: &Snapshot) -> Result<Observation> {
        self.read()
    }

    async fn read_back(&self, _: &Object) -> Result<Option<Object>> {
        Ok(self.read()?.object)
    }

    async fn read_written(&self, _: &Object, _: &Values) -> Option<Object> {
        let (world, trace) = (self.world.borrow(), self.trace.borrow());
        let stale = world.past.last().filter(|_| world.reads_back_stale);
        let shown = stale.map(|(_, object)| object).or(world.cloud.as_ref());
        shown
            .filter(|_| !trace.is_dead && !trace.is_aws_down)
            .cloned()
    }

    fn unanswered(&self) -> usize {
        self.trace.borrow().unanswered
    }

    /// As in IAM, the object comes with its tags and settings, and with nothing attached.
    async fn create(&self, _: &str, values: &Values, _: bool) -> Result<Option<Error>> {
        self.call(Call::Create, |world, trace, _| {
            if world.cloud.is_some() {
                return Ok(Some(Code::CloudRefused.because("It exists.")));
            }
            let schema = world.kind.schema();
            let marker_key = format!("tags.{MARKER_TAG}");
            let marker = values
                .text(&marker_key)
                .filter(|_| schema.has_tags())
                .map(|id| id.parse().unwrap());
            let is_sent = |key: &str| {
                key != marker_key
                    && !schema.has(key, |field| field.attachment && field.document.is_none())
            };
            let values = values.only(|key| is_sent(key));
            world.check_principals(&values)?;
            trace
                .writes
                .extend(Change::between(schema, &Values::default(), &values));
            trace.creates = true;
            world.make(values, marker);
            world.begin_create();
            Ok(None)
        })
    }

    async fn check_made(&self, _: &Object) -> Result<()> {
        self.call(Call::Read, |world, _, _| world.check_made())
    }

    async fn write(&self, _: &Object, write: &FieldWrite<'_>) -> Result<()> {
        self.call(Call::Write, |world, trace, fault| {
            trace.name_checks.push(write.name_check);
            let packet = Packet {
                changes: write.changes.to_vec(),
                result: write.result(),
                sent_at: world.now,
            };
            if world.slow.is_some() && write.schema.has(write.name(), Field::is_slow) {
                return world.write_slowly(packet, write.token);
            }
            if matches!(fault, Some(Fault::Late | Fault::Repeated)) {
                world.in_flight = Some(packet.clone());
                trace.unanswered += usize::from(!world.hides_repeats);
            }
            if fault != Some(Fault::Late) {
                trace.writes.extend(world.receive(&packet)?);
            }
            if world.record().phase == Phase::Deleting {
                trace.writes_of_deletion = trace.writes.len();
            }
            Ok(())
        })
    }

    async fn users(&self, _: &Object) -> Result<Vec<CloudUser>> {
        self.call(Call::Read, |world, _, _| {
            Ok(Vec::from_iter(world.is_used_in_aws.then(|| {
                CloudUser::new("iam_instance_profile", "carrier")
            })))
        })
    }

    async fn delete(&self, _: &Object) -> Result<()> {
        self.call(Call::Delete, |world, trace, _| {
            let schema = world.kind.schema();
            let mut keys = world.cloud.iter().flat_map(|object| object.values.iter());
            if keys.any(|(key, _)| schema.has(key, |field| field.attachment)) {
                return Err(Code::CloudRefused.because("Something is attached."));
            }
            drop(keys);
            world.delete_slowly()?;
            trace.deletes = world.cloud.take().is_some();
            Ok(())
        })
    }

    async fn pause(&self) -> bool {
        let mut trace = self.trace.borrow_mut();
        trace.pauses += 1;
        trace.pauses < 3
    }
}

impl World {
    fn change_dependency(&mut self, dependent: &Dependent, change: DependencyChange) {
        let name = dependent.consumer.to_string();
        let dependencies = Arc::make_mut(&mut self.dependencies);
        if matches!(change, DependencyChange::Displace(_)) {
            dependencies
                .values_mut()
                .for_each(|other| other.declaration = None);
        }
        match change {
            DependencyChange::Put(dependency) | DependencyChange::Displace(dependency) => {
                if dependency.declaration.is_some() {
                    self.departed.remove(&name);
                }
                self.approvals.retain(|it| {
                    it.dependent != *dependent || it.status == ApprovalStatus::Approved
                });
                dependencies.insert(name, dependency);
            }
            DependencyChange::Shrink(left) => _ = dependencies.insert(name, left),
            DependencyChange::Remove(departed) => {
                dependencies.remove(&name);
                self.departed
                    .extend(departed.map(|declaration| (name, declaration)));
            }
        }
    }
}
