//! What a read that follows a request's writes says of how AWS keeps them.

use crate::Time;
use crate::base::warning::{Warning, WarningCode};
use crate::model::change::Change;
use crate::model::object::Object;
use crate::model::schema::{Field, Schema};
use crate::policy::principals::shows_deleted;
use crate::records::record::{Phase, Record};

/// Notes in `after` which of `asked` AWS may have respelled, and warns of those that it surely has.
/// `before` has the spec that was in force, and `after` the object as it was sent.
pub fn note(
    schema: &Schema,
    before: &Record,
    after: &mut Record,
    asked: &[Change],
    (shown, at): (Object, Time),
) -> Option<Warning> {
    let sent = after
        .object()
        .filter(|it| it.unique_id == shown.unique_id)?
        .values
        .clone();
    let mut believed = shown.clone();
    after
        .journal
        .clone()
        .believe(schema, Some(&mut believed), at);
    let mut novel = Vec::new();
    for change in asked {
        let key = schema.key(&change.field);
        let to_be =
            |it: &Object| Change::setting(schema, &key, &change.field, sent.get(&key), &it.values);
        let Some(difference) = to_be(&shown).filter(|it| !shows_deleted(&it.from)) else {
            continue;
        };
        // The old value looks like lag, and is suspect only if it has outlasted a write of the new one before.
        let was_sent_before = match before.phase {
            Phase::Creating => !change.from.is_null(),
            _ => (before.ledger.winner(&key))
                .is_some_and(|it| schema.same(&key, it.opinion.value(), &change.to)),
        };
        let is_novel = to_be(&believed).is_some();
        // A flag has no other spelling, and neither has a part that is to be gone.
        let is_beyond_spelling =
            change.to.is_boolean() || (change.is_removal() && schema.has(&key, Field::is_part));
        if !is_beyond_spelling && (is_novel || was_sent_before) {
            after.provenance.respelled.suspect(schema, &difference, at);
            novel.extend(is_novel.then_some(difference));
        }
    }
    let mut object = after.object()?.clone();
    object.values =
        (object.values).after(schema, &Vec::from_iter(novel.iter().map(Change::reversed)));
    after.set_object(Some(object));
    after.provenance.respelled.tidy(schema, &after.ledger);
    (!novel.is_empty()).then(|| {
        WarningCode::Respelled.saying(format!(
            "AWS has taken {} of {}, but shows it in another form. While that stays as it is, it counts as written. \
             `ensured show` has both forms.",
            Change::fields(&novel),
            after.identity
        ))
    })
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    /// Where AWS keeps the word `x` as `ex`.
    fn respelling(jobs: &[&str]) -> World {
        let mut world = World::of("iam_role");
        world.respells = Some(("x", "ex"));
        jobs.iter()
            .for_each(|fields| drop(world.ensure(&role("a", 1, fields)).ok()));
        world
    }

    #[test]
    fn a_respelled_value_is_written_once_and_told_once() {
        for field in ["d=x", "p=x"] {
            let (mut world, job) = (respelling(&[""]), role("a", 1, field));

            assert_eq!(
                world.ensure(&job).does(Action::Update).codes(),
                ["respelled"]
            );

            assert_eq!(world.check().events(), NONE);
            assert_eq!(world.wait(LAG).check().events(), ["respelled"]);
            assert_eq!(world.wait(DAY).check().events(), NONE);
            assert_eq!(world.ensure(&job).does(Action::None).codes(), NONE);
            world.ensure(&role("b", 1, field)).does(Action::Join);
            assert_eq!(world.findings(), ["respelled"]);
        }
    }

    #[test]
    fn what_a_create_respells_is_no_update_later() {
        let mut world = respelling(&["d=x p=x"]);
        world
            .wait(DAY)
            .ensure(&role("a", 1, "d=x p=x"))
            .does(Action::None);
    }

    #[test]
    fn a_respelling_that_the_first_read_missed_costs_one_more_write() {
        let (mut world, job) = (respelling(&["d=y"]), role("a", 1, "d=x"));
        world.reads_back_stale = true;
        assert_eq!(world.ensure(&job).does(Action::Update).codes(), NONE);

        world.wait(DAY).ensure(&job).does(Action::Update);

        world.wait(DAY).ensure(&job).does(Action::None);
    }

    #[test]
    fn an_edit_by_hand_of_a_respelled_value_is_drift() {
        let mut world = respelling(&["d=x"]);
        world.wait(DAY).edit_by_hand("d=hand");

        assert_eq!(world.check().events(), ["drift"]);
        world.ensure(&role("a", 1, "d=x")).does(Action::Update);
        assert_eq!(world.role(), "d=ex");
    }

    #[test]
    fn a_read_that_only_lagged_excuses_no_later_edit() {
        let (mut world, job) = (World::after([role("a", 1, "d=y")]), role("a", 1, "d=y"));
        world.reads_back_stale = true;
        for _ in 0..2 {
            world.wait(DAY).edit_by_hand("d=hand");
            world.ensure(&job).does(Action::Update);

            assert!(world.record().watch_until(ROLE) > Some(world.now));
            world.reconcile().ok();
            assert_eq!(world.record().watch_until(ROLE), None);
        }
    }

    #[test]
    fn it_is_forgotten_with_its_value() {
        let mut world = respelling(&["p=x"]);
        world
            .wait(DAY)
            .ensure(&role("a", 1, ""))
            .does(Action::Update);
        assert_eq!((world.role().as_str(), world.findings()), ("", vec![]));
    }

    #[test]
    fn a_revoked_part_that_comes_back_at_once_is_still_drift() {
        let (mut world, job) = (
            World::after([role("a", 1, "admin=-")]),
            role("a", 1, "admin=-").taking_over(),
        );
        world.reads_back_stale = true;
        world.wait(DAY).edit_by_hand("admin=hand");
        for _ in 0..2 {
            assert_eq!(world.wait(DAY).ensure(&job).writes(), "admin=-");
            world.edit_by_hand("admin=hand");
        }
    }
}
