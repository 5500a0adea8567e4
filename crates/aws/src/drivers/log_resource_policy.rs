//! The calls for `log_resource_policy`.

use async_trait::async_trait;
use aws_sdk_cloudwatchlogs::Client;
use ensured_core::kinds::log_resource_policy::{LogPolicyField, SCHEMA, outputs};
use ensured_core::model::object::Object;
use ensured_core::model::statements;
use ensured_core::model::values::Values;
use ensured_core::policy;
use ensured_core::rules::writes::FieldWrite;
use serde_json::Value;

use crate::rights::{Reach, allow};
use crate::{CloudError, Driver, Fault, OrMissing, Outcome, Session, iam};

const PUT: &str = "logs:PutResourcePolicy";

pub struct LogResourcePolicyDriver;

async fn read(aws: &Session, name: &str) -> Outcome<Option<Value>> {
    let logs = aws.client(Client::new);
    let send = |token| {
        logs.describe_resource_policies()
            .set_next_token(token)
            .send()
    };
    let all = aws.pages("logs:DescribeResourcePolicies", send, |page| {
        (page.resource_policies.unwrap_or_default(), page.next_token)
    });
    let found = all
        .await?
        .into_iter()
        .find(|it| it.policy_name() == Some(name));
    Ok(found.map(|it| iam::decode(it.policy_document().unwrap_or_default())))
}

async fn put(aws: &Session, name: &str, document: &Value) -> Outcome<()> {
    let request = (aws.client(Client::new).put_resource_policy())
        .policy_name(name)
        .policy_document(policy::text(document));
    aws.call(PUT, || request.clone().send()).await.map(drop)
}

#[async_trait]
impl Driver for LogResourcePolicyDriver {
    fn cost_of_look(&self, _last: Option<&Object>) -> (&'static str, u32) {
        ("logs", 1)
    }

    async fn observe(
        &self,
        aws: &Session,
        name: &str,
        _arn: Option<&str>,
    ) -> Outcome<Option<Object>> {
        Ok(read(aws, name).await?.map(|document| {
            let mut object = Object {
                name: name.to_owned(),
                // Nothing tells a policy from an earlier one of its name.
                unique_id: name.to_owned(),
                outputs: outputs(name).into(),
                ..Default::default()
            };
            statements::note(&mut object.values, &SCHEMA, document);
            object
        }))
    }

    /// The call would replace a stranger's policy without a word.
    async fn create(&self, aws: &Session, name: &str, values: &Values) -> Outcome<()> {
        match read(aws, name).await? {
            Some(_) => Err(CloudError::new(
                Fault::Exists,
                PUT,
                "AlreadyExists",
                "the policy exists",
            )),
            None => put(aws, name, &statements::join(&SCHEMA, values)).await,
        }
    }

    async fn write(&self, aws: &Session, object: &Object, write: &FieldWrite<'_>) -> Outcome<()> {
        let (LogPolicyField::Policy | LogPolicyField::PolicyStatements) = write.field();
        let document = write.policy();
        if !document.is_null() {
            return put(aws, &object.name, &document).await;
        }
        let request = (aws.client(Client::new).delete_resource_policy()).policy_name(&object.name);
        let deleting = aws.call("logs:DeleteResourcePolicy", || request.clone().send());
        deleting.await.or_missing().map(drop)
    }

    /// It went with its last statement. One that is there again is somebody else's.
    async fn delete(&self, _aws: &Session, _object: &Object) -> Outcome<()> {
        Ok(())
    }

    /// A policy has no tag to be recovered by.
    async fn list(&self, _aws: &Session) -> Outcome<Vec<String>> {
        Ok(Vec::new())
    }

    fn rights(&self, _reach: &Reach) -> Vec<Value> {
        let actions = "DescribeResourcePolicies PutResourcePolicy DeleteResourcePolicy";
        vec![allow("LogPolicies", "logs", actions, "*")]
    }
}
