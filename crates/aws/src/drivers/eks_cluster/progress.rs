//! What a slow write has done so far. It is the token that the journal keeps, and a write that has lost it only looks again.

use aws_sdk_eks::Client;
use aws_sdk_eks::types::{Update, UpdateStatus};
use serde::{Deserialize, Serialize};

use crate::{CloudError, Fault, Outcome, Session};

const DESCRIBE: &str = "eks:DescribeUpdate";
pub const IN_USE: &str = "ResourceInUseException";

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    /// The steps that EKS has accepted, each as it is told.
    taken: Vec<String>,
    /// The id of the last one's update, until that has ended.
    update: Option<String>,
    /// The node group that the update is of.
    pub group: Option<String>,
    /// Foreign groups that only have the name of the key that is written.
    pub spared: Vec<String>,
}

impl Progress {
    pub fn read(token: Option<&str>) -> Self {
        token
            .and_then(|it| serde_json::from_str(it).ok())
            .unwrap_or_default()
    }

    pub fn has_taken(&self, step: &str) -> bool {
        self.taken.iter().any(|it| it == step)
    }

    /// `step` reads after "EKS is".
    pub fn waiting(&self, step: &str) -> CloudError {
        let token = serde_json::to_string(self).expect("it is only text");
        CloudError::new(
            Fault::InProgress,
            DESCRIBE,
            &token,
            format!("EKS is {step}."),
        )
    }

    /// Notes EKS's answer to `step`. After `Ok`, it is worth looking again at once.
    pub fn take(&mut self, step: &str, answer: Outcome<Option<Update>>) -> Outcome<()> {
        match answer {
            // It may be a platform update, which EKS starts by itself.
            Err(error) if error.code == IN_USE => {
                Err(self.waiting(&format!("finishing another change before {step}")))
            }
            Err(error) => Err(error),
            Ok(_) if self.has_taken(step) => Err(self.waiting(step)),
            Ok(update) => {
                self.taken.push(step.to_owned());
                self.update = update.and_then(|it| it.id);
                Ok(())
            }
        }
    }

    /// The status of a cluster or a group lags behind that of its update.
    pub async fn await_update(&mut self, aws: &Session, cluster: &str) -> Outcome<()> {
        let (Some(id), Some(step)) = (&self.update, self.taken.last()) else {
            return Ok(());
        };
        let request = (aws.client(Client::new).describe_update().name(cluster))
            .update_id(id)
            .set_nodegroup_name(self.group.clone());
        let update = aws
            .change(DESCRIBE, || request.clone().send())
            .await?
            .update;
        match update.as_ref().and_then(Update::status) {
            Some(UpdateStatus::Successful) => {
                self.update = None;
                Ok(())
            }
            Some(UpdateStatus::Failed | UpdateStatus::Cancelled) => {
                let errors = update.iter().flat_map(Update::errors);
                Err(failure(step, errors.filter_map(|it| it.error_message())))
            }
            _ => Err(self.waiting(step)),
        }
    }
}

/// EKS had accepted `step`, and has given up on it.
pub fn failure<'a>(step: &str, reasons: impl IntoIterator<Item = &'a str>) -> CloudError {
    let mut why = format!("EKS gave up {step}");
    reasons
        .into_iter()
        .for_each(|reason| why += &format!(": {}", reason.trim_end_matches('.')));
    CloudError::new(Fault::Refused, "the change", "Failed", why)
}
