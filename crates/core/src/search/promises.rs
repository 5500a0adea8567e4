//! The promises, as checks on a state and on the step that led to it.

use super::State;
use super::done::{Done, warns};
use super::history::{
    ABSENT, FIELDS, History, declared, has_user, in_cloud, is_needed, is_open, word,
};
use super::steps::Step;
use crate::Time;
use crate::base::error::Code;
use crate::base::warning::WarningCode;
use crate::model::change::Change;
use crate::model::rank::Rank;
use crate::records::access::Permission;
use crate::records::proposal::FINISH_WITHIN;
use crate::records::record::{Dependency, Origin, Phase};
use crate::rules::decision::Action;
use crate::testing::{GRACE, World};

type Kept = std::result::Result<(), String>;

fn promise(number: u8, holds: bool, otherwise: &str) -> Kept {
    if holds {
        Ok(())
    } else {
        Err(format!("promise {number}: {otherwise}"))
    }
}

pub fn in_state(State { world, history }: &State) -> Kept {
    let record = world.record.as_ref();
    if let Some(object) = world.cloud.as_ref().filter(|_| history.made_by_registry) {
        let is_on_record = record.is_some_and(|record| {
            record.unique_id.as_ref() == Some(&object.unique_id)
                || (record.phase == Phase::Creating && object.marker == Some(record.id))
        });
        promise(
            3,
            is_on_record,
            "the registry has lost track of an object that it made",
        )?;
    }
    let is_unfinished =
        is_open(world) || record.is_some_and(|record| record.phase == Phase::Creating);
    let has_uncommitted = history
        .fields
        .iter()
        .any(|field| field.before_uncommitted.is_some());
    promise(
        3,
        is_unfinished || !has_uncommitted,
        "a write that was never committed stays, and nothing will undo it",
    )?;

    let is_bound = |unique_id: &Option<String>| {
        world.cloud.as_ref().map(|object| &object.unique_id) == unique_id.as_ref()
    };
    let claims_it = record.is_some_and(|record| {
        record.origin != Origin::Adopted
            && record.unique_id.is_some()
            && is_bound(&record.unique_id)
    });
    promise(
        6,
        !claims_it || history.made_by_registry || history.is_taken_over,
        "a stranger's object is the registry's, with no take-over in the history",
    )?;

    let faults = world.audit();
    promise(7, faults.is_empty(), &faults.join("; "))
}

pub fn in_step(done: &Done, history: &History) -> Kept {
    one_state_in_any_order(done, history)?;
    a_plan_only_foretells(done)?;
    unfinished_work_ends(done)?;
    nothing_needed_goes(done)?;
    what_was_found_is_left(done)?;
    a_token_gains_nothing(done)?;
    a_contributor_overrules_nobody(done)?;
    no_false_comfort(done, history)?;
    an_apply_keeps_to_its_own(done)
}

fn an_apply_keeps_to_its_own(done: &Done) -> Kept {
    let Some(ask) = done
        .ask()
        .filter(|_| done.before.history.is_handed_out && !done.trace.creates)
    else {
        return Ok(());
    };
    let declarations =
        [&done.before.world, done.world].map(|world| world.dependencies.get(ask.consumer));
    let declarations = declarations
        .into_iter()
        .flatten()
        .flat_map(|own| &own.declaration);
    let declarations = Vec::from_iter(declarations.chain(&ask.job.request.declaration));
    let is_own = |name| {
        declarations
            .iter()
            .any(|own| own.spec.opinion(name).is_some())
    };
    // After a refusal it also takes back whatever else is unfinished.
    let is_tidying = !done.succeeded() && is_open(&done.before.world);
    promise(
        8,
        done.written().all(|(_, name)| is_own(name)) || is_tidying || done.is_deleting(),
        "an apply has written what its consumer does not declare",
    )
}

fn one_state_in_any_order(done: &Done, history: &History) -> Kept {
    for (index, name) in done.written().filter(|_| done.committer().is_some()) {
        let is = in_cloud(done.world, name);
        let was_outranked = |history: &History| history.fields[index].outranked.contains_key(&is);
        promise(
            1,
            is == ABSENT || !(was_outranked(history) && was_outranked(&done.before.history)),
            "a value that was outranked has come back",
        )?;
    }
    let is_declarer = done.ask().is_some_and(|ask| ask.fields.is_some());
    let Some(decision) = done
        .decision()
        .filter(|_| is_declarer && done.was_informed())
    else {
        return Ok(());
    };
    if warns(decision, WarningCode::Drift) || done.is_unverified() {
        return Ok(());
    }
    for (field, name) in history.fields.iter().zip(FIELDS) {
        let Some((rank, value)) = declared(done.world, name).max() else {
            continue;
        };
        if field.before_uncommitted.is_some() {
            continue;
        }
        let is = in_cloud(done.world, name);
        let is_held = field.accepted.get(&is).is_some_and(|higher| *higher > rank);
        let was_overruled = field.accepted.values().any(|higher| *higher > rank);
        let stays_out = was_overruled
            && (is == ABSENT
                || is == in_cloud(&done.before.world, name)
                || field.accepted.contains_key(&is)
                || name == FIELDS[0]);
        promise(
            1,
            is == value || is_held || stays_out,
            "a field has neither its highest rank's value nor a higher one's",
        )?;
    }
    Ok(())
}

fn a_plan_only_foretells(done: &Done) -> Kept {
    let Some((planned, after_plan)) = &done.planned else {
        return Ok(());
    };
    let before = &done.before.world;
    let books = |world: &World| {
        world
            .record
            .as_ref()
            .map(|record| (record.ledger.clone(), record.origin))
    };
    let has_no_effect = planned.trace.writes.is_empty()
        && after_plan.dependencies == before.dependencies
        && books(after_plan) == books(before);
    promise(2, has_no_effect, "a plan had an effect")?;
    if !done.was_informed() || done.is_deleting() {
        return Ok(());
    }
    let Ok(plan) = &planned.result else {
        return promise(
            2,
            !done.succeeded() || matches!(done.step, Step::Replace(_)),
            "the plan was refused, and the ensure was not",
        );
    };
    let is_foretold = |change: &Change| {
        // A plan starts from the object as it would be without the writes that are not committed.
        let is_unsettled = is_open(before);
        let shows = |it: &Change| {
            (&it.field, &it.to) == (&change.field, &change.to) && (is_unsettled || it == change)
        };
        plan.action == Action::Create && *plan.result.get(&change.field) == change.to
            || plan.changes.iter().any(shows)
    };
    promise(
        2,
        done.trace.writes.iter().all(is_foretold),
        "the apply wrote what its plan did not show",
    )?;
    match (done.step, &done.answer) {
        (Step::Ensure(_), Some(Ok(decision))) => promise(
            2,
            decision.action == plan.action,
            "the plan and the ensure differ",
        ),
        (Step::Ensure(_), Some(Err(error))) if error.code == Code::NeedsApproval => promise(
            2,
            warns(plan, WarningCode::NeedsApproval),
            "the ensure asked for consent, and the plan did not say so",
        ),
        (Step::Ensure(_), _) => promise(
            2,
            warns(plan, WarningCode::CannotApply),
            "the ensure was refused, and the plan was not",
        ),
        _ => Ok(()),
    }
}

fn unfinished_work_ends(done: &Done) -> Kept {
    let (Step::Reconcile, true, Some(before)) =
        (done.step, done.is_undisturbed, &done.before.world.record)
    else {
        return Ok(());
    };
    let is_due = before
        .proposal
        .as_ref()
        .is_none_or(|it| !it.has_failed || it.lapses_at <= done.world.now);
    let record = done.world.record.as_ref();
    let is_left = record.is_some_and(|it| {
        it.object().is_some() && (is_open(done.world) || it.phase == Phase::Deleting)
    });
    promise(
        3,
        !(is_due && is_left),
        "the reconciler has left a write open",
    )
}

fn nothing_needed_goes(done: &Done) -> Kept {
    let State {
        world: before,
        history,
    } = done.before;
    let has_waited =
        |since: Option<Time>| since.is_none_or(|since| done.world.now >= since + GRACE);
    // Finishing a request or a deletion is no collection.
    let is_finishing = is_open(before)
        || before
            .record
            .as_ref()
            .is_some_and(|it| it.phase == Phase::Deleting);
    let collects = matches!(done.step, Step::Reconcile) && !is_finishing;
    if done.trace.deletes && history.is_handed_out {
        let is_called_for = before
            .record
            .as_ref()
            .is_some_and(|record| record.phase == Phase::Deleting);
        promise(
            4,
            is_called_for || !is_needed(before),
            "the role was deleted while something depended on it",
        )?;
        promise(
            4,
            !collects || has_waited(history.needed_until),
            "the role was collected with no grace period",
        )?;
    }
    let removed = done
        .written()
        .filter(|(index, name)| *index > 0 && in_cloud(done.world, name) == ABSENT);
    for (index, name) in removed.filter(|_| history.is_handed_out) {
        let field = &history.fields[index];
        let wanted = declared(done.world, name)
            .max()
            .filter(|(_, value)| *value != ABSENT);
        let asked = done.ask().map(|ask| {
            let own = done.world.dependencies.get(ask.consumer);
            Rank::new(ask.version, own.is_some_and(Dependency::yields))
        });
        let is_overruled = |rank| {
            field
                .accepted
                .values()
                .chain(&asked)
                .any(|higher| *higher > rank)
        };
        let is_asked_for = done.ask().is_some() || is_finishing;
        promise(
            4,
            wanted.is_none_or(|(rank, _)| {
                is_overruled(rank) || (is_asked_for && done.committer().is_none())
            }),
            "a part was removed while it was declared",
        )?;
        promise(
            4,
            !collects || !has_user(before),
            "a part was collected while a user may rely on it",
        )?;
        promise(
            4,
            !collects || has_waited(field.needed_until),
            "a part was collected with no grace period",
        )?;
    }
    Ok(())
}

fn what_was_found_is_left(done: &Done) -> Kept {
    let history = &done.before.history;
    let is_strangers = done.before.world.cloud.is_some() && !history.made_by_registry;
    promise(
        5,
        !(is_strangers && done.trace.deletes),
        "a stranger's object was deleted unasked",
    )?;
    for (index, _) in done
        .written()
        .filter(|_| !done.may_take_over() && !done.trace.creates)
    {
        promise(
            5,
            !is_strangers || history.is_taken_over,
            "a stranger's object was changed unasked",
        )?;
        promise(
            5,
            !history.fields[index].is_foreign,
            "a foreign part was changed unasked",
        )?;
    }
    Ok(())
}

fn a_token_gains_nothing(done: &Done) -> Kept {
    let State {
        world: before,
        history,
    } = done.before;
    if let Some(ask) = done
        .ask()
        .filter(|ask| ask.job.caller.grant.permission < Permission::Contribute)
    {
        let declaration = |world: &World| {
            world
                .dependencies
                .get(ask.consumer)
                .and_then(|own| own.declaration.clone())
        };
        let has_no_say =
            done.trace.writes.is_empty() && declaration(before) == declaration(done.world);
        promise(6, has_no_say, "a `use` token has declared or written")?;
    }
    if let (Step::Reconcile, Some(committer)) = (done.step, done.committer()) {
        let is_in_time = history.interrupted.is_some_and(|(consumer, since, _)| {
            consumer == committer && before.now < since + FINISH_WITHIN
        });
        promise(
            6,
            is_in_time && !before.revoked.contains(committer),
            "a request was finished after its hour or its token",
        )?;
    }
    Ok(())
}

fn a_contributor_overrules_nobody(done: &Done) -> Kept {
    let is_contributors = done
        .ask()
        .is_some_and(|ask| ask.job.caller.grant.permission == Permission::Contribute);
    let before = &done.before.world;
    for (name, dependency) in before.dependencies.iter() {
        let Some(theirs) = dependency
            .declaration
            .as_ref()
            .filter(|_| is_contributors && done.ask().is_some_and(|ask| ask.consumer != name))
        else {
            continue;
        };
        promise(
            6,
            done.world.dependencies.get(name) == Some(dependency),
            "a `contribute` token has changed another's dependency",
        )?;
        for (key, opinion) in theirs.spec.iter() {
            let decides = |world: &World| {
                world.record().ledger.winner(key).is_some_and(|winner| {
                    winner.rank == theirs.rank()
                        && word(winner.opinion.value()) == word(opinion.value())
                })
            };
            let shows = |world: &World| in_cloud(world, key) == word(opinion.value());
            let is_kept =
                !decides(before) || (decides(done.world) && (shows(done.world) || !shows(before)));
            promise(
                6,
                is_kept,
                "a `contribute` token has overruled what another declares",
            )?;
        }
    }
    Ok(())
}

fn no_false_comfort(done: &Done, history: &History) -> Kept {
    let world = done.world;
    if let Some(Err(error)) = &done.answer {
        let is_there = world.cloud.is_some() && !done.is_deleting();
        promise(
            7,
            error.code != Code::NotFound || !is_there,
            "`not_found` was said of a role that exists",
        )?;
    }
    if let (Step::Ensure(ask), Some(decision)) = (done.step, done.decision()) {
        let must_hear = done.before.history.untold.contains(ask.consumer);
        promise(
            7,
            !must_hear || warns(decision, WarningCode::Replaced),
            "a dependent was not told of a replacement",
        )?;
        if decision.action == Action::None && decision.warnings.is_empty() && done.was_informed() {
            let own = ask
                .job
                .request
                .declaration
                .iter()
                .flat_map(|declaration| declaration.spec.iter());
            let mut own = own.filter(|(key, _)| FIELDS.contains(&&***key));
            let is_true = world.cloud.is_some()
                && own.all(|(key, opinion)| in_cloud(world, key) == word(opinion.value()));
            promise(7, is_true, "\"no change\" was said of a role that differs")?;
        }
    }
    let Some(record) = world
        .record
        .as_ref()
        .filter(|_| matches!(done.step, Step::Check))
    else {
        return Ok(());
    };
    if !world.findings().is_empty() || (history.may_lag && record.object() != world.cloud.as_ref())
    {
        return Ok(());
    }
    let is_as_declared = |name| {
        declared(world, name)
            .max()
            .is_none_or(|(_, value)| in_cloud(world, name) == value)
    };
    let has_foreign_grant = history.made_by_registry
        && record.origin == Origin::Created
        && history.fields.iter().zip(FIELDS).any(|(field, name)| {
            field.is_foreign && field.accepted.is_empty() && in_cloud(world, name) != ABSENT
        });
    let is_well = done.is_undisturbed
        && world.cloud.is_some()
        && history.untold.is_empty()
        && FIELDS.into_iter().all(is_as_declared)
        && !has_foreign_grant
        && history
            .fields
            .iter()
            .all(|field| field.before_uncommitted.is_none());
    promise(7, is_well, "there is no finding, and not all is well")
}
