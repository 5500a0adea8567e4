//! Tags, which all services take in the same form.

use ensured_core::model::object::MARKER_TAG;
use ensured_core::model::object::Object;
use ensured_core::model::schema::Schema;
use ensured_core::model::values::Values;

pub fn pairs(values: &Values) -> impl Iterator<Item = (&str, &str)> {
    values
        .parts("tags")
        .map(|(key, value)| (key, value.as_str().unwrap_or_default()))
}

/// Files observed tags, with the registry's own apart from the rest.
pub fn note(
    object: &mut Object,
    schema: &Schema,
    tags: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
) {
    for (key, value) in tags {
        let (key, value) = (key.as_ref(), value.as_ref());
        match key {
            MARKER_TAG => object.marker = value.parse().ok(),
            _ => object.values.set_part(schema, "tags", key, value),
        }
    }
}

#[cfg(any(feature = "kms", feature = "s3", feature = "sns", feature = "sqs"))]
pub type Map = std::collections::HashMap<String, String>;

#[cfg(any(feature = "s3", feature = "sqs"))]
pub fn map(values: &Values) -> Map {
    pairs(values)
        .map(|(key, value)| (key.to_owned(), value.to_owned()))
        .collect()
}
