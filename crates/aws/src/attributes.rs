//! SQS and SNS keep each setting as a text with a name.

use std::collections::HashMap;
use std::hash::Hash;

use ensured_core::base::input;
use ensured_core::model::schema::{Schema, Takes};
use ensured_core::model::statements;
use ensured_core::model::values::Values;
use ensured_core::policy;
use serde_json::Value;
use strum::VariantArray;

use crate::iam;

/// An empty text takes a setting off.
pub fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        value => input::text(value).unwrap_or_else(|_| policy::text(value)),
    }
}

/// `shown` gives `None` for a field that is no attribute. A flag that AWS leaves out is false.
pub fn read<'a, F: VariantArray + Copy>(
    schema: &Schema,
    shown: impl Fn(F) -> Option<Option<&'a str>>,
    policy: Option<&str>,
) -> Values {
    let mut values = Values::default();
    for (field, variant) in schema.fields.iter().zip(F::VARIANTS) {
        let value = match shown(*variant).map(iam::filled) {
            Some(Some(text)) => (field.read)(&text.into()).unwrap_or_else(|_| text.into()),
            Some(None) if field.takes == Takes::Flag => false.into(),
            _ => continue,
        };
        values.set(schema, field.name, value);
    }
    statements::note(
        &mut values,
        schema,
        iam::filled(policy).map(iam::decode).unwrap_or_default(),
    );
    values
}

/// The settings among `values`, by the names that AWS has for them.
pub fn for_create<F: VariantArray + Copy, A: Eq + Hash>(
    schema: &Schema,
    values: &Values,
    attribute: fn(F) -> Option<A>,
) -> HashMap<A, String> {
    let given = schema
        .fields
        .iter()
        .zip(F::VARIANTS)
        .filter(|(field, _)| values.has(field.name));
    given
        .filter_map(|(field, variant)| Some((attribute(*variant)?, text(values.get(field.name)))))
        .collect()
}
