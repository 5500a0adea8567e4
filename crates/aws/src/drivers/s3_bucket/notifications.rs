//! A bucket's notifications, which S3 keeps in one list for each type of destination.

use aws_sdk_s3::types::{
    Event, EventBridgeConfiguration, FilterRule, FilterRuleName, LambdaFunctionConfiguration,
    NotificationConfiguration, NotificationConfigurationFilter, QueueConfiguration, S3KeyFilter,
    TopicConfiguration,
};
use ensured_core::kinds::s3_bucket::notification::Notification;
use ensured_core::kinds::s3_bucket::{NOTIFICATIONS, SCHEMA};
use ensured_core::model::values::Values;
use ensured_core::rules::writes::{FieldWrite, NameCheck};
use serde_json::Value;

use super::{Bucket, request};
use crate::entries::{self, Shown};
use crate::{CloudError, Outcome};

enum Entry {
    Queue(QueueConfiguration),
    Topic(TopicConfiguration),
    Function(LambdaFunctionConfiguration),
}

fn shown(raw: Entry) -> Shown<Entry> {
    let mut notification = Notification::default();
    let (destination, arn, id, events, filter) = match &raw {
        Entry::Queue(it) => (
            &mut notification.queue_arn,
            it.queue_arn(),
            it.id(),
            it.events(),
            it.filter(),
        ),
        Entry::Topic(it) => (
            &mut notification.topic_arn,
            it.topic_arn(),
            it.id(),
            it.events(),
            it.filter(),
        ),
        Entry::Function(it) => (
            &mut notification.lambda_function_arn,
            it.lambda_function_arn(),
            it.id(),
            it.events(),
            it.filter(),
        ),
    };
    *destination = Some(arn.to_owned());
    // S3 takes a rule's name in lower case, and gives it back with a capital.
    let rule = |wanted: &str| {
        let mut rules = filter?.key()?.filter_rules().iter();
        rules
            .find(|rule| {
                rule.name()
                    .is_some_and(|name| name.as_str().eq_ignore_ascii_case(wanted))
            })?
            .value
            .clone()
    };
    (notification.filter_prefix, notification.filter_suffix) = (rule("prefix"), rule("suffix"));
    notification.events = events
        .iter()
        .map(|event| event.as_str().to_owned())
        .collect();
    Shown {
        key: id.unwrap_or_default().to_owned(),
        value: notification.clean(),
        raw,
    }
}

fn build(id: &str, entry: &Value) -> Outcome<Entry> {
    let it = Notification::of(entry);
    let events = Some(
        it.events
            .iter()
            .map(|event| Event::from(event.as_str()))
            .collect(),
    );
    let rules = [
        (FilterRuleName::Prefix, it.filter_prefix),
        (FilterRuleName::Suffix, it.filter_suffix),
    ];
    let rules: Vec<_> = rules
        .into_iter()
        .filter_map(|(name, value)| Some(FilterRule::builder().name(name).value(value?).build()))
        .collect();
    let filter = (!rules.is_empty()).then(|| {
        NotificationConfigurationFilter::builder()
            .key(S3KeyFilter::builder().set_filter_rules(Some(rules)).build())
            .build()
    });
    Ok(match (it.queue_arn, it.topic_arn) {
        (Some(arn), _) => Entry::Queue(
            QueueConfiguration::builder()
                .id(id)
                .queue_arn(arn)
                .set_events(events)
                .set_filter(filter)
                .build()?,
        ),
        (_, Some(arn)) => Entry::Topic(
            TopicConfiguration::builder()
                .id(id)
                .topic_arn(arn)
                .set_events(events)
                .set_filter(filter)
                .build()?,
        ),
        _ => Entry::Function(
            LambdaFunctionConfiguration::builder()
                .id(id)
                .set_lambda_function_arn(it.lambda_function_arn)
                .set_events(events)
                .set_filter(filter)
                .build()?,
        ),
    })
}

impl Bucket<'_> {
    /// And whether EventBridge gets all events.
    async fn notifications(&self) -> Outcome<(Vec<Shown<Entry>>, bool)> {
        let answer = self
            .aws
            .call("s3:GetBucketNotification", || {
                request!(self, get_bucket_notification_configuration).send()
            })
            .await?;
        let queues = answer
            .queue_configurations
            .into_iter()
            .flatten()
            .map(Entry::Queue);
        let topics = answer
            .topic_configurations
            .into_iter()
            .flatten()
            .map(Entry::Topic);
        let functions = answer
            .lambda_function_configurations
            .into_iter()
            .flatten()
            .map(Entry::Function);
        Ok((
            queues.chain(topics).chain(functions).map(shown).collect(),
            answer.event_bridge_configuration.is_some(),
        ))
    }

    pub(super) async fn read_notifications(&self, values: &mut Values) -> Outcome<()> {
        let (all, eventbridge) = self.notifications().await?;
        values.set(&SCHEMA, "eventbridge", eventbridge);
        for Shown { key, value, .. } in all {
            values.set_part(&SCHEMA, NOTIFICATIONS, &key, value);
        }
        Ok(())
    }

    pub(super) async fn write_notifications(&self, write: &FieldWrite<'_>) -> Outcome<()> {
        let (shown, is_on_now) = self.notifications().await?;
        let is_on = *write.result().get("eventbridge") == true
            || (is_on_now && write.name() != "eventbridge");
        // To validate, S3 sends a test event to every destination, whosever it is.
        let validates = write.name_check != NameCheck::Skip && write.has_new_destination();
        let mut all = NotificationConfiguration::builder().set_event_bridge_configuration(
            is_on.then(|| EventBridgeConfiguration::builder().build()),
        );
        for entry in entries::to_send(write, NOTIFICATIONS, shown, entries::Read::MayLag, build)? {
            all = match entry {
                Entry::Queue(queue) => all.queue_configurations(queue),
                Entry::Topic(topic) => all.topic_configurations(topic),
                Entry::Function(function) => all.lambda_function_configurations(function),
            };
        }
        let request = request!(self, put_bucket_notification_configuration)
            .notification_configuration(all.build())
            .set_skip_destination_validation((!validates).then_some(true));
        // A queue's new policy takes a while to let S3 in. Waiting would not bring an old destination back.
        let is_blamed = |error: &CloudError| {
            let mut written = write.parts().map(|(_, entry)| Notification::of(entry));
            !error.message.contains("arn:")
                || written.any(|it| {
                    it.queue_arn
                        .or(it.topic_arn)
                        .or(it.lambda_function_arn)
                        .is_some_and(|arn| error.message.contains(&arn))
                })
        };
        let may_be_lag = |error: &CloudError| {
            error.is_missing()
                || (write.name_check == NameCheck::Wait
                    && error.is_unknown_destination()
                    && is_blamed(error))
        };
        self.aws
            .call_through_lag("s3:PutBucketNotification", may_be_lag, || {
                request.clone().send()
            })
            .await
            .map(drop)
    }
}
