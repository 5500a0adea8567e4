//! A bound on the work of comparing policies, which would otherwise grow with the product of their sizes.

use std::cell::Cell;

use crate::base::glob::glob_covers;

/// A step is the comparison of about this many bytes.
const STEP: usize = 16;

/// The steps that are left. With none, every comparison says that it cannot tell.
pub struct Work(Cell<Option<usize>>);

impl Work {
    /// For a review or a search for lock-outs, of which a plan has one each.
    pub fn for_a_plan() -> Self {
        Self(Some(1_000_000).into())
    }

    /// For two documents of `bytes` in all, of which a plan may compare hundreds.
    pub fn for_size(bytes: usize) -> Self {
        Self(Some(10_000 + 8 * bytes).into())
    }

    pub fn is_spent(&self) -> bool {
        self.0.get().is_none()
    }

    /// False if that much is not left.
    pub fn spend(&self, bytes: usize) -> bool {
        let left = self.0.get().and_then(|it| it.checked_sub(1 + bytes / STEP));
        self.0.set(left);
        left.is_some()
    }

    pub(super) fn covers(&self, glob: &str, pattern: &str) -> bool {
        let bytes = match glob.contains('?') {
            true => 2 * glob.len() * pattern.len(),
            false => glob.len() + pattern.len(),
        };
        self.spend(4 * STEP + bytes) && glob_covers(glob, pattern)
    }
}
