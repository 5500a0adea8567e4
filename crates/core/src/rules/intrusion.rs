//! What a consumer that is no owner needs an owner's consent for.

use serde_json::Value;

use super::consent::{Needs, Question};
use super::escalation::ATTACHED;
use super::shift::{Shift, keeps_limits};
use crate::model::change::Change;
use crate::model::documents::{self, Lends};
use crate::model::schema::Field;
use crate::policy::{self, trust};
use crate::records::approval::{Authority, Deed, Need};

pub(super) fn judge(shift: &Shift, needs: &mut Needs) {
    let (schema, consumer) = (shift.schema(), &shift.job.request.dependent.consumer);
    let ownership = shift.snapshot.ownership();
    // Until AWS has been looked at, a restored rule may be one that was withdrawn.
    let is_believed = shift
        .snapshot
        .record
        .as_ref()
        .is_some_and(|it| !it.is_restored);
    judge_copies(shift, needs);
    judge_unseen_drops(shift, needs);
    for change in &shift.changes {
        let (address, key) = (&change.field, schema.key(&change.field));
        let Some(field) = schema.field(address) else {
            continue;
        };
        let need = |deed, purpose| Need::new(Authority::Owner, deed, address, &change.to, purpose);
        let (was_in_force, is_own) = (shift.snapshot.winner(&key), shift.replaces_own(change));
        if change.is_removal() && field.is_part() && (is_own || !shift.declares(&key)) {
            if is_own && lifts_own_limit(shift, field, change) {
                let purpose =
                    format!("drop the Deny in `{address}`, which holds in its other statements");
                needs.add(need(Deed::Declare, purpose));
            }
            continue;
        }
        let is_doubted =
            was_in_force.is_some() && change.from.is_null() && is_contradicted(shift, &key);
        if is_doubted && field.name != "tags" {
            let purpose = format!("bring back `{address}`, which AWS did not have after a restore");
            needs.add(need(Deed::Return, purpose));
        } else if was_in_force.is_some() && !is_own && !is_doubted && !change.from.is_null() {
            needs.add(need(
                Deed::Overrule,
                format!("change `{address}`, which another consumer has declared"),
            ));
        } else if !(is_own && shift.narrows(change) || is_as_it_is(shift, field, change)) {
            let is_allowed = is_believed
                && ownership
                    .rules()
                    .iter()
                    .any(|it| it.covers(schema, consumer, address, &change.to))
                && !lifts_own_limit(shift, field, change);
            if is_allowed {
                continue;
            }
            if field.name == ATTACHED {
                let arn = address.part();
                let purpose =
                    format!("attach {arn}, whose Deny would hold against all of the role");
                needs.add_if(
                    Question::Denies(arn.to_owned()),
                    need(Deed::Declare, purpose),
                );
            } else if !is_open(shift, field, change) {
                let verb = if field.is_part() { "declare" } else { "change" };
                needs.add(need(Deed::Declare, format!("{verb} `{address}`")));
            }
        }
    }
}

/// A copy of a grant that was consented to beside a Deny would outlast that Deny.
fn judge_copies(shift: &Shift, needs: &mut Needs) {
    let (schema, snapshot, own) = (
        shift.schema(),
        shift.snapshot,
        shift.merged.declaration.as_ref(),
    );
    let in_force = || snapshot.record.iter().flat_map(|it| it.ledger.in_force());
    for (key, opinion) in own.iter().flat_map(|it| it.spec.iter()) {
        let (field, value) = (&opinion.address, opinion.value());
        let is_new_copy = documents::holds_statements(schema, field)
            && snapshot
                .declaration()
                .is_none_or(|it| it.spec.opinion(key).is_none())
            && snapshot
                .winner(key)
                .is_some_and(|it| it.rank.yields() && it.opinion.agrees(opinion, schema))
            && !policy::adds_no_grant(&Value::Null, value);
        let beside =
            in_force().filter(|(other, it)| it.rank.yields() && schema.is_one_call(other, key));
        if is_new_copy && !keeps_limits(own, beside.map(|(key, it)| (key, it.opinion.value()))) {
            let purpose = format!("declare `{field}` without the Deny that stands beside it");
            needs.add(Need::new(
                Authority::Owner,
                Deed::Declare,
                field,
                value,
                purpose,
            ));
        }
    }
}

/// A Deny that it drops may stay in force for now, by a copy or by a release that lingers, and go later with nobody asked.
fn judge_unseen_drops(shift: &Shift, needs: &mut Needs) {
    let (schema, snapshot) = (shift.schema(), shift.snapshot);
    let consumer = &shift.job.request.dependent.consumer;
    let lingering = snapshot
        .record
        .iter()
        .flat_map(|it| it.ledger.lingering_of(consumer));
    let resumed = lingering
        .map(|it| &it.declaration)
        .filter(|it| it.spec.iter().any(|(key, _)| shift.declares(key)));
    for (key, had) in snapshot
        .declaration()
        .into_iter()
        .chain(resumed)
        .flat_map(|it| it.spec.iter())
    {
        let dropped = Change {
            field: had.address.clone(),
            from: had.value().clone(),
            to: Value::Null,
        };
        let is_unseen =
            !shift.declares(key) && snapshot.winner(key).is_some_and(|it| it.rank.yields());
        if is_unseen
            && schema
                .field(key)
                .is_some_and(|field| lifts_own_limit(shift, field, &dropped))
        {
            let purpose = format!(
                "drop the Deny in `{}`, which holds in its other statements",
                had.address
            );
            needs.add(Need::new(
                Authority::Owner,
                Deed::Declare,
                &had.address,
                &Value::Null,
                purpose,
            ));
        }
    }
}

fn is_contradicted(shift: &Shift, key: &str) -> bool {
    let record = shift.snapshot.record.as_ref();
    record.is_some_and(|it| it.provenance.contradicted.contains(key))
}

/// Whether it only declares a setting as AWS has it. A policy that someone put there by hand is no consent.
fn is_as_it_is(shift: &Shift, field: &Field, change: &Change) -> bool {
    !field.is_part()
        && !field.is_policy()
        && shift
            .present
            .is_some_and(|it| change.shows_in(shift.schema(), it))
}

/// Its own tags and policies, and its own trust in an AWS service.
fn is_open(shift: &Shift, field: &Field, change: &Change) -> bool {
    if change.is_removal() || policy::denies(&change.to) {
        return false;
    }
    let document = documents::holding(shift.schema(), field.name).and_then(|it| it.document);
    let replaces_nothing = field.is_part()
        || (change.from.is_null() && shift.present.is_none_or(|it| !it.has(field.name)));
    let is_service_trust = document.is_some_and(|it| it.lends == Lends::ServiceTrust)
        && !trust::has_not_principal(&change.to)
        && trust::trusted(&change.to)
            .iter()
            .all(|it| it.principal_type == "Service");
    field.is_open
        || (is_service_trust && replaces_nothing && !lifts_own_limit(shift, field, change))
}

/// Whether it takes a Deny out of a shared policy, and keeps a grant there that was consented to beside it.
fn lifts_own_limit(shift: &Shift, field: &Field, change: &Change) -> bool {
    let own = shift
        .merged
        .declaration
        .iter()
        .flat_map(|it| it.spec.iter());
    let mut others = own.filter(|(key, _)| {
        **key != shift.schema().key(&change.field) && shift.schema().is_one_call(key, field.name)
    });
    documents::holds_statements(shift.schema(), field.name)
        && !policy::keeps_denies(&change.from, &change.to)
        && others.any(|(_, it)| !policy::adds_no_grant(&Value::Null, it.value()))
}

#[cfg(test)]
mod tests;
