//! The AWS principals that a policy names, and those among them that were deleted.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{as_account, statements, texts};
use crate::base::arn::is_unique_id;

/// ARNs, or account ids.
pub type Names = BTreeSet<String>;

pub fn named_by(statement: &Value) -> impl Iterator<Item = String> {
    texts(&statement["Principal"]["AWS"]).map(as_account)
}

pub fn principals(document: &Value) -> impl Iterator<Item = String> {
    statements(document).iter().flat_map(named_by)
}

/// Whether it still names a principal that is known to be gone.
pub fn shows_deleted(document: &Value) -> bool {
    principals(document).any(|name| is_unique_id(&name))
}

/// Without the statements that name nobody else, and `Null` if none is left.
pub fn without(document: &Value, dead: &Names) -> Value {
    if !principals(document).any(|name| dead.contains(&name)) {
        return document.clone();
    }
    let mut kept = statements(document).to_vec();
    kept.retain_mut(|statement| {
        let Some(principal) = statement
            .get_mut("Principal")
            .and_then(Value::as_object_mut)
        else {
            return true;
        };
        let named = principal.remove("AWS").unwrap_or_default();
        let alive: Vec<String> = texts(&named)
            .filter(|name| !dead.contains(&as_account(name.clone())))
            .collect();
        if !alive.is_empty() {
            principal.insert("AWS".into(), alive.into());
        }
        !principal.is_empty()
    });
    if kept.is_empty() {
        return Value::Null;
    }
    let mut left = document.clone();
    left["Statement"] = kept.into();
    left
}

pub fn without_deleted(document: &Value) -> Value {
    let deleted = principals(document).filter(|name| is_unique_id(name));
    without(document, &deleted.collect())
}

/// As much of it as lets in AWS's own services, and `Null` if nothing does.
pub fn only_services(document: &Value) -> Value {
    let names_services = |statement: &&Value| {
        let mut sorts = super::members(&statement["Principal"]).map(|(sort, _)| sort);
        statement["Effect"] == "Allow" && sorts.any(|sort| sort == "Service")
    };
    let narrowed = statements(document).iter().filter(names_services);
    let narrowed = narrowed.cloned().map(|mut statement| {
        statement["Principal"] = json!({"Service": statement["Principal"]["Service"]});
        statement
    });
    match narrowed.collect::<Vec<_>>() {
        kept if kept.is_empty() => Value::Null,
        kept => json!({"Statement": kept}),
    }
}
