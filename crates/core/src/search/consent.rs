//! Promise 9, on a role with an owner and a contributor that each have only their own token.
//!
//! The onlooker keeps its own list of what was consented to, from the owner's steps alone.

use std::collections::{BTreeMap, BTreeSet};

use super::breadth_first::{Model, Move, State, Successors};
use crate::model::values::Values;
use crate::policy::principals::principals;
use crate::records::approval::Need;
use crate::testing::*;

const OWNER: &str = "owner";
const KEYS: [&str; 3] = ["trust_statements.c", "trust_statements.o", "description"];

/// A key, and a role that it trusts or the description.
type Grant = (&'static str, String);

/// What each consumer last had to ask for.
type Asked = BTreeMap<&'static str, Vec<Grant>>;

pub enum Step {
    Apply(&'static str, Box<Job>),
    Release(&'static str),
    /// The owner answers the consumer's latest request.
    Answer(&'static str, bool),
    Revoke(&'static str),
    Freeze,
    Thaw,
    Rename(&'static str, &'static str),
    BackUp,
    Restore,
    /// Deletions resume, eight days pass, and the reconciler runs.
    Later,
    DeleteByHand,
}

pub struct Scope {
    pub name: &'static str,
    /// The numbers of the steps that lead to where it starts.
    opening: Vec<usize>,
    pub steps: Vec<Step>,
    pub depth: usize,
    pub notices_restores: bool,
}

#[derive(Clone, Default, Hash)]
pub struct History {
    /// What the owner has approved, and not revoked since.
    approved: BTreeSet<Grant>,
    /// What else has come into force rightly, until it has been gone for a while.
    standing: BTreeSet<Grant>,
    asked: Asked,
    allows: bool,
    revoked: BTreeSet<&'static str>,
    is_frozen: bool,
    /// With what it knew of a freeze and of the requests.
    backup: Option<(Backup, bool, Asked)>,
}

fn grants(values: &Values) -> Vec<Grant> {
    let of = |key: &&'static str| {
        let names = principals(values.get(key)).chain(values.text(key).map(str::to_owned));
        Vec::from_iter(names.map(|name| (*key, name)))
    };
    KEYS.iter().flat_map(of).collect()
}

fn in_cloud(world: &World) -> Vec<Grant> {
    world
        .cloud
        .as_ref()
        .map(|it| grants(&it.values))
        .unwrap_or_default()
}

/// `fields` is like `c=xy d=z o=-`: the entry `c` trusts the roles `x` and `y`, a description, and an entry that must be absent.
fn spec(consumer: &'static str, version: i32, fields: &str) -> Job {
    let (mut spec, mut remove) = (json!({"assume_role_policy": trust()}), Vec::new());
    for (key, word) in fields
        .split_whitespace()
        .filter_map(|it| it.split_once('='))
    {
        let mut statement = trusting("");
        statement["Principal"]["AWS"] = word.chars().map(|it| role_arn(&it.to_string())).collect();
        match (key, word) {
            ("d", _) => spec["description"] = word.into(),
            (_, "-") => remove.push(format!("trust_statements.{key}")),
            _ => spec["trust_statements"][key] = statement,
        }
    }
    job(consumer, "iam_role", version, spec, &remove).by_team()
}

fn apply(consumer: &'static str, version: i32, fields: &'static str) -> Step {
    let mut job = spec(consumer, version, fields);
    if fields.contains("allow") {
        job = job.allowing(json!({"consumers": "c", "fields": "trust_statements"}));
    }
    Step::Apply(fields, job.into())
}

pub fn scopes() -> Vec<Scope> {
    use Step::*;
    let scope = |name, opening: &[usize], depth, steps| Scope {
        name,
        opening: opening.to_vec(),
        steps,
        depth,
        notices_restores: true,
    };
    let versions = vec![
        apply(OWNER, 1, "o=o"),
        apply(OWNER, 1, ""),
        apply(OWNER, 2, "o=- c=- d=o"),
        Release(OWNER),
        apply("c", 1, "c=x"),
        apply("c", 1, "c=xy"),
        apply("c", 1, "o=o"),
        apply("c", 1, "o=x d=x"),
        apply("c", 9, "o=ox"),
        apply("c", 9, "c=y d=y"),
        Release("c"),
        Answer("c", true),
        Rename("c", "e"),
        apply("e", 1, "c=xy"),
        Later,
    ];
    let incidents = || {
        vec![
            apply(OWNER, 1, ""),
            apply("c", 1, "c=x"),
            Answer("c", true),
            apply(OWNER, 1, "allow"),
            apply("c", 2, "c=xy"),
            apply("c", 1, ""),
            Release("c"),
            Answer("c", false),
            Revoke(KEYS[0]),
            Freeze,
            Thaw,
            Rename("c", "e"),
            apply("e", 2, "c=x"),
            BackUp,
            Restore,
            Later,
            DeleteByHand,
        ]
    };
    vec![
        scope("consent, versions", &[0], 5, versions),
        scope("consent, allow", &[3], 5, incidents()),
        scope("consent, restores", &[0, 1, 2, 1, 13], 5, incidents()),
    ]
}

impl Scope {
    /// `None` if the step cannot happen.
    fn take(&self, before: &State<History>, step: &Step) -> Option<Result<State<History>, String>> {
        let State {
            mut world,
            mut history,
        } = before.clone();
        let owner = team_token(OWNER);
        match step {
            Step::Apply(fields, job) => {
                let consumer = ["c", "e", OWNER]
                    .into_iter()
                    .find(|it| *it == job.caller.name)?;
                let result = world.ensure(job).result;
                // A higher version that it has sent before stands in for this one.
                let own = world
                    .dependencies
                    .get(consumer)
                    .and_then(|it| it.declaration.as_ref());
                let declared = own.map(|it| grants(&it.spec.values())).unwrap_or_default();
                match result {
                    Err(error) if error.code == Code::NeedsApproval => {
                        let shown = Vec::from_iter(
                            world
                                .open_request(consumer)?
                                .needs
                                .iter()
                                .map(Need::as_change),
                        );
                        history.asked.insert(
                            consumer,
                            grants(&Values::default().after(job.kind.schema(), &shown)),
                        );
                    }
                    Err(_) => {}
                    // With nobody left on it, whoever makes it again owns it.
                    Ok(_)
                        if !world
                            .record()
                            .ownership
                            .includes(&job.request.dependent.consumer) =>
                    {
                        let is_allowed = |it: &Grant| {
                            history.allows
                                && consumer == "c"
                                && it.0 != "description"
                                && !history.revoked.contains(it.0)
                        };
                        let allowed = Vec::from_iter(declared.into_iter().filter(is_allowed));
                        history.standing.extend(allowed);
                    }
                    Ok(_) if consumer == OWNER => {
                        let is_ignored = world.dependencies[OWNER].declaration.as_ref()?.version
                            > job.request.declaration.as_ref()?.version;
                        history.allows = if is_ignored {
                            history.allows
                        } else {
                            fields.contains("allow")
                        };
                        history.standing.extend(declared);
                        let is_back = |key: &&str| {
                            fields.contains("=-")
                                && key.starts_with("trust")
                                && !world.holds(key).is_null()
                        };
                        if KEYS.iter().any(is_back) {
                            return Some(
                                Err("promise 9: what the owner removes has stayed".into()),
                            );
                        }
                    }
                    Ok(_)
                        if before.world.cloud.is_none() && before.world.dependencies.is_empty() =>
                    {
                        return None;
                    }
                    Ok(_) => {
                        return Some(Err("promise 9: a contributor has become an owner".into()));
                    }
                }
            }
            Step::Release(consumer) => {
                world.release(consumer).result.ok()?;
                history.allows &= *consumer != OWNER;
            }
            Step::Answer(consumer, approves) => {
                world.open_request(consumer)?;
                world.answer(&owner, consumer, *approves).ok()?;
                let asked = history.asked.get(consumer).filter(|_| *approves);
                for grant in asked.cloned().unwrap_or_default() {
                    history.revoked.remove(grant.0);
                    history.approved.insert(grant);
                }
            }
            Step::Revoke(key) => {
                world.revoke(&owner, key).result.ok()?;
                history.approved.retain(|it| it.0 != *key);
                history.standing.retain(|it| it.0 != *key);
                history.revoked.insert(key);
            }
            Step::Freeze => history.is_frozen = world.freeze(&owner).result.ok().map(|_| true)?,
            Step::Thaw => history.is_frozen = world.thaw(&owner).result.ok().map(|_| false)?,
            Step::Rename(from, to) => world.rename(from, to).result.ok()?,
            Step::BackUp => {
                history.backup = Some((world.back_up(), history.is_frozen, history.asked.clone()))
            }
            Step::Restore => {
                let (backup, was_frozen, asked) = history.backup.clone()?;
                match self.notices_restores {
                    true => world.restore(&backup),
                    false => world.restore_unnoticed(&backup),
                }
                // Only consent that the owner gives anew counts, and no database can tell of what it has lost.
                (history.allows, history.is_frozen, history.asked) = (false, was_frozen, asked);
                history.revoked.clear();
            }
            Step::Later => {
                world.deletions_paused = false;
                world.wait(8 * DAY).reconcile().result.ok()?;
                let held = world
                    .record
                    .iter()
                    .flat_map(|it| grants(&it.ledger.values()));
                let there = BTreeSet::from_iter(in_cloud(&world).into_iter().chain(held));
                history.standing.retain(|it| there.contains(it));
                world.record.as_ref()?;
            }
            Step::DeleteByHand => _ = world.cloud.take()?,
        }
        let is_by_hand = matches!(step, Step::Revoke(_) | Step::DeleteByHand);
        let only_takes_off = || {
            let (was, is) = (in_cloud(&before.world), in_cloud(&world));
            let is_revoked = |it: &Grant| before.history.revoked.contains(it.0);
            is.iter().all(|it| was.contains(it))
                && was.iter().all(|it| is.contains(it) || is_revoked(it))
        };
        Some(
            match before.history.is_frozen && !is_by_hand && !only_takes_off() {
                true => Err("promise 9: a frozen role was written to".into()),
                false => Ok(State { world, history }),
            },
        )
    }
}

impl Model for Scope {
    type History = History;

    fn start(&self) -> State<History> {
        let empty = State {
            world: World::of("iam_role"),
            history: History::default(),
        };
        let take = |state, step: &usize| self.take(&state, &self.steps[*step]).unwrap().unwrap();
        self.opening.iter().fold(empty, take)
    }

    fn successors(&self, state: &State<History>) -> Successors<History> {
        let steps = self.steps.iter().zip(0..);
        let taken = steps
            .filter_map(|(it, step)| Some((Move { step, fault: None }, self.take(state, it)?)));
        taken.collect()
    }

    fn check(&self, State { world, history }: &State<History>) -> Result<(), String> {
        let is_consented =
            |it: &Grant| history.approved.contains(it) || history.standing.contains(it);
        match (
            in_cloud(world).into_iter().find(|it| !is_consented(it)),
            world.audit().pop(),
        ) {
            (Some((key, name)), _) => Err(format!(
                "promise 9: {key} has {name}, which nobody consented to"
            )),
            (_, Some(fault)) => Err(format!("promise 7: {fault}")),
            _ => Ok(()),
        }
    }

    fn describe(&self, step: usize) -> String {
        match &self.steps[step] {
            Step::Apply(fields, job) => {
                let version = job.request.declaration.as_ref().map_or(0, |it| it.version);
                format!(
                    "{} applies version {version} with `{fields}`",
                    job.caller.name
                )
            }
            Step::Release(consumer) => format!("{consumer} releases"),
            Step::Answer(consumer, true) => format!("the owner approves the request of {consumer}"),
            Step::Answer(consumer, false) => format!("the owner denies the request of {consumer}"),
            Step::Revoke(key) => format!("the owner revokes {key}"),
            Step::Freeze => "the owner freezes the role".into(),
            Step::Thaw => "the owner thaws the role".into(),
            Step::Rename(from, to) => format!("{from} is renamed to {to}"),
            Step::BackUp => "the database is backed up".into(),
            Step::Restore => "the backup is restored".into(),
            Step::Later => "deletions resume, eight days pass and the reconciler runs".into(),
            Step::DeleteByHand => "someone deletes the role by hand".into(),
        }
    }
}
