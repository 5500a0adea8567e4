//! Every AWS call goes through here: paced, counted, retried within bounds, and fenced by the claim.

use ensured_core::model::account::Account;
use ensured_core::rules::writes::NameCheck;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use aws_config::SdkConfig;
use aws_sdk_iam::config::http::HttpResponse;
use aws_sdk_iam::error::{ProvideErrorMetadata, SdkError};
use backon::{BackoffBuilder, ExponentialBuilder};

use super::{CloudError, Connection, Fault, Outcome};
use crate::pace::Pace;
use crate::{Fence, Lane, Stopwatch};

const OUTAGE_RETRIES: usize = 4;
/// A new principal takes this many times as long to become known as other writes take to spread.
const PRINCIPAL_PATIENCE: u32 = 4;

pub trait AwsFailure {
    fn sorted(&self, action: &'static str) -> CloudError;
}

impl<E: ProvideErrorMetadata + std::error::Error + 'static> AwsFailure
    for SdkError<E, HttpResponse>
{
    fn sorted(&self, action: &'static str) -> CloudError {
        CloudError::of(action, self)
    }
}

impl AwsFailure for CloudError {
    fn sorted(&self, _action: &'static str) -> CloudError {
        self.clone()
    }
}

pub struct Session {
    connection: Arc<Connection>,
    region: Option<String>,
    lane: Lane,
    fence: Option<Fence>,
    calls: AtomicUsize,
    unanswered: AtomicUsize,
    booked: Option<Booked>,
    stopwatch: Stopwatch,
}

/// The calls that have had their turn, and have yet to go out.
struct Booked {
    service: &'static str,
    pace: Arc<Pace>,
    left: AtomicU32,
}

impl Drop for Booked {
    fn drop(&mut self) {
        self.pace.give_back(*self.left.get_mut());
    }
}

impl Session {
    pub fn new(
        connection: Arc<Connection>,
        region: Option<String>,
        lane: Lane,
        fence: Option<Fence>,
    ) -> Self {
        Self {
            connection,
            region,
            lane,
            fence,
            calls: AtomicUsize::new(0),
            unanswered: AtomicUsize::new(0),
            booked: None,
            stopwatch: Stopwatch::default(),
        }
    }

    /// It pauses `stopwatch` while a call waits for its turn.
    pub fn timed_by(self, stopwatch: &Stopwatch) -> Self {
        Self {
            stopwatch: stopwatch.clone(),
            ..self
        }
    }

    /// Waits for one turn for a whole look, so that it ends before others begin.
    pub async fn booked(self, (service, calls): (&'static str, u32)) -> Self {
        let pace = self.connection.pace(service, self.region());
        let left = pace.book(&self.lane, calls).await.into();
        Self {
            booked: Some(Booked {
                service,
                pace,
                left,
            }),
            lane: Lane::alone(),
            ..self
        }
    }

    async fn turn(&self, action: &'static str) {
        let service = action
            .split_once(':')
            .map_or(action, |(service, _)| service);
        let take = |it: &Booked| {
            let fewer = |left: u32| left.checked_sub(1);
            it.service == service
                && it
                    .left
                    .fetch_update(Ordering::Relaxed, Ordering::Relaxed, fewer)
                    .is_ok()
        };
        if !self.booked.as_ref().is_some_and(take) {
            let _paused = self.stopwatch.pause();
            let region = self.region().filter(|_| service != "iam");
            self.connection
                .pace(service, region)
                .book(&self.lane, 1)
                .await;
        }
    }

    /// How many calls it has sent, retries included.
    pub fn calls(&self) -> usize {
        self.calls.load(Ordering::Relaxed)
    }

    /// How many of those have failed or got no answer, and so may yet take effect.
    pub fn unanswered(&self) -> usize {
        self.unanswered.load(Ordering::Relaxed)
    }

    /// A client for this session's account and region: `aws.client(aws_sdk_ecr::Client::new)`.
    pub fn client<C: Clone + Send + 'static>(&self, new: fn(&SdkConfig) -> C) -> C {
        self.connection.client(self.region.as_deref(), new)
    }

    pub fn iam(&self) -> aws_sdk_iam::Client {
        self.client(aws_sdk_iam::Client::new)
    }

    /// Jittered pauses that add up to no more than the account's `retry_for`.
    pub fn pauses(&self) -> impl Iterator<Item = Duration> + Send + use<> {
        self.pauses_within(self.connection.retry_for)
    }

    pub fn pauses_within(&self, span: Duration) -> impl Iterator<Item = Duration> + Send + use<> {
        let deadline = Instant::now() + span;
        let growing = ExponentialBuilder::new()
            .with_min_delay(Duration::from_millis(40))
            .with_max_delay(Duration::from_secs(2));
        growing
            .with_jitter()
            .without_max_times()
            .build()
            .take_while(move |pause| Instant::now() + *pause < deadline)
    }

    pub async fn caller_arn(&self) -> Outcome<String> {
        let sts = self.client(aws_sdk_sts::Client::new);
        let answer = self
            .call("sts:GetCallerIdentity", || sts.get_caller_identity().send())
            .await?;
        self.connection
            .caller_arn
            .lock()
            .expect("no holder panics")
            .clone_from(&answer.arn);
        Ok(answer.arn.unwrap_or_default())
    }

    /// Its id and partition, for calls that take an ARN and not a name.
    pub async fn account(&self) -> Outcome<Account> {
        let known = self
            .connection
            .caller_arn
            .lock()
            .expect("no holder panics")
            .clone();
        let arn = match known {
            Some(arn) => arn,
            None => self.caller_arn().await?,
        };
        Ok(Account::default().reached_as(&arn).unwrap_or_default())
    }

    pub fn region(&self) -> Option<&str> {
        self.region.as_deref()
    }

    pub async fn call<T, E: AwsFailure, F>(
        &self,
        action: &'static str,
        send: impl Fn() -> F,
    ) -> Outcome<T>
    where
        F: Future<Output = Result<T, E>>,
    {
        self.call_through_lag(action, |_| false, send).await
    }

    /// For a write to an object that may be so new that AWS does not find it yet.
    pub async fn change<T, E: AwsFailure, F>(
        &self,
        action: &'static str,
        send: impl Fn() -> F,
    ) -> Outcome<T>
    where
        F: Future<Output = Result<T, E>>,
    {
        self.call_through_lag(action, CloudError::is_missing, send)
            .await
    }

    /// For a call that would do harm if it took effect twice. Only throttling is retried.
    pub async fn call_once<T, E: AwsFailure, F>(
        &self,
        action: &'static str,
        send: impl Fn() -> F,
    ) -> Outcome<T>
    where
        F: Future<Output = Result<T, E>>,
    {
        self.retrying(action, 0, |_| false, send).await
    }

    /// Also retries the refusals that `may_be_lag` picks: those that AWS gives until an earlier
    /// write has spread, in the same words as for a real mistake.
    pub async fn call_through_lag<T, E: AwsFailure, F>(
        &self,
        action: &'static str,
        may_be_lag: impl Fn(&CloudError) -> bool,
        send: impl Fn() -> F,
    ) -> Outcome<T>
    where
        F: Future<Output = Result<T, E>>,
    {
        self.retrying(action, OUTAGE_RETRIES, may_be_lag, send)
            .await
    }

    async fn retrying<T, E: AwsFailure, F>(
        &self,
        action: &'static str,
        outage_retries: usize,
        may_be_lag: impl Fn(&CloudError) -> bool,
        send: impl Fn() -> F,
    ) -> Outcome<T>
    where
        F: Future<Output = Result<T, E>>,
    {
        let mut pauses = self.pauses();
        let mut longer = self.pauses_within(self.connection.retry_for * PRINCIPAL_PATIENCE);
        let mut outages = 0;
        loop {
            self.turn(action).await;
            // The SDK's futures are large enough to overflow a stack when nested.
            let outcome = self
                .fenced(action, Box::pin(send()))
                .await?
                .map_err(|error| error.sorted(action));
            self.count(action, outcome.as_ref().err());
            let error = match outcome {
                Ok(answer) => return Ok(answer),
                Err(error) => error,
            };
            outages += usize::from(error.fault == Fault::Outage);
            let again = match error.fault {
                Fault::Outage => outages <= outage_retries,
                Fault::Busy => true,
                _ => may_be_lag(&error),
            };
            let pause = if error.is_unknown_principal() && !error.is_vague() {
                longer.next()
            } else {
                pauses.next()
            };
            match pause.filter(|_| again) {
                Some(pause) => tokio::time::sleep(pause).await,
                None => return Err(error),
            }
        }
    }

    /// Replaces a policy, of an object that may itself be new.
    pub async fn put_policy<T, E: AwsFailure, F>(
        &self,
        action: &'static str,
        name_check: NameCheck,
        send: impl Fn() -> F,
    ) -> Outcome<()>
    where
        F: Future<Output = Result<T, E>>,
    {
        let may_be_lag = |error: &CloudError| error.may_be_new(name_check);
        self.call_through_lag(action, may_be_lag, send)
            .await
            .map(drop)
    }

    /// All pages of a list. `split` gives a page's items and the marker of the next.
    pub async fn pages<P, I, E: AwsFailure, F>(
        &self,
        action: &'static str,
        send: impl Fn(Option<String>) -> F,
        split: impl Fn(P) -> (Vec<I>, Option<String>),
    ) -> Outcome<Vec<I>>
    where
        F: Future<Output = Result<P, E>>,
    {
        let (mut all, mut marker) = (Vec::new(), None);
        loop {
            let (items, next) = split(self.call(action, || send(marker.clone())).await?);
            all.extend(items);
            if next.is_none() || next == marker {
                return Ok(all);
            }
            marker = next;
        }
    }

    async fn fenced<T>(&self, action: &'static str, call: impl Future<Output = T>) -> Outcome<T> {
        let Some(fence) = &self.fence else {
            return Ok(call.await);
        };
        fence
            .within(call)
            .await
            .ok_or_else(|| CloudError::new(Fault::ClaimLost, action, "", ""))
    }

    fn count(&self, action: &'static str, error: Option<&CloudError>) {
        let outcome = match error.map(|error| error.fault) {
            None | Some(Fault::Missing) => "ok",
            Some(Fault::Busy) => "throttled",
            Some(Fault::Outage) => {
                self.unanswered.fetch_add(1, Ordering::Relaxed);
                "failed"
            }
            Some(_) => "refused",
        };
        self.calls.fetch_add(1, Ordering::Relaxed);
        let account = self.connection.account.clone();
        metrics::counter!("ensured_aws_calls_total", "account" => account, "action" => action, "outcome" => outcome).increment(1);
    }
}
