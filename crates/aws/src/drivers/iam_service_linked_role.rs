//! The calls for `iam_service_linked_role`.

use async_trait::async_trait;
use aws_sdk_iam::types::DeletionTaskStatusType;
use serde_json::Value;

use ensured_core::kinds::iam_service_linked_role::{SCHEMA, ServiceRoleField, is_standard};
use ensured_core::model::object::Object;
use ensured_core::model::values::Values;
use ensured_core::rules::writes::FieldWrite;

use crate::rights::{Reach, allow};
use crate::{CloudError, Driver, Fault, OrMissing, Outcome, Session, iam};

pub struct ServiceLinkedRoleDriver;

fn role_name(object: &Object) -> &str {
    object
        .outputs
        .get("name")
        .and_then(Value::as_str)
        .unwrap_or_default()
}

#[async_trait]
impl Driver for ServiceLinkedRoleDriver {
    fn cost_of_look(&self, _last: Option<&Object>) -> (&'static str, u32) {
        ("iam", 1)
    }

    async fn observe(
        &self,
        aws: &Session,
        service: &str,
        _arn: Option<&str>,
    ) -> Outcome<Option<Object>> {
        let roles = iam::roles_under(aws, &format!("/aws-service-role/{service}/")).await?;
        let role = roles
            .iter()
            .filter(|role| is_standard(service, &role.role_name))
            .min_by_key(|role| role.role_name.len());
        Ok(role.map(|role| {
            let mut object = iam::object(&SCHEMA, &role.arn, &role.role_name, &role.role_id, &[]);
            object.name = service.to_owned();
            object
                .values
                .set(&SCHEMA, "description", iam::filled(role.description()));
            object
        }))
    }

    async fn create(&self, aws: &Session, service: &str, values: &Values) -> Outcome<()> {
        let request = aws
            .iam()
            .create_service_linked_role()
            .aws_service_name(service);
        let request = request.set_description(iam::owned(values, "description"));
        match aws
            .call("iam:CreateServiceLinkedRole", || request.clone().send())
            .await
        {
            Err(error) if error.says("InvalidInput", "has been taken") => Err(CloudError {
                fault: Fault::Exists,
                ..error
            }),
            outcome => outcome.map(drop),
        }
    }

    async fn write(&self, aws: &Session, object: &Object, write: &FieldWrite<'_>) -> Outcome<()> {
        match write.field() {
            ServiceRoleField::Description => {
                let request = aws
                    .iam()
                    .update_role()
                    .role_name(role_name(object))
                    .description(write.after().as_str().unwrap_or_default());
                aws.change("iam:UpdateRole", || request.clone().send())
                    .await?;
            }
        }
        Ok(())
    }

    async fn delete(&self, aws: &Session, object: &Object) -> Outcome<()> {
        const ACTION: &str = "iam:DeleteServiceLinkedRole";
        let client = aws.iam();
        let send = || {
            client
                .delete_service_linked_role()
                .role_name(role_name(object))
                .send()
        };
        let Some(task) = aws.call(ACTION, send).await.or_missing()? else {
            return Ok(());
        };
        for pause in aws.pauses() {
            let send = || {
                client
                    .get_service_linked_role_deletion_status()
                    .deletion_task_id(&task.deletion_task_id)
                    .send()
            };
            match aws
                .call("iam:GetServiceLinkedRoleDeletionStatus", send)
                .await
                .or_missing()?
            {
                Some(task) if task.status == DeletionTaskStatusType::Succeeded => return Ok(()),
                Some(task) if task.status == DeletionTaskStatusType::Failed => {
                    let reason = task
                        .reason()
                        .and_then(|reason| reason.reason())
                        .unwrap_or("the service still uses it");
                    return Err(CloudError::new(
                        Fault::Refused,
                        ACTION,
                        "DeletionFailed",
                        reason,
                    ));
                }
                _ => tokio::time::sleep(pause).await,
            }
        }
        Err(CloudError::new(
            Fault::Busy,
            ACTION,
            "InProgress",
            "AWS is still deleting the role",
        ))
    }

    /// None can carry the tag.
    async fn list(&self, _aws: &Session) -> Outcome<Vec<String>> {
        Ok(Vec::new())
    }

    fn rights(&self, reach: &Reach) -> Vec<Value> {
        let writes = "CreateServiceLinkedRole UpdateRole DeleteServiceLinkedRole GetServiceLinkedRoleDeletionStatus";
        vec![
            allow("ServiceRolesRead", "iam", "ListRoles", "*"),
            allow(
                "ServiceRolesWrite",
                "iam",
                writes,
                reach.account.arn("iam", None, "role/aws-service-role/*"),
            ),
        ]
    }
}
