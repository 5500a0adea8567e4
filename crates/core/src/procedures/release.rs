//! Ending a dependency, or some of its holders.

use super::{Commit, DependencyChange, Writer};
use crate::base::error::Result;
use crate::model::address::Key;
use crate::model::identity::Dependent;
use crate::records::access::Caller;
use crate::records::event::{Event, EventAction};
use crate::records::owners::Owner;
use crate::rules::release;
use crate::rules::release::{Ending, Holders, Release};

pub struct Released {
    pub ending: Ending,
    /// The parts that have left with it, which [`take_off`](super::take_off) is to remove.
    pub parts: Vec<Key>,
}

pub async fn release(
    host: &impl Writer,
    caller: &Caller,
    dependent: &Dependent,
    going: &Holders,
) -> Result<Released> {
    let snapshot = host.load(Some(dependent)).await?;
    release::check_permission(caller, &snapshot, going)?;
    let Release { ending, record } =
        release::decide(host.kind().schema(), &snapshot, dependent, going);
    if let (Ending::Blocked, Some(record)) = (&ending, &snapshot.record) {
        return Err(host.in_use(caller, record, Some(dependent)).await);
    }
    let Some(record) = record else {
        return Ok(Released {
            ending,
            parts: Vec::new(),
        });
    };
    let mut commit = Commit::of(&record);
    match &ending {
        Ending::Holders(left) => commit.dependencies.push((
            dependent,
            DependencyChange::SetHolders(left.holders.clone()),
        )),
        Ending::Dependency(departed) => {
            commit
                .dependencies
                .push((dependent, DependencyChange::Remove(departed.clone())));
            let summary = format!("{dependent} released {}", record.identity);
            commit
                .events
                .push(Event::new(EventAction::Release, caller, summary).about(dependent));
        }
        Ending::Nothing | Ending::Blocked => {}
    }
    host.commit(commit).await?;
    let before = snapshot.record.as_ref();
    let was_leaving =
        |key: &&Key| before.and_then(|before| before.owners.of(key)) == Some(Owner::Leaving);
    Ok(Released {
        ending,
        parts: record
            .owners
            .leaving()
            .filter(|key| !was_leaving(key))
            .cloned()
            .collect(),
    })
}
