//! One setting or part going from one value to another.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::address;
use super::address::{Address, Key};
use super::schema::{Compare, Schema};
use super::spec::Opinion;
use super::values::{Item, Values};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
pub struct Change {
    /// A setting, or one part such as `tags.Env`.
    #[schema(value_type = String)]
    pub field: Address,
    pub from: Value,
    pub to: Value,
}

impl Change {
    /// What would make `present` satisfy `opinion`.
    pub fn towards(
        schema: &Schema,
        key: &Key,
        opinion: &Opinion,
        present: &Values,
    ) -> Option<Self> {
        Self::setting(schema, key, &opinion.address, opinion.value(), present)
    }

    /// What would give `present` the value `to`.
    /// A part that is there keeps its spelling, unless that is only what its `Sid` has left of it.
    pub fn setting(
        schema: &Schema,
        key: &Key,
        address: &Address,
        to: &Value,
        present: &Values,
    ) -> Option<Self> {
        let from = present.get(key);
        (!schema.same(key, from, to)).then(|| Self {
            field: present
                .item(key)
                .filter(|_| !schema.has(key, |field| field.compare == Compare::Statements))
                .map_or(address, |item| &item.address)
                .clone(),
            from: from.clone(),
            to: to.clone(),
        })
    }

    /// All that would make `present` equal to `target`.
    pub fn between(schema: &Schema, present: &Values, target: &Values) -> Vec<Self> {
        let set = target.iter().filter_map(|(key, item)| {
            Self::setting(schema, key, &item.address, &item.value, present)
        });
        let gone = present.iter().filter(|(key, _)| !target.has(key));
        set.chain(gone.map(|(_, item)| Self::removal(item)))
            .collect()
    }

    pub fn removal(item: &Item) -> Self {
        Self {
            field: item.address.clone(),
            from: Value::clone(&item.value),
            to: Value::Null,
        }
    }

    /// Whether it alters the rights of whatever the resource is attached to.
    pub fn reaches_users(&self, schema: &Schema) -> bool {
        schema.has(&self.field, |field| field.reaches_users)
    }

    pub fn is_removal(&self) -> bool {
        self.to.is_null()
    }

    /// Whether `values` are as this change leaves them.
    pub fn shows_in(&self, schema: &Schema, values: &Values) -> bool {
        schema.same(&self.field, values.get(&schema.key(&self.field)), &self.to)
    }

    pub fn reversed(&self) -> Self {
        Self {
            field: self.field.clone(),
            from: self.to.clone(),
            to: self.from.clone(),
        }
    }

    pub fn fields(changes: &[Self]) -> String {
        address::list(changes.iter().map(|change| &change.field))
    }
}
