//! Whether one value does no more than another. Where that cannot be told, it does more.

use serde_json::Value;

use super::schema::Schema;
use crate::policy;

/// Whether `new` lets nobody in, shuts nobody out and touches nothing that `old` does not.
pub fn is_within(schema: &Schema, address: &str, new: &Value, old: &Value) -> bool {
    if schema.same(address, new, old) {
        return true;
    }
    match schema
        .field(address)
        .filter(|_| !new.is_null() && !old.is_null())
    {
        Some(field) if field.is_policy() => {
            policy::adds_no_grant(old, new)
                && policy::keeps_denies(old, new)
                && policy::keeps_denies(new, old)
        }
        Some(field) => field.document.is_some_and(|it| (it.does_less)(new, old)),
        None => false,
    }
}
