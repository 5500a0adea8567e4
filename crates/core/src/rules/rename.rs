//! Handing a dependency to another consumer name. The spec in force and the object stay as they are.

use crate::base::error::{Code, Result};
use crate::model::identity::Dependent;
use crate::model::schema::Schema;
use crate::records::record::{Dependency, Record, Snapshot};

/// `snapshot` is that of `from`, and `existing` what `to` already has. `None` if `from` has nothing.
pub fn decide(
    schema: &Schema,
    snapshot: &Snapshot,
    existing: Option<&Dependency>,
    from: &Dependent,
    to: &Dependent,
) -> Result<Option<(Record, Dependency)>> {
    let Some((mut record, old)) = snapshot.record.clone().zip(snapshot.dependency.as_ref()) else {
        return Ok(None);
    };
    let mut new = existing.unwrap_or(old).clone();
    if new.source.is_empty() {
        new.source = old.source.clone();
    }
    if existing.is_none_or(|existing| existing.holders.is_empty()) {
        (new.holders, new.inherits_holders) = (old.holders.clone(), true);
    }
    match (
        &old.declaration,
        existing.and_then(|existing| existing.declaration.as_ref()),
    ) {
        (Some(going), Some(staying)) if going.repeats(Some(staying), schema) => {
            record.ledger.release(schema, going, snapshot.now)
        }
        (Some(_), Some(_)) => {
            let why = format!(
                "{from} and {to} both declare {}, and differently. Release the one that is out of date, then rename.",
                record.identity
            );
            return Err(Code::SpecConflict.because(why));
        }
        (Some(only), None) => new.declaration = Some(only.clone()),
        (None, _) => {}
    }
    record.count(schema, existing, Some(&new), snapshot.now);
    record.count(schema, Some(old), None, snapshot.now);
    std::sync::Arc::make_mut(&mut record.ownership).rename(from, to);
    record.withdraw(|request| request.dependent == *from);
    Ok(Some((record, new)))
}

#[cfg(test)]
mod tests {
    use crate::base::error::Code;
    use crate::rules::decision::Action;
    use crate::testing::{World, entries, role, user};

    fn names(world: &World) -> Vec<&str> {
        assert_eq!(world.audit(), [""; 0]);
        world.dependencies.keys().map(String::as_str).collect()
    }

    #[test]
    fn the_new_name_has_all_that_the_old_one_had_and_nothing_is_written() {
        let mut world = World::after([role("a", 1, "p=x"), entries("old", "x")]);
        let before = world.record().ledger.clone();
        assert!(world.rename("old", "new").trace.writes.is_empty());
        assert_eq!(
            (names(&world), &world.record().ledger),
            (vec!["a", "new"], &before)
        );
        world.ensure(&entries("new", "x")).does(Action::None);
        assert!(world.rename("old", "new").events().is_empty());
    }

    #[test]
    fn the_first_holder_under_the_new_name_replaces_those_that_came_along() {
        let mut world = World::after([
            role("old", 1, "").held_by("1"),
            role("old", 1, "").held_by("2"),
        ]);
        world.rename("old", "new").ok();
        world.ensure(&role("new", 1, "")).ok();
        assert_eq!(world.dependencies["new"].holders, ["1", "2"]);
        for holder in ["3", "4"] {
            world.ensure(&role("new", 1, "").held_by(holder)).ok();
        }
        assert_eq!(world.dependencies["new"].holders, ["3", "4"]);
    }

    #[test]
    fn two_dependencies_become_one_unless_their_specs_differ() {
        for [old, new] in [
            [role("old", 1, "p=x"), role("new", 1, "p=x")],
            [role("old", 1, "p=x"), user("new")],
            [user("old"), role("new", 1, "p=x")],
        ] {
            let mut world = World::after([role("a", 1, ""), old, new]);
            world.rename("old", "new").ok();
            assert_eq!(names(&world), ["a", "new"]);
            world.ensure(&role("new", 1, "p=x")).does(Action::None);
        }
        let mut world = World::after([role("old", 1, "p=x"), role("new", 1, "q=x")]);
        world.rename("old", "new").refused(Code::SpecConflict);
        assert_eq!(names(&world), ["new", "old"]);
    }
}
