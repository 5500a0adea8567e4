//! What else teams share: a cluster, a network's rules, and what a region has few of.

mod cluster;
mod listener;
mod region;
mod security_group;

use crate::harness::*;

/// A call of the module `folder`, with the label `it`.
fn module(folder: &str, consumer: &str, arguments: &str) -> String {
    format!(
        "module \"it\" {{\nsource = \"../../modules/{folder}\"\nREGISTRY\nconsumer = \"{consumer}\"\n{arguments}\n}}\n"
    )
}
