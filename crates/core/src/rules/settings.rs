//! A setting that an apply stops declaring goes back to what it was before, or to AWS's default.

use super::writes;
use crate::base::warning::{Warning, WarningCode};
use crate::base::words;
use crate::model::change::Change;
use crate::model::schema::{Field, Schema};
use crate::model::values::Values;
use crate::records::ledger::Ledger;
use crate::records::provenance::Provenance;
use crate::records::record::Origin;
use crate::records::request::Job;
use crate::records::settled::Settled;

/// Notes what each setting holds as it comes into force. A released value, as under `-replace`, is
/// the registry's own, and not what was there before.
pub fn remember(
    schema: &Schema,
    provenance: &mut Provenance,
    [before, after]: [&Ledger; 2],
    present: &Values,
) {
    for (key, _) in after.in_force() {
        if before.winner(key).is_none() && !schema.has(key, Field::is_part) {
            let earlier = present.get(key).clone().into();
            provenance.earlier_settings.insert(key.clone(), earlier);
        }
    }
}

/// The settings that `after` has let go of: the changes of those that go back, and a warning for each that cannot.
/// `result` is the object with the request's other changes.
pub fn going_back(
    job: &Job,
    [before, after]: [&Ledger; 2],
    settled: &Settled,
    origin: Origin,
    result: &Values,
    deletions_paused: bool,
) -> (Vec<Change>, Vec<Warning>) {
    let (schema, identity) = (job.kind.schema(), &job.request.identity);
    let (mut changes, mut staying) = (Vec::new(), Vec::new());
    for (key, old) in before.in_force() {
        let (address, value) = (&old.opinion.address, old.opinion.value());
        // One that someone has edited by hand is no longer the registry's to change.
        let is_dropped = after.winner(key).is_none() && schema.same(key, value, result.get(key));
        let Some(field) = schema.field(key).filter(|it| is_dropped && !it.is_part()) else {
            continue;
        };
        let earlier = match settled.provenance.earlier_settings.get(key) {
            Some(earlier) => Some(earlier.as_ref().clone()),
            None => field.unset().filter(|_| origin == Origin::Created),
        };
        let change = (earlier.as_ref()).map(|to| Change::setting(schema, key, address, to, result));
        let why = match change {
            Some(None) => continue,
            _ if value.is_null() && (field.required || change.is_none()) => continue,
            _ if field.required && field.removable => {
                "it is the base of its policy. Name it in `remove` to take it off"
            }
            _ if field.immutable => "AWS cannot change it",
            _ if field.is_one_way => "AWS cannot take it back",
            _ if field.required => "the resource cannot do without it",
            None => "the registry does not know what it was before",
            Some(_) if deletions_paused => {
                "deletions are paused, and the database may have lost another's declaration of it"
            }
            Some(Some(change)) => {
                changes.push(change);
                continue;
            }
        };
        staying.push((address.clone(), value.clone(), why));
    }
    // What the others imply counts for more than what a setting once was.
    if let Some((name, _)) = job.kind.implied(result, &result.after(schema, &changes)) {
        changes.retain(|change| &*change.field != name);
    }
    writes::add_implied(job.kind, after, result, &mut changes);
    let fits = |values: &Values| {
        let limits = job.kind.check_limits(&job.account, values);
        limits.and_then(|()| job.kind.check_for_name(&identity.name, values))
    };
    if !changes.is_empty() && fits(&result.after(schema, &changes)).is_err() && fits(result).is_ok()
    {
        let why = "what else is in force needs it";
        staying.extend(changes.drain(..).map(|it| (it.field, it.from, why)));
    }
    let warn = |(address, value, why)| {
        WarningCode::SettingStays.saying(format!(
            "Nobody declares `{address}` of {identity} any more, but it stays {}: {why}.",
            words::show(&value)
        ))
    };
    (changes, staying.into_iter().map(warn).collect())
}

#[cfg(test)]
mod tests;
