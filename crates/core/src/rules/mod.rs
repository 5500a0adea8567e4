//! What happens to a resource, as functions from what is known to what is to be done.

pub mod collect;
pub mod conflicts;
pub mod dead;
pub mod delete;
pub mod ensure;
pub mod guard;
pub mod lock_out;
pub mod merge;
mod merge_warnings;
pub mod overreach;
mod plan;
pub mod prune;
pub mod release;
pub mod rename;
pub mod restore;
pub mod take_off;
pub mod together;
pub mod undo;
pub mod watch;
pub mod writes;

#[cfg(test)]
mod entry_tests;
