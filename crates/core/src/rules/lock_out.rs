//! Whom a change to a policy would shut out, among those that live declarations let in.

use serde_json::json;

use crate::model::address::Key;
use crate::model::change::Change;
use crate::model::documents::{holding, holds_statements};
use crate::model::rank::Rank;
use crate::model::schema::Schema;
use crate::model::spec::Declaration;
use crate::model::statements;
use crate::model::values::Values;
use crate::policy;
use crate::policy::{Coverage, Rights, Work, trust};
use crate::records::ledger::Ledger;

/// The service names those who declare `key` at `version`, as far as the caller may see them.
#[derive(Debug, PartialEq)]
pub struct LockOut {
    pub key: Key,
    pub rank: Rank,
    /// How many do, apart from the caller.
    pub declarers: usize,
    pub principals: Vec<String>,
    /// False if the policy was too large to tell.
    pub is_certain: bool,
    /// The field that would have added to the policy.
    pub entries: &'static str,
}

pub fn lock_outs(
    schema: &Schema,
    ledger: &Ledger,
    own: Option<&Declaration>,
    present: &Values,
    changes: &[Change],
) -> Vec<LockOut> {
    let may_take_away = |change: &Change| {
        let denies = policy::statements(&change.to)
            .iter()
            .any(|statement| statement["Effect"] == "Deny");
        holds_statements(schema, &change.field) && (denies || !change.from.is_null())
    };
    if !changes.iter().any(may_take_away) {
        return Vec::new();
    }
    let [before, after] = [present, &present.after(schema, changes)]
        .map(|values| Rights::of(&statements::join(schema, values)));
    let (lost, work) = (before.lost_in(&after), Work::for_a_plan());
    let live = ledger
        .live()
        .filter(|(key, ..)| holds_statements(schema, key));
    live.filter_map(|(key, rank, opinion, declarers)| {
        let is_own = own.is_some_and(|own| own.rank() == rank && own.spec.opinion(key).is_some());
        let declarers = Some(declarers - usize::from(is_own)).filter(|others| *others > 0)?;
        let entries = holding(schema, key)?.name;
        let mut principals = Vec::new();
        for statement in policy::statements(opinion.value()) {
            let whole = Coverage::of(statement);
            if lost.about(&whole, &work).is_empty() && !work.is_spent() {
                continue;
            }
            let [before, after] = [&before, &after].map(|it| it.about(&whole, &work));
            for trusted in trust::trusted_by(statement) {
                let grant = whole
                    .clone()
                    .by(json!({trusted.principal_type: trusted.name}));
                let is_shut_out = before.let_in(&grant, &work) && !after.let_in(&grant, &work);
                principals.extend((is_shut_out || work.is_spent()).then_some(trusted.name));
            }
        }
        principals.sort();
        principals.dedup();
        (!principals.is_empty()).then(|| LockOut {
            key: key.clone(),
            rank,
            declarers,
            principals,
            is_certain: !work.is_spent(),
            entries,
        })
    })
    .collect()
}
