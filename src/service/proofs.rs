//! A proof from a state may repeat its request only until the consumer has applied something newer.

use chrono::TimeDelta;
use ensured_core::base::error::{Code, Result};
use ensured_core::records::request::Job;

use super::Service;
use crate::store::Proven;

/// How long a saved plan may wait.
pub const PROOF_LASTS: TimeDelta = TimeDelta::days(7);

impl Service {
    pub(super) async fn check_not_overtaken(
        &self,
        job: &Job,
        proven: Option<&Proven>,
        is_plan: bool,
    ) -> Result<()> {
        let request = &job.request;
        match proven {
            Some(proven) if Box::pin(self.store.is_overtaken(request, proven, is_plan)).await? => {
                Err(Code::Unauthenticated.because(format!(
                    "{} has applied or released {} since this plan was made. Plan again. If the plan is new, set its machine's clock.",
                    request.dependent, request.identity
                )))
            }
            _ => Ok(()),
        }
    }
}
