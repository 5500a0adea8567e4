//! What the registry has on record.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};
use utoipa::ToSchema;
use uuid::Uuid;

use super::intent::Intent;
use super::ledger::Ledger;
use super::owners::Owners;
use super::replacement::Replacement;
use crate::Time;
use crate::model::identity::Identity;
use crate::model::kind::{Kind, Outputs, Reference};
use crate::model::object::{Object, Observation};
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
    /// Gone from the cloud.
    Missing,
    Deleting,
    Deleted,
}

impl Status {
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
    /// Of the object that `origin` and `owners` speak of. A new object takes its place only once
    /// the write that made it is committed.
    pub unique_id: Option<String>,
    pub ledger: Ledger,
    pub owners: Owners,
    pub replacement: Option<Replacement>,
    pub observation: Option<Observation>,
    pub unchecked: Option<Unchecked>,
    pub intent: Option<Intent>,
    pub written_at: Option<Time>,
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
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Dependency {
    pub declaration: Option<Declaration>,
    pub holders: Vec<String>,
    /// They came with a renamed consumer, whose configuration may have made new ones since.
    pub inherits_holders: bool,
    pub source: Labels,
    /// The unique id of the last replacement that it was told of.
    pub told_of: Option<String>,
}

/// All that one decision reads.
#[derive(Clone, Debug)]
pub struct Snapshot {
    pub record: Option<Record>,
    /// The last observation of a name that has no record.
    pub unregistered: Option<Observation>,
    /// The caller's own.
    pub dependency: Option<Dependency>,
    /// What the caller declared when it last left.
    pub departed: Option<Declaration>,
    pub last_seen_at: Option<Time>,
    pub now: Time,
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
            owners: Owners::default(),
            replacement: None,
            observation: None,
            unchecked: None,
            intent: None,
            written_at: None,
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
            (Phase::Live, Some(object)) if object.not_ready => Status::Pending,
            (Phase::Live, Some(_)) if self.unused_since.is_some() => Status::Unused,
            (Phase::Live, Some(_)) => Status::Ready,
        }
    }

    pub fn is_collectable(&self, schema: &Schema) -> bool {
        schema.life == Life::Collected && self.origin == Origin::Created
    }

    pub fn was_written_within(&self, span: Duration, now: Time) -> bool {
        self.written_at.is_some_and(|at| now < at + span)
    }

    /// Counts a dependency that comes, changes or goes.
    pub fn count(&mut self, before: Option<&Dependency>, after: Option<&Dependency>, now: Time) {
        let had_users = self.ledger.users > 0;
        self.ledger.count(before, after);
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
        if let Some(intent) = &self.intent {
            let requested = intent
                .request()
                .and_then(|request| request.declaration.as_ref());
            let values =
                requested.map_or_else(Values::default, |declaration| declaration.spec.values());
            references.extend(kind.references(&values.after(kind.schema(), &intent.changes)));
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

    pub fn intent(&self) -> Option<&Intent> {
        self.record.as_ref()?.intent.as_ref()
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

    /// The caller's live declaration.
    pub fn declaration(&self) -> Option<&Declaration> {
        self.dependency.as_ref()?.declaration.as_ref()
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
