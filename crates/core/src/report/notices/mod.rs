//! What webhooks are told, and which of them.

mod audience;
mod message;

use std::time::Duration;

use serde::{Deserialize, Serialize};
use strum::{VariantArray, VariantNames};
use uuid::Uuid;

pub use audience::Audience;
pub use message::Format;

use super::findings::{self, FindingCode, Sighting};
use crate::Time;
use crate::model::identity::{Consumer, Identity};
use crate::records::approval::{Approval, ApprovalStatus};
use crate::records::event::{Event, EventAction};
use crate::records::record::Record;
use crate::rules::consent;

/// A finding that a write or a move has for a moment is told only if it lasts this long.
pub const PASSING: Duration = Duration::from_secs(600);

/// One piece of news. It has the names of fields, and never their values.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Notice {
    /// Such as `finding.drift`.
    pub topic: String,
    pub at: Time,
    pub summary: String,
    /// More lines for a person.
    pub details: Vec<String>,
    pub resource_id: Option<Uuid>,
    pub kind: String,
    pub account: String,
    pub region: Option<String>,
    pub name: String,
    pub consumer: Option<String>,
    pub actor: Option<String>,
    pub approval_id: Option<Uuid>,
    /// Set if it is held back, and told only if this finding is still there.
    pub if_still: Option<FindingCode>,
}

/// A finding that no commit brings about: `unused` or `forgotten`.
pub struct Lasting {
    pub record: Record,
    pub code: FindingCode,
    /// The one that has forgotten it.
    pub consumer: Option<String>,
    /// `None` if it is never collected.
    pub grace_from: Option<Time>,
}

/// Every topic that there is.
pub fn topics() -> Vec<String> {
    let approvals = ["requested", "approved", "denied"].map(|it| format!("approval.{it}"));
    let findings = FindingCode::VARIANTS
        .iter()
        .filter(|it| is_told(**it))
        .map(|it| format!("finding.{it}"));
    let changes = EventAction::VARIANTS
        .iter()
        .filter(|it| CHANGES.iter().any(|action| <&str>::from(action) == **it));
    approvals
        .into_iter()
        .chain(findings)
        .chain(changes.map(|it| format!("change.{it}")))
        .collect()
}

/// The events in which the registry changes a resource, or who decides on it. What it only notices is a finding.
const CHANGES: [EventAction; 12] = {
    use EventAction::*;
    [
        Create, Update, Join, Revoke, Thaw, Prune, Repair, Undo, Ready, Collect, Delete, Forget,
    ]
};

/// One of the others asks nothing of anyone, and one says that messages do not arrive.
fn is_told(code: FindingCode) -> bool {
    use FindingCode::*;
    !matches!(code, UnderWay | Undelivered)
}

impl Notice {
    fn about(
        identity: &Identity,
        resource_id: Option<Uuid>,
        topic: String,
        summary: String,
        at: Time,
    ) -> Self {
        Self {
            topic,
            at,
            summary,
            resource_id,
            kind: identity.kind.clone(),
            account: identity.account.clone(),
            region: identity.region.clone(),
            name: identity.name.clone(),
            ..Self::default()
        }
    }

    /// `None` for an event that changes nothing for the resource's dependents.
    pub fn of_change(record: &Record, event: &Event, now: Time) -> Option<Self> {
        let changes_nothing = matches!(event.action, EventAction::Join | EventAction::Undo)
            && event.changes.is_empty();
        let verb = |change: &crate::model::change::Change| match () {
            _ if change.is_removal() => "Removed",
            _ if change.from.is_null() => "Added",
            _ => "Changed",
        };
        let topic = format!("change.{}", <&str>::from(event.action));
        (CHANGES.contains(&event.action) && !changes_nothing).then(|| Self {
            details: event
                .changes
                .iter()
                .map(|it| format!("{}: {}", verb(it), it.field))
                .collect(),
            consumer: event.consumer.as_ref().map(Consumer::to_string),
            actor: Some(event.actor.clone()),
            ..Self::about(
                &record.identity,
                Some(record.id),
                topic,
                event.summary.clone(),
                now,
            )
        })
    }

    /// With how long to hold it back. `None` if it is no news. `grace` is `None` where nothing is collected.
    pub fn of_finding(
        record: &Record,
        sighting: &Sighting,
        grace: Option<Duration>,
        now: Time,
    ) -> Option<(Self, Duration)> {
        use FindingCode::*;
        let Sighting {
            finding,
            earlier_detail,
        } = sighting;
        // A second grant or a second drifted field only changes the detail.
        let names_parts = matches!(
            finding.code,
            Exposed | ForeignGrant | Drift | PendingDeletion
        );
        let is_news = earlier_detail
            .as_ref()
            .is_none_or(|earlier| names_parts && *earlier != finding.detail);
        let delay = match finding.code {
            _ if finding.awaits_grace => grace?,
            Unfinished | NotReady => PASSING,
            _ => Duration::ZERO,
        };
        let (topic, summary) = (
            format!("finding.{}", finding.code),
            format!("{}: {}", record.identity, finding.detail),
        );
        let notice = Self {
            details: vec![finding.code.advice().to_owned()],
            if_still: Some(finding.code).filter(|_| !delay.is_zero()),
            ..Self::about(
                &record.identity,
                Some(record.id),
                topic,
                summary,
                now + delay,
            )
        };
        (is_news && is_told(finding.code)).then_some((notice, delay))
    }

    /// `grace` is `None` where nothing is collected.
    pub fn of_lasting(lasting: &Lasting, grace: Option<Duration>, now: Time) -> Self {
        let Lasting {
            record,
            code,
            consumer,
            grace_from,
        } = lasting;
        let mut details = vec![code.advice().to_owned()];
        let detail = match consumer {
            Some(consumer) => {
                format!("{consumer} holds it by a block that its runs no longer have.")
            }
            None => {
                let collect_after = grace_from.zip(grace).map(|(start, grace)| start + grace);
                let date = collect_after.map(|at| at.format("%Y-%m-%d %H:%M UTC"));
                details.extend(date.map(|it| format!("It may be deleted from {it}.")));
                findings::unused(record.note.clone(), collect_after.is_some())
            }
        };
        let (topic, summary) = (
            format!("finding.{code}"),
            format!("{}: {detail}", record.identity),
        );
        Self {
            details,
            consumer: consumer.clone(),
            ..Self::about(&record.identity, Some(record.id), topic, summary, now)
        }
    }

    /// It names no resource, as it goes to all who have something in the account.
    pub fn of_outage(account: &str, now: Time) -> Self {
        Self {
            topic: format!("finding.{}", FindingCode::Unchecked),
            at: now,
            summary: format!("account {account}: {}", findings::OUTAGE),
            details: vec![FindingCode::Unchecked.advice().to_owned()],
            account: account.to_owned(),
            ..Self::default()
        }
    }

    /// `event` is the one that has asked or decided. `None` for a consent that does not lift another's denial.
    pub fn of_approval(approval: &Approval, event: &Event, now: Time) -> Option<Self> {
        let topic = match (approval.status, event.action) {
            (_, EventAction::Deny) => "denied",
            (ApprovalStatus::Approved, _) => "approved",
            (ApprovalStatus::Denied, _) => return None,
            // One that has a part of its consent still asks for the rest.
            _ => "requested",
        };
        let mut details = Vec::new();
        if topic == "requested" {
            details.push(format!("It needs {}.", consent::in_words(&approval.needs)));
            details.extend(approval.contact.as_ref().map(|it| format!("Contact: {it}")));
        }
        Some(Self {
            details,
            consumer: Some(approval.dependent.consumer.to_string()),
            actor: Some(event.actor.clone()),
            approval_id: Some(approval.id),
            ..Self::about(
                &approval.identity,
                approval.resource_id,
                format!("approval.{topic}"),
                event.summary.clone(),
                now,
            )
        })
    }
}

#[cfg(test)]
mod tests {
    use super::super::findings::Finding;
    use super::*;
    use crate::testing::*;

    #[test]
    fn a_finding_is_news_once_or_when_it_names_other_parts_and_a_passing_one_only_if_it_lasts() {
        use FindingCode::*;
        let world = World::after([role("a", 1, "")]);
        for (code, earlier, delay) in [
            (Drift, None, Some(Duration::ZERO)),
            (Drift, Some("now"), None),
            (ForeignGrant, Some("before"), Some(Duration::ZERO)),
            (Replaced, Some("before"), None),
            (Unfinished, None, Some(PASSING)),
            (UnderWay, None, None),
        ] {
            let sighting = Sighting {
                finding: Finding::new(code, "now".into()),
                earlier_detail: earlier.map(str::to_owned),
            };
            let told = Notice::of_finding(world.record(), &sighting, None, world.now);
            assert!(
                told.iter()
                    .all(|(notice, _)| topics().contains(&notice.topic))
            );
            assert_eq!(told.map(|it| it.1), delay, "{code}");
        }
    }

    #[test]
    fn an_unused_resource_is_told_with_its_date_only_if_it_is_collected() {
        let world = World::after([role("a", 1, "")]);
        let start = "2030-02-01T08:30:00Z".parse().ok();
        for (grace_from, grace, ending) in [
            (start, Some(HOUR), "deleted from 2030-02-01 09:30 UTC."),
            (start, None, "if it is adopted."),
            (None, Some(HOUR), "if it is adopted."),
        ] {
            let lasting = Lasting {
                record: world.record().clone(),
                code: FindingCode::Unused,
                consumer: None,
                grace_from,
            };
            let notice = Notice::of_lasting(&lasting, grace, world.now);
            assert!(notice.details.concat().ends_with(ending), "{notice:?}");
            assert_eq!(
                notice.summary.contains("never collected"),
                notice.details.len() == 1
            );
        }
    }
}
