//! Observing the cloud as seldom as freshness allows, and doubting it when it may be behind.

use std::sync::Arc;
use std::time::{Duration, Instant};

use ensured_aws::{Lane, Session, drivers};
use ensured_core::Time;
use ensured_core::base::error::{Code, Result};
use ensured_core::base::warning::{Warning, WarningCode};
use ensured_core::kinds;
use ensured_core::model::account::Account;
use ensured_core::model::identity::{Dependent, Identity};
use ensured_core::model::kind::Kind;
use ensured_core::model::object::{Object, Observation};
use ensured_core::model::values::Values;
use ensured_core::procedures::Commit;
use ensured_core::records::access::Caller;
use ensured_core::records::record::Snapshot;
use ensured_core::records::settled::Whose;
use ensured_core::rules::{freshness, look};
use tokio_util::task::AbortOnDropHandle;

use super::Service;
use super::accounts::check_home;
use ensured_core::records::request::Job;

/// How long a request waits for AWS when there is no earlier observation to answer from.
const GIVE_UP_AFTER: Duration = Duration::from_secs(25);
/// The pauses before a doubtful read is repeated, in milliseconds.
const REPEAT_AFTER: [u64; 3] = [80, 160, 320];

/// The latest attempt on this replica to observe one resource, which callers share.
pub(super) struct Attempt {
    started: Instant,
    ended: Instant,
    /// False if it took another replica's observation.
    asked_aws: bool,
    outcome: Result<Observation>,
}

/// A resource, and the account that it is taken to be in.
#[derive(Clone)]
pub(super) struct Located {
    pub kind: &'static dyn Kind,
    pub identity: Identity,
    pub account: Arc<Account>,
}

impl Located {
    pub fn of(job: &Job) -> Self {
        Self {
            kind: job.kind,
            identity: job.request.identity.clone(),
            account: job.account.clone(),
        }
    }

    /// For work on the records alone. Any call to AWS would be refused.
    pub fn on_record(identity: &Identity) -> Result<Self> {
        Ok(Self {
            kind: kinds::find(&identity.kind)?,
            identity: identity.clone(),
            account: Arc::default(),
        })
    }
}

impl Service {
    pub(super) async fn locate(self: &Arc<Self>, identity: &Identity) -> Result<Located> {
        let mut located = Located::on_record(identity)?;
        located.account = self.account(located.kind, &identity.account).await?;
        Ok(located)
    }

    pub(super) async fn load(
        &self,
        key: &str,
        dependent: Option<&Dependent>,
        account: &Account,
    ) -> Result<Snapshot> {
        let snapshot = self.store.snapshot(key, dependent).await?;
        if let Some(record) = &snapshot.record {
            check_home(record, account)?;
        }
        Ok(snapshot)
    }

    /// Brings a snapshot's observation up to date, or warns that AWS did not allow it.
    /// With `forced`, only an observation that starts after this call will do.
    pub(super) async fn refreshed(
        self: &Arc<Self>,
        caller: &Caller,
        located: Located,
        dependent: Option<&Dependent>,
        stale: Snapshot,
        forced: bool,
    ) -> Result<(Snapshot, Option<Warning>)> {
        let has_fallback = stale
            .record
            .as_ref()
            .is_some_and(|record| record.observation.is_some());
        let known = stale.observation().map(|observation| observation.at);
        let lane = self.lane(caller, &located.identity.account, false);
        let observing =
            self.clone()
                .shared_observation(located.clone(), lane, Instant::now(), known, forced);
        // It ends with this request, should the caller hang up.
        let mut observing = AbortOnDropHandle::new(tokio::spawn(observing));
        let deadline = if has_fallback {
            self.settings.fallback_after
        } else {
            GIVE_UP_AFTER
        };
        let outcome = match tokio::time::timeout(deadline, &mut observing).await {
            Ok(Ok(outcome)) => outcome,
            _ => Err(Code::Unavailable.because("AWS did not answer in time.")),
        };
        // A slow look at a registered resource still serves the callers after this one.
        if has_fallback {
            observing.detach();
        }
        match outcome {
            Ok(observation) => {
                let mut snapshot = self
                    .load(&located.identity.key, dependent, &located.account)
                    .await?;
                if snapshot
                    .observation()
                    .is_none_or(|stored| stored.at < observation.at)
                {
                    match &mut snapshot.record {
                        Some(record) => *record = look::believed(located.kind, record, observation),
                        None => snapshot.set_observation(observation),
                    }
                }
                Ok((snapshot, None))
            }
            Err(error)
                if has_fallback && matches!(error.code, Code::Unavailable | Code::CloudRefused) =>
            {
                let cause = if error.code == Code::CloudRefused {
                    &error.detail
                } else {
                    "AWS is not answering."
                };
                let message = format!(
                    "This answer rests on the registry's last look at {}. {cause}",
                    located.identity
                );
                Ok((stale, Some(WarningCode::Unverified.saying(message))))
            }
            Err(error) => Err(error),
        }
    }

    async fn shared_observation(
        self: Arc<Self>,
        located: Located,
        lane: Lane,
        arrived: Instant,
        known: Option<Time>,
        forced: bool,
    ) -> Result<Observation> {
        let latest = self.observing.get(&located.identity.key);
        let mut latest = latest.lock().await;
        let serves = |attempt: &&Attempt| match forced {
            true => attempt.asked_aws && arrived <= attempt.started,
            false => arrived <= attempt.ended,
        };
        if let Some(attempt) = latest.as_ref().filter(serves) {
            return attempt.outcome.clone();
        }
        let started = Instant::now();
        let snapshot = self
            .load(&located.identity.key, None, &located.account)
            .await?;
        let is_overtaken = !forced && freshness::is_fresh(&snapshot, self.settings.max_age);
        let newer = snapshot
            .observation()
            .filter(|newer| is_overtaken && Some(newer.at) > known)
            .cloned();
        let asked_aws = newer.is_none();
        let outcome = match newer {
            Some(newer) => Ok(newer),
            None => self
                .observe_and_save(&located.identity, snapshot, lane)
                .await
                .map(|(observation, _)| observation),
        };
        *latest = Some(Attempt {
            started,
            ended: Instant::now(),
            asked_aws,
            outcome: outcome.clone(),
        });
        outcome
    }

    /// Records what differs, or that AWS did not say, and repairs nothing. Also gives the number of calls.
    pub(super) async fn observe_and_save(
        &self,
        identity: &Identity,
        snapshot: Snapshot,
        lane: Lane,
    ) -> Result<(Observation, usize)> {
        let kind = kinds::find(&identity.kind)?;
        let observing = async {
            let account = self.verified_account(&identity.account).await?;
            if let Some(record) = &snapshot.record {
                check_home(record, &account)?;
            }
            let aws = self.aws(identity, &account, lane, None).await?;
            Ok((
                self.observe(kind, &aws, identity, &snapshot, None).await?,
                aws.calls(),
            ))
        };
        let outcome: Result<_> = observing.await;
        match (&outcome, &snapshot.record) {
            (Ok((observation, _)), None) => {
                self.store
                    .save_unregistered(&identity.key, observation)
                    .await?
            }
            (Ok((observation, _)), Some(before)) => {
                let (record, events) = look::observed(kind, before, observation.clone());
                self.commit(None, Commit::of(&record).with(events), false)
                    .await?;
            }
            (Err(error), Some(before)) => {
                if let Some(record) = look::unobserved(before, error, snapshot.now) {
                    self.commit(None, Commit::of(&record), false).await?;
                }
            }
            (Err(_), None) => {}
        }
        outcome
    }

    /// `unread` are parts that need not be read again, if AWS still lists them.
    pub(super) async fn observe(
        &self,
        kind: &dyn Kind,
        aws: &Session,
        asked: &Identity,
        snapshot: &Snapshot,
        unread: Option<&Values>,
    ) -> Result<Observation> {
        let (schema, driver) = (kind.schema(), drivers::of(kind)?);
        let record = snapshot.record.as_ref();
        let identity = record.map_or(asked, |record| &record.identity);
        let mut pauses = REPEAT_AFTER.into_iter();
        let mut object = loop {
            let found = match snapshot.object().zip(unread) {
                Some((last, unread)) => driver.observe_again(aws, last, unread).await?,
                None => {
                    driver
                        .observe(aws, &identity.name, snapshot.object().map(Object::arn))
                        .await?
                }
            };
            match pauses
                .next()
                .filter(|_| freshness::is_doubtful(schema, snapshot, found.as_ref()))
            {
                Some(pause) => tokio::time::sleep(Duration::from_millis(pause)).await,
                None => break found,
            }
        };
        if let Some(found) = &object
            && Whose::of(schema, record, found).is_strangers()
            && self.store.was_just_deleted(&identity.key, found).await?
        {
            object = None;
        }
        // What was not read is as old as it was.
        let last = snapshot.observation().filter(|_| unread.is_some());
        Ok(Observation {
            object,
            at: last.map_or(snapshot.now, |last| last.at),
        })
    }
}
