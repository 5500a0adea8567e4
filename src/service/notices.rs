//! Queuing news for webhooks, in the transaction that makes it true, and handing it to their sender.

use std::time::Duration;

use chrono::Utc;
use ensured_core::base::error::Result;
use ensured_core::records::approval::Approval;
use ensured_core::records::event::Event;
use ensured_core::records::ownership::Ownership;
use ensured_core::records::record::Record;
use ensured_core::report::findings::{FindingCode, Sighting};
use ensured_core::report::notices::{Audience, Notice, PASSING};
use uuid::Uuid;

use super::Service;
use crate::store::{Concern, Delivery, Tx};

impl Service {
    async fn queue_for(
        &self,
        tx: &mut Tx,
        (notice, delay): (&Notice, Duration),
        hears: impl Fn(&Audience) -> bool,
    ) -> Result<()> {
        for (name, webhook) in &self.config.webhooks {
            let audience = &webhook.audience;
            if audience.takes(notice) && (audience.consumers.is_empty() || hears(audience)) {
                tx.queue(name, &audience.view(notice), delay).await?;
            }
        }
        Ok(())
    }

    /// Call it once the commit's dependencies are written.
    pub(super) async fn tell_dependents(
        &self,
        tx: &mut Tx,
        record: &Record,
        events: &[Event],
        sightings: &[Sighting],
    ) -> Result<()> {
        if self.config.webhooks.is_empty() {
            return Ok(());
        }
        tx.drop_held_back(record.id).await?;
        let (now, account) = (Utc::now(), &record.identity.account);
        let is_outage = |it: &&Sighting| {
            it.finding.code == FindingCode::Unchecked
                && record.unchecked.as_ref().is_some_and(|it| it.is_outage)
        };
        let changes = events
            .iter()
            .filter_map(|it| Some((Notice::of_change(record, it, now)?, Duration::ZERO)));
        let findings = sightings.iter().filter(|it| !is_outage(it));
        let findings =
            findings.filter_map(|it| Notice::of_finding(record, it, self.settings.grace.0, now));
        self.tell_concerned(
            tx,
            record,
            Concern::Resource(record.id),
            changes.chain(findings).collect(),
        )
        .await?;
        if sightings
            .iter()
            .filter(is_outage)
            .any(|it| it.earlier_detail.is_none())
            && !tx.is_known_outage(account, record.id).await?
        {
            let outage = vec![(Notice::of_outage(account, now), Duration::ZERO)];
            self.tell_concerned(tx, record, Concern::Account(account), outage)
                .await?;
        }
        Ok(())
    }

    async fn tell_concerned(
        &self,
        tx: &mut Tx,
        record: &Record,
        concern: Concern<'_>,
        notices: Vec<(Notice, Duration)>,
    ) -> Result<()> {
        if notices.is_empty() {
            return Ok(());
        }
        let globs = Vec::from_iter(
            self.config
                .webhooks
                .values()
                .flat_map(|it| it.audience.consumers.clone()),
        );
        let concerned = tx.globs_concerned(&globs, concern).await?;
        for (notice, delay) in &notices {
            let hears = |audience: &Audience| {
                audience.has_stake_in(record)
                    || audience
                        .consumers
                        .iter()
                        .any(|glob| concerned.contains(glob))
            };
            self.queue_for(tx, (notice, *delay), hears).await?;
        }
        Ok(())
    }

    /// It runs with no webhook too, so that the first one is not told of all that went before.
    pub(super) async fn tell_of_lasting(&self) -> Result<()> {
        loop {
            let mut tx = self.store.begin().await?;
            let untold = tx.take_untold(PASSING).await?;
            for lasting in &untold {
                let notice = Notice::of_lasting(lasting, self.settings.grace.0, Utc::now());
                self.queue_for(&mut tx, (&notice, Duration::ZERO), |it| it.can_end(lasting))
                    .await?;
            }
            tx.commit().await?;
            if untold.is_empty() {
                return Ok(());
            }
        }
    }

    /// Tells whoever has asked, and those who may answer.
    pub(super) async fn tell_of_request(
        &self,
        tx: &mut Tx,
        approval: &Approval,
        event: &Event,
        deciders: &Ownership,
    ) -> Result<()> {
        let Some(notice) = Notice::of_approval(approval, event, Utc::now()) else {
            return Ok(());
        };
        self.queue_for(tx, (&notice, Duration::ZERO), |it| {
            it.has_part_in(&notice, deciders)
        })
        .await
    }

    pub(super) fn webhook_names(&self) -> Vec<String> {
        self.config.webhooks.keys().cloned().collect()
    }

    pub async fn webhooks_due(&self) -> Result<Vec<String>> {
        Ok(self.store.webhooks_due(&self.webhook_names()).await?)
    }

    pub async fn take_delivery(&self, webhook: &str, lease: Duration) -> Result<Option<Delivery>> {
        Ok(self.store.take_delivery(webhook, lease).await?)
    }

    pub async fn end_delivery(&self, id: Uuid) -> Result<()> {
        Ok(self.store.end_delivery(id).await?)
    }

    pub async fn put_off_delivery(&self, id: Uuid, by: Duration, cause: &str) -> Result<()> {
        Ok(self.store.put_off_delivery(id, by, cause).await?)
    }
}
