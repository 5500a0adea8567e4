//! What a declaration does to other consumers' declarations. `contribute` allows none of it.

use super::merge::Merged;
use crate::base::warning::WarningCode;
use crate::model::address::{Address, Key};
use crate::model::change::Change;
use crate::model::kind::Kind;
use crate::model::object::Object;
use crate::model::schema::{Field, Schema};
use crate::model::spec::{Declaration, Opinion};
use crate::model::statements;
use crate::policy;
use crate::records::field::InForce;
use crate::records::ledger::Ledger;
use crate::records::record::Snapshot;

#[derive(Clone, Debug, PartialEq)]
pub enum Overreach {
    /// Even a value that agrees does, as the other's next edit would then be ignored.
    Outranks { field: Address, version: i32 },
    /// A Deny or a boundary holds against all that the resource allows, whoever declares that.
    Limits(Address),
    /// A setting such as a retention, which deletes the data of all.
    Expires(Address),
    /// The same, if AWS says that one of these managed policies denies something.
    Attaches(Vec<String>),
}

impl Overreach {
    /// `going_back` are the settings that change because it stops declaring them.
    pub fn of(
        kind: &dyn Kind,
        snapshot: &Snapshot,
        merged: &Merged,
        going_back: &[Change],
    ) -> Option<Self> {
        let schema = kind.schema();
        let before = &snapshot.record.as_ref()?.ledger;
        let is_new = |new: &&Declaration| Some(*new) != snapshot.declaration();
        let new = merged.declaration.as_ref().filter(is_new)?;
        // A blueprint has been reviewed, but what goes back beside it has not.
        let is_own = new.blueprint.is_none();
        let mut own = new.spec.iter().filter(|_| is_own);
        let outranks =
            own.find_map(|(key, opinion)| outranked(schema, snapshot, before, new, key, opinion));
        let has_others = before.dependents() > usize::from(snapshot.dependency.is_some());

        if outranks.is_some() || !(has_others || schema.reaches_users()) {
            return outranks;
        }
        let changes = Change::between(schema, &before.values(), &merged.ledger.values());
        // What AWS already holds limits nobody anew.
        let is_there = |change: &&Change| {
            snapshot
                .object()
                .is_some_and(|Object { values, .. }| change.shows_in(schema, values))
        };
        let changes = changes
            .iter()
            .filter(|_| is_own)
            .chain(going_back)
            .filter(|change| !change.is_removal() && !is_there(change));
        if let Some(change) = changes.clone().find(|change| is_limit(schema, change)) {
            return Some(Self::Limits(change.field.clone()));
        }
        let expires = |change: &&Change| {
            let from = snapshot
                .object()
                .map(|object| object.values.get(&change.field).clone());
            let in_aws = Change {
                from: from.unwrap_or_default(),
                ..(*change).clone()
            };
            let is_loss = kind
                .caution(&in_aws)
                .is_some_and(|caution| caution.code == WarningCode::DataLoss);
            is_loss && !schema.has(&change.field, Field::is_part)
        };
        if let Some(change) = changes.clone().find(expires) {
            return Some(Self::Expires(change.field.clone()));
        }
        let attached = changes.filter(|change| change.field.field() == "managed_policy_arns");
        let arns = Vec::from_iter(attached.map(|change| change.field.part().to_owned()));
        (!arns.is_empty()).then_some(Self::Attaches(arns))
    }

    /// What `write` is needed for, if that is certain.
    pub fn purpose(&self) -> Option<String> {
        match self {
            Self::Outranks { field, version } => Some(format!(
                "outrank `{field}`, which another consumer declares at spec_version {version}. \
                 Leave the field out, or declare the same value at that version"
            )),
            Self::Limits(field) => Some(format!(
                "add a limit in `{field}`, which would also hold against other consumers"
            )),
            Self::Expires(field) => Some(format!(
                "set `{field}`, which may delete other consumers' data"
            )),
            Self::Attaches(_) => None,
        }
    }
}

fn outranked(
    schema: &Schema,
    snapshot: &Snapshot,
    before: &Ledger,
    new: &Declaration,
    key: &Key,
    opinion: &Opinion,
) -> Option<Overreach> {
    let (rank, winner) = (new.rank(), before.winner(key));
    let says_it = |declaration: &Declaration| {
        let said = declaration.spec.opinion(key);
        declaration.rank() == rank && said.is_some_and(|said| said.agrees(opinion, schema))
    };
    // `-replace` releases first, and the value has stayed in force since.
    let returns = snapshot.departed.as_ref().is_some_and(says_it)
        && winner.is_some_and(|held| held.rank == rank && held.opinion.agrees(opinion, schema));
    if returns || snapshot.declaration().is_some_and(says_it) {
        return None;
    }
    let own = snapshot
        .declaration()
        .filter(|own| own.spec.opinion(key).is_some());
    let own = own.map(Declaration::rank);
    let peers = || {
        before
            .ranks_of(key)
            .filter(|(other, ..)| other.yields() == rank.yields())
    };
    // Someone who came later, lower and with another value has nothing in force to lose.
    let leads = |winner: InForce| {
        let mut lower = peers().filter(|(other, ..)| *other < rank);
        winner.rank == rank && lower.all(|(_, said, _)| !said.agrees(winner.opinion, schema))
    };
    if own == Some(rank) && winner.is_some_and(leads) {
        return None;
    }
    let theirs = peers().filter(|(other, _, count)| *count > usize::from(own == Some(*other)));
    // One who joins another at that one's version adds nothing to what it outranks.
    let nearest = theirs
        .map(|(other, ..)| other)
        .filter(|other| *other <= rank)
        .max()?;
    (nearest < rank).then(|| Overreach::Outranks {
        field: opinion.address.clone(),
        version: nearest.version(),
    })
}

fn is_limit(schema: &Schema, Change { field, from, to }: &Change) -> bool {
    match field.field() {
        "permissions_boundary" => true,
        _ if schema.has(field, Field::is_policy) => !policy::keeps_denies(to, from),
        _ => false,
    }
}

/// Whether a managed policy, as AWS has it, denies anything.
pub fn denies(schema: &Schema, policy: &Object) -> bool {
    let document = statements::join(schema, &policy.values);
    !policy::keeps_denies(&document, &Default::default())
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::base::error::Code;
    use crate::records::access::Permission::Contribute;
    use crate::records::request::Job;
    use crate::rules::release::Holders;
    use crate::testing::{World, job, role, user};

    fn contributing(consumer: &str, version: i32, fields: &str) -> Job {
        role(consumer, version, fields)
            .without_trust()
            .by(Contribute)
    }

    #[test]
    fn a_contributor_creates_edits_its_own_parts_and_leaves() {
        let mut world = World::after([
            role("a", 1, "p=x").by(Contribute),
            contributing("b", 1, "q=x"),
        ]);
        world.ensure(&contributing("b", 1, "q=y")).ok();
        world.ensure(&contributing("b", 7, "q=- r=x")).ok();
        assert_eq!(world.role(), "p=x r=x");
        world.release_as(Contribute, "b", Holders::All).ok();
    }

    #[test]
    fn it_outranks_nobody_whether_it_removes_changes_or_agrees() {
        for fields in ["p=-", "p=y", "p=x", "P=-"] {
            let mut world = World::after([role("a", 1, "p=x")]);
            let why = world
                .ensure(&contributing("b", 2, fields))
                .refused(Code::Forbidden);
            assert!(
                why.contains("which another consumer declares at spec_version 1"),
                "{why}"
            );
            assert_eq!((world.role(), world.dependencies.len()), ("p=x".into(), 1));
        }
    }

    #[test]
    fn it_may_not_wait_below_the_winner_to_outrank_a_third() {
        let mut world = World::after([role("a", 1, "p=x"), role("b", 3, "p=y")]);
        world
            .ensure(&contributing("c", 2, "p=z"))
            .refused(Code::Forbidden);
    }

    #[test]
    fn it_follows_a_version_that_another_has_brought_and_returns_to_its_own() {
        let mut world = World::after([role("a", 1, "p=x"), role("b", 2, "p=y")]);
        world.ensure(&role("c", 2, "p=y").by(Contribute)).ok();
        world.release("b").ok();
        world.release("c").ok();
        world
            .ensure(&role("d", 2, "p=y").by(Contribute))
            .refused(Code::Forbidden);
        world.ensure(&role("c", 2, "p=y").by(Contribute)).ok();
    }

    #[test]
    fn it_limits_a_role_only_while_nobody_else_depends_on_it() {
        let deny = json!({"Statement": {"Effect": "Deny", "Action": "*", "Resource": "*"}});
        let locked_out = json!({"Effect": "Deny", "Principal": {"Service": "a.com"}, "Action": "sts:AssumeRole"});
        let limits: [Value; 3] = [
            json!({"inline_policies": {"no": deny}}),
            json!({"trust_statements": {"no": locked_out}}),
            json!({"permissions_boundary": "arn:aws:iam::123456789012:policy/narrow"}),
        ];
        for spec in limits {
            let limit = |consumer| job(consumer, "iam_role", 1, spec.clone(), &[]).by(Contribute);
            let mut world = World::after([role("a", 1, "p=x")]);
            assert!(
                world
                    .ensure(&limit("b"))
                    .refused(Code::Forbidden)
                    .contains("add a limit")
            );
            world.ensure(&user("u")).ok();
            world.ensure(&limit("a")).refused(Code::Forbidden);
            world.release("u").ok();
            world.ensure(&limit("a")).ok();
            world.ensure(&limit("b")).ok();
        }
    }

    #[test]
    fn a_later_and_lower_declarer_does_not_lock_it_out_of_its_own_part() {
        let mut world = World::after([role("a", 1, ""), contributing("b", 2, "p=x")]);
        world.ensure(&contributing("c", 1, "p=y")).ok();
        world.ensure(&contributing("b", 2, "p=z")).ok();
        world.ensure(&contributing("c", 1, "p=z")).ok();
        world
            .ensure(&contributing("b", 2, "p=x"))
            .refused(Code::Forbidden);
    }
}
