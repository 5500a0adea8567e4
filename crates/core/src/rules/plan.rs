//! From the spec in force and the object to the writes that are needed and allowed.

use std::collections::BTreeSet;

use super::dead;
use super::ensure::Refusal;
use super::guard;
use super::guard::Detachments;
use super::merge::{Conflict, Merged};
use super::prune;
use super::restore::Records;
use super::take_off;
use super::watch::LONGEST_LAG;
use super::writes;
use crate::base::error::{Code, Error, Result};
use crate::base::warning::{Warning, WarningCode};
use crate::base::words;
use crate::model::address;
use crate::model::address::Key;
use crate::model::change::Change;
use crate::model::documents;
use crate::model::object::Object;
use crate::model::schema::{Declarers, Field, Schema};
use crate::model::values::Values;
use crate::records::field::InForce;
use crate::records::ledger::Ledger;
use crate::records::owners::{Owner, Owners, PartEvent};
use crate::records::record::{Origin, Snapshot};
use crate::records::request::{Job, Request};
use crate::records::standing::{Committed, Standing};
use crate::rules::conflicts;
use crate::rules::restore;

pub(super) struct Plan {
    pub changes: Vec<Change>,
    pub result: Values,
    pub origin: Origin,
    pub owners: Owners,
    pub takes_over: bool,
    pub takes_over_privileged: bool,
    pub drops_parts: bool,
    pub warnings: Vec<Warning>,
}

/// How the object differs from what is in force, sorted by what may be done about it.
#[derive(Default)]
struct Differences {
    writable: Vec<Change>,
    /// Not the registry's to write, and asked for by the caller's own declaration.
    own: Vec<Change>,
    /// Not the registry's to write, and asked for by others.
    others: Vec<Change>,
    /// Asked for by nobody who is still here.
    released: Vec<Change>,
    owners: Owners,
    takes_over_part: bool,
}

/// Runs before merging, so that two paths are reported as what they are and not as a disagreement.
pub(super) fn check_immutable(job: &Job, snapshot: &Snapshot) -> Result<()> {
    let (schema, request) = (job.kind.schema(), &job.request);
    let (Some(new), Some(object)) = (&request.declaration, snapshot.object()) else {
        return Ok(());
    };
    let is_outranked = |key: &Key| {
        let winner = snapshot
            .record
            .as_ref()
            .and_then(|record| record.ledger.winner(key));
        winner.is_some_and(|winner| winner.version > new.version && winner.is_declared)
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

pub(super) fn plan(
    job: &Job,
    snapshot: &Snapshot,
    merged: &Merged,
    committed: Option<Committed>,
    deletions_paused: bool,
) -> Result<Plan> {
    let standing = committed.as_ref().map(|committed| committed.standing);
    let origin = match (
        standing,
        snapshot.record.as_ref().map(|record| record.origin),
    ) {
        (Some(Standing::Found | Standing::Replaced), _) => Origin::Adopted,
        // Whoever made the first one may think it theirs, so the new one is never collected.
        (None | Some(Standing::HalfMade), Some(Origin::Adopted)) => Origin::TakenOver,
        (_, origin) => origin.unwrap_or(Origin::Created),
    };
    Ok(
        match (snapshot.object().zip(committed), &job.request.declaration) {
            (None, _) => to_create(job, merged, origin)?,
            (Some((object, committed)), None) if !merged.takes_parts_along => {
                to_use(job, merged, object, committed, origin)?
            }
            (Some((object, committed)), _) => {
                let is_new = merged.declaration.as_ref() != snapshot.declaration();
                let update = Update {
                    job,
                    merged,
                    object,
                    just_written: snapshot
                        .record
                        .as_ref()
                        .filter(|record| {
                            committed.standing == Standing::Known
                                && record.was_written_within(LONGEST_LAG, snapshot.now)
                        })
                        .map(|record| &record.ledger),
                    unfinished: snapshot
                        .record
                        .as_ref()
                        .and_then(|record| record.intent.as_ref())
                        .map_or(&[], |intent| &intent.changes),
                    committed,
                    is_new,
                    deletions_paused,
                };
                update.plan(origin)?
            }
        },
    )
}

impl Plan {
    fn unchanged(result: Values, origin: Origin, owners: Owners) -> Self {
        Self {
            changes: Vec::new(),
            result,
            origin,
            owners,
            takes_over: false,
            takes_over_privileged: false,
            drops_parts: false,
            warnings: Vec::new(),
        }
    }
}

pub(super) fn guard(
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
            .and_then(|()| kind.check_for_name(name, &plan.result));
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

fn to_create(job: &Job, merged: &Merged, origin: Origin) -> Result<Plan> {
    let schema = job.kind.schema();
    let values = merged.ledger.values();
    let lacking = schema.lacking(&values);
    if job.request.declaration.is_none() || !lacking.is_empty() {
        return Err(Code::NotFound
            .because(job.kind.explain_absence(&job.request.identity, &lacking))
            .observed());
    }
    let owners = Owners::of_new_object(schema, &values);
    let warnings = cautions(
        job,
        &Change::between(schema, &Values::default(), &values),
        true,
    );
    Ok(Plan {
        warnings,
        ..Plan::unchanged(values, origin, owners)
    })
}

/// A new object has nothing to lose, but its entries will act on what other consumers put into it.
fn cautions(job: &Job, changes: &[Change], is_new: bool) -> Vec<Warning> {
    let counts = |change: &&Change| {
        !is_new
            || job
                .kind
                .schema()
                .has(&change.field, |field| field.document.is_some())
    };
    changes
        .iter()
        .filter(counts)
        .filter_map(|change| job.kind.caution(change))
        .collect()
}

fn still_being_created(request: &Request) -> Error {
    Code::NotReady.because(format!(
        "{} is still being created. Try again, or set or raise `wait`.",
        request.identity
    ))
}

fn to_use(
    job: &Job,
    merged: &Merged,
    object: &Object,
    committed: Committed,
    origin: Origin,
) -> Result<Plan> {
    let identity = &job.request.identity;
    if committed.standing == Standing::HalfMade {
        return Err(still_being_created(&job.request));
    }
    if object.not_ready {
        return Err(
            Code::NotReady.because(format!("{identity} is recorded, but is not ready yet."))
        );
    }
    let mut plan = Plan::unchanged(object.values.clone(), origin, committed.owners);
    let drift = merged.ledger.drift(job.kind.schema(), &object.values);
    plan.warnings.extend(drifted(
        &job.request,
        &drift,
        "The apply of a consumer that declares it repairs it.",
    ));
    Ok(plan)
}

fn drifted(request: &Request, drift: &[Change], cure: &str) -> Option<Warning> {
    (!drift.is_empty()).then(|| {
        let (identity, fields) = (&request.identity, Change::fields(drift));
        WarningCode::Drift.saying(format!(
            "{identity} differs from its spec in {fields}. {cure}"
        ))
    })
}

/// A declarer's request for an object that exists.
struct Update<'a> {
    job: &'a Job,
    merged: &'a Merged,
    object: &'a Object,
    committed: Committed,
    /// Whether the caller's declaration changes.
    is_new: bool,
    /// The spec that was in force, if the object was written so lately that AWS may lag.
    just_written: Option<&'a Ledger>,
    /// What requests that were not committed may have written.
    unfinished: &'a [Change],
    deletions_paused: bool,
}

impl Update<'_> {
    fn schema(&self) -> &'static Schema {
        self.job.kind.schema()
    }

    fn plan(self, origin: Origin) -> Result<Plan> {
        let (schema, request, ledger) = (self.schema(), &self.job.request, &self.merged.ledger);
        let present = &self.object.values;
        // What a failed request gave it must not stand in for a required setting.
        if self.committed.standing == Standing::HalfMade
            && !schema.lacking(&ledger.values()).is_empty()
        {
            return Err(still_being_created(request));
        }
        let takes_over_object = request.take_over && origin == Origin::Adopted;
        let origin = if takes_over_object {
            Origin::TakenOver
        } else {
            origin
        };

        let Differences {
            writable,
            own,
            others,
            released,
            mut owners,
            takes_over_part,
        } = self.differences(origin);
        if self.is_new && !own.is_empty() {
            return Err(not_ours(schema, request, origin, own));
        }
        let mut changes = self.with_removals(writable, &owners);
        changes.extend(self.unlisted_removals());
        changes.extend(self.returning(&changes));
        let records = Records {
            ledger,
            owners: &owners,
            // The plan undoes them itself.
            unfinished: &[],
            may_lag: self.just_written.is_some(),
        };
        records.restore(schema, present, &mut changes);
        let paused = self.withhold_while_paused(&mut changes);
        let spared = writes::spare_last_part(schema, present, &mut changes);
        if let Some(last) = &spared {
            self.check_last_part(last)?;
            owners.note(&schema.key(&last.field), PartEvent::Spared);
        }
        writes::order(self.job.kind, &self.job.account, present, &mut changes);
        let result = present.after(schema, &changes);

        // What an unfinished write added and this one leaves on is the registry's.
        for (key, _) in result
            .iter()
            .filter(|(key, _)| !self.committed.values.has(key))
        {
            if schema.has(key, Field::is_part) {
                owners.note(key, PartEvent::Added);
            }
        }
        owners.settle(schema, ledger, &result);
        owners.note_removed(schema, &changes);
        if origin != Origin::Adopted {
            owners.remember_settings(schema, &ledger.values());
        }

        let takes_over = takes_over_object || takes_over_part;
        let not_ours = "The registry did not make that and leaves it alone: match it in the spec, or set `take_over`.";
        let nobodys =
            "Whoever declared that has left, so no apply repairs it. Declare it, or undo the edit.";
        let mut warnings = Vec::from_iter(drifted(request, &[own, others].concat(), not_ours));
        warnings.extend(drifted(request, &released, nobodys));
        warnings.extend(paused);
        warnings.extend(self.foreign_parts(origin));
        let spared_entry =
            spared.filter(|last| self.is_new && documents::holding(schema, &last.field).is_some());
        warnings.extend(spared_entry.map(|last| take_off::last_entry(&request.identity, &last)));
        warnings.extend(cautions(
            self.job,
            &changes,
            self.committed.standing == Standing::HalfMade,
        ));
        Ok(Plan {
            drops_parts: changes
                .iter()
                .any(|change| self.is_undeclared_removal(change)),
            takes_over_privileged: takes_over
                && self.job.kind.is_privileged(&self.committed.values),
            changes,
            result,
            origin,
            owners,
            takes_over,
            warnings,
        })
    }

    fn is_own(&self, key: &Key, winner: InForce) -> bool {
        let own = self.merged.declaration.as_ref();
        own.is_some_and(|own| own.version == winner.version && own.spec.opinion(key).is_some())
    }

    fn differences(&self, origin: Origin) -> Differences {
        let (schema, present) = (self.schema(), &self.committed.values);
        let mut found = Differences {
            owners: self.committed.owners.clone(),
            ..Default::default()
        };
        for (key, winner) in self.merged.ledger.in_force() {
            let is_own = self.is_own(key, winner);
            // Its declarer tries a dead principal again, and nobody else need.
            let is_left_out = !is_own
                && dead::is_all_that_lacks(
                    schema,
                    key,
                    winner.opinion,
                    present,
                    &found.owners.dead,
                );
            let change =
                Change::towards(schema, key, winner.opinion, present).filter(|_| !is_left_out);
            // A released value is not repaired, but an object that is made again gets all that the old one had.
            if !winner.is_declared && self.committed.standing != Standing::HalfMade {
                found.released.extend(change);
                continue;
            }
            let mut may_write =
                origin != Origin::Adopted && !schema.has(key, |field| field.immutable);
            if schema.has(key, Field::is_part) && present.has(key) {
                found.owners.note_declared(schema, key, change.is_none());
                // Not even a take-over changes a foreign entry.
                let may_take =
                    change.is_none() || schema.has(key, |field| field.document.is_none());
                if is_own
                    && may_take
                    && self.job.request.take_over
                    && found.owners.of(key) == Some(Owner::Found)
                {
                    found.owners.note(key, PartEvent::TakeOver);
                    found.takes_over_part = true;
                }
                may_write &= found.owners.of(key) != Some(Owner::Found);
            }
            match (may_write, is_own) {
                (true, _) => found.writable.extend(change),
                (false, true) => found.own.extend(change),
                (false, false) => found.others.extend(change),
            }
        }
        let strays = restore::strays(schema, &self.merged.ledger, &found.owners, present);
        if origin == Origin::Adopted {
            found.others.extend(strays)
        } else {
            found.writable.extend(strays)
        }
        found
    }

    /// Adds the removal of what nobody declares any more, and the undoing of an unfinished write.
    fn with_removals(&self, mut changes: Vec<Change>, owners: &Owners) -> Vec<Change> {
        let (schema, committed) = (self.schema(), &self.committed);
        let is_dropped = |key: &Key| {
            let is_ours = schema.declarers == Declarers::One
                || matches!(owners.of(key), Some(Owner::Made | Owner::Leaving));
            is_ours && self.merged.ledger.winner(key).is_none()
        };
        let dropped = committed.values.iter().filter(|(key, _)| is_dropped(key));
        changes.extend(dropped.map(|(_, item)| Change::removal(item)));
        if !committed.has_intent {
            return changes;
        }
        Change::between(
            schema,
            &self.object.values,
            &committed.values.after(schema, &changes),
        )
    }

    /// AWS may not list yet a part that the registry has just added, and would keep it for good if that were believed.
    fn unlisted_removals(&self) -> impl Iterator<Item = Change> {
        let made = self
            .committed
            .owners
            .made()
            .filter(|key| !self.object.values.has(key) && !self.committed.values.has(key));
        made.filter_map(|key| {
            let was = self.just_written?.winner(key)?.opinion.item()?;
            let stays = self
                .merged
                .ledger
                .winner(key)
                .is_some_and(|winner| winner.opinion.item().is_some());
            (!stays).then(|| Change::removal(&was))
        })
    }

    /// A part that was let go and is declared again is written even if it shows, as that read may be stale.
    /// So is an entry that only an unfinished write put there, as a later one may have replaced its document.
    fn returning(&self, changes: &[Change]) -> Vec<Change> {
        let is_written = |key: &&Key| {
            changes
                .iter()
                .any(|change| self.schema().key(&change.field) == **key)
        };
        let is_unshown = |change: &Change| {
            documents::holding(self.schema(), &change.field).is_some()
                && !change.shows_in(self.schema(), &self.object.values)
        };
        let may_be_replaced = self.just_written.is_some() || self.unfinished.iter().any(is_unshown);
        let is_unfinished = |key: &&Key| {
            may_be_replaced
                && !self.committed.values.has(key)
                && self.schema().has(key, |field| field.document.is_some())
        };
        let unfinished = self
            .object
            .values
            .iter()
            .map(|(key, _)| key)
            .filter(is_unfinished);
        let keys: BTreeSet<&Key> = self
            .committed
            .owners
            .leaving()
            .chain(unfinished)
            .filter(|key| !is_written(key))
            .collect();
        let items = keys
            .into_iter()
            .filter_map(|key| self.merged.ledger.winner(key)?.opinion.item());
        items
            .map(|item| Change::removal(&item).reversed())
            .collect()
    }

    fn is_undeclared_removal(&self, change: &Change) -> bool {
        let schema = self.schema();
        let is_in_force = self
            .merged
            .ledger
            .winner(&schema.key(&change.field))
            .is_some();
        change.is_removal() && schema.has(&change.field, Field::is_part) && !is_in_force
    }

    fn withhold_while_paused(&self, changes: &mut Vec<Change>) -> Option<Warning> {
        let is_withheld =
            |change: &mut Change| self.deletions_paused && self.is_undeclared_removal(change);
        let withheld: Vec<Change> = changes.extract_if(.., is_withheld).collect();
        (!withheld.is_empty()).then(|| take_off::paused(&withheld))
    }

    /// A last part that is merely dropped stays. One that is declared absent never could be.
    fn check_last_part(&self, removal: &Change) -> Result<()> {
        if !self.is_new || self.is_undeclared_removal(removal) {
            return Ok(());
        }
        let why = format!(
            "`{}` is the last, and AWS keeps at least one. Declare its successor too.",
            removal.field
        );
        Err(Error::invalid("remove", why))
    }

    /// Other tools add tags all the time, so only parts that grant something earn a warning.
    fn foreign_parts(&self, origin: Origin) -> Option<Warning> {
        let (schema, ledger) = (self.schema(), &self.merged.ledger);
        let grants =
            self.committed
                .foreign_grants(schema, ledger)
                .chain(
                    self.committed
                        .foreign_statements(schema, ledger, &self.job.account.id),
                );
        // A document that was found is expected to have entries of its own.
        let grants = grants.filter(|item| match documents::holding(schema, &item.address) {
            None => true,
            Some(_) => origin == Origin::Created,
        });
        let parts = address::list(grants.map(|item| &item.address));
        (!parts.is_empty()).then(|| {
            WarningCode::ForeignParts.saying(format!(
                "{} has parts that nobody declares, which are left alone: {parts}.",
                self.job.request.identity
            ))
        })
    }
}

fn not_ours(schema: &Schema, request: &Request, origin: Origin, differences: Vec<Change>) -> Error {
    let describe = |change: &Change| {
        let (from, to) = (words::show(&change.from), words::show(&change.to));
        format!("`{}` is {from} in AWS and {to} here", change.field)
    };
    let whose = match origin {
        Origin::Adopted => "exists, was not made by the registry, and does not match the spec",
        _ => "has parts that were attached outside the registry and do not match the spec",
    };
    let is_foreign_entry = |change: &Change| {
        !change.from.is_null() && schema.has(&change.field, |field| field.document.is_some())
    };
    let cure = match differences.iter().any(is_foreign_entry) {
        true => {
            "The registry never changes an entry that it did not write: match it, or choose another key."
        }
        false => "Make the spec match, or set `take_over` to let the registry change it.",
    };
    let described: Vec<String> = differences.iter().map(describe).collect();
    let why = format!(
        "{} {whose}: {}. {cure}",
        request.identity,
        described.join("; ")
    );
    Code::SpecConflict
        .because(why)
        .with("field", &differences[0].field)
        .with("differences", &differences)
        .observed()
}

#[cfg(test)]
mod tests;
