//! AWS out of step: reads that show the past, and writes that land after their caller has given up.
//!
//! moto has no past. So before each write, the proxy repeats the reads that it has seen, and keeps
//! their answers. Calls by hand do not count as writes.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use futures_util::future::BoxFuture;
use tokio::task::JoinHandle;

use super::Proxy;
use super::proxy::{Answer, Call};

/// It reaches back no further than [`Proxy::keep_history`].
#[derive(Clone, Copy)]
pub enum Lag {
    Time(Duration),
    /// Only those to the read's own service count.
    Writes(usize),
}

pub struct Landing {
    pub call: Call,
    /// The proxy has held it back.
    pub is_late: bool,
}

type Watcher = Box<dyn Fn(Landing) -> BoxFuture<'static, ()> + Send + Sync>;

#[derive(Default)]
pub struct History {
    actions: OnceLock<Vec<&'static str>>,
    /// By what they ask.
    reads: Mutex<BTreeMap<String, Call>>,
    /// By service. Its lock lets one write through at a time.
    pasts: Mutex<BTreeMap<String, Arc<tokio::sync::Mutex<Vec<Moment>>>>>,
    watcher: OnceLock<Watcher>,
    held: Mutex<Vec<Call>>,
    delayed: Mutex<Vec<JoinHandle<Answer>>>,
}

/// How a service stood until a write.
struct Moment {
    until: Instant,
    answers: BTreeMap<String, Answer>,
}

fn question(call: &Call) -> String {
    format!("{} {} {}", call.action, call.uri, call.body)
}

impl History {
    pub(super) fn learn(&self, call: &Call) {
        if !call.is_write() {
            let mut reads = self.reads.lock().unwrap();
            reads.insert(question(call), call.clone());
        }
    }

    fn past_of(&self, call: &Call) -> Arc<tokio::sync::Mutex<Vec<Moment>>> {
        let mut pasts = self.pasts.lock().unwrap();
        pasts.entry(call.service.clone()).or_default().clone()
    }

    fn reads_to_repeat(&self, service: &str) -> Vec<Call> {
        let actions = self.actions.get().map_or(&[][..], Vec::as_slice);
        let is_kept = |read: &&Call| read.service == service && actions.contains(&&*read.action);
        let reads = self.reads.lock().unwrap();
        reads.values().filter(is_kept).cloned().collect()
    }
}

impl Proxy {
    /// From now on, reads with these actions can lag behind a write, if they were made once before it.
    pub fn keep_history(&self, actions: &[&'static str]) {
        self.history.actions.set(actions.to_vec()).unwrap();
    }

    /// All reads with these actions show AWS as it is now, until [`Proxy::heal`].
    pub fn freeze_reads(&self, actions: &[&'static str]) {
        self.keep_history(actions);
        for action in actions {
            self.always(action, super::Effect::Lag(Lag::Time(super::HOUR)));
        }
    }

    /// `watcher` runs after each write that reaches moto, before its answer and its service's next write.
    pub fn watch_writes(
        &self,
        watcher: impl Fn(Landing) -> BoxFuture<'static, ()> + Send + Sync + 'static,
    ) {
        assert!(self.history.watcher.set(Box::new(watcher)).is_ok());
    }

    /// Waits for the delayed writes, and then passes on those that are held, oldest first.
    pub async fn land_late_writes(&self) {
        let delayed = std::mem::take(&mut *self.history.delayed.lock().unwrap());
        for write in delayed {
            write.await.unwrap();
        }
        let held = std::mem::take(&mut *self.history.held.lock().unwrap());
        for call in held {
            self.clone().land(call, true).await;
        }
    }

    pub(super) fn put_off(&self, call: &Call, delay: Option<Duration>) -> Answer {
        let (proxy, late) = (self.clone(), call.clone());
        match delay {
            None => self.history.held.lock().unwrap().push(late),
            Some(delay) => {
                let landing = tokio::spawn(async move {
                    tokio::time::sleep(delay).await;
                    proxy.land(late, true).await
                });
                self.history.delayed.lock().unwrap().push(landing);
            }
        }
        call.failure(500, "ServiceFailure", "Internal error")
    }

    pub(super) async fn pass_on(&self, call: &Call) -> Answer {
        let history = &self.history;
        let is_followed = history.actions.get().is_some() || history.watcher.get().is_some();
        if !call.is_write() || !is_followed {
            return self.as_aws(call).await;
        }
        // A task of its own, so that the write of a caller who is killed does not go unseen.
        let landing = tokio::spawn(self.clone().land(call.clone(), false));
        landing.await.unwrap()
    }

    pub(super) async fn as_it_stood(&self, call: &Call, lag: Lag) -> Answer {
        let actions = self.history.actions.get();
        assert!(
            actions.is_some_and(|actions| actions.contains(&&*call.action)),
            "no history is kept of {}",
            call.action
        );
        let past = self.history.past_of(call);
        let past = past.lock().await;
        let first = match lag {
            Lag::Time(span) => past.partition_point(|moment| moment.until.elapsed() > span),
            Lag::Writes(count) => past.len().saturating_sub(count),
        };
        let asked = question(call);
        match past[first..].iter().find_map(|it| it.answers.get(&asked)) {
            Some(answer) => answer.clone(),
            None => self.as_aws(call).await,
        }
    }

    async fn land(self, call: Call, is_late: bool) -> Answer {
        let past = self.history.past_of(&call);
        let mut past = past.lock().await;
        let mut answers = BTreeMap::new();
        for read in self.history.reads_to_repeat(&call.service) {
            answers.insert(question(&read), self.as_aws(&read).await);
        }
        let answer = self.as_aws(&call).await;
        past.push(Moment {
            until: Instant::now(),
            answers,
        });
        if let Some(watcher) = self.history.watcher.get() {
            watcher(Landing { call, is_late }).await;
        }
        answer
    }
}
