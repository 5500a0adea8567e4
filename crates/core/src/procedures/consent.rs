//! Whether a decision may be carried out: by the token, and with the consent that it needs.

use super::Reader;
use crate::base::error::{Code, Error, Result};
use crate::base::warning::{Warning, WarningCode};
use crate::base::words;
use crate::records::approval::{Approval, ApprovalStatus, Authority, Need};
use crate::records::record::Snapshot;
use crate::records::request::Job;
use crate::rules::decision::Decision;
use crate::rules::{approve, consent};

const MOST_NAMED: usize = 3;

/// Refuses what may not be carried out, and asks for the consent that is lacking.
pub(super) async fn require(
    host: &impl Reader,
    job: &Job,
    snapshot: &Snapshot,
    decision: &Decision,
    strictly: bool,
) -> Result<()> {
    host.authorize(job, snapshot, decision, strictly).await?;
    decision.check_not_frozen(snapshot)?;
    decision.dispute.clone().map_or(Ok(()), Err)?;
    let lacking = Box::pin(lacking(host, job, snapshot, decision, strictly)).await?;
    if lacking.is_empty() {
        return Ok(());
    }
    let asked = Box::pin(host.ask(job, snapshot, decision, lacking)).await?;
    refuse(host, job, snapshot, asked).await
}

/// Refuses a request that is on record and has had no answer yet, with no call to AWS.
pub(super) async fn keep_waiting(
    host: &impl Reader,
    job: &Job,
    snapshot: &Snapshot,
    decision: &Decision,
) -> Result<()> {
    let approvals = host.approvals(job).await?;
    match approvals
        .into_iter()
        .find(|it| it.is_awaited(job, snapshot, decision))
    {
        Some(asked) => refuse(host, job, snapshot, asked).await,
        None => Ok(()),
    }
}

async fn refuse(host: &impl Reader, job: &Job, snapshot: &Snapshot, asked: Approval) -> Result<()> {
    let (id, identity) = (asked.id, &asked.identity);
    let error = match (asked.status, &asked.decided_by) {
        (ApprovalStatus::Denied, Some(by)) => {
            let because = asked.reason.map(|it| format!(": {it}")).unwrap_or_default();
            Code::Forbidden.because(format!(
                "The token `{by}` has denied this request for {identity}{because}. A changed request asks again."
            ))
        }
        _ => {
            let (told, contacts) = told(host, job, snapshot, &asked.needs).await?;
            let why = format!("{told} Nothing was written. To consent: ensured approve {id}");
            Error {
                is_premature: true,
                ..Code::NeedsApproval.because(why).with("contacts", contacts)
            }
        }
    };
    Err(error.with("approval_id", id))
}

/// What a plan says in place of that.
pub(super) async fn foretell(
    host: &impl Reader,
    job: &Job,
    snapshot: &Snapshot,
    decision: &Decision,
) -> Result<Vec<Warning>> {
    let mut warnings = Vec::new();
    match host.authorize(job, snapshot, decision, false).await {
        Err(error) if error.code == Code::Forbidden => {
            warnings.push(WarningCode::CannotApply.saying(error.detail))
        }
        outcome => outcome?,
    }
    warnings.extend(
        decision
            .check_not_frozen(snapshot)
            .err()
            .map(|it| WarningCode::Frozen.saying(it.detail)),
    );
    let dispute = decision.dispute.iter();
    warnings.extend(dispute.map(|it| {
        WarningCode::SharedVia.saying(format!("The apply fails while this holds: {it}"))
    }));
    if !decision.needs.is_empty() {
        let lacking = Box::pin(lacking(host, job, snapshot, decision, false)).await?;
        if !lacking.is_empty() {
            let (told, _) = Box::pin(told(host, job, snapshot, &lacking)).await?;
            warnings
                .push(WarningCode::NeedsApproval.saying(format!("{told} The apply asks for it.")));
        }
    }
    Ok(warnings)
}

async fn lacking(
    host: &impl Reader,
    job: &Job,
    snapshot: &Snapshot,
    decision: &Decision,
    strictly: bool,
) -> Result<Vec<Need>> {
    if decision.needs.is_empty() {
        return Ok(Vec::new());
    }
    let approvals = host.approvals(job).await?;
    let is_lacking = |need: &Need| {
        !approvals
            .iter()
            .any(|it| it.covers(job, snapshot, decision, need))
    };
    let mut lacking = Vec::from_iter(
        decision
            .needs
            .certain
            .iter()
            .filter(|it| is_lacking(it))
            .cloned(),
    );
    for (question, need) in decision.needs.open.iter().filter(|(_, it)| is_lacking(it)) {
        if let Some(sign) = host.inquire(job, snapshot, question, strictly).await? {
            let sign = if sign.is_empty() {
                sign
            } else {
                format!(" ({sign})")
            };
            lacking.push(Need {
                purpose: need.purpose.clone() + &sign,
                ..need.clone()
            });
        }
    }
    Ok(lacking)
}

/// With the owners' contacts. Owners are named whatever the token's scope, as it must be able to reach them.
async fn told(
    host: &impl Reader,
    job: &Job,
    snapshot: &Snapshot,
    needs: &[Need],
) -> Result<(String, Vec<String>)> {
    let (request, record) = (&job.request, snapshot.record.as_ref());
    let mut told = format!(
        "For {}, {} needs {}.",
        request.identity,
        request.dependent,
        consent::in_words(needs)
    );
    let lowest = needs
        .iter()
        .filter(|it| it.given_by.is_none())
        .map(|it| it.of)
        .min();
    let owners = approve::deciders(record).owners;
    let named = &owners[..owners.len().min(MOST_NAMED)];
    if lowest == Some(Authority::Owner) {
        told += &match owners.len() {
            0 => " It has no owner, so a `write` token decides.".to_owned(),
            count => format!(" It is owned by {}.", words::some_of(named, count)),
        };
    }
    let contacts = match record.filter(|_| lowest <= Some(Authority::Write)) {
        Some(record) => host.owner_contacts(record).await?,
        None => Vec::new(),
    };
    if !contacts.is_empty() {
        told += &format!(" Contact: {}.", contacts.join(", "));
    }
    Ok((told, contacts))
}
