//! The schema of each kind's `spec`, made from the kind's description.

use ensured_core::kinds;
use ensured_core::model::schema::{Field, Shape, Takes};
use ensured_core::model::types;
use utoipa::openapi::schema::{AdditionalProperties, SchemaType};
use utoipa::openapi::{ArrayBuilder, ObjectBuilder, RefOr, Schema, Type};

/// Each under a name such as `Spec.iam_role`.
pub fn schemas() -> impl Iterator<Item = (String, RefOr<Schema>)> {
    kinds::ALL.iter().map(|kind| {
        let schema = kind.schema();
        let object = ObjectBuilder::new()
            .description(Some(schema.about))
            .additional_properties(Some(AdditionalProperties::FreeForm(false)));
        let object = schema.declarable().fold(object, |object, field| {
            object.property(field.name, property(field))
        });
        (format!("Spec.{}", schema.kind), object.into())
    })
}

fn property(field: &Field) -> RefOr<Schema> {
    let value = ObjectBuilder::new().schema_type(match field.takes {
        Takes::Text => Type::String.into(),
        Takes::Integer => Type::Integer.into(),
        Takes::Flag => Type::Boolean.into(),
        Takes::Document => SchemaType::from_iter([Type::Object, Type::String]),
    });
    let notes = [
        (field.required, "Needed to create the resource."),
        (field.immutable, "Cannot change afterwards."),
        (field.removable, "May be named in `remove`."),
    ];
    let notes: Vec<&str> = notes
        .into_iter()
        .filter_map(|(holds, note)| holds.then_some(note))
        .collect();
    let description = Some(notes.join(" ")).filter(|text| !text.is_empty());
    let is_list = matches!(field.of_type(), types::Type::Set(_));
    match field.shape {
        Shape::Setting if !is_list => value.description(description).into(),
        Shape::Setting | Shape::Set => ArrayBuilder::new()
            .items(value)
            .description(description)
            .into(),
        Shape::Map(_) => ObjectBuilder::new()
            .additional_properties(Some(value))
            .description(description)
            .into(),
    }
}
