//! Documents that AWS replaces whole, and whose entries belong to different consumers.
//!
//! An entry is a part like any other: it is merged, owned and watched by the same rules.

use serde_json::Value;

use super::schema::{Compare, Field, Life, Schema};
use super::values::Values;
use crate::policy;

/// What a field of entries says of its document.
pub struct Document {
    /// As it reads in a sentence.
    pub title: &'static str,
    /// Why two entries cannot stand together, if they cannot.
    pub clash: fn(&Value, &Value) -> Option<String>,
    /// What an entry sends events to, which AWS checks at every write.
    pub destination: fn(&Value) -> Option<String>,
    /// The actions that a statement in it could deny to the service itself.
    pub needed_actions: &'static [&'static str],
    /// For a policy that AWS will not have empty: what a placeholder denies, and to whom.
    pub placeholder: Option<fn() -> Value>,
    pub lends: Lends,
    /// Whether an entry touches only the keys that start with a text, if the resource has keys.
    pub keeps_to: Option<fn(&Value, &str) -> bool>,
    /// Whether the first of two entries that are no statements does less than the second.
    pub does_less: fn(&Value, &Value) -> bool,
}

/// What a release leaves in a document for the dependents that have no entry of their own there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lends {
    Nothing,
    /// The statements that trust an AWS service.
    ServiceTrust,
    /// The entries, if they are its last.
    LastEntries,
}

impl Document {
    pub const fn titled(title: &'static str) -> Self {
        Self {
            title,
            clash: |_, _| None,
            destination: |_| None,
            needed_actions: &[],
            placeholder: None,
            lends: Lends::Nothing,
            keeps_to: None,
            does_less: |_, _| false,
        }
    }
}

/// The field of entries that `address` is written with, as one of them or as the setting beside them.
pub fn holding<'a>(schema: &'a Schema, address: &str) -> Option<&'a Field> {
    let name = crate::model::address::split(address).0;
    schema
        .documents()
        .find(|field| field.name == name || field.written_with == Some(name))
}

/// The field of entries that dependents may rely on without declaring any.
pub fn lending(schema: &Schema) -> Option<(&Field, Lends)> {
    let mut all = schema
        .documents()
        .filter_map(|field| Some((field, field.document?.lends)));
    all.find(|(_, lends)| *lends != Lends::Nothing)
}

pub fn is_entry(schema: &Schema, address: &str) -> bool {
    schema.has(address, |field| field.document.is_some())
}

/// The title of the document that `address` stands in.
pub fn title_of(schema: &Schema, address: &str) -> Option<String> {
    Some(holding(schema, address)?.document?.title.to_owned())
}

/// Whether `address` is written in the same call as the entries of `field`.
pub fn is_in(field: &Field, address: &str) -> bool {
    let name = crate::model::address::split(address).0;
    field.name == name || field.written_with == Some(name)
}

/// Whether `address` holds statements of a policy that has entries.
pub fn holds_statements(schema: &Schema, address: &str) -> bool {
    holding(schema, address).is_some_and(|field| field.compare == Compare::Statements)
}

/// Whether `values` leave `field` with no part, and its policy with no other statement.
pub fn is_empty(field: &Field, values: &Values) -> bool {
    let has_rest = field
        .written_with
        .is_some_and(|rest| !policy::statements(values.get(rest)).is_empty());
    !has_rest && values.parts(field.name).next().is_none()
}

/// Whether the object has ceased to be, because it is nothing but its entries.
pub fn is_gone(schema: &Schema, values: &Values) -> bool {
    schema.life == Life::WithLastEntry && schema.documents().all(|field| is_empty(field, values))
}
