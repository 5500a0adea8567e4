//! Several decisions on one object, each resting on those before it, as one write.

use std::collections::BTreeMap;

use super::ensure::Decision;
use super::watch;
use super::writes;
use crate::Time;
use crate::model::account::Account;
use crate::model::address::Key;
use crate::model::change::Change;
use crate::model::kind::Kind;
use crate::model::schema::Schema;
use crate::records::intent::{Intent, Stage};
use crate::records::record::{Record, Snapshot};
use crate::records::request::Job;
use crate::records::standing::Standing;

pub struct Batch {
    /// As committed, and just observed.
    pub before: Record,
    /// As all decisions so far would leave it.
    pub record: Record,
    changes: BTreeMap<Key, Change>,
}

impl Job {
    /// Whether it is worth waiting for others who write the same document.
    pub fn declares_entries(&self) -> bool {
        let mut opinions = self
            .request
            .declaration
            .iter()
            .flat_map(|own| own.spec.iter());
        opinions.any(|(key, _)| {
            self.kind
                .schema()
                .has(key, |field| field.document.is_some())
        })
    }
}

impl Batch {
    pub fn may_start(record: Option<&Record>) -> bool {
        record.is_some_and(|record| record.status().is_usable() && record.intent.is_none())
    }

    pub fn on(schema: &Schema, record: Record) -> Option<Self> {
        let is_known = Standing::of(schema, Some(&record), record.object()?) == Standing::Known;
        (is_known && Self::may_start(Some(&record))).then(|| Self {
            before: record.clone(),
            record,
            changes: BTreeMap::new(),
        })
    }

    /// What changes whose the object is, or could end it, goes alone.
    pub fn may_hold(decision: &Decision) -> bool {
        !decision.takes_over && !decision.drops_parts
    }

    pub fn add(&mut self, job: &Job, snapshot: &Snapshot, decision: &Decision) {
        self.record = decision.committed(job, snapshot, self.record.id);
        watch::set_values(&mut self.record, decision.result.clone());
        for change in &decision.changes {
            let key = job.kind.schema().key(&change.field);
            self.changes.entry(key).or_insert_with(|| change.clone()).to = change.to.clone();
        }
    }

    pub fn changes(&self, kind: &dyn Kind, account: &Account) -> Vec<Change> {
        let mut changes: Vec<Change> = self.changes.values().cloned().collect();
        if let Some(object) = self.before.object() {
            writes::order(kind, account, &object.values, &mut changes);
        }
        changes
    }

    /// Nobody finishes it if it is cut short: its callers send their requests again, and the rest is undone.
    pub fn intended(&self, changes: &[Change], now: Time) -> Record {
        let intent = Intent {
            stage: Stage::Abandoned,
            sent: None,
            since: now,
            changes: changes.to_vec(),
            is_first: false,
        };
        Record {
            intent: Some(intent),
            written_at: Some(now),
            ..self.before.clone()
        }
    }
}
