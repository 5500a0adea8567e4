//! Taking a part off at once, and stopping all other writes.

use std::sync::Arc;

use super::consent::Needs;
use super::guard::{self, Detachments};
use super::shift::Shift;
use super::{escalation, writes};
use crate::Time;
use crate::base::error::{Code, Error, Result};
use crate::base::words;
use crate::model::account::Account;
use crate::model::address::{Address, Key};
use crate::model::change::Change;
use crate::model::kind::Kind;
use crate::model::narrower::is_within;
use crate::model::schema::{Field, Schema};
use crate::model::spec::{Opinion, Wanted};
use crate::model::values::{Item, Values};
use crate::records::access::{Caller, Permission};
use crate::records::approval::{Authority, Deed, Need};
use crate::records::freeze::Freeze;
use crate::records::provenance::{PartEvent, PartOrigin};
use crate::records::record::{Origin, Phase, Record};
use crate::records::settled::{Settled, origin_of};

pub struct Revocation {
    pub parts: Vec<Address>,
    /// Of those that AWS has.
    pub removals: Vec<Change>,
    pub detachments: Option<Detachments>,
    /// The record with them out of force.
    pub revoked: Record,
}

/// Refuses a token that may not declare as an owner.
pub fn require_owner(caller: &Caller, record: &Record, verb: &str) -> Result<()> {
    match record.ownership.is_held_by(caller) && !record.is_ownerless() {
        true => Ok(()),
        false => caller.require(
            Permission::Write,
            format_args!(
                "{verb} {}, unless it may declare as an owner",
                record.identity
            ),
        ),
    }
}

/// The parts that `asked` names, as AWS has them or else as they are declared.
fn find(
    schema: &Schema,
    record: &Record,
    present: &Values,
    asked: &[String],
) -> Result<Vec<(Key, Item)>> {
    if asked.is_empty() {
        return Err(Error::invalid(
            "parts",
            "is required, such as [\"inline_policies.ads\"].",
        ));
    }
    let (in_force, revoked) = (record.ledger.values(), &record.ledger.revoked);
    let again: Values = revoked
        .iter()
        .filter_map(|(key, it)| Some((key.clone(), it.item()?)))
        .collect();
    let all = || {
        let all = in_force.iter().chain(present.iter()).chain(again.iter());
        all.filter(|(key, _)| schema.has(key, Field::is_part))
    };
    let mut found = Vec::new();
    for typed in asked.iter().map(|it| it.trim()) {
        let key = schema.key(&typed.into());
        let Some((_, item)) = all().find(|(other, _)| **other == key) else {
            let mut known = Vec::from_iter(all().map(|(_, item)| &*item.address));
            known.sort_unstable();
            known.dedup();
            return Err(Error::invalid(
                "parts",
                words::unknown("part", typed, known),
            ));
        };
        found.push((key, item.clone()));
    }
    found.sort_by(|a, b| a.0.cmp(&b.0));
    found.dedup_by(|a, b| a.0 == b.0);
    Ok(found)
}

/// `record` has just been observed. `is_another_owners` is whether an owner beyond the token's scope declares a key.
pub fn revoke(
    (kind, account): (&dyn Kind, &Account),
    caller: &Caller,
    record: &Record,
    asked: &[String],
    is_another_owners: impl Fn(&Key) -> bool,
) -> Result<Revocation> {
    let (schema, identity) = (kind.schema(), &record.identity);
    require_owner(caller, record, "revoke a part of")?;
    let settled = record.settled(schema);
    if origin_of(settled.as_ref().map(|it| it.whose), Some(record)) == Origin::Adopted {
        let why = format!(
            "{identity} is only adopted, so the registry writes nothing to it. Take it over, or edit it in AWS."
        );
        return Err(Code::SpecConflict.because(why));
    }
    let Some(Settled {
        values, provenance, ..
    }) = settled.filter(|_| record.phase == Phase::Live)
    else {
        return Err(Code::NotReady.because(format!(
            "{identity} is missing, half made or being deleted. Freeze it instead."
        )));
    };
    let (mut revoked, mut parts, mut removals) = (record.clone(), Vec::new(), Vec::new());
    for (key, item) in find(schema, record, &values, asked)? {
        let field = &item.address;
        if is_another_owners(&key) {
            caller.require(
                Permission::Write,
                format_args!("revoke `{field}`, which another owner declares"),
            )?;
        }
        if let Some(removal) = values.item(&key).map(Change::removal) {
            if !matches!(
                provenance.of(&key),
                Some(PartOrigin::Made | PartOrigin::TakenOver)
            ) {
                caller.require(
                    Permission::TakeOver,
                    format_args!("revoke `{field}`, which the registry did not write"),
                )?;
            }
            if escalation::frees_a_power(kind, account, &values, &removal) {
                caller.require(
                    Permission::Admin,
                    format_args!(
                        "revoke `{field}`, whose Deny holds in a right to change identities"
                    ),
                )?;
            }
            revoked.provenance.note(&key, PartEvent::Reclaimed);
            removals.push(removal);
        }
        let last = Opinion {
            address: field.clone(),
            wanted: Wanted::Value(item.value),
        };
        revoked.ledger.revoke(&key, last);
        Arc::make_mut(&mut revoked.ownership).void(key);
        parts.push(item.address);
    }
    if let Some(last) = writes::spare_last_part(schema, &values, &mut removals) {
        return Err(Error::invalid(
            "parts",
            format!("`{}` is the last, and AWS keeps at least one.", last.field),
        ));
    }
    kind.protect(account, &identity.name)?;
    let detachments = guard::check_repair(
        kind,
        account,
        record,
        &removals,
        &values.after(schema, &removals),
    )?;
    Ok(Revocation {
        parts,
        removals,
        detachments,
        revoked,
    })
}

/// What was revoked needs consent to return, under its own key or another.
pub(super) fn judge_returns(shift: &Shift, needs: &mut Needs) {
    let (schema, Some(record)) = (shift.schema(), &shift.snapshot.record) else {
        return;
    };
    for (key, last) in &record.ledger.revoked {
        let renamed = shift.changes.iter().filter(|it| {
            let is_grant = schema.has(key, |field| field.grants || field.document.is_some());
            let brings = |value| is_within(schema, key, last.value(), value);
            is_grant
                && it.field.field() == last.address.field()
                && brings(&it.to)
                && !brings(&it.from)
        });
        let returning = shift
            .merged
            .ledger
            .winner(key)
            .map(|it| (&it.opinion.address, it.opinion.value()));
        for (field, value) in returning
            .into_iter()
            .chain(renamed.map(|it| (&it.field, &it.to)))
        {
            let purpose = format!("bring back `{}`, which was revoked", last.address);
            needs.add(Need::new(
                Authority::Owner,
                Deed::Return,
                field,
                value,
                purpose,
            ));
        }
    }
}

/// `None` if it is frozen for that reason already.
pub fn freeze(caller: &Caller, record: &Record, reason: &str, now: Time) -> Result<Option<Record>> {
    require_owner(caller, record, "freeze")?;
    if record.phase != Phase::Live {
        let why = format!(
            "{} is being created or deleted. Try again once that has ended.",
            record.identity
        );
        return Err(Code::NotReady.because(why));
    }
    let thaw_needs = caller.grant.permission.min(Permission::Write);
    let stands = |it: &Freeze| {
        it.thaw_needs > thaw_needs || (it.thaw_needs == thaw_needs && it.reason == reason)
    };
    let freeze = Freeze {
        reason: reason.to_owned(),
        by: caller.name.clone(),
        since: now,
        thaw_needs,
    };
    Ok(
        (!record.freeze.as_ref().is_some_and(stands)).then(|| Record {
            freeze: Some(freeze),
            ..record.clone()
        }),
    )
}

/// `None` if it is not frozen.
pub fn thaw(caller: &Caller, record: &Record) -> Result<Option<Record>> {
    require_owner(caller, record, "thaw")?;
    let Some(freeze) = &record.freeze else {
        return Ok(None);
    };
    // The incident may be that an owner's token is in the wrong hands.
    caller.require(
        freeze.thaw_needs,
        format_args!("end a freeze that a `{}` token has set", freeze.thaw_needs),
    )?;
    Ok(Some(Record {
        freeze: None,
        ..record.clone()
    }))
}

#[cfg(test)]
mod tests;
