//! Taking off released parts before their grace period ends, and those whose declarer a lost record knew.

use super::{collect, target};
use crate::base::error::{Code, Error, Result};
use crate::base::warning::{Warning, WarningCode};
use crate::base::words;
use crate::model::account::Account;
use crate::model::address;
use crate::model::address::{Address, Key};
use crate::model::change::Change;
use crate::model::documents;
use crate::model::kind::Kind;
use crate::model::schema::Schema;
use crate::model::values::Values;
use crate::records::ledger::Ledger;
use crate::records::record::{Origin, Phase, Record};

pub struct Prune {
    /// What leaves the spec in force. Of that, only what the registry made comes off the object.
    pub parts: Vec<Address>,
    pub removals: Vec<Change>,
    /// The record without those parts.
    pub pruned: Record,
    pub warnings: Vec<Warning>,
}

pub fn released<'a>(
    schema: &'a Schema,
    ledger: &'a Ledger,
) -> impl Iterator<Item = (&'a Key, &'a Address)> {
    ledger
        .released_parts(schema)
        .filter_map(|(key, _)| Some((key, &ledger.winner(key)?.opinion.address)))
}

/// The parts on the object whose declarer, if they had one, was lost with the database.
fn unclaimed(record: &Record) -> impl Iterator<Item = (&Key, &Address)> {
    let keys = record.provenance.unclaimed(&record.ledger);
    // The registry has written nothing to what is only adopted.
    let keys = keys.filter(|_| record.origin != Origin::Adopted);
    keys.filter_map(|key| Some((key, &record.object()?.values.item(key)?.address)))
}

/// A release cannot tell which of them are its consumer's, and must not pass them over in silence.
pub fn unclaimed_entries(schema: &Schema, record: &Record) -> Option<Warning> {
    let entries = unclaimed(record).filter(|(key, _)| documents::is_entry(schema, key));
    let entries = address::list(entries.map(|(_, address)| address));
    (!entries.is_empty()).then(|| {
        WarningCode::LeftBehind.saying(format!(
            "{} keeps {entries}, whose declarer was lost with the database. \
             Take off what was this consumer's with `ensured prune --part`.",
            record.identity
        ))
    })
}

/// What to add to the refusal of `values` that are too large. Empty if they have no released part.
pub fn suggestion(schema: &Schema, ledger: &Ledger, values: &Values) -> String {
    let taking_room = released(schema, ledger).filter(|(key, _)| values.has(key));
    match address::list(taking_room.map(|(_, address)| address)).as_str() {
        "" => String::new(),
        parts => {
            format!(" Nobody declares these any more, and `ensured prune` takes them off: {parts}.")
        }
    }
}

/// `record` has just been observed. With no `asked`, all released parts go. An unclaimed one goes only by name.
pub fn decide(
    kind: &dyn Kind,
    account: &Account,
    record: &Record,
    asked: &[String],
) -> Result<Prune> {
    let (schema, identity) = (kind.schema(), &record.identity);
    if record.phase != Phase::Live || record.proposal.is_some() {
        return Err(Code::NotReady.because(format!(
            "A write to {identity} is unfinished. Try again once it has ended."
        )));
    }
    record.check_not_frozen()?;
    let mut due = Vec::from_iter(released(schema, &record.ledger));
    due.extend(unclaimed(record).filter(|_| !asked.is_empty()));
    let asked = Vec::from_iter(
        asked
            .iter()
            .map(|typed| (typed.trim(), schema.key(&typed.trim().into()))),
    );
    if let Some((typed, key)) = asked
        .iter()
        .find(|(_, key)| due.iter().all(|(released, _)| *released != key))
    {
        if record
            .ledger
            .winner(key)
            .is_some_and(|winner| winner.is_declared)
        {
            let why = format!(
                "`{typed}` of {identity} is still declared, and only released parts can be pruned. `ensured show` says by whom."
            );
            return Err(Code::InUse.because(why).with("field", typed));
        }
        let known = due.iter().map(|(_, address)| &***address);
        return Err(Error::invalid(
            "parts",
            words::unknown("released part", typed, known),
        ));
    }
    due.retain(|(key, _)| asked.is_empty() || asked.iter().any(|(_, asked)| asked == *key));
    let keys = Vec::from_iter(due.iter().map(|(key, _)| (*key).clone()));
    let pruned = collect::expire_parts(kind, account, record, &keys);
    let (mut removals, mut result) = (Vec::new(), Values::default());
    if let Some(settled) = pruned.settled(schema) {
        removals = target::leaving(schema, &pruned, &settled);
        removals.retain(|removal| keys.contains(&schema.key(&removal.field)));
        result = settled.values.after(schema, &removals);
    }
    let is_left = |key: &Key| pruned.ledger.winner(key).is_some() || result.has(key);
    let left = address::list(
        due.iter()
            .filter(|(key, _)| is_left(key))
            .map(|(_, address)| *address),
    );
    let why = "The registry takes off only what it put there, \
        and nothing that may deny something while the resource is outside the guardrails.";
    let warning = (!left.is_empty())
        .then(|| WarningCode::LeftBehind.saying(format!("{identity} keeps {left}. {why}")));
    let stays_unclaimed = |key: &Key| unclaimed(&pruned).any(|(other, _)| other == key);
    let gone = (due.iter())
        .filter(|(key, _)| pruned.ledger.winner(key).is_none() && !stays_unclaimed(key));
    Ok(Prune {
        parts: gone.map(|(_, address)| (*address).clone()).collect(),
        removals,
        pruned,
        warnings: warning.into_iter().collect(),
    })
}

#[cfg(test)]
mod tests {
    use crate::rules::release::Holders;
    use crate::testing::*;

    fn with_two_released() -> World {
        let mut world = World::after([role("a", 1, "p=x"), role("b", 1, "q=x r=x"), user("c")]);
        world.release("b").ok();
        world.set_referenced(true);
        world
    }

    #[test]
    fn released_parts_go_at_once_even_beside_users_and_declared_ones_stay() {
        let mut world = with_two_released();
        assert_eq!(world.prune(&[" inline_policies.Q "]).events(), ["prune"]);
        assert_eq!(world.role(), "p=x r=x");
        world.prune(&[]).ok();
        assert_eq!(world.role(), "p=x");
        assert!(world.prune(&[]).events().is_empty());
        assert!(world.audit().is_empty());
    }

    #[test]
    fn one_wrong_name_or_a_pause_refuses_all() {
        let mut world = with_two_released();
        world
            .prune(&["inline_policies.q", "inline_policies.p"])
            .refused(Code::InUse);
        assert!(
            world
                .prune(&["inline_policy.r"])
                .refused(Code::Invalid)
                .contains("did you mean `inline_policies.r`")
        );
        world.deletions_paused = true;
        world.prune(&[]).refused(Code::DeletionsPaused);
        assert_eq!(world.role(), "p=x q=x r=x");
    }

    /// `b` joins after the backup, and is destroyed after the restore with no apply in between.
    #[test]
    fn an_entry_whose_declarer_a_restore_has_lost_is_told_of_and_goes_by_name() {
        let mut world = World::after([entries("a", "a")]);
        let backup = world.back_up();
        world.ensure(&entries("b", "b")).ok();
        world.ensure(&entries("c", "c")).ok();
        world.wait(HOUR).restore(&backup);

        for _ in 0..2 {
            let released = world.release_with(Permission::Use, "b", Holders::All, &[]);
            let told = &released.ok().1[0].message;
            assert!(
                told.contains("keeps trust_statements.b, trust_statements.c,"),
                "{told}"
            );
        }
        assert_eq!(world.findings(), ["foreign_grant"]);
        world.deletions_paused = false;
        assert!(world.prune(&[]).ok().parts.is_empty());
        assert_eq!(world.prune(&["trust_statements.b"]).events(), ["prune"]);
        assert_eq!(world.trusted(), "a c");

        world.ensure(&entries("c", "c")).ok();
        let released = world.release_with(Permission::Write, "c", Holders::All, &[]);
        assert_eq!(released.ok().1, []);
        assert_eq!((world.trusted(), world.findings()), ("a".into(), vec![]));
    }

    #[test]
    fn a_restore_makes_no_part_of_an_adopted_role_the_registrys_to_prune() {
        let mut world = World::of("iam_role");
        world.make_by_hand();
        world.ensure(&user("u")).ok();
        world.restore(&world.back_up());
        world.edit_by_hand("p=x");
        world.deletions_paused = false;
        world.prune(&["inline_policies.p"]).refused(Code::Invalid);
    }

    #[test]
    fn a_part_that_was_added_by_hand_cannot_be_named() {
        let mut world = World::after([role("a", 1, "")]);
        world.edit_by_hand("p=x");
        world.prune(&["inline_policies.p"]).refused(Code::Invalid);
    }

    #[test]
    fn a_part_that_was_found_is_only_forgotten() {
        let mut world = World::after([role("a", 1, "")]);
        world.edit_by_hand("p=x");
        world.ensure(&role("b", 1, "p=x").refreshing()).ok();
        world.release("b").ok();
        assert!(
            world.prune(&[]).ok().warnings[0]
                .message
                .contains("keeps inline_policies.p")
        );
        assert_eq!(world.role(), "p=x");
    }
}
