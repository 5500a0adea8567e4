//! Waiting for a resource's claim. Requests for entries of one document queue where the next
//! holder finds them, so that one write serves them all.

use std::pin::pin;
use std::sync::{Arc, Mutex};

use ensured_core::base::error::Result;
use ensured_core::procedures;
use ensured_core::procedures::Answered;
use ensured_core::records::request::Job;
use tokio::sync::oneshot;

use super::Service;
use super::host::{Claimed, Host};
use crate::store::Claim;

/// Keeps one transaction short.
const MOST_TOGETHER: usize = 50;

pub(super) type Queue = Mutex<Vec<Waiter>>;

pub(super) struct Waiter {
    job: Job,
    /// Dropped if the request must be ensured alone.
    answer: oneshot::Sender<Answered>,
}

pub(super) enum Turn {
    /// Another request's write has served it.
    Served(Box<Answered>),
    Own(Claim, Option<Place>),
}

/// A request's place in the queue.
pub(super) struct Place {
    queue: Arc<Queue>,
    answer: oneshot::Receiver<Answered>,
}

impl Service {
    /// Until it has the claim, the request ends if its caller hangs up.
    pub(super) async fn turn(&self, job: &Job) -> Result<Turn> {
        let key = &job.request.identity.key;
        let mut claiming = pin!(self.claim(key));
        if !job.declares_entries() {
            return Ok(Turn::Own(claiming.await?, None));
        }
        let (queue, (sender, mut answer)) = (self.together.get(key), oneshot::channel());
        queue.lock().expect("no holder panics").push(Waiter {
            job: job.clone(),
            answer: sender,
        });
        tokio::select! {
            // A holder answers before it gives the claim back.
            biased;
            answered = &mut answer => match answered {
                Ok(answered) => Ok(Turn::Served(answered.into())),
                Err(_) => Ok(Turn::Own(claiming.await?, None)),
            },
            claim = &mut claiming => Ok(Turn::Own(claim?, Some(Place { queue, answer }))),
        }
    }
}

impl Place {
    /// Serves the queue, and gives the holder's own answer unless that request must go alone.
    pub async fn serve_all(mut self, host: &Host<'_, Claimed>) -> Option<Answered> {
        let (jobs, senders): (Vec<Job>, Vec<_>) = {
            let mut queue = self.queue.lock().expect("no holder panics");
            queue.retain(|waiter| !waiter.answer.is_closed());
            let taken = queue.len().min(MOST_TOGETHER);
            queue
                .drain(..taken)
                .map(|waiter| (waiter.job, waiter.answer))
                .unzip()
        };
        if jobs.len() > 1 {
            let answers = Box::pin(procedures::ensure_together(host, &jobs)).await;
            let answers = answers.inspect_err(
                |error| tracing::info!(%error, "requests that failed together go alone"),
            );
            for (sender, answered) in senders.into_iter().zip(answers.unwrap_or_default()) {
                if let Some(answered) = answered {
                    // Its caller may have hung up.
                    let _ = sender.send(answered);
                }
            }
        }
        self.answer.try_recv().ok()
    }
}
