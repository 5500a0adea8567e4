//! The documents of releases 0.1.0 and 0.2.0, which are formats 1 and 2.

use ensured_core::Time;
use ensured_core::model::change::Change;
use ensured_core::model::schema::Schema;
use ensured_core::model::values::Values;
use ensured_core::records::format_1::OldLedger;
use ensured_core::records::proposal::{FINISH_WITHIN, Proposal, Sent};
use ensured_core::records::record::{Phase, Record};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::store::documents::LedgerDocument;

/// Also gives whether it was of format 1, which does not name itself.
pub fn ledger(
    schema: &Schema,
    text: &str,
    present: &Values,
    now: Time,
) -> serde_json::Result<(LedgerDocument, bool)> {
    let mut old: Value = serde_json::from_str(text)?;
    if old["format"].is_null() {
        let (ledger, provenance) = serde_json::from_value::<OldLedger>(old)?.upgrade(schema);
        let document = LedgerDocument {
            ledger,
            provenance,
            ..Default::default()
        };
        return Ok((document, true));
    }
    let mut provenance = old["owners"].take();
    // A part that the registry made is leaving as soon as it is out of force.
    for origin in provenance["parts"]
        .as_object_mut()
        .into_iter()
        .flat_map(|it| it.values_mut())
    {
        if origin == "leaving" {
            *origin = "made".into();
        }
    }
    // An attached setting that was merely dropped stayed the registry's, as a released one does now.
    let settings = provenance["settings"].as_object().into_iter().flatten();
    for (key, value) in settings.filter(|(key, value)| schema.same(key, value, present.get(key))) {
        let hold = json!({"opinion": {"address": key, "value": value}, "version": 1, "left_at": now, "grace_from": now});
        let fields = old["ledger"]["fields"].as_object_mut();
        let held = json!({"live": {}, "hold": hold, "first_version": 1});
        fields
            .into_iter()
            .for_each(|it| _ = it.entry(key).or_insert(held.clone()));
    }
    old["provenance"] = provenance;
    old["ownership"] = json!({});
    old["ledger"]["borrowers"] = 0.into();
    Ok((serde_json::from_value(old)?, false))
}

/// Format 1 had one word for "being created" and "not ready", and bound an object before the commit.
pub fn tell_pending_apart(schema: &Schema, record: &mut Record) {
    if record.phase != Phase::Creating {
        return;
    }
    match record.object().cloned().filter(|_| !schema.is_in_aws()) {
        Some(mut object) => {
            (object.not_ready, record.phase) = (true, Phase::Live);
            record.set_object(Some(object));
        }
        None => record.unique_id = None,
    }
}

#[derive(Deserialize)]
struct Intent {
    stage: String,
    sent: Option<Sent>,
    since: Time,
    changes: Vec<Change>,
    is_first: bool,
}

/// An unfinished write becomes a proposal, and calls that got no answer.
pub fn take_in_intent(
    schema: &Schema,
    record: &mut Record,
    text: &str,
    written_at: Time,
) -> serde_json::Result<()> {
    let mut old: Value = serde_json::from_str(text)?;
    // Format 1 kept no changes, but owned the parts that it was about to add.
    if old["format"].is_null() {
        old = json!({"stage": "running", "since": old["since"], "sent": old, "changes": [], "is_first": false});
    }
    let intent: Intent = serde_json::from_value(old)?;
    let is_creating = record.phase == Phase::Creating;
    let has_failed = intent.stage == "failed";
    let is_open = intent.stage == "running" || (has_failed && is_creating);
    record.proposal = intent.sent.filter(|_| is_open).map(|sent| Proposal {
        requests: vec![sent],
        lapses_at: intent.since + FINISH_WITHIN,
        has_failed,
    });
    if is_creating {
        record
            .journal
            .send_create(schema, intent.changes, written_at);
    } else if let Some(mut object) = record.object().cloned() {
        for change in &intent.changes {
            object.values = object.values.after(schema, [&change.reversed()]);
            let call = std::slice::from_ref(change);
            record
                .journal
                .send(schema, &object, call, &Values::default(), written_at);
        }
        if intent.is_first && record.ledger.dependents() == 0 {
            record.unique_id = None;
        }
    }
    Ok(())
}
