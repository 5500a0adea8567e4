//! One resource with its records and its cloud in memory, for the unit tests and the search.

mod cloud;
mod host;
mod outcome;
mod requests;
mod slow;
mod world;

pub use host::{Call, Fault, Trace};
pub use outcome::Outcome;
pub use requests::*;
pub use slow::Task;
pub use world::{Backup, World};

pub use crate::base::error::Code;
pub use crate::records::access::Permission;
pub use crate::records::record::Origin;
pub use crate::records::request::Job;
pub use crate::rules::decision::Action;

use std::time::Duration;

pub use serde_json::{Value, json};

pub const LAG: Duration = crate::model::schema::USUAL_LAG;
pub const MINUTE: Duration = Duration::from_secs(60);
pub const HOUR: Duration = Duration::from_secs(3600);
pub const DAY: Duration = Duration::from_secs(24 * 3600);
pub const GRACE: Duration = Duration::from_secs(7 * 24 * 3600);

pub const NONE: [&str; 0] = [];

/// The search is mostly small allocations, and their number measures a plan's work.
#[global_allocator]
static ALLOCATOR: alloc_counter::AllocCounter<mimalloc::MiMalloc> =
    alloc_counter::AllocCounter(mimalloc::MiMalloc);
