//! Terraform's values, which travel as MessagePack and may be unknown, and their JSON.

use std::collections::BTreeMap;

use rmpv::Value as Packed;
use serde_json::{Value, json};

use crate::plugin::messages::Encoded;
use crate::schema::Block;

/// One block's attributes. What the configuration says is kept as it came, to the last digit.
#[derive(Clone)]
pub struct Object<'a> {
    block: &'a Block,
    values: BTreeMap<String, Packed>,
}

impl<'a> Object<'a> {
    pub fn empty(block: &'a Block) -> Self {
        let values = block
            .attributes
            .iter()
            .map(|attribute| (attribute.name.to_owned(), Packed::Nil))
            .collect();
        Self { block, values }
    }

    /// `None` for null, as before a create and after a delete.
    pub fn decode(block: &'a Block, encoded: Option<Encoded>) -> Option<Self> {
        let Packed::Map(pairs) = rmpv::decode::read_value(&mut &*encoded?.msgpack).ok()? else {
            return None;
        };
        let values = pairs
            .into_iter()
            .filter_map(|(name, value)| Some((name.as_str()?.to_owned(), value)))
            .collect();
        Some(Self { block, values })
    }

    pub fn encode(object: Option<Self>) -> Option<Encoded> {
        let packed = object.map_or(Packed::Nil, |object| {
            Packed::Map(
                object
                    .values
                    .into_iter()
                    .map(|(name, value)| (name.into(), value))
                    .collect(),
            )
        });
        let mut msgpack = Vec::new();
        rmpv::encode::write_value(&mut msgpack, &packed).expect("a vector takes every write");
        Some(Encoded {
            msgpack,
            json: Vec::new(),
        })
    }

    /// `None` if any part of it is unknown. An attribute that the block lacks is null.
    pub fn get(&self, name: &str) -> Option<Value> {
        match self.block.attribute(name).zip(self.values.get(name)) {
            Some((attribute, value)) => unpack(&attribute.cty, value),
            None => Some(Value::Null),
        }
    }

    /// `None` if it is unknown, null or blank.
    pub fn text(&self, name: &str) -> Option<String> {
        Some(self.get(name)?.as_str()?.trim().to_owned()).filter(|text| !text.is_empty())
    }

    pub fn is_known(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    pub fn is_null(&self, name: &str) -> bool {
        self.values.get(name).is_none_or(Packed::is_nil)
    }

    /// Does nothing for an attribute that the block lacks.
    pub fn set(&mut self, name: &str, value: &Value) {
        if let Some(attribute) = self.block.attribute(name) {
            self.values
                .insert(name.to_owned(), pack(&attribute.cty, value));
        }
    }

    pub fn set_unknown(&mut self, name: &str) {
        if let Some(value) = self.values.get_mut(name) {
            *value = Packed::Ext(0, vec![0]);
        }
    }

    pub fn copy(&mut self, name: &str, from: &Object) {
        self.values.extend(
            from.values
                .get(name)
                .map(|value| (name.to_owned(), value.clone())),
        );
    }
}

fn member_type(cty: &Value, member: impl serde_json::value::Index) -> &Value {
    if cty[0] == "object" || cty[0] == "tuple" {
        &cty[1][member]
    } else {
        &cty[1]
    }
}

fn unpack(cty: &Value, packed: &Packed) -> Option<Value> {
    Some(match packed {
        Packed::Ext(..) => return None,
        Packed::Array(pair) if cty == "dynamic" => {
            return unpack(
                &serde_json::from_slice(pair.first()?.as_slice()?).ok()?,
                pair.get(1)?,
            );
        }
        Packed::Array(items) => items
            .iter()
            .enumerate()
            .map(|(index, item)| unpack(member_type(cty, index), item))
            .collect::<Option<_>>()?,
        Packed::Map(pairs) => {
            let member = |(name, value): &(Packed, Packed)| {
                Some((
                    name.as_str()?.to_owned(),
                    unpack(member_type(cty, name.as_str()?), value)?,
                ))
            };
            Value::Object(pairs.iter().map(member).collect::<Option<_>>()?)
        }
        // A number that no float holds exactly comes as text.
        Packed::String(text) if cty == "number" => serde_json::from_str(text.as_str()?).ok()?,
        Packed::String(text) => text.as_str().into(),
        Packed::Integer(number) => number.as_i64().map_or(number.as_u64().into(), Value::from),
        Packed::F32(_) | Packed::F64(_) => packed.as_f64().into(),
        Packed::Boolean(flag) => (*flag).into(),
        Packed::Nil | Packed::Binary(_) => Value::Null,
    })
}

/// As `jsondecode` would type it.
fn type_of(value: &Value) -> Value {
    match value {
        Value::Null => json!("dynamic"),
        Value::Bool(_) => json!("bool"),
        Value::Number(_) => json!("number"),
        Value::String(_) => json!("string"),
        Value::Array(items) => json!(["tuple", items.iter().map(type_of).collect::<Value>()]),
        Value::Object(members) => json!([
            "object",
            members
                .iter()
                .map(|(name, value)| (name, type_of(value)))
                .collect::<Value>()
        ]),
    }
}

fn pack(cty: &Value, value: &Value) -> Packed {
    match value {
        Value::Null => Packed::Nil,
        _ if cty == "dynamic" => {
            let cty = type_of(value);
            Packed::Array(vec![
                Packed::Binary(cty.to_string().into()),
                pack(&cty, value),
            ])
        }
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => number
            .as_i64()
            .map_or_else(|| number.to_string().into(), Packed::from),
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => Packed::Array(
            items
                .iter()
                .enumerate()
                .map(|(index, item)| pack(member_type(cty, index), item))
                .collect(),
        ),
        Value::Object(members) => Packed::Map(
            members
                .iter()
                .map(|(name, value)| (name.as_str().into(), pack(member_type(cty, name), value)))
                .collect(),
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_json_survives_as_a_dynamic_value() {
        let value = json!({"text": "0.1", "numbers": [0.1, -3, u64::MAX], "none": null, "deep": {"pair": ["a", true], "empty": []}});
        assert_eq!(
            unpack(&json!("dynamic"), &pack(&json!("dynamic"), &value)),
            Some(value)
        );
    }

    #[test]
    fn one_unknown_member_makes_the_whole_unknown() {
        let map = |value| Packed::Map(vec![("a".into(), "x".into()), ("b".into(), value)]);
        let cty = json!(["map", "string"]);
        assert_eq!(unpack(&cty, &map(Packed::Ext(12, vec![0x80]))), None);
        assert_eq!(
            unpack(&cty, &map(Packed::Nil)),
            Some(json!({"a": "x", "b": null}))
        );
    }
}
