//! A consumer joins, edits and releases one entry, and repeats each request until it is acknowledged.

use super::*;

/// Only keeps a broken test from hanging.
const GIVE_UP_AFTER: Duration = Duration::from_secs(120);

pub struct Consumer<'a> {
    round: &'a Round,
    name: String,
    document: usize,
    editions: usize,
    has_joined: bool,
    choices: StdRng,
    /// Apart from `choices`, which must not depend on how often a request was repeated.
    routing: StdRng,
}

impl<'a> Consumer<'a> {
    pub fn new(round: &'a Round, number: usize) -> Self {
        Self {
            round,
            name: format!("c{number}"),
            document: number % round.documents.len(),
            editions: 0,
            has_joined: false,
            choices: round.dice(100 + number),
            routing: round.dice(200 + number),
        }
    }

    pub async fn keep_changing(&mut self) {
        while self.round.goes_on() {
            if self.has_joined && self.choices.random_bool(0.4) {
                self.change("releases", None).await;
            } else {
                self.declare().await;
            }
            pause(&mut self.choices, 0..400).await;
        }
    }

    /// Now and then it goes back to the edition before, which a lagging read may still show.
    pub async fn declare(&mut self) {
        let goes_back = self.editions > 1 && self.choices.random_bool(0.25);
        self.editions = if goes_back {
            self.editions - 1
        } else {
            self.editions + 1
        };
        let mark = format!("{}x{}", self.name, self.editions);
        let operation = if self.has_joined { "edits" } else { "joins" };
        self.change(operation, Some(mark)).await;
    }

    async fn change(&mut self, operation: &'static str, mark: Option<String>) {
        let (round, started) = (self.round, Instant::now());
        let document = &round.documents[self.document];
        let request = document.entry(&self.name, mark.as_deref().unwrap_or_default());
        round.judge().asked(self.document, &self.name, &mark);
        let reply = loop {
            let api = round.any_replica(&mut self.routing);
            let reply = match mark {
                Some(_) => api.ensure(&request).await,
                None => api.release(&request).await,
            };
            if !matches!(reply.status, 0 | 503) || started.elapsed() > GIVE_UP_AFTER {
                break reply;
            }
            round.judge().count("repeated requests");
            pause(&mut self.routing, 100..400).await;
        };
        assert_eq!(reply.status, 200, "{request}: {}", reply.text);
        self.has_joined = mark.is_some();
        let is_left_behind = reply.body["warnings"].each("code").contains(&"left_behind");
        let mut judge = round.judge();
        judge.count(operation);
        // Such an entry may stay for a while, but not to the end.
        if mark.is_some() || !is_left_behind {
            judge.acknowledged(self.document, &self.name);
        }
    }
}
