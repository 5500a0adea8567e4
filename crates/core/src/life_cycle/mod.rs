//! What happens to a resource, as functions from what is known to what is to be done.

pub mod collect;
pub mod delete;
pub mod ensure;
pub mod intent;
pub mod overreach;
mod plan;
pub mod prune;
pub mod release;
pub mod rename;
pub mod take_off;
pub mod together;
pub mod undo;
pub mod watch;
