//! Recording requests for consent, listing them, and deciding them.

use std::collections::HashMap;

use ensured_client::wire::{ApprovalBody, ApprovalItem, ApprovalQuery, Page};
use ensured_core::base::error::{Code, Result};
use ensured_core::model::change::Change;
use ensured_core::model::identity::{self, Identity};
use ensured_core::records::access::{Caller, Permission};
use ensured_core::records::approval::{Approval, MOST_OPEN, Need};
use ensured_core::records::event::{Event, EventAction};
use ensured_core::records::ownership::Ownership;
use ensured_core::records::record::Snapshot;
use ensured_core::records::request::Job;
use ensured_core::report::review::Review;
use ensured_core::rules::approve;
use ensured_core::rules::decision::Decision;
use uuid::Uuid;

use super::Service;

impl Service {
    pub(super) async fn ask_for(
        &self,
        job: &Job,
        snapshot: &Snapshot,
        decision: &Decision,
        needs: Vec<Need>,
    ) -> Result<Approval> {
        let mut new = Approval::asking(Uuid::now_v7(), job, snapshot, decision, needs);
        let (key, dependent) = (&job.request.identity.key, &job.request.dependent);
        let mut tx = self.store.begin().await?;
        let open = tx.lock_open_requests(key, dependent).await?;
        if let Some(standing) = open.into_iter().find(|it| it.stands_for(&new)) {
            tx.commit().await?;
            return Ok(standing);
        }
        let whole = || {
            decision
                .takes_over
                .then(|| Review::of_new(job.kind, &decision.result))
        };
        let review = || Review::of_decision(job.kind, decision).or_else(whole);
        new.review = self
            .apart
            .run(job.kind, review)
            .await
            .map(|it| it.text(None));
        tx.drop_open_requests(key, dependent).await?;
        if tx.pending_requests_by(&new.asked_by).await? >= MOST_OPEN {
            return Err(Code::Forbidden.because(format!(
                "This needs approval, and {MOST_OPEN} requests of the token `{}` already wait. Have them decided, or release them.",
                new.asked_by
            )));
        }
        tx.put_approval(&new).await?;
        let changes = Vec::from_iter(new.needs.iter().map(Need::as_change));
        let summary = format!(
            "{dependent} asked for approval on {}: {}",
            new.identity,
            Change::fields(&changes)
        );
        let event = Event::new(EventAction::Ask, &job.caller, summary)
            .with_changes(changes)
            .about(dependent);
        self.tell_of_request(
            &mut tx,
            &new,
            &event,
            &approve::deciders(snapshot.record.as_ref()),
        )
        .await?;
        tx.add_event_on(new.resource_id, Some(&new.identity), event)
            .await?;
        tx.commit().await?;
        Ok(new)
    }

    async fn deciders(&self, identity: &Identity) -> Result<Ownership> {
        let snapshot = self.store.snapshot(&identity.key, None).await?;
        Ok(approve::deciders(snapshot.record.as_ref()))
    }

    pub async fn approvals(
        &self,
        caller: &Caller,
        query: &ApprovalQuery,
    ) -> Result<Page<ApprovalItem>> {
        let (mut items, mut known, mut query) = (Vec::new(), HashMap::new(), query.clone());
        // An empty page would read as "none waits".
        loop {
            let page = self.store.approvals(&query, &caller.grant).await?;
            for approval in page.items {
                let key = approval.identity.key.clone();
                if !known.contains_key(&key) {
                    known.insert(key.clone(), self.deciders(&approval.identity).await?);
                }
                if approve::may_see(caller, &approval, &known[&key]) {
                    let choices = approve::choices(caller, &approval, &known[&key]);
                    items.push(ApprovalItem::new(approval, choices));
                }
            }
            query.cursor = page.next_cursor;
            if !items.is_empty() || query.cursor.is_none() {
                return Ok(Page::new(items, query.cursor));
            }
        }
    }

    pub async fn decide_approval(
        &self,
        caller: &Caller,
        id: Uuid,
        body: ApprovalBody,
    ) -> Result<ApprovalItem> {
        caller.require(Permission::Contribute, "decide a request for approval")?;
        let reason = body
            .reason
            .map(|it| identity::label("reason", &it))
            .transpose()?;
        let unknown = || {
            Code::NotFound.because(format!(
                "There is no request {id} within this token's scope. A newer one may have replaced it: see `ensured approvals`."
            ))
        };
        let now = self.store.now().await?;
        let mut tx = self.store.begin().await?;
        let approval = tx.lock_approval(id).await?.ok_or_else(unknown)?;
        let deciders = self.deciders(&approval.identity).await?;
        if !approve::may_see(caller, &approval, &deciders) {
            return Err(unknown());
        }
        let (approval, event) =
            approve::decide(caller, approval, &deciders, (body.approve, reason), now)?;
        tx.put_approval(&approval).await?;
        self.tell_of_request(&mut tx, &approval, &event, &deciders)
            .await?;
        tx.add_event_on(approval.resource_id, Some(&approval.identity), event)
            .await?;
        tx.announce(&approval.identity.key).await?;
        tx.commit().await?;
        let choices = approve::choices(caller, &approval, &deciders);
        Ok(ApprovalItem::new(approval, choices))
    }
}
