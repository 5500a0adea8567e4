//! The records, the cloud and the time, and what can be done to them.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use uuid::Uuid;

use super::cloud::Packet;
use super::host::Host;
use super::slow::Slow;
use super::{Call, Fault, MINUTE, Outcome, identity_of, token};
use crate::Time;
use crate::base::error::{Code, Result};
use crate::base::warning::Warning;
use crate::kinds;
use crate::model::identity::Dependent;
use crate::model::kind::Kind;
use crate::model::object::{Object, Observation};
use crate::procedures;
use crate::procedures::{Deleted, First, Freshness, Reader};
use crate::records::access::Caller;
use crate::records::access::Permission;
use crate::records::approval::{Approval, ApprovalStatus};
use crate::records::record::{Departure, Dependency, Phase, Record, Snapshot};
use crate::records::request::Job;
use crate::report::audit;
use crate::report::findings::Summary;
use crate::rules::approve;
use crate::rules::decision::Decision;
use crate::rules::incident;
use crate::rules::prune::Prune;
use crate::rules::release::put_off;
use crate::rules::release::{Ending, Holders, InRun};
use crate::rules::repair::Repair;

const FRESHNESS: Freshness = Freshness {
    max_age: MINUTE,
    is_last_attempt: true,
};

#[derive(Clone)]
pub struct OfKind(pub &'static dyn Kind);

impl Hash for OfKind {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl Deref for OfKind {
    type Target = dyn Kind;

    fn deref(&self) -> &Self::Target {
        self.0
    }
}

#[derive(Clone, Hash)]
pub struct World {
    pub kind: OfKind,
    pub now: Time,
    pub record: Option<Record>,
    pub unregistered: Option<Observation>,
    pub dependencies: Arc<BTreeMap<String, Dependency>>,
    pub departed: BTreeMap<String, Departure>,
    pub approvals: Vec<Approval>,
    pub is_referenced: bool,
    pub deletions_paused: bool,
    pub revoked: BTreeSet<String>,
    pub cloud: Option<Object>,
    pub is_used_in_aws: bool,
    /// Roles that a policy can no longer name.
    pub deleted_principals: BTreeSet<String>,
    pub(super) has_deleted_principals: bool,
    /// What a stale read can show: the object before each write within the lag, and the time of that write.
    pub past: Vec<(Time, Object)>,
    /// A write that got no answer, and has yet to land.
    pub in_flight: Option<Packet>,
    /// Its writers learn nothing of an attempt that was repeated.
    pub hides_repeats: bool,
    /// AWS keeps the first word of a role's description or inline policy as the second.
    pub respells: Option<(&'static str, &'static str)>,
    /// The read that follows a request's writes lacks the last of them.
    pub reads_back_stale: bool,
    /// Set if AWS takes its time over what a kind calls slow.
    pub slow: Option<Slow>,
    pub(super) objects_made: u8,
}

/// The records at some moment.
#[derive(Clone, Hash)]
pub struct Backup {
    record: Option<Record>,
    dependencies: Arc<BTreeMap<String, Dependency>>,
    departed: BTreeMap<String, Departure>,
    approvals: Vec<Approval>,
}

/// Nothing in memory ever waits.
fn finish<T>(procedure: impl Future<Output = T>) -> T {
    match pin!(procedure).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(value) => value,
        Poll::Pending => unreachable!(),
    }
}

impl World {
    pub fn of(kind: &str) -> Self {
        Self {
            kind: OfKind(kinds::find(kind).unwrap()),
            now: "2030-01-01T00:00:00Z".parse().unwrap(),
            record: None,
            unregistered: None,
            dependencies: Arc::default(),
            departed: BTreeMap::new(),
            approvals: Vec::new(),
            is_referenced: false,
            deletions_paused: false,
            revoked: BTreeSet::new(),
            cloud: None,
            is_used_in_aws: false,
            deleted_principals: BTreeSet::new(),
            has_deleted_principals: false,
            past: Vec::new(),
            in_flight: None,
            hides_repeats: false,
            respells: None,
            reads_back_stale: false,
            slow: None,
            objects_made: 0,
        }
    }

    /// A role, once each of `jobs` has been ensured.
    #[track_caller]
    pub fn after<const N: usize>(jobs: [Job; N]) -> Self {
        let mut world = Self::of(
            jobs.first()
                .map_or("iam_role", |job| job.kind.schema().kind),
        );
        jobs.iter().for_each(|job| drop(world.ensure(job).ok()));
        world
    }

    pub fn snapshot(&self, dependent: Option<&Dependent>) -> Snapshot {
        let name = dependent.map_or("", |dependent| dependent.consumer.as_str());
        Snapshot {
            record: self.record.clone(),
            unregistered: self.unregistered.clone(),
            dependency: self.dependencies.get(name).cloned(),
            departed: self.departed.get(name).cloned(),
            last_seen_at: None,
            now: self.now,
        }
    }

    /// Keeps the two times that are the store's to keep.
    pub(super) fn save(&mut self, mut record: Record) {
        self.unregistered = None;
        let before = self.record.take();
        if record.phase == Phase::Deleted {
            self.departed.clear();
            return;
        }
        let is_unused = record.ledger.dependents() == 0 && !self.is_referenced;
        let since = before.as_ref().and_then(|before| before.unused_since);
        record.unused_since = is_unused.then(|| since.unwrap_or(self.now));
        record.needed_until = record
            .needed_until
            .max(before.and_then(|before| before.needed_until));
        self.record = Some(record);
    }

    pub(super) fn unused_record_id(&self) -> Uuid {
        let in_use = self.cloud.as_ref().and_then(|object| object.marker);
        (1..)
            .map(Uuid::from_u128)
            .find(|id| Some(*id) != in_use)
            .unwrap()
    }

    fn run<T>(
        &mut self,
        faults: &[(usize, Fault)],
        procedure: impl AsyncFnOnce(&Host) -> Result<T>,
    ) -> Outcome<T> {
        let host = Host::new(self, faults);
        let result = finish(procedure(&host));
        Outcome {
            result,
            trace: host.trace.into_inner(),
        }
    }

    pub fn plan(&mut self, job: &Job) -> Outcome<Decision> {
        self.plan_with(job, FRESHNESS, &[])
    }

    pub fn plan_with(
        &mut self,
        job: &Job,
        freshness: Freshness,
        faults: &[(usize, Fault)],
    ) -> Outcome<Decision> {
        self.run(faults, async |host| {
            Ok(procedures::plan(host, job, freshness).await?.decision)
        })
    }

    pub fn ensure(&mut self, job: &Job) -> Outcome<Decision> {
        self.ensure_with(job, &[])
    }

    pub fn ensure_with(&mut self, job: &Job, faults: &[(usize, Fault)]) -> Outcome<Decision> {
        self.run(
            faults,
            async |host| match procedures::ensure_without_claim(host, job, FRESHNESS).await? {
                First::Answered(answered) => Ok(answered.decision),
                First::NeedsClaim(unverified) => {
                    Ok(procedures::ensure(host, job, unverified).await?.decision)
                }
            },
        )
    }

    /// With `fault` at the `nth` call of that sort, counted from 1.
    #[track_caller]
    pub fn ensure_but(
        &mut self,
        job: &Job,
        fault: Fault,
        call: Call,
        nth: usize,
    ) -> Outcome<Decision> {
        let calls = self.clone().ensure(job).trace.calls;
        let mut numbers = (0..calls.len()).filter(|number| calls[*number] == call);
        self.ensure_with(job, &[(numbers.nth(nth - 1).unwrap(), fault)])
    }

    pub fn release(&mut self, consumer: &str) -> Outcome<Ending> {
        self.release_as(Permission::Write, consumer, Holders::All)
    }

    pub fn release_as(
        &mut self,
        permission: Permission,
        consumer: &str,
        going: Holders,
    ) -> Outcome<Ending> {
        self.release_with(permission, consumer, going, &[])
            .map(|(ending, _)| ending)
    }

    /// With the warnings of taking its parts off, as the service gives them.
    pub fn release_with(
        &mut self,
        permission: Permission,
        consumer: &str,
        going: Holders,
        faults: &[(usize, Fault)],
    ) -> Outcome<(Ending, Vec<Warning>)> {
        let (caller, dependent) = (
            token(consumer, permission),
            Dependent::new(consumer, None).unwrap(),
        );
        self.run(faults, async |host| {
            let released = procedures::release(host, &caller, &dependent, &going, None).await?;
            let mut warnings = released.warnings;
            if released.has_work {
                let outcome = procedures::take_off(host).await;
                warnings.extend(
                    outcome
                        .unwrap_or_else(|error| vec![put_off(&identity_of(host.kind()), &error)]),
                );
            }
            Ok((released.ending, warnings))
        })
    }

    pub fn release_in(&mut self, run: &str, consumer: &str, holder: &str) -> Outcome<Ending> {
        let (dependent, going) = (
            Dependent::new(consumer, None).unwrap(),
            Holders::Only(holder.into()),
        );
        let (caller, in_run) = (
            token(consumer, Permission::Contribute),
            Some(InRun {
                run,
                is_replaced: false,
            }),
        );
        self.run(&[], async |host| {
            let released = procedures::release(host, &caller, &dependent, &going, in_run).await?;
            if released.has_work {
                procedures::take_off(host).await?;
            }
            Ok(released.ending)
        })
    }

    pub fn end_run(&mut self, run: &str, consumer: &str) -> Outcome<()> {
        let consumer = Dependent::new(consumer, None).unwrap().consumer;
        self.run(&[], async |host| {
            if procedures::end_run(host, run, &consumer).await? {
                procedures::take_off(host).await?;
            }
            Ok(())
        })
    }

    /// Those that cannot go together are then ensured alone, as in the service.
    pub fn ensure_together(
        &mut self,
        jobs: &[Job],
        faults: &[(usize, Fault)],
    ) -> Outcome<Vec<Result<Decision>>> {
        self.run(faults, async |host| {
            let mut answers = procedures::ensure_together(host, jobs)
                .await
                .unwrap_or_default()
                .into_iter();
            let mut all = Vec::new();
            for job in jobs {
                let answered = match answers.next().flatten() {
                    Some(answered) => Ok(answered),
                    None => procedures::ensure(host, job, None).await,
                };
                all.push(answered.map(|answered| answered.decision));
            }
            Ok(all)
        })
    }

    pub fn delete(&mut self) -> Outcome<Option<Deleted>> {
        self.delete_as(Permission::Write, false, &[])
    }

    pub fn delete_as(
        &mut self,
        permission: Permission,
        only_forget: bool,
        faults: &[(usize, Fault)],
    ) -> Outcome<Option<Deleted>> {
        let id = self
            .record
            .as_ref()
            .map(|record| record.id)
            .unwrap_or_default();
        let caller = token("operator", permission);
        self.run(faults, async |host| {
            procedures::delete(host, &caller, id, only_forget).await
        })
    }

    pub fn prune(&mut self, parts: &[&str]) -> Outcome<Prune> {
        self.prune_with(parts, &[])
    }

    pub fn prune_with(&mut self, parts: &[&str], faults: &[(usize, Fault)]) -> Outcome<Prune> {
        let parts = Vec::from_iter(parts.iter().map(ToString::to_string));
        self.run(faults, async |host| {
            let (_, prune) = procedures::plan_prune(host, &parts).await?;
            let caller = token("operator", Permission::Write);
            procedures::prune(host, &caller, &prune)
                .await
                .map(|_| prune)
        })
    }

    pub fn repair(&mut self) -> Outcome<Repair> {
        self.repair_with(&[])
    }

    pub fn repair_with(&mut self, faults: &[(usize, Fault)]) -> Outcome<Repair> {
        self.run(faults, async |host| {
            let (record, repair) = procedures::plan_repair(host).await?;
            let caller = token("operator", Permission::Write);
            procedures::repair(host, &caller, record, &repair.changes)
                .await
                .map(|_| repair)
        })
    }

    pub fn back_up(&self) -> Backup {
        Backup {
            record: self.record.clone(),
            dependencies: self.dependencies.clone(),
            departed: self.departed.clone(),
            approvals: self.approvals.clone(),
        }
    }

    /// As the store does it. That takes longer than any read lags.
    pub fn restore(&mut self, backup: &Backup) {
        self.restore_unnoticed(backup);
        self.deletions_paused = true;
        if let Some(record) = &mut self.record {
            (record.journal, record.proposal, record.is_restored) =
                (Default::default(), None, true);
        }
    }

    pub fn restore_unnoticed(&mut self, backup: &Backup) {
        Backup {
            record: self.record,
            dependencies: self.dependencies,
            departed: self.departed,
            approvals: self.approvals,
        } = backup.clone();
        (self.unregistered, self.past, self.in_flight) = (None, Vec::new(), None);
    }

    pub fn rename(&mut self, from: &str, to: &str) -> Outcome<()> {
        let [from, to] = [from, to].map(|name| Dependent::new(name, None).unwrap());
        self.run(&[], async |host| {
            procedures::rename(host, &token("operator", Permission::Write), &from, &to).await
        })
    }

    /// The consumer's request that is not approved.
    pub fn open_request(&self, consumer: &str) -> Option<&Approval> {
        let mut own = self
            .approvals
            .iter()
            .filter(|it| it.dependent.consumer.as_str() == consumer);
        own.find(|it| it.status != ApprovalStatus::Approved)
    }

    /// What `job` is told to get consent for, as `Authority Deed field`. Its plan must warn of that, and nothing may change.
    #[track_caller]
    pub fn asks(&mut self, job: &Job) -> Vec<String> {
        assert!(
            self.plan(job)
                .ok()
                .codes()
                .contains(&"needs_approval".to_owned())
        );
        let (cloud, dependencies) = (self.cloud.clone(), self.dependencies.clone());
        self.ensure(job).refused(Code::NeedsApproval);
        assert!((&cloud, &dependencies) == (&self.cloud, &self.dependencies));
        let needs = &self
            .open_request(job.request.dependent.consumer.as_str())
            .unwrap()
            .needs;
        Vec::from_iter(
            needs
                .iter()
                .map(|it| format!("{:?} {:?} {}", it.of, it.deed, it.field)),
        )
    }

    /// Asks, gets an admin's consent, and applies.
    #[track_caller]
    pub fn ensure_approved(&mut self, job: &Job) -> Decision {
        self.asks(job);
        let consumer = job.request.dependent.consumer.as_str();
        self.answer(&token("admin", Permission::Admin), consumer, true)
            .unwrap();
        self.ensure(job).ok()
    }

    /// Decides the consumer's latest request.
    pub fn answer(
        &mut self,
        caller: &Caller,
        consumer: &str,
        approves: bool,
    ) -> Result<ApprovalStatus> {
        let deciders = approve::deciders(self.record.as_ref());
        let mut all = self.approvals.iter_mut();
        let asked = all
            .rfind(|it| it.dependent.consumer.as_str() == consumer)
            .unwrap();
        *asked = approve::decide(caller, asked.clone(), &deciders, (approves, None), self.now)?.0;
        Ok(asked.status)
    }

    pub fn revoke(&mut self, caller: &Caller, part: &str) -> Outcome<()> {
        let owners = self.dependencies.clone();
        let is_anothers = |key: &crate::model::address::Key| {
            let mut others = owners
                .iter()
                .filter(|(name, _)| !caller.grant.covers_consumer(name));
            others.any(|(_, it)| {
                it.declaration
                    .iter()
                    .any(|it| !it.yields && it.spec.opinion(key).is_some())
            })
        };
        self.run(&[], async |host| {
            let record = procedures::look_at_registered(host).await?;
            let of = (host.kind(), &**super::ACCOUNT);
            let revocation =
                incident::revoke(of, caller, &record, &[part.to_owned()], is_anothers)?;
            procedures::revoke(host, caller, &revocation, None)
                .await
                .map(drop)
        })
    }

    pub fn freeze(&mut self, caller: &Caller) -> Outcome<Record> {
        self.run(&[], async |host| {
            procedures::freeze(host, caller, "a leak").await
        })
    }

    pub fn thaw(&mut self, caller: &Caller) -> Outcome<Record> {
        self.run(&[], async |host| procedures::thaw(host, caller).await)
    }

    pub fn reconcile(&mut self) -> Outcome<()> {
        self.reconcile_with(&[])
    }

    pub fn reconcile_with(&mut self, faults: &[(usize, Fault)]) -> Outcome<()> {
        self.run(faults, async |host| procedures::reconcile(host).await)
    }

    /// Looks for drift.
    pub fn check_with(&mut self, faults: &[(usize, Fault)]) -> Outcome<()> {
        self.run(faults, async |host| host.check())
    }

    pub fn check(&mut self) -> Outcome<()> {
        self.check_with(&[])
    }

    pub fn wait(&mut self, span: Duration) -> &mut Self {
        self.now += span;
        self.forget_the_past();
        self
    }

    /// Another resource's spec comes to name this one, or stops.
    pub fn set_referenced(&mut self, is_referenced: bool) {
        let ends = std::mem::replace(&mut self.is_referenced, is_referenced) && !is_referenced;
        if let Some(record) = self.record.clone() {
            self.save(Record {
                needed_until: ends.then_some(self.now),
                ..record
            });
        }
    }

    #[track_caller]
    pub fn record(&self) -> &Record {
        self.record.as_ref().expect("there is no record")
    }

    pub fn summary(&self) -> Summary {
        Summary::of(self.kind.schema(), self.record())
    }

    pub fn findings(&self) -> Vec<&'static str> {
        self.summary()
            .findings
            .iter()
            .map(|finding| finding.code.into())
            .collect()
    }

    pub fn audit(&self) -> Vec<String> {
        let dependencies: Vec<Dependency> = self.dependencies.values().cloned().collect();
        match &self.record {
            Some(record) => audit::check(self.kind.schema(), record, &dependencies),
            None => self
                .dependencies
                .keys()
                .map(|name| format!("{name} depends on nothing"))
                .collect(),
        }
    }
}
