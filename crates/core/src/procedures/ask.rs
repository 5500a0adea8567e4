//! Deciding without the claim. A plan ends here, and so does an ensure that has nothing to do.

use std::time::Duration;

use super::{Reader, consent};
use crate::base::error::{Code, Result};
use crate::base::warning::{Warning, WarningCode};
use crate::records::access::Permission;
use crate::records::record::{Phase, Snapshot};
use crate::records::request::Job;
use crate::rules::decide;
use crate::rules::decision::{Decision, Refusal};
use crate::rules::freshness;

/// Waiters ask again and again, and share an observation of an absent object for this long.
const ABSENCE_AGE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy)]
pub struct Freshness {
    pub max_age: Duration,
    /// Whether a refusal would reach the caller, who is not going to wait.
    pub is_last_attempt: bool,
}

pub struct Answered {
    /// From before the action for a plan, and from after it for an ensure.
    pub snapshot: Snapshot,
    pub decision: Decision,
}

pub enum First {
    Answered(Box<Answered>),
    /// With the warning that AWS did not answer, if it did not.
    NeedsClaim(Option<Warning>),
}

pub(super) async fn decide(host: &impl Reader, job: &Job, snapshot: &Snapshot) -> Result<Decision> {
    let mut outcome = match decide::is_routine(job, snapshot) {
        true => decide::decide(job, snapshot, false),
        false => host.apart(|| decide::decide(job, snapshot, false)).await,
    };
    // Asked only when it matters, to keep the usual request at one read.
    if outcome.as_ref().is_ok_and(|decision| decision.drops) && host.deletions_paused().await? {
        outcome = host.apart(|| decide::decide(job, snapshot, true)).await;
    }
    match outcome {
        Ok(decision) => Ok(decision),
        Err(Refusal::Conflict(conflict)) => Err(host.explain(job, snapshot, conflict).await),
        Err(Refusal::Other(mut error)) => {
            let note = snapshot
                .record
                .as_ref()
                .and_then(|record| record.note.as_ref());
            if let (Code::NotReady, Some(note)) = (error.code, note) {
                error.detail += &format!(" So far, {note}.");
            }
            Err(error)
        }
    }
}

/// The records, with an observation that is fresh enough or a warning that it is not.
/// A refresh is boxed, as each plan would otherwise copy its room along with the future.
struct Observed {
    snapshot: Snapshot,
    unverified: Option<Warning>,
    /// Whether AWS was asked on behalf of this request.
    is_checked: bool,
}

impl Observed {
    async fn load(host: &impl Reader, job: &Job, max_age: Duration) -> Result<Self> {
        let request = &job.request;
        let snapshot = host.load(Some(&request.dependent)).await?;
        let is_in_aws = job.kind.schema().is_in_aws();
        let observed = Self {
            snapshot,
            unverified: None,
            is_checked: !is_in_aws,
        };
        if !is_in_aws || (!request.refresh && freshness::is_fresh(&observed.snapshot, max_age)) {
            return Ok(observed);
        }
        Box::pin(observed.refreshed(host, job, request.refresh)).await
    }

    async fn refreshed(self, host: &impl Reader, job: &Job, forced: bool) -> Result<Self> {
        let asked_at = self.snapshot.now;
        let (snapshot, unverified) = host
            .refresh(&job.request.dependent, self.snapshot, forced)
            .await?;
        let is_checked = forced
            || unverified.is_some()
            || snapshot
                .observation()
                .is_some_and(|last| last.at >= asked_at);
        Ok(Self {
            snapshot,
            unverified,
            is_checked,
        })
    }

    /// An ensure waits for a deletion to end, and then starts afresh.
    fn ignore_dying_object(&mut self) {
        if self.snapshot.phase() == Some(Phase::Deleting) {
            self.snapshot.record = None;
            self.snapshot.departed = None;
        }
    }

    /// Looks again before it refuses for what AWS lacks or holds, as someone may just have mended that.
    async fn decide(
        mut self,
        host: &impl Reader,
        job: &Job,
        freshness: Freshness,
    ) -> Result<Answered> {
        loop {
            self.ignore_dying_object();
            let error = match decide(host, job, &self.snapshot).await {
                Ok(mut decision) => {
                    decision.warnings.extend(self.unverified);
                    return Ok(Answered {
                        snapshot: self.snapshot,
                        decision,
                    });
                }
                Err(error) => error,
            };
            if let (Code::NotFound, Some(unverified)) = (error.code, &self.unverified) {
                let why = format!(
                    "{} was absent, and cannot be checked now. {}",
                    job.request.identity, unverified.message
                );
                return Err(Code::Unavailable.because(why));
            }
            let is_recent = freshness::is_fresh(&self.snapshot, ABSENCE_AGE);
            let will_ask_again = error.is_not_yet() && !freshness.is_last_attempt;
            if self.is_checked || !error.rests_on_observation || (will_ask_again && is_recent) {
                return Err(error);
            }
            self = Box::pin(self.refreshed(host, job, true)).await?;
        }
    }
}

pub async fn plan(host: &impl Reader, job: &Job, freshness: Freshness) -> Result<Answered> {
    let observed = Observed::load(host, job, freshness.max_age).await?;
    let Answered {
        snapshot,
        mut decision,
    } = observed.decide(host, job, freshness).await?;
    let warnings = consent::foretell(host, job, &snapshot, &decision).await?;
    decision.warnings.extend(warnings);
    let operation = (snapshot.record.iter()).flat_map(|it| &it.journal.operation);
    let told = operation.map(|it| WarningCode::UnderWay.saying(it.in_words(&job.request.identity)));
    decision.warnings.extend(told);
    Ok(Answered { snapshot, decision })
}

pub async fn ensure_without_claim(
    host: &impl Reader,
    job: &Job,
    freshness: Freshness,
) -> Result<First> {
    let (caller, identity) = (&job.caller, &job.request.identity);
    let observed = Observed::load(host, job, freshness.max_age).await?;
    // What is half made or half deleted can be judged only once its writer is done.
    if matches!(
        observed.snapshot.phase(),
        Some(Phase::Creating | Phase::Deleting)
    ) {
        caller.require(Permission::Use, format_args!("join {identity}"))?;
        return Ok(First::NeedsClaim(observed.unverified));
    }
    let answered = observed.decide(host, job, freshness).await?;
    let decision = &answered.decision;
    if decision.only_repeats(job, &answered.snapshot) {
        return Ok(First::Answered(Box::new(answered)));
    }
    // A caller who may not act should not get to hold up those who may.
    if caller.grant.permission < Permission::Use {
        caller.require(
            decision.permission,
            format_args!("{} {identity}", decision.action),
        )?;
    }
    // Nor should one that waits for consent, and asks again and again.
    if !decision.needs.is_empty() && !freshness.is_last_attempt {
        Box::pin(consent::keep_waiting(
            host,
            job,
            &answered.snapshot,
            decision,
        ))
        .await?;
    }
    let mut warnings = answered.decision.warnings.into_iter();
    Ok(First::NeedsClaim(
        warnings.find(|warning| warning.code == WarningCode::Unverified),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    #[test]
    fn an_absence_is_checked_before_it_is_reported() {
        let mut world = World::of("iam_role");
        world.plan(&role("a", 1, "")).does(Action::Create);
        world.make_by_hand();
        world
            .wait(Duration::from_secs(1))
            .ensure(&user("a"))
            .does(Action::Adopt);
    }

    #[test]
    fn waiters_share_a_recent_look_at_an_absence() {
        let waiting = Freshness {
            max_age: MINUTE,
            is_last_attempt: false,
        };
        let mut world = World::of("iam_role");
        let mut looks = |after| {
            world
                .wait(after)
                .plan_with(&user("a"), waiting, &[])
                .trace
                .calls
                .len()
        };
        assert_eq!(
            [Duration::ZERO, ABSENCE_AGE / 2, ABSENCE_AGE / 2].map(&mut looks),
            [1, 0, 1]
        );
    }

    #[test]
    fn while_aws_is_down_a_repeat_is_unverified_and_an_absence_is_a_503() {
        let down = [(0, Fault::Outage)];
        let mut world = World::after([role("a", 1, "")]);
        assert_eq!(
            world
                .wait(HOUR)
                .ensure_with(&role("a", 1, ""), &down)
                .ok()
                .codes(),
            ["unverified"]
        );

        world.cloud = None;
        world.check().ok();
        world
            .ensure_with(&user("b"), &down)
            .refused(Code::Unavailable);
    }

    #[test]
    fn only_a_plan_that_has_no_policy_to_judge_is_decided_in_place() {
        let mut world = World::after([role("a", 2, "p=x"), role("behind", 1, "p=y"), user("u")]);
        let works_apart = |world: &mut World, job| world.plan(&job).trace.works_apart;
        assert!(
            !works_apart(&mut world, role("a", 2, "p=x")) && !works_apart(&mut world, user("u"))
        );
        for job in [
            role("a", 2, "p=z"),
            role("a", 2, ""),
            role("behind", 1, "p=y"),
            user("a"),
        ] {
            assert!(works_apart(&mut world, job));
        }
        world.wait(HOUR).edit_by_hand("p=hand");
        assert!(works_apart(&mut world, role("a", 2, "p=x")));
    }
}
