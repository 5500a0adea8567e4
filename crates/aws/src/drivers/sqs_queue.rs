//! The calls for `sqs_queue`.

use std::collections::HashMap;

use async_trait::async_trait;
use aws_sdk_sqs::Client;
use aws_sdk_sqs::types::QueueAttributeName as Attribute;
use ensured_core::kinds::sqs_queue::{KEY, MANAGED_ENCRYPTION, QueueField, SCHEMA, outputs};
use ensured_core::model::kind::CloudUser;
use ensured_core::model::object::Object;
use ensured_core::model::values::Values;
use ensured_core::rules::writes::FieldWrite;
use futures_util::future::try_join;
use serde_json::Value;

use crate::rights::{Reach, allow};
use crate::{CloudError, Driver, OrMissing, Outcome, Session, attributes, marker, tags};

pub struct SqsQueueDriver;

fn attribute(field: QueueField) -> Option<Attribute> {
    Some(match field {
        QueueField::Fifo => Attribute::FifoQueue,
        QueueField::Deduplication => Attribute::ContentBasedDeduplication,
        QueueField::VisibilityTimeout => Attribute::VisibilityTimeout,
        QueueField::Retention => Attribute::MessageRetentionPeriod,
        QueueField::MessageSize => Attribute::MaximumMessageSize,
        QueueField::Delay => Attribute::DelaySeconds,
        QueueField::ReceiveWait => Attribute::ReceiveMessageWaitTimeSeconds,
        QueueField::Redrive => Attribute::RedrivePolicy,
        QueueField::Key => Attribute::KmsMasterKeyId,
        QueueField::ManagedEncryption => Attribute::SqsManagedSseEnabled,
        QueueField::Policy | QueueField::PolicyStatements | QueueField::Tags => return None,
    })
}

/// SQS says this of a dead-letter queue that was made a moment ago, too.
fn lacks_its_target(error: &CloudError) -> bool {
    error.message.contains("Dead letter target does not exist")
}

fn url_of(object: &Object) -> &str {
    object.outputs["url"].as_str().unwrap_or_default()
}

async fn read_attributes(aws: &Session, url: &str) -> Outcome<HashMap<Attribute, String>> {
    let request = aws
        .client(Client::new)
        .get_queue_attributes()
        .queue_url(url)
        .attribute_names(Attribute::All);
    let answer = aws
        .call("sqs:GetQueueAttributes", || request.clone().send())
        .await?;
    Ok(answer.attributes.unwrap_or_default())
}

async fn read_tags(aws: &Session, url: &str) -> Outcome<tags::Map> {
    let request = aws.client(Client::new).list_queue_tags().queue_url(url);
    Ok(aws
        .call("sqs:ListQueueTags", || request.clone().send())
        .await?
        .tags
        .unwrap_or_default())
}

async fn read(aws: &Session, name: &str) -> Outcome<Object> {
    let request = aws.client(Client::new).get_queue_url().queue_name(name);
    let url = aws
        .call("sqs:GetQueueUrl", || request.clone().send())
        .await?
        .queue_url
        .unwrap_or_default();
    let (shown, all_tags) = try_join(read_attributes(aws, &url), read_tags(aws, &url)).await?;
    let text = |attribute: Attribute| shown.get(&attribute).map(String::as_str);
    let mut object = Object {
        name: name.to_owned(),
        // SQS keeps a name free for a minute after a delete, so no two queues share it and a second.
        unique_id: text(Attribute::CreatedTimestamp)
            .unwrap_or_default()
            .to_owned(),
        outputs: outputs(
            text(Attribute::QueueArn).unwrap_or_default(),
            name,
            Some(&url),
        )
        .into(),
        values: attributes::read(
            &SCHEMA,
            |field| attribute(field).map(text),
            text(Attribute::Policy),
        ),
        ..Default::default()
    };
    for (attribute, name, usual) in [
        (
            Attribute::KmsDataKeyReusePeriodSeconds,
            "kms_data_key_reuse_period_seconds",
            "300",
        ),
        (
            Attribute::DeduplicationScope,
            "deduplication_scope",
            "queue",
        ),
        (
            Attribute::FifoThroughputLimit,
            "fifo_throughput_limit",
            "perQueue",
        ),
        (Attribute::RedriveAllowPolicy, "redrive_allow_policy", ""),
    ] {
        object.note_other(&format!("aws_sqs_queue.{name}"), text(attribute), usual);
    }
    tags::note(&mut object, &SCHEMA, &all_tags);
    Ok(object)
}

#[async_trait]
impl Driver for SqsQueueDriver {
    fn cost_of_look(&self, _last: Option<&Object>) -> (&'static str, u32) {
        ("sqs", 3)
    }

    async fn observe(
        &self,
        aws: &Session,
        name: &str,
        _arn: Option<&str>,
    ) -> Outcome<Option<Object>> {
        read(aws, name).await.or_missing()
    }

    async fn create(&self, aws: &Session, name: &str, values: &Values) -> Outcome<()> {
        let mut settings = attributes::for_create(&SCHEMA, values, attribute);
        // SQS does not know these two on a standard queue, even as false.
        if name.ends_with(".fifo") {
            settings.insert(Attribute::FifoQueue, "true".into());
        } else {
            settings.retain(|name, _| {
                !matches!(
                    name,
                    Attribute::FifoQueue | Attribute::ContentBasedDeduplication
                )
            });
        }
        let request = aws
            .client(Client::new)
            .create_queue()
            .queue_name(name)
            .set_attributes(Some(settings).filter(|settings| !settings.is_empty()))
            .set_tags(Some(tags::map(values)));
        let url = aws
            .call_through_lag("sqs:CreateQueue", lacks_its_target, || {
                request.clone().send()
            })
            .await?
            .queue_url
            .unwrap_or_default();
        marker::confirm(aws, "sqs:CreateQueue", values, || async {
            read_tags(aws, &url).await.or_missing()
        })
        .await
    }

    async fn write(&self, aws: &Session, object: &Object, write: &FieldWrite<'_>) -> Outcome<()> {
        let (sqs, url) = (aws.client(Client::new), url_of(object));
        let setting = |name, value: &Value| {
            sqs.set_queue_attributes()
                .queue_url(url)
                .attributes(name, attributes::text(value))
        };
        match (write.field(), attribute(write.field())) {
            (QueueField::Fifo, _) => return Err(CloudError::immutable(write)),
            (field, Some(name)) => {
                let (values, had_key) = (write.result(), write.present.has(KEY));
                let managed = || {
                    setting(
                        Attribute::SqsManagedSseEnabled,
                        values.get(MANAGED_ENCRYPTION),
                    )
                };
                let request = match field {
                    QueueField::Key | QueueField::ManagedEncryption => match values.get(KEY) {
                        Value::Null if had_key => {
                            managed().attributes(Attribute::KmsMasterKeyId, "")
                        }
                        Value::Null => managed(),
                        key => setting(Attribute::KmsMasterKeyId, key),
                    },
                    _ => setting(name, &write.after()),
                };
                aws.call_through_lag(
                    "sqs:SetQueueAttributes",
                    |error| error.is_missing() || lacks_its_target(error),
                    || request.clone().send(),
                )
                .await?;
            }
            (QueueField::Tags, _) => {
                for (key, value) in write.parts() {
                    match value.as_str() {
                        Some(value) => {
                            _ = aws
                                .change("sqs:TagQueue", || {
                                    sqs.tag_queue().queue_url(url).tags(key, value).send()
                                })
                                .await?
                        }
                        None => {
                            _ = aws
                                .change("sqs:UntagQueue", || {
                                    sqs.untag_queue().queue_url(url).tag_keys(key).send()
                                })
                                .await?
                        }
                    }
                }
            }
            (_, None) => {
                let request = setting(Attribute::Policy, &write.policy());
                aws.put_policy("sqs:SetQueueAttributes", write.name_check, || {
                    request.clone().send()
                })
                .await?;
            }
        }
        Ok(())
    }

    /// DeleteQueue itself does not look.
    async fn users(&self, aws: &Session, object: &Object) -> Outcome<Vec<CloudUser>> {
        let shown = read_attributes(aws, url_of(object)).await?;
        let counts = [
            (Attribute::ApproximateNumberOfMessages, "waiting"),
            (
                Attribute::ApproximateNumberOfMessagesNotVisible,
                "in flight",
            ),
            (Attribute::ApproximateNumberOfMessagesDelayed, "delayed"),
        ];
        let messages = counts.iter().filter_map(|(attribute, state)| {
            let count = shown.get(attribute).filter(|count| *count != "0")?;
            Some(CloudUser::new("messages", format!("({count} {state})")))
        });
        let request = aws
            .client(Client::new)
            .list_dead_letter_source_queues()
            .queue_url(url_of(object));
        let sources = aws
            .call("sqs:ListDeadLetterSourceQueues", || request.clone().send())
            .await?
            .queue_urls;
        Ok(messages
            .chain(
                sources
                    .iter()
                    .map(|url| CloudUser::new("sqs_queue", name_in(url))),
            )
            .collect())
    }

    async fn delete(&self, aws: &Session, object: &Object) -> Outcome<()> {
        let request = aws
            .client(Client::new)
            .delete_queue()
            .queue_url(url_of(object));
        aws.call("sqs:DeleteQueue", || request.clone().send())
            .await
            .or_missing()
            .map(drop)
    }

    async fn list(&self, aws: &Session) -> Outcome<Vec<String>> {
        // Without a page size, SQS stops at 1,000 and gives no token.
        let request = aws.client(Client::new).list_queues().max_results(1000);
        let send = |token| request.clone().set_next_token(token).send();
        let urls = aws
            .pages("sqs:ListQueues", send, |page| {
                (page.queue_urls.unwrap_or_default(), page.next_token)
            })
            .await?;
        Ok(urls.iter().map(|url| name_in(url).to_owned()).collect())
    }

    fn rights(&self, reach: &Reach) -> Vec<Value> {
        let actions = "ListQueues GetQueueUrl GetQueueAttributes ListQueueTags ListDeadLetterSourceQueues CreateQueue \
            SetQueueAttributes TagQueue UntagQueue DeleteQueue";
        vec![allow(
            "Queues",
            "sqs",
            actions,
            reach.account.arn("sqs", Some("*"), "*"),
        )]
    }
}

fn name_in(url: &str) -> &str {
    url.rsplit('/').next().unwrap_or(url)
}
