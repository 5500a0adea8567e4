//! What a dependent with no entry of its own may rely on stays while it does: trust in an AWS
//! service, and a record's last values.

use crate::base::warning::{Warning, WarningCode};
use crate::model::address::{self, Key};
use crate::model::documents::{self, Lends};
use crate::model::identity::Identity;
use crate::model::schema::Schema;
use crate::records::ledger::Ledger;
use crate::records::settled::Settled;

/// Ends the loans that have lost their reason. `counted` has the dependents as they are to be.
pub fn end_needless(
    schema: &Schema,
    ledger: &mut Ledger,
    counted: &Ledger,
    settled: Option<&Settled>,
) {
    let loans: Vec<Key> = ledger.loans().cloned().collect();
    let Some((entries, lends)) = documents::lending(schema).filter(|_| !loans.is_empty()) else {
        return;
    };
    let in_force = ledger.values();
    let is_other = |key: &Key| address::split(key).0 == entries.name && !loans.contains(key);
    let has_others = in_force.iter().any(|(key, _)| is_other(key))
        || settled.is_some_and(|it| it.foreign_parts(schema, ledger).next().is_some());
    let has_borrowers = counted.users + counted.borrowers + ledger.lingering.len() > 0;
    if !has_borrowers || (lends == Lends::LastEntries && has_others) {
        loans.iter().for_each(|key| ledger.expire(key));
    }
}

/// What the consumer whose release has turned `before` into `after` must hear.
pub fn warning(identity: &Identity, before: &Ledger, after: &Ledger) -> Option<Warning> {
    let new = after
        .loans()
        .filter(|key| before.loans().all(|old| old != *key));
    let lent = address::list(new.filter_map(|key| Some(&after.winner(key)?.opinion.address)));
    (!lent.is_empty()).then(|| {
        WarningCode::LeftBehind.saying(format!(
            "{identity} keeps {lent} while a consumer that declares none of its own depends on it. \
             `ensured prune` takes that off now."
        ))
    })
}

#[cfg(test)]
mod tests;
