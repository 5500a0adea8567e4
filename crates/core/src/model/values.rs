//! What an object holds, flattened so that each setting and each part is one item.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::address::{Address, Key};
use super::change::Change;
use super::schema::{Field, Schema, Shape};
use crate::base::input;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Item {
    pub address: Address,
    pub value: Arc<Value>,
}

/// What is absent has no item. Copies share the items until one is changed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Values(Arc<BTreeMap<Key, Item>>);

impl Values {
    /// `Null` for what is absent.
    pub fn get(&self, key: &str) -> &Value {
        self.0.get(key).map_or(&Value::Null, |item| &item.value)
    }

    pub fn item(&self, key: &str) -> Option<&Item> {
        self.0.get(key)
    }

    pub fn has(&self, key: &str) -> bool {
        self.0.contains_key(key)
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.get(key).as_str()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Key, &Item)> {
        self.0.iter()
    }

    /// The items whose key `is_kept`.
    pub fn only(&self, is_kept: impl Fn(&Key) -> bool) -> Self {
        let kept = self.iter().filter(|(key, _)| is_kept(key));
        kept.map(|(key, item)| (key.clone(), item.clone()))
            .collect()
    }

    /// The name and the value of each part of one field.
    pub fn parts<'a>(&'a self, field: &'a str) -> impl Iterator<Item = (&'a str, &'a Value)> {
        let items = self
            .0
            .values()
            .filter(move |item| item.address.field() == field);
        items.map(|item| (item.address.part(), &*item.value))
    }

    /// `Null` takes it off.
    pub fn set(&mut self, schema: &Schema, address: impl Into<Address>, value: impl Into<Value>) {
        let address = address.into();
        let key = schema.key(&address);
        let items = Arc::make_mut(&mut self.0);
        match value.into() {
            Value::Null => items.remove(&key),
            value => items.insert(
                key,
                Item {
                    address,
                    value: value.into(),
                },
            ),
        };
    }

    pub fn set_part(&mut self, schema: &Schema, field: &str, part: &str, value: impl Into<Value>) {
        self.set(schema, Address::of_part(field, part), value);
    }

    pub fn after<'a>(
        &self,
        schema: &Schema,
        changes: impl IntoIterator<Item = &'a Change>,
    ) -> Self {
        let mut values = self.clone();
        for change in changes {
            values.set(schema, change.field.clone(), change.to.clone());
        }
        values
    }

    /// One field as requests write it, with all of its parts.
    pub fn nested(&self, field: &Field) -> Value {
        let parts = self.parts(field.name);
        match field.shape {
            Shape::Setting => self.get(field.name).clone(),
            Shape::Set => parts.map(|(part, _)| part).collect(),
            Shape::Map(_) => parts.map(|(part, value)| (part, value.clone())).collect(),
        }
    }

    /// The reverse of [`Self::to_spec`]. It takes the values as they are.
    pub fn from_spec(schema: &Schema, spec: &Map<String, Value>) -> Self {
        let mut values = Self::default();
        for (field, value) in spec
            .iter()
            .filter_map(|(name, value)| Some((schema.field(name)?, value)))
        {
            match field.shape {
                Shape::Setting => values.set(schema, field.name, value.clone()),
                Shape::Set => {
                    for member in input::as_list(value) {
                        values.set_part(
                            schema,
                            field.name,
                            member.as_str().unwrap_or_default(),
                            member.clone(),
                        );
                    }
                }
                Shape::Map(_) => {
                    for (part, value) in value.as_object().into_iter().flatten() {
                        values.set_part(schema, field.name, part, value.clone());
                    }
                }
            }
        }
        values
    }

    /// The nested form that requests use.
    pub fn to_spec(&self, schema: &Schema) -> Map<String, Value> {
        let all = schema
            .fields
            .iter()
            .map(|field| (field.name.to_owned(), self.nested(field)));
        all.filter(|(_, value)| !input::is_blank(value)).collect()
    }
}

impl FromIterator<(Key, Item)> for Values {
    fn from_iter<I: IntoIterator<Item = (Key, Item)>>(items: I) -> Self {
        Self(Arc::new(items.into_iter().collect()))
    }
}
