//! From the spec in force and the object to the changes that one request makes: those of its own keys.

use super::drift::{self, Left};
use super::merge::Merged;
use super::{dead, settings, target, writes};
use crate::base::error::{Code, Error, Result};
use crate::base::warning::{Warning, WarningCode};
use crate::base::words;
use crate::model::address::{self, Key};
use crate::model::change::Change;
use crate::model::documents;
use crate::model::object::Object;
use crate::model::schema::{Declarers, Field, Life, Schema};
use crate::model::spec::Declaration;
use crate::model::values::Values;
use crate::records::field::InForce;
use crate::records::ledger::Ledger;
use crate::records::provenance::{PartEvent, PartOrigin, Provenance};
use crate::records::record::{Origin, Snapshot};
use crate::records::repairs::Repairs;
use crate::records::request::{Job, Request};
use crate::records::settled::{Settled, Whose, origin_of};

#[derive(Default)]
pub(super) struct Plan {
    pub changes: Vec<Change>,
    /// The drift among them.
    pub repairs: Repairs,
    pub result: Values,
    pub provenance: Provenance,
    pub takes_over: bool,
    /// Something goes only because nobody declares it.
    pub drops: bool,
    pub warnings: Vec<Warning>,
}

/// One request, and the spec in force before and after it.
pub(super) struct Planner<'a> {
    job: &'a Job,
    before: &'a Ledger,
    after: &'a Ledger,
    /// What it declares, unless it only uses the resource.
    own: Option<&'a Declaration>,
    /// Whether `own` differs from what its consumer had declared, or brings back what was revoked.
    is_new: bool,
    pub origin: Origin,
    takes_over_object: bool,
}

impl<'a> Planner<'a> {
    pub fn new(
        job: &'a Job,
        snapshot: &Snapshot,
        before: &'a Ledger,
        merged: &'a Merged,
        whose: Option<Whose>,
    ) -> Self {
        let origin = origin_of(whose, snapshot.record.as_ref());
        let own = job
            .request
            .declaration
            .as_ref()
            .and(merged.declaration.as_ref());
        let takes_over_object = job.request.take_over && origin == Origin::Adopted;
        Self {
            job,
            before,
            after: &merged.ledger,
            own,
            is_new: merged.declaration.as_ref() != snapshot.declaration()
                || merged.ledger.revoked.len() < before.revoked.len(),
            origin: if takes_over_object {
                Origin::TakenOver
            } else {
                origin
            },
            takes_over_object,
        }
    }

    fn schema(&self) -> &'static Schema {
        self.job.kind.schema()
    }

    /// Whether the request itself declares the value in force.
    fn declares(&self, key: &Key, winner: InForce) -> bool {
        let opinion = self.own.and_then(|own| own.spec.opinion(key));
        opinion.is_some_and(|own| own.agrees(winner.opinion, self.schema()))
    }

    /// Whether it is the request that brings the value into force.
    fn moves(&self, key: &Key, winner: InForce) -> bool {
        let old = self.before.winner(key);
        old.is_none_or(|old| !old.opinion.agrees(winner.opinion, self.schema()))
    }

    /// A new object gets all that is in force, but for what a restored database alone vouches for.
    pub fn create(&self, snapshot: &Snapshot) -> Result<Plan> {
        let (schema, request) = (self.schema(), &self.job.request);
        let record = snapshot.record.as_ref();
        let earlier = record.map(|it| it.provenance.clone()).unwrap_or_default();
        let in_force = self.after.in_force().filter(|(key, winner)| {
            !earlier.contradicted.contains(*key) || self.declares(key, *winner)
        });
        let values: Values = in_force
            .filter_map(|(key, winner)| Some((key.clone(), winner.opinion.item()?)))
            .collect();
        let lacking = schema.lacking(&values);
        if self.own.is_none() || !lacking.is_empty() || schema.life == Life::Found {
            let why = self.job.kind.explain_absence(&request.identity, &lacking);
            return Err(Code::NotFound.because(why).observed());
        }
        // If it was never whole, or went with its last value, nobody has deleted it by hand.
        let was_deleted = record.is_some_and(|it| it.is_missing() && self.before.declarers > 0)
            && schema.lacking(&self.before.values()).is_empty();
        if was_deleted && request.repairs.as_ref().is_some_and(|it| !it.has_missing()) {
            if record.is_some_and(|it| it.journal.is_recent(schema, snapshot.now)) {
                let why = format!(
                    "AWS does not show {}, which was written a moment ago.",
                    request.identity
                );
                return Err(Code::Unavailable.because(why).observed());
            }
            let why = format!(
                "{} has been deleted outside the registry, which the plan did not show. Plan again to make it anew.",
                request.identity
            );
            return Err(Code::NotFound.because(why).observed());
        }
        let all = Change::between(schema, &Values::default(), &values);
        Ok(Plan {
            warnings: cautions(self.job, &all, true),
            provenance: earlier.made_again(schema, &values),
            repairs: if was_deleted {
                Repairs::of_missing()
            } else {
                Repairs::default()
            },
            result: values,
            ..Plan::default()
        })
    }

    pub fn update(
        &self,
        object: &Object,
        settled: &Settled,
        deletions_paused: bool,
    ) -> Result<Plan> {
        let (schema, request) = (self.schema(), &self.job.request);
        let is_half_made = settled.whose == Whose::HalfMade;
        // What a failed request gave it must not stand in for a required setting.
        if is_half_made && (self.own.is_none() || !schema.lacking(&self.after.values()).is_empty())
        {
            return Err(still_being_created(request));
        }
        // What it is adopted with, such as a cluster's address, is not there yet.
        let is_still_made = schema.is_slow() && settled.whose.is_strangers();
        let halt = (object.halt.as_ref())
            .map(|it| format!("{} cannot be used. {}", request.identity, it.words()));
        if object.not_ready && (is_still_made || (self.own.is_none() && !self.is_new)) {
            let why =
                |state: &str| halt.unwrap_or_else(|| format!("{} {state}.", request.identity));
            return Err(match is_still_made {
                true => Code::NotReady
                    .because(why("exists, but is not ready"))
                    .observed(),
                false => Code::NotReady.because(why("is recorded, but is not ready yet")),
            });
        }
        let mut plan = Plan {
            provenance: settled.provenance.clone(),
            takes_over: self.takes_over_object,
            ..Plan::default()
        };
        if self.takes_over_object || settled.whose.is_strangers() {
            plan.provenance.inherit(schema, &settled.values);
        }
        let left = self.sort_differences(object, settled, &mut plan)?;
        plan.warnings = drift::warnings(&request.identity, left);
        plan.warnings
            .extend(halt.map(|it| WarningCode::Unusable.saying(it)));
        let unasked = self.job.kind.given_unasked().iter();
        let unasked = unasked.filter(|key| is_half_made && self.after.winner(key).is_none());
        (plan.changes)
            .extend(unasked.filter_map(|key| settled.values.item(key).map(Change::removal)));
        writes::add_implied(
            self.job.kind,
            self.after,
            &settled.values,
            &mut plan.changes,
        );
        if self.is_new {
            self.drop_undeclared(settled, deletions_paused, &mut plan)?;
        }
        writes::order(
            self.job.kind,
            &self.job.account,
            &settled.values,
            &mut plan.changes,
        );
        plan.result = settled.values.after(schema, &plan.changes);

        let added = plan.changes.iter().filter(|it| !it.is_removal());
        for key in added.map(|change| schema.key(&change.field)) {
            if schema.has(&key, Field::is_part) && !settled.values.has(&key) {
                plan.provenance.note(&key, PartEvent::Added);
            }
        }
        if self.is_new && !is_half_made && schema.is_in_aws() {
            let ledgers = [self.before, self.after];
            settings::remember(schema, &mut plan.provenance, ledgers, &settled.values);
        }
        plan.provenance.tidy(self.after, &plan.result);
        plan.provenance.dead = dead::still_named(schema, self.after, &plan.provenance.dead);
        // What is leaving anyway takes up no room.
        for key in plan.provenance.leaving(self.after) {
            let is_entry = documents::is_entry(schema, key) && !deletions_paused;
            if let Some(item) = settled.values.item(key).filter(|_| is_entry) {
                plan.result = plan.result.after(schema, [&Change::removal(item)]);
            }
        }
        plan.warnings
            .extend(self.own.and_then(|_| self.foreign_parts(settled)));
        plan.warnings
            .extend(cautions(self.job, &plan.changes, is_half_made));
        Ok(plan)
    }

    /// Puts into `plan` the differences that are the request's to write, and gives the others.
    fn sort_differences(
        &self,
        object: &Object,
        settled: &Settled,
        plan: &mut Plan,
    ) -> Result<Vec<(Left, Change)>> {
        let (schema, request) = (self.schema(), &self.job.request);
        let is_half_made = settled.whose == Whose::HalfMade;
        let (mut left, mut refused) = (Vec::new(), Vec::new());
        for (key, winner) in self.after.in_force() {
            let declares = self.declares(key, winner);
            let moves = self.is_new && self.moves(key, winner);
            let change = Change::towards(schema, key, winner.opinion, &settled.values)
                .filter(|it| !plan.provenance.respelled.explain(schema, it));
            if declares {
                plan.provenance.contradicted.remove(key);
                self.claim(key, change.is_none(), object, settled, plan);
            }
            let Some(change) = change else {
                // It is as it should be only once the journal's debt is paid.
                let mut owed = settled.owed.iter().filter(|_| declares);
                plan.changes
                    .extend(owed.find(|it| schema.key(&it.field) == *key).cloned());
                continue;
            };
            let is_own = declares || moves;
            let why = if !drift::may_write(schema, self.origin, &plan.provenance, settled, key) {
                refused.extend((declares && self.is_new).then(|| change.clone()));
                Left::Foreign
            } else if !is_own && plan.provenance.contradicted.contains(key) {
                Left::Contradicted
            } else if moves || is_half_made || (is_own && self.takes_over_object) {
                plan.changes.push(change);
                continue;
            } else if !is_own && drift::is_for_the_dead(schema, settled, key, winner) {
                continue;
            } else if !is_own && winner.is_declared {
                Left::Others
            } else if !is_own {
                Left::Released
            } else if request
                .repairs
                .as_ref()
                .is_some_and(|it| !it.has(schema, &change))
            {
                Left::Unplanned
            } else {
                plan.repairs.add(schema, &change);
                plan.changes.push(change);
                continue;
            };
            left.push((why, change));
        }
        match refused.is_empty() {
            true => Ok(left),
            false => Err(not_ours(schema, request, self.origin, refused)),
        }
    }

    /// Notes whose a part is that the request declares and the object has.
    fn claim(&self, key: &Key, matches: bool, object: &Object, settled: &Settled, plan: &mut Plan) {
        let schema = self.schema();
        if !schema.has(key, Field::is_part) || !settled.values.has(key) {
            return;
        }
        // On a stranger's object, a statement with the registry's `Sid` may be a copy.
        let trusts_sids = self.origin != Origin::Adopted || object.marker.is_some();
        plan.provenance
            .note_declared(schema, key, matches, trusts_sids);
        // Not even a take-over changes a foreign entry.
        let may_take = self.job.request.take_over && (matches || !documents::is_entry(schema, key));
        if may_take && plan.provenance.of(key) == Some(PartOrigin::Found) {
            plan.provenance.note(key, PartEvent::TakeOver);
            plan.takes_over = true;
        }
    }

    /// Takes off the parts that the request leaves undeclared, and puts back the settings.
    fn drop_undeclared(
        &self,
        settled: &Settled,
        deletions_paused: bool,
        plan: &mut Plan,
    ) -> Result<()> {
        let schema = self.schema();
        self.claim_dropped(settled, plan)?;
        let is_dropped = |key: &Key| {
            let is_ours = schema.declarers == Declarers::One
                || plan.provenance.of(key) == Some(PartOrigin::Made);
            is_ours && self.before.winner(key).is_some() && self.after.winner(key).is_none()
        };
        let dropped = settled.values.iter().filter(|(key, _)| is_dropped(key));
        let removals = Vec::from_iter(dropped.map(|(_, item)| Change::removal(item)));
        plan.drops = !removals.is_empty();
        match deletions_paused && schema.is_in_aws() && plan.drops {
            true => plan.warnings.push(target::paused(&removals)),
            false => plan.changes.extend(removals),
        }
        let spared = writes::spare_last_part(schema, &settled.values, &mut plan.changes);
        let result = settled.values.after(schema, &plan.changes);
        // A last part that is merely dropped stays. One that is declared absent never could be.
        let empties = |change: &&Change| {
            schema.has(&change.field, |field| field.required && !field.is_part())
                && !schema.lacking(&result).is_empty()
        };
        let last = spared.as_ref().or(plan.changes.iter().find(empties));
        if let Some(last) = last.filter(|it| self.after.winner(&schema.key(&it.field)).is_some()) {
            let why = format!(
                "`{}` is the last, and AWS keeps at least one. Declare its successor too.",
                last.field
            );
            return Err(Error::invalid("remove", why));
        }
        if schema.is_in_aws() && self.origin != Origin::Adopted {
            let ledgers = [self.before, self.after];
            let (back, staying) = settings::going_back(
                self.job,
                ledgers,
                settled,
                self.origin,
                &result,
                deletions_paused,
            );
            plan.drops |= !back.is_empty();
            plan.changes.extend(back);
            plan.warnings.extend(staying);
        }
        Ok(())
    }

    /// A part that was moved in and is now dropped must go like any other, or a grant would stay unseen.
    fn claim_dropped(&self, settled: &Settled, plan: &mut Plan) -> Result<()> {
        let (schema, request) = (self.schema(), &self.job.request);
        for (key, was) in self
            .before
            .in_force()
            .filter(|_| self.own.is_some() && settled.whose == Whose::Known)
        {
            let is_as_declared = schema.same(key, was.opinion.value(), settled.values.get(key));
            if !settled.values.has(key)
                || !is_as_declared
                || !was.is_declared
                || self.after.winner(key).is_some()
            {
                continue;
            }
            match plan.provenance.of(key) {
                Some(PartOrigin::TakenOver) => {}
                Some(PartOrigin::Found) if request.take_over => plan.takes_over = true,
                Some(PartOrigin::Found) if schema.has(key, |field| field.grants) => {
                    let field = &was.opinion.address;
                    let why = format!(
                        "This drops `{field}` of {}, which the registry did not put there, so it would stay in AWS. Set `take_over` \
                         to have it taken off. To leave it there, run `ensured release` for {}, and apply again.",
                        request.identity, request.dependent
                    );
                    return Err(Code::SpecConflict
                        .because(why)
                        .with("field", field)
                        .observed());
                }
                _ => continue,
            }
            plan.provenance.note(key, PartEvent::Reclaimed);
        }
        Ok(())
    }

    /// Other tools add tags all the time, so only parts that grant something earn a warning.
    fn foreign_parts(&self, settled: &Settled) -> Option<Warning> {
        let (schema, ledger) = (self.schema(), self.after);
        let statements = settled.foreign_statements(schema, ledger, &self.job.account.id);
        // A document that was found is expected to have entries of its own.
        let grants = settled
            .foreign_grants(schema, ledger)
            .chain(statements)
            .filter(|item| {
                self.origin == Origin::Created
                    || documents::holding(schema, &item.address).is_none()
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
    let is_named = |change: &Change| schema.has(&change.field, |field| field.named_by.is_some());
    let cure = match differences.iter().any(is_foreign_entry) {
        true if differences.iter().any(is_named) => {
            "The registry never changes an entry that it did not write, and AWS has one of these under any key: match it."
        }
        true => {
            "The registry never changes an entry that it did not write: match it, or choose another key."
        }
        false => {
            "Make the spec match, or set `take_over` to let the registry change it. A token without that permission then asks for approval."
        }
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
