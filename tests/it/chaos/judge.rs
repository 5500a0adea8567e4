//! Holds what AWS has against what was acknowledged, after every write and every answer.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use super::*;

pub const MENDED_WITHIN: Duration = Duration::from_secs(60);
/// A claim lasts 4 seconds and is renewed every second, so a shorter stop loses none.
const LOSES_CLAIMS: Duration = Duration::from_secs(3);
/// For a call that was ready to be sent when its replica was stopped.
const SENT_WITHIN: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Judge {
    documents: [Watched; Document::KINDS.len()],
    /// The last one of each replica, by its access key.
    stops: BTreeMap<String, Stop>,
    counts: BTreeMap<&'static str, usize>,
    longest_mending: Option<Duration>,
    broken: Vec<String>,
}

#[derive(Default)]
struct Watched {
    marks: Vec<String>,
    entries: BTreeMap<String, Entry>,
    /// When each replica last wrote it.
    written: BTreeMap<String, Instant>,
    last_late_write: Option<Instant>,
    is_wrong: bool,
}

/// `None` stands for no entry.
struct Entry {
    wanted: Option<String>,
    /// What was last acknowledged, and all that has been asked for since.
    allowed: BTreeSet<Option<String>>,
}

struct Stop {
    from: Instant,
    until: Option<Instant>,
}

impl Watched {
    fn wanted(&self) -> Vec<String> {
        let mut marks = Vec::from_iter(self.entries.values().filter_map(|it| it.wanted.clone()));
        marks.sort();
        marks
    }

    fn wrongs(&self) -> Vec<String> {
        let wrong = |(consumer, entry): (&String, &Entry)| {
            let is_its = |mark: &&String| mark.split('x').next() == Some(consumer);
            let mut held = Vec::from_iter(self.marks.iter().filter(is_its).cloned().map(Some));
            if held.is_empty() {
                held.push(None);
            }
            // A record's values have no keys, so both may stand while an edit is under way.
            let is_right = held.iter().all(|mark| entry.allowed.contains(mark))
                && held.len() <= entry.allowed.len();
            (!is_right).then(|| format!("{consumer} has {held:?}, not {:?}", entry.allowed))
        };
        self.entries.iter().filter_map(wrong).collect()
    }
}

impl Judge {
    pub fn count(&mut self, what: &'static str) {
        self.add(what, 1);
    }

    pub fn add(&mut self, what: &'static str, count: usize) {
        *self.counts.entry(what).or_default() += count;
    }

    pub fn asked(&mut self, document: usize, consumer: &str, mark: &Option<String>) {
        let entries = &mut self.documents[document].entries;
        let entry = entries.entry(consumer.to_owned()).or_insert(Entry {
            wanted: None,
            allowed: [None].into(),
        });
        entry.wanted.clone_from(mark);
        entry.allowed.insert(mark.clone());
    }

    pub fn acknowledged(&mut self, document: usize, consumer: &str) {
        let entry = self.documents[document].entries.get_mut(consumer).unwrap();
        entry.allowed = [entry.wanted.clone()].into();
        self.check(document, &format!("the answer to {consumer}"));
    }

    pub fn stopped(&mut self, replica: String) {
        self.count("stops");
        let from = Instant::now();
        self.stops.insert(replica, Stop { from, until: None });
    }

    pub fn continued(&mut self, replica: &str) {
        self.stops.get_mut(replica).unwrap().until = Some(Instant::now());
    }

    /// Whether this is a replica's first write of the document, straight after a stop in which
    /// another took the document over. No check of a claim can hold such a call back.
    fn was_frozen_on_its_way(&self, document: usize, replica: &str) -> bool {
        let Some(&Stop {
            from,
            until: Some(until),
        }) = self.stops.get(replica)
        else {
            return false;
        };
        let written = &self.documents[document].written;
        until - from >= LOSES_CLAIMS
            && until.elapsed() < SENT_WITHIN
            && written.get(replica).is_none_or(|at| *at < until)
            && written.iter().any(|(by, at)| by != replica && *at > from)
    }

    pub fn landed(&mut self, document: usize, landing: &Landing, marks: Vec<String>) {
        let replica = landing.call.signer();
        self.count("writes");
        self.documents[document].marks = marks;
        // A stopped replica's write that does no harm is taken for a new one, and excuses nothing.
        let late = if landing.is_late {
            Some("late writes")
        } else {
            let is_harmful = !self.documents[document].wrongs().is_empty();
            (is_harmful && self.was_frozen_on_its_way(document, replica))
                .then_some("late writes by a stopped replica")
        };
        let watched = &mut self.documents[document];
        watched.written.insert(replica.to_owned(), Instant::now());
        if let Some(late) = late {
            watched.last_late_write = Some(Instant::now());
            self.count(late);
        }
        self.check(document, &format!("a write by {replica}"));
    }

    fn check(&mut self, document: usize, occasion: &str) {
        let watched = &mut self.documents[document];
        let (wrongs, kind) = (watched.wrongs(), Document::KINDS[document]);
        let was_wrong = std::mem::replace(&mut watched.is_wrong, !wrongs.is_empty());
        let since_late = watched.last_late_write.map(|at| at.elapsed());
        if !watched.is_wrong {
            let mending = since_late.filter(|_| was_wrong);
            self.longest_mending = self.longest_mending.max(mending);
        } else if since_late.is_none_or(|since| since > MENDED_WITHIN) {
            self.broken
                .push(format!("{kind}, after {occasion}: {}", wrongs.join("; ")));
        }
    }

    pub fn is_all_right(&self) -> bool {
        self.documents.iter().all(|it| it.marks == it.wanted())
    }

    pub fn see_the_end(&mut self, document: usize, marks: Vec<String>) {
        let wanted = self.documents[document].wanted();
        if marks != wanted {
            let kind = Document::KINDS[document];
            self.broken
                .push(format!("{kind}, at the end: {marks:?}, not {wanted:?}"));
        }
    }

    pub fn has_seen_a_mending(&self) -> bool {
        self.longest_mending.is_some()
    }

    pub fn assert_nothing_broke(&self) {
        let first = &self.broken[..self.broken.len().min(10)];
        let count = self.broken.len();
        assert!(count == 0, "{count} breaks:\n{}", first.join("\n"));
        let took = self.longest_mending.unwrap_or_default();
        assert!(took <= MENDED_WITHIN, "a mending took {took:?}");
    }
}

impl fmt::Display for Judge {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for (what, count) in &self.counts {
            writeln!(out, "{count:>8}  {what}")?;
        }
        match self.longest_mending {
            Some(took) => writeln!(
                out,
                "{took:>8.1?}  at most from a late write to its mending"
            ),
            None => Ok(()),
        }
    }
}

#[test]
fn the_judge_excuses_a_lost_entry_only_after_a_late_write() {
    let breaks = |is_late: bool, stopped_for: Option<Duration>| {
        let write = |replica: &str, is_late| {
            let headers = proxy::Call::signature(replica, "iam");
            let call = proxy::Call::read(Default::default(), "/".into(), headers, String::new());
            Landing { call, is_late }
        };
        let mut judge = Judge::default();
        if let Some(span) = stopped_for {
            judge.stopped("slow".into());
            judge.stops.get_mut("slow").unwrap().from -= span;
        }
        judge.asked(0, "c0", &Some("c0x1".into()));
        judge.landed(0, &write("quick", false), vec!["c0x1".into()]);
        judge.acknowledged(0, "c0");
        if stopped_for.is_some() {
            judge.continued("slow");
        }
        judge.landed(0, &write("slow", is_late), Vec::new());
        judge.broken.len()
    };

    assert_eq!(breaks(false, None), 1);
    assert_eq!(breaks(false, Some(Duration::ZERO)), 1);
    assert_eq!(breaks(false, Some(LOSES_CLAIMS)), 0);
    assert_eq!(breaks(true, None), 0);
}
