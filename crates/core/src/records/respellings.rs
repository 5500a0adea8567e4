//! Values that AWS has taken, and shows in a form that the registry cannot tell to mean the same.
//!
//! Writing such a value again would change nothing, at every apply. Only a read that follows the write
//! at once raises the suspicion, so that a later edit by hand stays drift.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::ledger::Ledger;
use crate::Time;
use crate::model::address::{Address, Key};
use crate::model::change::Change;
use crate::model::schema::{Fingerprint, Schema};
use crate::model::values::Values;

/// So that the reconciler takes a look after the lag.
const WATCH_LONGER: Duration = Duration::from_secs(60);

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Respellings(BTreeMap<Key, Respelling>);

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Respelling {
    address: Address,
    sent: Fingerprint,
    shown: Fingerprint,
    /// Until then the read may only have lagged. `None` once a later one has shown the same.
    doubted_until: Option<Time>,
}

impl Respellings {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// `difference` leads from what AWS shows to what it was sent `at`.
    pub fn suspect(&mut self, schema: &Schema, difference: &Change, at: Time) {
        let Change { field, from, to } = difference;
        let respelling = Respelling {
            address: field.clone(),
            sent: schema.fingerprint(field, to),
            shown: schema.fingerprint(field, from),
            doubted_until: Some(at + schema.lag),
        };
        self.0.insert(schema.key(field), respelling);
    }

    /// Whether `change` would only send again what AWS has turned into that.
    pub fn explain(&self, schema: &Schema, Change { field, from, to }: &Change) -> bool {
        self.0.get(&schema.key(field)).is_some_and(|it| {
            (it.shown, it.sent)
                == (
                    schema.fingerprint(field, from),
                    schema.fingerprint(field, to),
                )
        })
    }

    /// Takes in a read that began `at`, before the journal corrects it.
    pub fn see(&mut self, schema: &Schema, read: &Values, at: Time) {
        self.0.retain(|key, it| {
            it.doubted_until.take_if(|until| *until <= at);
            it.shown == schema.fingerprint(key, read.get(key))
        });
    }

    /// Forgets those whose value is no longer in force.
    pub fn tidy(&mut self, schema: &Schema, ledger: &Ledger) {
        self.0.retain(|key, it| {
            (ledger.winner(key)).is_some_and(|winner| winner.opinion.fingerprint(schema) == it.sent)
        });
    }

    /// Those that have outlasted the lag.
    pub fn certain(&self) -> impl Iterator<Item = &Address> {
        let certain = self.0.values().filter(|it| it.doubted_until.is_none());
        certain.map(|it| &it.address)
    }

    pub fn watch_until(&self) -> Option<Time> {
        let latest = self.0.values().filter_map(|it| it.doubted_until).max();
        latest.map(|until| until + WATCH_LONGER)
    }
}
