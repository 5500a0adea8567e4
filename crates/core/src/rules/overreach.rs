//! What a declaration does to its equals: those of other owners, or of others who are none.

use super::consent::{Needs, Question};
use super::escalation::{ATTACHED, BOUNDARY};
use super::shift::Shift;
use crate::base::warning::WarningCode;
use crate::model::address::Key;
use crate::model::change::Change;
use crate::model::schema::{Field, Schema, Shape};
use crate::model::spec::{Declaration, Opinion};
use crate::policy;
use crate::records::approval::{Authority, Deed, Need};
use crate::records::field::InForce;
use crate::records::ledger::Ledger;
use crate::records::record::Snapshot;

pub(super) fn judge_ranks(shift: &Shift, needs: &mut Needs) {
    let snapshot = shift.snapshot;
    // An operator has set a blueprint's version.
    let is_new =
        |new: &&Declaration| Some(*new) != snapshot.declaration() && new.blueprint.is_none();
    let new = shift.merged.declaration.as_ref().filter(is_new);
    let Some((record, new)) = snapshot.record.as_ref().zip(new) else {
        return;
    };
    let of = if new.yields {
        Authority::Owner
    } else {
        Authority::Write
    };
    // What the consumer has itself released in this run is not another's.
    let mut of_others = record.ledger.clone();
    for own in record
        .ledger
        .lingering_of(&shift.job.request.dependent.consumer)
    {
        of_others.stop_lingering(shift.schema(), own, false, snapshot.now);
    }
    for (key, opinion) in new.spec.iter() {
        let outranked_in = |ledger| outranked(shift.schema(), snapshot, ledger, new, key, opinion);
        if let Some(version) = outranked_in(&record.ledger).and_then(|_| outranked_in(&of_others)) {
            let field = &opinion.address;
            let purpose = format!(
                "outrank `{field}`, which another consumer declares at spec_version {version}"
            );
            needs.add(Need::new(
                of,
                Deed::Overrule,
                field,
                opinion.value(),
                purpose,
            ));
        }
    }
}

/// One owner does not limit what another relies on, and a managed policy's users may be anyone's.
pub(super) fn judge_limits(shift: &Shift, needs: &mut Needs) {
    let (job, schema) = (shift.job, shift.schema());
    let Some(record) = shift
        .snapshot
        .record
        .as_ref()
        .filter(|it| it.unique_id.is_some())
    else {
        return;
    };
    let own = job.request.dependent.consumer.glob();
    let has_others = record.ledger.dependents() > usize::from(shift.snapshot.dependency.is_some())
        && record.ownership.owners.iter().any(|glob| *glob != own);
    if !has_others && !schema.reaches_users() {
        return;
    }
    for change in shift.changes.iter().filter(|it| !it.is_removal()) {
        let (field, key) = (&change.field, schema.key(&change.field));
        // What AWS already holds limits nobody anew.
        let is_there = shift.present.is_some_and(|it| change.shows_in(schema, it));
        if is_there || (job.request.blueprint().is_some() && shift.declares(&key)) {
            continue;
        }
        let need = |purpose| Need::new(Authority::Write, Deed::Declare, field, &change.to, purpose);
        let in_aws = Change {
            from: shift
                .present
                .map(|it| it.get(&key).clone())
                .unwrap_or_default(),
            ..change.clone()
        };
        let is_loss = job
            .kind
            .caution(&in_aws)
            .is_some_and(|it| it.code == WarningCode::DataLoss);
        if is_limit(schema, change) {
            needs.add(need(format!(
                "add a limit in `{field}`, which would also hold against other consumers"
            )));
        } else if is_loss && !schema.has(field, Field::is_part) {
            needs.add(need(format!(
                "set `{field}`, which may delete other consumers' data"
            )));
        } else if field.field() == ATTACHED {
            let arn = field.part();
            let purpose =
                format!("attach {arn}, whose Deny would also hold against other consumers");
            needs.add_if(Question::Denies(arn.to_owned()), need(purpose));
        }
    }
}

/// The version of another on its own side of ownership that `new` would outrank. Even a value that agrees
/// does, as the other's next edit would then be ignored.
fn outranked(
    schema: &Schema,
    snapshot: &Snapshot,
    before: &Ledger,
    new: &Declaration,
    key: &Key,
    opinion: &Opinion,
) -> Option<i32> {
    let (rank, winner) = (new.rank(), before.winner(key));
    let says_it = |declaration: &Declaration| {
        let said = declaration.spec.opinion(key);
        declaration.rank() == rank && said.is_some_and(|said| said.agrees(opinion, schema))
    };
    // `-replace` releases first, and the value has stayed in force since.
    let returns = snapshot
        .departed
        .as_ref()
        .is_some_and(|it| says_it(&it.declaration))
        && winner.is_some_and(|held| held.rank == rank && held.opinion.agrees(opinion, schema));
    let follows = new.yields && winner.is_some_and(|it| !it.rank.yields());
    // A member of a set has no value to edit.
    let is_same_member = new.yields
        && schema.has(key, |field| matches!(field.shape, Shape::Set))
        && winner.is_some_and(|it| it.opinion.agrees(opinion, schema));
    if returns || follows || is_same_member || snapshot.declaration().is_some_and(says_it) {
        return None;
    }
    let own = snapshot
        .declaration()
        .filter(|own| own.spec.opinion(key).is_some());
    let own = own.map(Declaration::rank);
    let peers = || {
        before
            .ranks_of(key)
            .filter(|(other, ..)| other.yields() == rank.yields())
    };
    // Someone who came later, lower and with another value has nothing in force to lose.
    let leads = |winner: InForce| {
        let mut lower = peers().filter(|(other, ..)| *other < rank);
        winner.rank == rank && lower.all(|(_, said, _)| !said.agrees(winner.opinion, schema))
    };
    if own == Some(rank) && winner.is_some_and(leads) {
        return None;
    }
    let theirs = peers().filter(|(other, _, count)| *count > usize::from(own == Some(*other)));
    // One who joins another at that one's version adds nothing to what it outranks.
    let nearest = theirs
        .map(|(other, ..)| other)
        .filter(|other| *other <= rank)
        .max()?;
    (nearest < rank).then_some(nearest.version())
}

fn is_limit(schema: &Schema, Change { field, from, to }: &Change) -> bool {
    field.field() == BOUNDARY
        || (schema.has(field, Field::is_policy) && !policy::keeps_denies(to, from))
}

#[cfg(test)]
mod tests;
