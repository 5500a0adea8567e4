//! What the routes answer of owners, of requests for their approval, and of what they do in an incident.

use chrono::{DateTime, Utc};
use ensured_core::base::warning::Warning;
use ensured_core::base::words;
use ensured_core::model::allow::Allow;
use ensured_core::model::change::Change;
use ensured_core::model::identity;
use ensured_core::records::approval::{Approval, ApprovalStatus, Need};
use ensured_core::records::freeze::Freeze;
use ensured_core::report::access::Right;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Owned {
    /// Globs of consumers. Empty for a token that covers none of them.
    pub owners: Vec<String>,
    pub owner_count: usize,
    /// The `contact` labels of those that declare it as owners.
    pub owner_contacts: Vec<String>,
    /// What they let others declare without asking. A token that covers no owner sees the rules that concern it.
    pub allow: Vec<Allow>,
    /// The parts that need consent to return.
    pub revoked: Vec<String>,
    pub freeze: Option<Freeze>,
    /// Whether this token may revoke, freeze and thaw.
    #[serde(default)]
    pub may_intervene: bool,
}

impl Owned {
    /// With the first `most` of their names, and of their contacts.
    pub fn owners_in_words(&self, most: usize) -> String {
        let first = |all: &[String], count| words::some_of(&all[..all.len().min(most)], count);
        let named = match self.owner_count {
            0 => "nobody".to_owned(),
            count => first(&self.owners, count),
        };
        match self.owner_contacts.len() {
            0 => named,
            count => format!("{named} ({})", first(&self.owner_contacts, count)),
        }
    }
}

/// One consumer's request for consent.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ApprovalItem {
    pub id: Uuid,
    pub status: ApprovalStatus,
    pub consumer: String,
    pub via: String,
    pub contact: Option<String>,
    /// Null if the resource was not registered.
    pub resource_id: Option<Uuid>,
    pub kind: String,
    pub account: String,
    pub region: Option<String>,
    pub name: String,
    /// It is approved once each has been given.
    pub needs: Vec<Need>,
    /// Who would gain and who would lose what.
    pub review: Option<String>,
    /// The token's name.
    pub asked_by: String,
    pub asked_at: DateTime<Utc>,
    /// Null once it is approved.
    pub lapses_at: Option<DateTime<Utc>>,
    pub decided_by: Option<String>,
    pub reason: Option<String>,
    /// Whether this token's approval would add a consent.
    #[serde(default)]
    pub may_approve: bool,
    #[serde(default)]
    pub may_deny: bool,
}

impl ApprovalItem {
    pub fn resource(&self) -> String {
        match identity::place(&self.account, self.region.as_deref()).as_str() {
            "" => format!("{} {}", self.kind, self.name),
            place => format!("{} {} in {place}", self.kind, self.name),
        }
    }

    pub fn new(it: Approval, (may_approve, may_deny): (bool, bool)) -> Self {
        Self {
            may_approve,
            may_deny,
            id: it.id,
            status: it.status,
            consumer: it.dependent.consumer.to_string(),
            via: it.dependent.via,
            contact: it.contact,
            resource_id: it.resource_id,
            kind: it.identity.kind,
            account: it.identity.account,
            region: it.identity.region,
            name: it.identity.name,
            needs: it.needs,
            review: it.review,
            asked_by: it.asked_by,
            asked_at: it.asked_at,
            lapses_at: Some(it.lapses_at).filter(|_| it.status != ApprovalStatus::Approved),
            decided_by: it.decided_by,
            reason: it.reason,
        }
    }
}

/// Who can reach a resource.
#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Access {
    /// By what the resource itself holds. Those that nobody declares come first.
    pub own: Vec<Right>,
    /// By the policies of registered roles of its account. No owner of the resource is asked for these: only a boundary limits them.
    pub roles: Vec<Right>,
    /// How many such roles there are within the token's scope, those beyond `limit` included.
    pub role_count: usize,
    /// How many more lie outside it.
    pub hidden_roles: usize,
    /// What else may let someone in, and is not looked at.
    pub unseen: Vec<String>,
    pub observed_at: Option<DateTime<Utc>>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Revoked {
    pub dry_run: bool,
    /// What is out of force, and needs consent to return.
    pub parts: Vec<String>,
    /// What of that has come off AWS.
    pub changes: Vec<Change>,
    /// Who loses what by that.
    pub review: Option<String>,
    /// Of what AWS has yet to finish.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Warning>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Frozen {
    /// Null after a thaw.
    pub freeze: Option<Freeze>,
    pub summary: String,
}
