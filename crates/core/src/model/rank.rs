//! Which of two declarations wins a field: an owner's, and then the one with the higher version.

use serde::{Deserialize, Serialize};

/// More than any version.
const STEP_DOWN: i32 = 1 << 30;

/// An owner's is its version, and any other is below zero.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Rank(i32);

impl Rank {
    pub fn new(version: i32, yields: bool) -> Self {
        Self(if yields { version - STEP_DOWN } else { version })
    }

    /// Whether it gives way to an owner's at any version.
    pub fn yields(self) -> bool {
        self.0 < 0
    }

    pub fn version(self) -> i32 {
        self.0.rem_euclid(STEP_DOWN)
    }

    /// The same version on the other side of ownership.
    pub fn twin(self) -> Self {
        Self::new(self.version(), !self.yields())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_owners_lowest_version_is_above_anothers_highest() {
        let ranks = [(1, true), (1_000_000_000, true), (1, false), (2, false)];
        let made = ranks.map(|(version, yields)| Rank::new(version, yields));
        assert!(made.is_sorted());
        assert_eq!(made.map(|it| (it.version(), it.yields())), ranks);
    }
}
