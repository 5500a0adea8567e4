//! What one request changes of all that is in force. Consent is asked for this, and not for how it came about.

use std::time::Duration;

use serde_json::Value;

use super::merge::Merged;
use super::plan::Plan;
use super::{guard, writes};
use crate::model::address::Key;
use crate::model::change::Change;
use crate::model::narrower::is_within;
use crate::model::schema::Schema;
use crate::model::spec::Declaration;
use crate::model::values::Values;
use crate::records::provenance::PartOrigin;
use crate::records::record::Snapshot;
use crate::records::request::Job;
use crate::records::settled::Settled;

/// Terraform's `-replace` releases first. For so long, what was in force may come back unasked.
const RETURN_WITHIN: Duration = Duration::from_secs(3600);

pub(super) struct Shift<'a> {
    pub job: &'a Job,
    pub snapshot: &'a Snapshot,
    pub merged: &'a Merged,
    pub plan: &'a Plan,
    /// What the object holds, if there is one.
    pub present: Option<&'a Values>,
    /// From what was in force, which a hand edit is not.
    pub changes: Vec<Change>,
}

impl<'a> Shift<'a> {
    pub fn of(
        job: &'a Job,
        snapshot: &'a Snapshot,
        merged: &'a Merged,
        plan: &'a Plan,
        settled: Option<&'a Settled>,
    ) -> Self {
        let schema = job.kind.schema();
        let owned = guard::owned(schema, snapshot);
        let before = owned.map(|it| it.ledger.values()).unwrap_or_default();
        // A restored database may have lost a revocation.
        let is_doubted =
            |key: &Key| owned.is_some_and(|it| it.provenance.contradicted.contains(key));
        let is_renewed = |key: &Key| is_doubted(key) && !plan.provenance.contradicted.contains(key);
        let is_declared = |key: &Key| {
            merged
                .declaration
                .as_ref()
                .is_some_and(|it| it.spec.opinion(key).is_some())
        };
        let before = before.only(|key| {
            !(is_doubted(key) && is_declared(key) && (is_renewed(key) || settled.is_none()))
        });
        let mut changes = Change::between(schema, &before, &merged.ledger.values());
        // A setting that is dropped goes back to a value, or stays.
        changes.retain(|it| {
            let key = schema.key(&it.field);
            schema.has(&key, |field| field.is_part()) || merged.ledger.winner(&key).is_some()
        });
        let is_news = |change: &&Change| {
            let winner = owned.and_then(|it| it.ledger.winner(&schema.key(&change.field)));
            !winner.is_some_and(|it| schema.same(&change.field, it.opinion.value(), &change.to))
        };
        writes::add_others(
            schema,
            &mut changes,
            plan.changes.iter().filter(is_news).cloned(),
        );

        // The registry has written it, and lost the record of who consented.
        let is_recovered = |change: &Change| {
            let key = schema.key(&change.field);
            settled.is_some_and(|it| {
                let is_lost =
                    is_doubted(&key) || it.provenance.of(&key) == Some(PartOrigin::Recovered);
                is_lost && !change.is_removal() && change.shows_in(schema, &it.values)
            })
        };
        changes.retain(|it| !is_recovered(it) && !returns(schema, snapshot, merged, it));
        Self {
            job,
            snapshot,
            merged,
            plan,
            present: settled.map(|it| &it.values),
            changes,
        }
    }

    pub fn schema(&self) -> &'static Schema {
        self.job.kind.schema()
    }

    pub fn declares(&self, key: &str) -> bool {
        let own = self.merged.declaration.as_ref();
        own.is_some_and(|it| it.spec.opinion(key).is_some())
    }

    /// Whether the consumer had itself declared what `change` replaces.
    pub fn replaces_own(&self, change: &Change) -> bool {
        let key = self.schema().key(&change.field);
        // What an owner has left behind is not its own for having declared it since.
        let is_below = |own: &Declaration| {
            self.snapshot
                .winner(&key)
                .is_some_and(|it| own.yields && !it.rank.yields())
        };
        let consumer = &self.job.request.dependent.consumer;
        let lingering = self
            .snapshot
            .record
            .iter()
            .flat_map(|it| it.ledger.lingering_of(consumer));
        let own = self
            .snapshot
            .last_declaration()
            .into_iter()
            .chain(lingering.map(|it| &it.declaration));
        let mut said = own
            .filter(|it| !is_below(it))
            .filter_map(|it| it.spec.opinion(&key));
        said.any(|it| self.schema().same(&change.field, it.value(), &change.from))
    }

    /// Whether `change` only makes the value that was in force do less.
    pub fn narrows(&self, change: &Change) -> bool {
        is_within(self.schema(), &change.field, &change.to, &change.from)
    }
}

/// Whether `own` still denies all that `limits` do.
pub(super) fn keeps_limits<'a>(
    own: Option<&Declaration>,
    mut limits: impl Iterator<Item = (&'a Key, &'a Value)>,
) -> bool {
    limits.all(|(key, limit)| {
        let kept = own.and_then(|it| it.spec.opinion(key));
        crate::policy::keeps_denies(limit, kept.map_or(&Value::Null, |it| it.value()))
    })
}

fn returns(schema: &Schema, snapshot: &Snapshot, merged: &Merged, change: &Change) -> bool {
    let key = schema.key(&change.field);
    let Some(left) = snapshot
        .departed
        .as_ref()
        .filter(|it| it.in_force.contains(&key))
    else {
        return false;
    };
    let had = left
        .declaration
        .spec
        .iter()
        .filter(|(key, _)| left.in_force.contains(key));
    let had = had.map(|(key, opinion)| (key, opinion.value()));
    snapshot.now < left.at + RETURN_WITHIN
        && snapshot.ownership().honours(left.era, &key)
        && snapshot.winner(&key).is_none()
        && had
            .clone()
            .any(|(other, value)| *other == key && is_within(schema, &key, &change.to, value))
        && keeps_limits(merged.declaration.as_ref(), had)
}
