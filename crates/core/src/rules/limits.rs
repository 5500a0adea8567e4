//! What AWS, the guardrails or the size of a record would not allow a request to do.

use super::conflicts;
use super::decision::Refusal;
use super::guard::{self, Detachments};
use super::merge::Conflict;
use super::plan::Plan;
use super::prune;
use crate::base::error::{Code, Error, Result};
use crate::base::words;
use crate::model::address::Key;
use crate::model::change::Change;
use crate::model::values::Values;
use crate::records::ledger::Ledger;
use crate::records::record::Snapshot;
use crate::records::request::Job;

const MAX_LEDGER_SIZE: usize = 2000;

/// Runs before merging, so that two paths are reported as what they are and not as a disagreement.
pub(super) fn check_immutable(job: &Job, snapshot: &Snapshot) -> Result<()> {
    let (schema, request) = (job.kind.schema(), &job.request);
    let (Some(new), Some(object)) = (&request.declaration, snapshot.object()) else {
        return Ok(());
    };
    let is_outranked = |key: &Key| {
        let winner = snapshot.winner(key);
        winner.is_some_and(|winner| winner.rank.version() > new.version && winner.is_declared)
    };
    let change = new
        .spec
        .iter()
        .filter(|(key, _)| schema.has(key, |field| field.immutable) && !is_outranked(key))
        .find_map(|(key, opinion)| Change::towards(schema, key, opinion, &object.values));
    let Some(change) = change.filter(|_| !new.repeats(snapshot.declaration(), schema)) else {
        return Ok(());
    };
    let (field, from, to) = (
        &change.field,
        words::show(&change.from),
        words::show(&change.to),
    );
    let why = format!(
        "`{field}` of {} is {from} and cannot become {to}: AWS would have to replace the resource. \
         Declare the present value, leave the field out, or choose another name.",
        request.identity
    );
    Err(Code::ImmutableField
        .because(why)
        .with("field", field)
        .with("differences", [&change])
        .observed())
}

pub(super) fn check_size(snapshot: &Snapshot, ledger: &Ledger) -> Result<()> {
    let before = || {
        snapshot
            .record
            .as_ref()
            .map_or(0, |record| record.ledger.size())
    };
    match ledger.size() {
        size if size > MAX_LEDGER_SIZE && size > before() => Err(Error::invalid(
            "spec",
            format!(
                "with this, all consumers together would declare {size} settings and parts, and the limit is {MAX_LEDGER_SIZE}. \
             Those in `remove` count, and each version by itself. Drop what is no longer needed."
            ),
        )),
        _ => Ok(()),
    }
}

pub(super) fn check_plan(
    job: &Job,
    snapshot: &Snapshot,
    ledger: &Ledger,
    plan: &Plan,
) -> Result<Option<Detachments>, Refusal> {
    let (kind, account, name) = (job.kind, &*job.account, &job.request.identity.name);
    let creates = snapshot.object().is_none();
    let widens_spec = guard::widens_spec(job, snapshot, ledger);
    if !creates && !plan.takes_over && plan.changes.is_empty() && !widens_spec {
        return Ok(None);
    }
    kind.protect(account, name)?;
    for change in &plan.changes {
        kind.check_change(change).map_err(Error::observed)?;
    }
    let detachments = guard::check_writes(job, snapshot, &plan.changes, &plan.result, widens_spec)?;
    // What only takes parts away cannot break a limit, even on a resource that is already over it.
    if creates || !plan.changes.iter().all(Change::is_removal) {
        let schema = kind.schema();
        let written = if creates {
            &Change::between(schema, &Values::default(), &plan.result)
        } else {
            &plan.changes
        };
        conflicts::check_clashes(schema, ledger, written, &plan.result)
            .map_err(|clash| Refusal::Conflict(Conflict::Clash(clash)))?;
        conflicts::check_variables(schema, written, &plan.result)?;
        let within_limits = kind
            .check_limits(account, &plan.result)
            .and_then(|()| kind.check_for_name(name, &plan.result))
            .and_then(|()| kind.check_result(name, &plan.result));
        within_limits.map_err(|mut error| {
            error.detail += &prune::suggestion(schema, ledger, &plan.result);
            match conflicts::oversize(schema, ledger, &plan.result, &error) {
                Some(oversize) => Refusal::Conflict(Conflict::Oversize(oversize.into())),
                None => {
                    error.detail +=
                        " This counts what other consumers declare and what is attached directly.";
                    error.into()
                }
            }
        })?;
    }
    Ok(detachments)
}
