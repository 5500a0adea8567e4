//! Gives the core's procedures the store and AWS, for one resource.

use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use ensured_aws::{Driver, Fault, Fence, OrMissing, Session, Stopwatch, drivers};
use ensured_core::Time;
use ensured_core::base::error::{Code, Error, Result};
use ensured_core::base::warning::Warning;
use ensured_core::model::account::Account;
use ensured_core::model::identity::{Dependent, Identity};
use ensured_core::model::kind::{CloudUser, Kind};
use ensured_core::model::object::{Object, Observation};
use ensured_core::model::values::Values;
use ensured_core::procedures::{Commit, Reader, Writer};
use ensured_core::records::access::Caller;
use ensured_core::records::approval::{Approval, Need};
use ensured_core::records::record::{Record, Snapshot};
use ensured_core::records::request::{Job, Request};
use ensured_core::rules::consent::Question;
use ensured_core::rules::decision::Decision;
use ensured_core::rules::freshness;
use ensured_core::rules::guard;
use ensured_core::rules::merge::Conflict;
use ensured_core::rules::writes::FieldWrite;
use tokio::sync::OnceCell;
use uuid::Uuid;

use super::Service;
use super::inquire::Inquiry;
use super::observe::Located;
use crate::store::Claim;

/// A write decides nothing by other consumers' parts, so it need not read each of them as often as a plan.
const UNREAD_FOR: Duration = Duration::from_secs(60);
const READ_WRITTEN_WITHIN: Duration = Duration::from_secs(2);

/// `C` is `()` for a reader, and [`Claimed`] for the resource's one writer.
pub(super) struct Host<'a, C> {
    pub service: &'a Arc<Service>,
    caller: &'a Caller,
    kind: &'static dyn Kind,
    identity: &'a Identity,
    account: &'a Arc<Account>,
    claimed: C,
}

pub(super) struct Claimed {
    claim: Claim,
    new_id: Uuid,
    session: OnceCell<Session>,
    stopwatch: Stopwatch,
    /// Starts with the first pause.
    pauses: Mutex<Option<Box<dyn Iterator<Item = Duration> + Send>>>,
    /// Taken by the first observation.
    queued: Mutex<Option<Queued>>,
    /// When that began, if it asked AWS.
    looked: OnceLock<Instant>,
}

/// When the last writer of a resource began a look at AWS that it has since committed.
pub(super) type LastLook = Mutex<Option<Instant>>;

/// An ensure that has waited for the claim.
pub(super) struct Queued {
    pub request: Request,
    /// A writer ahead of it has looked at AWS since it arrived, and that look serves the whole queue.
    pub is_served: bool,
}

pub(super) trait Access: Sync {
    fn claimed(&self) -> Option<&Claimed>;
}

impl Access for () {
    fn claimed(&self) -> Option<&Claimed> {
        None
    }
}

impl Access for Claimed {
    fn claimed(&self) -> Option<&Claimed> {
        Some(self)
    }
}

impl Claimed {
    fn fence(&self) -> Option<Fence> {
        Some(self.claim.fence.clone())
    }
}

impl<'a> Host<'a, ()> {
    pub fn for_job(service: &'a Arc<Service>, job: &'a Job) -> Self {
        Self {
            service,
            caller: &job.caller,
            kind: job.kind,
            identity: &job.request.identity,
            account: &job.account,
            claimed: (),
        }
    }

    pub fn at(service: &'a Arc<Service>, located: &'a Located, caller: &'a Caller) -> Self {
        Self {
            service,
            caller,
            kind: located.kind,
            identity: &located.identity,
            account: &located.account,
            claimed: (),
        }
    }

    /// Waits its turn behind the resource's other writers.
    pub async fn claim(self) -> Result<Host<'a, Claimed>> {
        let claim = self.service.claim(&self.identity.key).await?;
        Ok(self.holding(claim, None))
    }

    pub fn holding(self, claim: Claim, queued: Option<Queued>) -> Host<'a, Claimed> {
        let Self {
            service,
            caller,
            kind,
            identity,
            account,
            ..
        } = self;
        let claimed = Claimed {
            claim,
            new_id: Uuid::new_v4(),
            session: OnceCell::new(),
            stopwatch: Stopwatch::default(),
            pauses: Mutex::default(),
            queued: queued.into(),
            looked: OnceLock::new(),
        };
        Host {
            service,
            caller,
            kind,
            identity,
            account,
            claimed,
        }
    }
}

impl<C> Host<'_, C> {
    async fn session(&self, claimed: &'_ Claimed) -> Result<Session> {
        let lane = self.service.lane(self.caller, self.identity, true);
        let aws = self
            .service
            .aws(self.identity, self.account, lane, claimed.fence())
            .await?;
        Ok(aws.timed_by(&claimed.stopwatch))
    }
}

impl<C: Access> Host<'_, C> {
    async fn strict_session(&self, strictly: bool) -> Result<Option<&Session>> {
        let Some(claimed) = self.claimed.claimed().filter(|_| strictly) else {
            return Ok(None);
        };
        Box::pin(claimed.session.get_or_try_init(|| self.session(claimed)))
            .await
            .map(Some)
    }
}

impl Host<'_, Claimed> {
    pub fn looked(&self) -> Option<Instant> {
        self.claimed.looked.get().copied()
    }

    pub fn held_claim(&self) -> &Claim {
        &self.claimed.claim
    }

    pub async fn aws(&self) -> Result<(&'static dyn Driver, &Session)> {
        let session = self
            .claimed
            .session
            .get_or_try_init(|| self.session(&self.claimed));
        Ok((drivers::of(self.kind)?, session.await?))
    }
}

impl<C: Access> Reader for Host<'_, C> {
    fn kind(&self) -> &'static dyn Kind {
        self.kind
    }

    async fn load(&self, dependent: Option<&Dependent>) -> Result<Snapshot> {
        self.service
            .load(&self.identity.key, dependent, self.account)
            .await
    }

    async fn deletions_paused(&self) -> Result<bool> {
        Ok(Box::pin(self.service.store.deletions_paused()).await?)
    }

    async fn apart<T>(&self, work: impl FnOnce() -> T) -> T {
        self.service.apart.run(self.kind, work).await
    }

    async fn refresh(
        &self,
        dependent: &Dependent,
        stale: Snapshot,
        forced: bool,
    ) -> Result<(Snapshot, Option<Warning>)> {
        let located = Located {
            kind: self.kind,
            identity: self.identity.clone(),
            account: self.account.clone(),
        };
        Box::pin(
            self.service
                .refreshed(self.caller, located, Some(dependent), stale, forced),
        )
        .await
    }

    async fn authorize(
        &self,
        job: &Job,
        snapshot: &Snapshot,
        decision: &Decision,
        strictly: bool,
    ) -> Result<()> {
        let aws = self.strict_session(strictly).await?;
        self.service.authorize(job, snapshot, decision, aws).await
    }

    async fn inquire(
        &self,
        job: &Job,
        snapshot: &Snapshot,
        question: &Question,
        strictly: bool,
    ) -> Result<Option<String>> {
        let inquiry = Inquiry {
            service: self.service,
            caller: &job.caller,
            located: &Located::of(job),
            aws: self.strict_session(strictly).await?,
        };
        Box::pin(inquiry.answer(job, snapshot, question)).await
    }

    async fn approvals(&self, job: &Job) -> Result<Vec<Approval>> {
        let (key, consumer) = (&self.identity.key, &job.request.dependent.consumer);
        Ok(Box::pin(self.service.store.approvals_of(key, consumer)).await?)
    }

    async fn ask(
        &self,
        job: &Job,
        snapshot: &Snapshot,
        decision: &Decision,
        needs: Vec<Need>,
    ) -> Result<Approval> {
        self.service.ask_for(job, snapshot, decision, needs).await
    }

    async fn owner_contacts(&self, record: &Record) -> Result<Vec<String>> {
        Ok(self.service.store.owner_contacts(record.id).await?)
    }

    async fn explain(&self, job: &Job, snapshot: &Snapshot, conflict: Conflict) -> Error {
        Box::pin(self.service.explain_conflict(job, snapshot, conflict))
            .await
            .unwrap_or_else(|error| error)
    }
}

impl Writer for Host<'_, Claimed> {
    fn account(&self) -> &Arc<Account> {
        self.account
    }

    fn new_id(&self) -> Uuid {
        self.claimed.new_id
    }

    fn grace(&self) -> Option<Duration> {
        self.service.settings.grace.0
    }

    async fn now(&self) -> Result<Time> {
        Ok(self.service.store.now().await?)
    }

    async fn commit(&self, commit: Commit<'_>) -> Result<()> {
        // The reconciler must not call itself back at once for what it could not finish.
        let is_news = *self.caller != Caller::reconciler();
        Box::pin(
            self.service
                .commit(Some(self.held_claim()), commit, is_news),
        )
        .await
    }

    async fn discard(&self, record: &Record) -> Result<()> {
        let mut tx = self.service.store.begin_claimed(self.held_claim()).await?;
        tx.discard(record.id).await?;
        Ok(tx.commit().await?)
    }

    async fn is_revoked(&self, caller: &Caller) -> Result<bool> {
        Ok(self.service.store.is_revoked(caller).await?)
    }

    async fn is_referenced(&self) -> Result<bool> {
        Ok(self.service.store.is_referenced(&self.identity.key).await?)
    }

    async fn in_use(&self, caller: &Caller, record: &Record, except: Option<&Dependent>) -> Error {
        self.service
            .explain_in_use(caller, record, except)
            .await
            .unwrap_or_else(|error| error)
    }

    async fn check_alias(&self, object: &Object) -> Result<()> {
        let (service, identity) = (self.service, self.identity);
        let names = Vec::from_iter(self.kind.alias(object));
        for alias in service.resolve(identity, &self.account.id, names).await? {
            let record = service.store.snapshot(&alias.key, None).await?.record;
            if record.is_some_and(|record| record.ledger.dependents() > 0)
                || service.store.is_referenced(&alias.key).await?
            {
                let why = format!(
                    "{identity} is also {alias}, which has dependents. Release them first."
                );
                return Err(Code::InUse.because(why));
            }
        }
        Ok(())
    }

    async fn observe(&self, snapshot: &Snapshot) -> Result<Observation> {
        let queued = self.claimed.queued.lock().expect("no holder panics").take();
        // There, what counts as narrowing rests on each policy as it is now.
        let is_outside = |record| guard::breach(self.kind, self.account, record).is_some();
        let is_outside = self
            .apart(|| snapshot.record.as_ref().is_some_and(is_outside))
            .await;
        let queued = queued.filter(|_| !is_outside);
        let unread = queued.as_ref().and_then(|queued| {
            freshness::unread(
                self.kind.schema(),
                &queued.request,
                snapshot,
                self.service.settings.max_age.max(UNREAD_FOR),
            )
        });
        let is_served = unread.is_some() && queued.is_some_and(|queued| queued.is_served);
        if let Some(last) = snapshot.observation().filter(|_| is_served) {
            return Ok(last.clone());
        }
        let (_, aws) = self.aws().await?;
        self.claimed.looked.get_or_init(Instant::now);
        Box::pin(
            self.service
                .observe(self.kind, aws, self.identity, snapshot, unread.as_ref()),
        )
        .await
    }

    fn unanswered(&self) -> usize {
        self.claimed.session.get().map_or(0, Session::unanswered)
    }

    async fn create(&self, name: &str, values: &Values, may_exist: bool) -> Result<Option<Error>> {
        let (driver, aws) = self.aws().await?;
        let outcome = match may_exist {
            true => driver.create_again(aws, name, values).await,
            false => driver.create(aws, name, values).await,
        };
        match outcome {
            Ok(()) => Ok(None),
            Err(taken) if taken.fault == Fault::Exists => Ok(Some(taken.into())),
            Err(error) => Err(error.into()),
        }
    }

    async fn check_made(&self, object: &Object) -> Result<()> {
        let (driver, aws) = self.aws().await?;
        Ok(driver.check_made(aws, object).await?)
    }

    async fn write(&self, object: &Object, write: &FieldWrite<'_>) -> Result<()> {
        let (driver, aws) = self.aws().await?;
        Ok(driver.write(aws, object, write).await?)
    }

    async fn read_back(&self, object: &Object) -> Result<Option<Object>> {
        let (driver, aws) = self.aws().await?;
        Ok(driver
            .observe(aws, &object.name, Some(object.arn()))
            .await?)
    }

    async fn read_written(&self, object: &Object, unread: &Values) -> Option<Object> {
        // It would hold up a whole queue, to save one write some day.
        if self.service.store.is_awaited(&self.identity.key) {
            return None;
        }
        let (driver, aws) = self.aws().await.ok()?;
        let reading = driver.observe_again(aws, object, unread);
        // The writes are done, and an AWS that fails now must not hold up their commit.
        let (stopwatch, _running) = (&self.claimed.stopwatch, self.claimed.stopwatch.run());
        stopwatch.within(READ_WRITTEN_WITHIN, reading).await?.ok()?
    }

    async fn users(&self, object: &Object) -> Result<Vec<CloudUser>> {
        let (driver, aws) = self.aws().await?;
        Ok(driver
            .users(aws, object)
            .await
            .or_missing()?
            .unwrap_or_default())
    }

    async fn delete(&self, object: &Object) -> Result<()> {
        let (driver, aws) = self.aws().await?;
        Ok(driver.delete(aws, object).await?)
    }

    async fn pause(&self) -> bool {
        let pause = self.claimed.session.get().and_then(|aws| {
            let mut pauses = self.claimed.pauses.lock().expect("no holder panics");
            pauses.get_or_insert_with(|| Box::new(aws.pauses())).next()
        });
        let Some(pause) = pause else { return false };
        tokio::time::sleep(pause).await;
        true
    }
}
