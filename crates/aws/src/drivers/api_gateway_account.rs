//! The calls for `api_gateway_account`.

use async_trait::async_trait;
use aws_sdk_apigateway::Client;
use aws_sdk_apigateway::types::{Op, PatchOperation};
use ensured_core::kinds::api_gateway_account::{GatewayField, ROLE, SCHEMA, outputs};
use ensured_core::model::kind::CloudUser;
use ensured_core::model::object::Object;
use ensured_core::model::values::Values;
use ensured_core::rules::writes::FieldWrite;
use serde_json::Value;

use crate::rights::{Reach, allow};
use crate::{CloudError, Driver, Fault, Outcome, Session};

/// API Gateway names its rights after HTTP's methods.
const GET: &str = "apigateway:GET";
const PATCH: &str = "apigateway:PATCH";

pub struct ApiGatewayAccountDriver;

async fn role(aws: &Session) -> Outcome<Option<String>> {
    let gateway = aws.client(Client::new);
    let account = aws.call(GET, || gateway.get_account().send()).await?;
    Ok(account.cloudwatch_role_arn.filter(|arn| !arn.is_empty()))
}

/// An empty text clears it.
async fn set_role(aws: &Session, arn: &str) -> Outcome<()> {
    let patch = PatchOperation::builder()
        .op(Op::Replace)
        .path("/cloudwatchRoleArn")
        .value(arn);
    let request = (aws.client(Client::new).update_account()).patch_operations(patch.build());
    // It tries the role out, and says this of one that is new.
    let may_be_new = |error: &CloudError| {
        let words = [
            "does not have required permissions",
            "could not successfully write",
        ];
        words.iter().any(|it| error.says("BadRequestException", it))
    };
    let setting = aws.call_through_lag(PATCH, may_be_new, || request.clone().send());
    setting.await.map(drop)
}

#[async_trait]
impl Driver for ApiGatewayAccountDriver {
    fn cost_of_look(&self, _last: Option<&Object>) -> (&'static str, u32) {
        ("apigateway", 1)
    }

    async fn observe(
        &self,
        aws: &Session,
        name: &str,
        _arn: Option<&str>,
    ) -> Outcome<Option<Object>> {
        let Some(arn) = role(aws).await? else {
            return Ok(None);
        };
        let mut object = Object {
            name: name.to_owned(),
            unique_id: name.to_owned(),
            outputs: outputs(&aws.account().await?).into(),
            ..Default::default()
        };
        object.values.set(&SCHEMA, ROLE, arn);
        Ok(Some(object))
    }

    /// The call would replace a stranger's role without a word.
    async fn create(&self, aws: &Session, _name: &str, values: &Values) -> Outcome<()> {
        match role(aws).await? {
            Some(_) => Err(CloudError::new(
                Fault::Exists,
                PATCH,
                "AlreadyExists",
                "the region has a role",
            )),
            None => set_role(aws, values.text(ROLE).unwrap_or_default()).await,
        }
    }

    async fn write(&self, aws: &Session, _object: &Object, write: &FieldWrite<'_>) -> Outcome<()> {
        let GatewayField::Role = write.field();
        set_role(aws, write.after().as_str().unwrap_or_default()).await
    }

    /// Any of them may write logs, whether or not it is on record.
    async fn users(&self, aws: &Session, _object: &Object) -> Outcome<Vec<CloudUser>> {
        let request = aws.client(Client::new).get_rest_apis().limit(5);
        let apis = aws.call(GET, || request.clone().send()).await?;
        let names = apis
            .items()
            .iter()
            .map(|api| api.name().unwrap_or_default());
        Ok(names.map(|name| CloudUser::new("REST API", name)).collect())
    }

    async fn delete(&self, aws: &Session, _object: &Object) -> Outcome<()> {
        set_role(aws, "").await
    }

    /// It has no tag to be recovered by.
    async fn list(&self, _aws: &Session) -> Outcome<Vec<String>> {
        Ok(Vec::new())
    }

    fn rights(&self, reach: &Reach) -> Vec<Value> {
        let at = |path: &str| format!("arn:{}:apigateway:*::/{path}", reach.account.partition);
        vec![
            allow("GatewayAccount", "apigateway", "GET PATCH", at("account")),
            allow("GatewayApis", "apigateway", "GET", at("restapis")),
            reach.passing("GatewayRole", "apigateway.amazonaws.com"),
        ]
    }
}
