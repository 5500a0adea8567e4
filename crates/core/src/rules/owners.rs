//! Whether a request speaks as an owner, and who owns the resource after it.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::base::glob::glob_covers;
use crate::base::warning::{Warning, WarningCode};
use crate::model::address::Address;
use crate::model::change::Change;
use crate::model::schema::Declarers;
use crate::model::spec::Declaration;
use crate::records::access::Permission;
use crate::records::approval::{Authority, Deed, Need};
use crate::records::ownership::Ownership;
use crate::records::record::{Origin, Snapshot};
use crate::records::request::Job;
use crate::records::settled::{Whose, origin_of};

pub const TAKE_OVER: &str = "take_over";
const OWNERS: &str = "owners";

/// What a first decision has shown, and a second is to assume.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Assume {
    Nothing,
    /// It takes over a part or a publisher, which makes it an owner.
    TakeOver,
    /// The token only plans, and one with `write` is to apply.
    Write,
    /// It repeats a declaration that yields, and could not stand as an owner's.
    KeptRank,
}

pub(super) struct Standing {
    pub is_owner: bool,
    /// It takes the whole resource over, from a stranger or from nobody.
    pub takes_all: bool,
    /// The request's, ranked.
    pub declaration: Option<Declaration>,
    /// Afterwards, but for the request's `allow`.
    ownership: Arc<Ownership>,
    /// For naming other owners.
    pub need: Option<Need>,
}

impl Standing {
    pub fn of(job: &Job, snapshot: &Snapshot, whose: Option<Whose>, assume: Assume) -> Self {
        let (request, record) = (&job.request, snapshot.record.as_ref());
        let (consumer, mut ownership) = (&request.dependent.consumer, snapshot.ownership());
        let has_write = job.caller.grant.permission >= Permission::Write || assume == Assume::Write;
        let founds = matches!(whose, None | Some(Whose::HalfMade))
            && record
                .is_none_or(|it| it.ledger.dependents() == 0 || it.ownership.owners.is_empty());
        let is_free = || {
            let is_left =
                record.is_some_and(|it| it.is_ownerless() && !ownership.includes(consumer));
            origin_of(whose, record) == Origin::Adopted || is_left
        };
        let takes_all = request.take_over && !founds && is_free();
        let displaces = assume == Assume::TakeOver && job.kind.schema().declarers == Declarers::One;
        if founds || takes_all || displaces {
            Arc::make_mut(&mut ownership).found(consumer);
        }
        if takes_all || (assume == Assume::TakeOver && !ownership.took_over.contains(consumer)) {
            let taken = Arc::make_mut(&mut ownership);
            taken
                .owners
                .extend((!taken.includes(consumer)).then(|| consumer.glob()));
            taken.took_over.push(consumer.clone());
        }
        let is_named = ownership.includes(consumer);
        let is_vouched = request
            .blueprint()
            .is_some_and(|it| ownership.blueprints.contains(it));

        let mut need = None;
        if let Some(asked) = newly_named(job, snapshot).filter(|it| **it != ownership.owners) {
            need = (!has_write)
                .then(|| need_to_name(job, &ownership, asked))
                .flatten();
            Arc::make_mut(&mut ownership).set_owners(asked.clone());
        }
        let declaration = request.declaration.clone().map(|mut new| {
            let schema = job.kind.schema();
            let is_owners = ownership.includes(consumer) || schema.declarers == Declarers::One;
            let by_token = !(has_write || is_vouched);
            // A plan's token must not turn an unchanged declaration into work.
            let only_plans =
                job.caller.grant.permission == Permission::Read && assume == Assume::Nothing;
            let keeps_rank = |earlier: &&Declaration| {
                earlier.yields != by_token && (only_plans || new.repeats(Some(earlier), schema))
            };
            new.yields = !is_owners
                && snapshot
                    .declaration()
                    .filter(keeps_rank)
                    .map_or(by_token, |it| it.yields);
            new.yields |= assume == Assume::KeptRank;
            new
        });
        let keeps_owners_rank = declaration.as_ref().is_some_and(|it| {
            !it.yields
                && !ownership.includes(consumer)
                && job.caller.grant.permission == Permission::Read
        });
        Self {
            is_owner: is_named || has_write || is_vouched || keeps_owners_rank,
            takes_all,
            declaration,
            ownership,
            need,
        }
    }

    /// With what `own`, its declaration once it is merged, says of others.
    pub fn ownership_with(
        &self,
        job: &Job,
        earlier: Option<&Declaration>,
        own: Option<&Declaration>,
    ) -> (Arc<Ownership>, Option<Warning>) {
        let (dependent, mut ownership) = (&job.request.dependent, self.ownership.clone());
        let is_named = ownership.includes(&dependent.consumer);
        let held = job.caller.grant.permission;
        let stood = ownership.allow.iter().find(|(by, _)| by == dependent);
        let stood = stood.map_or(&[][..], |(_, rules)| rules);
        // Neither a blueprint nor a rank that it has kept lets a consumer allow anything new.
        let counts = |own: &&Declaration| {
            let is_only_planned =
                held == Permission::Read && earlier.is_none_or(|it| it.allow != own.allow);
            !own.yields
                && (is_named || held >= Permission::Write || own.allow == stood || is_only_planned)
        };
        let rules = own.filter(counts).map_or(&[][..], |it| &it.allow);
        if rules != stood {
            Arc::make_mut(&mut ownership).set_allow(dependent, rules);
        }
        let blueprint = own
            .filter(|it| !it.yields)
            .and_then(|it| it.blueprint.as_ref());
        if let Some(name) = blueprint.filter(|it| !ownership.blueprints.contains(*it)) {
            Arc::make_mut(&mut ownership)
                .blueprints
                .insert(name.clone());
        }
        let mut asked = own.iter().flat_map(|it| &it.allow);
        let warning = asked.any(|it| !ownership.rules().contains(it)).then(|| {
            WarningCode::NotOwner.saying(format!(
                "{dependent} is no owner of {}, so its `allow` does not count.",
                job.request.identity
            ))
        });
        (ownership, warning)
    }
}

/// Only a change in its own list counts, or two owners with different lists would undo each other for ever.
fn newly_named<'a>(job: &'a Job, snapshot: &Snapshot) -> Option<&'a Vec<String>> {
    let new = job
        .request
        .declaration
        .as_ref()
        .filter(|it| !it.owners.is_empty())?;
    let is_first = snapshot
        .record
        .as_ref()
        .is_none_or(|it| it.origin == Origin::Adopted);
    let has_said = |last: &Declaration| last.owners == new.owners || last.version > new.version;
    (!snapshot.last_declaration().is_some_and(has_said) || (is_first && job.request.take_over))
        .then_some(&new.owners)
}

fn need_to_name(job: &Job, ownership: &Ownership, asked: &[String]) -> Option<Need> {
    let consumer = &job.request.dependent.consumer;
    let stays =
        |old: &String| *old == consumer.glob() || asked.iter().any(|new| glob_covers(new, old));
    let drops_another = !ownership.owners.iter().all(stays);
    let of = match ownership.includes(consumer) {
        true if ownership.founder.as_ref() == Some(consumer) || !drops_another => return None,
        false if !drops_another || ownership.owners.len() == 1 => Authority::Owner,
        _ => Authority::Write,
    };
    let purpose = format!("make {} its only owners", asked.join(", "));
    Some(Need::new(
        of,
        Deed::NameOwners,
        &OWNERS.into(),
        &json!(asked),
        purpose,
    ))
}

/// Consent to take over, or to name the owners, serves once.
pub(super) fn spend_consent(after: &mut Arc<Ownership>, before: &Ownership, takes_over: bool) {
    let names = !before.owners.is_empty() && after.owners != before.owners;
    for (field, _) in [(TAKE_OVER, takes_over), (OWNERS, names)]
        .into_iter()
        .filter(|it| it.1)
    {
        Arc::make_mut(after).void(Address::from(field).key(false));
    }
}

/// What the history tells of a change of owners, or of what they allow.
pub(super) fn changes(before: &Ownership, after: &Ownership, job: &Job) -> Vec<Change> {
    let is_default =
        before.owners.is_empty() && after.owners == [job.request.dependent.consumer.glob()];
    let change = |field: &str, from: Value, to: Value| {
        (from != to).then(|| Change {
            field: field.into(),
            from,
            to,
        })
    };
    let owners = change(OWNERS, json!(before.owners), json!(after.owners)).filter(|_| !is_default);
    let allow = change("allow", json!(before.rules()), json!(after.rules()));
    owners.into_iter().chain(allow).collect()
}

#[cfg(test)]
mod tests;
