//! Which value of one field is in force, and which must not come back.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Time;
use crate::model::rank::Rank;
use crate::model::schema::{Fingerprint, Schema};
use crate::model::spec::Opinion;

/// A tag that changes with every deploy must not make the record grow for ever.
const MAX_FORMER: usize = 32;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct FieldLedger {
    /// By rank. Live declarations at one rank agree, so each needs one value and a count.
    pub live: BTreeMap<Rank, Declared>,
    /// Outranks all that are live.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hold: Option<Hold>,
    /// The lowest rank that has declared the value in force, even if it has left since.
    #[serde(rename = "first_version")]
    pub first_rank: Rank,
    /// Each value that a higher rank has overruled or removed, with that rank.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub outranked: BTreeMap<Fingerprint, Rank>,
    /// The latest values that the field no longer has, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub former: Vec<Fingerprint>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Declared {
    pub opinion: Opinion,
    pub declarers: usize,
}

/// A value that stays in force although its rank no longer declares it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Hold {
    pub opinion: Opinion,
    #[serde(rename = "version")]
    pub rank: Rank,
    pub left_at: Time,
    /// When a declarer of the field last left. Without that, the hold only keeps an outranked value
    /// out, and ends with the field's last declaration.
    pub grace_from: Option<Time>,
    /// It would have left with its declarer, and stays only while a dependent may rely on it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_lent: bool,
}

#[derive(Clone, Copy)]
pub struct InForce<'a> {
    pub opinion: &'a Opinion,
    pub rank: Rank,
    /// When its rank stopped declaring it, if it has.
    pub left_at: Option<Time>,
    /// Whether any live dependency declares the field, at whatever rank.
    pub is_declared: bool,
}

/// One declaration's say in one field.
#[derive(Clone, Copy)]
pub(crate) struct Say<'a> {
    pub rank: Rank,
    pub opinion: &'a Opinion,
}

impl FieldLedger {
    pub fn in_force(&self) -> Option<InForce<'_>> {
        let is_declared = !self.live.is_empty();
        if let Some(hold) = &self.hold {
            return Some(InForce {
                opinion: &hold.opinion,
                rank: hold.rank,
                left_at: Some(hold.left_at),
                is_declared,
            });
        }
        let (&rank, declared) = self.live.last_key_value()?;
        Some(InForce {
            opinion: &declared.opinion,
            rank,
            left_at: None,
            is_declared,
        })
    }

    /// Whether nothing about it needs remembering.
    pub fn is_spent(&self) -> bool {
        self.in_force().is_none() && self.outranked.is_empty()
    }

    /// The others' declaration at this rank, if it has another value.
    pub fn disagreement(&self, schema: &Schema, own: Option<Say>, new: Say) -> Option<Declared> {
        let declared = self.live.get(&new.rank)?;
        let declarers =
            declared.declarers - usize::from(own.is_some_and(|own| own.rank == new.rank));
        (declarers > 0 && !declared.opinion.agrees(new.opinion, schema)).then(|| Declared {
            declarers,
            ..declared.clone()
        })
    }

    /// Replaces one dependency's say with another, which agrees with the rest of its rank.
    /// `as_it_is` is what to hold when an outranked value comes back to a field that has none.
    pub fn declare(
        &mut self,
        schema: &Schema,
        earlier: Option<Say>,
        new: Option<Say>,
        as_it_is: Option<Opinion>,
        now: Time,
    ) {
        let before = self.in_force().map(|before| before.opinion.clone());
        if new.is_some_and(|new| self.ends_hold(schema, new)) {
            self.hold = None;
        }
        if let Some(earlier) = earlier {
            self.withdraw(earlier.rank);
        }
        if let Some(Say { rank, opinion }) = new {
            let first = || Declared {
                opinion: opinion.clone(),
                declarers: 0,
            };
            self.live.entry(rank).or_insert_with(first).declarers += 1;
        }
        if self.live.is_empty() {
            let released = self.hold.take().filter(|hold| hold.grace_from.is_some());
            self.hold = released.map(|hold| Hold {
                grace_from: Some(now),
                ..hold
            });
        }
        self.keep_outranked_out(schema, before.clone().or(as_it_is), now);

        let before = before.as_ref().map(|opinion| Say {
            rank: self.first_rank,
            opinion,
        });
        self.remember(schema, before.into_iter().chain(earlier));
    }

    /// Ends one dependency's say, and leaves in force what was.
    pub fn release(&mut self, schema: &Schema, rank: Rank, now: Time) {
        let Some(before) = self.in_force() else {
            return;
        };
        let hold = Hold {
            opinion: before.opinion.clone(),
            rank: before.rank,
            left_at: before.left_at.unwrap_or(now),
            grace_from: Some(now),
            is_lent: false,
        };
        self.withdraw(rank);
        // What an owner leaves to others who declare the same is theirs to keep or drop.
        let is_carried_on = self.live.last_key_value().is_some_and(|(rank, declared)| {
            let is_as_new = rank.yields() && rank.version() >= hold.rank.version();
            *rank == hold.rank || (is_as_new && declared.opinion.agrees(&hold.opinion, schema))
        });
        if !is_carried_on || self.hold.is_some() {
            self.hold = Some(hold);
        }
    }

    fn withdraw(&mut self, rank: Rank) {
        if let Some(declared) = self.live.get_mut(&rank) {
            declared.declarers -= 1;
        }
        self.live.retain(|_, declared| declared.declarers > 0);
    }

    fn ends_hold(&self, schema: &Schema, new: Say) -> bool {
        let Some(hold) = &self.hold else { return false };
        if new.rank >= hold.rank {
            return true;
        }
        // The field would go to the highest live rank, which must be this one.
        let is_highest = self.live.keys().all(|rank| *rank <= new.rank);
        let fingerprint = new.opinion.fingerprint(schema);
        let is_known = self.outranked.contains_key(&fingerprint)
            || self.former.contains(&fingerprint)
            || hold.opinion.agrees(new.opinion, schema);
        is_highest && !is_known
    }

    /// Holds `standing` if an outranked value would otherwise come into force.
    fn keep_outranked_out(&mut self, schema: &Schema, standing: Option<Opinion>, now: Time) {
        let Some(top) = self.in_force().filter(|top| top.left_at.is_none()) else {
            return;
        };
        if self.outranked.is_empty() {
            return;
        }
        let fingerprint = top.opinion.fingerprint(schema);
        let higher = self
            .outranked
            .get(&fingerprint)
            .filter(|rank| **rank > top.rank);
        match (higher, standing) {
            (Some(&rank), Some(opinion)) => {
                self.hold = Some(Hold {
                    opinion,
                    rank,
                    left_at: now,
                    grace_from: None,
                    is_lent: false,
                })
            }
            _ => _ = self.outranked.remove(&fingerprint),
        }
    }

    /// Sorts `past` and the live values into the one in force and those that must not come back.
    pub fn remember<'a>(&mut self, schema: &Schema, past: impl IntoIterator<Item = Say<'a>>) {
        let Some(winner) = self.in_force() else {
            return;
        };
        let (winning, in_force) = (winner.rank, winner.opinion.clone());
        self.first_rank = winning;
        let note = |field: &mut Self, say: Say| {
            if say.opinion.agrees(&in_force, schema) {
                field.first_rank = field.first_rank.min(say.rank);
            } else if say.rank < winning {
                let by = field
                    .outranked
                    .entry(say.opinion.fingerprint(schema))
                    .or_insert(winning);
                *by = winning.max(*by);
            } else {
                field.add_former(say.opinion.fingerprint(schema));
            }
        };
        past.into_iter().for_each(|say| note(self, say));
        for (rank, Declared { opinion, .. }) in &self.live.clone() {
            note(
                self,
                Say {
                    rank: *rank,
                    opinion,
                },
            );
        }
    }

    fn add_former(&mut self, fingerprint: Fingerprint) {
        self.former.retain(|other| *other != fingerprint);
        self.former.push(fingerprint);
        if self.former.len() > MAX_FORMER {
            self.former.remove(0);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    fn admin_removed() -> World {
        World::after([role("b", 1, "admin=x"), role("a", 2, "admin=-")])
    }

    #[test]
    fn what_a_higher_version_removed_stays_off_in_any_order_of_releases() {
        for order in [["a", "b"], ["b", "a"]] {
            let mut world = admin_removed();
            for consumer in order {
                world.release(consumer).ok();
            }

            let returned = world.ensure(&role("b", 1, "admin=x")).does(Action::Join);

            assert_eq!(
                (world.role().as_str(), returned.codes()),
                ("", vec!["behind".into()])
            );
        }
    }

    #[test]
    fn what_was_outranked_stays_out_after_its_part_has_expired() {
        let mut world = World::after([role("c", 1, ""), role("b", 1, "p=x"), role("a", 2, "p=y")]);
        world.release("a").ok();
        world.release("b").ok();
        assert_eq!(world.wait(GRACE).reconcile().writes(), "p=-");

        assert_eq!(world.ensure(&role("b", 1, "p=x")).writes(), "");
        assert_eq!(world.ensure(&role("b", 2, "p=x")).writes(), "p=x");
    }

    #[test]
    fn what_was_outranked_stays_out_when_the_higher_version_drops_the_field() {
        let mut world = World::after([role("b", 1, "d=x p=x"), role("a", 2, "d=y p=y")]);
        world.ensure(&role("a", 2, "")).ok();
        assert_eq!(world.role(), "d=y p=y");

        // Nobody has left, so the hold ends with the field's last declaration.
        assert_eq!(world.ensure(&role("b", 1, "")).writes(), "d=- p=-");
    }

    #[test]
    fn only_a_new_value_ends_the_hold_of_a_version_that_has_left() {
        let mut world = World::after([
            role("b", 1, "d=x"),
            role("a", 2, "d=y"),
            role("a", 2, "d=z"),
        ]);
        world.release("a").ok();

        for known in ["d=y", "d=z", "d=x"] {
            assert_eq!(world.ensure(&role("b", 1, known)).writes(), "", "{known}");
        }
        let rolled_back = world.ensure(&role("b", 1, "d=new")).does(Action::Update);

        assert_eq!(
            (world.role().as_str(), rolled_back.codes()),
            ("d=new", vec!["rolls_back".into(), "behind".into()])
        );
    }

    #[test]
    fn a_new_value_below_a_live_version_ends_no_hold() {
        let mut world = World::after([role("b", 2, "d=x"), role("a", 3, "d=y")]);
        world.release("a").ok();

        assert_eq!(world.ensure(&role("c", 1, "d=new")).writes(), "");
        assert_eq!(world.ensure(&role("c", 3, "d=x")).writes(), "d=x");
    }

    #[test]
    fn a_value_is_outranked_by_its_first_version_even_if_a_later_one_repeated_it() {
        let mut world = World::after([
            role("a", 1, "d=x"),
            role("b", 2, "d=x"),
            role("b", 2, "d=y"),
        ]);
        world.release("b").ok();
        world.release("a").ok();

        assert_eq!(world.ensure(&role("a", 1, "d=x")).writes(), "");
    }

    #[test]
    fn the_only_declarer_goes_back_and_forth_at_one_version() {
        let mut world = World::after([role("a", 1, "d=x"), role("a", 1, "d=y")]);
        assert_eq!(world.ensure(&role("a", 1, "d=x")).writes(), "d=x");
    }

    #[test]
    fn a_value_that_comes_back_at_the_outranking_version_is_no_longer_outranked() {
        let mut world = World::after([
            role("b", 1, "d=x"),
            role("a", 2, "d=y"),
            role("a", 2, "d=x"),
        ]);
        world.ensure(&role("a", 2, "")).ok();

        assert_eq!(world.ensure(&role("b", 1, "d=x")).ok().codes(), ["behind"]);
        assert_eq!(
            world
                .record()
                .ledger
                .winner("description")
                .unwrap()
                .rank
                .version(),
            1
        );
    }

    #[test]
    fn only_the_latest_former_values_are_remembered() {
        let mut world = World::of("iam_role");
        for number in 0..=super::MAX_FORMER + 1 {
            world.ensure(&role("a", 2, &format!("d=v{number}"))).ok();
        }
        world.release("a").ok();

        assert_eq!(world.plan(&role("b", 1, "d=v1")).ok().changes, []);
        assert_eq!(world.ensure(&role("b", 1, "d=v0")).writes(), "d=v0");
    }

    #[test]
    fn a_field_that_nobody_declares_or_outranked_leaves_nothing_in_the_record() {
        let plain = World::after([role("a", 1, "")]);
        let after_a_part = World::after([role("a", 1, "p=x"), role("a", 1, "")]);
        assert_eq!(after_a_part.record().ledger, plain.record().ledger);
    }
}
