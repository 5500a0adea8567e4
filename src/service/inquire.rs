//! What only AWS or another record can tell of the consent that a request needs.

use ensured_aws::{Session, drivers};
use ensured_core::base::error::{Code, Result};
use ensured_core::kinds::iam_policy::{self, IamPolicy};
use ensured_core::kinds::iam_role::{self, IamRole};
use ensured_core::model::identity::Identity;
use ensured_core::model::object::Object;
use ensured_core::model::statements;
use ensured_core::policy::{self, powers};
use ensured_core::records::access::Caller;
use ensured_core::records::record::Snapshot;
use ensured_core::records::request::Job;
use ensured_core::rules::consent::Question;
use ensured_core::rules::escalation;
use serde_json::Value;

use super::Service;
use super::observe::Located;

/// With no session, an AWS that does not answer counts as a no.
pub(super) struct Inquiry<'a> {
    pub service: &'a Service,
    pub caller: &'a Caller,
    pub located: &'a Located,
    pub aws: Option<&'a Session>,
}

impl Inquiry<'_> {
    pub async fn answer(
        &self,
        job: &Job,
        snapshot: &Snapshot,
        question: &Question,
    ) -> Result<Option<String>> {
        let is_so = match question {
            Question::HavePower(arns) => return self.first_power(arns).await,
            Question::RoleHasPower(name) => return self.power_of_role(name).await,
            Question::Denies(arn) => policy::denies(&self.text_to_attach(arn).await?),
            Question::HasUnboundedUser => self.has_unbounded_user(snapshot.object()).await?,
            Question::RoleIsAnothers(name) => {
                let identity = Identity::new(&IamRole, &self.located.identity.account, None, name)?;
                match self
                    .service
                    .store
                    .snapshot(&identity.key, None)
                    .await?
                    .record
                {
                    Some(role) => !role.ownership.includes(&job.request.dependent.consumer),
                    None => self.role(name).await?.is_some(),
                }
            }
        };
        Ok(is_so.then(String::new))
    }

    /// `None` if AWS does not show the managed policy.
    pub async fn text_of(&self, arn: &str) -> Result<Option<Value>> {
        let driver = drivers::of(&IamPolicy)?;
        let observing = async |aws: &Session| driver.observe(aws, arn, Some(arn)).await;
        let found = self
            .service
            .ask(self.caller, self.located, self.aws, observing)
            .await?;
        Ok(found.map(|it| statements::join(&iam_policy::SCHEMA, &it.values)))
    }

    async fn text_to_attach(&self, arn: &str) -> Result<Value> {
        match self.text_of(arn).await? {
            // The attachment would wait for it to appear, with whatever it then holds.
            None if self.aws.is_some() => Err(Code::Unavailable.because(format!(
                "AWS does not show {arn}, so the registry cannot tell what it allows. \
                 Check the ARN, or try again if the policy is new."
            ))),
            text => Ok(text.unwrap_or_default()),
        }
    }

    async fn first_power(&self, arns: &[String]) -> Result<Option<String>> {
        for arn in arns {
            if let Some(power) = powers::first_power(&self.text_to_attach(arn).await?) {
                return Ok(Some(power));
            }
        }
        Ok(None)
    }

    async fn role(&self, name: &str) -> Result<Option<Object>> {
        let driver = drivers::of(&IamRole)?;
        let observing = async |aws: &Session| driver.observe(aws, name, None).await;
        self.service
            .ask(self.caller, self.located, self.aws, observing)
            .await
    }

    async fn power_of_role(&self, name: &str) -> Result<Option<String>> {
        let identity = Identity::new(&IamRole, &self.located.identity.account, None, name)?;
        // Outside the token's scope the request is refused, and must tell nothing.
        let role = match self.caller.grant.covers(&identity) {
            true => self.role(name).await?,
            false => None,
        };
        let Some(role) =
            role.filter(|it| !escalation::is_bounded(&self.located.account, &it.values))
        else {
            return Ok(None);
        };
        match escalation::own_power(&iam_role::SCHEMA, &role.values) {
            None => self.first_power(&escalation::attached(&role.values)).await,
            power => Ok(power),
        }
    }

    async fn has_unbounded_user(&self, policy: Option<&Object>) -> Result<bool> {
        let (Some(policy), driver) = (policy, drivers::of(&IamPolicy)?) else {
            return Ok(false);
        };
        let listing = async |aws: &Session| driver.users(aws, policy).await;
        for user in self
            .service
            .ask(self.caller, self.located, self.aws, listing)
            .await?
        {
            let role = match user.kind == iam_role::SCHEMA.kind {
                true => self.role(&user.name).await?,
                false => None,
            };
            if !role.is_some_and(|it| escalation::is_bounded(&self.located.account, &it.values)) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
