//! The one decision on a request. A plan reports it; an ensure carries it out.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use super::dead;
use super::dead::Names;
use super::guard;
use super::guard::Detachments;
use super::lock_out::LockOut;
use super::merge;
use super::merge::{Conflict, Merged};
use super::overreach::Overreach;
use super::plan;
use super::plan::Plan;
use super::watch;
use crate::base::error::{Code, Error, Result};
use crate::base::warning::{Warning, WarningCode};
use crate::model::account::Account;
use crate::model::change::Change;
use crate::model::kind::Kind;
use crate::model::object::Object;
use crate::model::schema::{Field, Schema};
use crate::model::spec::Declaration;
use crate::model::values::Values;
use crate::records::access::Permission;
use crate::records::event::{Event, EventAction};
use crate::records::intent::{Intent, Sent, Stage};
use crate::records::ledger::Ledger;
use crate::records::owners::{Owner, Owners};
use crate::records::record::{Dependency, Origin, Phase, Record, Snapshot, Status};
use crate::records::replacement::Replacement;
use crate::records::request::{Job, Request};
use crate::records::standing::{Committed, Standing};
use crate::rules::lock_out;

const MAX_HOLDERS: usize = 1000;
const MAX_LEDGER_SIZE: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Action {
    Create,
    Adopt,
    /// The cloud changes.
    Update,
    /// Only the registry's record changes.
    Join,
    None,
}

#[derive(Debug)]
pub struct Decision {
    pub action: Action,
    /// `None` when the object must be made first, from `result`.
    pub standing: Option<Standing>,
    /// The writes on an object that exists, in a safe order.
    pub changes: Vec<Change>,
    /// What the object holds afterwards.
    pub result: Values,
    pub warnings: Vec<Warning>,
    pub origin: Origin,
    pub takes_over: bool,
    /// The resource's one declarer becomes a user.
    pub displaces_declarer: bool,
    /// A part goes only because nobody declares it, which a pause on deletions would prevent.
    pub drops_parts: bool,
    pub detachments: Option<Detachments>,
    pub lock_outs: Vec<LockOut>,
    pub ledger: Ledger,
    pub owners: Owners,
    pub replacement: Option<Replacement>,
    pub dependency: Dependency,
    /// The least permission that may carry it out, but for `overreach`.
    pub needs: Permission,
    pub overreach: Option<Overreach>,
}

/// The service adds other consumers' names to a conflict, as far as the caller may see them.
#[derive(Debug)]
pub enum Refusal {
    Conflict(Conflict),
    Other(Error),
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

/// The checks that need neither the records nor the cloud.
pub fn check_request(kind: &dyn Kind, account: &Account, request: &Request) -> Result<()> {
    if let Some(region) = &request.identity.region {
        account.check_region(region)?;
    }
    let Some(Declaration { spec, .. }) = &request.declaration else {
        return Ok(());
    };
    let values = spec.values();
    kind.check_limits(account, &values)?;
    kind.check_for_name(&request.identity.name, &values)
}

pub fn decide(job: &Job, snapshot: &Snapshot, deletions_paused: bool) -> Result<Decision, Refusal> {
    let (schema, request) = (job.kind.schema(), &job.request);
    let record = snapshot.record.as_ref();
    let holders = holders_with(snapshot, request)?;
    let committed = snapshot
        .object()
        .map(|object| Committed::of(schema, record, object));
    let standing = committed.as_ref().map(|committed| committed.standing);

    guard::check_declaration(job, snapshot)?;
    plan::check_immutable(job, snapshot)?;
    let merged = merge::merge(schema, snapshot, request).map_err(Refusal::Conflict)?;
    check_size(snapshot, &merged.ledger)?;
    let plan = plan::plan(job, snapshot, &merged, committed, deletions_paused)?;

    let detachments = plan::guard(job, snapshot, &merged.ledger, &plan)?;

    let replacement = replacement(snapshot, standing);
    let notice = replacement.as_ref().filter(|replacement| {
        let is_untold = snapshot
            .dependency
            .as_ref()
            .is_some_and(|own| replacement.is_news_to(own));
        is_untold || standing == Some(Standing::Replaced)
    });
    let mut dependency = Dependency {
        declaration: merged.declaration.clone(),
        holders,
        inherits_holders: request.holder.is_none()
            && snapshot
                .dependency
                .as_ref()
                .is_some_and(|own| own.inherits_holders),
        ..snapshot.dependency.clone().unwrap_or_default()
    };
    if !request.source.is_empty() {
        dependency.source = request.source.clone();
    }
    if let Some(replacement) = &replacement {
        dependency.told_of = Some(replacement.new_id.clone());
    }

    let joins = snapshot.dependency.as_ref().is_none_or(|before| {
        before.declaration != dependency.declaration || before.holders != dependency.holders
    });
    let takes_over = plan.takes_over || merged.displaces_declarer;
    let action = match standing {
        None | Some(Standing::HalfMade) => Action::Create,
        _ if !plan.changes.is_empty() => Action::Update,
        Some(Standing::Found) => Action::Adopt,
        Some(Standing::Replaced) if request.declaration.is_some() => Action::Adopt,
        // Terraform applies only what its plan shows as work, and only an apply ends the notice.
        _ if joins || takes_over || notice.is_some() => Action::Join,
        _ => Action::None,
    };
    let overreach = match action {
        Action::None => None,
        _ => Overreach::of(job.kind, snapshot, &merged),
    };
    let needs = match action {
        Action::None => Permission::Read,
        _ if plan.takes_over_privileged => Permission::Admin,
        _ if takes_over => Permission::TakeOver,
        Action::Join if !joins => Permission::Use,
        _ => permission_to(action, snapshot, request, &merged),
    };
    let Plan {
        changes,
        result,
        origin,
        owners,
        drops_parts,
        warnings: of_plan,
        ..
    } = plan;
    let mut warnings = merged.warnings;
    warnings.extend(notice.map(|notice| notice.warning(&request.identity)));
    warnings.extend(of_plan);
    warnings.extend(dead::warnings(
        schema,
        &request.identity,
        merged.declaration.as_ref(),
        &owners.dead,
    ));
    let lock_outs = snapshot.object().map(|object| {
        lock_out::lock_outs(
            schema,
            &merged.ledger,
            merged.declaration.as_ref(),
            &object.values,
            &changes,
        )
    });
    Ok(Decision {
        action,
        standing,
        changes,
        result,
        warnings,
        origin,
        takes_over,
        displaces_declarer: merged.displaces_declarer,
        drops_parts,
        detachments,
        ledger: merged.ledger,
        lock_outs: lock_outs.unwrap_or_default(),
        owners,
        replacement,
        dependency,
        needs,
        overreach,
    })
}

fn check_size(snapshot: &Snapshot, ledger: &Ledger) -> Result<()> {
    let before = || {
        snapshot
            .record
            .as_ref()
            .map_or(0, |record| record.ledger.size())
    };
    match ledger.size() {
        size if size > MAX_LEDGER_SIZE && size > before() => Err(Error::invalid(
            "spec",
            format!(
                "with this, all consumers together would declare {size} settings and parts, and the limit is {MAX_LEDGER_SIZE}. \
             Those in `remove` count, and each version by itself. Drop what is no longer needed."
            ),
        )),
        _ => Ok(()),
    }
}

fn holders_with(snapshot: &Snapshot, request: &Request) -> Result<Vec<String>> {
    let mut holders = snapshot
        .dependency
        .as_ref()
        .map(|own| own.holders.clone())
        .unwrap_or_default();
    if let Some(holder) = request
        .holder
        .as_ref()
        .filter(|holder| !holders.contains(holder))
    {
        if snapshot
            .dependency
            .as_ref()
            .is_some_and(|own| own.inherits_holders)
        {
            holders.clear();
        }
        if holders.len() == MAX_HOLDERS {
            let why = format!(
                "this dependency has {MAX_HOLDERS} holders. Drop the stale ones with `ensured sync`."
            );
            return Err(Error::invalid("holder", why));
        }
        holders.push(holder.clone());
    }
    Ok(holders)
}

/// The notice on record, or a new one for all dependents if this is the first apply to see the stranger.
fn replacement(snapshot: &Snapshot, standing: Option<Standing>) -> Option<Replacement> {
    let record = snapshot.record.as_ref()?;
    if standing != Some(Standing::Replaced) {
        return record.replacement.clone();
    }
    Some(Replacement {
        old_id: record.unique_id.clone()?,
        new_id: record.object()?.unique_id.clone(),
        untold: record.ledger.dependents(),
    })
}

/// Permissions follow the effect. A blueprint's grant is checked apart.
fn permission_to(
    action: Action,
    snapshot: &Snapshot,
    request: &Request,
    merged: &Merged,
) -> Permission {
    let is_own_spec =
        |declaration: Option<&Declaration>| declaration.is_some_and(|it| it.blueprint.is_none());
    let adopts_as_user = action == Action::Adopt && request.declaration.is_none();
    // Ending a declaration can take a Deny away, so it needs what making it needed.
    let earlier = snapshot.declaration();
    let ends_own_spec = is_own_spec(earlier) && earlier != merged.declaration.as_ref();
    if is_own_spec(request.declaration.as_ref()) || adopts_as_user || ends_own_spec {
        Permission::Contribute
    } else {
        Permission::Use
    }
}

impl Decision {
    pub fn creates(&self) -> bool {
        self.standing.is_none()
    }

    pub fn writes(&self) -> bool {
        self.creates() || !self.changes.is_empty()
    }

    /// Takes in what the writes have shown to be dead, or alive again.
    pub fn note_dead(&mut self, job: &Job, dead: &Names) {
        let (schema, own) = (job.kind.schema(), self.dependency.declaration.as_ref());
        self.owners.dead = dead::still_named(schema, &self.ledger, dead);
        self.warnings.retain(|warning| {
            !matches!(
                warning.code,
                WarningCode::DeadPrincipal | WarningCode::DeadDestination
            )
        });
        self.warnings
            .extend(dead::warnings(schema, &job.request.identity, own, dead));
    }

    /// Whether it only records a dependency, which the last observation is good enough for.
    pub fn only_joins(&self) -> bool {
        self.standing == Some(Standing::Known) && !self.writes() && !self.takes_over
    }

    /// Whether an ensure can answer with no commit at all.
    pub fn only_repeats(&self, job: &Job, snapshot: &Snapshot) -> bool {
        let relabels = snapshot
            .dependency
            .as_ref()
            .is_some_and(|before| before.source != self.dependency.source);
        let withdraws = snapshot
            .intent()
            .is_some_and(|intent| intent.is_from(&job.request.dependent));
        let may_commit = job.caller.grant.permission >= Permission::Use;
        self.action == Action::None && !(may_commit && (relabels || withdraws))
    }

    /// Refuses a caller whose permission or blueprints do not cover it.
    pub fn check_permission(&self, job: &Job) -> Result<()> {
        let (caller, request) = (&job.caller, &job.request);
        let verb = if self.takes_over {
            "take over".to_owned()
        } else {
            self.action.to_string()
        };
        let how = match (self.action, self.needs) {
            (Action::Join, Permission::Contribute) => " with a spec of its own",
            _ => "",
        };
        caller.require(self.needs, format_args!("{verb} {}{how}", request.identity))?;
        if let Some(purpose) = self.overreach.as_ref().and_then(Overreach::purpose) {
            caller.require(Permission::Write, purpose)?;
        }
        match request.blueprint() {
            Some(name) if !caller.has_blueprint(name) => caller.require(
                Permission::Write,
                format_args!("use the blueprint `{name}`, which was not granted to it"),
            ),
            _ => Ok(()),
        }
    }

    /// The object afterwards, for a kind whose object is the record itself.
    pub fn described(&self, job: &Job) -> Option<Object> {
        let is_known = self.writes() && !job.kind.schema().is_in_aws();
        is_known.then(|| job.kind.describe(&job.request.identity.name, &self.result))
    }

    pub fn status(&self, job: &Job, snapshot: &Snapshot) -> Status {
        let described = self.described(job);
        match described.as_ref().or(snapshot.object()) {
            Some(object) if object.not_ready => Status::Pending,
            _ => Status::Ready,
        }
    }

    /// The record as it is, or a first one, speaking of the observed object unless that is half made.
    fn bound(&self, job: &Job, snapshot: &Snapshot, new_id: Uuid) -> Record {
        let identity = snapshot.identity(&job.request.identity);
        let mut record = match &snapshot.record {
            Some(record) => Record {
                identity,
                ..record.clone()
            },
            None => Record::new(new_id, identity, job.aws_id()),
        };
        record.observation = snapshot.observation().cloned();
        record.replacement = self.replacement.clone();
        record.phase = if self.action == Action::Create {
            Phase::Creating
        } else {
            Phase::Live
        };
        if self.creates() && !job.kind.has_unique_id() {
            record.unique_id = None;
        }
        if self.standing.is_some_and(Standing::is_strangers) {
            record.origin = Origin::Adopted;
            record.unique_id = snapshot.object().map(|object| object.unique_id.clone());
            record.owners = Owners::default();
        }
        record
    }

    /// The record to commit before the first write. It gives the request nothing but the intent.
    pub fn intended(
        &self,
        job: &Job,
        snapshot: &Snapshot,
        new_id: Uuid,
        is_resumed: bool,
    ) -> Record {
        let schema = job.kind.schema();
        let mut record = self.bound(job, snapshot, new_id);
        let committed = snapshot
            .object()
            .map(|object| Committed::of(schema, snapshot.record.as_ref(), object));
        let earlier = record.intent.take();
        let changes = match (committed, &earlier) {
            (None, _) => self.created(schema, &record.ledger.values()),
            (Some(committed), earlier) => {
                let carried = earlier
                    .iter()
                    .filter(|_| committed.has_intent)
                    .flat_map(|intent| intent.changes.clone());
                let mut all: Vec<Change> = carried.collect();
                for change in Change::between(schema, &committed.values, &self.result) {
                    // What was leaving anyway is not put back if the request fails.
                    let was_leaving = change.is_removal()
                        && committed.owners.of(&schema.key(&change.field)) == Some(Owner::Leaving);
                    if !was_leaving && !all.contains(&change) {
                        all.push(change);
                    }
                }
                all
            }
        };
        record.written_at = Some(snapshot.now);
        record.intent = Some(Intent {
            stage: Stage::Running,
            sent: Some(Arc::new(Sent {
                caller: job.caller.clone(),
                request: job.request.clone(),
            })),
            since: earlier
                .as_ref()
                .filter(|_| is_resumed)
                .map_or(snapshot.now, |intent| intent.since),
            changes,
            is_first: snapshot.record.is_none() || earlier.is_some_and(|intent| intent.is_first),
        });
        record
    }

    /// What a create adds to the spec that was in force, as far as it could be taken back.
    fn created(&self, schema: &Schema, in_force: &Values) -> Vec<Change> {
        let mut changes = Change::between(schema, in_force, &self.result);
        changes.retain(|change| {
            let is_declared = self.ledger.winner(&schema.key(&change.field)).is_some();
            let can_go_back =
                |field: &Field| !field.immutable && (field.removable || !change.from.is_null());
            is_declared && schema.has(&change.field, can_go_back)
        });
        changes
    }

    /// The record once the decision has been carried out.
    pub fn committed(&self, job: &Job, snapshot: &Snapshot, new_id: Uuid) -> Record {
        let mut record = self.bound(job, snapshot, new_id);
        record.phase = Phase::Live;
        record.origin = self.origin;
        record.unique_id = snapshot.object().map(|object| object.unique_id.clone());
        record.ledger = self.ledger.clone();
        record.owners = self.owners.clone();
        record.count(
            snapshot.dependency.as_ref(),
            Some(&self.dependency),
            snapshot.now,
        );
        record.is_kept = false;
        if self.writes() || record.status() != Status::Pending {
            record.note = None;
        }
        record.intent = self.left_of_intent(job, snapshot);
        record
    }

    fn left_of_intent(&self, job: &Job, snapshot: &Snapshot) -> Option<Intent> {
        let (schema, record) = (job.kind.schema(), snapshot.record.as_ref()?);
        let mut intent = record.intent.clone()?;
        if !Committed::of(schema, Some(record), snapshot.object()?).has_intent {
            return None;
        }
        if intent.is_from(&job.request.dependent) {
            intent.withdraw();
            intent.sent = None;
        }
        // A declarer has undone what shows of it, or declares the same.
        if job.request.declaration.is_some() || self.writes() {
            let is_settled = watch::shows_all_writes(record);
            intent.keep_unsettled(schema, &self.changes, &self.result, is_settled);
        }
        intent.is_first = false;
        intent.unless_spent()
    }

    pub fn event(&self, job: &Job, record: &Record) -> Option<Event> {
        let (action, verb, changes) = match self.action {
            Action::None => return None,
            Action::Create => {
                let all = Change::between(
                    job.kind.schema(),
                    &Values::default(),
                    &record.ledger.values(),
                );
                (EventAction::Create, "created", all)
            }
            Action::Adopt => (EventAction::Adopt, "adopted", Vec::new()),
            Action::Update => (EventAction::Update, "updated", self.changes.clone()),
            Action::Join => (EventAction::Join, "joined", Vec::new()),
        };
        let dependent = &job.request.dependent;
        let took_over = if self.takes_over {
            "took over and "
        } else {
            ""
        };
        let summary = format!("{dependent} {took_over}{verb} {}", record.identity);
        Some(
            Event::new(action, &job.caller, summary)
                .with_changes(changes)
                .about(dependent),
        )
    }
}

/// What a request does to a resource that is being deleted: it ends the deletion, then starts afresh.
pub fn check_may_recreate(job: &Job) -> Result<()> {
    let identity = &job.request.identity;
    if job.request.declaration.is_none() {
        return Err(Code::NotFound.because(format!(
            "{identity} is being deleted. Send a `spec` to create it again."
        )));
    }
    let needs = match job.request.blueprint() {
        Some(name) if job.caller.has_blueprint(name) => Permission::Use,
        Some(_) => Permission::Write,
        None => Permission::Contribute,
    };
    job.caller.require(needs, format_args!("create {identity}"))
}

#[cfg(test)]
mod tests;
