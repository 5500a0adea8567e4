//! Keeping a dependency while one block takes another's place.
//!
//! Terraform may destroy the old block before it creates the new, and a release in between would take
//! entries off in AWS. So the plan marks such a destroy, which then leaves its holder to the create.

use std::collections::{HashMap, HashSet};
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use tokio::time::Instant;

/// How long after the last other plan a destroy still expects a successor to be planned.
const QUIET: Duration = Duration::from_secs(1);

/// What this run has done, by the key of each dependency.
#[derive(Default)]
struct Run {
    last_planned: Option<Instant>,
    created: HashSet<String>,
    /// Destroys that were planned as releases.
    released: HashSet<String>,
    joined: HashSet<String>,
    left: HashMap<String, Vec<String>>,
}

#[derive(Default)]
pub struct Handover(Mutex<Run>);

impl Handover {
    fn run(&self) -> MutexGuard<'_, Run> {
        self.0.lock().expect("nothing panics while it is held")
    }

    /// Notes a block that is planned to hold `key`. False if it is new to it and comes too late, as its
    /// predecessor's release is already planned.
    pub fn plan_holder(&self, key: &str, is_new: bool) -> bool {
        let mut run = self.run();
        run.last_planned = Some(Instant::now());
        if is_new {
            run.created.insert(key.to_owned());
        }
        !(is_new && run.released.contains(key))
    }

    /// Whether a block that is to be destroyed has a successor. Blocks are planned in no fixed order.
    pub async fn plan_destroy(&self, key: &str) -> bool {
        loop {
            let until = {
                let mut run = self.run();
                let until = *run.last_planned.get_or_insert_with(Instant::now) + QUIET;
                if run.created.contains(key) {
                    return true;
                }
                if until <= Instant::now() {
                    run.released.insert(key.to_owned());
                    return false;
                }
                until
            };
            tokio::time::sleep_until(until).await;
        }
    }

    /// Keeps `holder` for the successor. False if that has joined already, so that it can be released.
    pub fn leave(&self, key: &str, holder: &str) -> bool {
        let mut run = self.run();
        let is_awaited = !run.joined.contains(key);
        if is_awaited {
            run.left
                .entry(key.to_owned())
                .or_default()
                .push(holder.to_owned());
        }
        is_awaited
    }

    pub fn inherit(&self, key: &str) -> Option<String> {
        self.run().left.get_mut(key)?.pop()
    }

    /// Gives the holders that were left for it meanwhile, which are now to be released.
    pub fn join(&self, key: &str) -> Vec<String> {
        let mut run = self.run();
        run.joined.insert(key.to_owned());
        run.left.remove(key).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_successor_is_found_or_else_told_that_it_is_late() {
        let run = Handover::default();
        let (has_successor, is_in_time) =
            tokio::join!(biased; run.plan_destroy("a"), async { run.plan_holder("a", true) });
        assert!(has_successor && is_in_time);
        assert!(!run.plan_destroy("b").await);
        assert!(run.plan_holder("b", false));
        assert!(!run.plan_holder("b", true));
    }

    #[test]
    fn in_any_order_each_holder_is_inherited_or_released_once() {
        let run = Handover::default();
        assert!(run.leave("a", "before"));
        assert_eq!(run.inherit("a").unwrap(), "before");
        assert!(run.leave("a", "meanwhile"));
        assert_eq!(run.join("a"), ["meanwhile"]);
        assert!(!run.leave("a", "after"));
        assert_eq!(run.inherit("a"), None);
    }
}
