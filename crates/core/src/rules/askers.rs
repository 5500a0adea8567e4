//! Which replica gets a resource's claim next.
//!
//! Replicas tell each other by messages. Those only say when to try: the claim's row decides, and a
//! waiter that hears nothing still looks for itself.

use std::fmt;
use std::time::{Duration, Instant};

use uuid::Uuid;

/// A replica that has waited this long goes before the holder's own queue. Passing the claim on
/// after every request would cost a busy resource much of its rate.
const GOES_FIRST_AFTER: Duration = Duration::from_millis(250);
/// A waiter asks again at each look, so one that is silent for this long has gone.
const GONE_AFTER: Duration = Duration::from_millis(750);

#[derive(Clone, Copy, Debug, PartialEq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Verb {
    Ask,
    Took,
    /// For the replica that is named, or for any if that is nil.
    Free,
}

#[derive(Debug, PartialEq)]
pub struct Message<'a> {
    pub verb: Verb,
    pub replica: Uuid,
    pub key: &'a str,
}

impl<'a> Message<'a> {
    pub fn read(text: &'a str) -> Option<Self> {
        let mut words = text.splitn(3, ' ');
        Some(Self {
            verb: words.next()?.parse().ok()?,
            replica: words.next()?.parse().ok()?,
            key: words.next()?,
        })
    }
}

impl fmt::Display for Message<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} {} {}", self.verb, self.replica, self.key)
    }
}

#[derive(Debug, PartialEq)]
pub enum Freed {
    ForThisReplica,
    ForAnother,
}

/// The other replicas that wait for one claim.
#[derive(Default)]
pub struct Askers {
    /// The first to ask comes first.
    all: Vec<Asker>,
    is_passed_on: bool,
}

struct Asker {
    replica: Uuid,
    since: Instant,
    heard: Instant,
}

impl Askers {
    /// `own` is this replica, which hears its own messages too.
    pub fn hear(&mut self, own: Uuid, message: &Message, now: Instant) -> Option<Freed> {
        let replica = message.replica;
        self.all.retain(|other| now - other.heard < GONE_AFTER);
        let known = self.all.iter_mut().find(|other| other.replica == replica);
        match (message.verb, known) {
            (Verb::Ask, _) if replica == own => {}
            (Verb::Ask, Some(known)) => known.heard = now,
            (Verb::Ask, None) => self.all.push(Asker {
                replica,
                since: now,
                heard: now,
            }),
            (Verb::Took | Verb::Free, _) => self.all.retain(|other| other.replica != replica),
        }
        (message.verb == Verb::Free).then_some(match replica == own || replica.is_nil() {
            true => Freed::ForThisReplica,
            false => Freed::ForAnother,
        })
    }

    /// Decides who follows a holder, and gives the message for the others unless it is this replica.
    /// With `is_busy`, requests wait here too.
    pub fn pass_on<'a>(
        &mut self,
        key: &'a str,
        is_busy: bool,
        now: Instant,
    ) -> Option<Message<'a>> {
        let first = self.all.iter().find(|other| now - other.heard < GONE_AFTER);
        if is_busy {
            first.filter(|first| now - first.since >= GOES_FIRST_AFTER)?;
            self.is_passed_on = true;
        }
        Some(Message {
            verb: Verb::Free,
            replica: first.map_or(Uuid::nil(), |first| first.replica),
            key,
        })
    }

    /// Whether the last holder has promised the claim to another replica. It says so once.
    pub fn must_stand_back(&mut self) -> bool {
        std::mem::take(&mut self.is_passed_on)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const KEY: &str = "a key";
    const BUSY: Uuid = Uuid::from_u128(1);
    const EARLY: Uuid = Uuid::from_u128(2);
    const LATE: Uuid = Uuid::from_u128(3);

    fn from(replica: Uuid, verb: Verb) -> Message<'static> {
        Message {
            verb,
            replica,
            key: KEY,
        }
    }

    fn is_woken(replica: Uuid, message: &Message) -> bool {
        let text = message.to_string();
        let heard = Askers::default().hear(replica, &Message::read(&text).unwrap(), Instant::now());
        heard == Some(Freed::ForThisReplica)
    }

    #[test]
    fn a_busy_replica_passes_the_claim_to_the_one_that_has_waited_longest() {
        let (mut askers, start) = (Askers::default(), Instant::now());
        for asker in [BUSY, EARLY, LATE, EARLY] {
            assert_eq!(askers.hear(BUSY, &from(asker, Verb::Ask), start), None);
        }
        assert_eq!(askers.pass_on(KEY, true, start), None);
        assert!(!askers.must_stand_back());

        let later = start + GOES_FIRST_AFTER;
        let message = askers.pass_on(KEY, true, later).unwrap();

        assert!(askers.must_stand_back() && !askers.must_stand_back());
        assert!(is_woken(EARLY, &message) && !is_woken(LATE, &message));
        assert_eq!(askers.hear(BUSY, &message, later), Some(Freed::ForAnother));
        assert!(is_woken(LATE, &askers.pass_on(KEY, true, later).unwrap()));
    }

    #[test]
    fn a_replica_that_has_stopped_asking_is_not_waited_for() {
        let (mut askers, start) = (Askers::default(), Instant::now());
        askers.hear(BUSY, &from(EARLY, Verb::Ask), start);

        assert_eq!(askers.pass_on(KEY, true, start + GONE_AFTER), None);
        askers.hear(BUSY, &from(EARLY, Verb::Took), start);
        assert_eq!(askers.pass_on(KEY, true, start + GOES_FIRST_AFTER), None);
    }

    #[test]
    fn an_idle_replica_wakes_even_a_waiter_that_it_has_not_heard() {
        let message = Askers::default().pass_on(KEY, false, Instant::now());

        assert!(is_woken(LATE, &message.unwrap()));
    }
}
