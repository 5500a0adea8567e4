//! What the registry has on record.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};
use utoipa::ToSchema;
use uuid::Uuid;

use super::field::InForce;
use super::freeze::Freeze;
use super::journal::Journal;
use super::ledger::Ledger;
use super::ownership::{Era, Ownership};
use super::proposal::Proposal;
use super::provenance::Provenance;
use super::replacement::Replacement;
use super::request::Request;
use super::shares::Shares;
use crate::Time;
use crate::model::address::Key;
use crate::model::change::Change;
use crate::model::documents;
use crate::model::identity::{Consumer, Identity};
use crate::model::kind::{Kind, Outputs, Reference};
use crate::model::object::{Halt, Object, Observation};
use crate::model::schema::{Life, Schema};
use crate::model::spec::Declaration;
use crate::model::values::Values;

pub type Labels = BTreeMap<String, String>;

/// How the resource came into the registry.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    ToSchema,
    Display,
    EnumString,
    IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Origin {
    Created,
    /// Found, and never written to.
    Adopted,
    /// Found, and may be changed. Never collected.
    TakenOver,
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    ToSchema,
    Display,
    EnumString,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    Pending,
    Ready,
    /// Nothing depends on it.
    Unused,
    /// There, but out of use until a person acts, as with a disabled key.
    Unusable,
    /// Gone from the cloud.
    Missing,
    Deleting,
    Deleted,
}

impl Status {
    /// What the object alone tells.
    pub fn of(object: &Object) -> Self {
        match (&object.halt, object.not_ready) {
            (Some(_), _) => Self::Unusable,
            (None, true) => Self::Pending,
            (None, false) => Self::Ready,
        }
    }

    pub fn is_usable(self) -> bool {
        matches!(self, Self::Ready | Self::Unused)
    }
}

/// How far the registry has got with the object. [`Record::status`] adds what was observed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Phase {
    Creating,
    Live,
    Deleting,
    Deleted,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Record {
    pub id: Uuid,
    pub identity: Identity,
    /// The AWS account that it lives in, if it lives in one.
    pub aws_id: Option<String>,
    pub phase: Phase,
    pub origin: Origin,
    /// Of the object that `origin` and `provenance` speak of. A new object takes its place only once
    /// the write that made it is committed.
    pub unique_id: Option<String>,
    pub ledger: Ledger,
    pub provenance: Provenance,
    pub ownership: Arc<Ownership>,
    pub freeze: Option<Freeze>,
    pub replacement: Option<Replacement>,
    /// As believed: the last read, corrected by the journal.
    pub observation: Option<Observation>,
    pub unchecked: Option<Unchecked>,
    pub proposal: Option<Proposal>,
    pub journal: Journal,
    /// The database may have been restored, and AWS has not been looked at since.
    pub is_restored: bool,
    /// Set by the store, as it depends on other resources' references.
    pub unused_since: Option<Time>,
    /// When something last stopped relying on it unseen. No grace period starts earlier.
    pub needed_until: Option<Time>,
    /// It was due for collection, but something in AWS relied on it.
    pub is_kept: bool,
    /// Why it was kept, or what its probe last saw.
    pub note: Option<String>,
    pub revision: i64,
}

/// The latest attempts to observe the object have failed.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Unchecked {
    pub since: Time,
    pub cause: String,
    /// AWS did not answer, or refused the account's credentials. That says nothing of this one resource.
    #[serde(default)]
    pub is_outage: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Dependency {
    pub declaration: Option<Declaration>,
    pub holders: Vec<String>,
    /// They came with a renamed consumer, whose configuration may have made new ones since.
    pub inherits_holders: bool,
    pub shares: Shares,
    /// The holders that have not planned or applied since a later one joined, which may have taken their place.
    pub unseen: Vec<String>,
    pub source: Labels,
    /// The unique id of the last replacement that it was told of.
    pub told_of: Option<String>,
}

/// What a dependent declared when it left.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Departure {
    #[serde(flatten)]
    pub declaration: Declaration,
    /// Those of its keys whose value was in force by it alone.
    #[serde(default)]
    pub in_force: Vec<Key>,
    #[serde(default)]
    pub at: Time,
    #[serde(default)]
    pub era: Era,
}

/// All that one decision reads.
#[derive(Clone, Debug)]
pub struct Snapshot {
    pub record: Option<Record>,
    /// The last observation of a name that has no record.
    pub unregistered: Option<Observation>,
    /// The caller's own.
    pub dependency: Option<Dependency>,
    /// The caller's last.
    pub departed: Option<Departure>,
    pub last_seen_at: Option<Time>,
    pub now: Time,
}

impl Dependency {
    pub fn yields(&self) -> bool {
        self.declaration.as_ref().is_some_and(|it| it.yields)
    }

    /// Whether it has a spec, but nothing in the document that lends its entries.
    pub fn borrows(&self, schema: &Schema) -> bool {
        let Some((own, (entries, _))) = self.declaration.as_ref().zip(documents::lending(schema))
        else {
            return false;
        };
        let fills = |key: &str| {
            documents::is_in(entries, key) && schema.has(key, |it| it.is_part() || it.is_policy())
        };
        !(own.spec.iter()).any(|(key, opinion)| fills(key) && !opinion.value().is_null())
    }
}

impl Record {
    pub fn new(id: Uuid, identity: Identity, aws_id: Option<String>) -> Self {
        Self {
            id,
            identity,
            aws_id,
            phase: Phase::Live,
            origin: Origin::Created,
            unique_id: None,
            ledger: Ledger::default(),
            provenance: Provenance::default(),
            ownership: Arc::default(),
            freeze: None,
            replacement: None,
            observation: None,
            unchecked: None,
            proposal: None,
            journal: Journal::default(),
            is_restored: false,
            unused_since: None,
            needed_until: None,
            is_kept: false,
            note: None,
            revision: 0,
        }
    }

    pub fn object(&self) -> Option<&Object> {
        self.observation.as_ref()?.object.as_ref()
    }

    pub fn outputs(&self) -> Arc<Outputs> {
        self.object()
            .map(|object| object.outputs.clone())
            .unwrap_or_default()
    }

    pub fn status(&self) -> Status {
        match (self.phase, self.object()) {
            (Phase::Creating, _) => Status::Pending,
            (Phase::Deleting, _) => Status::Deleting,
            (Phase::Deleted, _) => Status::Deleted,
            (Phase::Live, None) => Status::Missing,
            (Phase::Live, Some(object)) => match Status::of(object) {
                Status::Ready if self.unused_since.is_some() => Status::Unused,
                status => status,
            },
        }
    }

    /// What has taken it out of use, unless that is the registry's own work.
    pub fn halt(&self) -> Option<&Halt> {
        self.object()?
            .halt
            .as_ref()
            .filter(|_| self.phase == Phase::Live)
    }

    pub fn is_missing(&self) -> bool {
        self.status() == Status::Missing
    }

    /// Whether the registry writes to it, and no owner is there to decide.
    pub fn is_ownerless(&self) -> bool {
        self.origin != Origin::Adopted
            && !self.ledger.has_owner()
            && (self.ownership.is_left || self.ownership.owners.is_empty())
    }

    pub fn is_collectable(&self, schema: &Schema) -> bool {
        schema.life == Life::Collected && self.origin == Origin::Created
    }

    /// It was made for a request that has come to nothing, and nothing of that is left to watch or undo.
    pub fn never_was(&self) -> bool {
        self.is_provisional() && self.proposal.is_none() && self.journal.is_idle()
    }

    /// No request has been committed with the object.
    pub fn is_provisional(&self) -> bool {
        self.phase == Phase::Live && self.unique_id.is_none() && self.ledger.dependents() == 0
    }

    /// Whether AWS is at work on it, or a request has yet to go on from there.
    pub fn is_busy(&self, schema: &Schema) -> bool {
        let goes_on = self.proposal.as_ref().is_some_and(|it| !it.has_failed);
        self.journal.operation.is_some() || (goes_on && schema.is_slow())
    }

    /// Notes what the registry's own writes have made of the object.
    pub fn set_object(&mut self, object: Option<Object>) {
        if let Some(observation) = &mut self.observation {
            observation.object = object;
        }
    }

    /// Finishing such a request would bring back what its caller has since changed or let go.
    pub fn withdraw(&mut self, is_withdrawn: impl Fn(&Request) -> bool) {
        let proposal = self.proposal.take();
        self.proposal = proposal.and_then(|proposal| proposal.without(is_withdrawn));
    }

    /// Notes that `consumer` declares it, or has ceased to.
    pub fn note_declarer(&mut self, consumer: &Consumer, declares: bool) {
        if self.ownership.includes(consumer) && self.ownership.is_left == declares {
            Arc::make_mut(&mut self.ownership).is_left = !declares;
        }
    }

    /// Counts a dependency that comes, changes or goes.
    pub fn count(
        &mut self,
        schema: &Schema,
        before: Option<&Dependency>,
        after: Option<&Dependency>,
        now: Time,
    ) {
        let had_users = self.ledger.users > 0;
        self.ledger.count(schema, before, after);
        if had_users && self.ledger.users == 0 {
            self.needed_until = Some(now);
        }
        self.replacement = self
            .replacement
            .take()
            .and_then(|replacement| replacement.count(before, after));
    }

    /// The resources that its spec names. An unfinished write holds those that it names too.
    pub fn references(&self, kind: &dyn Kind) -> Vec<Reference> {
        if self.phase == Phase::Deleted {
            return Vec::new();
        }
        let mut references = kind.references(&self.ledger.values());
        let proposed = self.proposal.iter().flat_map(|proposal| &proposal.requests);
        for declaration in proposed.filter_map(|sent| sent.request.declaration.as_ref()) {
            references.extend(kind.references(&declaration.spec.values()));
        }
        if let Some(object) = self.object() {
            let undoing = self.journal.owed(object);
            let written = Vec::from_iter(undoing.iter().map(Change::reversed));
            references.extend(kind.references(&Values::default().after(kind.schema(), &written)));
        }
        references
    }
}

impl Snapshot {
    pub fn phase(&self) -> Option<Phase> {
        self.record.as_ref().map(|record| record.phase)
    }

    pub fn status(&self) -> Option<Status> {
        self.record.as_ref().map(Record::status)
    }

    pub fn observation(&self) -> Option<&Observation> {
        match &self.record {
            Some(record) => record.observation.as_ref(),
            None => self.unregistered.as_ref(),
        }
    }

    pub fn object(&self) -> Option<&Object> {
        self.observation()?.object.as_ref()
    }

    pub fn set_observation(&mut self, observation: Observation) {
        match &mut self.record {
            Some(record) => record.observation = Some(observation),
            None => self.unregistered = Some(observation),
        }
    }

    pub fn winner(&self, key: &str) -> Option<InForce<'_>> {
        self.record.as_ref()?.ledger.winner(key)
    }

    /// The caller's live declaration.
    pub fn declaration(&self) -> Option<&Declaration> {
        self.dependency.as_ref()?.declaration.as_ref()
    }

    /// The same, or else what it declared when it left.
    pub fn last_declaration(&self) -> Option<&Declaration> {
        let departed = self.departed.as_ref().map(|it| &it.declaration);
        self.declaration().or(departed)
    }

    pub fn ownership(&self) -> Arc<Ownership> {
        static NONE: LazyLock<Arc<Ownership>> = LazyLock::new(Arc::default);
        self.record
            .as_ref()
            .map_or(&*NONE, |it| &it.ownership)
            .clone()
    }

    /// `asked`, with the spelling that came first.
    pub fn identity(&self, asked: &Identity) -> Identity {
        let recorded = self
            .record
            .as_ref()
            .map_or(asked, |record| &record.identity);
        let name = self.object().map_or(&recorded.name, |object| &object.name);
        Identity {
            name: name.clone(),
            ..asked.clone()
        }
    }
}
