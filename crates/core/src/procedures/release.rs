//! Ending a dependency, or some of its holders.

use super::{Commit, DependencyChange, Writer, converge};
use crate::base::error::{Code, Result};
use crate::base::warning::Warning;
use crate::model::identity::{Consumer, Dependent};
use crate::records::access::Caller;
use crate::records::event::{Event, EventAction};
use crate::records::record::{Dependency, Phase, Record};
use crate::rules::release;
use crate::rules::release::{Ending, Holders, InRun, Release};
use crate::rules::{holders, loans, prune, target};

pub struct Released {
    pub ending: Ending,
    /// Whether the object may hold what nobody declares, which [`take_off`] is to remove.
    pub has_work: bool,
    /// Whether something waits for [`end_run`].
    pub lingers: bool,
    pub warnings: Vec<Warning>,
}

pub async fn release(
    host: &impl Writer,
    caller: &Caller,
    dependent: &Dependent,
    going: &Holders,
    in_run: Option<InRun<'_>>,
) -> Result<Released> {
    let (schema, snapshot) = (host.kind().schema(), host.load(Some(dependent)).await?);
    release::check_permission(caller, &snapshot, going)?;
    let at_once = release::decide(schema, &snapshot, dependent, going, None);
    release::check_not_frozen(schema, &snapshot, &at_once)?;
    let Release { ending, record } = release::decide(schema, &snapshot, dependent, going, in_run);
    if let (Ending::Blocked, Some(record)) = (&ending, &snapshot.record) {
        return Err(host.in_use(caller, record, Some(dependent)).await);
    }
    let mut warnings = Vec::new();
    if let Some((record, before)) = record.as_ref().zip(snapshot.record.as_ref()) {
        let mut commit = Commit::of(record);
        let change = match &ending {
            Ending::Holders(left) => Some(DependencyChange::Shrink(Dependency::clone(left))),
            Ending::Dependency(departed) => {
                let summary = format!("{dependent} released {}", record.identity);
                commit = commit
                    .with([Event::new(EventAction::Release, caller, summary).about(dependent)]);
                Some(DependencyChange::Remove(departed.clone()))
            }
            Ending::Nothing | Ending::Blocked => None,
        };
        commit.dependencies.extend(change.map(|it| (dependent, it)));
        host.commit(commit).await?;
        let in_the_end = at_once.record.as_ref().unwrap_or(record);
        warnings.extend(loans::warning(
            &record.identity,
            &before.ledger,
            &in_the_end.ledger,
        ));
        if let (Ending::Holders(left), Holders::Only(_)) = (&ending, going) {
            warnings.extend(holders::kept_by_the_unseen(
                left,
                dependent.in_a_command(&record.identity),
            ));
        }
    }
    let left = record
        .or(snapshot.record)
        .filter(|it| it.phase != Phase::Deleted);
    let needs_look = |it: &Record| {
        target::has_work(it) || it.is_restored || prune::unclaimed_entries(schema, it).is_some()
    };
    Ok(Released {
        ending,
        lingers: (left.iter().flat_map(|it| &it.ledger.lingering))
            .any(|it| in_run.is_some_and(|own| own.run == it.run)),
        has_work: left.is_some_and(|it| needs_look(&it)),
        warnings,
    })
}

/// Completes what `consumer` has released in `run`. Gives whether that leaves work for [`take_off`].
pub async fn end_run(host: &impl Writer, run: &str, consumer: &Consumer) -> Result<bool> {
    let (snapshot, mut ended) = (host.load(None).await?, Vec::new());
    let own = Vec::from_iter(
        snapshot
            .record
            .iter()
            .flat_map(|it| it.ledger.lingering_of(consumer)),
    );
    for lingering in own.into_iter().filter(|it| it.run == run) {
        let now = host.load(Some(&lingering.dependent)).await?;
        ended.push((lingering, now.declaration().is_some()));
    }
    let Some(record) = release::after_the_run(host.kind().schema(), &snapshot, &ended) else {
        return Ok(false);
    };
    host.commit(Commit::of(&record)).await?;
    Ok(target::has_work(&record))
}

/// Follows a release that has left work. If it fails, the reconciler finishes.
/// Other teams read its events, so they do not name the leaver's token.
pub async fn take_off(host: &impl Writer) -> Result<Vec<Warning>> {
    let snapshot = host.load(None).await?;
    let (had_object, now) = (snapshot.object().is_some(), snapshot.now);
    let Some(mut record) = converge::look(host, snapshot).await? else {
        return Ok(Vec::new());
    };
    if had_object && record.is_missing() && record.journal.is_recent(host.kind().schema(), now) {
        return Err(Code::Unavailable.because("AWS does not show it at the moment."));
    }
    let mut warnings = converge::catch_up(host, &Caller::reconciler(), &mut record).await?;
    warnings.extend(prune::unclaimed_entries(host.kind().schema(), &record));
    Ok(warnings)
}
