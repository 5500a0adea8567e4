//! What the routes that act answer.

use chrono::{DateTime, Utc};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;
use uuid::Uuid;

use ensured_core::base::warning::Warning;
use ensured_core::model::change::Change;
use ensured_core::model::identity::{Dependent, Identity, place};
use ensured_core::model::kind::Outputs;
use ensured_core::records::record::Origin;
use ensured_core::records::record::Status;
use ensured_core::rules::decision::Action;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Resource {
    /// Null in a plan for a resource that is not registered yet.
    pub id: Option<Uuid>,
    pub kind: String,
    pub account: String,
    pub region: Option<String>,
    pub name: String,
    pub status: Status,
    pub origin: Origin,
    #[schema(value_type = Object)]
    pub outputs: Arc<Outputs>,
}

impl Resource {
    pub fn new(
        id: Option<Uuid>,
        identity: Identity,
        status: Status,
        origin: Origin,
        outputs: Arc<Outputs>,
    ) -> Self {
        let Identity {
            kind,
            account,
            region,
            name,
            ..
        } = identity;
        Self {
            id,
            kind,
            account,
            region,
            name,
            status,
            origin,
            outputs,
        }
    }

    pub fn place(&self) -> String {
        place(&self.account, self.region.as_deref())
    }
}

impl std::fmt::Display for Resource {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.place().as_str() {
            "" => write!(out, "{} {}", self.kind, self.name),
            place => write!(out, "{} {} ({place})", self.kind, self.name),
        }
    }
}

/// Holds no clock and no count when `action` is `none`, so that it is the same every time.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Answer {
    pub action: Action,
    pub summary: String,
    pub changes: Vec<Change>,
    /// Stands for the drift that it repairs, if any. An ensure that sends it back repairs no other.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repairs: Option<String>,
    /// For a create or an update: who gains and who loses what, who else is touched, and each field before and after.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub review: Option<String>,
    /// The change takes something away, or may, from a resource that other consumers depend on.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub takes_from_others: bool,
    pub warnings: Vec<Warning>,
    /// As it is once the action is done.
    pub resource: Resource,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Found {
    pub resource: Resource,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ArnAnswer {
    pub arn: Option<String>,
}

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Released {
    /// Whether the dependency ended. False when other holders keep it, or there was none.
    pub released: bool,
    pub summary: String,
    /// Something waits for the end of its `run`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub lingers: bool,
    /// In a dry run that would take something off: who loses what, and who else is touched.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub review: Option<String>,
    /// With `review`: other consumers depend on the resource, and it loses something.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub takes_from_others: bool,
    /// Of parts that were to leave with it, and have not.
    pub warnings: Vec<Warning>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Run {
    /// On how many something was waiting for its end.
    pub resources: usize,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Synced {
    pub dry_run: bool,
    pub released: Vec<SyncedItem>,
    /// Dependencies outside the token's scope, which were left alone.
    pub hidden: usize,
    pub warnings: Vec<Warning>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct SyncedItem {
    pub consumer: String,
    pub kind: String,
    pub account: String,
    pub region: Option<String>,
    pub name: String,
    pub via: String,
    /// False when only stale holders go.
    pub ends: bool,
}

impl SyncedItem {
    pub fn new(identity: &Identity, dependent: &Dependent, ends: bool) -> Self {
        let Identity {
            kind,
            account,
            region,
            name,
            ..
        } = identity.clone();
        Self {
            consumer: dependent.consumer.to_string(),
            kind,
            account,
            region,
            name,
            via: dependent.via.clone(),
            ends,
        }
    }
}

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Pruned {
    pub dry_run: bool,
    /// What leaves the spec in force.
    pub parts: Vec<String>,
    /// What comes off in AWS.
    pub changes: Vec<Change>,
    /// Who loses what by that.
    pub review: Option<String>,
    pub warnings: Vec<Warning>,
}

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Repaired {
    pub dry_run: bool,
    /// From what AWS held to what is in force.
    pub changes: Vec<Change>,
    /// Who gains and who loses what by that.
    pub review: Option<String>,
    /// Of the drift that it leaves.
    pub warnings: Vec<Warning>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Renamed {
    pub dry_run: bool,
    /// Under their old name.
    pub renamed: Vec<SyncedItem>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Deleted {
    pub resource: Resource,
    /// False when only the record went.
    pub removed_from_cloud: bool,
    pub summary: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Recovered {
    pub dry_run: bool,
    pub resources: Vec<Resource>,
    /// What AWS would not let it look at.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Warning>,
}

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Reconciled {
    /// Resources with unfinished work, or with something to collect.
    pub tended: usize,
    /// Resources compared with the cloud.
    pub observed: usize,
}

/// No `Debug`, so that the secret cannot end up in a log.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct IssuedToken {
    pub id: Uuid,
    /// Shown this once.
    pub token: String,
    pub name: String,
    pub permissions: Vec<ensured_core::records::access::Permission>,
    pub expires_at: Option<DateTime<Utc>>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct SignInLink {
    /// Follows the registry's URL. It works once.
    pub path: String,
}

/// An RFC 9457 problem.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Problem {
    #[serde(rename = "type")]
    pub problem_type: String,
    pub title: String,
    pub status: u16,
    /// Stable, for programs.
    pub code: String,
    /// The cause and the cure, for people.
    pub detail: String,
    /// Also in the server's log.
    pub request_id: String,
    /// Such as `field`, `rule`, `consumers` or `dependents`.
    #[serde(flatten)]
    #[schema(ignore)]
    pub members: Map<String, Value>,
}
