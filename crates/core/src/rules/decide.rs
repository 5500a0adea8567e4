//! The one decision on a request. A plan reports it; an ensure carries it out.

use super::decision::{Action, Decision, Refusal};
use super::overreach::Overreach;
use super::plan::Planner;
use super::{dead, guard, limits, lock_out, merge, permission};
use crate::base::error::{Error, Result};
use crate::model::account::Account;
use crate::model::kind::Kind;
use crate::model::spec::Declaration;
use crate::records::access::Permission;
use crate::records::record::{Dependency, Snapshot};
use crate::records::replacement::Replacement;
use crate::records::request::{Job, Request};
use crate::records::settled::{Settled, Whose};

const MAX_HOLDERS: usize = 1000;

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

pub fn decide(job: &Job, snapshot: &Snapshot, deletions_paused: bool) -> Result<Decision, Refusal> {
    let (schema, request) = (job.kind.schema(), &job.request);
    let (record, own) = (snapshot.record.as_ref(), snapshot.dependency.as_ref());
    let mut dependency = held_by(own.cloned().unwrap_or_default(), request)?;
    let settled = (snapshot.object()).map(|object| (object, Settled::of(schema, record, object)));
    let whose = settled.as_ref().map(|(_, settled)| settled.whose);

    guard::check_declaration(job, snapshot)?;
    limits::check_immutable(job, snapshot)?;
    let merged = merge::merge(schema, snapshot, request).map_err(Refusal::Conflict)?;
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

    let joins = own.is_none_or(|before| {
        before.declaration != dependency.declaration || before.holders != dependency.holders
    });
    let takes_over = plan.takes_over || merged.displaces_declarer;
    let action = match whose {
        None | Some(Whose::HalfMade) => Action::Create,
        _ if !plan.changes.is_empty() => Action::Update,
        Some(Whose::Found) => Action::Adopt,
        Some(Whose::Replaced) if request.declaration.is_some() => Action::Adopt,
        // Terraform applies only what its plan shows as work, and only an apply ends the notice.
        _ if joins || takes_over || notice.is_some() => Action::Join,
        _ => Action::None,
    };
    let overreach = match action {
        Action::None => None,
        _ => Overreach::of(job.kind, snapshot, &merged, &plan.going_back),
    };
    let is_privileged = || {
        settled
            .iter()
            .any(|(_, it)| job.kind.is_privileged(&it.values))
    };
    let needs = match action {
        Action::None => Permission::Read,
        _ if plan.takes_over && is_privileged() => Permission::Admin,
        _ if takes_over => Permission::TakeOver,
        Action::Join if !joins => Permission::Use,
        _ => permission::needed_to(action, snapshot, request, &merged),
    };
    let mut warnings = merged.warnings;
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
        needs,
        overreach,
    })
}

/// The dependency with the request's holder, which takes the place of those that came with a rename.
fn held_by(mut dependency: Dependency, request: &Request) -> Result<Dependency> {
    let Some(holder) = &request.holder else {
        return Ok(dependency);
    };
    let was_inherited = std::mem::take(&mut dependency.inherits_holders);
    if dependency.holders.contains(holder) {
        return Ok(dependency);
    }
    dependency.holders.retain(|_| !was_inherited);
    if dependency.holders.len() == MAX_HOLDERS {
        let why = format!(
            "this dependency has {MAX_HOLDERS} holders. Drop the stale ones with `ensured sync`."
        );
        return Err(Error::invalid("holder", why));
    }
    dependency.holders.push(holder.clone());
    Ok(dependency)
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
