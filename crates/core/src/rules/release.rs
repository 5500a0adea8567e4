//! When a dependency ends. That needs nothing of AWS: the parts that go with it come off afterwards.

use super::{delete, guard, holders, loans, target};
use crate::base::error::{Error, Result};
use crate::base::warning::{Warning, WarningCode};
use crate::model::address::Key;
use crate::model::change::Change;
use crate::model::identity::{Dependent, Identity};
use crate::model::schema::{Declarers, Life, Schema};
use crate::model::spec::Declaration;
use crate::model::spec::Opinion;
use crate::policy::principals;
use crate::records::access::{Caller, Permission};
use crate::records::lingering::Lingering;
use crate::records::provenance::PartOrigin;
use crate::records::record::{Departure, Dependency, Phase, Record, Snapshot};

/// Which of a dependency's holders let go.
pub enum Holders {
    All,
    Only(String),
    AllBut(Vec<String>),
}

/// Set for a release from Terraform, which may have a successor for the block.
#[derive(Clone, Copy)]
pub struct InRun<'a> {
    pub run: &'a str,
    /// The plan has shown that it has one.
    pub is_replaced: bool,
}

#[derive(Debug, PartialEq)]
pub enum Ending {
    Nothing,
    /// Other holders keep the dependency.
    Holders(Box<Dependency>),
    /// With what to remember, should it return.
    Dependency(Option<Departure>),
    /// The resource goes with its declarer, and others still use it.
    Blocked,
}

pub struct Release {
    pub ending: Ending,
    /// `None` if it stays as it is.
    pub record: Option<Record>,
}

impl Holders {
    fn includes(&self, holder: Option<&String>) -> bool {
        match (self, holder) {
            (Self::All, _) => true,
            (Self::Only(going), Some(holder)) => holder == going,
            (Self::AllBut(kept), Some(holder)) => !kept.contains(holder),
            (_, None) => false,
        }
    }

    fn touches(&self, dependency: &Dependency) -> bool {
        self.includes(None)
            || dependency
                .holders
                .iter()
                .any(|holder| self.includes(Some(holder)))
    }

    /// With `AllBut` the caller keeps the dependency, even if its holder has not arrived yet.
    fn ends(&self, dependency: &Dependency) -> bool {
        let leaves_none = dependency
            .holders
            .iter()
            .all(|holder| self.includes(Some(holder)));
        self.touches(dependency) && leaves_none && !matches!(self, Self::AllBut(_))
    }
}

/// Whether the resource would go with the caller.
pub fn takes_resource(schema: &Schema, snapshot: &Snapshot) -> bool {
    schema.life == Life::WithDeclarer && snapshot.declaration().is_some()
}

pub fn check_permission(caller: &Caller, snapshot: &Snapshot, going: &Holders) -> Result<()> {
    let Some((record, dependency)) = snapshot.record.as_ref().zip(snapshot.dependency.as_ref())
    else {
        return Ok(());
    };
    let has_own_spec = snapshot
        .declaration()
        .is_some_and(|declaration| declaration.blueprint.is_none());
    let changes_it = || {
        holders::leave(dependency, |it| going.includes(Some(it)))
            .0
            .declaration
            != dependency.declaration
    };
    let needs = if has_own_spec && (going.ends(dependency) || changes_it()) {
        Permission::Contribute
    } else {
        Permission::Use
    };
    caller.require(
        needs,
        format_args!(
            "release a dependency on {} that has a spec of its own",
            record.identity
        ),
    )
}

/// A renamed consumer's apply releases its old holder, with a token that no longer covers the old name.
/// It may go on once someone else has done that, and learns no more than that one id is not on record.
pub fn check_foreign_holder(
    snapshot: &Snapshot,
    identity: &Identity,
    dependent: &Dependent,
    holder: &str,
    mut refusal: Error,
) -> Result<()> {
    if !snapshot
        .dependency
        .iter()
        .any(|own| own.holders.iter().any(|held| held == holder))
    {
        return Ok(());
    }
    refusal.detail += &format!(
        " If it was renamed, have such a token run `ensured release` for {dependent} on {identity}, then apply again."
    );
    Err(refusal)
}

pub fn decide(
    schema: &Schema,
    snapshot: &Snapshot,
    dependent: &Dependent,
    going: &Holders,
    in_run: Option<InRun>,
) -> Release {
    let Some(before) = &snapshot.record else {
        return Release {
            ending: Ending::Nothing,
            record: None,
        };
    };
    let mut record = before.clone();
    record.withdraw(|request| {
        request.dependent == *dependent && going.includes(request.holder.as_ref())
    });
    if matches!(going, Holders::All) {
        for own in before
            .ledger
            .lingering
            .iter()
            .filter(|it| it.dependent == *dependent)
        {
            record
                .ledger
                .stop_lingering(schema, own, false, snapshot.now);
        }
    }
    // Published values cannot linger, as what they come from is destroyed next.
    let awaits_successor =
        takes_resource(schema, snapshot) && in_run.is_some_and(|it| it.is_replaced);
    let ending = match &snapshot.dependency {
        Some(dependency) if going.touches(dependency) => {
            let (left, gone) = match going.ends(dependency) && !awaits_successor {
                true => (None, dependency.declaration.clone()),
                false => {
                    let (left, gone) = holders::leave(dependency, |it| going.includes(Some(it)));
                    (Some(left), gone)
                }
            };
            let kept = left.as_ref().and_then(|it| it.declaration.as_ref());
            if !record.ownership.allow.is_empty() && kept.is_none_or(|it| it.allow.is_empty()) {
                std::sync::Arc::make_mut(&mut record.ownership).set_allow(dependent, &[]);
            }
            if dependency.declaration.is_some() && kept.is_none() {
                record.note_declarer(&dependent.consumer, false);
            }
            record.count(schema, Some(dependency), left.as_ref(), snapshot.now);
            let may_borrow =
                record.ledger.loans().next().is_some() || !record.ledger.lingering.is_empty();
            match in_run.filter(|_| {
                schema.is_in_aws() && (gone.is_some() || (left.is_none() && may_borrow))
            }) {
                Some(InRun { run, .. }) => {
                    let (run, dependent, declaration) =
                        (run.to_owned(), dependent.clone(), gone.unwrap_or_default());
                    record.ledger.linger(
                        schema,
                        Lingering {
                            run,
                            dependent,
                            declaration,
                        },
                        snapshot.now,
                    )
                }
                None => {
                    let is_staying = kept.is_some();
                    gone.iter().for_each(|it| {
                        record
                            .ledger
                            .release_at_once(schema, it, is_staying, snapshot.now)
                    })
                }
            }
            settle_loans(schema, snapshot, &mut record);
            match left {
                Some(left) => Ending::Holders(left.into()),
                None => end(schema, snapshot, dependency, &mut record),
            }
        }
        _ if record.ledger.lingering.len() < before.ledger.lingering.len() => {
            settle_loans(schema, snapshot, &mut record);
            Ending::Nothing
        }
        _ => Ending::Nothing,
    };
    let changes = match ending {
        Ending::Blocked => false,
        Ending::Nothing => {
            record.proposal != before.proposal || record.ledger.lingering != before.ledger.lingering
        }
        Ending::Holders(_) | Ending::Dependency(_) => true,
    };
    Release {
        ending,
        record: changes.then(|| delete::ended_if_empty(schema, record)),
    }
}

fn end(
    schema: &Schema,
    snapshot: &Snapshot,
    dependency: &Dependency,
    record: &mut Record,
) -> Ending {
    if takes_resource(schema, snapshot) {
        if record.ledger.dependents() > 0 {
            return Ending::Blocked;
        }
        record.phase = Phase::Deleted;
    }
    let declaration = dependency
        .declaration
        .as_ref()
        .filter(|_| schema.declarers == Declarers::Many);
    Ending::Dependency(declaration.map(|it| departure(schema, snapshot, it)))
}

/// The record once each of `ended` has stopped lingering. With each comes whether its dependent declares the resource again.
pub fn after_the_run(
    schema: &Schema,
    snapshot: &Snapshot,
    ended: &[(&Lingering, bool)],
) -> Option<Record> {
    let mut record = snapshot.record.clone().filter(|_| !ended.is_empty())?;
    for (lingering, is_back) in ended {
        record
            .ledger
            .stop_lingering(schema, lingering, *is_back, snapshot.now);
    }
    settle_loans(schema, snapshot, &mut record);
    Some(record)
}

fn settle_loans(schema: &Schema, snapshot: &Snapshot, record: &mut Record) {
    if record.ledger.loans().next().is_some() {
        let (counted, settled) = (record.ledger.clone(), record.settled(schema));
        loans::end_needless(schema, &mut record.ledger, &counted, settled.as_ref());
        owe_narrowed_loans(schema, snapshot, record);
    }
}

fn departure(schema: &Schema, snapshot: &Snapshot, declaration: &Declaration) -> Departure {
    // What is in force on a stranger's object, or against AWS after a restore, has had nobody's consent.
    let record = guard::owned(schema, snapshot).filter(|it| !it.is_restored);
    let is_in_force = |(key, opinion): &(&Key, &Opinion)| {
        let believed = record.filter(|it| !it.provenance.contradicted.contains(*key));
        let winner = believed.and_then(|it| it.ledger.winner(key));
        // A copy of another's value is that one's to end.
        let ranks = believed.into_iter().flat_map(|it| it.ledger.ranks_of(key));
        let alike = ranks.filter(|(_, said, _)| said.agrees(opinion, schema));
        winner.is_some_and(|it| it.opinion.agrees(opinion, schema))
            && alike.map(|it| it.2).sum::<usize>() == 1
    };
    let in_force = declaration.spec.iter().filter(is_in_force);
    Departure {
        declaration: declaration.clone(),
        in_force: in_force.map(|(key, _)| key.clone()).collect(),
        at: snapshot.now,
        era: snapshot.ownership().era,
    }
}

/// Of an entry that trusts a service and others too, only the service is lent.
fn owe_narrowed_loans(schema: &Schema, snapshot: &Snapshot, record: &mut Record) {
    let Some((before, object)) = snapshot.record.as_ref().zip(snapshot.object()) else {
        return;
    };
    let present = object.values.after(schema, &before.journal.owed(object));
    let [was, is] = [&before.ledger, &record.ledger].map(|ledger| ledger.values());
    for change in Change::between(schema, &was, &is) {
        let key = schema.key(&change.field);
        let is_ours = record.provenance.of(&key) == Some(PartOrigin::Made);
        if !change.is_removal() && is_ours && present.has(&key) {
            let to = principals::only_services(present.get(&key));
            let narrowed = Change { to, ..change };
            record.journal.owe(schema, object, &narrowed, snapshot.now);
        }
    }
}

/// What a release would take off the object, as it was last seen.
pub fn removals(schema: &Schema, release: &Release) -> Vec<Change> {
    let Some(record) = &release.record else {
        return Vec::new();
    };
    let settled = record.settled(schema).filter(|_| schema.is_in_aws());
    settled
        .map(|it| target::leaving(schema, record, &it))
        .unwrap_or_default()
}

/// Refuses a release that would take something off a frozen resource.
pub fn check_not_frozen(schema: &Schema, snapshot: &Snapshot, release: &Release) -> Result<()> {
    let frozen = snapshot.record.as_ref().filter(|it| it.freeze.is_some());
    let Some((before, after)) = frozen.zip(release.record.as_ref()) else {
        return Ok(());
    };
    let changes = Change::between(schema, &before.ledger.values(), &after.ledger.values());
    match changes.is_empty() && after.phase == before.phase {
        true => Ok(()),
        false => before.check_not_frozen(),
    }
}

/// The release stands although `error` has kept its parts from coming off.
pub fn put_off(identity: &Identity, error: &Error) -> Warning {
    WarningCode::LeftBehind.saying(format!(
        "What nobody declares any more may still be on {identity}, and the registry will keep trying to take it off. {error}"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    fn held() -> World {
        World::after(["one", "two"].map(|holder| role("a", 1, "p=x").held_by(holder)))
    }

    fn only(holder: &str) -> Holders {
        Holders::Only(holder.into())
    }

    #[test]
    fn a_dependency_ends_with_its_last_holder() {
        let mut world = held();
        let mut release = |going| world.release_as(Permission::Write, "a", going);

        let unknown = release(only("three"));
        assert_eq!(
            (unknown.trace.calls.len(), unknown.ok()),
            (0, Ending::Nothing)
        );
        assert!(
            matches!(release(only("one")).ok(), Ending::Holders(left) if left.holders == ["two"])
        );
        let last = release(only("two"));
        assert_eq!(last.events(), ["release"]);
        assert!(matches!(last.ok(), Ending::Dependency(_)));
        assert_eq!(
            (world.role().as_str(), world.dependencies.len()),
            ("p=x", 0)
        );
    }

    #[test]
    fn a_sync_keeps_the_dependency_even_with_no_holder_left() {
        for (kept, left) in [("two", vec!["two"]), ("coming", vec![])] {
            let mut world = held();
            world
                .release_as(Permission::Use, "a", Holders::AllBut(vec![kept.into()]))
                .ok();
            assert_eq!(world.dependencies["a"].holders, left);
        }
    }

    #[test]
    fn ending_a_spec_of_ones_own_takes_write() {
        let mut world = held();
        world.release_as(Permission::Use, "a", only("one")).ok();
        world
            .release_as(Permission::Use, "a", only("two"))
            .refused(Code::Forbidden);

        for job in [user("b"), role("b", 1, "").with_blueprint("granted")] {
            world.ensure(&job).ok();
            world
                .release_as(Permission::Read, "b", Holders::All)
                .refused(Code::Forbidden);
            world.release_as(Permission::Use, "b", Holders::All).ok();
        }
    }

    #[test]
    fn a_release_withdraws_only_its_own_holders_unfinished_request() {
        for (consumer, holder, result) in
            [("b", "one", ""), ("b", "two", "p=x"), ("c", "one", "p=x")]
        {
            let mut world = World::after([role("a", 1, "")]);
            world.ensure_but(
                &role("b", 1, "p=x").held_by("one"),
                Fault::Kill,
                Call::Write,
                1,
            );
            world
                .release_as(Permission::Write, consumer, only(holder))
                .ok();
            world.reconcile().ok();
            assert_eq!(world.role(), result, "{consumer} {holder}");
        }
    }

    #[test]
    fn a_publisher_that_is_being_replaced_keeps_its_values_for_its_users() {
        let published = |consumer, spec| job(consumer, "published", 1, spec, &[]);
        let world = World::after([
            published("a", json!({"outputs": {"x": 1}})).held_by("old"),
            published("b", Value::Null),
        ]);
        let a = Dependent::new("a", None).unwrap();
        let ending = |is_replaced| {
            let in_run = Some(InRun {
                run: "run",
                is_replaced,
            });
            decide(
                world.kind.schema(),
                &world.snapshot(Some(&a)),
                &a,
                &only("old"),
                in_run,
            )
            .ending
        };
        assert_eq!(ending(false), Ending::Blocked);
        assert!(matches!(ending(true), Ending::Holders(left) if left.declaration.is_some()));
    }

    #[test]
    fn a_publisher_takes_its_values_with_it_and_so_leaves_last() {
        let published = |consumer, spec| job(consumer, "published", 2, spec, &[]);
        let mut world = World::after([
            published("a", json!({"outputs": {"x": 1}})),
            published("b", Value::Null),
        ]);
        world.release("a").refused(Code::InUse);
        world.release("b").ok();

        assert_eq!(world.release("a").ok(), Ending::Dependency(None));
        assert_eq!(world.record, None);
    }
}
