//! Sending a create, and waiting for AWS to show what it has made.

use super::{Commit, Writer, slow};
use crate::base::error::{Code, Error, Result};
use crate::model::kind::Kind;
use crate::model::object::{MARKER_TAG, Observation};
use crate::policy::principals::Names;
use crate::records::journal::Work;
use crate::records::proposal::Proposal;
use crate::records::record::{Phase, Snapshot};
use crate::records::request::Job;
use crate::records::settled::Whose;
use crate::rules::dead::Contributors;
use crate::rules::decision::Decision;
use crate::rules::half_made;

/// What one request knows of the create that it has sent.
#[derive(Default)]
pub(super) struct Creation {
    has_begun: bool,
    is_made: bool,
    /// What to say should the object never show.
    obstacle: Option<Error>,
    /// The principals that AWS refused, and that were left out.
    pub dead: Names,
}

impl Creation {
    pub fn has_begun(&self) -> bool {
        self.has_begun
    }

    /// Tags can show later than the object, and some kinds have none.
    pub fn recognize(&self, kind: &dyn Kind, snapshot: &Snapshot, read: &mut Observation) {
        let found = read
            .object
            .as_mut()
            .filter(|it| self.is_made && it.marker.is_none());
        if let Some((object, record)) = found.zip(snapshot.record.as_ref()) {
            object.marker = Some(record.id);
            if !kind.has_unique_id() && kind.schema().has_tags() {
                object.unique_id = record.id.to_string();
            }
        }
    }

    /// Fails with `in_progress` while AWS is still making the object that it shows. Gives whether to look again.
    pub async fn await_ready(
        &mut self,
        host: &impl Writer,
        snapshot: &mut Snapshot,
        decision: &Decision,
        proposal: &Proposal,
    ) -> Result<bool> {
        let is_half_made = decision.whose == Some(Whose::HalfMade);
        let unready = snapshot.object().filter(|it| it.not_ready && is_half_made);
        let Some((object, record)) = unready.cloned().zip(snapshot.record.as_mut()) else {
            return Ok(false);
        };
        // If it has just become ready, the next look has what this one lacks, such as its address.
        let outcome = host.check_made(&object).await;
        let Err(error) = outcome else {
            return Ok(host.kind().schema().is_slow() && host.pause().await);
        };
        (self.has_begun, record.proposal) = (true, Some(proposal.clone()));
        record.phase = Phase::Creating;
        slow::note(host, record, Work::Create, Err(error))
            .await
            .map(|()| false)
    }

    /// Does what brings the object closer, after a look that has not shown it.
    pub async fn advance(
        &mut self,
        host: &impl Writer,
        job: &Job,
        snapshot: &mut Snapshot,
        decision: &Decision,
        proposal: &Proposal,
    ) -> Result<()> {
        if let Some(obstacle) = self.obstacle.clone()
            && !host.pause().await
        {
            return Err(obstacle);
        }
        if self.is_made {
            return Ok(());
        }
        let (schema, mut record) = (
            job.kind.schema(),
            decision.begun(job, snapshot, host.new_id()),
        );
        let unsent = record.journal.create.clone();
        let added = decision.added_by_create(schema, &record.ledger.values());
        let may_exist = record.journal.send_create(schema, added, host.now().await?);
        record.proposal = Some(proposal.clone());
        host.commit(Commit::of(&record)).await?;
        self.has_begun = true;
        let record = snapshot.record.insert(record);

        let mut values =
            (job.kind).for_create(&job.account, &record.identity.name, &decision.result);
        values.set_part(schema, "tags", MARKER_TAG, record.id.to_string());
        let (mut contributors, unanswered) =
            (Contributors::of(schema, record, None), host.unanswered());
        let outcome = loop {
            let outcome = host.create(&record.identity.name, &values, may_exist).await;
            let refusal = outcome.as_ref().err();
            match refusal.and_then(|it| contributors.without_named(schema, &values, it)) {
                Some(left) => values = left,
                None => break outcome,
            }
        };
        self.dead = contributors.dead;
        self.is_made = matches!(outcome, Ok(None));
        let is_unknown =
            host.unanswered() > unanswered || outcome.as_ref().is_err_and(Error::is_transient);
        if !self.is_made && !is_unknown {
            record.journal.create = unsent;
        }
        if !self.is_made && !schema.has_tags() {
            // With no tag to tell by, the record would lay claim to a stranger's object.
            half_made::forget(schema, record);
            host.commit(Commit::of(record)).await?;
        }
        let unseen = || {
            format!(
                "AWS has made {}, but does not show it yet.",
                record.identity
            )
        };
        self.obstacle = Some(outcome?.unwrap_or_else(|| Code::Unavailable.because(unseen())));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::object::Object;
    use crate::testing::*;

    #[test]
    fn what_it_has_made_is_known_before_its_tag_shows() {
        let recognized = |kind, is_made| {
            let world = World::after([job("a", kind, 1, json!({}), &[])]);
            let object = Object {
                unique_id: "read".into(),
                ..Default::default()
            };
            let (object, at) = (Some(object), world.now);
            let mut read = Observation { object, at };
            let creation = Creation {
                is_made,
                ..Default::default()
            };
            creation.recognize(world.kind.0, &world.snapshot(None), &mut read);
            let (object, id) = (read.object.unwrap(), world.record().id);
            (
                object.marker == Some(id),
                object.unique_id == id.to_string(),
            )
        };
        assert_eq!(recognized("s3_bucket", false), (false, false));
        assert_eq!(recognized("s3_bucket", true), (true, true));
        assert_eq!(recognized("log_group", true), (true, false));
    }

    #[test]
    fn it_waits_for_what_it_has_made_and_does_not_make_it_twice() {
        let job = role("a", 1, "");
        let calls = World::of("iam_role").ensure(&job).trace.calls;
        let next = calls.iter().position(|it| *it == Call::Create).unwrap() + 1;
        let lagging = |reads| Vec::from_iter((next..next + reads).map(|it| (it, Fault::Lag)));

        let patient = World::of("iam_role").ensure_with(&job, &lagging(2));
        let creates = patient.trace.calls.iter().filter(|it| **it == Call::Create);
        assert_eq!(creates.count(), 1);
        patient.does(Action::Create);
        let unseen = World::of("iam_role").ensure_with(&job, &lagging(3));
        assert!(
            unseen
                .refused(Code::Unavailable)
                .contains("does not show it yet")
        );
    }
}
