//! The order of reads, decisions, commits and cloud calls for each thing that happens to a resource.
//!
//! A procedure does no I/O itself: it asks its host. The server's host has Postgres and AWS. The
//! exhaustive search has them in memory, and fails or kills a procedure at each thing that it asks.

#![allow(
    async_fn_in_trait,
    reason = "hosts are concrete types, so `Send` is inferred"
)]

mod ask;
mod consent;
mod converge;
mod create;
mod delete;
mod ensure;
mod incident;
mod prune;
mod reconcile;
mod release;
mod rename;
mod repair;
mod send;
mod slow;

use std::time::Duration;

use uuid::Uuid;

pub use ask::{Answered, First, Freshness, ensure_without_claim, plan};
pub use converge::look_at_registered;
pub use delete::{Deleted, delete};
pub use ensure::{ensure, ensure_together};
pub use incident::{freeze, revoke, thaw};
pub use prune::{plan_prune, prune};
pub use reconcile::reconcile;
pub use release::{Released, end_run, release, take_off};
pub use rename::rename;
pub use repair::{plan_repair, repair};

use crate::Time;
use crate::base::error::{Error, Result};
use crate::base::warning::Warning;
use crate::model::account::Account;
use crate::model::identity::Dependent;
use crate::model::kind::{CloudUser, Kind};
use crate::model::object::{Object, Observation};
use crate::model::values::Values;
use crate::records::access::Caller;
use crate::records::approval::{Approval, Need};
use crate::records::event::Event;
use crate::records::record::{Departure, Dependency, Record, Snapshot};
use crate::records::request::Job;
use crate::rules::consent::Question;
use crate::rules::decision::Decision;
use crate::rules::merge::Conflict;
use crate::rules::writes::FieldWrite;

/// What anyone may ask about one resource.
pub trait Reader {
    fn kind(&self) -> &'static dyn Kind;

    async fn load(&self, dependent: Option<&Dependent>) -> Result<Snapshot>;

    async fn deletions_paused(&self) -> Result<bool>;

    /// Does `work` where it holds up no other request.
    async fn apart<T>(&self, work: impl FnOnce() -> T) -> T;

    /// The records with a newer observation, or `stale` and a warning if AWS does not give one.
    /// With `forced`, only an observation that starts after this call will do.
    async fn refresh(
        &self,
        dependent: &Dependent,
        stale: Snapshot,
        forced: bool,
    ) -> Result<(Snapshot, Option<Warning>)>;

    /// Checks the permission, and what the decision does to other resources.
    /// With `strictly`, a check that AWS does not answer fails.
    async fn authorize(
        &self,
        job: &Job,
        snapshot: &Snapshot,
        decision: &Decision,
        strictly: bool,
    ) -> Result<()>;

    /// `None` for no, and for yes what shows it, which may be nothing. `strictly` is as above.
    async fn inquire(
        &self,
        job: &Job,
        snapshot: &Snapshot,
        question: &Question,
        strictly: bool,
    ) -> Result<Option<String>>;

    /// The consumer's requests for consent to this resource, decided or not.
    async fn approvals(&self, job: &Job) -> Result<Vec<Approval>>;

    /// Records a request for `needs` in place of the dependent's open one, unless that [stands for](Approval::stands_for)
    /// it. Gives the one that is on record.
    async fn ask(
        &self,
        job: &Job,
        snapshot: &Snapshot,
        decision: &Decision,
        needs: Vec<Need>,
    ) -> Result<Approval>;

    /// The contacts of those who declare the resource as owners.
    async fn owner_contacts(&self, record: &Record) -> Result<Vec<String>>;

    /// Names the other side, as far as the caller may see it.
    async fn explain(&self, job: &Job, snapshot: &Snapshot, conflict: Conflict) -> Error;
}

/// What only the holder of the resource's claim may.
pub trait Writer: Reader {
    fn account(&self) -> &std::sync::Arc<Account>;

    /// The id for a record that is made now.
    fn new_id(&self) -> Uuid;

    async fn now(&self) -> Result<Time>;

    async fn commit(&self, commit: Commit<'_>) -> Result<()>;

    /// Removes the record of a resource that never came to be.
    async fn discard(&self, record: &Record) -> Result<()>;

    async fn is_revoked(&self, caller: &Caller) -> Result<bool>;

    /// Whether another resource's spec names this one.
    async fn is_referenced(&self) -> Result<bool>;

    /// The refusal that names what depends on it, apart from `except`.
    async fn in_use(&self, caller: &Caller, record: &Record, except: Option<&Dependent>) -> Error;

    /// Refuses if the object is on record under another kind too, and has dependents there.
    async fn check_alias(&self, object: &Object) -> Result<()>;

    /// What AWS shows, which the journal has yet to correct.
    async fn observe(&self, snapshot: &Snapshot) -> Result<Observation>;

    /// How many of its calls to AWS have got no answer so far, even if they were repeated with success.
    fn unanswered(&self) -> usize;

    /// Gives AWS's refusal if the name is taken. With `may_exist`, an earlier create may have made what no read shows yet.
    async fn create(&self, name: &str, values: &Values, may_exist: bool) -> Result<Option<Error>>;

    /// For a new object that is not ready. It fails with `in_progress` while AWS makes it, as a slow write or delete does.
    async fn check_made(&self, object: &Object) -> Result<()>;

    async fn write(&self, object: &Object, write: &FieldWrite<'_>) -> Result<()>;

    /// Observes once, with no doubting.
    async fn read_back(&self, object: &Object) -> Result<Option<Object>>;

    /// One quick try at the same, which may take `unread` to be unchanged.
    async fn read_written(&self, object: &Object, unread: &Values) -> Option<Object>;

    async fn users(&self, object: &Object) -> Result<Vec<CloudUser>>;

    async fn delete(&self, object: &Object) -> Result<()>;

    /// Gives AWS time to show what it has done. False once it has had enough.
    async fn pause(&self) -> bool;

    /// `None` collects nothing.
    fn grace(&self) -> Option<Duration>;
}

/// One transaction.
pub struct Commit<'a> {
    pub record: &'a Record,
    pub dependencies: Vec<(&'a Dependent, DependencyChange)>,
    pub events: Vec<Event>,
    /// Wakes those who wait for the resource.
    pub announces: bool,
    /// Fails with `in_use` if another resource has come to name this one.
    pub unless_referenced: bool,
}

pub enum DependencyChange {
    Put(Dependency),
    /// The same, and the other declarers become users.
    Displace(Dependency),
    /// Some of its holders have left. What the others have asked consent for stays open.
    Shrink(Dependency),
    Remove(Option<Departure>),
}

impl<'a> Commit<'a> {
    pub fn of(record: &'a Record) -> Self {
        Self {
            record,
            dependencies: Vec::new(),
            events: Vec::new(),
            announces: false,
            unless_referenced: false,
        }
    }

    pub fn with(mut self, events: impl IntoIterator<Item = Event>) -> Self {
        self.events.extend(events);
        self
    }

    fn unless_referenced(self) -> Self {
        Self {
            unless_referenced: true,
            ..self
        }
    }
}
