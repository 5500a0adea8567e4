//! Principals and destinations that were deleted. AWS refuses a whole document for one of them,
//! which would let one consumer block all the others.
//!
//! Only a refused write proves that one is dead: a read may be stale, and a role may be made again.

use serde_json::Value;

use super::writes::{FieldWrite, NameCheck};
use crate::base::arn::is_unique_id;
use crate::base::error::Error;
use crate::base::warning::{Warning, WarningCode};
use crate::model::address::Key;
use crate::model::documents::{holding, holds_statements, is_in};
use crate::model::identity::Identity;
use crate::model::schema::{Field, Schema};
use crate::model::spec::{Declaration, Opinion};
use crate::model::values::Values;
use crate::policy;
use crate::policy::principals::{Names, named_by, principals, shows_deleted, without};
use crate::records::ledger::Ledger;
use crate::records::provenance::PartOrigin;
use crate::records::record::Record;

/// What AWS checks the existence of, in one entry or in the rest of a policy.
fn names_in(schema: &Schema, key: &str, value: &Value) -> Vec<String> {
    match holding(schema, key).and_then(|field| field.document) {
        Some(_) if holds_statements(schema, key) => principals(value).collect(),
        Some(document) => Vec::from_iter((document.destination)(value)),
        None => Vec::new(),
    }
}

fn names_of(schema: &Schema, field: &Field, values: &Values) -> Names {
    let items = values.iter().filter(|(key, _)| is_in(field, key));
    items
        .flat_map(|(key, item)| names_in(schema, key, &item.value))
        .collect()
}

/// Whether `present` would satisfy `opinion`, but for principals that were left out.
pub fn is_all_that_lacks(
    schema: &Schema,
    key: &Key,
    opinion: &Opinion,
    present: &Values,
    dead: &Names,
) -> bool {
    !dead.is_empty()
        && holds_statements(schema, key)
        && schema.same(key, &without(opinion.value(), dead), present.get(key))
}

/// Those of `dead` that some value in force still names.
pub fn still_named(schema: &Schema, ledger: &Ledger, dead: &Names) -> Names {
    let in_force = ledger.in_force().filter(|_| !dead.is_empty());
    let named = in_force.flat_map(|(key, winner)| names_in(schema, key, winner.opinion.value()));
    named.filter(|name| dead.contains(name)).collect()
}

/// What the sender of `declaration` must hear.
pub fn warnings(
    schema: &Schema,
    identity: &Identity,
    declaration: Option<&Declaration>,
    dead: &Names,
) -> Vec<Warning> {
    let opinions = declaration
        .filter(|_| !dead.is_empty())
        .into_iter()
        .flat_map(|own| own.spec.iter());
    let warn = |(key, Opinion { address, .. }): (&Key, &Opinion), name: String| {
        match holds_statements(schema, key) {
        true => WarningCode::DeadPrincipal.saying(format!(
            "AWS does not know {name}, so it is left out of `{address}` of {identity}. \
             Make it again and apply once more, or take it out of the spec."
        )),
        false => WarningCode::DeadDestination.saying(format!(
            "At the last write of {identity}, AWS could not reach {name}, so `{address}` may deliver nothing. \
             Make it again and let AWS send to it, or take it out of the spec."
        )),
    }
    };
    opinions
        .flat_map(|own| {
            let names = names_in(schema, own.0, own.1.value()).into_iter();
            names
                .filter(|name| dead.contains(name))
                .map(move |name| warn(own, name))
        })
        .collect()
}

fn mentions(refusal: &Error, name: &str) -> bool {
    let words = refusal
        .detail
        .split(|c: char| c.is_whitespace() || "\"()[];".contains(c));
    words
        .map(|word| policy::as_account(word.trim_end_matches([',', '.']).to_owned()))
        .any(|word| word == name)
}

/// Who has a part in an object's documents, as one procedure's writes come to know it.
#[derive(Default)]
pub struct Contributors {
    /// What was in force before the request, and may be written. Only this is ever left out.
    in_force: Values,
    /// What the request declares.
    own: Values,
    pub dead: Names,
}

impl Contributors {
    pub fn of(schema: &Schema, record: &Record, declaration: Option<&Declaration>) -> Self {
        let is_ours = |key: &Key| {
            holding(schema, key).is_some() && record.provenance.of(key) != Some(PartOrigin::Found)
        };
        Self {
            in_force: record.ledger.values().only(is_ours),
            own: declaration.map(|own| own.spec.values()).unwrap_or_default(),
            dead: record.provenance.dead.clone(),
        }
    }

    /// Principals in force that the write would bring back.
    fn unshown(&self, field: &Field, write: &FieldWrite) -> Names {
        let of = |values: &Values| names_of(write.schema, field, values);
        &(&of(&self.in_force) & &of(&write.result())) - &of(write.present)
    }

    /// Those of them that something speaks against. The caller's own may have been made again a moment ago.
    fn suspects(&self, field: &Field, write: &FieldWrite) -> Names {
        let own = names_of(write.schema, field, &self.own);
        let evident = self.beside_an_id(write);
        &self.unshown(field, write) & &(&(&evident - &own) | &self.dead)
    }

    /// Waiting holds up all other writers, so it is only for what the caller may just have made.
    pub fn name_check(&self, write: &FieldWrite) -> NameCheck {
        let Some(field) = holding(write.schema, write.name()) else {
            return NameCheck::Wait;
        };
        let of = |values: &Values| names_of(write.schema, field, values);
        let sent = of(&write.result());
        let is_hopeless =
            sent.iter().any(|name| is_unique_id(name)) || !self.suspects(field, write).is_empty();
        // An account or `*` is never new.
        let brings_own = (&(&of(&self.own) & &sent) - &of(write.present))
            .iter()
            .any(|name| name.starts_with("arn:"));
        if brings_own && !is_hopeless {
            NameCheck::Wait
        } else {
            NameCheck::Once
        }
    }

    /// What to try leaving out after `refusal`, the likelier first.
    pub fn to_leave_out(&self, write: &FieldWrite, refusal: &Error) -> Vec<Names> {
        let Some(field) = holding(write.schema, write.name())
            .filter(|field| holds_statements(write.schema, field.name))
        else {
            return Vec::new();
        };
        let mut likely = self.suspects(field, write);
        likely.extend(
            names_of(write.schema, field, &self.in_force)
                .into_iter()
                .filter(|name| mentions(refusal, name)),
        );
        let all = &likely | &self.unshown(field, write);
        let mut tries = vec![likely, all];
        tries.dedup();
        tries.retain(|names| !names.is_empty());
        tries
    }

    /// `values` without `names`.
    pub fn leaving_out(&self, schema: &Schema, values: &Values, names: &Names) -> Values {
        let mut left = values.clone();
        for (key, item) in values
            .iter()
            .filter(|(key, _)| self.in_force.has(key) && holds_statements(schema, key))
        {
            left.set(
                schema,
                item.address.clone(),
                without(values.get(key), names),
            );
        }
        left
    }

    /// `values` without the principals in force that a refused create has named, if it named any.
    pub fn without_named(
        &mut self,
        schema: &Schema,
        values: &Values,
        refusal: &Error,
    ) -> Option<Values> {
        let in_force = schema
            .documents()
            .flat_map(|field| names_of(schema, field, &self.in_force));
        let named: Names = in_force
            .filter(|name| refusal.is_for_a_name && mentions(refusal, name))
            .collect();
        let left = Some(self.leaving_out(schema, values, &named)).filter(|left| left != values)?;
        self.dead.extend(named);
        Some(left)
    }

    /// The destinations that `refusal` is for, if the write may go past them: none is new with it.
    pub fn to_write_past(&self, write: &FieldWrite, refusal: &Error) -> Option<Names> {
        let field = holding(write.schema, write.name())
            .filter(|field| !holds_statements(write.schema, field.name))?;
        let of = |values: &Values| names_of(write.schema, field, values);
        let sent = of(&write.result());
        let named: Names = sent
            .iter()
            .filter(|name| mentions(refusal, name))
            .cloned()
            .collect();
        let blamed = if named.is_empty() { &sent } else { &named };
        blamed
            .is_subset(&(&of(write.present) | &of(&self.in_force)))
            .then_some(named)
    }

    /// AWS has taken the document of `write` as `written` has it, with `dead` left out or unchecked.
    pub fn note_written(&mut self, write: &FieldWrite, written: &Values, mut dead: Names) {
        let Some(field) = holding(write.schema, write.name()) else {
            return;
        };
        // Destinations are checked only by a write that has a new one.
        let is_checked = holds_statements(write.schema, field.name) || write.has_new_destination();
        let alive = names_of(write.schema, field, written);
        let alive = if is_checked { alive } else { Names::new() };
        dead.extend(&self.beside_an_id(write) - &alive);
        self.dead = &(&self.dead - &alive) | &dead;
    }

    /// The principals of each statement in force that shows a deleted one.
    fn beside_an_id(&self, write: &FieldWrite) -> Names {
        let all = self.in_force.iter();
        all.filter(|(key, _)| shows_deleted(write.present.get(key)))
            .flat_map(|(_, item)| principals(&item.value))
            .collect()
    }

    /// Adds to `refusal` the foreign statements that name a deleted principal.
    pub fn explain(&self, write: &FieldWrite, mut refusal: Error) -> Error {
        let result = write.result();
        let foreign = result.iter().filter(|(key, _)| {
            holds_statements(write.schema, key) && !self.in_force.has(key) && !self.own.has(key)
        });
        for (statement, number) in
            foreign.flat_map(|(_, item)| policy::statements(&item.value).iter().zip(1..))
        {
            let Some(name) =
                named_by(statement).find(|name| is_unique_id(name) || mentions(&refusal, name))
            else {
                continue;
            };
            let which = match statement["Sid"].as_str().filter(|sid| !sid.is_empty()) {
                Some(sid) => format!("`{sid}`"),
                None => format!("number {number}"),
            };
            refusal.detail += &format!(
                " The statement {which} names {name}, which no longer exists. The registry did not write it and \
                 leaves it alone, so it blocks every write until someone mends or removes it in AWS."
            );
        }
        refusal
    }
}
