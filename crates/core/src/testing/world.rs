//! The records, the cloud and the time, and what can be done to them.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use serde_json::Value;
use uuid::Uuid;

use super::host::Host;
use super::{
    Call, Fault, MINUTE, ROLE, Trace, address_of, identity_of, role_arn, token, trust, value_for,
    word_of,
};

use crate::Time;
use crate::base::error::{Code, Result};
use crate::base::warning::Warning;
use crate::kinds;
use crate::model::identity::Dependent;
use crate::model::kind::Kind;
use crate::model::object::{Object, Observation};
use crate::model::spec::Declaration;
use crate::model::statements;
use crate::model::values::Values;
use crate::procedures;
use crate::procedures::{Deleted, First, Freshness, Reader};
use crate::records::access::Permission;
use crate::records::record::{Dependency, Phase, Record, Snapshot};
use crate::records::request::Job;
use crate::report::audit;
use crate::report::findings::Summary;
use crate::rules::ensure::{Action, Decision};
use crate::rules::release::{Ending, Holders};
use crate::rules::take_off;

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
    pub departed: BTreeMap<String, Declaration>,
    pub is_referenced: bool,
    pub deletions_paused: bool,
    pub revoked: BTreeSet<String>,
    pub cloud: Option<Object>,
    pub is_used_in_aws: bool,
    /// Roles that a policy can no longer name.
    pub deleted_principals: BTreeSet<String>,
    /// What a stale read shows: the object before the last write to one of its documents.
    pub lagging: Option<Object>,
    objects_made: u8,
}

pub struct Outcome<T> {
    pub result: Result<T>,
    pub trace: Trace,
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
            is_referenced: false,
            deletions_paused: false,
            revoked: BTreeSet::new(),
            cloud: None,
            is_used_in_aws: false,
            deleted_principals: BTreeSet::new(),
            lagging: None,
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

    pub(super) fn make(&mut self, values: Values, marker: Option<Uuid>) {
        self.objects_made += 1;
        let name = identity_of(self.kind.0).name;
        self.cloud = Some(Object {
            name,
            unique_id: self.objects_made.to_string(),
            values,
            marker,
            ..Default::default()
        });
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
            let released = procedures::release(host, &caller, &dependent, &going).await?;
            if released.parts.is_empty() {
                return Ok((released.ending, Vec::new()));
            }
            let put_off = |error| vec![take_off::put_off(&identity_of(host.kind()), &error)];
            Ok((
                released.ending,
                procedures::take_off(host, &caller, &released.parts)
                    .await
                    .unwrap_or_else(put_off),
            ))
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

    pub fn prune(&mut self, parts: &[&str]) -> Outcome<crate::rules::prune::Prune> {
        let parts = Vec::from_iter(parts.iter().map(ToString::to_string));
        self.run(&[], async |host| {
            let (record, prune) = procedures::plan_prune(host, &parts).await?;
            procedures::prune(host, &token("operator", Permission::Write), &record, &prune)
                .await
                .map(|()| prune)
        })
    }

    pub fn rename(&mut self, from: &str, to: &str) -> Outcome<()> {
        let [from, to] = [from, to].map(|name| Dependent::new(name, None).unwrap());
        self.run(&[], async |host| {
            procedures::rename(host, &token("operator", Permission::Write), &from, &to).await
        })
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

    /// In place of whatever is there.
    pub fn make_by_hand(&mut self) {
        let mut values = Values::default();
        if self.kind.schema().field("assume_role_policy").is_some() {
            values.set(self.kind.schema(), "assume_role_policy", trust());
        }
        self.make(values, None);
    }

    pub fn set_by_hand(&mut self, address: &str, value: Value) {
        if let Some(object) = &mut self.cloud {
            object.values.set(self.kind.schema(), address, value);
        }
    }

    /// `field` is like `p=x`.
    pub fn edit_by_hand(&mut self, field: &str) {
        let (name, word) = field.split_once('=').unwrap();
        self.set_by_hand(&address_of(name), value_for(name, word));
    }

    /// AWS then shows its unique id wherever its ARN stood.
    pub fn delete_principal(&mut self, name: &str) {
        self.deleted_principals.insert(name.to_owned());
        let (arn, id) = (
            format!("{:?}", role_arn(name)),
            format!("\"AROA{}\"", name.to_uppercase()),
        );
        for object in self.cloud.iter_mut().chain(&mut self.lagging) {
            object.values = serde_json::from_str(
                &serde_json::to_string(&object.values)
                    .unwrap()
                    .replace(&arn, &id),
            )
            .unwrap();
        }
    }

    /// The names of the roles that the trust policy names, sorted, like `a b`.
    pub fn trusted(&self) -> String {
        let document = self
            .cloud
            .as_ref()
            .map(|object| statements::join(ROLE, &object.values))
            .unwrap_or_default();
        let mut names: Vec<String> = crate::policy::trust::trusted(&document)
            .iter()
            .map(|trusted| trusted.name.replace(&role_arn(""), ""))
            .collect();
        names.sort();
        names.join(" ")
    }

    /// The role's description and inline policies, like `d=x p=y`.
    pub fn role(&self) -> String {
        let Some(object) = &self.cloud else {
            return "missing".into();
        };
        let description = object
            .values
            .text("description")
            .map(|word| format!("d={word}"));
        let policies = object
            .values
            .parts("inline_policies")
            .map(|(name, value)| format!("{name}={}", word_of(value)));
        description
            .into_iter()
            .chain(policies)
            .collect::<Vec<_>>()
            .join(" ")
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

impl<T> Outcome<T> {
    fn map<U>(self, change: impl FnOnce(T) -> U) -> Outcome<U> {
        Outcome {
            result: self.result.map(change),
            trace: self.trace,
        }
    }

    #[track_caller]
    pub fn ok(self) -> T {
        self.result.unwrap()
    }

    /// Gives the error's detail.
    #[track_caller]
    pub fn refused(self, code: Code) -> String {
        let error = self.result.err().expect("it succeeded");
        assert_eq!(error.code, code, "{error}");
        error.detail
    }

    pub fn events(&self) -> Vec<&'static str> {
        self.trace
            .events
            .iter()
            .map(|event| event.action.into())
            .collect()
    }

    /// Like `p=x q=-`.
    pub fn writes(&self) -> String {
        let writes = self
            .trace
            .writes
            .iter()
            .filter(|change| &*change.field != "assume_role_policy");
        let short = writes.map(|change| match change.field.part() {
            "" => format!("d={}", word_of(&change.to)),
            part => format!("{part}={}", word_of(&change.to)),
        });
        short.collect::<Vec<_>>().join(" ")
    }
}

impl Outcome<Decision> {
    #[track_caller]
    pub fn does(self, action: Action) -> Decision {
        let decision = self.ok();
        assert_eq!(decision.action, action, "{decision:?}");
        decision
    }
}

impl Decision {
    pub fn codes(&self) -> Vec<String> {
        self.warnings
            .iter()
            .map(|warning| warning.code.to_string())
            .collect()
    }
}
