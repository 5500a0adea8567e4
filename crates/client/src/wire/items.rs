//! What the routes that read answer.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;
use uuid::Uuid;

use super::{Owned, Resource};
use ensured_core::model::change::Change;
use ensured_core::records::access::Permission;
use ensured_core::records::record::Labels;
use ensured_core::records::record::Status;
use ensured_core::records::settled::Undeclared;
use ensured_core::report::findings::FindingCode;
use ensured_core::report::graph::{Edge, Node};

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// Null on the last page.
    pub next_cursor: Option<String>,
    /// With `count`: how many items match within the token's scope.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub total: Option<Count>,
    /// With `count`: how many more lie outside it. Not given where a filter could be used to guess their names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hidden: Option<Count>,
}

impl<T> Page<T> {
    pub fn new(items: Vec<T>, next_cursor: Option<String>) -> Self {
        Self {
            items,
            next_cursor,
            total: None,
            hidden: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Count {
    pub number: usize,
    /// False when there are more than `number`.
    pub is_exact: bool,
}

impl Count {
    pub fn exactly(number: usize) -> Self {
        Self {
            number,
            is_exact: true,
        }
    }

    pub fn is_zero(&self) -> bool {
        *self == Self::exactly(0)
    }
}

impl std::fmt::Display for Count {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let more = if self.is_exact { "" } else { "more than " };
        write!(f, "{more}{}", self.number)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ResourceItem {
    #[serde(flatten)]
    pub resource: Resource,
    /// Consumers' dependencies, those outside the token's scope included.
    pub dependents: usize,
    /// The consumers that have those, each once.
    #[serde(default)]
    pub consumers: usize,
    /// The resources whose specs name it, counted in the same way.
    pub referrers: usize,
    pub drifted: bool,
    pub unused_since: Option<DateTime<Utc>>,
    /// When it may be collected. Null if it never will be.
    pub collect_after: Option<DateTime<Utc>>,
    pub deleted_at: Option<DateTime<Utc>>,
    /// Why it was kept, or what its probe last saw.
    pub note: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Detailed {
    pub resource: ResourceDetail,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ResourceDetail {
    #[serde(flatten)]
    pub item: ResourceItem,
    /// The spec in force.
    #[schema(value_type = Object)]
    pub spec: Map<String, Value>,
    /// What the cloud held when it was last observed, in the form of a spec.
    #[schema(value_type = Option<Object>)]
    pub observed: Option<Map<String, Value>>,
    pub observed_at: Option<DateTime<Utc>>,
    /// What the cloud also held and no spec can say, by the `aws` provider's names.
    #[schema(value_type = Object)]
    pub other_settings: std::collections::BTreeMap<String, Value>,
    /// What AWS or the registry has chosen for a part, such as its id or a rule's priority.
    #[schema(value_type = Object)]
    #[serde(default, skip_serializing_if = "std::collections::BTreeMap::is_empty")]
    pub part_details: std::collections::BTreeMap<String, Value>,
    pub fields: Vec<FieldInForce>,
    /// From what the cloud holds to what is declared.
    pub drift: Vec<Change>,
    /// Parts that nobody declares.
    pub foreign_parts: Vec<String>,
    /// The same with their values, and the statements that nobody declares.
    pub undeclared: Vec<Undeclared>,
    /// Why a deleted resource went.
    pub ending: Option<String>,
    /// What AWS is at work on for the registry.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub under_way: Option<UnderWay>,
    /// Another tool that claims it, going by its system tags.
    pub other_owner: Option<String>,
    /// The registered resources that its spec names.
    pub references: Vec<ResourceItem>,
    /// The resources whose specs name it.
    pub referenced_by: Vec<ResourceItem>,
    pub impact: Impact,
    /// The `contact` labels of its dependents, those outside the token's scope included.
    pub contacts: Vec<String>,
    #[serde(flatten)]
    pub ownership: Owned,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct UnderWay {
    /// In a sentence.
    pub doing: String,
    pub since: DateTime<Utc>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct FieldInForce {
    pub field: String,
    /// Only a part can be revoked.
    #[serde(default)]
    pub is_part: bool,
    /// The title of the shared document that it stands in.
    pub document: Option<String>,
    /// Null when it is declared absent.
    pub value: Value,
    pub spec_version: i32,
    pub declarers: usize,
    /// The first few of them.
    pub declared_by: Vec<String>,
    /// Set when those who declared this value have left.
    pub released_at: Option<DateTime<Utc>>,
}

/// What would break without a resource, directly or through references.
#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Impact {
    pub resources: Vec<ResourceItem>,
    pub resource_count: usize,
    /// The first 200 that the token may see.
    pub consumers: Vec<String>,
    pub consumer_count: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct DependencyItem {
    pub consumer: String,
    /// The consumer's, which may have come with another of its dependencies.
    pub owner: Option<String>,
    pub via: String,
    pub resource_id: Uuid,
    pub kind: String,
    pub account: String,
    pub region: Option<String>,
    pub name: String,
    /// The resource's.
    pub status: Status,
    /// Null when the consumer only uses the resource.
    pub spec_version: Option<i32>,
    /// The highest version in force in the fields that it declares, when that is above its own.
    pub behind: Option<i32>,
    /// Whether its declaration alone could create the resource.
    pub can_create: bool,
    pub holders: Vec<String>,
    /// One of its holders is a block that the consumer's runs no longer have.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub forgotten: bool,
    #[schema(value_type = std::collections::BTreeMap<String, String>)]
    pub source: Labels,
    pub last_seen_at: DateTime<Utc>,
}

impl DependencyItem {
    pub fn place(&self) -> String {
        ensured_core::model::identity::place(&self.account, self.region.as_deref())
    }

    /// How the consumer depends on the resource, in a few words.
    pub fn role(&self) -> String {
        let role = match (self.spec_version, self.behind) {
            (None, _) => "uses".to_owned(),
            (Some(version), None) => format!("declares v{version}"),
            (Some(version), Some(leading)) => format!("declares v{version}, behind v{leading}"),
        };
        role + if self.forgotten { ", forgotten" } else { "" }
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ConsumerItem {
    pub consumer: String,
    pub dependencies: i64,
    #[schema(value_type = std::collections::BTreeMap<String, String>)]
    pub source: Labels,
    pub last_seen_at: DateTime<Utc>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct EventItem {
    pub id: i64,
    pub at: DateTime<Utc>,
    pub action: String,
    /// The token's name, `reconciler`, or `hidden` for a consumer outside the reader's scope.
    pub actor: String,
    pub summary: String,
    pub changes: Vec<Change>,
    pub consumer: Option<String>,
    pub resource_id: Option<Uuid>,
    pub kind: Option<String>,
    pub account: Option<String>,
    pub region: Option<String>,
    pub name: Option<String>,
}

impl EventItem {
    /// Leaves only what became of the resource, and whom to ask.
    pub fn hide_consumer(&mut self, contact: Option<String>) {
        let contact = contact.map(|it| format!(" ({it})")).unwrap_or_default();
        let [kind, name] = [&self.kind, &self.name].map(|it| it.as_deref().unwrap_or_default());
        let deed = match self.action.as_str() {
            "approve" => "had a request approved on".to_owned(),
            "deny" => "had a request denied on".to_owned(),
            "join" => "set the owners, or what they allow, of".to_owned(),
            action => format!("{action}d"),
        };
        self.summary =
            format!("a consumer outside this token's scope{contact} {deed} {kind} {name}");
        (self.consumer, self.actor) = (None, "hidden".to_owned());
        self.changes
            .retain(|it| !["owners", "allow"].contains(&&*it.field));
    }
}

/// Something that needs a person. An `unchecked` account and an `undelivered` webhook have no resource.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct FindingItem {
    pub code: FindingCode,
    pub resource_id: Option<Uuid>,
    pub kind: Option<String>,
    pub account: String,
    pub region: Option<String>,
    pub name: Option<String>,
    /// When the registry first knew of it.
    pub since: DateTime<Utc>,
    pub detail: String,
    /// What to do about a finding of this code.
    pub advice: String,
    /// When an unused resource may be collected.
    pub collect_after: Option<DateTime<Utc>>,
}

impl FindingItem {
    /// What sort of thing it is about, and where that is.
    pub fn about(&self) -> String {
        let Some(kind) = &self.kind else {
            return if self.name.is_some() {
                "webhook"
            } else {
                "account"
            }
            .to_owned();
        };
        match ensured_core::model::identity::place(&self.account, self.region.as_deref()).as_str() {
            "" => kind.clone(),
            place => format!("{kind} in {place}"),
        }
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct TokenItem {
    pub id: Uuid,
    pub name: String,
    pub permissions: Vec<Permission>,
    pub consumers: Vec<String>,
    pub resources: Vec<String>,
    pub blueprints: Vec<String>,
    pub created_by: String,
    pub created_at: DateTime<Utc>,
    pub expires_at: Option<DateTime<Utc>>,
    pub revoked_at: Option<DateTime<Utc>>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct AccountItem {
    pub name: String,
    /// Null until AWS has confirmed it.
    pub aws_id: Option<String>,
    pub region: Option<String>,
}

/// The JSON form of the graph. It is streamed, so this type only describes it.
#[derive(Serialize, ToSchema)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
}
