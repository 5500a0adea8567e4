//! Observing the cloud as seldom as freshness allows, and doubting it when it may be behind.

use std::sync::Arc;
use std::time::{Duration, Instant};

use ensured_aws::{Lane, Session, Stopwatch, drivers};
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
use tokio::sync::{Mutex, Notify};

use super::Service;
use super::accounts::check_home;
use ensured_core::records::request::Job;

/// How long a request waits for AWS when there is no earlier observation to answer from.
const GIVE_UP_AFTER: Duration = Duration::from_secs(25);
/// The pauses before a doubtful read is repeated, in milliseconds.
const REPEAT_AFTER: [u64; 3] = [80, 160, 320];

/// This replica's looks at one resource, which callers share.
#[derive(Default)]
pub(super) struct Looks {
    /// Locked while one is under way.
    latest: Arc<Mutex<Option<Attempt>>>,
    begun: Notify,
    stopwatch: Stopwatch,
}

struct Attempt {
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
        if !forced && let Some(confirmed) = self.swept(&located, &stale).await {
            return Ok((confirmed, None));
        }
        let has_fallback = stale
            .record
            .as_ref()
            .is_some_and(|record| record.observation.is_some());
        let patience = if has_fallback {
            self.settings.fallback_after
        } else {
            GIVE_UP_AFTER
        };
        let (looks, lane) = (
            self.observing.get(&located.identity.key),
            self.lane(caller, &located.identity, false),
        );
        let observing = self.shared_observation(&located, &looks, lane, &stale, forced);
        let outcome = (looks.stopwatch.within(patience, observing).await)
            .unwrap_or_else(|| Err(Code::Unavailable.because("AWS did not answer in time.")));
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

    /// Each caller waits in its own lane, and the first whose turn comes looks for all. That look ends even if they hang up.
    async fn shared_observation(
        self: &Arc<Self>,
        located: &Located,
        looks: &Arc<Looks>,
        lane: Lane,
        stale: &Snapshot,
        forced: bool,
    ) -> Result<Observation> {
        let (arrived, max_age) = (Instant::now(), self.settings.max_age);
        let served = |latest: &Option<Attempt>| {
            let serves = |it: &&Attempt| match forced {
                true => it.asked_aws && arrived <= it.started,
                false => {
                    arrived <= it.ended && (it.outcome.is_err() || arrived <= it.started + max_age)
                }
            };
            latest.as_ref().filter(serves).map(|it| it.outcome.clone())
        };
        let turn = loop {
            let begun = looks.begun.notified();
            if let Some(outcome) = served(&*looks.latest.lock().await) {
                return outcome;
            }
            tokio::select! {
                turn = self.turn_to_look(&located.identity, stale, lane.clone(), &looks.stopwatch) => break turn,
                () = begun => {}
            }
        };
        let mut latest = looks.latest.clone().lock_owned().await;
        if let Some(outcome) = served(&latest) {
            return outcome;
        }
        looks.begun.notify_waiters();
        let (service, located, looks) = (self.clone(), located.clone(), looks.clone());
        let known = stale.observation().map(|observation| observation.at);
        let looking = tokio::spawn(async move {
            let (started, identity) = (Instant::now(), &located.identity);
            let snapshot = service.load(&identity.key, None, &located.account).await?;
            let is_overtaken = !forced && freshness::is_fresh(&snapshot, max_age);
            let newer = snapshot
                .observation()
                .filter(|it| is_overtaken && Some(it.at) > known)
                .cloned();
            let asked_aws = newer.is_none();
            let outcome = match newer {
                Some(newer) => Ok(newer),
                None => (service
                    .observe_and_save(identity, snapshot, turn, &looks.stopwatch)
                    .await)
                    .map(|it| it.0),
            };
            *latest = Some(Attempt {
                started,
                ended: Instant::now(),
                asked_aws,
                outcome: outcome.clone(),
            });
            outcome
        });
        let bug = |_| {
            Err(Code::Internal
                .because("The look stopped on a bug. The server's log has the cause."))
        };
        looking.await.unwrap_or_else(bug)
    }

    /// A session whose look at what was `last` seen so may go out at once.
    pub(super) async fn turn_to_look(
        &self,
        identity: &Identity,
        last: &Snapshot,
        lane: Lane,
        stopwatch: &Stopwatch,
    ) -> Result<Session> {
        let running = stopwatch.run();
        let account = self.verified_account(&identity.account).await?;
        if let Some(record) = &last.record {
            check_home(record, &account)?;
        }
        let aws = self.aws(identity, &account, lane, None).await?;
        drop(running);
        let cost = drivers::of(kinds::find(&identity.kind)?)?.cost_of_look(last.object());
        Ok(aws.timed_by(stopwatch).booked(cost).await)
    }

    /// Records what differs, or that AWS did not say, and repairs nothing. Also gives the number of calls.
    pub(super) async fn observe_and_save(
        &self,
        identity: &Identity,
        snapshot: Snapshot,
        turn: Result<Session>,
        stopwatch: &Stopwatch,
    ) -> Result<(Observation, usize)> {
        let (kind, has_begun) = (kinds::find(&identity.kind)?, turn.is_ok());
        let observing = async {
            let (aws, _running) = (turn?, stopwatch.run());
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
                if let Some(record) = look::unobserved(before, error, has_begun, snapshot.now) {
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
