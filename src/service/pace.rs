//! Whose turn at AWS a call counts as.

use ensured_aws::Lane;
use ensured_core::records::access::Caller;

use super::Service;

impl Service {
    /// By the token's name, as a pipeline exchanges many tokens under one. Its writes do not wait for its plans.
    pub(super) fn lane(&self, caller: &Caller, account: &str, writes: bool) -> Lane {
        Lane::Queue(
            self.lanes
                .get(&format!("{account} {writes} {}", caller.name)),
        )
    }
}
