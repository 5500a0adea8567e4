//! What the registry has sent to AWS lately, and what it therefore believes of a read.
//!
//! AWS lags behind its own writes, and a call that got no answer may take effect minutes later.
//! This is the one defence against both.

mod operation;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Time;
use crate::model::address::{Address, Key};
use crate::model::change::Change;
use crate::model::object::Object;
use crate::model::schema::{Compare, Field, Fingerprint, Schema};
use crate::model::values::Values;
use crate::policy::principals::shows_deleted;
use operation::Untold;
pub use operation::{Operation, Work};

/// AWS refuses a signature that is older, so no call lands later than this.
pub const MAY_LAND: Duration = Duration::from_secs(300);

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Journal {
    /// The unique id of the object that `keys` and `unanswered` speak of.
    object: String,
    keys: Arc<BTreeMap<Key, Written>>,
    unanswered: Vec<Call>,
    pub create: Option<Create>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub operation: Option<Box<Operation>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    untold: Vec<Untold>,
}

/// The last write of one key.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Written {
    address: Address,
    /// What the key goes back to, until the write is confirmed. `Null` is absent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(with = "serde_with::rust::unwrap_or_skip")]
    prior: Option<Arc<Value>>,
    sent: Arc<Value>,
    /// Without that, the key is unknown until it is written again.
    is_acknowledged: bool,
    at: Time,
    /// What a lagging read may still show, and when each was replaced.
    former: BTreeMap<Fingerprint, Time>,
    /// AWS has given up on it slowly, so it leaves others their turn before it is tried again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    rests_until: Option<Time>,
}

/// A call that may yet take effect.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Call {
    /// One of the keys that it writes.
    key: Key,
    /// Each value that it carries. It takes off all else that is written with them.
    values: BTreeMap<Key, Fingerprint>,
    at: Time,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Create {
    pub at: Time,
    /// From the spec in force to what was sent. `None` once the object has been seen.
    pub changes: Option<Vec<Change>>,
}

/// What a read of one key is, beside its last write.
#[derive(PartialEq)]
enum Verdict {
    Believed,
    /// It shows what the write has replaced.
    Stale,
    /// Someone has edited the key by hand, which ends the registry's business with that write.
    Overtaken,
}

/// Until when a read may show a call of that time for the first time.
fn last_sight(schema: &Schema, at: Time) -> Time {
    at + MAY_LAND + schema.lag
}

impl Written {
    fn of(address: &Address, sent: &Value, at: Time) -> Self {
        Self {
            address: address.clone(),
            prior: None,
            sent: sent.clone().into(),
            is_acknowledged: false,
            at,
            former: BTreeMap::new(),
            rests_until: None,
        }
    }

    /// What the key is to hold, unless a proposal says otherwise.
    fn due(&self) -> &Value {
        self.prior.as_ref().unwrap_or(&self.sent)
    }

    fn is_owed(&self) -> bool {
        !self.is_acknowledged || self.prior.is_some()
    }

    /// The former values that a read may show after `now`. Without an answer, the write may have landed only now.
    fn still_shown(&self, schema: &Schema, now: Time) -> BTreeMap<Fingerprint, Time> {
        let former = self.former.iter().map(|(value, then)| {
            let is_unsure = !self.is_acknowledged && *then >= self.at;
            (*value, if is_unsure { now } else { *then })
        });
        former
            .filter(|(_, then)| now < *then + schema.lag)
            .collect()
    }

    fn judge(&self, schema: &Schema, read: &Value, at: Time) -> Verdict {
        let shows = |value: &Value| schema.same(&self.address, read, value);
        // Half done, it may read as anything. Done, it stands until its request has ended.
        if self.is_owed() && schema.has(&self.address, Field::takes_steps) {
            return match self.is_acknowledged && !shows(&self.sent) {
                true => Verdict::Stale,
                false => Verdict::Believed,
            };
        }
        // AWS rewrites a statement whose principal is deleted, so that could be any of them.
        if shows(&self.sent) || shows_deleted(read) {
            return Verdict::Believed;
        }
        let replaced_at = self.former.get(&schema.fingerprint(&self.address, read));
        let may_lag = replaced_at.is_some_and(|then| at < *then + schema.lag);
        if self.is_acknowledged && may_lag {
            return Verdict::Stale;
        }
        // However it reads, its `Sid` shows a statement to be the one that is to come off.
        let is_stamped = schema.has(&self.address, |field| field.compare == Compare::Statements);
        let still_counts = match self.is_owed() {
            true if is_stamped && self.due().is_null() => true,
            true => {
                let was_replaced_by_it = replaced_at.is_some_and(|then| *then >= self.at);
                !self.is_acknowledged && (may_lag || was_replaced_by_it || shows(self.due()))
            }
            false => at < self.at + schema.lag,
        };
        match still_counts {
            true => Verdict::Believed,
            false => Verdict::Overtaken,
        }
    }
}

impl Call {
    fn covers(&self, schema: &Schema, key: &str) -> bool {
        schema.is_one_call(&self.key, key)
    }

    fn carries(&self, schema: &Schema, key: &Key, value: &Value) -> bool {
        let fingerprint = || schema.fingerprint(key, value);
        self.values.get(key).copied() == (!value.is_null()).then(fingerprint)
    }
}

impl Journal {
    pub fn is_empty(&self) -> bool {
        self.keys.is_empty()
            && self.unanswered.is_empty()
            && self.create.is_none()
            && self.operation.is_none()
            && self.untold.is_empty()
    }

    pub fn owes_nothing(&self) -> bool {
        !self.keys.values().any(Written::is_owed)
    }

    pub fn owes(&self, key: &Key) -> bool {
        self.keys.get(key).is_some_and(Written::is_owed)
    }

    /// Whether no write is owed, under way, or may still land.
    pub fn is_idle(&self) -> bool {
        self.unanswered.is_empty() && self.operation.is_none() && self.owes_nothing()
    }

    fn on<'a>(&'a self, object: &Object) -> impl Iterator<Item = (&'a Key, &'a Written)> + use<'a> {
        let applies = self.object == object.unique_id;
        self.keys.iter().filter(move |_| applies)
    }

    fn of(&self, object: &Object, key: &Key) -> Option<&Written> {
        self.keys
            .get(key)
            .filter(|_| self.object == object.unique_id)
    }

    fn turn_to(&mut self, object: &Object) {
        if self.object != object.unique_id {
            self.start_on(object);
        }
    }

    fn start_on(&mut self, object: &Object) {
        (self.object, self.keys) = (object.unique_id.clone(), Arc::default());
        self.unanswered.clear();
    }

    /// The keys of which a read proves nothing yet.
    pub fn keys(&self, object: &Object) -> Vec<Key> {
        self.on(object).map(|(key, _)| key.clone()).collect()
    }

    /// Whether the last write of the key got no answer.
    pub fn is_unknown(&self, object: &Object, key: &Key) -> bool {
        self.of(object, key).is_some_and(|it| !it.is_acknowledged)
    }

    /// What a key that was written lately is to hold.
    pub fn due(&self, object: &Object, key: &Key) -> Option<&Value> {
        self.of(object, key).map(Written::due)
    }

    /// The writes that settle each key that is unknown or was never confirmed.
    /// One may seem to change nothing, and must be sent all the same.
    pub fn owed(&self, object: &Object) -> Vec<Change> {
        let owed = self.on(object).filter(|(_, written)| written.is_owed());
        owed.map(|(key, written)| Change {
            field: written.address.clone(),
            from: object.values.get(key).clone(),
            to: written.due().clone(),
        })
        .collect()
    }

    /// Whether a read at `now` may lag behind a write or a create.
    pub fn is_recent(&self, schema: &Schema, now: Time) -> bool {
        let times = self.keys.values().map(|written| written.at);
        let mut times = times.chain(self.create.as_ref().map(|create| create.at));
        times.any(|at| now < at + schema.lag)
    }

    /// Until when the reconciler must watch for a call that lands late, or for an operation to end.
    pub fn watch_until(&self, schema: &Schema) -> Option<Time> {
        let latest = self.unanswered.iter().map(|call| call.at).max();
        let working = self.operation.as_ref().map(|it| it.watch_until());
        latest.map(|at| last_sight(schema, at)).max(working)
    }

    pub fn may_have_landed(&self, schema: &Schema, key: &str) -> bool {
        self.unanswered.iter().any(|call| call.covers(schema, key))
    }

    /// Notes one call, before it is sent. A value that is `in_force` already needs no confirming.
    ///
    /// A call that replaces a document also sends the drift that it found there. The values in
    /// force of those keys are old ones from then on, which a stale read must not bring back.
    pub fn send(
        &mut self,
        schema: &Schema,
        object: &Object,
        changes: &[Change],
        in_force: &Values,
        now: Time,
    ) {
        self.turn_to(object);
        let result = object.values.after(schema, changes);
        let first = schema.key(&changes[0].field);
        let is_in_call = |key: &Key| schema.is_one_call(&first, key);
        let asked: BTreeSet<Key> = changes.iter().map(|it| schema.key(&it.field)).collect();
        let drifted: Vec<Change> = in_force
            .iter()
            .filter(|(key, _)| is_in_call(key) && !asked.contains(*key))
            .filter(|(key, item)| !schema.same(key, &item.value, result.get(key)))
            .map(|(key, item)| Change {
                to: result.get(key).clone(),
                ..Change::removal(item)
            })
            .collect();
        let keys = Arc::make_mut(&mut self.keys);
        for Change { field, from, to } in changes.iter().chain(&drifted) {
            let key = schema.key(field);
            let (believed, mut written) = (object.values.get(&key), Written::of(field, to, now));
            let mut former = vec![from, believed];
            let earlier = keys.remove(&key);
            if let Some(earlier) = &earlier {
                written.former = earlier.still_shown(schema, now);
                former.push(&earlier.sent);
            }
            if schema.has(field, |field| field.is_swapped()) {
                former.push(&Value::Null);
            }
            let fingerprints = former.iter().map(|value| schema.fingerprint(field, value));
            written.former.extend(fingerprints.map(|it| (it, now)));
            let owed = earlier.as_ref().filter(|earlier| earlier.is_owed());
            let prior = owed.map_or(believed, Written::due);
            let is_in_force = in_force.has(&key) && schema.same(&key, in_force.get(&key), to);
            written.prior = (asked.contains(&key) && !is_in_force).then(|| prior.clone().into());
            keys.insert(key, written);
        }
        let carried = result.iter().filter(|(key, _)| is_in_call(key));
        let values = carried.map(|(key, item)| (key.clone(), schema.fingerprint(key, &item.value)));
        self.unanswered.push(Call {
            values: values.collect(),
            key: first,
            at: now,
        });
    }

    /// AWS has taken the call that was sent last. With `was_repeated`, an earlier attempt may still land.
    pub fn acknowledge(&mut self, schema: &Schema, was_repeated: bool, now: Time) {
        let Some(call) = self.unanswered.pop() else {
            return;
        };
        self.take_for_done(schema, &call.key, now);
        if was_repeated {
            self.unanswered.push(Call { at: now, ..call });
        }
    }

    /// `first` is one of the keys that a call has written.
    fn take_for_done(&mut self, schema: &Schema, first: &Key, now: Time) {
        for (key, written) in Arc::make_mut(&mut self.keys) {
            if schema.is_one_call(first, key) && !written.is_acknowledged {
                // The lag counts from when the call took effect, which may be long after it was sent.
                let sent_at = std::mem::replace(&mut written.at, now);
                let replaced = written.former.values_mut();
                replaced
                    .filter(|then| **then == sent_at)
                    .for_each(|then| *then = now);
                written.is_acknowledged = true;
            }
        }
    }

    /// The calls that made `changes` are not to be taken back any more.
    pub fn confirm(&mut self, schema: &Schema, changes: &[Change]) {
        let asked: Vec<Key> = changes.iter().map(|it| schema.key(&it.field)).collect();
        for (key, written) in Arc::make_mut(&mut self.keys) {
            if asked.iter().any(|asked| schema.is_one_call(asked, key)) {
                written.prior = None;
            }
        }
    }

    pub fn forget(&mut self, schema: &Schema, changes: &[Change]) {
        for change in changes {
            Arc::make_mut(&mut self.keys).remove(&schema.key(&change.field));
        }
    }

    /// Leaves `change` for the next converge to write.
    pub fn owe(&mut self, schema: &Schema, object: &Object, change: &Change, now: Time) {
        self.turn_to(object);
        let (key, keys) = (schema.key(&change.field), Arc::make_mut(&mut self.keys));
        let mut written = Written::of(&change.field, &change.to, now);
        written.former = keys.remove(&key).map(|it| it.former).unwrap_or_default();
        let from = schema.fingerprint(&key, &change.from);
        written.former.insert(from, now);
        keys.insert(key, written);
    }

    /// Notes a create, before it is sent. Gives whether an earlier one may have made an object that AWS does not show yet.
    pub fn send_create(&mut self, schema: &Schema, mut changes: Vec<Change>, now: Time) -> bool {
        let earlier = self.create.take().filter(|it| it.changes.is_some());
        let recent = earlier.as_ref().map(|earlier| earlier.at);
        let recent = recent.filter(|at| now < *at + schema.lag);
        for change in earlier.and_then(|it| it.changes).into_iter().flatten() {
            if !changes.contains(&change) {
                changes.push(change);
            }
        }
        self.create = Some(Create {
            at: recent.unwrap_or(now),
            changes: Some(changes),
        });
        recent.is_some()
    }

    /// Whether a create may yet bring an object that no read has shown.
    pub fn awaits_object(&self, schema: &Schema, now: Time) -> bool {
        let unseen = self.create.as_ref().filter(|it| it.changes.is_some());
        unseen.is_some_and(|create| now < last_sight(schema, create.at))
    }

    /// Takes what the create gave `object` for a write like any other, if this is the first sight of it.
    pub fn see_created(&mut self, schema: &Schema, object: &Object) {
        let Some((at, changes)) =
            (self.create.as_mut()).and_then(|create| Some((create.at, create.changes.take()?)))
        else {
            return;
        };
        self.start_on(object);
        let shown = changes.iter().filter(|change| {
            let read = object.values.get(&schema.key(&change.field));
            change.shows_in(schema, &object.values) || shows_deleted(read)
        });
        let written = |change: &Change| Written {
            prior: Some(change.from.clone().into()),
            is_acknowledged: true,
            ..Written::of(&change.field, &change.to, at)
        };
        let keys = shown.map(|change| (schema.key(&change.field), written(change)));
        self.keys = Arc::new(keys.collect());
    }

    /// Turns a read that began `at` into what is believed, and drops what no later read can contradict.
    pub fn believe(&mut self, schema: &Schema, read: Option<&mut Object>, at: Time) {
        if self.is_empty() {
            return;
        }
        let object = read.filter(|object| object.unique_id == self.object);
        let mut believed = None;
        if let Some(object) = object {
            self.doubt_overwritten(schema, &object.values, at);
            Arc::make_mut(&mut self.keys).retain(|key, written| {
                let verdict = written.judge(schema, object.values.get(key), at);
                if verdict == Verdict::Stale {
                    let sent = Value::clone(&written.sent);
                    object.values.set(schema, written.address.clone(), sent);
                }
                verdict != Verdict::Overtaken
            });
            believed = Some(&object.values);
        }
        self.unanswered
            .retain(|call| at < last_sight(schema, call.at));
        self.create
            .take_if(|create| last_sight(schema, create.at) <= at);
        self.untold.retain(|it| it.is_news(at));
        let unanswered = &self.unanswered;
        Arc::make_mut(&mut self.keys).retain(|key, written| {
            let is_off = believed.is_some_and(|it| !schema.same(key, it.get(key), written.due()));
            let may_be_half_done = believed.is_some() && schema.has(key, Field::takes_steps);
            let is_open = match written.is_owed() {
                true => is_off || may_be_half_done || at < last_sight(schema, written.at),
                false => at < written.at + schema.lag,
            };
            is_open || unanswered.iter().any(|call| call.covers(schema, key))
        });
        if self.is_empty() {
            *self = Self::default();
        }
    }

    /// Where all that was written after an unanswered call reads as that call had it, the call has
    /// landed late, or the read is stale. Writing those keys again is right either way.
    fn doubt_overwritten(&mut self, schema: &Schema, read: &Values, at: Time) {
        for call in &self.unanswered {
            let since = Arc::make_mut(&mut self.keys)
                .iter_mut()
                .filter(|(key, it)| {
                    call.covers(schema, key) && !call.carries(schema, key, &it.sent)
                });
            let since: Vec<_> = since.collect();
            let shows_call = since.iter().all(|(key, _)| {
                let is_rewritten = shows_deleted(read.get(key)) && call.values.contains_key(*key);
                is_rewritten || call.carries(schema, key, read.get(key))
            });
            // One value that it carried is proof enough, but an absence may be a revocation by hand.
            let is_back = |key: &Key| read.has(key) && call.carries(schema, key, read.get(key));
            for (key, written) in since.into_iter().filter(|it| shows_call || is_back(it.0)) {
                written.is_acknowledged = false;
                let shown = schema.fingerprint(key, read.get(key));
                written.former.insert(shown, at);
            }
        }
    }
}

#[cfg(test)]
mod tests;
