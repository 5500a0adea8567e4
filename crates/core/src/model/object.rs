//! The thing itself, as opposed to the registry's record of it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use uuid::Uuid;

use super::kind::Outputs;
use super::schema::Schema;
use super::values::Values;
use crate::Time;

/// The tag that tells the registry's own work, even half-finished, from a stranger's.
pub const MARKER_TAG: &str = "ensured:id";

pub fn is_own_tag(key: &str) -> bool {
    key.starts_with("ensured:")
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Object {
    /// As the cloud spells it.
    pub name: String,
    /// Changes when the object is deleted and made again.
    pub unique_id: String,
    pub outputs: std::sync::Arc<Outputs>,
    pub values: Values,
    /// The value of [`MARKER_TAG`].
    pub marker: Option<Uuid>,
    pub last_used: Option<Time>,
    /// It exists, but cannot be used yet.
    #[serde(default)]
    pub not_ready: bool,
    /// Why it is not ready, where waiting will not help.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub halt: Option<Halt>,
    /// Settings that no spec has, and that an export must keep. Each is named as the `aws` provider has it,
    /// like `aws_kms_key.key_usage`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub other_settings: BTreeMap<String, Value>,
    /// What AWS or the registry has chosen for a part, such as its id, by its address.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub part_details: BTreeMap<String, Value>,
}

/// What has taken an object out of use. Each has sentences that say so, and what to do.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Halt {
    PendingDeletion(String),
    Disabled(String),
}

impl Halt {
    pub fn words(&self) -> &str {
        let (Self::PendingDeletion(words) | Self::Disabled(words)) = self;
        words
    }
}

/// One look at the cloud. Its time is the database's, so that replicas' clocks do not matter.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Observation {
    /// `None` when the cloud has no such object.
    pub object: Option<Object>,
    pub at: Time,
}

impl Object {
    /// Leaves out what is unset, and what is `usual`.
    pub fn note_other(&mut self, name: &str, value: impl Into<Value>, usual: impl Into<Value>) {
        let value = value.into();
        if !value.is_null() && value != "" && value != usual.into() {
            self.other_settings.insert(name.to_owned(), value);
        }
    }

    pub fn set_child(
        &mut self,
        schema: &Schema,
        (field, key): (&str, &str),
        value: Value,
        details: Value,
    ) {
        self.values.set_part(schema, field, key, value);
        self.part_details.insert(format!("{field}.{key}"), details);
    }

    pub fn arn(&self) -> &str {
        self.outputs
            .get("arn")
            .and_then(Value::as_str)
            .unwrap_or_default()
    }
}
