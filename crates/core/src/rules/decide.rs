//! The one decision on a request. A plan reports it; an ensure carries it out.

use super::consent::Needs;
use super::decision::{Action, Decision, Refusal};
use super::holders::{Held, Sum};
use super::merge::{Conflict, Merged};
use super::owners::{Assume, Standing};
use super::plan::Planner;
use super::shift::Shift;
use super::{dead, guard, holders, limits, lock_out, merge, owners, permission};
use crate::base::error::Result;
use crate::model::account::Account;
use crate::model::address::Key;
use crate::model::kind::Kind;
use crate::model::object::Object;
use crate::model::spec::{Declaration, Opinion};
use crate::model::values::Values;
use crate::records::access::Permission;
use crate::records::record::{Record, Snapshot};
use crate::records::replacement::Replacement;
use crate::records::request::{Job, Request};
use crate::records::settled::{Settled, Whose};

/// The checks that need neither the records nor the cloud.
pub fn check_request(kind: &dyn Kind, account: &Account, request: &Request) -> Result<()> {
    if let Some(region) = &request.identity.region {
        account.check_region(region)?;
    }
    let Some(Declaration { spec, .. }) = &request.declaration else {
        return Ok(());
    };
    let values = spec.values();
    kind.check_limits(account, &values)?;
    kind.check_for_name(&request.identity.name, &values)
}

/// Whether the request repeats what is in force and in AWS, so that deciding it judges no policy.
pub fn is_routine(job: &Job, snapshot: &Snapshot) -> bool {
    let (schema, earlier) = (job.kind.schema(), snapshot.declaration());
    let is_in_force = |(key, own): (&Key, &Opinion)| {
        (snapshot.winner(key)).is_some_and(|it| it.opinion.agrees(own, schema))
    };
    let repeats = match &job.request.declaration {
        Some(own) => own.repeats(earlier, schema) && own.spec.iter().all(is_in_force),
        None => earlier.is_none(),
    };
    let is_as_declared = |(record, object): (&Record, &Object)| {
        record.journal.owes_nothing() && record.drift(schema, &object.values).is_empty()
    };
    repeats
        && !job.request.take_over
        && (snapshot.record.as_ref().zip(snapshot.object())).is_some_and(is_as_declared)
}

pub fn decide(job: &Job, snapshot: &Snapshot, deletions_paused: bool) -> Result<Decision, Refusal> {
    let spelled = spelled_as_known(job, snapshot);
    let job = spelled.as_ref().unwrap_or(job);
    let held = holders::join(job.kind.schema(), snapshot, &job.request)?;
    let mut summed;
    let job = match &held.sum {
        Sum::Of(sum) => {
            summed = job.clone();
            summed.request.declaration = Some(sum.clone());
            &summed
        }
        Sum::AsSent | Sum::Unchanged => job,
    };
    let only_plans = job.caller.grant.permission == Permission::Read;
    let again = |assume| decide_assuming(job, snapshot, &held, deletions_paused, assume);
    // Being named an owner must not stop an unchanged apply.
    let repeats_yielding = || {
        let (new, earlier) = (
            job.request.declaration.as_ref(),
            snapshot.declaration().filter(|it| it.yields),
        );
        earlier.is_some() && new.is_some_and(|it| it.repeats(earlier, job.kind.schema()))
    };
    match again(Assume::Nothing) {
        Ok(decision) if decision.takes_over => again(Assume::TakeOver),
        Ok(it) if !it.dependency.yields() && !it.needs.is_empty() && repeats_yielding() => {
            again(Assume::KeptRank)
        }
        Err(Refusal::Conflict(_)) if repeats_yielding() => again(Assume::KeptRank),
        // A pull request's token does not tell whether the pipeline's counts as an owner.
        Err(Refusal::Conflict(Conflict::Disagreement(it))) if only_plans && it.is_for_yielding => {
            again(Assume::Write)
        }
        outcome => outcome,
    }
}

/// A value that is there in another spelling must not be added again.
fn spelled_as_known(job: &Job, snapshot: &Snapshot) -> Option<Job> {
    let stands_for = job.kind.other_spelling()?;
    let (mut spelled, name) = (job.clone(), &job.request.identity.name);
    let stands_for = |known: &str, typed: &str| stands_for(name, known, typed);
    let addresses =
        |values: &Values| Vec::from_iter(values.iter().map(|(_, it)| it.address.clone()));
    // AWS's own spelling goes first.
    let mut known = snapshot
        .object()
        .map(|it| addresses(&it.values))
        .unwrap_or_default();
    let mut in_force = (snapshot.record.as_ref())
        .map(|it| addresses(&it.ledger.values()))
        .unwrap_or_default();
    in_force.retain(|own| !known.iter().any(|it| stands_for(it.part(), own.part())));
    known.extend(in_force);
    let spec = &mut spelled.request.declaration.as_mut()?.spec;
    *spec = spec.spelled_as(job.kind.schema(), known, stands_for);
    Some(spelled)
}

fn decide_assuming(
    job: &Job,
    snapshot: &Snapshot,
    held: &Held,
    deletions_paused: bool,
    assume: Assume,
) -> Result<Decision, Refusal> {
    let (schema, request) = (job.kind.schema(), &job.request);
    let (record, own) = (snapshot.record.as_ref(), snapshot.dependency.as_ref());
    let mut dependency = held.dependency.clone();
    let settled = (snapshot.object()).map(|object| (object, Settled::of(schema, record, object)));
    let whose = settled.as_ref().map(|(_, settled)| settled.whose);

    guard::check_declaration(job, snapshot)?;
    limits::check_immutable(job, snapshot)?;
    let standing = Standing::of(job, snapshot, whose, assume);
    let merged = match held.sum {
        Sum::Unchanged => Merged::unchanged(snapshot),
        _ => merge::merge(schema, snapshot, request, standing.declaration.as_ref())
            .map_err(Refusal::Conflict)?,
    };
    limits::check_size(snapshot, &merged.ledger)?;
    let before = record.map(|it| it.ledger.clone()).unwrap_or_default();
    let planner = Planner::new(job, snapshot, &before, &merged, whose);
    let origin = planner.origin;
    let plan = match &settled {
        None => planner.create(snapshot)?,
        Some((object, settled)) => planner.update(object, settled, deletions_paused)?,
    };
    let detachments = limits::check_plan(job, snapshot, &merged.ledger, &plan)?;

    let replacement = replacement(snapshot, whose);
    let notice = replacement.as_ref().filter(|replacement| {
        let is_untold = own.is_some_and(|own| replacement.is_news_to(own));
        is_untold || whose == Some(Whose::Replaced)
    });
    dependency.declaration = merged.declaration.clone();
    if !request.source.is_empty() {
        dependency.source = request.source.clone();
    }
    if let Some(replacement) = &replacement {
        dependency.told_of = Some(replacement.new_id.clone());
    }

    let (mut ownership, not_owner) =
        standing.ownership_with(job, snapshot.declaration(), merged.declaration.as_ref());
    let owns_anew = ownership != snapshot.ownership();
    let joins = owns_anew
        || merged.ledger.revoked.len() < before.revoked.len()
        || own.is_none_or(|before| {
            before.declaration != dependency.declaration
                || before.holders != dependency.holders
                || before.shares.sent != dependency.shares.sent
        });
    let takes_over = plan.takes_over || merged.displaces_declarer || standing.takes_all;
    let action = match whose {
        None | Some(Whose::HalfMade) => Action::Create,
        _ if !plan.changes.is_empty() => Action::Update,
        Some(Whose::Found) => Action::Adopt,
        Some(Whose::Replaced) if request.declaration.is_some() => Action::Adopt,
        // Terraform applies only what its plan shows as work, and only an apply ends the notice.
        _ if joins || takes_over || notice.is_some() => Action::Join,
        _ => Action::None,
    };
    let mut needs = Needs::none(&job.caller);
    if action != Action::None {
        let shift = Shift::of(
            job,
            snapshot,
            &merged,
            &plan,
            settled.as_ref().map(|it| &it.1),
        );
        needs = Needs::of(&shift, &standing, origin, takes_over);
        owners::spend_consent(&mut ownership, &snapshot.ownership(), takes_over);
    }
    let permission = match action {
        Action::None => Permission::Read,
        Action::Join if !joins && !takes_over => Permission::Use,
        _ => permission::needed_to(action, snapshot, request, &merged, takes_over),
    };
    let mut warnings = merged.warnings;
    warnings.extend(held.warnings.iter().cloned());
    warnings.extend(not_owner);
    warnings.extend(notice.map(|notice| notice.warning(&request.identity)));
    warnings.extend(plan.warnings);
    warnings.extend(dead::warnings(
        schema,
        &request.identity,
        merged.declaration.as_ref(),
        &plan.provenance.dead,
    ));
    let lock_outs = snapshot.object().map(|object| {
        lock_out::lock_outs(
            schema,
            &merged.ledger,
            merged.declaration.as_ref(),
            &object.values,
            &plan.changes,
        )
    });
    Ok(Decision {
        action,
        whose,
        changes: plan.changes,
        repairs: plan.repairs,
        result: plan.result,
        warnings,
        origin,
        takes_over,
        displaces_declarer: merged.displaces_declarer,
        drops: plan.drops,
        detachments,
        ledger: merged.ledger,
        lock_outs: lock_outs.unwrap_or_default(),
        provenance: plan.provenance,
        replacement,
        dependency,
        owner_changes: match owns_anew {
            true => owners::changes(&snapshot.ownership(), &ownership, job),
            false => Vec::new(),
        },
        ownership,
        permission,
        needs,
        dispute: held.dispute.clone(),
    })
}

/// The notice on record, or a new one for all dependents if this is the first apply to see the stranger.
fn replacement(snapshot: &Snapshot, whose: Option<Whose>) -> Option<Replacement> {
    let record = snapshot.record.as_ref()?;
    if whose != Some(Whose::Replaced) {
        return record.replacement.clone();
    }
    Some(Replacement {
        old_id: record.unique_id.clone()?,
        new_id: record.object()?.unique_id.clone(),
        untold: record.ledger.dependents(),
    })
}

#[cfg(test)]
mod tests;
