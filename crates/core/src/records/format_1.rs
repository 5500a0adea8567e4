//! The ledger as release 0.1.0 stored it.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;

use super::field::{Declared, FieldLedger, Hold, Say};
use super::ledger::Ledger;
use super::provenance::{PartOrigin, Provenance};
use crate::Time;
use crate::model::address::Key;
use crate::model::rank::Rank;
use crate::model::schema::Schema;
use crate::model::spec::{Opinion, Wanted};

#[derive(Deserialize)]
pub struct OldLedger {
    claims: BTreeMap<Key, BTreeMap<Rank, OldClaim>>,
    held: BTreeMap<Key, OldHold>,
    tenures: BTreeMap<Key, PartOrigin>,
    declarers: usize,
    users: usize,
}

#[derive(Deserialize)]
struct OldClaim {
    entry: Opinion,
    declarers: usize,
}

#[derive(Deserialize)]
struct OldHold {
    entry: Opinion,
    version: Rank,
    since: Time,
    #[serde(default)]
    outranked: BTreeMap<Rank, Wanted>,
}

impl OldLedger {
    pub fn upgrade(self, schema: &Schema) -> (Ledger, Provenance) {
        let mut fields = BTreeMap::<Key, FieldLedger>::new();
        for (key, claims) in self.claims {
            let declared = |claim: OldClaim| Declared {
                opinion: claim.entry,
                declarers: claim.declarers,
            };
            fields.entry(key).or_default().live = claims
                .into_iter()
                .map(|(version, claim)| (version, declared(claim)))
                .collect();
        }
        let mut outranked = BTreeMap::<Key, Vec<(Rank, Opinion)>>::new();
        for (key, old) in self.held {
            let field = fields.entry(key.clone()).or_default();
            let address = old.entry.address.clone();
            field.hold = Some(Hold {
                opinion: old.entry,
                rank: old.version,
                left_at: old.since,
                grace_from: Some(old.since),
                is_lent: false,
            });
            let opinion = |(version, wanted)| {
                (
                    version,
                    Opinion {
                        address: address.clone(),
                        wanted,
                    },
                )
            };
            outranked.insert(key, old.outranked.into_iter().map(opinion).collect());
        }
        for (key, field) in &mut fields {
            let past = outranked.get(key).into_iter().flatten();
            field.remember(
                schema,
                past.map(|(version, opinion)| Say {
                    rank: *version,
                    opinion,
                }),
            );
        }
        let ledger = Ledger {
            fields: Arc::new(fields),
            declarers: self.declarers,
            users: self.users,
            ..Default::default()
        };
        (ledger, Provenance::from_iter(self.tenures))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    #[test]
    fn what_a_hold_had_outranked_stays_out() {
        let mut world = World::after([role("a", 2, "d=y")]);
        world.release("a").ok();
        let hold = |address: &str, value: Value, outranked: Value| json!({"entry": {"address": address, "value": value}, "version": 2, "since": world.now, "outranked": outranked});
        let old = json!({
            "claims": {"inline_policies.p": {"1": {"entry": {"address": "inline_policies.p", "value": policy("x")}, "declarers": 1}}},
            "held": {"description": hold("description", "y".into(), json!({"1": "x"})), "assume_role_policy": hold("assume_role_policy", trust(), json!({}))},
            "tenures": {"inline_policies.p": "made"}, "declarers": 1, "users": 2,
        });

        let (ledger, provenance) = serde_json::from_value::<OldLedger>(old)
            .unwrap()
            .upgrade(ROLE);

        assert_eq!(
            (
                ledger.ranks_of("inline_policies.p").next().unwrap().2,
                ledger.dependents()
            ),
            (1, 3)
        );
        assert_eq!(provenance.of("inline_policies.p"), Some(PartOrigin::Made));
        world.record.as_mut().unwrap().ledger = ledger;
        let description = |world: &mut World, fields| {
            world
                .plan(&role("b", 1, fields))
                .ok()
                .result
                .get("description")
                .clone()
        };
        assert_eq!(description(&mut world, "d=x"), "y");
        assert_eq!(description(&mut world, "d=new"), "new");
    }
}
