//! Putting everything that is in force back, on request.

use super::conflicts;
use super::drift::{self, Left};
use super::guard::{self, Detachments};
use crate::base::error::{Code, Result};
use crate::base::warning::Warning;
use crate::model::account::Account;
use crate::model::change::Change;
use crate::model::kind::Kind;
use crate::records::record::{Phase, Record};
use crate::records::settled::{Settled, origin_of};

pub struct Repair {
    pub changes: Vec<Change>,
    pub detachments: Option<Detachments>,
    pub warnings: Vec<Warning>,
}

/// `record` has just been observed.
pub fn decide(
    kind: &dyn Kind,
    account: &Account,
    record: &Record,
    deletions_paused: bool,
) -> Result<Repair> {
    let (schema, identity) = (kind.schema(), &record.identity);
    record.check_not_frozen()?;
    if deletions_paused {
        return Err(Code::DeletionsPaused.because(
            "The database may have been restored, so a repair could bring back what was revoked. \
             Have each consumer apply, and see `ensured deletions`.",
        ));
    }
    let Some(object) = record.object().filter(|_| record.phase == Phase::Live) else {
        return Err(Code::NotFound.because(format!(
            "{identity} is missing or half made. The apply of a consumer that declares it makes it again."
        )));
    };
    let settled = Settled::of(schema, Some(record), object);
    let origin = origin_of(Some(settled.whose), Some(record));
    let (mut changes, mut left) = (Vec::new(), Vec::new());
    for (key, winner) in record.ledger.in_force() {
        let Some(change) = Change::towards(schema, key, winner.opinion, &settled.values) else {
            continue;
        };
        if !drift::may_write(schema, origin, &settled.provenance, &settled, key) {
            left.push((Left::Foreign, change));
        } else if settled.provenance.contradicted.contains(key) {
            left.push((Left::Contradicted, change));
        } else {
            changes.push(change);
        }
    }
    let mut detachments = None;
    if !changes.is_empty() {
        kind.protect(account, &identity.name)?;
        changes.iter().try_for_each(|it| kind.check_change(it))?;
        let result = settled.values.after(schema, &changes);
        detachments = guard::check_repair(kind, account, record, &changes, &result)?;
        conflicts::check_variables(schema, &changes, &result)?;
    }
    Ok(Repair {
        changes,
        detachments,
        warnings: drift::warnings(identity, left),
    })
}

#[cfg(test)]
mod tests;
