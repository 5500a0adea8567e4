//! Renaming the consumer of one dependency, in one commit.

use super::{Commit, DependencyChange, Writer};
use crate::base::error::Result;
use crate::model::identity::Dependent;
use crate::records::access::Caller;
use crate::records::event::{Event, EventAction};
use crate::rules::rename;

pub async fn rename(
    host: &impl Writer,
    caller: &Caller,
    from: &Dependent,
    to: &Dependent,
) -> Result<()> {
    let existing = host.load(Some(to)).await?.dependency;
    let snapshot = host.load(Some(from)).await?;
    let Some((record, dependency)) =
        rename::decide(host.kind().schema(), &snapshot, existing.as_ref(), from, to)?
    else {
        return Ok(());
    };
    // A token may cover only one of the two names.
    let event =
        |dependent, summary| Event::new(EventAction::Rename, caller, summary).about(dependent);
    let events = [
        event(
            from,
            format!("{from} handed {} to its new name", record.identity),
        ),
        event(
            to,
            format!("{to} got {} from its old name", record.identity),
        ),
    ];
    let dependencies = vec![
        (from, DependencyChange::Remove(None)),
        (to, DependencyChange::Put(dependency)),
    ];
    host.commit(Commit {
        dependencies,
        ..Commit::of(&record).with(events)
    })
    .await
}
