//! Plans and ensures, from the request to the answer.

use std::sync::Arc;
use std::time::Instant;

use ensured_client::wire::{Answer, EnsureBody, Resource};
use ensured_core::base::error::{Code, Result};
use ensured_core::base::warning::WarningCode;
use ensured_core::base::words;
use ensured_core::model::change::Change;
use ensured_core::procedures;
use ensured_core::procedures::{Answered, First, Freshness};
use ensured_core::records::access::{Caller, Permission};
use ensured_core::records::request::{Job, read_wait};
use ensured_core::report::review::Review;
use ensured_core::rules::decision::Action;

use super::Service;
use super::host::{Host, Queued};
use super::turns::Turn;
use crate::store::Proven;

impl Service {
    pub async fn plan(
        self: &Arc<Self>,
        caller: Arc<Caller>,
        body: EnsureBody,
        proven: Option<Proven>,
    ) -> Result<Answer> {
        let wait = read_wait(body.wait)?;
        let job = self.intake(caller, body).await?;
        self.check_not_overtaken(&job, proven.as_ref(), true)
            .await?;
        self.waiting(&job.request.identity, wait, |is_last| {
            self.plan_once(&job, is_last)
        })
        .await
    }

    pub async fn ensure(
        self: &Arc<Self>,
        caller: Arc<Caller>,
        body: EnsureBody,
        proven: Option<Proven>,
    ) -> Result<Answer> {
        let wait = read_wait(body.wait)?;
        let job = self.intake(caller, body).await?;
        if let Some(proven) = proven.filter(|_| job.caller.grant.permission >= Permission::Use) {
            self.store.add_proof(&job.request, &proven).await?;
        }
        self.waiting(&job.request.identity, wait, |is_last| {
            self.ensure_once(&job, proven, is_last, !wait.is_zero())
        })
        .await
    }

    fn freshness(&self, is_last_attempt: bool) -> Freshness {
        Freshness {
            max_age: self.settings.max_age,
            is_last_attempt,
        }
    }

    async fn plan_once(self: &Arc<Self>, job: &Job, is_last: bool) -> Result<Answer> {
        let answered =
            procedures::plan(&Host::for_job(self, job), job, self.freshness(is_last)).await?;
        self.note_seen(job, &answered.snapshot).await?;
        self.answer(job, answered).await
    }

    async fn ensure_once(
        self: &Arc<Self>,
        job: &Job,
        proven: Option<Proven>,
        is_last: bool,
        may_have_waited: bool,
    ) -> Result<Answer> {
        self.check_not_overtaken(job, proven.as_ref(), false)
            .await?;
        let host = Host::for_job(self, job);
        let unverified =
            match procedures::ensure_without_claim(&host, job, self.freshness(is_last)).await? {
                First::NeedsClaim(unverified) => unverified,
                First::Answered(answered) => {
                    self.note_seen(job, &answered.snapshot).await?;
                    return self.answer(job, *answered).await;
                }
            };
        if may_have_waited && self.store.is_revoked(&job.caller).await? {
            return Err(Code::Unauthenticated.because(format!(
                "The token `{}` was revoked while it waited.",
                job.caller.name
            )));
        }
        let key = &job.request.identity.key;
        let (arrived, last_look) = (Instant::now(), self.looks.get(key));
        let (claim, place) = match self.turn(job).await? {
            Turn::Own(claim, place) => (claim, place),
            Turn::Served(answered) => {
                self.store
                    .overtake_proofs(&job.request, proven.as_ref())
                    .await?;
                return self.answer(job, *answered).await;
            }
        };
        let is_served = *last_look.lock().expect("no holder panics") >= Some(arrived);
        let job = job.clone();
        self.detached(|service| async move {
            let queued = Queued {
                request: job.request.clone(),
                is_served,
            };
            let host = Host::for_job(&service, &job).holding(claim, Some(queued));
            let together = match place {
                Some(place) => place.serve_all(&host).await,
                None => None,
            };
            let answered = match together {
                Some(answered) => answered,
                None => procedures::ensure(&host, &job, unverified).await?,
            };
            if let Some(started) = host.looked() {
                *last_look.lock().expect("no holder panics") = Some(started);
            }
            drop(host);
            service
                .store
                .overtake_proofs(&job.request, proven.as_ref())
                .await?;
            service.answer(&job, answered).await
        })
        .await
    }

    async fn answer(
        &self,
        job: &Job,
        Answered {
            snapshot,
            mut decision,
        }: Answered,
    ) -> Result<Answer> {
        let identity = snapshot.identity(&job.request.identity);
        let id = snapshot.record.as_ref().map(|record| record.id);
        let mut summary = match decision.action {
            Action::None => format!("no change to {identity}"),
            action => format!("{action} {identity}"),
        };
        let mut others = None;
        if decision.action == Action::Update {
            summary += &format!(
                ": {}",
                words::shorten(&Change::fields(&decision.changes), 300)
            );
            others = Box::pin(self.others(
                &job.caller,
                &identity,
                id.as_slice(),
                Some(&job.request.dependent.consumer),
            ))
            .await?;
            if let Some(others) = &others {
                let reach = others.in_short();
                summary += &format!("; reaches {reach}");
                let message = format!("This change to {identity} also reaches {reach}.");
                decision
                    .warnings
                    .push(WarningCode::SharedChange.saying(message));
            }
        }
        if !decision.owner_changes.is_empty() {
            summary += &format!("; sets {}", Change::fields(&decision.owner_changes));
        }
        if let Some(id) = id.filter(|_| !decision.lock_outs.is_empty()) {
            let warnings = Box::pin(self.lock_outs(job, id, &decision.lock_outs)).await?;
            decision.warnings.extend(warnings);
        }
        decision.warnings.extend(self.forgotten_by(job));
        let outputs = match decision.described(job).as_ref().or(snapshot.object()) {
            Some(object) => object.outputs.clone(),
            None => job
                .kind
                .predict(
                    &job.account,
                    &identity,
                    decision.result.text("path").unwrap_or("/"),
                )
                .into(),
        };
        let status = decision.status(job, &snapshot);
        let review = || Review::of_decision(job.kind, &decision);
        let review = match decision.action {
            Action::Create | Action::Update => self.apart.run(job.kind, review).await,
            _ => None,
        };
        Ok(Answer {
            action: decision.action,
            summary,
            takes_from_others: others.is_some()
                && review.as_ref().is_some_and(|review| review.takes_away),
            review: review
                .map(|review| review.text(others.map(|others| others.in_full()).as_deref())),
            changes: if decision.action == Action::Update {
                decision.changes
            } else {
                Vec::new()
            },
            repairs: (!decision.repairs.is_empty()).then(|| decision.repairs.to_string()),
            warnings: decision.warnings,
            resource: Resource::new(id, identity, status, decision.origin, outputs),
        })
    }
}
