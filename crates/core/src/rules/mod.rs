//! What happens to a resource, as functions from what is known to what is to be done.

pub mod approve;
pub mod askers;
pub mod collect;
pub mod condition;
pub mod conflicts;
pub mod consent;
pub mod dead;
pub mod decide;
pub mod decision;
pub mod delete;
mod drift;
pub mod escalation;
pub mod freshness;
pub mod guard;
pub mod half_made;
pub mod holders;
pub mod incident;
mod intrusion;
mod limits;
pub mod loans;
pub mod lock_out;
pub mod look;
pub mod merge;
mod merge_warnings;
mod overreach;
mod owners;
pub mod permission;
mod plan;
pub mod prune;
pub mod release;
pub mod rename;
pub mod repair;
pub mod respell;
pub mod retire;
mod settings;
mod shift;
pub mod sweep;
pub mod target;
pub mod writes;

#[cfg(test)]
mod entry_tests;
