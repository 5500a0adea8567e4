//! Guardrails judge what a request would grant, and not what it finds.

use crate::base::error::{Error, Result};
use crate::model::account::Account;
use crate::model::change::Change;
use crate::model::kind::{Effect, Kind, Subject};
use crate::model::schema::{Field, Schema};
use crate::model::values::Values;
use crate::records::ledger::Ledger;
use crate::records::record::{Origin, Phase, Record, Snapshot};
use crate::records::request::Job;
use crate::records::settled::Whose;

/// Policies that come off a resource outside the guardrails. Only AWS knows whether one denies something.
#[derive(Debug)]
pub struct Detachments {
    pub arns: Vec<String>,
    /// The answer if one does.
    pub refusal: Error,
}

/// The record, if the registry may write the object. What is in force on a stranger's has only been compared with it.
pub(super) fn owned<'a>(schema: &Schema, snapshot: &'a Snapshot) -> Option<&'a Record> {
    snapshot.record.as_ref().filter(|record| {
        let is_strangers = |object| Whose::of(schema, Some(record), object).is_strangers();
        record.origin != Origin::Adopted && !record.object().is_some_and(is_strangers)
    })
}

/// Whether `ledger` has a grant that was not in force. It may match a hand edit and need no write now,
/// but would be restored once that edit is undone.
pub fn widens_spec(job: &Job, snapshot: &Snapshot, ledger: &Ledger) -> bool {
    let schema = job.kind.schema();
    let gives_rights = |field: &Field| field.grants || field.is_policy();
    owned(schema, snapshot)
        .filter(|record| record.ledger != *ledger)
        .is_some_and(|record| {
            let changes = Change::between(schema, &record.ledger.values(), &ledger.values());
            changes.iter().any(|change| {
                !change.is_removal()
                    && schema.has(&change.field, gives_rights)
                    && !job.kind.effect(change).is_narrowing()
            })
        })
}

/// Refuses what the request's own spec would add to the object and to the spec in force.
pub fn check_declaration(job: &Job, snapshot: &Snapshot) -> Result<()> {
    let Some(declaration) = &job.request.declaration else {
        return Ok(());
    };
    let (schema, name) = (job.kind.schema(), &job.request.identity.name);
    let mut asked = declaration.spec.only(|key, opinion| {
        let winner = snapshot.winner(key);
        !winner.is_some_and(|winner| winner.opinion.agrees(opinion, schema))
    });
    let guard = job.account.guardrails.on(schema, name);
    guard.check_entries(
        job.kind,
        &job.account,
        &job.request.identity,
        &asked.values(),
    )?;
    asked.retain(|key, opinion| {
        if opinion.address.field() == "tags" && owned(schema, snapshot).is_some() {
            return true;
        }
        snapshot.object().is_none_or(|object| {
            let change = Change::towards(schema, key, opinion, &object.values);
            change.is_some_and(|change| !job.kind.effect(&change).is_narrowing())
        })
    });
    if asked.is_empty() && (snapshot.object().is_some() || snapshot.record.is_some()) {
        return Ok(());
    }
    guard.check_tags(&asked)?;
    job.kind.guard(
        &job.account,
        name,
        &asked.values(),
        Subject::Declaration(&asked),
    )
}

/// Refuses writes that leave `result` outside the guardrails, unless each only narrows or restores.
pub fn check_writes(
    job: &Job,
    snapshot: &Snapshot,
    changes: &[Change],
    result: &Values,
    widens_spec: bool,
) -> Result<Option<Detachments>> {
    let (kind, schema) = (job.kind, job.kind.schema());
    let name = &job.request.identity.name;
    let Err(refusal) = kind.guard(&job.account, name, result, Subject::Result) else {
        return Ok(None);
    };
    let in_force = owned(schema, snapshot);
    if snapshot.object().is_none() {
        // The spec in force may have let go of a boundary that the old object had.
        let guard = job.account.guardrails.on(schema, name);
        let is_bounded = schema.field("permissions_boundary").is_none()
            || guard.check_boundary(result, Subject::Result).is_ok();
        let restores = is_bounded
            && in_force.is_some_and(|record| {
                record.unique_id.is_some()
                    && Change::between(schema, &record.ledger.values(), result).is_empty()
            });
        // What this spec leaves out, such as a required boundary, another consumer's may bring.
        return restores.then_some(None).ok_or(Error {
            is_premature: true,
            ..refusal
        });
    }
    if widens_spec {
        return Err(refusal);
    }
    only_narrowing_or_restoring(kind, in_force, changes, refusal)
}

/// The same for a repair.
pub fn check_repair(
    kind: &dyn Kind,
    account: &Account,
    record: &Record,
    changes: &[Change],
    result: &Values,
) -> Result<Option<Detachments>> {
    match kind.guard(account, &record.identity.name, result, Subject::Result) {
        Ok(()) => Ok(None),
        Err(refusal) => only_narrowing_or_restoring(kind, Some(record), changes, refusal),
    }
}

fn only_narrowing_or_restoring(
    kind: &dyn Kind,
    in_force: Option<&Record>,
    changes: &[Change],
    refusal: Error,
) -> Result<Option<Detachments>> {
    let schema = kind.schema();
    let restores = |change: &Change| {
        let winner = in_force.and_then(|record| record.ledger.winner(&schema.key(&change.field)));
        winner.is_some_and(|winner| schema.same(&change.field, winner.opinion.value(), &change.to))
    };
    let mut arns = Vec::new();
    for change in changes {
        match kind.effect(change) {
            Effect::Narrows => {}
            Effect::Detaches => arns.push(change.field.part().to_owned()),
            Effect::MayWiden if restores(change) => {}
            Effect::MayWiden | Effect::LiftsLimit => return Err(refusal),
        }
    }
    Ok((!arns.is_empty()).then_some(Detachments { arns, refusal }))
}

/// Why the guardrails would not let anyone make the object as it is.
pub fn breach(kind: &dyn Kind, account: &Account, record: &Record) -> Option<Error> {
    let object = record.object().filter(|_| record.phase == Phase::Live)?;
    kind.guard(
        account,
        &record.identity.name,
        &object.values,
        Subject::Result,
    )
    .err()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::condition::Condition;
    use crate::testing::*;

    const BOUNDARY: &str = "arn:aws:iam::123456789012:policy/edge";

    fn bounded(mut job: Job) -> Job {
        let mut account = Account::clone(&ACCOUNT);
        account.guardrails.permissions_boundary = Some(BOUNDARY.into());
        job.account = account.into();
        job
    }

    fn confined(mut job: Job) -> Job {
        let mut account = Account::clone(&ACCOUNT);
        account.guardrails.path_prefix = Some("/shared/".into());
        account.guardrails.reserved_tags = vec!["access".into()];
        job.account = account.into();
        job
    }

    #[test]
    fn a_hand_edit_cannot_be_made_the_spec_in_force_and_so_outlast_its_undoing() {
        let mut world = World::after([role("a", 1, "p=GetObject")]);
        world.edit_by_hand("p=*");
        world.set_by_hand("tags.access", "all".into());
        world.wait(HOUR);
        let tagged = declaring(
            json!({"inline_policies": {"p": policy("GetObject")}, "tags": {"access": "all"}}),
        );
        for job in [role("a", 1, "p=*"), role("a", 1, "p=Put*"), tagged] {
            world.ensure(&confined(job)).refused(Code::Guardrail);
        }
    }

    #[test]
    fn a_released_deny_is_not_collected_from_a_role_outside_the_guardrails() {
        let mut world = World::after([
            declaring(json!({"inline_policies": {"limit": denying(), "p": policy("x")}})),
            role("b", 1, ""),
        ]);
        world.release("a").ok();
        let due: Vec<_> = world
            .record()
            .ledger
            .released_parts(ROLE)
            .map(|(key, _)| key.clone())
            .collect();
        let removed = |account: &Account| {
            let expiry =
                crate::rules::collect::expire_parts(world.kind.0, account, world.record(), &due);
            Change::fields(&Condition::of(ROLE, &expiry).leaving)
        };
        assert_eq!(
            removed(&ACCOUNT),
            "inline_policies.limit, inline_policies.p"
        );
        assert_eq!(removed(&confined(user("a")).account), "inline_policies.p");
    }

    #[test]
    fn a_deny_that_is_leaving_is_withheld_from_a_role_outside_the_guardrails() {
        let both = declaring(json!({"inline_policies": {"limit": denying(), "p": policy("x")}}));
        let both = both.on_release(crate::model::spec::OnRelease::Remove);
        let mut world = World::after([both, role("b", 1, "")]);
        let going = crate::rules::release::Holders::All;
        world.release_with(Permission::Write, "a", going, &[(1, Fault::Outage)]);
        let owed = |account: &Account| {
            let target =
                crate::rules::target::Target::of(world.kind.0, account, world.record(), false);
            (Change::fields(&target.owed()), target.warnings.len())
        };
        assert_eq!(
            owed(&ACCOUNT),
            ("inline_policies.limit, inline_policies.p".into(), 0)
        );
        assert_eq!(
            owed(&confined(user("a")).account),
            ("inline_policies.p".into(), 1)
        );
    }

    fn declaring(more: Value) -> Job {
        let mut spec = json!({"assume_role_policy": trust()});
        spec.as_object_mut()
            .unwrap()
            .extend(more.as_object().unwrap().clone());
        job("a", "iam_role", 1, spec, &[])
    }

    fn denying() -> Value {
        json!({"Statement": {"Effect": "Deny", "Action": "s3:*", "Resource": "*"}})
    }

    #[test]
    fn a_role_outside_the_guardrails_can_be_narrowed_and_not_widened() {
        let world = World::after([role("a", 1, "p=Get* q=x")]);
        let after = |fields| world.clone().ensure(&bounded(role("a", 1, fields)));

        assert_eq!(after("d=x p=GetObject").writes(), "d=x p=GetObject q=-");
        after("p=* q=x").refused(Code::Guardrail);
        after("p=Get* r=x").refused(Code::Guardrail);
        assert!(
            breach(world.kind.0, &bounded(user("a")).account, world.record())
                .unwrap()
                .detail
                .contains(BOUNDARY)
        );
        assert!(breach(world.kind.0, &ACCOUNT, world.record()).is_none());
    }

    #[test]
    fn what_is_in_force_is_restored_unless_the_registry_only_found_it() {
        let mut world = World::after([role("a", 1, "p=x")]);
        world.edit_by_hand("p=-");
        assert_eq!(
            world
                .wait(HOUR)
                .ensure(&bounded(role("a", 1, "p=x")))
                .writes(),
            "p=x"
        );
        world.cloud = None;
        world
            .wait(HOUR)
            .ensure(&confined(role("a", 1, "p=x q=x")))
            .refused(Code::Guardrail);
        world
            .ensure(&bounded(role("a", 1, "p=x")))
            .refused(Code::Guardrail);
        world
            .ensure(&confined(role("a", 1, "p=x")))
            .does(Action::Create);

        let mut found = World::of("iam_role");
        found.make_by_hand();
        found.ensure(&bounded(role("a", 1, ""))).does(Action::Adopt);
        found.cloud = None;
        assert!(
            found
                .wait(HOUR)
                .ensure(&bounded(role("a", 1, "")))
                .result
                .unwrap_err()
                .is_not_yet()
        );
    }

    #[test]
    fn taking_a_deny_or_a_boundary_off_is_no_narrowing_and_no_repair() {
        let old = "arn:aws:iam::123456789012:policy/old";
        let mut world = World::after([declaring(json!({"inline_policies": {"p": denying()}}))]);
        world
            .ensure(&bounded(role("a", 1, "")))
            .refused(Code::Guardrail);

        let mut world = World::after([declaring(
            json!({"permissions_boundary": old, "inline_policies": {"p": policy("x")}}),
        )]);
        let repeat = bounded(declaring(
            json!({"permissions_boundary": old, "inline_policies": {"p": policy("x")}}),
        ));
        for (address, value) in [
            ("permissions_boundary", BOUNDARY.into()),
            ("inline_policies.p", denying()),
        ] {
            let mut edited = world.wait(HOUR).clone();
            edited.set_by_hand(address, value);
            edited.ensure(&repeat).refused(Code::Guardrail);
        }
    }

    #[test]
    fn a_managed_policy_that_comes_off_is_left_for_the_service_to_read() {
        let arn = "arn:aws:iam::aws:policy/AWSDenyAll";
        let mut world = World::after([declaring(json!({"managed_policy_arns": [arn]}))]);
        assert!(world.plan(&role("a", 1, "")).ok().detachments.is_none());
        assert_eq!(
            world
                .plan(&bounded(role("a", 1, "")))
                .ok()
                .detachments
                .unwrap()
                .arns,
            [arn]
        );
    }

    #[test]
    fn a_spec_is_refused_for_what_it_adds_and_not_for_what_it_describes() {
        let open = json!({"Statement": {"Effect": "Allow", "Principal": {"AWS": "*"}, "Action": "sts:AssumeRole"}});
        let asking = declaring(json!({"assume_role_policy": open}));
        let mut world = World::of("iam_role");
        assert!(!world.ensure(&asking).result.unwrap_err().is_not_yet());
        world
            .ensure(&declaring(json!({"tags": {"ensured:id": "x"}})))
            .refused(Code::Guardrail);

        world.make_by_hand();
        world.set_by_hand("assume_role_policy", open);
        world.wait(HOUR).ensure(&asking).does(Action::Adopt);
    }
}
