//! Whether a resource may be deleted, and what that takes.

use super::collect::Kept;
use super::{target, writes};
use crate::base::error::{Code, Error, Result};
use crate::base::words;
use crate::model::account::Account;
use crate::model::change::Change;
use crate::model::kind::{CloudUser, Kind};
use crate::model::object::Object;
use crate::model::schema::{Life, Schema};
use crate::records::access::{Caller, Permission};
use crate::records::journal::Journal;
use crate::records::record::{Origin, Phase, Record};
use crate::records::settled::Settled;

const MOST_NAMED: usize = 10;

/// What an explicit delete comes to, going by the records alone.
#[derive(Debug, PartialEq)]
pub enum Asked {
    InUse,
    Forget,
    /// What a failed take-over wrote, or a leaver's entry, would otherwise stay on a stranger's object.
    UndoAndForget,
    Remove,
}

/// What removing comes to, once the object has been observed.
#[derive(Debug, PartialEq)]
pub enum Removal {
    AlreadyGone,
    /// The object is a stranger's.
    Forget,
    /// After taking these off.
    Delete(Vec<Change>),
}

/// Forgetting leaves the object to whoever comes next, so it is not for an owner.
pub fn check_permission(caller: &Caller, record: &Record, only_forget: bool) -> Result<()> {
    match record.ownership.is_held_by(caller) && !only_forget {
        true => Ok(()),
        false if only_forget => caller.require(Permission::Write, "forget a resource"),
        false => caller.require(
            Permission::Write,
            "delete a resource of which it covers no owner",
        ),
    }
}

pub fn asked(
    schema: &Schema,
    caller: &Caller,
    record: &Record,
    is_referenced: bool,
    only_forget: bool,
) -> Result<Asked> {
    check_permission(caller, record, only_forget)?;
    record.check_not_frozen()?;
    // Forgetting takes nothing from the resources that name it, and is the way out of a cycle of them.
    if record.ledger.dependents() > 0 || (is_referenced && !only_forget) {
        return Ok(Asked::InUse);
    }
    let is_anothers = record.origin == Origin::Adopted || schema.life == Life::Found;
    if !only_forget && is_anothers && target::has_work(record) {
        return Ok(Asked::UndoAndForget);
    }
    if only_forget || !schema.is_in_aws() || is_anothers {
        return Ok(Asked::Forget);
    }
    if record.origin == Origin::TakenOver {
        let purpose = format_args!(
            "delete {}, which the registry did not make",
            record.identity
        );
        caller.require(Permission::TakeOver, purpose)?;
    }
    Ok(Asked::Remove)
}

pub fn decide(
    kind: &dyn Kind,
    account: &Account,
    record: &Record,
    deletions_paused: bool,
) -> Result<Removal> {
    let schema = kind.schema();
    let Some(object) = record.object() else {
        return Ok(Removal::AlreadyGone);
    };
    let settled = Settled::of(schema, Some(record), object);
    if settled.whose.is_strangers() {
        return Ok(Removal::Forget);
    }
    if deletions_paused {
        return Err(Code::DeletionsPaused.because(
            "Deletions are paused, as the database may have been restored and may lack dependents. \
             Once every consumer has applied again, run `ensured deletions resume`.",
        ));
    }
    kind.protect(account, &record.identity.name)?;
    let foreign: Vec<String> = settled
        .foreign_attachments(schema, &record.ledger)
        .map(|item| item.address.to_string())
        .collect();
    if !foreign.is_empty() {
        let total = foreign.len();
        return Err(held_by(
            record,
            "has parts that the registry did not attach",
            foreign,
            total,
        ));
    }
    Ok(Removal::Delete(all_detachments(schema, object, &settled)))
}

/// What must come off before AWS deletes the object.
pub fn detachments(schema: &Schema, object: &Object) -> Vec<Change> {
    let attached = object
        .values
        .iter()
        .filter(|(key, _)| schema.has(key, |field| field.attachment));
    attached.map(|(_, item)| Change::removal(item)).collect()
}

/// The same with each attachment that a write with no answer may have made.
pub fn all_detachments(schema: &Schema, object: &Object, settled: &Settled) -> Vec<Change> {
    let mut all = detachments(schema, object);
    let unknown = settled
        .owed
        .iter()
        .filter(|it| schema.has(&it.field, |field| field.attachment));
    let removals = unknown.map(|change| Change {
        to: Default::default(),
        ..change.clone()
    });
    writes::add_others(schema, &mut all, removals);
    all
}

/// Refuses while anything in AWS uses the object or lives in it.
pub fn check_users(caller: &Caller, record: &Record, users: &[CloudUser]) -> Result<()> {
    if users.is_empty() {
        return Ok(());
    }
    // They are not in the registry, so no token's globs cover them.
    let most = if caller.grant.is_admin() {
        MOST_NAMED
    } else {
        0
    };
    let named = users.iter().take(most).map(ToString::to_string).collect();
    Err(held_by(
        record,
        "is not empty, or is in use in AWS",
        named,
        users.len(),
    ))
}

fn held_by(record: &Record, what: &str, names: Vec<String>, total: usize) -> Error {
    let why = format!(
        "{} {what}: {}. Remove that first, or forget the resource instead.",
        record.identity,
        words::some_of(&names, total)
    );
    Code::InUse.because(why).with("dependents", names)
}

/// The record to commit before the first write.
pub fn deleting(schema: &Schema, record: &Record, object: &Object) -> Record {
    Record {
        phase: Phase::Deleting,
        unique_id: Some(object.unique_id.clone()),
        provenance: Settled::of(schema, Some(record), object).provenance,
        proposal: None,
        ..record.clone()
    }
}

pub fn deleted(record: &Record) -> Record {
    Record {
        phase: Phase::Deleted,
        proposal: None,
        journal: Journal::default(),
        note: None,
        ..record.clone()
    }
}

/// The object lives on, so seeing it again must not be taken for a stale read.
pub fn forgotten(record: &Record) -> Record {
    Record {
        unique_id: None,
        ..deleted(record)
    }
}

/// A resource that is nothing but its entries goes with the last of them and of its dependents.
pub fn ended_if_empty(schema: &Schema, record: Record) -> Record {
    let is_idle = record.phase == Phase::Live
        && record.proposal.is_none()
        && record.ledger.dependents() == 0
        && record.freeze.is_none();
    match schema.life == Life::WithLastEntry && is_idle && record.object().is_none() {
        true => forgotten(&record),
        false => record,
    }
}

/// Why a deleted resource went. `event` is the action and the actor of its last `delete` or `forget`.
pub fn ending(life: Life, event: Option<(&str, &str)>) -> String {
    let is_reconciler = event.is_some_and(|(_, actor)| actor == Caller::reconciler().name);
    match (event, life) {
        (Some(("forget", _)), _) if is_reconciler => {
            "Nothing depended on it, so the reconciler dropped its record and left AWS as it was."
                .into()
        }
        (Some(("forget", actor)), _) => {
            format!("The token {actor} dropped its record, and left AWS as it was.")
        }
        (_, Life::WithLastEntry) => "It went with its last value.".into(),
        (Some(_), _) if is_reconciler => {
            "Nothing depended on it any more, so the reconciler collected it.".into()
        }
        (Some((_, actor)), _) => format!("The token {actor} deleted it."),
        (None, Life::WithDeclarer) => "It went when its publisher released it.".into(),
        (None, _) => "The history no longer says why.".into(),
    }
}

/// Calls a deletion off.
pub fn kept(record: &Record, kept: &Kept) -> Record {
    let phase = if record.phase == Phase::Deleting {
        Phase::Live
    } else {
        record.phase
    };
    Record {
        phase,
        note: Some(kept.why.clone()),
        is_kept: record.is_kept || kept.is_needed,
        ..record.clone()
    }
}

/// Why the reconciler keeps a resource whose deletion met `error`. `None` if it should try again.
pub fn reason_to_keep(error: &Error) -> Option<Kept> {
    match error.code {
        // The note is read with any token that covers the resource, so it names nothing else.
        Code::InUse => Some(Kept {
            why: "It is in use in AWS, or has parts that the registry did not attach.".into(),
            is_needed: true,
        }),
        Code::Guardrail | Code::DeletionsPaused => Some(Kept {
            why: error.detail.clone(),
            is_needed: false,
        }),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    fn released(mut world: World) -> World {
        world.release("a").ok();
        world.wait(HOUR);
        world
    }

    fn unused() -> World {
        released(World::after([role("a", 1, "p=x q=x")]))
    }

    fn found(job: Job) -> World {
        let mut world = World::of("iam_role");
        world.make_by_hand();
        world.ensure(&job).ok();
        released(world)
    }

    #[test]
    fn a_dependent_stops_both_and_a_referrer_only_the_delete() {
        let mut world = World::after([role("a", 1, "")]);
        for only_forget in [true, false] {
            world
                .delete_as(Permission::Admin, only_forget, &[])
                .refused(Code::InUse);
        }
        world = released(world);
        world.set_referenced(true);
        world.delete().refused(Code::InUse);
        assert_eq!(
            world.delete_as(Permission::Write, true, &[]).events(),
            ["forget"]
        );
        assert!(world.cloud.is_some() && world.record.is_none());
    }

    #[test]
    fn what_was_found_is_forgotten_and_what_was_taken_over_needs_take_over() {
        assert_eq!(found(role("a", 1, "")).delete().events(), ["forget"]);

        let mut world = found(role("a", 1, "p=x").taking_over());
        world.delete().refused(Code::Forbidden);
        assert!(
            world
                .delete_as(Permission::TakeOver, false, &[])
                .trace
                .deletes
        );
    }

    #[test]
    fn forgetting_a_found_role_first_undoes_a_failed_take_over() {
        let mut world = found(role("a", 1, ""));
        world.ensure_but(
            &role("a", 1, "p=x").taking_over(),
            Fault::LostReply,
            Call::Write,
            1,
        );
        assert_eq!(
            world
                .clone()
                .delete_as(Permission::Write, true, &[])
                .writes(),
            ""
        );
        assert_eq!(world.delete().writes(), "p=-");
    }

    #[test]
    fn a_strangers_role_in_its_place_is_left_and_one_that_is_gone_needs_no_call() {
        let mut world = unused();
        world.make_by_hand();
        assert_eq!(world.delete().events(), ["replaced", "forget"]);

        let mut world = unused();
        world.cloud = None;
        assert!(!world.delete().ok().unwrap().removed_from_cloud);
    }

    #[test]
    fn a_refusal_names_foreign_parts_to_all_and_users_in_aws_only_to_an_admin() {
        let mut world = unused();
        world.is_used_in_aws = true;
        assert!(!world.delete().refused(Code::InUse).contains("carrier"));
        assert!(
            world
                .delete_as(Permission::Admin, false, &[])
                .refused(Code::InUse)
                .contains("carrier")
        );
        world.edit_by_hand("r=x");
        assert!(
            world
                .delete()
                .refused(Code::InUse)
                .contains("inline_policies.r")
        );
        world.deletions_paused = true;
        world.delete().refused(Code::DeletionsPaused);
    }

    #[test]
    fn a_delete_that_aws_refuses_puts_the_parts_back() {
        let mut world = unused();
        let refused = world.delete_as(Permission::Write, false, &[(7, Fault::Refusal)]);

        assert_eq!(refused.writes(), "p=- q=- p=x q=x");
        let record = world.record();
        assert_eq!(
            (record.phase, record.note.as_deref(), record.is_kept),
            (Phase::Live, Some("AWS refused."), false)
        );
    }

    #[test]
    fn a_delete_that_is_cut_short_is_finished_or_else_called_off() {
        let mut world = unused();
        world.delete_as(Permission::Write, false, &[(6, Fault::Kill)]);
        assert_eq!(
            (world.role().as_str(), world.findings()),
            ("q=x", vec!["unfinished", "released_parts"])
        );
        assert!(world.clone().reconcile().trace.deletes);

        world.ensure(&user("b")).refused(Code::NotFound);
        world
            .ensure(&role("b", 1, "").with_blueprint("other"))
            .refused(Code::Forbidden);
        let anew = world
            .clone()
            .ensure(&role("b", 1, "").with_blueprint("granted"));
        assert_eq!(anew.events(), ["delete", "create"]);

        world.deletions_paused = true;
        assert_eq!(world.reconcile().events(), ["keep", "undo"]);
        assert_eq!(
            (world.role().as_str(), world.findings()),
            ("p=x q=x", vec!["released_parts"])
        );
    }

    #[test]
    fn the_record_of_a_deleted_object_keeps_its_id_and_that_of_a_forgotten_one_does_not() {
        let record = Record {
            note: Some("kept".into()),
            ..unused().record().clone()
        };
        let (gone, living) = (deleted(&record), forgotten(&record));
        assert_eq!(
            (gone.phase, gone.unique_id, gone.note),
            (Phase::Deleted, record.unique_id, None)
        );
        assert_eq!((living.phase, living.unique_id), (Phase::Deleted, None));
    }

    #[test]
    fn an_ending_says_who_removed_the_resource() {
        for (life, event, words) in [
            (
                Life::Collected,
                Some(("delete", "reconciler")),
                "the reconciler collected it",
            ),
            (
                Life::Collected,
                Some(("forget", "reconciler")),
                "the reconciler dropped its record",
            ),
            (
                Life::Kept,
                Some(("delete", "ops")),
                "The token ops deleted it",
            ),
            (
                Life::Kept,
                Some(("forget", "ops")),
                "The token ops dropped its record",
            ),
            (
                Life::WithLastEntry,
                Some(("delete", "ops")),
                "its last value",
            ),
            (Life::WithDeclarer, None, "its publisher"),
            (Life::Collected, None, "no longer says"),
        ] {
            assert!(ending(life, event).contains(words), "{words}");
        }
    }
}
