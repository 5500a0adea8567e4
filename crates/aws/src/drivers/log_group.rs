//! The calls for `log_group`.

use async_trait::async_trait;
use aws_sdk_cloudwatchlogs::{Client, types};
use serde_json::Value;

use ensured_core::kinds::log_group::{LogGroupField, SCHEMA, outputs};
use ensured_core::model::kind::CloudUser;
use ensured_core::model::object::Object;
use ensured_core::model::values::Values;
use ensured_core::rules::writes::FieldWrite;

use crate::rights::{Reach, allow, only_if};
use crate::{CloudError, Driver, OrMissing, Outcome, Session, iam, tags};

pub struct LogGroupDriver;

/// All groups, or only the one of this name: the API knows prefixes alone.
async fn describe(aws: &Session, name: Option<&str>) -> Outcome<Vec<types::LogGroup>> {
    let request = aws
        .client(Client::new)
        .describe_log_groups()
        .set_log_group_name_prefix(name.map(str::to_owned));
    aws.pages(
        "logs:DescribeLogGroups",
        |token| request.clone().set_next_token(token).send(),
        |page| {
            let mut groups = page.log_groups.unwrap_or_default();
            groups.retain(|group| name.is_none() || group.log_group_name() == name);
            let is_found = name.is_some() && !groups.is_empty();
            (groups, page.next_token.filter(|_| !is_found))
        },
    )
    .await
}

#[async_trait]
impl Driver for LogGroupDriver {
    fn cost_of_look(&self, _last: Option<&Object>) -> (&'static str, u32) {
        ("logs", 2)
    }

    async fn observe(
        &self,
        aws: &Session,
        name: &str,
        _arn: Option<&str>,
    ) -> Outcome<Option<Object>> {
        let Some(group) = describe(aws, Some(name)).await?.pop() else {
            return Ok(None);
        };
        let arn = group.arn().unwrap_or_default().trim_end_matches(":*");
        let mut object = Object {
            name: name.to_owned(),
            // It has no unique id, so the time of its creation stands for one.
            unique_id: group.creation_time().unwrap_or_default().to_string(),
            outputs: outputs(arn, name).into(),
            ..Default::default()
        };
        object
            .values
            .set(&SCHEMA, "retention_in_days", group.retention_in_days());
        object.values.set(&SCHEMA, "kms_key_id", group.kms_key_id());
        object.note_other(
            "aws_cloudwatch_log_group.log_group_class",
            group.log_group_class().map(|class| class.as_str()),
            "STANDARD",
        );
        object.note_other(
            "aws_cloudwatch_log_group.deletion_protection_enabled",
            group.deletion_protection_enabled(),
            false,
        );
        let request = aws
            .client(Client::new)
            .list_tags_for_resource()
            .resource_arn(arn);
        let Some(answer) = aws
            .call("logs:ListTagsForResource", || request.clone().send())
            .await
            .or_missing()?
        else {
            return Ok(None);
        };
        tags::note(&mut object, &SCHEMA, &answer.tags.unwrap_or_default());
        Ok(Some(object))
    }

    async fn create(&self, aws: &Session, name: &str, values: &Values) -> Outcome<()> {
        let request = aws
            .client(Client::new)
            .create_log_group()
            .log_group_name(name)
            .set_kms_key_id(iam::owned(values, "kms_key_id"));
        let request =
            tags::pairs(values).fold(request, |request, (key, value)| request.tags(key, value));
        aws.call_through_lag("logs:CreateLogGroup", CloudError::is_unusable_key, || {
            request.clone().send()
        })
        .await
        .map(drop)
    }

    async fn write(&self, aws: &Session, object: &Object, write: &FieldWrite<'_>) -> Outcome<()> {
        let (logs, name) = (aws.client(Client::new), object.name.as_str());
        match write.field() {
            LogGroupField::RetentionInDays => match write.after().as_i64() {
                Some(days) => {
                    let request = logs
                        .put_retention_policy()
                        .log_group_name(name)
                        .retention_in_days(days as i32);
                    aws.change("logs:PutRetentionPolicy", || request.clone().send())
                        .await?;
                }
                None => {
                    let request = logs.delete_retention_policy().log_group_name(name);
                    aws.change("logs:DeleteRetentionPolicy", || request.clone().send())
                        .await?;
                }
            },
            LogGroupField::Key => match write.after().as_str() {
                Some(key) => {
                    _ = aws
                        .call_through_lag(
                            "logs:AssociateKmsKey",
                            |error| error.is_missing() || error.is_unusable_key(),
                            || {
                                logs.associate_kms_key()
                                    .log_group_name(name)
                                    .kms_key_id(key)
                                    .send()
                            },
                        )
                        .await?
                }
                None => {
                    _ = aws
                        .change("logs:DisassociateKmsKey", || {
                            logs.disassociate_kms_key().log_group_name(name).send()
                        })
                        .await?
                }
            },
            LogGroupField::Tags => {
                for (key, value) in write.parts() {
                    match value.as_str() {
                        Some(value) => {
                            let request = logs
                                .tag_resource()
                                .resource_arn(object.arn())
                                .tags(key, value);
                            aws.change("logs:TagResource", || request.clone().send())
                                .await?;
                        }
                        None => {
                            let request = logs
                                .untag_resource()
                                .resource_arn(object.arn())
                                .tag_keys(key);
                            aws.change("logs:UntagResource", || request.clone().send())
                                .await?;
                        }
                    }
                }
            }
        }
        Ok(())
    }

    /// By its streams, because the count of stored bytes lags.
    async fn users(&self, aws: &Session, object: &Object) -> Outcome<Vec<CloudUser>> {
        let request = aws
            .client(Client::new)
            .describe_log_streams()
            .log_group_name(&object.name)
            .limit(5);
        let answer = aws
            .call("logs:DescribeLogStreams", || request.clone().send())
            .await?;
        let names = answer
            .log_streams()
            .iter()
            .filter_map(|stream| stream.log_stream_name());
        Ok(names
            .map(|name| CloudUser::new("log stream", name))
            .collect())
    }

    async fn delete(&self, aws: &Session, object: &Object) -> Outcome<()> {
        let request = aws
            .client(Client::new)
            .delete_log_group()
            .log_group_name(&object.name);
        aws.call("logs:DeleteLogGroup", || request.clone().send())
            .await
            .or_missing()
            .map(drop)
    }

    async fn list(&self, aws: &Session) -> Outcome<Vec<String>> {
        Ok(describe(aws, None)
            .await?
            .into_iter()
            .filter_map(|group| group.log_group_name)
            .collect())
    }

    fn rights(&self, reach: &Reach) -> Vec<Value> {
        let actions = "ListTagsForResource DescribeLogStreams CreateLogGroup PutRetentionPolicy DeleteRetentionPolicy \
                       AssociateKmsKey DisassociateKmsKey TagResource UntagResource DeleteLogGroup";
        vec![
            allow("LogGroupsFind", "logs", "DescribeLogGroups", "*"),
            only_if(
                allow("LogGroupKeys", "kms", "DescribeKey", "*"),
                "StringLike",
                "kms:ViaService",
                Some("logs.*.amazonaws.com"),
            ),
            allow(
                "LogGroups",
                "logs",
                actions,
                reach.account.arn("logs", Some("*"), "log-group:*"),
            ),
        ]
    }
}
