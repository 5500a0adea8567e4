//! Taking off released parts on request.

use super::{Commit, Writer, converge, slow};
use crate::base::error::{Code, Result};
use crate::base::warning::Warning;
use crate::model::address;
use crate::records::access::Caller;
use crate::records::event::{Event, EventAction};
use crate::records::record::Record;
use crate::rules::prune::{self, Prune};

/// What a prune would do, with the record that it would do it to.
pub async fn plan_prune(host: &impl Writer, parts: &[String]) -> Result<(Record, Prune)> {
    let record = converge::look_at_registered(host).await?;
    let decide = || prune::decide(host.kind(), host.account(), &record, parts);
    let prune = host.apart(decide).await?;
    if !prune.parts.is_empty() && host.deletions_paused().await? {
        let why = "Deletions are paused, as the database may have lost a declaration. See `ensured deletions`.";
        return Err(Code::DeletionsPaused.because(why));
    }
    Ok((record, prune))
}

/// The parts leave the spec in force first. If they do not come off now, the reconciler finishes.
pub async fn prune(host: &impl Writer, caller: &Caller, prune: &Prune) -> Result<Vec<Warning>> {
    if prune.parts.is_empty() {
        return Ok(Vec::new());
    }
    let mut record = prune.pruned.clone();
    if !prune.removals.is_empty() {
        host.kind().protect(host.account(), &record.identity.name)?;
    }
    let summary = format!(
        "pruned {}: {}",
        record.identity,
        address::list(&prune.parts)
    );
    let event =
        Event::new(EventAction::Prune, caller, summary).with_changes(prune.removals.clone());
    host.commit(Commit::of(&record).with([event])).await?;
    let removing = converge::converge(host, &mut record, Some(&prune.removals), |_, _| Vec::new());
    removing.await.map(slow::warnings_among)
}
