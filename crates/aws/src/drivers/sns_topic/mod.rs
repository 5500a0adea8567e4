//! The calls for `sns_topic`.

mod subscriptions;

use async_trait::async_trait;
use aws_sdk_sns::Client;
use aws_sdk_sns::types::Tag;
use ensured_core::base::arn::Arn;
use ensured_core::kinds::sns_topic::{SCHEMA, TopicField, outputs};
use ensured_core::model::kind::CloudUser;
use ensured_core::model::object::Object;
use ensured_core::model::values::Values;
use ensured_core::rules::writes::FieldWrite;
use serde_json::Value;

use crate::rights::{Reach, allow};
use crate::{CloudError, Driver, Fault, OrMissing, Outcome, Session, attributes, marker, tags};

pub struct SnsTopicDriver;

/// What SNS does without showing it, until it is set.
const DEFAULTS: [(&str, &str); 2] = [("SignatureVersion", "1"), ("TracingConfig", "PassThrough")];

fn attribute(field: TopicField) -> Option<String> {
    let name = match field {
        TopicField::Fifo => "FifoTopic",
        TopicField::Deduplication => "ContentBasedDeduplication",
        TopicField::DisplayName => "DisplayName",
        TopicField::Key => "KmsMasterKeyId",
        TopicField::SignatureVersion => "SignatureVersion",
        TopicField::Tracing => "TracingConfig",
        TopicField::Policy
        | TopicField::PolicyStatements
        | TopicField::Subscriptions
        | TopicField::Tags => return None,
    };
    Some(name.to_owned())
}

fn tag((key, value): (&str, &str)) -> Outcome<Tag> {
    Ok(Tag::builder().key(key).value(value).build()?)
}

async fn read_tags(aws: &Session, arn: &str) -> Outcome<tags::Map> {
    let request = aws
        .client(Client::new)
        .list_tags_for_resource()
        .resource_arn(arn);
    let answer = aws
        .call("sns:ListTagsForResource", || request.clone().send())
        .await?;
    Ok(answer
        .tags
        .into_iter()
        .flatten()
        .map(|tag| (tag.key, tag.value))
        .collect())
}

/// Those that no spec has: as SNS names each, as the `aws` provider does, and its usual value.
fn other_attributes() -> impl Iterator<Item = (String, String, &'static str)> {
    let plain = [
        ("DeliveryPolicy", "delivery_policy", ""),
        ("ArchivePolicy", "archive_policy", "{}"),
        ("FifoThroughputScope", "fifo_throughput_scope", "Topic"),
    ];
    let feedback = ["Application", "Firehose", "HTTP", "Lambda", "SQS"]
        .into_iter()
        .flat_map(|protocol| {
            [
                ("SuccessFeedbackRoleArn", "success_feedback_role_arn"),
                ("SuccessFeedbackSampleRate", "success_feedback_sample_rate"),
                ("FailureFeedbackRoleArn", "failure_feedback_role_arn"),
            ]
            .map(|(attribute, name)| {
                (
                    format!("{protocol}{attribute}"),
                    format!("{}_{name}", protocol.to_lowercase()),
                    "0",
                )
            })
        });
    plain
        .into_iter()
        .map(|(attribute, name, usual)| (attribute.to_owned(), name.to_owned(), usual))
        .chain(feedback)
}

async fn read(aws: &Session, name: &str) -> Outcome<Object> {
    let arn = aws.account().await?.arn("sns", aws.region(), name);
    let request = aws
        .client(Client::new)
        .get_topic_attributes()
        .topic_arn(&arn);
    let mut shown = aws
        .call("sns:GetTopicAttributes", || request.clone().send())
        .await?
        .attributes
        .unwrap_or_default();
    for (name, default) in DEFAULTS {
        shown.entry(name.into()).or_insert(default.into());
    }
    let text = |name: String| shown.get(&name).map(String::as_str);
    let mut object = Object {
        name: name.to_owned(),
        outputs: outputs(&arn, name).into(),
        values: attributes::read(
            &SCHEMA,
            |field| attribute(field).map(text),
            text("Policy".into()),
        ),
        ..Default::default()
    };
    for (attribute, name, usual) in other_attributes() {
        object.note_other(&format!("aws_sns_topic.{name}"), text(attribute), usual);
    }
    tags::note(&mut object, &SCHEMA, &read_tags(aws, &arn).await?);
    subscriptions::note(aws, &mut object).await?;
    marker::identify(&mut object);
    Ok(object)
}

#[async_trait]
impl Driver for SnsTopicDriver {
    fn cost_of_look(&self, last: Option<&Object>) -> (&'static str, u32) {
        ("sns", 3 + last.map_or(0, |it| it.part_details.len() as u32))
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
        // SNS refuses these two on a standard topic, even as false.
        if name.ends_with(".fifo") {
            settings.insert("FifoTopic".into(), "true".into());
        } else {
            settings.retain(|name, _| name != "FifoTopic" && name != "ContentBasedDeduplication");
        }
        let request = aws
            .client(Client::new)
            .create_topic()
            .name(name)
            .set_attributes(Some(settings).filter(|settings| !settings.is_empty()))
            .set_tags(Some(tags::pairs(values).map(tag).collect::<Outcome<_>>()?));
        let arn = match aws.call("sns:CreateTopic", || request.clone().send()).await {
            Err(error) if error.says("InvalidParameter", "already exists") => {
                return Err(CloudError {
                    fault: Fault::Exists,
                    ..error
                });
            }
            outcome => outcome?.topic_arn.unwrap_or_default(),
        };
        marker::confirm(aws, "sns:CreateTopic", values, || async {
            read_tags(aws, &arn).await.or_missing()
        })
        .await
    }

    async fn write(&self, aws: &Session, object: &Object, write: &FieldWrite<'_>) -> Outcome<()> {
        let (sns, arn) = (aws.client(Client::new), object.arn());
        let setting = |name: &str, value: &Value| {
            sns.set_topic_attributes()
                .topic_arn(arn)
                .attribute_name(name)
                .attribute_value(attributes::text(value))
        };
        match (write.field(), attribute(write.field())) {
            (TopicField::Fifo, _) => return Err(CloudError::immutable(write)),
            (_, Some(name)) => {
                let request = setting(&name, &write.after());
                aws.change("sns:SetTopicAttributes", || request.clone().send())
                    .await?;
            }
            (TopicField::Subscriptions, _) => subscriptions::write(aws, arn, write).await?,
            (TopicField::Tags, _) => {
                for (key, value) in write.parts() {
                    match value.as_str() {
                        Some(value) => {
                            let request = sns
                                .tag_resource()
                                .resource_arn(arn)
                                .tags(tag((key, value))?);
                            aws.change("sns:TagResource", || request.clone().send())
                                .await?;
                        }
                        None => {
                            _ = aws
                                .change("sns:UntagResource", || {
                                    sns.untag_resource().resource_arn(arn).tag_keys(key).send()
                                })
                                .await?
                        }
                    }
                }
            }
            (_, None) => {
                let request = setting("Policy", &write.policy());
                aws.put_policy("sns:SetTopicAttributes", write.name_check, || {
                    request.clone().send()
                })
                .await?;
            }
        }
        Ok(())
    }

    /// DeleteTopic would delete them too. An endpoint may hold a secret, so only its protocol is told.
    async fn users(&self, aws: &Session, object: &Object) -> Outcome<Vec<CloudUser>> {
        let all = subscriptions::all(aws, object.arn()).await?;
        Ok(all
            .iter()
            .map(|one| {
                CloudUser::new(
                    "subscription",
                    format!("({})", one.protocol().unwrap_or_default()),
                )
            })
            .collect())
    }

    async fn delete(&self, aws: &Session, object: &Object) -> Outcome<()> {
        let request = aws
            .client(Client::new)
            .delete_topic()
            .topic_arn(object.arn());
        aws.call("sns:DeleteTopic", || request.clone().send())
            .await
            .or_missing()
            .map(drop)
    }

    async fn list(&self, aws: &Session) -> Outcome<Vec<String>> {
        let sns = aws.client(Client::new);
        let send = |token| sns.list_topics().set_next_token(token).send();
        let topics = aws
            .pages("sns:ListTopics", send, |page| {
                (page.topics.unwrap_or_default(), page.next_token)
            })
            .await?;
        Ok(topics
            .iter()
            .filter_map(|topic| Some(Arn::parse(topic.topic_arn()?)?.resource.to_owned()))
            .collect())
    }

    fn rights(&self, reach: &Reach) -> Vec<Value> {
        let actions = "ListTopics GetTopicAttributes ListTagsForResource ListSubscriptionsByTopic CreateTopic \
            SetTopicAttributes Subscribe TagResource UntagResource DeleteTopic";
        let of_subscriptions = "GetSubscriptionAttributes SetSubscriptionAttributes Unsubscribe";
        vec![
            allow(
                "Topics",
                "sns",
                actions,
                reach.account.arn("sns", Some("*"), "*"),
            ),
            allow("Subscriptions", "sns", of_subscriptions, "*"),
        ]
    }
}
