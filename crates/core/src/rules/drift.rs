//! How an object differs from what is in force, and whose that is to mend.

use super::dead;
use crate::base::warning::{Warning, WarningCode};
use crate::model::address::Key;
use crate::model::change::Change;
use crate::model::identity::Identity;
use crate::model::schema::Schema;
use crate::policy::principals::shows_deleted;
use crate::records::field::InForce;
use crate::records::provenance::{PartOrigin, Provenance};
use crate::records::record::Origin;
use crate::records::settled::Settled;

/// Why a difference stays as it is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Left {
    Foreign,
    Others,
    Released,
    Unplanned,
    Contradicted,
}

impl Left {
    fn cure(self) -> &'static str {
        match self {
            Self::Foreign => {
                "The registry did not make that and leaves it alone: match it in the spec, or set `take_over`."
            }
            Self::Others => {
                "The apply of a consumer that declares it repairs it, and so does `ensured repair`."
            }
            Self::Released => {
                "Whoever declared that has left, so no apply repairs it. Declare it, undo the edit, or run `ensured repair`."
            }
            Self::Unplanned => "The plan did not show that, so it is left. Plan and apply again.",
            Self::Contradicted => {
                "The database was restored and may be out of date there, so only the apply of its declarer repairs it."
            }
        }
    }
}

/// One warning for each reason.
pub fn warnings(identity: &Identity, mut left: Vec<(Left, Change)>) -> Vec<Warning> {
    left.sort_by_key(|(why, _)| *why);
    let warn = |alike: &[(Left, Change)]| {
        let changes = Vec::from_iter(alike.iter().map(|(_, change)| change.clone()));
        WarningCode::Drift.saying(format!(
            "{identity} differs from its spec in {}. {}",
            Change::fields(&changes),
            alike[0].0.cure()
        ))
    };
    left.chunk_by(|a, b| a.0 == b.0).map(warn).collect()
}

/// Whether the registry may give the key another value.
pub fn may_write(
    schema: &Schema,
    origin: Origin,
    provenance: &Provenance,
    settled: &Settled,
    key: &Key,
) -> bool {
    let is_foreign = schema.has(key, |field| field.is_part())
        && settled.values.has(key)
        && !matches!(
            provenance.of(key),
            Some(PartOrigin::Made | PartOrigin::TakenOver)
        );
    origin != Origin::Adopted && !schema.has(key, |field| field.immutable) && !is_foreign
}

/// Whether the key differs only by a deleted principal, of which only its declarer need hear.
pub fn is_for_the_dead(schema: &Schema, settled: &Settled, key: &Key, winner: InForce) -> bool {
    let (present, dead) = (&settled.values, &settled.provenance.dead);
    shows_deleted(present.get(key))
        || dead::is_all_that_lacks(schema, key, winner.opinion, present, dead)
}
