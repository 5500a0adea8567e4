//! Whose consent a request needs, and whether it has that.

use serde_json::Value;
use uuid::Uuid;

use super::decision::Decision;
use super::owners::{Standing, TAKE_OVER};
use super::shift::{Shift, keeps_limits};
use super::{escalation, incident, intrusion, overreach};
use crate::base::words;
use crate::model::narrower::is_within;
use crate::model::schema::Declarers;
use crate::policy;
use crate::records::access::{Caller, Permission};
use crate::records::approval::{Approval, ApprovalStatus, Authority, Deed, LAPSES_AFTER, Need};
use crate::records::record::{Origin, Snapshot};
use crate::records::request::Job;

const MOST_TOLD: usize = 5;

/// What only AWS or another record can tell.
#[derive(Clone, Debug, PartialEq)]
pub enum Question {
    /// Whether the managed policy with this ARN denies something.
    Denies(String),
    /// Whether one of these has a power.
    HavePower(Vec<String>),
    /// Whether someone without the required boundary has the policy that the request is for.
    HasUnboundedUser,
    /// Whether the role of this name has a power, and no required boundary.
    RoleHasPower(String),
    /// Whether it is there, and the consumer is none of its owners.
    RoleIsAnothers(String),
}

/// Those that the caller's own token does not meet.
#[derive(Clone, Debug)]
pub struct Needs {
    held: Permission,
    pub certain: Vec<Need>,
    /// Each counts if the answer is yes.
    pub open: Vec<(Question, Need)>,
}

impl Authority {
    /// The permission that has it wherever its globs reach.
    pub fn permission(self) -> Permission {
        match self {
            Self::Owner | Self::Write => Permission::Write,
            Self::TakeOver => Permission::TakeOver,
            Self::Admin => Permission::Admin,
        }
    }
}

impl Needs {
    pub(super) fn none(caller: &Caller) -> Self {
        Self {
            held: caller.grant.permission,
            certain: Vec::new(),
            open: Vec::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.certain.is_empty() && self.open.is_empty()
    }

    pub(super) fn add(&mut self, need: Need) {
        let is_same = |it: &Need| (it.of, it.deed, &it.field) == (need.of, need.deed, &need.field);
        // A pipeline applies without a person, so its token does not undo a revocation.
        let is_met = self.held >= need.of.permission() && need.deed != Deed::Return;
        if !is_met && !self.certain.iter().any(is_same) {
            self.certain.push(need);
        }
    }

    pub(super) fn add_if(&mut self, question: Question, need: Need) {
        if self.held < need.of.permission() {
            self.open.push((question, need));
        }
    }

    /// `origin` is that of the resource once the request is through.
    pub(super) fn of(shift: &Shift, standing: &Standing, origin: Origin, takes_over: bool) -> Self {
        let (job, before) = (shift.job, shift.snapshot.ownership());
        let mut needs = Self::none(&job.caller);
        standing
            .need
            .iter()
            .for_each(|need| needs.add(need.clone()));
        if takes_over
            && (standing.takes_all
                || shift.merged.displaces_declarer
                || !before.took_over.contains(&job.request.dependent.consumer))
        {
            let purpose = "take it over, and so become an owner".to_owned();
            let need = Need::new(
                Authority::TakeOver,
                Deed::TakeOver,
                &TAKE_OVER.into(),
                &true.into(),
                purpose,
            );
            needs.add(need.clone());
            escalation::judge_take_over(shift, &need, &mut needs);
        }
        if shift.schema().declarers == Declarers::One {
            return needs;
        }
        incident::judge_returns(shift, &mut needs);
        overreach::judge_ranks(shift, &mut needs);
        // Nothing is written to what is adopted.
        if origin != Origin::Adopted {
            if !standing.is_owner {
                intrusion::judge(shift, &mut needs);
            }
            // An owner cannot consent to what it could not do itself.
            if standing.is_owner || shift.schema().reaches_users() {
                overreach::judge_limits(shift, &mut needs);
            }
            escalation::judge(shift, &mut needs);
        }
        needs
    }
}

/// "the consent of an owner to …, and of an admin to …".
pub fn in_words(needs: &[Need]) -> String {
    let mut needs = Vec::from_iter(needs.iter().filter(|it| it.given_by.is_none()));
    needs.sort_by_key(|it| it.of);
    let of_one = |alike: &[&Need]| {
        let told = Vec::from_iter(
            alike
                .iter()
                .take(MOST_TOLD)
                .map(|it| format!("to {}", it.purpose)),
        );
        let more = match alike.len() - told.len() {
            0 => String::new(),
            more => format!("; and to {}", words::count(more, "more change")),
        };
        format!("of {} {}{more}", alike[0].of, told.join("; "))
    };
    let all = Vec::from_iter(needs.chunk_by(|a, b| a.of == b.of).map(of_one));
    format!("the consent {}", all.join(", and "))
}

impl Approval {
    /// A request for `needs`. It has no review yet.
    pub fn asking(
        id: Uuid,
        job: &Job,
        snapshot: &Snapshot,
        decision: &Decision,
        needs: Vec<Need>,
    ) -> Self {
        let own = decision.dependency.declaration.as_ref();
        let values = own.map(|it| it.spec.values()).unwrap_or_default();
        Self {
            id,
            identity: snapshot.identity(&job.request.identity),
            resource_id: snapshot
                .record
                .as_ref()
                .filter(|it| it.unique_id.is_some() || it.ledger.dependents() > 0)
                .map(|it| it.id),
            era: snapshot.ownership().era,
            dependent: job.request.dependent.clone(),
            contact: decision.dependency.source.get("contact").cloned(),
            asked_by: job.caller.name.clone(),
            asked_at: snapshot.now,
            needs,
            limits: values.only(|key| policy::denies(values.get(key))),
            review: None,
            status: ApprovalStatus::Pending,
            decided_by: None,
            reason: None,
            lapses_at: snapshot.now + LAPSES_AFTER,
        }
    }

    /// Whether this, which is pending or denied, already asks for all that `new` does.
    pub fn stands_for(&self, new: &Self) -> bool {
        let asks = |it: &Self| {
            Vec::from_iter(it.needs.iter().map(|need| Need {
                given_by: None,
                ..need.clone()
            }))
        };
        new.asked_at < self.lapses_at
            && (self.resource_id, self.era, &self.limits) == (new.resource_id, new.era, &new.limits)
            && asks(self) == asks(new)
    }

    /// Whether it is pending, and `decision` may still need all that it asks for.
    pub fn is_awaited(&self, job: &Job, snapshot: &Snapshot, decision: &Decision) -> bool {
        let Needs { certain, open, .. } = &decision.needs;
        let is_needed = |asked: &Need| {
            let mut all = certain.iter().chain(open.iter().map(|(_, need)| need));
            all.any(|it| {
                (it.of, it.deed, &it.field, &it.value)
                    == (asked.of, asked.deed, &asked.field, &asked.value)
            })
        };
        (self.status, &self.dependent, self.era)
            == (
                ApprovalStatus::Pending,
                &job.request.dependent,
                snapshot.ownership().era,
            )
            && snapshot.now < self.lapses_at
            && self.needs.iter().all(is_needed)
    }

    /// Whether it is consent to `need`, as a part of `decision`.
    pub fn covers(&self, job: &Job, snapshot: &Snapshot, decision: &Decision, need: &Need) -> bool {
        let (schema, key) = (job.kind.schema(), job.kind.schema().key(&need.field));
        let is_given = |given: &Need| {
            (given.of, given.deed) == (need.of, need.deed)
                && schema.key(&given.field) == key
                && is_within(schema, &key, &need.value, &given.value)
        };
        let limits = self
            .limits
            .iter()
            .map(|(key, item)| (key, &*item.value as &Value));
        // One for a name that was free holds only for whoever has then made it or taken it over.
        let is_same_resource = match self.resource_id {
            Some(id) => snapshot.record.as_ref().is_some_and(|it| it.id == id),
            None => {
                decision.ownership.founder.as_ref() == Some(&self.dependent.consumer)
                    || snapshot.ownership().owners.is_empty()
            }
        };
        let is_once = matches!(need.deed, Deed::TakeOver | Deed::NameOwners);
        self.status == ApprovalStatus::Approved
            && is_same_resource
            && snapshot.ownership().honours(self.era, &key)
            && (!is_once || snapshot.now < self.lapses_at)
            && self.needs.iter().any(is_given)
            && keeps_limits(decision.dependency.declaration.as_ref(), limits)
    }
}

#[cfg(test)]
mod tests;
