//! Putting everything that is in force back, on request.

use super::{Writer, converge, slow};
use crate::base::error::Result;
use crate::base::warning::Warning;
use crate::model::change::Change;
use crate::records::access::Caller;
use crate::records::event::{Event, EventAction};
use crate::records::record::Record;
use crate::rules::repair::{self, Repair};

/// What a repair would do, with the record that it would do it to.
pub async fn plan_repair(host: &impl Writer) -> Result<(Record, Repair)> {
    let record = converge::look_at_registered(host).await?;
    let paused = host.deletions_paused().await?;
    let decide = || repair::decide(host.kind(), host.account(), &record, paused);
    let repair = host.apart(decide).await?;
    Ok((record, repair))
}

/// What AWS refuses fails it, once all the other fields are repaired.
pub async fn repair(
    host: &impl Writer,
    caller: &Caller,
    mut record: Record,
    changes: &[Change],
) -> Result<Vec<Warning>> {
    let tell = |record: &Record, written| {
        let event = Event::of_writes(
            EventAction::Repair,
            caller,
            "repaired",
            &record.identity,
            written,
        );
        Vec::from_iter(event)
    };
    converge::converge(host, &mut record, Some(changes), tell)
        .await
        .map(slow::warnings_among)
}
