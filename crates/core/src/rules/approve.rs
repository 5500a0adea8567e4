//! Who may see a request for approval, and who may decide it.

use crate::Time;
use crate::base::error::{Code, Result};
use crate::records::access::{Caller, Permission};
use crate::records::approval::{Approval, ApprovalStatus, Authority, LAPSES_AFTER};
use crate::records::event::{Event, EventAction};
use crate::records::ownership::Ownership;
use crate::records::record::Record;

/// Those who decide: nobody but `write` once the last owner has left.
pub fn deciders(record: Option<&Record>) -> Ownership {
    let mut deciders = record
        .map(|it| Ownership::clone(&it.ownership))
        .unwrap_or_default();
    if record.is_some_and(Record::is_ownerless) {
        deciders.owners.clear();
    }
    deciders
}

/// One that a restore or a take-over has made void is no longer shown.
pub fn may_see(caller: &Caller, approval: &Approval, deciders: &Ownership) -> bool {
    caller.grant.covers(&approval.identity)
        && deciders.honours(approval.era, "")
        && (caller.grant.permission >= Permission::Write
            || caller
                .grant
                .covers_consumer(approval.dependent.consumer.as_str())
            || deciders.is_covered_by(caller))
}

fn is_theirs(caller: &Caller, deciders: &Ownership, of: Authority) -> bool {
    match of {
        Authority::Owner => deciders.is_held_by(caller),
        _ => caller.grant.permission >= of.permission(),
    }
}

/// Refuses a caller who may not give this answer.
fn check(caller: &Caller, approval: &Approval, deciders: &Ownership, approves: bool) -> Result<()> {
    let lowest = approval.needs.iter().map(|it| it.of).min();
    if let Some(of) = lowest.filter(|of| !is_theirs(caller, deciders, *of)) {
        let why = format!(
            "The token `{}` cannot decide this request, which needs {of}.",
            caller.name
        );
        return Err(Code::Forbidden.because(why));
    }
    let asker = &approval.asked_by;
    if approves && *asker == caller.name && !caller.grant.is_admin() {
        let why = format!("The token `{asker}` has made this request, so another must approve it.");
        return Err(Code::Forbidden.because(why));
    }
    Ok(())
}

/// Whether the caller's approval would add a consent, and whether its denial would change anything.
pub fn choices(caller: &Caller, approval: &Approval, deciders: &Ownership) -> (bool, bool) {
    let may = |approves| check(caller, approval, deciders, approves).is_ok();
    let adds = approval
        .needs
        .iter()
        .any(|it| it.given_by.is_none() && is_theirs(caller, deciders, it.of));
    (
        may(true) && adds,
        may(false) && approval.status != ApprovalStatus::Denied,
    )
}

/// An approval gives the consent that is the caller's to give. A denial also ends one that was given.
pub fn decide(
    caller: &Caller,
    mut approval: Approval,
    deciders: &Ownership,
    (approves, reason): (bool, Option<String>),
    now: Time,
) -> Result<(Approval, Event)> {
    let (dependent, identity) = (&approval.dependent, &approval.identity);
    if approval.status != ApprovalStatus::Approved && approval.lapses_at <= now {
        let why = format!(
            "The request of {dependent} for {identity} has lapsed. Its next apply asks again."
        );
        return Err(Code::NotFound.because(why));
    }
    check(caller, &approval, deciders, approves)?;
    let (action, verb) = match approves {
        true => (EventAction::Approve, "approved"),
        false => (EventAction::Deny, "denied"),
    };
    let because = reason
        .as_ref()
        .map(|it| format!(": {it}"))
        .unwrap_or_default();
    let summary = format!("{verb} the request of {dependent} for {identity}{because}");
    let mut event = Event::new(action, caller, summary).about(dependent);
    for need in approval
        .needs
        .iter_mut()
        .filter(|it| is_theirs(caller, deciders, it.of))
    {
        need.given_by = approves.then(|| caller.name.clone());
        event.changes.push(need.as_change());
    }
    approval.status = match approval.needs.iter().all(|it| it.given_by.is_some()) {
        true => ApprovalStatus::Approved,
        // An owner's yes does not lift an admin's no.
        false if approves => approval.status,
        false => ApprovalStatus::Denied,
    };
    if approval.status != ApprovalStatus::Denied || !approves {
        (approval.decided_by, approval.reason) = (Some(caller.name.clone()), reason);
    }
    approval.lapses_at = now + LAPSES_AFTER;
    Ok((approval, event))
}
