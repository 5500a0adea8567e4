//! Whose turn at AWS a call counts as.

use ensured_aws::Lane;
use ensured_core::model::identity::Identity;
use ensured_core::records::access::Caller;

use super::Service;

impl Service {
    /// By the token's name, as a pipeline exchanges many tokens under one, and by kind, so that one
    /// service's queue holds up no other. Its writes do not wait for its plans.
    pub(super) fn lane(&self, caller: &Caller, place: &Identity, writes: bool) -> Lane {
        let Identity {
            account,
            kind,
            region,
            ..
        } = place;
        let queue = (self.lanes).get(&format!(
            "{account} {kind} {region:?} {writes} {}",
            caller.name
        ));
        if writes {
            Lane::UnderWay(queue)
        } else {
            Lane::Asked(queue)
        }
    }
}
