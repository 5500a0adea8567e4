//! An AWS account as decisions see it.

use serde::Deserialize;

use super::guardrail::Guardrails;
use super::kind::CloudUser;
use crate::base::arn::Arn;

#[derive(Clone, Debug, Default)]
pub struct Account {
    pub id: String,
    pub partition: String,
    /// The role or user that the service acts as here.
    pub own_identity: Option<CloudUser>,
    /// The ids of all the accounts that the registry serves.
    pub fellow_ids: Vec<String>,
    pub guardrails: Guardrails,
    pub quotas: Quotas,
    /// Regions that this version does not know, and the operator vouches for.
    pub new_regions: Vec<String>,
}

/// The IAM quotas that an account can have raised.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Quotas {
    pub trust_policy_size: usize,
    pub attached_policies: usize,
}

impl Default for Quotas {
    fn default() -> Self {
        Self {
            trust_policy_size: 2048,
            attached_policies: 20,
        }
    }
}

impl Account {
    /// With the identity that the service has there, as STS reports it.
    pub fn reached_as(self, caller_arn: &str) -> Option<Self> {
        let arn = Arn::parse(caller_arn)?;
        let role = arn.role_name().map(|name| CloudUser::new("iam_role", name));
        let own_identity = role.or_else(|| Some(CloudUser::new("iam_user", arn.iam_name("user")?)));
        Some(Self {
            id: arn.account.to_owned(),
            partition: arn.partition.to_owned(),
            own_identity,
            ..self
        })
    }

    pub fn arn(&self, service: &str, region: Option<&str>, resource: &str) -> String {
        format!(
            "arn:{}:{service}:{}:{}:{resource}",
            self.partition,
            region.unwrap_or_default(),
            self.id
        )
    }

    pub fn acts_as(&self, kind: &str, name: &str) -> bool {
        self.own_identity
            .as_ref()
            .is_some_and(|own| own.kind == kind && own.name.eq_ignore_ascii_case(name))
    }
}
