//! What one webhook hears of.

use super::{Lasting, Notice, topics};
use crate::base::error::{Error, Result};
use crate::base::glob::{glob_matches, globs_meet};
use crate::base::words;
use crate::model::identity;
use crate::records::access::Grant;
use crate::records::ownership::Ownership;
use crate::records::record::{Phase, Record};

#[derive(Clone, Debug)]
pub struct Audience {
    /// Globs. With none, it hears of everything.
    pub consumers: Vec<String>,
    topics: Vec<String>,
}

impl Audience {
    /// Each of `events` is a topic, a glob of topics, or their first word. With none, it is all.
    pub fn read(consumers: &[String], events: &[String]) -> Result<Self> {
        let (all, mut chosen) = (topics(), Vec::new());
        for typed in events.iter().map(|it| it.trim().to_lowercase()) {
            let is_meant = |topic: &&String| {
                glob_matches(&typed, topic, false) || topic.split('.').next() == Some(&typed)
            };
            let before = chosen.len();
            chosen.extend(all.iter().filter(is_meant).cloned());
            if chosen.len() == before {
                let known = ["approval", "finding", "change"]
                    .into_iter()
                    .chain(all.iter().map(String::as_str));
                return Err(Error::invalid(
                    "events",
                    words::unknown("event", &typed, known),
                ));
            }
        }
        let mut consumers = identity::read_globs("consumers", consumers)?;
        if consumers.iter().any(|it| it == "*") {
            consumers.clear();
        }
        Ok(Self {
            consumers,
            topics: if events.is_empty() { all } else { chosen },
        })
    }

    pub fn takes(&self, notice: &Notice) -> bool {
        self.topics.contains(&notice.topic)
    }

    pub fn covers(&self, consumer: &str) -> bool {
        self.consumers.is_empty()
            || self
                .consumers
                .iter()
                .any(|glob| glob_matches(glob, consumer, false))
    }

    fn stands_for_one_of(&self, ownership: &Ownership) -> bool {
        let owns = |glob: &String| ownership.owners.iter().any(|owner| globs_meet(glob, owner));
        self.consumers.iter().any(owns)
    }

    /// Whether it stands for whoever has asked, or for one who may answer.
    pub fn has_part_in(&self, request: &Notice, deciders: &Ownership) -> bool {
        request.consumer.as_ref().is_some_and(|it| self.covers(it))
            || self.stands_for_one_of(deciders)
    }

    /// Whether it has a stake that no dependency shows: a first request that is under way, or owning what is deleted.
    pub fn has_stake_in(&self, record: &Record) -> bool {
        let mut under_way = record.proposal.iter().flat_map(|it| &it.requests);
        under_way.any(|it| self.covers(it.request.dependent.consumer.as_str()))
            || (record.phase == Phase::Deleted && self.stands_for_one_of(&record.ownership))
    }

    /// Whether it stands for the consumer that has forgotten a resource, or for an owner of an unused one.
    pub fn can_end(&self, lasting: &Lasting) -> bool {
        match &lasting.consumer {
            Some(consumer) => self.covers(consumer),
            None => self.stands_for_one_of(&lasting.record.ownership),
        }
    }

    /// Like a token, it does not learn the names of other teams' consumers from what they change.
    pub fn view(&self, notice: &Notice) -> Notice {
        let mut seen = notice.clone();
        if notice.approval_id.is_none() && seen.consumer.take_if(|it| !self.covers(it)).is_some() {
            seen.summary = format!(
                "another team's consumer changed {} {}",
                notice.kind, notice.name
            );
            seen.actor = None;
        }
        seen
    }

    /// Whether a token is told that its deliveries fail.
    pub fn concerns(&self, grant: &Grant) -> bool {
        grant.covers_all_consumers()
            || self
                .consumers
                .iter()
                .any(|glob| grant.meets_consumers(glob))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn audience(consumers: &[&str], events: &[&str]) -> Result<Audience> {
        let texts = |all: &[&str]| Vec::from_iter(all.iter().map(|it| it.to_string()));
        Audience::read(&texts(consumers), &texts(events))
    }

    #[test]
    fn events_are_topics_globs_or_first_words_and_a_slip_is_refused() {
        let chosen = audience(&[], &[" Approval", "finding.d*", "change.revoke"]).unwrap();
        assert_eq!(
            chosen.topics.join(" "),
            "approval.requested approval.approved approval.denied finding.disabled finding.drift change.revoke"
        );
        assert!(
            audience(&[], &["aproval"])
                .unwrap_err()
                .detail
                .contains("did you mean `approval`?")
        );
    }

    #[test]
    fn a_change_names_its_consumer_only_to_that_consumers_own_webhook() {
        let notice = Notice {
            summary: "ads updated".into(),
            consumer: Some("ads".into()),
            actor: Some("ads-ci".into()),
            ..Notice::default()
        };
        assert_eq!(audience(&["a*"], &[]).unwrap().view(&notice), notice);
        assert!(
            !format!("{:?}", audience(&["payments"], &[]).unwrap().view(&notice)).contains("ads")
        );
    }
}
