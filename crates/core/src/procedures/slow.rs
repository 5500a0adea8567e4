//! Work that takes AWS minutes. Nobody holds the claim meanwhile: whoever has it next asks how the work stands.

use super::{Commit, Writer, converge, delete, ensure, reconcile};
use crate::base::error::{Code, Error, Result};
use crate::base::warning::{Warning, WarningCode};
use crate::model::object::Object;
use crate::model::schema::Field;
use crate::records::journal::{Operation, Work};
use crate::records::proposal::FINISH_WITHIN;
use crate::records::record::{Phase, Record};
use crate::records::request::Job;
use crate::rules::collect::Kept;
use crate::rules::writes::{FieldWrite, NameCheck};

/// Notes in `record` that `work` goes on, if `outcome` says so.
pub(super) async fn note(
    host: &impl Writer,
    record: &mut Record,
    work: Work,
    outcome: Result<()>,
) -> Result<()> {
    let Some(answer) = outcome
        .as_ref()
        .err()
        .filter(|it| it.code == Code::InProgress)
    else {
        return outcome;
    };
    record.journal.begin(work, answer, host.now().await?);
    check_idle(record)
}

fn check_idle(record: &Record) -> Result<()> {
    let operation = record.journal.operation.as_ref();
    operation.map_or(Ok(()), |it| Err(it.refusal(&record.identity)))
}

/// Takes the operation a step further, if there is one. It fails with `in_progress` while that goes on,
/// and with AWS's refusal if that has just ended it.
pub(super) async fn carry_on(host: &impl Writer) -> Result<()> {
    let schema = host.kind().schema();
    let record = match schema.is_slow() {
        true => host.load(None).await?.record,
        false => None,
    };
    let Some((mut record, operation)) =
        record.and_then(|it| Some((it.clone(), *it.journal.operation?)))
    else {
        return Ok(());
    };
    let Some(object) = record.object().cloned() else {
        record.journal.operation = None;
        return host.commit(Commit::of(&record)).await;
    };
    // Its next step may be a write.
    let is_revocation = matches!(&operation.work, Work::Write(changes)
        if changes.iter().all(|it| it.is_removal() && record.ledger.revoked.contains_key(&schema.key(&it.field))));
    if record.freeze.is_some() && !is_revocation {
        return check_idle(&record);
    }
    if is_forsaken(host, &record, &operation.work).await? {
        record.journal.operation = None;
        ensure::drop_resumed(
            host,
            &mut record,
            &Code::Forbidden.because("Its token is revoked."),
        )
        .await?;
        take_back(host).await?;
        return host
            .load(None)
            .await?
            .record
            .as_ref()
            .map_or(Ok(()), check_idle);
    }
    let outcome = ask(host, &object, &operation).await;
    match note(host, &mut record, operation.work.clone(), outcome).await {
        Ok(()) => finish(host, record, object, &operation.work).await,
        Err(error) if error.is_transient() => {
            if record.journal.operation.as_deref() != Some(&operation) {
                host.commit(Commit::of(&record)).await?;
            }
            Err(error)
        }
        Err(refusal) => {
            fail(host, record, &operation.work, &refusal).await?;
            Err(refusal)
        }
    }
}

/// Whether it changes a part for a request that is withdrawn, or whose token is revoked. Its next step could delete a sound one.
async fn is_forsaken(host: &impl Writer, record: &Record, work: &Work) -> Result<bool> {
    let schema = host.kind().schema();
    let is_on_trial = matches!(work, Work::Write(changes)
        if schema.has(&changes[0].field, Field::is_part) && record.journal.is_on_trial(&schema.key(&changes[0].field)));
    if !is_on_trial || record.phase == Phase::Deleting {
        return Ok(false);
    }
    for sent in record.proposal.iter().flat_map(|it| &it.requests) {
        if !host.is_revoked(&sent.caller).await? {
            return Ok(false);
        }
    }
    Ok(true)
}

async fn ask(host: &impl Writer, object: &Object, operation: &Operation) -> Result<()> {
    match &operation.work {
        Work::Create => host.check_made(object).await,
        Work::Delete => host.delete(object).await,
        Work::Write(changes) => {
            let write = FieldWrite {
                schema: host.kind().schema(),
                present: &object.values,
                changes,
                recent: &[],
                name_check: NameCheck::Wait,
                token: operation.token.as_deref(),
            };
            host.write(object, &write).await
        }
    }
}

async fn finish(host: &impl Writer, mut record: Record, object: Object, work: &Work) -> Result<()> {
    let (schema, now) = (host.kind().schema(), host.now().await?);
    record.journal.finish(schema, now);
    record.set_object(match work {
        Work::Create => Some(object),
        Work::Write(changes) => Some(Object {
            values: object.values.after(schema, changes),
            ..object
        }),
        Work::Delete => None,
    });
    // The time that AWS takes does not count against the request.
    if let Some(proposal) = record.proposal.as_mut().filter(|it| !it.has_failed) {
        proposal.lapses_at = now + FINISH_WITHIN;
    }
    host.commit(Commit::of(&record)).await
}

async fn fail(host: &impl Writer, mut record: Record, work: &Work, refusal: &Error) -> Result<()> {
    record.journal.operation = None;
    if let Work::Write(changes) = work {
        let schema = host.kind().schema();
        record.journal.give_up(schema, changes);
        // What a request leaves half done is taken back at once.
        if !record.is_busy(schema) {
            record
                .journal
                .rest(&schema.key(&changes[0].field), host.now().await?);
        }
    }
    if record.phase == Phase::Deleting {
        let kept = Kept {
            why: refusal.detail.clone(),
            is_needed: false,
        };
        return delete::keep(host, &record, &kept).await;
    }
    ensure::drop_resumed(host, &mut record, refusal).await
}

/// Lets `job` go on only once AWS is idle, and the request before it has ended.
pub(super) async fn await_turn(host: &impl Writer, job: &Job) -> Result<()> {
    let carried = carry_on(host).await;
    let snapshot = host.load(None).await?;
    let Some(mut record) = snapshot.record.clone() else {
        return Ok(());
    };
    let own_refusal = record.journal.take_refusal(&job.request, snapshot.now);
    if own_refusal.is_some() {
        host.commit(Commit::of(&record)).await?;
    }
    if carried.as_ref().is_err_and(|it| !it.is_transient()) {
        // What is not taken back now is left to the reconciler.
        let _ = take_back(host).await;
    }
    own_refusal.map_or(Ok(()), Err)?;
    unless_refused(carried)?;
    unless_refused(reconcile::end_proposal(host, Some(&job.request.dependent)).await)?;
    let record = host.load(None).await?.record;
    record.as_ref().map_or(Ok(()), check_idle)
}

async fn take_back(host: &impl Writer) -> Result<()> {
    match converge::look(host, host.load(None).await?).await? {
        Some(record) => reconcile::take_back(host, record).await,
        None => Ok(()),
    }
}

/// A refusal of another's work has been noted for whom it concerns.
pub(super) fn unless_refused(outcome: Result<()>) -> Result<()> {
    outcome.or_else(|error| match error.is_transient() {
        true => Err(error),
        false => Ok(()),
    })
}

/// Those that say what AWS has yet to finish.
pub(super) fn warnings_among(mut warnings: Vec<Warning>) -> Vec<Warning> {
    warnings.retain(|it| it.code == WarningCode::UnderWay);
    warnings
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    fn with_a_small_group() -> World {
        World::after([cluster("a", "a=small")]).taking_time()
    }

    #[test]
    fn a_create_outlives_its_request_and_the_reconciler_commits_it() {
        let mut world = World::of("eks_cluster").taking_time();
        world
            .ensure(&cluster("a", "a=small"))
            .refused(Code::InProgress);
        assert_eq!(world.findings(), ["under_way"]);
        world
            .ensure(&cluster("b", "b=small"))
            .refused(Code::InProgress);
        assert_eq!(world.settle().groups(), "a=small");
        world.ensure(&cluster("a", "a=small")).does(Action::None);
    }

    #[test]
    fn the_time_that_aws_takes_does_not_count_against_the_request() {
        let mut world = with_a_small_group();
        world
            .ensure(&cluster("a", "a=large"))
            .refused(Code::InProgress);
        world.wait(DAY).reconcile().ok();
        assert_eq!(world.settle().groups(), "a=large");
    }

    #[test]
    fn others_plan_and_join_meanwhile_and_wait_their_turn_to_write() {
        let mut world = with_a_small_group();
        world
            .ensure(&cluster("a", "a=large"))
            .refused(Code::InProgress);
        assert_eq!(
            world
                .plan(&cluster("b", "b=small"))
                .does(Action::Update)
                .codes(),
            ["under_way"]
        );
        world.ensure(&cluster("c", "")).does(Action::Join);
        world
            .ensure(&cluster("b", "b=small"))
            .refused(Code::InProgress);
        assert_eq!(world.groups(), "a=small");
    }

    #[test]
    fn a_failure_that_came_while_its_caller_was_away_is_told_once() {
        let (mut world, larger) = (with_a_small_group(), cluster("a", "a=large"));
        world.ensure(&larger).refused(Code::InProgress);
        assert_eq!(world.end_task(false).settle().groups(), "a=small");
        assert!(
            world
                .ensure(&larger)
                .refused(Code::CloudRefused)
                .contains("given up")
        );
        world.ensure(&larger).refused(Code::InProgress);
    }

    #[test]
    fn a_group_that_aws_cannot_delete_leaves_others_their_turn_and_is_tried_again() {
        let (mut world, other) = (with_a_small_group(), cluster("b", "b=small"));
        world.release("a").ok();
        world
            .end_task(false)
            .ensure(&other)
            .refused(Code::InProgress);
        world.end_task(true).ensure(&other).ok();
        world.reconcile().ok();
        assert!(world.task().is_none() && world.findings().contains(&"unfinished"));
        assert_eq!(world.wait(HOUR).settle().groups(), "b=small");
    }

    #[test]
    fn a_replacement_whose_token_is_revoked_is_turned_round_at_once() {
        let mut world = with_a_small_group();
        world
            .ensure(&cluster("a", "a=large"))
            .refused(Code::InProgress);
        world.revoked.insert("a".into());
        world.reconcile().ok();
        let work = world.record().journal.operation.as_ref().map(|it| &it.work);
        assert!(
            matches!(work, Some(super::Work::Write(changes)) if changes[0].to["instance_types"][0] == "small")
        );
        assert_eq!(world.settle().groups(), "a=small");
    }

    #[test]
    fn an_access_entry_is_revoked_at_once_whatever_is_under_way() {
        let admitting = |groups: &str, instance_type| {
            let entry = json!({"principal_arn": role_arn("b"), "kubernetes_groups": groups});
            let group = json!({"node_role_arn": role_arn("n"), "subnet_ids": "subnet-a", "instance_types": instance_type, "min_size": 1, "max_size": 1});
            job(
                "b",
                "eks_cluster",
                1,
                json!({"access_entries": {"b": entry}, "node_groups": {"b": group}}),
                &[],
            )
        };
        let mut world = World::after([cluster("a", ""), admitting("view", "small")]).taking_time();
        world
            .ensure(&admitting("admin", "large"))
            .refused(Code::InProgress);
        let entry = format!("access_entries.{}", role_arn("b"));
        world
            .revoke(&token("admin", Permission::Admin), &entry)
            .ok();
        assert!(world.holds(&entry).is_null());
        assert!(world.settle().holds(&entry).is_null());
    }

    #[test]
    fn a_release_does_not_wait_and_says_so() {
        let mut world = with_a_small_group();
        let (_, warnings) = world
            .release_with(
                Permission::Write,
                "a",
                crate::rules::release::Holders::All,
                &[],
            )
            .ok();
        assert_eq!(
            warnings[0].code,
            crate::base::warning::WarningCode::UnderWay
        );
        assert!(world.dependencies.is_empty() && world.task().is_some());
    }
}
