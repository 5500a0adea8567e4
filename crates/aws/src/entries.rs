//! For documents that the SDK gives as types, which the registry's clean form does not spell exactly.

use ensured_core::address::Address;
use ensured_core::writes::FieldWrite;
use serde_json::Value;

use crate::Outcome;

/// An entry as AWS has it, with its key and its clean value.
pub struct Shown<T> {
    pub key: String,
    pub value: Value,
    pub raw: T,
}

/// The entries of `field` to send, given those that were read just now. One that stays as it is goes
/// back as it came, and so does one that is new since the write was decided.
pub fn to_send<T>(
    write: &FieldWrite,
    field: &str,
    mut shown: Vec<Shown<T>>,
    build: impl Fn(&str, &Value) -> Outcome<T>,
) -> Outcome<Vec<T>> {
    let result = write.result();
    shown.retain(|entry| {
        let address = Address::of_part(field, &entry.key);
        let is_known = write.present.has(&address)
            || write.left.contains(&write.schema.key(&address))
            || write.changes.iter().any(|change| change.field == address);
        !is_known || *result.get(&address) == entry.value
    });
    let lacking = result
        .parts(field)
        .filter(|(key, _)| shown.iter().all(|entry| entry.key != *key));
    let built: Vec<T> = lacking
        .map(|(key, value)| build(key, value))
        .collect::<Outcome<_>>()?;
    Ok(shown
        .into_iter()
        .map(|entry| entry.raw)
        .chain(built)
        .collect())
}
