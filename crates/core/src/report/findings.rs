//! What about a resource needs a person.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};
use utoipa::ToSchema;

use crate::Time;
use crate::model::address;
use crate::model::change::Change;
use crate::model::object::Halt;
use crate::model::schema::Schema;
use crate::records::provenance::PartOrigin;
use crate::records::record::{Phase, Record, Status};
use crate::rules::condition::Condition;

/// After this long without a look at AWS, the lack of a finding says little.
pub const STALE_AFTER: chrono::TimeDelta = chrono::TimeDelta::days(1);

/// The most urgent first.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    ToSchema,
    Display,
    EnumString,
    IntoStaticStr,
    VariantArray,
    strum::EnumMessage,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum FindingCode {
    /// Someone has scheduled or begun the resource's deletion in AWS. The detail has the date, and how to cancel it.
    #[strum(
        message = "Unless it is meant to go, cancel that now. CloudTrail names who asked for it."
    )]
    PendingDeletion,
    /// The resource is there, but AWS lets nobody use it, as with a disabled key.
    #[strum(
        message = "Put it back into use in AWS. No apply does that, and waiting does not help."
    )]
    Disabled,
    /// A change in AWS has opened the resource in a way that a guardrail refuses, as a public statement does. The history has an event too.
    #[strum(
        message = "Take it off now: with `ensured repair` if it has changed a declared field, and otherwise in AWS. Then find in CloudTrail who did it."
    )]
    Exposed,
    /// The registry's last look at one or more resources of an account failed. It has no `resource_id`. If AWS does not answer, or refuses the credentials, every token that reaches the account sees it.
    #[strum(
        message = "Changes in AWS go unseen, and applies that write may fail. The registry keeps trying. If it lasts, send this finding to whoever runs the registry."
    )]
    Unchecked,
    /// A resource has got a policy or a statement that nobody declares, since the registry made it or took it over. The history has an event too.
    #[strum(
        message = "Find out who added it, and take it off in AWS, or with `ensured prune --part` if a restore has lost its declarer. To keep a policy, declare it. To keep a statement, first add it as an entry."
    )]
    ForeignGrant,
    /// Someone deleted the resource and made it again, and some dependents have not applied since.
    #[strum(message = "Check the new one, then apply each dependent.")]
    Replaced,
    /// AWS no longer has the resource.
    #[strum(
        message = "To make it again, apply a consumer that declares it. Or else release its dependents."
    )]
    Missing,
    /// AWS differs from the spec in force.
    #[strum(
        message = "Apply a consumer that declares the field, with `take_over` if the resource is adopted, or run `ensured repair`. Or change the spec to match AWS."
    )]
    Drift,
    /// A webhook's receiver fails, or is minutes behind. `name` is the webhook's, and there is no resource or account.
    #[strum(
        message = "Have its receiver mended, or its `url`. Nothing is lost meanwhile, as the registry keeps trying."
    )]
    Undelivered,
    /// AWS shows a value in another form than the registry has just written, so no apply writes it again.
    #[strum(
        message = "If the two mean the same, declare the form that AWS shows. If not, something undoes the write: stop that, and run `ensured repair`."
    )]
    Respelled,
    /// The resource predates a guardrail, and breaks it.
    #[strum(message = "Change its spec, or add an exemption to the configuration file.")]
    OutsideGuardrails,
    /// Someone has frozen the resource, so the registry writes nothing to it but a revocation.
    #[strum(message = "Once the incident is over, run `ensured thaw`.")]
    Frozen,
    /// Consumers depend on the resource, and its last owner has left. Only a `write` token can consent to their changes.
    #[strum(
        message = "Have one of them apply with `take_over`, or set `owners` with a `write` token."
    )]
    Ownerless,
    /// A write or a deletion has begun and not ended.
    #[strum(
        message = "The reconciler keeps trying. If it lasts over an hour, tell whoever runs the registry, whose log has the cause."
    )]
    Unfinished,
    /// The resource is being created, or its probe has not passed.
    #[strum(message = "Wait, or mend what the probe looks at.")]
    NotReady,
    /// AWS is creating, changing or deleting the resource, which takes it minutes.
    #[strum(
        message = "Nothing. The registry carries it on, whether or not its caller still waits."
    )]
    UnderWay,
    /// A dependency is held by a block that its consumer's runs no longer have, such as a deleted `module`. What that declared stays in force.
    #[strum(message = "`ensured who-uses` names the consumer. Run `ensured sync` on its state.")]
    Forgotten,
    /// Parts have outlived their declarer, because a consumer that declares none or a referrer may rely on them.
    #[strum(
        message = "Declare those that are still needed, and take the rest off with `ensured prune`."
    )]
    ReleasedParts,
    /// Nothing depends on the resource. `collect_after` says when it goes, if it does.
    #[strum(
        message = "To keep one, have a consumer depend on it. `ensured delete` removes it now, or only its record if it is adopted."
    )]
    Unused,
    /// Some consumers declare a field at a lower version than the one in force.
    #[strum(message = "Upgrade the shared module in those consumers.")]
    Behind,
}

impl FindingCode {
    /// What a person should do.
    pub fn advice(self) -> &'static str {
        strum::EnumMessage::get_message(&self).unwrap_or_default()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub code: FindingCode,
    /// `None` for one that counts from when it is first stored.
    pub since: Option<Time>,
    /// It names no consumer, as any token that covers the resource reads it.
    pub detail: String,
    /// It counts only once the grace period has passed.
    pub awaits_grace: bool,
}

/// A finding as it has just been stored.
pub struct Sighting {
    pub finding: Finding,
    /// `None` if it is new.
    pub earlier_detail: Option<String>,
}

impl Finding {
    pub fn new(code: FindingCode, detail: String) -> Self {
        Self {
            code,
            since: None,
            detail,
            awaits_grace: false,
        }
    }
}

/// What lists and the reconciler need to know of a record, without reading its ledger.
#[derive(Debug, PartialEq)]
pub struct Summary {
    /// With `Ready` standing for `Unused` too, which is the store's to tell.
    pub status: Status,
    pub drifted: bool,
    pub replaced: bool,
    pub collectable: bool,
    pub leading_version: Option<i32>,
    /// The version in force in each field where it outranks a live declaration.
    pub leading_fields: BTreeMap<String, i32>,
    /// The earliest release of a part that no dependent may rely on.
    pub released_since: Option<Time>,
    /// All but `unused` and `forgotten`.
    pub findings: Vec<Finding>,
}

impl Summary {
    pub fn of(schema: &Schema, record: &Record) -> Self {
        let condition = Condition::of(schema, record);
        let released = record.ledger.released_parts(schema);
        let released = released.filter(|(key, _)| record.ledger.loans().all(|lent| lent != *key));
        Self {
            status: match record.status() {
                Status::Unused => Status::Ready,
                status => status,
            },
            drifted: !condition.drift.is_empty(),
            replaced: condition.is_replaced,
            collectable: record.is_collectable(schema),
            leading_version: record.ledger.leading_version(),
            leading_fields: record
                .ledger
                .leading_fields()
                .map(|(key, version)| (key.to_string(), version))
                .collect(),
            released_since: released
                .map(|(_, since)| since)
                .min()
                .filter(|_| record.ledger.users == 0),
            findings: findings(schema, record, &condition),
        }
    }
}

/// In place of a cause that may name a resource outside the reader's scope.
pub const OUTAGE: &str =
    "AWS does not answer the registry in this account, or refuses its credentials.";

pub const FORGOTTEN: &str = "A consumer holds it by a block that its runs no longer have.";

/// The detail of the finding `unused`.
pub fn unused(note: Option<String>, is_collected: bool) -> String {
    note.unwrap_or_else(|| match is_collected {
        true => "Nothing depends on it, and it is deleted after the grace period.".into(),
        false => "Nothing depends on it, and it is never collected.".into(),
    })
}

fn findings(schema: &Schema, record: &Record, condition: &Condition) -> Vec<Finding> {
    if record.phase == Phase::Deleted {
        return Vec::new();
    }
    let found = |code, detail: Option<String>| Some(Finding::new(code, detail?));
    let unchecked = record.unchecked.as_ref().map(|unchecked| Finding {
        since: Some(unchecked.since),
        ..Finding::new(FindingCode::Unchecked, unchecked.cause.clone())
    });
    let under_way = record.journal.operation.as_ref().map(|operation| Finding {
        since: Some(operation.since),
        ..Finding::new(FindingCode::UnderWay, operation.doing.clone())
    });
    let halt = record.halt().and_then(|halt| {
        let code = match halt {
            Halt::PendingDeletion(_) => FindingCode::PendingDeletion,
            Halt::Disabled(_) => FindingCode::Disabled,
        };
        found(code, Some(halt.words().to_owned()))
    });
    let all = [
        halt,
        unchecked,
        found(FindingCode::ForeignGrant, foreign_grant(condition)),
        found(FindingCode::Replaced, replaced(record, condition)),
        found(FindingCode::Missing, missing(record)),
        found(FindingCode::Drift, drift(record, condition)),
        found(FindingCode::Respelled, respelled(record)),
        found(
            FindingCode::Frozen,
            record
                .freeze
                .as_ref()
                .map(|it| format!("The reason given is: {}.", it.reason)),
        ),
        found(FindingCode::Ownerless, ownerless(record)),
        found(
            FindingCode::Unfinished,
            unfinished(record, condition).filter(|_| under_way.is_none()),
        ),
        found(
            FindingCode::NotReady,
            not_ready(record).filter(|_| under_way.is_none()),
        ),
        under_way,
        released_parts(schema, record),
        found(FindingCode::Behind, behind(record)),
    ];
    all.into_iter().flatten().collect()
}

fn foreign_grant(condition: &Condition) -> Option<String> {
    let parts = address::list(condition.foreign_grants.iter().map(|item| &item.address));
    (!parts.is_empty()).then(|| format!("AWS holds a grant that nobody declares, in {parts}."))
}

fn replaced(record: &Record, condition: &Condition) -> Option<String> {
    let untold = match &record.replacement {
        _ if condition.is_replaced => record.ledger.dependents(),
        replacement => replacement.as_ref()?.untold,
    };
    Some(format!(
        "It was made again outside the registry, and policies that trusted the old one must be written again. \
         Yet to apply: {untold} of its dependencies."
    ))
}

fn ownerless(record: &Record) -> Option<String> {
    (record.is_ownerless() && record.ledger.dependents() > 0)
        .then(|| "No owner declares it, so a `write` token decides what others may change.".into())
}

fn missing(record: &Record) -> Option<String> {
    record.is_missing().then(|| "It is gone from AWS.".into())
}

fn drift(record: &Record, condition: &Condition) -> Option<String> {
    let restored = match record.provenance.contradicted.is_empty() {
        true => "",
        false => {
            " The database was restored, so the spec may be what is out of date: have its declarers apply, or retire them."
        }
    };
    let fields = Change::fields(&condition.drift);
    (!fields.is_empty()).then(|| format!("AWS differs from the spec in {fields}.{restored}"))
}

fn respelled(record: &Record) -> Option<String> {
    let fields = address::list(record.provenance.respelled.certain());
    (!fields.is_empty()).then(|| format!("AWS shows {fields} in another form than it was written."))
}

fn unfinished(record: &Record, condition: &Condition) -> Option<String> {
    let [owed, leaving] = [&condition.owed, &condition.leaving].map(|it| Change::fields(it));
    if record.phase == Phase::Deleting {
        Some("Its deletion has begun and not ended.".into())
    } else if record.proposal.is_some() || record.is_provisional() {
        Some("A write has begun and not ended. It is finished or undone within an hour.".into())
    } else if !leaving.is_empty() {
        Some(format!(
            "Whoever declared {leaving} has left, and the registry has yet to take that off."
        ))
    } else {
        (!owed.is_empty()).then(|| format!("A write to {owed} failed or got no answer, and the registry has yet to put that right."))
    }
}

fn not_ready(record: &Record) -> Option<String> {
    (record.status() == Status::Pending).then(|| match (record.phase, &record.note) {
        (Phase::Creating, _) => "It is being created.".into(),
        (_, Some(note)) => format!("So far, {note}."),
        (_, None) => "It is recorded, but is not ready yet.".into(),
    })
}

fn released_parts(schema: &Schema, record: &Record) -> Option<Finding> {
    let made = record
        .ledger
        .released_parts(schema)
        .filter(|(key, _)| record.provenance.of(key) == Some(PartOrigin::Made));
    let (keys, times): (Vec<_>, Vec<Time>) = made.unzip();
    let since = times.into_iter().min()?;
    let winners = keys.into_iter().filter_map(|key| record.ledger.winner(key));
    Some(Finding {
        code: FindingCode::ReleasedParts,
        since: Some(since),
        awaits_grace: record.ledger.loans().next().is_none(),
        detail: format!(
            "Whoever declared {} has left. Such parts stay while a consumer that declares none, or a resource that names \
             this one, may rely on them.",
            address::list(winners.map(|winner| &winner.opinion.address))
        ),
    })
}

fn behind(record: &Record) -> Option<String> {
    let version = record.ledger.leading_version()?;
    Some(format!(
        "Version {version} is in force, and some consumers declare a lower one."
    ))
}
