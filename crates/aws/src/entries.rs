//! For documents that the SDK gives as types, which the registry's clean form does not spell exactly.

use ensured_core::model::address::Address;
use ensured_core::rules::writes::FieldWrite;
use serde_json::Value;

use crate::Outcome;

/// An entry as AWS has it, with its key and its clean value.
pub struct Shown<T> {
    pub key: String,
    pub value: Value,
    pub raw: T,
}

/// How far the read before a write can be believed.
#[derive(Clone, Copy, PartialEq)]
#[cfg_attr(not(all(feature = "route53", feature = "s3")), allow(dead_code))]
pub enum Read {
    /// A foreign entry that it lacks, and the look before it had, is kept.
    MayLag,
    /// AWS refuses the write unless the read was current.
    Checked,
}

/// The entries of `field` to send, given those that were read just now. A foreign one goes back as it
/// came, even if it has changed since the write was decided.
pub fn to_send<T>(
    write: &FieldWrite,
    field: &str,
    mut shown: Vec<Shown<T>>,
    read: Read,
    build: impl Fn(&str, &Value) -> Outcome<T>,
) -> Outcome<Vec<T>> {
    let result = write.result();
    let is_ours = |key: &str| {
        let address = Address::of_part(field, key);
        write.recent.contains(&write.schema.key(&address))
            || write.changes.iter().any(|change| change.field == address)
    };
    shown.retain(|entry| {
        !is_ours(&entry.key) || *result.get(&Address::of_part(field, &entry.key)) == entry.value
    });
    let lacking = result
        .parts(field)
        .filter(|(key, _)| read == Read::MayLag || is_ours(key))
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
