//! What has been decided of a request, and the records that follow from it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use super::consent::Needs;
use super::dead;
use super::guard::Detachments;
use super::lock_out::LockOut;
use super::merge::Conflict;
use crate::base::error::Error;
use crate::base::warning::{Warning, WarningCode};
use crate::model::change::Change;
use crate::model::object::Object;
use crate::model::schema::{Field, Schema};
use crate::model::values::Values;
use crate::policy::principals::Names;
use crate::records::access::Permission;
use crate::records::event::{Event, EventAction};
use crate::records::ledger::Ledger;
use crate::records::ownership::Ownership;
use crate::records::provenance::Provenance;
use crate::records::record::{Dependency, Origin, Phase, Record, Snapshot, Status};
use crate::records::repairs::Repairs;
use crate::records::replacement::Replacement;
use crate::records::request::Job;
use crate::records::settled::Whose;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Action {
    Create,
    Adopt,
    /// The cloud changes.
    Update,
    /// Only the registry's record changes.
    Join,
    None,
}

#[derive(Debug)]
pub struct Decision {
    pub action: Action,
    /// `None` when the object must be made first, from `result`.
    pub whose: Option<Whose>,
    /// To the request's own keys on an object that exists, in a safe order.
    pub changes: Vec<Change>,
    /// The drift among them.
    pub repairs: Repairs,
    /// What the object holds afterwards.
    pub result: Values,
    pub warnings: Vec<Warning>,
    pub origin: Origin,
    pub takes_over: bool,
    /// The resource's one declarer becomes a user.
    pub displaces_declarer: bool,
    /// Something goes only because nobody declares it, which a pause on deletions would prevent.
    pub drops: bool,
    pub detachments: Option<Detachments>,
    pub lock_outs: Vec<LockOut>,
    pub ledger: Ledger,
    pub provenance: Provenance,
    pub replacement: Option<Replacement>,
    pub dependency: Dependency,
    pub ownership: Arc<Ownership>,
    /// To `owners` and `allow`.
    pub owner_changes: Vec<Change>,
    /// The least that may carry it out, or ask for what it `needs`.
    pub permission: Permission,
    pub needs: Needs,
    /// With another holder. A plan only warns of it.
    pub dispute: Option<Error>,
}

/// The service adds other consumers' names to a conflict, as far as the caller may see them.
#[derive(Debug)]
pub enum Refusal {
    Conflict(Conflict),
    Other(Error),
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

impl Decision {
    pub fn creates(&self) -> bool {
        self.whose.is_none()
    }

    pub fn writes(&self) -> bool {
        self.creates() || !self.changes.is_empty()
    }

    /// Taking it over is refused too, as whoever owns it could thaw it.
    pub fn check_not_frozen(&self, snapshot: &Snapshot) -> Result<(), Error> {
        let written = snapshot
            .record
            .as_ref()
            .filter(|_| self.writes() || self.takes_over || self.action == Action::Create);
        written.map_or(Ok(()), Record::check_not_frozen)
    }

    /// Whether it only records a dependency, which the last observation is good enough for.
    pub fn only_joins(&self) -> bool {
        self.whose == Some(Whose::Known)
            && !self.writes()
            && !self.takes_over
            && self.needs.open.is_empty()
    }

    /// Whether an ensure can answer with no commit at all.
    pub fn only_repeats(&self, job: &Job, snapshot: &Snapshot) -> bool {
        let relabels = snapshot
            .dependency
            .as_ref()
            .is_some_and(|before| before.source != self.dependency.source);
        let withdraws = (snapshot.record.iter().flat_map(|it| &it.proposal))
            .flat_map(|proposal| &proposal.requests)
            .any(|sent| sent.request.dependent == job.request.dependent);
        let may_commit = job.caller.grant.permission >= Permission::Use;
        self.action == Action::None && !(may_commit && (relabels || withdraws))
    }

    /// The object afterwards, for a kind whose object is the record itself.
    pub fn described(&self, job: &Job) -> Option<Object> {
        let is_known = self.writes() && !job.kind.schema().is_in_aws();
        is_known.then(|| job.kind.describe(&job.request.identity.name, &self.result))
    }

    pub fn status(&self, job: &Job, snapshot: &Snapshot) -> Status {
        let described = self.described(job);
        (described.as_ref().or(snapshot.object())).map_or(Status::Ready, Status::of)
    }

    /// Takes in what the writes have shown to be dead, or alive again.
    pub fn note_dead(&mut self, job: &Job, dead: &Names) {
        let (schema, own) = (job.kind.schema(), self.dependency.declaration.as_ref());
        let of_the_dead = [WarningCode::DeadPrincipal, WarningCode::DeadDestination];
        self.warnings.retain(|it| !of_the_dead.contains(&it.code));
        self.warnings
            .extend(dead::warnings(schema, &job.request.identity, own, dead));
    }

    /// The record to write from: the one that there is, or a first. It gives the request nothing.
    pub fn begun(&self, job: &Job, snapshot: &Snapshot, new_id: Uuid) -> Record {
        let identity = snapshot.identity(&job.request.identity);
        let mut record = snapshot.record.clone().unwrap_or_else(|| Record {
            origin: if self.creates() {
                Origin::Created
            } else {
                Origin::Adopted
            },
            observation: snapshot.observation().cloned(),
            ..Record::new(new_id, identity.clone(), job.aws_id())
        });
        record.identity = identity;
        record.phase = match self.action {
            Action::Create => Phase::Creating,
            _ => Phase::Live,
        };
        if self.creates() && !job.kind.has_unique_id() {
            record.unique_id = None;
        }
        record
    }

    /// The same record with the decision in force. Its object and its journal are still those of before the writes.
    pub fn committed(&self, job: &Job, snapshot: &Snapshot, new_id: Uuid) -> Record {
        let (schema, mut record) = (job.kind.schema(), self.begun(job, snapshot, new_id));
        record.phase = Phase::Live;
        record.origin = self.origin;
        record.unique_id = snapshot.object().map(|object| object.unique_id.clone());
        record.ledger = self.ledger.clone();
        record.provenance = self.provenance.clone();
        record.replacement = self.replacement.clone();
        let before = snapshot.dependency.as_ref();
        record.ownership = self.ownership.clone();
        record.count(schema, before, Some(&self.dependency), snapshot.now);
        let declares = self.dependency.declaration.is_some();
        if declares || snapshot.declaration().is_some() {
            record.note_declarer(&job.request.dependent.consumer, declares);
        }
        record.is_kept = false;
        if self.writes() || record.status() != Status::Pending {
            record.note = None;
        }
        record.withdraw(|request| request.dependent == job.request.dependent);
        record
    }

    /// What its create adds to the spec that was `in_force`, as far as that could be taken back.
    pub fn added_by_create(&self, schema: &Schema, in_force: &Values) -> Vec<Change> {
        let mut changes = Change::between(schema, in_force, &self.result);
        changes.retain(|change| {
            let can_go_back =
                |field: &Field| !field.immutable && (field.removable || !change.from.is_null());
            !change.is_removal() && schema.has(&change.field, can_go_back)
        });
        changes
    }

    pub fn event(&self, job: &Job, record: &Record) -> Option<Event> {
        let (action, verb, changes) = match self.action {
            Action::None => return None,
            Action::Create => {
                let all = Change::between(
                    job.kind.schema(),
                    &Values::default(),
                    &record.ledger.values(),
                );
                (EventAction::Create, "created", all)
            }
            Action::Adopt => (EventAction::Adopt, "adopted", Vec::new()),
            Action::Update => (EventAction::Update, "updated", self.changes.clone()),
            Action::Join => (EventAction::Join, "joined", Vec::new()),
        };
        let dependent = &job.request.dependent;
        let took_over = if self.takes_over {
            "took over and "
        } else {
            ""
        };
        let summary = format!("{dependent} {took_over}{verb} {}", record.identity);
        Some(
            Event::new(action, &job.caller, summary)
                .with_changes([changes, self.owner_changes.clone()].concat())
                .about(dependent),
        )
    }
}
